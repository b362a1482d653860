"""The subtree kernel. Its rule is in ``_rules/subtree.pxd``."""

from typing import Any

from dpk._kernels.counting_kernel import CountingKernel
from dpk._support.checks import check_weight


class SubtreeKernel(CountingKernel):
    """The subtree kernel (ST): identical subtrees, down to their words.

    Parameters
    ----------
    lam : float
        A shared subtree of n non-words counts ``lam ** n``.
    normalize : bool

    Examples
    --------
    >>> dpk.SubtreeKernel(lam=1)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    1.0
    """

    _rule = "subtree"
    lam: float

    def __init__(self, *, lam: float = 0.4, normalize: bool = False) -> None:
        self._assign(lam=lam, normalize=normalize)

    def _parameters(self) -> dict[str, Any]:
        return {"lam": check_weight("lam", self.lam)}
