from dpk._scoring.by_pair import WalkScorer
from dpk._scoring.sinks import Sink
from dpk._trees.tree import Tree

class TileScorer(WalkScorer):
    def score(
        self, rows: list[Tree] | None, start: int, stop: int, width: int, sink: Sink
    ) -> None: ...
