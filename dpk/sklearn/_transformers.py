"""A kernel against stored instances, as dense features."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from dpk._kernels.base import Kernel, check_kernel
from dpk._kernels.corpus import Corpus
from dpk._scoring.matrix import Matrix, to_half_squares
from dpk._scoring.strips import rows_that_fit
from dpk._support.checks import check_count, check_flag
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
        to_half_squares(strip, row_diagonal[start : start + step, None], column_diagonal)
        np.sqrt(strip, out=strip)
        strip *= math.sqrt(2)


class Nystroem(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TakesTrees):  # type: ignore[misc]
    """Dense features whose dot products come near any kernel, from a sample of the training set.

    Use it for a kernel that has no fragments. `FragmentVectorizer` is far closer for the others.

    Parameters
    ----------
    kernel : kernel
    n_components : int
        The size of the sample, and so the number of features. It is at most the number of rows.
    random_state : int, optional

    Examples
    --------
    >>> from dpk.sklearn import Nystroem
    >>> rows = Nystroem(dpk.DescendingPathKernel()).fit_transform(["(NN cat)", "(NN dog)"])
    >>> (rows @ rows.T).round(9)
    array([[2., 1.],
           [1., 2.]])
    """

    def __init__(
        self, kernel: Kernel, *, n_components: int = 100, random_state: Any = None
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.random_state = random_state

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Draw the sample."""
        instances = check_kernel(self.kernel)._instances(X)
        order = check_random_state(self.random_state).permutation(len(instances))
        self.component_indices_ = order[: check_count("n_components", self.n_components)]
        self.components_ = Corpus(self.kernel, [instances[i] for i in self.component_indices_])
        values, vectors = np.linalg.eigh(self.components_.columns.fill(None, progress=False))
        # Equal trees give eigenvalues of 0, and a kernel that is not a true one gives some below.
        kept = values > 1e-12 * values.max(initial=0)
        self.normalization_ = vectors[:, kept] / np.sqrt(values[kept]) @ vectors[:, kept].T
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Matrix:
        """Draw the sample, and return the features of all the instances."""
        instances = check_kernel(self.kernel)._instances(X)
        return self.fit(instances).transform(instances)

    def transform(self, X: Iterable[Any]) -> Matrix:
        """Return a row of features for each instance."""
        check_is_fitted(self)
        instances = self.components_.kernel._instances(X)
        features: Matrix = self.components_.columns.fill(instances) @ self.normalization_
        return features
