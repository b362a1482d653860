"""The spectrum tree kernel. Its rule is in ``_rules/spectrum.pxd``."""

from typing import Any

from dpk._kernels.counting_kernel import CountingKernel
from dpk._support.checks import check_count


class SpectrumKernel(CountingKernel):
    """The spectrum kernel of Kuboyama et al. (2007): shared paths that may climb, then descend.

    Parameters
    ----------
    q : int
        The nodes in a path, words included.
    normalize : bool

    Examples
    --------
    >>> sorted(dpk.SpectrumKernel().fragments("(NP (DT a) (NN cat))"))
    ['(NP (DT a))', '(NP (NN cat))', '(NP DT NN)']
    """

    _rule = "spectrum"
    q: int

    def __init__(self, *, q: int = 3, normalize: bool = False) -> None:
        self._assign(q=q, normalize=normalize)

    def _parameters(self) -> dict[str, Any]:
        return {"longest": check_count("q", self.q)}
