from typing import Any

from numpy.typing import NDArray

from dpk._core import Family
from dpk._trees.tree import Tree

class Measure:
    def __init__(
        self,
        family: Family,
        lam: float,
        normalize: bool,
        *,
        mu: float = 1,
        terminal_factor: float = 1,
        max_subsequence: int = 0,
        count_leaves: bool = False,
    ) -> None: ...
    def fill_table(self, a: Tree, b: Tree, table: NDArray[Any], normalize: bool) -> None: ...

class PairCall:
    _measure: Measure
    def __call__(self, x: Any, y: Any) -> Any: ...

def kernel(t1: object, t2: object, *, lam: float = 1.0, normalize: bool = False) -> float: ...
