"""The route kernel. Its rule is in ``_rules/route.pxd``."""

from typing import Any, Literal

from dpk._kernels.counting_kernel import CountingKernel
from dpk._support.checks import check_choice, check_count, check_weight


class RouteKernel(CountingKernel):
    """The route kernel of Aiolli et al. (2009): the same labels, reached by the same positions.

    Parameters
    ----------
    lam : float
        A shared route of n edges counts ``lam ** n``.
    by : {"label", "production"}
        What must be equal at the end of a route.
    max_length : int, optional
        The most edges in a route.
    normalize : bool

    Examples
    --------
    >>> sorted(dpk.RouteKernel().fragments("(NP a cat)"))
    ['NP', '[0] > a', '[1] > cat', 'a', 'cat']
    """

    _rule, _unit = "route", "path"
    lam: float
    by: str
    max_length: int | None

    def __init__(
        self,
        *,
        lam: float = 1.0,
        by: Literal["label", "production"] = "label",
        max_length: int | None = None,
        normalize: bool = False,
    ) -> None:
        self._assign(lam=lam, by=by, max_length=max_length, normalize=normalize)

    def _parameters(self) -> dict[str, Any]:
        check_choice("by", self.by, ("label", "production"))
        longest = None if self.max_length is None else check_count("max_length", self.max_length, 0)
        lam = check_weight("lam", self.lam)
        return {"lam": lam, "option": self.by == "production", "longest": longest}
