from typing import Any

from numpy.typing import NDArray

from dpk._scoring.one_pair import Measure
from dpk._scoring.sinks import Sink
from dpk._trees.tree import Tree

class WalkScorer:
    max_rows: int
    def __init__(self, measure: Measure, trees: list[Tree]) -> None: ...

class PairScorer(WalkScorer):
    def score(
        self, rows: list[Tree] | None, start: int, stop: int, width: int, sink: Sink
    ) -> None: ...
    def paired(self, rows: list[Tree], start: int, stop: int, out: NDArray[Any]) -> None: ...
