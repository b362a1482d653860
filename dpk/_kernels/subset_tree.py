"""The subset tree kernel. Its rule is in ``_rules/subset_tree.pxd``."""

from typing import Any

from dpk._kernels.counting_kernel import CountingKernel
from dpk._support.checks import check_flag, check_weight


class SubsetTreeKernel(CountingKernel):
    """The subset tree kernel (SST) of Collins and Duffy (2001): fragments of whole productions.

    Parameters
    ----------
    lam : float
        A shared fragment of n productions counts ``lam ** n``.
    count_leaves : bool
        Also count `lam` for each pair of equal words.
    normalize : bool

    Examples
    --------
    >>> dpk.SubsetTreeKernel(lam=1)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    3.0
    """

    _rule, _auto_size, _aligns_children = "subset_tree", 3, True
    lam: float
    count_leaves: bool

    def __init__(
        self, *, lam: float = 0.4, count_leaves: bool = False, normalize: bool = False
    ) -> None:
        self._assign(lam=lam, count_leaves=count_leaves, normalize=normalize)

    def _parameters(self) -> dict[str, Any]:
        count_leaves = check_flag("count_leaves", self.count_leaves)
        return {"lam": check_weight("lam", self.lam), "option": count_leaves}
