from dpk._scoring.one_pair import Measure
from dpk._scoring.sinks import Sink
from dpk._trees.tree import Tree

class PathScorer:
    max_rows: int
    def __init__(self, measure: Measure, trees: list[Tree], square: bool) -> None: ...
    def score(
        self, rows: list[Tree] | None, start: int, stop: int, width: int, sink: Sink
    ) -> None: ...

def fits_doubles(lam: float, depth: int) -> bool: ...
