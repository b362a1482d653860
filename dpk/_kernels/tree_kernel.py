"""What every kernel on two trees has."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dpk._input.coerce import as_tree, as_trees, is_tree
from dpk._input.frames import column_names
from dpk._kernels.base import Kernel
from dpk._scoring.by_pair import PairScorer
from dpk._scoring.matrix import Matrix
from dpk._scoring.measure import Measure
from dpk._scoring.one_pair import PairCall, pair_value
from dpk._scoring.routes import mean_size
from dpk._scoring.strips import cut_strips, run_strips
from dpk._support.errors import overflow_error
from dpk._support.resources import check_memory
from dpk._trees.tree import Tree

_NANOSECONDS_A_NODE_PAIR = 0.01  # roughly, in a matrix of sentences


class TreeKernel(PairCall, Kernel):
    """The base of kernels on trees.

    ``k(a, b)`` is a float for two trees, and the Gram matrix for two collections.
    """

    _measure: Measure

    __reduce__ = Kernel.__reduce__

    @abstractmethod
    def _compile(self) -> Measure:
        """Check the parameters, and return them with the kernel's rule."""

    def _configure(self) -> None:
        self._measure = self._compile()

    def _adopt(self, state: Mapping[str, Any]) -> None:
        super()._adopt(state)
        self._pair_measure = state.get("_measure")

    def _is_instance(self, obj: object) -> bool:
        return is_tree(obj) or not (isinstance(obj, Iterable) or column_names(obj))

    def _instances(self, collection: Iterable[Any]) -> list[Tree]:
        return as_trees(collection)

    def _bulk(self, instances: list[Tree]) -> float:
        return float(mean_size(instances) * len(instances) * _NANOSECONDS_A_NODE_PAIR**0.5)

    def _pair(self, x: Any, y: Any) -> float:
        return pair_value(self._measure, as_tree(x), as_tree(y))

    def _paired(self, xs: list[Tree], ys: list[Tree], n_threads: int | None) -> Matrix:
        values = np.empty(len(xs))
        scorer = PairScorer(self._measure, ys)
        cost = 8 * self._bulk(xs) * self._bulk(ys) / max(len(xs), 1)
        strips = cut_strips(len(xs), 1, cost, 4096)
        run_strips(lambda s: scorer.paired(xs, s.start, s.stop, values), strips, n_threads, False)
        return values

    def table(self, t1: Any, t2: Any) -> Matrix:
        """Return C(n1, n2) for all nodes, in pre-order. It sums to the raw kernel.

        Examples
        --------
        >>> dpk.DescendingPathKernel().table("(A (B c))", "(A (B d))")
        array([[2., 0., 0.],
               [0., 1., 0.],
               [0., 0., 0.]])
        """
        a, b = as_tree(t1), as_tree(t2)
        what = f"a table of {a.size:,} x {b.size:,} nodes"
        check_memory(8 * a.size * b.size, what, "call the kernel itself, which needs no table")
        cells = np.zeros((a.size, b.size))
        self._fill_table(a, b, cells)
        if not np.isfinite(cells).all():
            raise overflow_error(repr(a), repr(b))
        return cells

    def _fill_table(self, a: Tree, b: Tree, cells: Matrix) -> None:
        self._measure.fill_cells(a, b, False, cells)

    def _node_parts(self, a: Tree, b: Tree) -> tuple[Matrix, Matrix]:
        """Return each node's part of the score, for each tree, without holding the table."""
        first, second = np.zeros(a.size), np.zeros(b.size)
        self._measure.fill_cells(a, b, self._measure.normalize, None, first, second)
        return first, second

    def _words_that_met(self, a: Tree, b: Tree) -> dict[tuple[str, str], float]:
        """Return the pairs of words whose vectors were compared, with their similarities."""
        return {}
