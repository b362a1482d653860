"""A kernel as scikit-learn's Gaussian processes want it."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.gaussian_process import kernels

from dpk._kernels.base import Kernel, check_kernel
from dpk._scoring.matrix import Matrix

_DECAYS = "lam", "mu"
_USUAL_BOUNDS = 1e-3, 2.0
_STEP = 1e-5  # in log space


def _usual_range(decay: float) -> tuple[float, float] | str:
    """A decay of 0 has no logarithm to search from."""
    return (min(_USUAL_BOUNDS[0], decay), max(_USUAL_BOUNDS[1], decay)) if decay else "fixed"


class GaussianProcessKernel(kernels.GenericKernelMixin, kernels.Kernel):  # type: ignore[misc]
    """A kernel whose ``lam`` and ``mu`` a Gaussian process learns by marginal likelihood.

    Parameters
    ----------
    kernel : kernel
        After `fit`, the model's ``kernel_.kernel`` has the learned values.
    bounds : dict, optional
        From a parameter's name, such as ``"lam"`` or ``"pet__lam"``, to its lowest and highest
        value, or to ``"fixed"``. A plain name also applies inside the kernel's parts. The default
        range is 0.001 to 2.

    Examples
    --------
    >>> from dpk.sklearn import GaussianProcessKernel
    >>> k = GaussianProcessKernel(dpk.PartialTreeKernel(), bounds={"mu": "fixed"})
    >>> k.theta.round(2)
    array([-0.92])
    """

    def __init__(self, kernel: Kernel, *, bounds: Mapping[str, Any] | None = None) -> None:
        self.kernel = kernel
        self._ranges = bounds  # the base class has `bounds` for their logarithms

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        inner = self.kernel.get_params() if deep else {}
        nested = {f"kernel__{name}": value for name, value in inner.items()}
        return {"kernel": self.kernel, "bounds": self._ranges, **nested}

    def set_params(self, **params: Any) -> Self:
        self.kernel = params.pop("kernel", self.kernel)
        self._ranges = params.pop("bounds", self._ranges)
        inner = {name.removeprefix("kernel__"): value for name, value in params.items()}
        self.kernel = self.kernel._snapshot().set_params(**inner)
        return self

    @property
    def hyperparameters(self) -> list[Any]:
        params, ranges = check_kernel(self.kernel).get_params(), self._ranges or {}
        decays = {name: x for name in params if (x := name.rpartition("__")[2]) in _DECAYS}
        for name in ranges.keys() - {*decays, *decays.values()}:
            raise ValueError(f"bounds names {name!r}, but the hyperparameters are {list(decays)}")
        return [
            kernels.Hyperparameter(
                name, "numeric", ranges.get(name, ranges.get(decay, _usual_range(params[name])))
            )
            for name, decay in decays.items()
        ]

    def _free(self) -> list[str]:
        return [parameter.name for parameter in self.hyperparameters if not parameter.fixed]

    def _at(self, theta: Matrix) -> Kernel:
        values = dict(zip(self._free(), np.exp(theta).tolist(), strict=True))
        return self.kernel._snapshot().set_params(**values)

    @property
    def theta(self) -> Matrix:
        logarithms: Matrix = np.log([self.kernel.get_params()[name] for name in self._free()])
        return logarithms

    @theta.setter
    def theta(self, theta: Matrix) -> None:
        self.kernel = self._at(theta)

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        """Return the matrix and, if asked, its gradient by the logarithms of the decays."""
        rows, theta = self.kernel._instances(X), self.theta
        matrix = self.kernel.gram(rows, Y, progress=False)
        if not eval_gradient:
            return matrix
        if Y is not None:
            raise ValueError("the gradient can only be evaluated when Y is None")
        gradient = np.empty((*matrix.shape, len(theta)))
        for i, step in enumerate(np.eye(len(theta)) * _STEP):
            above, below = (
                self._at(x).gram(rows, progress=False) for x in (theta + step, theta - step)
            )
            gradient[:, :, i] = (above - below) / (2 * _STEP)
        return matrix, gradient

    def diag(self, X: Any) -> Matrix:
        """Return each instance's value with itself."""
        return self.kernel.paired(X, X)

    def is_stationary(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"GaussianProcessKernel({self.kernel!r})"
