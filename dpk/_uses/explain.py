"""What a score is made of."""

import os
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dpk._input.coerce import as_tree
from dpk._kernels.counting_kernel import CountingKernel, Listing
from dpk._kernels.descending_path import or_default
from dpk._kernels.tree_kernel import TreeKernel
from dpk._scoring import counting
from dpk._scoring.matrix import Matrix
from dpk._support.checks import check_count
from dpk._support.output import replacing
from dpk._trees.tree import Tree
from dpk._uses import report
from dpk._uses.drawing import draw, shades
from dpk._uses.matches import Match, find_matches
from dpk._uses.report import Report

_FRAGMENTS_KEPT = 1000
_SMALL_TREE = 30  # nodes, up to which all fragments of any kernel may be few enough


class _Tally(NamedTuple):
    """Fragments or labels, with their counts by tree and their parts of the score."""

    names: Any  # takes places, and returns names
    counts: Matrix
    parts: Matrix
    unit: str

    def report(self, title: str, score: float, shared: int | None, only: int | None) -> Report:
        """Name the heaviest that are shared, and the first that one tree alone has."""
        is_shared = self.counts.all(axis=0) | (self.parts != 0)  # alike words need not be equal
        both = np.flatnonzero(is_shared)
        kept = both[np.argsort(-self.parts[both], kind="stable")][:shared]
        alone = [np.flatnonzero(own * ~is_shared) for own in self.counts]
        places = np.concatenate([kept, *(found[:only] for found in alone)])
        counts = ([int(count) for count in row] for row in self.counts[:, places].tolist())
        rows = list(zip(self.names(places), *counts, self.parts[places].tolist(), strict=True))
        rest = score - float(self.parts[kept].sum())
        rest = rest if abs(rest) > 1e-12 * abs(score) else 0.0
        return Report(title, self.unit, rows, rest, (len(alone[0]), len(alone[1])))


