"""Each kernel's fragments, spelled out.

SST and PTK match a fragment's frontier by label alone, so there a word prints like a label.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, combinations, product
from math import prod

from dpk._matching.vocabulary import count_paths, spell
from dpk._support.resources import check_memory
from dpk._trees.tree import Tree

_COUNTLESS = 10**30


def child_lists(parents: list[int]) -> list[list[int]]:
    """Return each node's children, given each node's parent."""
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    return children


def _enumerate(
    tree: Tree,
    count: Callable[[list[int]], int],
    expand: Callable[[list[list[str]]], Iterable[Iterable[str]]],
    *,
    may_stop: bool = True,
) -> Iterator[tuple[str, list[str]]]:
    """Yield each node's label, and the fragments rooted there that have children.

    `expand` gives the sequences of children, from what each child may become; `count` is how many
    it would give. With `may_stop`, a child may become its bare label.
    """
    labels, parents = tree.to_arrays()
    children = child_lists(parents)
    counts, lengths = [0] * tree.size, [0] * tree.size
    for node in reversed(range(tree.size)):
        lengths[node] = len(labels[node]) + 3 + sum(lengths[child] for child in children[node])
        if children[node]:
            counts[node] = count([counts[child] + 1 for child in children[node]])
    total = sum(counts)
    check_memory(
        sum(
            n * (100 + length // (1 + may_stop)) for n, length in zip(counts, lengths, strict=True)
        ),
        f"listing {'over ' * (total >= _COUNTLESS)}{min(total, _COUNTLESS):,} fragments",
        "the kernel itself needs no list",
    )
    choices: dict[int, list[str]] = {}
    for node in reversed(range(tree.size)):
        label, rooted = spell(labels[node]), []
        if children[node]:
            below = [choices.pop(child) for child in children[node]]
            rooted = [f"({label} {' '.join(sequence)})" for sequence in expand(below)]
        choices[node] = [label, *rooted] if may_stop or not rooted else rooted
        yield label, rooted


def paths(tree: Tree) -> Counter[str]:
    names, _, counts = count_paths([tree])
    return Counter(dict(zip(names, counts[:, 0].tolist(), strict=True)))


def subtrees(tree: Tree) -> Counter[str]:
    nodes = _enumerate(tree, lambda _: 1, lambda below: product(*below), may_stop=False)
    return Counter(chain.from_iterable(rooted for _, rooted in nodes))


def subset_trees(tree: Tree, count_leaves: bool) -> Counter[str]:
    def count(choices: list[int]) -> int:
        return min(prod([n for n in choices if n > 1][:100]), _COUNTLESS)

    fragments: Counter[str] = Counter()
    for label, rooted in _enumerate(tree, count, lambda below: product(*below)):
        fragments.update(rooted or [f'"{label}"'] * count_leaves)
    return fragments


def partial_trees(tree: Tree, max_subsequence: int | None) -> Counter[str]:
    def longest(children: int) -> int:
        return min(children, max_subsequence or children)

    def count(choices: list[int]) -> int:
        by_length = [1] + [0] * min(longest(len(choices)), 100)
        for n in choices:
            for length in range(len(by_length) - 1, 0, -1):
                by_length[length] += n * by_length[length - 1]
            if by_length[-1] > _COUNTLESS:
                break
        return min(sum(by_length) - 1, _COUNTLESS)

    def expand(below: list[list[str]]) -> Iterator[Iterable[str]]:
        for length in range(1, longest(len(below)) + 1):
            for kept in combinations(below, length):
                yield from product(*kept)

    fragments: Counter[str] = Counter()
    for label, rooted in _enumerate(tree, count, expand):
        fragments.update([label, *rooted])
    return fragments
