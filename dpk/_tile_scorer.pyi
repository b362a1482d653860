from dpk._pair_scorer import WalkScorer
from dpk._sinks import Sink
from dpk._tree import Tree

class TileScorer(WalkScorer):
    def score(
        self, rows: list[Tree] | None, start: int, stop: int, width: int, sink: Sink
    ) -> None: ...
