"""Tree kernels that count shared fragments. A subclass only names its rule and its parameters."""

import collections
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpk._input.coerce import as_tree
from dpk._kernels.tree_kernel import TreeKernel
from dpk._matching.numbering import Numbering
from dpk._matching.vocabulary import Ids, Vocabulary
from dpk._scoring.counting import Counter
from dpk._scoring.matrix import Matrix, Scorer
from dpk._scoring.measure import PlanMeasure
from dpk._scoring.routes import choose_route, make_scorer
from dpk._support.checks import check_flag
from dpk._support.errors import TooManyFragments
from dpk._support.resources import fits_in_memory
from dpk._trees.tree import Tree, totals

BYTES_A_FRAGMENT = 150  # while it is counted, numbered and stored


def refusal(error: TooManyFragments, what: str, way_out: str) -> MemoryError:
    size = error.count * BYTES_A_FRAGMENT / 1e9
    return MemoryError(f"listing over {error.count:,} {what} needs over {size:.1f} GB; {way_out}")


class Listing(NamedTuple):
    """The fragments of a few trees. The arrays have a row for each tree, and a column a number."""

    numbering: Numbering
    levels: Ids
    counts: Matrix
    shares: Matrix
    occurrences: list[NDArray[Any]]

    def names(self, numbers: NDArray[np.intp], unit: str) -> list[str]:
        return Vocabulary(*self.numbering.describe(numbers.astype(np.uint32))).names(unit)


class CountingKernel(TreeKernel):
    _measure: PlanMeasure
    _rule: ClassVar[str]
    _unit: ClassVar[str] = "fragment"
    # The size up to which fragments carry nearly all of the kernel; None if all are few enough.
    _auto_size: ClassVar[int | None] = None
    _aligns_children: ClassVar[bool] = False  # a child meets only the one in its own position
    normalize: bool

    @abstractmethod
    def _parameters(self) -> dict[str, Any]:
        """Check the parameters, and return them under the names that a rule has for them."""

    def _compile(self) -> PlanMeasure:
        parameters = self._parameters()
        return PlanMeasure(self._rule, check_flag("normalize", self.normalize), **parameters)

    def _prefers_short_columns(self, rows: list[Tree], columns: list[Tree]) -> bool:
        return len(rows) < len(columns) and choose_route(self._measure, rows, columns) == "tile"

    def _scorer(self, columns: list[Tree], rows: list[Tree] | None) -> Scorer:
        return make_scorer(choose_route(self._measure, columns, rows), self._measure, columns, rows)

    def _counter(self, trees: list[Tree], max_size: int | None, *, named: bool = False) -> Counter:
        """Return a counter that lets a deep tree pass the usual limit, if its paths would fit."""
        nodes, paths, depth = totals(trees)
        is_deep = self._measure.fragments_suffice and paths > max(64 * nodes, 2**22)
        fits = is_deep and fits_in_memory(paths * (BYTES_A_FRAGMENT + named * 4 * depth))
        return Counter(self._measure, max_size, paths + 4 * nodes if fits else 0)

    def _listing(self, trees: list[Tree], counter: Counter, by_node: bool = False) -> Listing:
        numbering = Numbering()
        try:
            found = [counter.listing(tree, numbering, by_node) for tree in trees]
        except TooManyFragments as error:
            raise refusal(error, f"{self._unit}s", "the kernel itself needs no list") from None
        levels = np.zeros(len(numbering), np.uint32)
        counts, shares = np.zeros((2, len(trees), len(numbering)))
        for row, (records, _) in enumerate(found):
            numbers = records["number"]
            levels[numbers] = records["level"]
            counts[row, numbers], shares[row, numbers] = records["count"], records["share"]
        return Listing(numbering, levels, counts, shares, [nodes for _, nodes in found])

    def _by_node(self, a: Tree, b: Tree, normalize: bool) -> tuple[Listing, Matrix]:
        """Return two trees' fragments, and what a shared occurrence of each adds to their score."""
        listing = self._listing([a, b], counter := self._counter([a, b], None), by_node=True)
        weights = counter.weigh(a, b, listing.levels, normalize)
        return listing, np.where(listing.counts.all(axis=0), weights, 0)

    def _fill_table(self, a: Tree, b: Tree, cells: Matrix) -> None:
        if self._measure.walks:
            return super()._fill_table(a, b, cells)
        listing, weights = self._by_node(a, b, False)
        shared = np.flatnonzero(weights)
        sides = [np.sort(found, order="number") for found in listing.occurrences]
        bounds = [np.searchsorted(side["number"], [shared, shared + 1]).T for side in sides]
        for weight, *spans in zip(weights[shared], *bounds, strict=True):
            x, y = (side[start:stop] for side, (start, stop) in zip(sides, spans, strict=True))
            np.add.at(
                cells, np.ix_(x["node"], y["node"]), weight * np.outer(x["share"], y["share"])
            )

    def _node_parts(self, a: Tree, b: Tree) -> tuple[Matrix, Matrix]:
        if self._measure.walks:
            return super()._node_parts(a, b)
        listing, weights = self._by_node(a, b, self.normalize)
        parts = np.zeros(a.size), np.zeros(b.size)
        for own, found, others in zip(
            parts, listing.occurrences, listing.shares[::-1], strict=True
        ):
            np.add.at(own, found["node"], found["share"] * (weights * others)[found["number"]])
        return parts

    def fragments(self, tree: Any) -> collections.Counter[str]:
        """Count a tree's fragments. At ``lam = mu = 1`` the kernel is their dot product.

        Examples
        --------
        >>> sorted(dpk.DescendingPathKernel().fragments("(NP (NN cat))"))
        ['NN', 'NN > "cat"', 'NP', 'NP > NN', 'NP > NN > "cat"']
        >>> sorted(dpk.SubsetTreeKernel().fragments("(NP (NN cat))"))
        ['(NN cat)', '(NP (NN cat))', '(NP NN)']
        """
        trees = [as_tree(tree)]
        listing = self._listing(trees, self._counter(trees, None, named=True))
        numbers = np.flatnonzero(listing.counts[0])
        counts = map(int, listing.counts[0, numbers].tolist())
        return collections.Counter(
            dict(zip(listing.names(numbers, self._unit), counts, strict=True))
        )
