from collections.abc import Callable, Iterable
from typing import Any

from dpk._trees.tree import Tree

def from_nltk(root: Any) -> Tree: ...
def from_stanza(root: Any) -> Tree: ...
def from_object(
    root: Any, *, children: Callable[[Any], Iterable[Any] | None], label: Callable[[Any], str]
) -> Tree: ...
