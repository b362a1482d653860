"""A kernel against stored instances, as dense features."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dpk._kernels.base import Kernel
from dpk._kernels.corpus import Corpus
from dpk._scoring.matrix import Matrix
from dpk._scoring.strips import rows_that_fit
from dpk._support.checks import check_flag
from dpk.sklearn._base import TakesTrees


class KernelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TakesTrees):  # type: ignore[misc]
    """The kernel against the training set, for estimators that take a precomputed one.

    Parameters
    ----------
    kernel : kernel
    distance : bool
        Give the kernel's metric, ``sqrt(K(x, x) + K(y, y) - 2 K(x, y))``, for
        ``metric="precomputed"``.

    Examples
    --------
    >>> from dpk.sklearn import KernelTransformer
    >>> transformer = KernelTransformer(dpk.DescendingPathKernel())
    >>> transformer.fit(["(NN cat)", "(NN dog)"]).transform(["(NN cat)"])
    array([[2., 1.]])
    """

    def __init__(self, kernel: Kernel, *, distance: bool = False) -> None:
        self.kernel = kernel
        self.distance = distance

    @property
    def _n_features_out(self) -> int:
        return len(self.training_)

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Prepare the training set."""
        check_flag("distance", self.distance)
        self.training_ = Corpus(self.kernel, X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Matrix:
        """Prepare the training set, and return its square matrix."""
        return self.fit(X)._against_training(None)

    def transform(self, X: Iterable[Any]) -> Matrix:
        """Return a row for each instance, with a column for each training instance."""
        check_is_fitted(self)
        return self._against_training(self.training_.kernel._instances(X))

    def _against_training(self, given: list[Any] | None) -> Matrix:
        corpus = self.training_
        rows = corpus.instances if given is None else given
        matrix = corpus.columns.fill(given, progress=False)
        if self.distance:
            own = corpus.diagonal if given is None else corpus.kernel.paired(rows, rows)
            _to_distances(matrix, own, corpus.diagonal)
        return matrix


def _to_distances(matrix: Matrix, row_diagonal: Matrix, column_diagonal: Matrix) -> None:
    step = rows_that_fit(16 * len(column_diagonal))
    for start in range(0, len(matrix), step):
        strip = matrix[start : start + step]
        # In halves, so that nothing overflows.
        mean = row_diagonal[start : start + step, None] / 2 + column_diagonal / 2
        np.subtract(mean, strip, out=strip)
        # The root would magnify rounding, and set equal trees 1e-8 apart.
        strip[strip < 2e-13 * mean] = 0
        np.sqrt(strip, out=strip)
        strip *= math.sqrt(2)
