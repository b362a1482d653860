from typing import Any

from numpy.typing import NDArray

from dpk._trees.tree import Tree

class Measure:
    normalize: bool
    has_graded_walk: bool
    def fill_cells(
        self,
        a: Tree,
        b: Tree,
        normalize: bool,
        table: NDArray[Any] | None = None,
        first: NDArray[Any] | None = None,
        second: NDArray[Any] | None = None,
    ) -> None: ...

class PlanMeasure(Measure):
    walks: bool
    fragments_suffice: bool
    pairs_for_tiles: int
    fits_doubles: bool
    def __init__(self, name: str, normalize: bool, **parameters: Any) -> None: ...
