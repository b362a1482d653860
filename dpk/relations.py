"""Trees for the relation between two spans of a sentence.

A span is ``(start, end)`` in leaves, counted from 0, with the end excluded. Each gets a marker
node with its own label. Spans may nest, but not cross.
"""

import operator
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from dpk._input.coerce import as_tree
from dpk._stored import publish
from dpk._trees.tree import Tree, flatten, unflatten
from dpk._uses.offsets import leaf_offsets

__all__ = ["bag_trees", "leaf_offsets", "path_enclosed_tree", "path_tree"]

Span = Sequence[int]
_LABELS = ("ARG1", "ARG2")


class _Marked:
    """A tree with a marker over each span. The markers are its last two nodes, out of order."""

    def __init__(self, tree: Tree, spans: tuple[Span, Span], labels: Sequence[str]) -> None:
        if isinstance(labels, str) or len(labels) != 2:
            raise TypeError(f"labels must be two strings, got {labels!r}")
        self.labels, self.parents = flatten(tree)
        self.children: list[list[int]] = [[] for _ in self.labels]
        self.starts, leaves = [], 0
        for node, parent in enumerate(self.parents):
            if node:
                self.children[parent].append(node)
                leaves += parent != node - 1
            self.starts.append(leaves)
        self.ends = [start + 1 for start in self.starts]
        for node in range(tree.size - 1, 0, -1):
            parent = self.parents[node]
            self.ends[parent] = max(self.ends[parent], self.ends[node])
        self.size = tree.size
        checked = _check_spans(spans, self.ends[0] if tree.size > 1 else 0)
        self.markers = [0, 0]
        # The longer first, so that a nested span's marker goes inside it.
        for which in sorted((0, 1), key=lambda i: checked[i][0] - checked[i][1]):
            self.markers[which] = self._mark(*checked[which], labels[which])

    def _mark(self, start: int, end: int, label: str) -> int:
        highest, pending = [], self.children[0][::-1]
        while pending:
            node = pending.pop()
            if start <= self.starts[node] and self.ends[node] <= end and node < self.size:
                highest.append(node)
            elif start < self.ends[node] and self.starts[node] < end:
                pending += reversed(self.children[node])
        runs = [list(run) for _, run in groupby(highest, self.parents.__getitem__)]
        run = max(runs, key=lambda run: self.ends[run[-1]] - self.starts[run[0]])
        marker, siblings = len(self.labels), self.children[self.parents[run[0]]]
        place = siblings.index(run[0])
        siblings[place : place + len(run)] = [marker]
        self.labels.append(label)
        self.parents.append(self.parents[run[0]])
        self.children.append(run)
        self.starts.append(self.starts[run[0]])
        self.ends.append(self.ends[run[-1]])
        for node in run:
            self.parents[node] = marker
        return marker

    def chains(self) -> tuple[int, set[int]]:
        """Return the markers' lowest common ancestor, and the nodes from the root down to them."""
        chains = [[marker] for marker in self.markers]
        for chain in chains:
            while chain[-1]:
                chain.append(self.parents[chain[-1]])
        second = set(chains[1])
        return next(node for node in chains[0] if node in second), second.union(chains[0])

    def extract(
        self, root: int, keep: Callable[[int], bool], words: dict[int, str] | None = None
    ) -> Tree:
        """Return the nodes kept below a root, with a word added under some."""
        labels: list[str] = []
        parents: list[int] = []
        pending = [(root, -1)]
        while pending:
            node, parent = pending.pop()
            place = len(labels)
            labels.append(self.labels[node])
            parents.append(parent)
            if words and node in words:
                labels.append(words[node])
                parents.append(place)
            pending += [(child, place) for child in reversed(self.children[node]) if keep(child)]
        return unflatten(labels, parents)


def _check_spans(spans: tuple[Span, Span], n_leaves: int) -> list[tuple[int, int]]:
    checked = []
    for span in spans:
        try:
            start, end = map(operator.index, span)
        except (TypeError, ValueError):
            raise TypeError(f"a span is two integers, (start, end), got {span!r}") from None
        if not 0 <= start < end <= n_leaves:
            raise ValueError(
                f"the span {(start, end)} is empty or outside a tree of {n_leaves} leaves; "
                "spans count leaves from 0, and exclude their end"
            )
        checked.append((start, end))
    (start, end), (later_start, later_end) = sorted(checked)
    if start < later_start < end < later_end:
        raise ValueError(f"the spans {checked[0]} and {checked[1]} cross; they may only nest")
    return checked


def path_enclosed_tree(
    tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS
) -> Tree:
    """Return the smallest subtree with both markers, less what lies before or after them.

    Examples
    --------
    >>> from dpk.relations import path_enclosed_tree
    >>> tree = "(S (NP (PRP We)) (VP (VBD met) (PP (IN in) (NP (NNP May)))) (. .))"
    >>> print(path_enclosed_tree(tree, (1, 2), (3, 4), labels=("EVENT", "TIME")))
    (VP (EVENT (VBD met)) (PP (IN in) (TIME (NP (NNP May)))))
    """
    marked = _Marked(as_tree(tree), (span1, span2), labels)
    start = min(marked.starts[marker] for marker in marked.markers)
    end = max(marked.ends[marker] for marker in marked.markers)
    root, _ = marked.chains()
    return marked.extract(
        root, lambda node: start < marked.ends[node] and marked.starts[node] < end
    )


def path_tree(tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS) -> Tree:
    """Return only the two chains from the markers' lowest common ancestor down to them.

    Examples
    --------
    >>> from dpk.relations import path_tree
    >>> print(path_tree("(VP (VBD met) (PP (IN in) (NP (NNP May))))", (0, 1), (2, 3)))
    (VP (ARG1 arg1) (PP (ARG2 arg2)))
    """
    marked = _Marked(as_tree(tree), (span1, span2), labels)
    root, chains = marked.chains()
    words = dict(zip(marked.markers, ("arg1", "arg2"), strict=True))
    return marked.extract(root, chains.__contains__, words)


def bag_trees(
    tree: Any, span1: Span, span2: Span, labels: Sequence[str] = _LABELS
) -> tuple[Tree, Tree]:
    """Return flat trees of the words, and of their tags, from one argument to the other.

    Examples
    --------
    >>> from dpk.relations import bag_trees
    >>> for bag in bag_trees("(VP (VBD met) (PP (IN in) (NP (NNP May))))", (0, 1), (2, 3)):
    ...     print(bag)
    (BOW (ARG1 (TOK met)) (TOK in) (ARG2 (TOK May)))
    (BOP (ARG1 (TOK VBD)) (TOK IN) (ARG2 (TOK NNP)))
    """
    names, parents = flatten(as_tree(tree))
    inner = set(parents)
    leaves = [node for node in range(1, len(names)) if node not in inner]
    (start1, end1), (start2, end2) = _check_spans((span1, span2), len(leaves))
    first = min(start1, start2)
    leaves = leaves[first : max(end1, end2)]
    spans = (start1 - first, end1 - first), (start2 - first, end2 - first)

    def bag(root: str, nodes: list[int]) -> Tree:
        flat = Tree(root, [Tree("TOK", [names[node]]) for node in nodes])
        return _Marked(flat, spans, labels).extract(0, lambda _: True)

    return bag("BOW", leaves), bag("BOP", [parents[leaf] for leaf in leaves])


publish(__name__, __all__)
