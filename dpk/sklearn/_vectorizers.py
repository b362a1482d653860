"""A counting kernel's features as sparse matrices."""

import math
import numbers
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dpk._input.coerce import as_trees
from dpk._kernels.base import Kernel, check_kernel
from dpk._kernels.counting_kernel import CountingKernel
from dpk._kernels.descending_path import DescendingPathKernel
from dpk._support.checks import check_count, check_weight
from dpk._uses.features import FragmentSpace
from dpk.sklearn._base import TakesTrees


def _as_configured(rows: Any) -> Any:
    return sparse.csr_array(rows) if get_config().get("sparse_interface") == "sparray" else rows


class _Vectorizer(TransformerMixin, TakesTrees):  # type: ignore[misc]
    min_df: float

    @abstractmethod
    def _settings(self) -> tuple[CountingKernel, int | None]:
        """Check the parameters, and return the kernel and the largest size."""

    def _make_space(
        self, kernel: CountingKernel, size: int | None, stored: Any = None
    ) -> FragmentSpace:
        return FragmentSpace(kernel, size, stored)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if (space := state.pop("space_", None)) is not None:
            state["fitted"] = space.kernel, space.max_size, space.stored()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        fitted, paths_in_format_1 = state.pop("fitted", None), state.pop("paths_", None)
        super().__setstate__(state)
        if fitted or paths_in_format_1:
            self.space_ = self._make_space(*fitted or (*self._settings(), paths_in_format_1))

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Give the fragments of these trees their columns."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Any:
        """Give the fragments of these trees their columns, and return their features as CSR."""
        space, trees = self._make_space(*self._settings()), as_trees(X)
        least = check_weight("min_df", self.min_df)
        if isinstance(self.min_df, numbers.Integral) or least > 1:
            least = check_count("min_df", self.min_df)
        else:
            least = math.ceil(least * len(trees) - 1e-9)
        rows = space.rows(trees, adds=True)
        if least > 1:
            kept = np.flatnonzero(np.bincount(rows.indices, minlength=len(space)) >= least)
            space.keep(kept)
            rows = rows[:, kept]
        self.space_ = space
        return _as_configured(rows)

    def transform(self, X: Iterable[Any]) -> Any:
        """Return these trees' features as CSR."""
        check_is_fitted(self)
        return _as_configured(self.space_.rows(as_trees(X)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return each column's fragment, such as ``(NN cat)`` or ``NP > NN > "cat"``."""
        check_is_fitted(self)
        return np.array(self.space_.names(np.arange(len(self.space_))), dtype=object)


class FragmentVectorizer(_Vectorizer):
    """Any counting kernel's features: dot products of rows are the kernel, up to a size.

    A normalised kernel's rows are divided by the whole tree's exact norm.

    Parameters
    ----------
    kernel : counting kernel
    max_size : int, None or "auto"
        The largest fragment, in what the decay counts: edges for DPK and routes, productions for
        SST, non-words for ST and nodes for PTK. ``"auto"`` is 3 for SST and 4 for PTK. For the
        others it is None, which is no cap.
    min_df : int or float
        Keep the fragments found in at least this many trees, or this share of them.

    Examples
    --------
    >>> from dpk.sklearn import FragmentVectorizer
    >>> vectorizer = FragmentVectorizer(dpk.SubsetTreeKernel(lam=0.25))
    >>> vectorizer.fit_transform(["(NP (NN cat))"]).toarray()
    array([[0.5 , 0.5 , 0.25]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['(NN cat)', '(NP NN)', '(NP (NN cat))']
    """

    def __init__(
        self, kernel: Kernel, *, max_size: int | Literal["auto"] | None = "auto", min_df: float = 1
    ) -> None:
        self.kernel = kernel
        self.max_size = max_size
        self.min_df = min_df

    def _settings(self) -> tuple[CountingKernel, int | None]:
        kernel, size = check_kernel(self.kernel)._snapshot(), self.max_size
        if not isinstance(kernel, CountingKernel):
            raise TypeError(f"{kernel!r:.200} counts no fragments; use Nystroem for its features")
        if size == "auto":
            return kernel, kernel._auto_size
        return kernel, None if size is None else check_count("max_size", size, 0)


class PathVectorizer(_Vectorizer):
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

    def _settings(self) -> tuple[CountingKernel, int | None]:
        kernel, cap = DescendingPathKernel(lam=self.lam, normalize=self.normalize), self.max_length
        return kernel, None if cap is None else check_count("max_length", cap, 0)

    def _make_space(
        self, kernel: CountingKernel, size: int | None, stored: Any = None
    ) -> FragmentSpace:
        return FragmentSpace(kernel, size, stored, cap_name="max_length", is_norm_capped=True)
