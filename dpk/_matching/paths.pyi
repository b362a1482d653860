import numpy as np
from numpy.typing import NDArray

from dpk._trees.tree import Tree

_Ids = NDArray[np.uint32]

class Numbering:
    entry_count: float
    label_count: float
    def __init__(
        self,
        trees: list[Tree],
        lam: float,
        *,
        min_trees: int = 1,
        keeps_tails: bool = False,
        max_length: int | None = None,
    ) -> None: ...
    def self_kernel_array(self) -> NDArray[np.float64]: ...
    def counts(self) -> tuple[_Ids, _Ids, NDArray[np.int64]]: ...
    def describe(self) -> tuple[list[str], _Ids, _Ids, NDArray[np.uint16]]: ...

class Lookup:
    @staticmethod
    def of_numbering(numbering: Numbering) -> Lookup: ...
    @staticmethod
    def of_description(
        labels: list[str], shorter: _Ids, tops: _Ids, levels: NDArray[np.uint16]
    ) -> Lookup: ...
    def counts(self, trees: list[Tree]) -> tuple[_Ids, _Ids, NDArray[np.int64]]: ...
