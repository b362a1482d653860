from collections.abc import Sequence

from dpk._trees.tree import Tree

class BadHead(ValueError):
    word: int

def dependency_tree(
    forms: Sequence[str],
    heads: Sequence[int],
    texts: Sequence[str],
    tags: Sequence[str],
    relations: Sequence[str],
    view: str,
    tokens: range | None,
) -> Tree: ...
