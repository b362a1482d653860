"""The descending path kernel. Its rule is in ``_rules/descending_path.pxd``."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dpk._kernels.base import Kernel, check_kernel
from dpk._kernels.counting_kernel import CountingKernel
from dpk._scoring.matrix import Matrix
from dpk._support.checks import check_weight


class DescendingPathKernel(CountingKernel):
    """The descending path kernel (DPK) of Lin et al. (2014): shared downward paths.

    Parameters
    ----------
    lam : float
        A shared path of n edges counts ``lam ** n``.
    normalize : bool
        Divide by ``sqrt(K(t1, t1) * K(t2, t2))``.

    Examples
    --------
    >>> dpk.DescendingPathKernel(lam=0.5)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    4.75
    """

    _rule, _unit = "descending_path", "path"
    lam: float

    def __init__(self, *, lam: float = 1.0, normalize: bool = False) -> None:
        self._assign(lam=lam, normalize=normalize)

    def _parameters(self) -> dict[str, Any]:
        return {"lam": check_weight("lam", self.lam)}


def or_default(kernel: object) -> Kernel:
    """Return the kernel or, for None, the one that suits a first try."""
    return DescendingPathKernel(normalize=True) if kernel is None else check_kernel(kernel)


def gram(
    X: Iterable[Any],
    Y: Iterable[Any] | None = None,
    kernel: Kernel | None = None,
    *,
    lam: float = 1.0,
    normalize: bool = False,
    n_threads: int | None = None,
    dtype: DTypeLike = np.float64,
    out: Matrix | None = None,
    progress: bool | None = None,
) -> Matrix:
    """Compute a kernel's matrix; short for ``kernel.gram``.

    Without a `kernel` it is the descending path kernel, with `lam` and `normalize`.

    Examples
    --------
    >>> dpk.gram(["(A (B c))", "(A (B d))"], normalize=True).round(2)
    array([[1. , 0.6],
           [0.6, 1. ]])
    """
    if kernel is None:
        kernel = DescendingPathKernel(lam=lam, normalize=normalize)
    elif lam != 1 or normalize:
        raise TypeError("with a kernel, give lam and normalize to the kernel itself")
    return check_kernel(kernel).gram(
        X, Y, n_threads=n_threads, dtype=dtype, out=out, progress=progress
    )
