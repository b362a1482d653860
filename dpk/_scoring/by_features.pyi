from dpk._scoring.blocks import BlockScorer
from dpk._scoring.counting import Counter
from dpk._trees.tree import Tree

class Rarity: ...

class FeatureScorer(BlockScorer):
    def __init__(
        self, counter: Counter, trees: list[Tree], is_square: bool, rarity: Rarity | None = None
    ) -> None: ...
