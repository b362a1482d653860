"""The partial tree kernel. Its rule is in ``_rules/partial_tree.pxd``."""

from typing import Any

from dpk._kernels.counting_kernel import CountingKernel
from dpk._support.checks import check_count, check_weight


class PartialTreeKernel(CountingKernel):
    """The partial tree kernel (PTK) of Moschitti (2006): fragments that may skip children.

    Parameters
    ----------
    lam : float
        The decay for each skipped child.
    mu : float
        The decay for each node.
    terminal_factor : float
        Multiplies a match in which either node is a word.
    max_subsequence : int, optional
        The most children that a node of a fragment may have. A cap is slower than none.
    normalize : bool

    Examples
    --------
    >>> dpk.PartialTreeKernel(lam=1, mu=1)("(NP (DT a) (NN cat))", "(NP (DT a) (NN dog))")
    10.0
    """

    _rule, _auto_size = "partial_tree", 4
    lam: float
    mu: float
    terminal_factor: float
    max_subsequence: int | None

    def __init__(
        self,
        *,
        lam: float = 0.4,
        mu: float = 0.4,
        terminal_factor: float = 1.0,
        max_subsequence: int | None = None,
        normalize: bool = False,
    ) -> None:
        self._assign(
            lam=lam,
            mu=mu,
            terminal_factor=terminal_factor,
            max_subsequence=max_subsequence,
            normalize=normalize,
        )

    def _parameters(self) -> dict[str, Any]:
        cap = self.max_subsequence
        return {
            **{x: check_weight(x, getattr(self, x)) for x in ("lam", "mu", "terminal_factor")},
            "longest": None if cap is None else check_count("max_subsequence", cap),
        }
