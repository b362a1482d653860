from collections.abc import Callable
from typing import Any

from dpk._trees.tree import Tree

def adapter_for(kind: type) -> Callable[[Any], Tree] | None: ...
def adapt(obj: object) -> Tree: ...
