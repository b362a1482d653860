from collections.abc import Callable, Hashable, Iterable
from typing import Any

from dpk._scoring.blocks import BlockScorer
from dpk._scoring.measure import Measure
from dpk._trees.tree import Tree

class GradedMeasure(Measure):
    fits_doubles: bool
    def __init__(
        self,
        name: str,
        normalize: bool,
        annotate: Callable[[Tree], tuple[Iterable[Any], Iterable[int]]],
        annotation: Hashable,
        power: int | None = None,
        threshold: float | None = None,
        **parameters: Any,
    ) -> None: ...

class GradedTileScorer(BlockScorer):
    def __init__(self, measure: GradedMeasure, trees: list[Tree]) -> None: ...
