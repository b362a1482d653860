from dpk._scoring.blocks import BlockScorer
from dpk._scoring.measure import PlanMeasure
from dpk._trees.tree import Tree

class TileScorer(BlockScorer):
    def __init__(self, measure: PlanMeasure, trees: list[Tree]) -> None: ...

def sample_visits(measure: PlanMeasure, trees: list[Tree]) -> tuple[float, float]: ...
