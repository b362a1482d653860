from dpk._scoring.sinks import Sink
from dpk._trees.tree import Tree

class BlockScorer:
    max_rows: int
    def score(
        self, rows: list[Tree] | None, start: int, stop: int, width: int, sink: Sink
    ) -> None: ...
