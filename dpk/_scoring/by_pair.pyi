from typing import Any

from numpy.typing import NDArray

from dpk._scoring.blocks import BlockScorer
from dpk._scoring.measure import Measure
from dpk._trees.tree import Tree

class PairScorer(BlockScorer):
    def __init__(self, measure: Measure, trees: list[Tree]) -> None: ...
    def paired(self, rows: list[Tree], start: int, stop: int, out: NDArray[Any]) -> None: ...
