"""A radial basis function in another kernel's metric."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dpk._kernels.base import Kernel, check_kernel
from dpk._scoring.matrix import ArrayScorer, Matrix, Scorer, add_strip, to_half_squares
from dpk._support.checks import check_weight


class _RBFScorer(ArrayScorer):
    def __init__(self, kernel: "RBFKernel", columns: list[Any], rows: list[Any] | None) -> None:
        super().__init__(4 * len(columns))
        self.kernel, self.inner = kernel, kernel.kernel._scorer(columns, rows)
        self.max_rows = min(self.max_rows, self.inner.max_rows)
        self.diagonal = kernel.kernel._paired(columns, columns, None)

    def cells(self, rows: list[Any] | None, start: int, stop: int, width: int) -> Matrix:
        own = self.kernel.kernel._paired(rows, rows, 1) if rows else self.diagonal[start:stop]
        cells = add_strip(np.zeros((stop - start, width)), self.inner, rows, start)
        return self.kernel._curve(cells, own[:, None], self.diagonal[:width])


class RBFKernel(Kernel):
    """``exp(-gamma * d ** 2)``, where d is the distance in another kernel's metric.

    Examples
    --------
    >>> round(dpk.RBFKernel(dpk.DescendingPathKernel(), gamma=0.5)("(NN cat)", "(NN dog)"), 3)
    0.368
    """

    kernel: Kernel
    gamma: float

    def __init__(self, kernel: Kernel, *, gamma: float = 1.0) -> None:
        self._assign(kernel=kernel, gamma=gamma)

    def _configure(self) -> None:
        check_kernel(self.kernel)
        check_weight("gamma", self.gamma)

    @property
    def _is_flat(self) -> bool:
        return self.kernel._is_flat

    def _is_instance(self, obj: object) -> bool:
        return self.kernel._is_instance(obj)

    def _instances(self, collection: Iterable[Any]) -> list[Any]:
        return self.kernel._instances(collection)

    def _bulk(self, instances: list[Any]) -> float:
        return self.kernel._bulk(instances) + len(instances)

    def _curve(self, values: Matrix, first: Matrix, second: Matrix) -> Matrix:
        with np.errstate(over="ignore"):
            curve: Matrix = np.exp(-self.gamma * to_half_squares(values, first, second) * 2)
        return curve

    def _scorer(self, columns: list[Any], rows: list[Any] | None) -> Scorer:
        return _RBFScorer(self, columns, rows)

    def _paired(self, xs: list[Any], ys: list[Any], n_threads: int | None) -> Matrix:
        return self._curve(
            *(self.kernel._paired(*z, n_threads) for z in ((xs, ys), (xs, xs), (ys, ys)))
        )
