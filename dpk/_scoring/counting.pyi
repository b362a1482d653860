from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpk._matching.numbering import Numbering
from dpk._scoring.measure import PlanMeasure
from dpk._trees.tree import Tree

class FeatureColumns:
    numbering: Numbering
    def __init__(self, numbering: Numbering, numbers: NDArray[np.uint32] | None = None) -> None: ...
    def __len__(self) -> int: ...
    def describe(self, columns: NDArray[np.intp]) -> Any: ...

class Counter:
    def __init__(
        self, measure: PlanMeasure, max_size: int | None = None, limit: int = 0
    ) -> None: ...
    def listing(
        self, tree: Tree, numbering: Numbering, by_node: bool = False
    ) -> tuple[NDArray[Any], NDArray[Any]]: ...
    def weigh(
        self, a: Tree, b: Tree, levels: NDArray[np.uint32], normalize: bool
    ) -> NDArray[np.float64]: ...
    def features(
        self, trees: list[Tree], columns: FeatureColumns, adds: bool, is_exact_norm: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...
