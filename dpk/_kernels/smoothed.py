"""Kernels in which words with vectors are more or less alike."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from dpk._kernels.counting_kernel import CountingKernel
from dpk._kernels.tree_kernel import TreeKernel
from dpk._scoring.graded import GradedMeasure
from dpk._scoring.matrix import Matrix, Scorer
from dpk._scoring.routes import graded_scorer
from dpk._support.checks import check_count
from dpk._support.errors import each_row
from dpk._trees.shape import child_lists
from dpk._trees.tree import Tree, notes_of
from dpk._trees.vectors import dimension_of

_MOST_CELLS_EXPLAINED = 1 << 24


def _vectors(tree: Tree) -> Any:
    vectors = notes_of(tree).vectors
    if vectors is None and tree.size:
        raise ValueError("this tree has no vectors; give it some with tree.with_vectors(...)")
    return () if vectors is None else vectors


class SmoothedKernel(TreeKernel):
    """DPK, SST or PTK, with a similarity in place of equal labels.

    Two nodes with vectors are as alike as their cosine to the `power`, or not at all if their
    groups differ. A node with a vector is not like one without. Two without must have equal labels.

    Parameters
    ----------
    kernel : DescendingPathKernel, SubsetTreeKernel or PartialTreeKernel
        Its parameters apply, `normalize` among them.
    power : int
    threshold : float, optional
        A cosine under this counts as 0. With a threshold this is no longer a true kernel.

    Examples
    --------
    >>> table = {"cat": [3, 4], "dog": [4, 3], "tax": [4, -3]}
    >>> cat, dog, tax = (dpk.parse(f"(NN {word})").with_vectors(table) for word in table)
    >>> k = dpk.SmoothedKernel(dpk.DescendingPathKernel(normalize=True))
    >>> round(k(cat, dog), 2), round(k(cat, tax), 2)
    (0.96, 0.5)
    """

    _measure: GradedMeasure
    kernel: CountingKernel
    power: int
    threshold: float | None

    def __init__(
        self, kernel: CountingKernel, *, power: int = 2, threshold: float | None = None
    ) -> None:
        self._assign(kernel=kernel, power=power, threshold=threshold)

    def _compile(self) -> GradedMeasure:
        inner, threshold = self.kernel, self.threshold
        if not (isinstance(inner, CountingKernel) and inner._measure.has_graded_walk):
            raise TypeError(f"only DPK, SST and PTK can be smoothed, got {inner!r:.80}")
        if threshold is not None and not (
            isinstance(threshold, numbers.Real) and -1 <= threshold <= 1
        ):
            raise ValueError(f"threshold must be None or a cosine from -1 to 1, got {threshold!r}")
        inner = inner._snapshot()
        self._made_from = inner._measure
        return GradedMeasure(
            inner._rule,
            inner.normalize,
            lambda tree: (_vectors(tree), ()),
            "vectors",
            check_count("power", self.power),
            threshold,
            **inner._parameters(),
        )

    def _adopt(self, state: Mapping[str, Any]) -> None:
        super()._adopt(state)
        self._inner, self._inner_measure = state["kernel"], state["_made_from"]

    def _follow_inner(self) -> None:
        """Catch up with a change that was made to the inner kernel itself."""
        if self._made_from is not self.kernel._measure:
            self._assign()

    def _snapshot(self) -> Self:
        copy = super()._snapshot()
        copy._follow_inner()
        copy._inner = copy.kernel
        return copy

    def _pair(self, x: Any, y: Any) -> float:
        self._follow_inner()
        return super()._pair(x, y)

    def _fill_table(self, a: Tree, b: Tree, cells: Matrix) -> None:
        self._follow_inner()
        super()._fill_table(a, b, cells)

    def _instances(self, collection: Iterable[Any]) -> list[Tree]:
        trees, dimensions = super()._instances(collection), set()

        def check(tree: Tree) -> None:
            dimensions.add(dimension_of(_vectors(tree)))
            if len(dimensions - {0}) > 1:
                raise ValueError(f"vectors must be equally long, got {sorted(dimensions - {0})}")

        each_row(check, trees)
        return trees

    def _bulk(self, instances: list[Tree]) -> float:
        return 4 * super()._bulk(instances)

    def _scorer(self, columns: list[Tree], rows: list[Tree] | None) -> Scorer:
        return graded_scorer(self._measure, columns, rows)

    def _words_that_met(self, a: Tree, b: Tree) -> dict[tuple[str, str], float]:
        """Two words meet if they add to the score themselves, or through their parents."""
        sides = [_Words(tree) for tree in (a, b)]
        first, second = sides
        if not (first.nodes and second.nodes) or a.size * b.size > _MOST_CELLS_EXPLAINED:
            return {}
        self._measure.fill_cells(a, b, self.kernel.normalize, table := np.zeros((a.size, b.size)))
        cosines = np.clip(first.vectors @ second.vectors.T, -1, 1)
        by_parents = table[np.ix_(first.parents, second.parents)] != 0
        by_parents &= np.outer(first.parents >= 0, second.parents >= 0)
        by_parents &= np.outer(first.is_leaf, second.is_leaf)
        if self.kernel._aligns_children:
            by_parents &= first.positions[:, None] == second.positions
        have_met = by_parents | (table[np.ix_(first.nodes, second.nodes)] != 0)
        have_met &= (first.groups[:, None] == second.groups) & (cosines != 0)
        have_met &= cosines >= (-1 if self.threshold is None else self.threshold - 1e-12)
        met = {
            (first.words[i], second.words[j]): float(cosines[i, j] ** self.power)
            for i, j in sorted(
                np.argwhere(have_met).tolist(), key=lambda at: cosines[*at] ** self.power
            )
        }
        return dict(sorted(met.items(), key=lambda item: -item[1]))


class _Words:
    """The nodes of a tree that have vectors."""

    def __init__(self, tree: Tree) -> None:
        (labels, parents), by_node = tree.to_arrays(), _vectors(tree)
        children = child_lists(parents)
        places = {child: place for below in children for place, child in enumerate(below)}
        self.nodes = [node for node, entry in enumerate(by_node) if entry is not None]
        self.words = [labels[node] for node in self.nodes]
        self.vectors = np.array([by_node[node][0].values() for node in self.nodes])
        self.groups = np.array([by_node[node][1] for node in self.nodes])
        self.parents = np.array([parents[node] for node in self.nodes])
        self.positions = np.array([places.get(node, 0) for node in self.nodes])
        self.is_leaf = np.array([not children[node] for node in self.nodes])
