from typing import Any

from dpk._scoring.measure import Measure
from dpk._trees.tree import Tree

class PairCall:
    _pair_measure: Measure | None
    _inner: PairCall | None
    _inner_measure: Measure | None
    def __call__(self, x: Any, y: Any) -> Any: ...

def kernel(t1: object, t2: object, *, lam: float = 1.0, normalize: bool = False) -> float: ...
def pair_value(measure: Measure, a: Tree, b: Tree) -> float: ...