class Explanation:
    """The parts of a score. It prints as a table, and draws itself in a notebook.

    Each attribute is computed when it is first used.

    Attributes
    ----------
    score : float
    trees : (Tree, Tree)
    """

    def __init__(self, first: Tree, second: Tree, kernel: TreeKernel) -> None:
        self.trees = first, second
        self._kernel = kernel._snapshot()
        self.score: float = self._kernel._pair(first, second)
        self._title = f"{self.score:.6g} = {kernel!r:.200}"

    def __getstate__(self) -> dict[str, Any]:
        if "_kernel" not in vars(self):
            return self._state_in_format_1
        return {name: vars(self)[name] for name in ("trees", "score", "_kernel", "_title")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_kernel" in state:
            return
        # Release 0.1 stored the results, and not the kernel.
        self._state_in_format_1, self.similar_words = state, {}
        self._title = f"{self.score:.6g} = {state['_kernel_name']}"
        only = self.only_in_first, self.only_in_second
        counts = (
            self.counts
            | {x: (n, 0) for x, n in only[0].items()}
            | {x: (0, n) for x, n in only[1].items()}
        )
        parts = np.array([self.contributions.get(name, 0.0) for name in counts])
        self._by_fragment = _named_tally(counts, parts, state["_unit"])

    @cached_property
    def node_contributions(self) -> tuple[Matrix, Matrix]:
        """For each tree, each node's part of the score, in pre-order."""
        return self._kernel._node_parts(*self.trees)

    @cached_property
    def _by_label(self) -> _Tally:
        first, second = (tree.to_arrays()[0] for tree in self.trees)
        places = {label: place for place, label in enumerate(dict.fromkeys(first + second))}
        tallies = Counter(first), Counter(second)
        parts = np.zeros(len(places))
        np.add.at(parts, np.array([places[x] for x in first], int), self.node_contributions[0])
        counts = {label: (tallies[0][label], tallies[1][label]) for label in places}
        return _named_tally(counts, parts, "root label")

    def _tally(self, kernel: CountingKernel, counter: counting.Counter) -> _Tally:
        listing: Listing = kernel._listing(list(self.trees), counter)
        weights = counter.weigh(*self.trees, listing.levels, kernel.normalize)
        parts = (
            np.where(listing.counts.all(axis=0), weights, 0) * listing.shares[0] * listing.shares[1]
        )
        return _Tally(lambda x: listing.names(x, kernel._unit), listing.counts, parts, kernel._unit)

    @cached_property
    def _by_fragment(self) -> _Tally:
        """List fragments up to the largest size at which memory still follows the trees' size."""
        kernel, largest = self._kernel, max(tree.size for tree in self.trees)
        if not isinstance(kernel, CountingKernel):
            return self._by_label
        sizes: list[int | None] = [*range(kernel._auto_size or 4, 1, -1)]
        if kernel._auto_size is None or largest <= _SMALL_TREE:
            sizes.insert(0, None)
        for size in sizes:
            try:
                return self._tally(
                    kernel, counting.Counter(kernel._measure, size, 2**15 + 16 * largest)
                )
            except MemoryError:
                continue
        return self._tally(kernel, counting.Counter(kernel._measure, 1))

    @cached_property
    def _heaviest(self) -> Report:
        return self._by_fragment.report(self._title, self.score, _FRAGMENTS_KEPT, 0)

    @cached_property
    def _whole(self) -> Report:
        kernel = self._kernel
        if isinstance(kernel, CountingKernel) and kernel._unit == "path":
            tally = self._tally(kernel, kernel._counter(list(self.trees), None, named=True))
        else:
            tally = self._by_label
        return tally.report(self._title, self.score, None, None)

    @cached_property
    def fragments(self) -> dict[str, float]:
        """The heaviest shared fragments, at most 1,000, with their parts of the score."""
        return {name: part for name, _, _, part in self._heaviest.rows if part}

    @cached_property
    def rest(self) -> float:
        """What is left of the score after `fragments`."""
        return self._heaviest.rest

    @cached_property
    def contributions(self) -> dict[str, float]:
        """Parts that sum to the score, largest first.

        For a kernel of paths there is one for each shared path. For the others there is one for
        each label, which covers all the fragments rooted at it.
        """
        return {name: part for name, a, b, part in self._whole.rows if (a and b) or part}

    @cached_property
    def counts(self) -> dict[str, tuple[int, int]]:
        """How often each key of `contributions` occurs in the first tree and in the second."""
        return {name: (a, b) for name, a, b, part in self._whole.rows if (a and b) or part}

    @cached_property
    def only_in_first(self) -> dict[str, int]:
        """The paths, or labels, that the first tree alone has, with their counts."""
        return {name: a for name, a, b, _ in self._whole.rows if not b}

    @cached_property
    def only_in_second(self) -> dict[str, int]:
        """The paths, or labels, that the second tree alone has, with their counts."""
        return {name: b for name, a, b, _ in self._whole.rows if not a}

    @cached_property
    def similar_words(self) -> dict[tuple[str, str], float]:
        """For a smoothed kernel, the pairs of words that met and how alike they were."""
        return self._kernel._words_that_met(*self.trees)

    def matches(self, min_size: int = 10) -> list[Match]:
        """Return the largest subtrees that the two trees share, words aside.

        They come largest first, have at least `min_size` nodes, and do not overlap. Each has its
        ``size``, its root's numbers ``first`` and ``second``, and for code and markup its
        ``first_lines`` and ``second_lines``.

        Examples
        --------
        >>> import ast
        >>> why = dpk.explain(ast.parse("x = f(y)"), ast.parse("import z\\na = g(b)"))
        >>> why.matches(min_size=5)
        [Match(size=8, first=1, second=4, first_lines=(1, 1), second_lines=(2, 2))]
        """
        return find_matches(*self.trees, check_count("min_size", min_size))

    def _report(self, rows: int) -> Report:
        pairs = [f"{a} ~ {b} {s:.2f}" for (a, b), s in self.similar_words.items() if a != b]
        notes = (f"similar words:  {';  '.join(pairs[:rows])}",) if pairs else ()
        return self._by_fragment.report(self._title, self.score, rows, 3)._replace(notes=notes)

    def __repr__(self) -> str:
        return report.as_text(self._report(10))

    def to_svg(self) -> str:
        """Draw both trees, with what they share coloured by its weight."""
        return draw(self.trees, lambda: shades(self.trees, self.node_contributions), self._title)

    def _repr_html_(self) -> str:
        return report.as_html(self._report(20), self.to_svg)

    def to_html(self) -> str:
        """Return a whole page with the table, and the picture if the trees are not too large."""
        return report.as_page(self._title, self._repr_html_())

    def to_csv(self) -> str:
        """Return the full table, with what only one tree has."""
        return report.as_csv(self._by_fragment.report(self._title, self.score, None, None))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write SVG, HTML or CSV, as the path's extension says."""
        forms = {".svg": self.to_svg, ".html": self.to_html, ".csv": self.to_csv}
        extension = os.path.splitext(path)[1].lower()
        if extension not in forms:
            raise ValueError(f"expected a path ending in {', '.join(forms)}, got {path!r}")
        with replacing(path) as draft:
            draft.write_bytes(forms[extension]().encode("utf-8", "backslashreplace"))


def _named_tally(counts: dict[str, tuple[int, int]], parts: Matrix, unit: str) -> _Tally:
    names, table = list(counts), np.array(list(counts.values()), float).reshape(-1, 2).T
    return _Tally(lambda places: [names[place] for place in places], table, parts, unit)


def explain(t1: Any, t2: Any, kernel: TreeKernel | None = None) -> Explanation:
    """Break the score of two trees into its parts.

    Parameters
    ----------
    t1, t2 : Tree, or anything that `as_tree` takes
    kernel : tree kernel, optional
        By default the normalised descending path kernel.

    Examples
    --------
    >>> dpk.explain("(NP (NN cat))", "(NP (NN dog))")
    0.6 = DescendingPathKernel(lam=1.0, normalize=True)
          part  first second  path
           0.2      1      1  NP
           0.2      1      1  NN
           0.2      1      1  NP > NN
    only in the first (2):  NN > "cat";  NP > NN > "cat"
    only in the second (2):  NN > "dog";  NP > NN > "dog"
    """
    chosen = or_default(kernel)
    if not isinstance(chosen, TreeKernel):
        raise TypeError(f"expected a tree kernel, got {kernel!r}; explain one view at a time")
    return Explanation(as_tree(t1), as_tree(t2), chosen)
