"""Transformers for scikit-learn. They need the ``sklearn`` extra."""

import math
import numbers
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dpk._input.coerce import as_trees
from dpk._kernels.base import Kernel
from dpk._kernels.corpus import Corpus
from dpk._matching.paths import Numbering
from dpk._matching.vocabulary import Vocabulary, check_path_count, self_kernels
from dpk._scoring.by_features import fits_doubles
from dpk._scoring.matrix import Matrix
from dpk._scoring.strips import rows_that_fit
from dpk._support.checks import check_count, check_flag, check_weight
from dpk._support.errors import check_format, import_extra
from dpk._trees.tree import Tree, totals

import_extra("sklearn", "sklearn")

from scipy import sparse  # noqa: E402
from sklearn.base import (  # noqa: E402
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["KernelTransformer", "PathVectorizer"]

_STRIP_TREES = 256


class _TakesTrees(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format": 1}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "transformer")
        super().__setstate__({name: value for name, value in state.items() if name != "format"})


class PathVectorizer(_TakesTrees):
    """The descending path kernel's exact features: dot products of rows are the kernel.

    Parameters
    ----------
    lam : float
        A path of n edges has the value ``count * lam ** (n / 2)``.
    normalize : bool
        Divide each row by its tree's norm. Paths that have no column, being unseen in `fit` or
        cut by `min_df`, still count in that norm; those over `max_length` do not.
    min_df : int or float
        Keep the paths found in at least this many trees, or this share of them.
    max_length : int, optional
        The most edges in a path.

    Examples
    --------
    >>> from dpk.sklearn import PathVectorizer
    >>> vectorizer = PathVectorizer(normalize=False)
    >>> vectorizer.fit_transform(["(NN cat)", "(NN dog)"]).toarray()
    array([[1., 1., 0.],
           [1., 0., 1.]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['NN', 'NN > "cat"', 'NN > "dog"']
    """

    def __init__(
        self,
        *,
        lam: float = 1.0,
        normalize: bool = True,
        min_df: float = 1,
        max_length: int | None = None,
    ) -> None:
        self.lam = lam
        self.normalize = normalize
        self.min_df = min_df
        self.max_length = max_length

    def _trees(self, X: Iterable[Any]) -> list[Tree]:
        check_weight("lam", self.lam)
        check_flag("normalize", self.normalize)
        trees = as_trees(X)
        depth = totals(trees)[2]
        if self.max_length is not None:
            depth = min(depth, check_count("max_length", self.max_length, 0))
        if not fits_doubles(self.lam, depth):
            raise OverflowError(
                f"lam ** {depth} is too large for features in float64; lower lam or set max_length"
            )
        return trees

    def _number(self, X: Iterable[Any]) -> Numbering:
        trees = self._trees(X)
        min_trees = check_weight("min_df", self.min_df)
        if isinstance(self.min_df, numbers.Integral) or min_trees > 1:
            min_trees = check_count("min_df", self.min_df)
        else:
            min_trees = math.ceil(min_trees * len(trees) - 1e-9)
        check_path_count(trees, self.max_length)
        numbering = Numbering(trees, self.lam, min_trees=min_trees, max_length=self.max_length)
        self.paths_ = Vocabulary(*numbering.describe())
        return numbering

    def _features(self, counted: tuple[NDArray[Any], ...], norms: Matrix | None) -> Any:
        """Weigh counts by tree and path, a strip at a time so that the work stays in the cache."""
        counts, paths, starts = counted
        if len(paths) >= 2**31:
            raise MemoryError(f"{len(paths):,} entries pass 32-bit indices; transform in batches")
        values, indices = np.empty(len(paths)), np.empty(len(paths), np.int32)
        for first in range(0, len(starts) - 1, _STRIP_TREES):
            bounds = starts[first : first + _STRIP_TREES + 1]
            span = slice(bounds[0], bounds[-1])
            found = paths[span].astype(np.intp)
            levels, indices[span] = self.paths_.levels.take(found), self.paths_.columns.take(found)
            weights = np.append(0, float(self.lam) ** (np.arange(levels.max(initial=0)) / 2))
            values[span] = weights.take(levels) * counts[span]
            if norms is not None:
                # Only a tree without paths has a norm below 1.
                lengths = np.sqrt(np.maximum(norms[first : first + _STRIP_TREES], 1))
                values[span] /= np.repeat(lengths, np.diff(bounds))
        shape = len(starts) - 1, self.paths_.columns[-1] + 1
        features = sparse.csr_matrix((values, indices, starts.astype(np.int32)), shape=shape)
        features.eliminate_zeros()  # lone words among them
        return features

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Number the paths of these trees."""
        self._number(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Any:
        """Number the paths of these trees, and return their features as a CSR matrix."""
        numbering = self._number(X)
        counted, norms = numbering.counts(), numbering.self_kernel_array()
        del numbering
        return self._features(counted, norms if self.normalize else None)

    def transform(self, X: Iterable[Any]) -> Any:
        """Return these trees' features as a CSR matrix."""
        check_is_fitted(self)
        trees = self._trees(X)
        norms = self_kernels(trees, self.lam, self.max_length) if self.normalize else None
        return self._features(self.paths_.lookup.counts(trees), norms)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return each column's path, such as ``NP > NN > "cat"``."""
        check_is_fitted(self)
        return np.array(self.paths_.names(), dtype=object)[self.paths_.levels > 0]


class KernelTransformer(ClassNamePrefixFeaturesOutMixin, _TakesTrees):  # type: ignore[misc]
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
