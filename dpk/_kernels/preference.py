"""A kernel on ordered pairs, for reranking."""

from typing import Any

import numpy as np

from dpk._kernels.base import Kernel
from dpk._kernels.grouped import GroupedKernel, flattened
from dpk._scoring.matrix import ArrayScorer, Matrix, Scorer, add_strip, check_finite
from dpk._support.errors import CellOverflow

Pair = list[Any]


class _PreferenceScorer(ArrayScorer):
    def __init__(self, members: Scorer, n_columns: int) -> None:
        super().__init__(4 * n_columns)
        self.members, self.max_rows = members, min(self.max_rows, members.max_rows // 2 or 1)

    def cells(self, rows: list[Pair] | None, start: int, stop: int, width: int) -> Matrix:
        cells = np.zeros((2 * (stop - start), 2 * width))
        try:
            add_strip(cells, self.members, rows and flattened(rows), 2 * start)
        except CellOverflow as cell:
            raise CellOverflow(cell.row // 2, cell.column // 2) from None
        return (cells[::2, ::2] + cells[1::2, 1::2]) - (cells[::2, 1::2] + cells[1::2, ::2])


class PreferenceKernel(GroupedKernel):
    """A kernel on pairs (a, b), for learning that a is better than b.

    Its value is ``k(a1, a2) + k(b1, b2) - k(a1, b2) - k(b1, a2)``.

    Examples
    --------
    >>> k = dpk.PreferenceKernel(dpk.DescendingPathKernel())
    >>> k(("(NN cat)", "(VB go)"), ("(VB go)", "(NN dog)"))
    -3.0
    """

    def __init__(self, kernel: Kernel) -> None:
        self._assign(kernel=kernel)

    def _members(self, group: Any) -> list[Any]:
        members = super()._members(group)
        if len(members) != 2:
            raise ValueError(f"expected a pair, got {len(members)} members")
        return members

    def _scorer(self, columns: list[Pair], rows: list[Pair] | None) -> Scorer:
        return _PreferenceScorer(self._inner_scorer(columns, rows), len(columns))

    def _paired(self, xs: list[Pair], ys: list[Pair], n_threads: int | None) -> Matrix:
        def values(first: int, second: int) -> Matrix:
            return self.kernel._paired([x[first] for x in xs], [y[second] for y in ys], n_threads)

        with np.errstate(all="ignore"):
            return check_finite((values(0, 0) + values(1, 1)) - (values(0, 1) + values(1, 0)))
