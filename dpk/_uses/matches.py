"""The largest subtrees that two trees share, words aside."""

from collections import deque
from typing import NamedTuple

import numpy as np

from dpk._kernels.subtree import SubtreeKernel
from dpk._trees.shape import subtree_sizes
from dpk._trees.tree import Tree


class Match(NamedTuple):
    """A subtree that two trees share.

    `first` and `second` are its root's number in each tree, in pre-order. The lines are the first
    and the last in the source, or None for a tree that has none.
    """

    size: int
    first: int
    second: int
    first_lines: tuple[int, int] | None
    second_lines: tuple[int, int] | None


def _lines(tree: Tree, node: int) -> tuple[int, int] | None:
    return None if (lines := tree.lines) is None else (int(lines[node, 0]), int(lines[node, 1]))


def find_matches(a: Tree, b: Tree, min_size: int) -> list[Match]:
    bare, kernel = [a.without_words(), b.without_words()], SubtreeKernel()
    listing = kernel._listing(bare, kernel._counter(bare, None), by_node=True)
    is_shared, sizes = listing.counts.min(axis=0) > 0, subtree_sizes(a.to_arrays()[1])
    own, others = (
        np.sort(found[is_shared[found["number"]]], order="node")[["node", "number"]].tolist()
        for found in listing.occurrences
    )
    candidates: dict[int, deque[int]] = {}
    for node, shape in others:
        candidates.setdefault(shape, deque()).append(node)
    # Larger subtrees come first, so one can overlap an earlier match only by lying inside it.
    taken, matches = (np.zeros(a.size, bool), np.zeros(b.size, bool)), []
    for node, shape in sorted(own, key=lambda entry: -sizes[entry[0]]):
        if (size := sizes[node]) < min_size:
            break
        waiting = candidates[shape]
        while waiting and taken[1][waiting[0]]:
            waiting.popleft()
        if waiting and not taken[0][node]:
            other = waiting.popleft()
            taken[0][node : node + size] = taken[1][other : other + size] = True
            matches.append(Match(size, node, other, _lines(a, node), _lines(b, other)))
    return matches
