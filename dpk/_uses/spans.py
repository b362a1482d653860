"""Finding a sentence's spans in its tree, and cutting the tree around them."""

import operator
from collections.abc import Container, Sequence
from itertools import accumulate
from typing import Any

from dpk._trees.shape import child_lists, pre_order, with_ancestors
from dpk._trees.tree import Tree, from_pre_order, notes_of, with_notes

Span = Any  # two integers, or a spaCy Span
Bounds = tuple[int, int]


def words_by_position(tree: Tree) -> list[int]:
    """Return the node at each position that spans count; -1 for spaCy's whitespace tokens."""
    notes, words = notes_of(tree), tree.word_nodes()
    if notes.tokens is None or notes.ranks is None:
        return words
    nodes = dict(zip(notes.ranks[words].tolist(), words, strict=True))
    return [nodes.get(token, -1) for token in notes.tokens]


def _bounds(span: Span, tree: Tree) -> Bounds:
    if hasattr(span, "start_char"):
        tokens = notes_of(tree).tokens
        first = span.sent.start if tokens is None else tokens.start
        return span.start - first, span.end - first
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise TypeError(f"a span is (start, end) or a spaCy Span, got {span!r}") from None
    return start, end


def find_words(tree: Tree, *spans: Span) -> tuple[list[int], list[Bounds]]:
    """Return the words' nodes in sentence order, and the two spans as places in that list."""
    if (view := notes_of(tree).view) not in (None, "grct"):
        raise ValueError(f"spans cannot be marked in the {view} view; use view='grct'")
    nodes = words_by_position(tree) if tree.size > 1 else []
    has_gaps = -1 in nodes
    places = [0, *accumulate(node >= 0 for node in nodes)] if has_gaps else range(len(nodes) + 1)
    bounds = [_bounds(span, tree) for span in spans]
    for start, end in bounds:
        if not 0 <= start < end <= len(nodes) or places[start] == places[end]:
            raise ValueError(
                f"the span {(start, end)} is empty or outside a tree of {len(nodes)} words; "
                "spans count words from 0, and exclude their end"
            )
    found = [(places[start], places[end]) for start, end in bounds]
    (start, end), (later_start, later_end) = sorted(found)
    if start < later_start < end < later_end:
        raise ValueError(f"the spans {bounds[0]} and {bounds[1]} cross; they may only nest")
    return [node for node in nodes if node >= 0] if has_gaps else nodes, found


class Editable:
    """A tree as lists. New nodes come after the others, out of order."""

    def __init__(self, source: Tree) -> None:
        self.source = source
        self.labels, self.parents = source.to_arrays()
        self.children = child_lists(self.parents)
        self.origins = list(range(source.size))  # the node whose notes each one takes, or -1

    def add(self, label: str, parent: int, place: int | None = None, *, origin: int = -1) -> int:
        node = len(self.labels)
        self.labels.append(label)
        self.parents.append(parent)
        self.children.append([])
        self.origins.append(origin)
        if parent >= 0:
            siblings = self.children[parent]
            siblings.insert(len(siblings) if place is None else place, node)
        return node

    def wrap(self, run: list[int], label: str) -> int:
        """Put a new node above a run of siblings."""
        parent = self.parents[run[0]]
        place = self.children[parent].index(run[0])
        del self.children[parent][place : place + len(run)]
        marker = self.add(label, parent, place)
        self.children[marker] = run
        for node in run:
            self.parents[node] = marker
        return marker

    def chains(self, first: int, second: int) -> tuple[int, set[int]]:
        """Return two nodes' lowest common ancestor, and the nodes from the root down to them."""
        chains = [first], [second]
        for chain in chains:
            while self.parents[chain[-1]] >= 0:
                chain.append(self.parents[chain[-1]])
        others = set(chains[1])
        return next(node for node in chains[0] if node in others), others.union(chains[0])

    def extract(self, root: int, kept: Container[int]) -> Tree:
        nodes, parents = pre_order(root, self.children, kept)
        tree = from_pre_order([self.labels[node] for node in nodes], parents)
        notes = notes_of(self.source)
        if notes.ranks is None and notes.lines is None and notes.vectors is None:
            return tree
        notes = notes.take([self.origins[node] for node in nodes], None)
        # Where the leaves are no longer the sentence's words, they stand in their own order.
        if notes.ranks is not None and (notes.ranks >= 0).sum() < len(tree.leaves()):
            notes = notes._replace(ranks=None)
        return with_notes(tree, notes)


class Marked:
    """Puts a marker over each of two spans."""

    def __init__(
        self,
        tree: Editable,
        words: list[int],
        spans: list[Bounds],
        labels: Sequence[str],
        root: int = 0,
    ) -> None:
        check_labels(labels)
        self.tree, self.words, self.root = tree, words, root
        self.markers = [0, 0]
        # The longer first, so that a nested span's marker goes inside it.
        for which in sorted((0, 1), key=lambda i: spans[i][0] - spans[i][1]):
            self.markers[which] = tree.wrap(self._longest_run(*spans[which]), labels[which])

    def _longest_run(self, start: int, end: int) -> list[int]:
        """Return the highest run of siblings that holds most of the span, and no other word."""
        parents, children, words = self.tree.parents, self.tree.children, self.words[start:end]
        inside = with_ancestors(words, parents)
        too_high = with_ancestors(self.words[:start] + self.words[end:], parents)
        too_high.update(self.markers, [self.root])
        runs: list[list[int]] = []
        pending = [(self.root, -1)]
        while pending:
            node, left = pending.pop()
            if node in too_high:
                pairs = zip(children[node], [-1, *children[node]], strict=False)
                pending += reversed([pair for pair in pairs if pair[0] in inside])
            elif runs and runs[-1][-1] == left:
                runs[-1].append(node)
            else:
                runs.append([node])

        def held(run: list[int], wanted: Container[int] = frozenset(words)) -> int:
            return sum(x in wanted for node in run for x in pre_order(node, children)[0])

        return runs[0] if len(runs) == 1 else max(runs, key=held)

    def chains(self) -> tuple[int, set[int]]:
        return self.tree.chains(*self.markers)

    def enclosed(self) -> Container[int]:
        """Return the nodes that have a word from the first marked one to the last."""
        marked = {
            node for marker in self.markers for node in pre_order(marker, self.tree.children)[0]
        }
        places = [place for place, word in enumerate(self.words) if word in marked]
        return with_ancestors(self.words[places[0] : places[-1] + 1], self.tree.parents)


def check_labels(labels: Sequence[str]) -> None:
    if isinstance(labels, str) or len(labels) != 2:
        raise TypeError(f"labels must be two strings, got {labels!r}")
