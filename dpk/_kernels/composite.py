"""Several kernels on the views of one instance: Equation 2 of Lin et al. (2014)."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from dpk._input.frames import column_names, records
from dpk._kernels.base import Kernel
from dpk._scoring.matrix import ArrayScorer, Matrix, Scorer, add_strip, check_finite
from dpk._support.checks import check_choice, check_weight, is_missing
from dpk._support.errors import in_place

Instance = dict[str, Any]


def view_of(instances: list[Instance], name: str) -> list[Any]:
    return [instance[name] for instance in instances]


class _CompositeScorer(ArrayScorer):
    """Combines its parts a strip at a time, so that only the result is held whole."""

    def __init__(
        self, kernel: "CompositeKernel", columns: list[Instance], rows: list[Instance] | None
    ) -> None:
        super().__init__(len(columns))
        self.factors, self.parts = kernel._factors, {}
        for name, part in kernel.kernels.items():
            own = view_of(columns, name)
            given = own if rows is columns else None if rows is None else view_of(rows, name)
            self.parts[name] = part._scorer(own, given)
        self.max_rows = min(self.max_rows, *(part.max_rows for part in self.parts.values()))

    def cells(self, rows: list[Instance] | None, start: int, stop: int, width: int) -> Matrix:
        sums = [np.zeros((stop - start, width)) for _ in self.factors]
        for total, weights in zip(sums, self.factors, strict=True):
            for name, weight in weights.items():
                add_strip(total, self.parts[name], rows and view_of(rows, name), start, weight)
        return math.prod(sums[1:], start=sums[0])


class CompositeKernel(Kernel):
    """A weighted sum of tree kernels, plus or times a sum of feature kernels.

    An instance is a dict from a view's name to its tree or features, or a row of a DataFrame.

    Parameters
    ----------
    kernels : dict
        From a view's name to any kernel. In a grid search, the ``lam`` of
        the view ``pet`` is ``pet__lam``.
    tau : float, dict or list
        The weight of all but the feature kernels: one number, or one for each view.
    combine : {"sum", "product"}

    Examples
    --------
    >>> k = dpk.CompositeKernel(
    ...     {"pet": dpk.DescendingPathKernel(), "flat": dpk.FeatureKernel()}, tau=0.5
    ... )
    >>> k({"pet": "(NN cat)", "flat": {"n": 2}}, {"pet": "(NN dog)", "flat": {"n": 3}})
    6.5
    """

    kernels: Mapping[str, Kernel]
    tau: float | Mapping[str, float] | Sequence[float]
    combine: str

    def __init__(
        self,
        kernels: Mapping[str, Kernel],
        *,
        tau: float | Mapping[str, float] | Sequence[float] = 1.0,
        combine: Literal["sum", "product"] = "sum",
    ) -> None:
        self._assign(kernels=kernels, tau=tau, combine=combine)

    def _configure(self) -> None:
        if not isinstance(self.kernels, Mapping):
            raise TypeError(f"kernels must map view names to kernels, got {self.kernels!r:.60}")
        if not self.kernels:
            raise ValueError("kernels must have at least one view")
        for name, kernel in self.kernels.items():
            if not isinstance(kernel, Kernel):
                raise TypeError(f"the view {name!r} needs a kernel, got {kernel!r:.60}")
            if name in ("kernels", "tau", "combine"):
                raise ValueError(f"a view cannot be named {name!r}, which is a parameter")
        check_choice("combine", self.combine, ("sum", "product"))
        if not all(self._factors):
            raise ValueError("combine='product' needs both a tree kernel and a FeatureKernel")

    @property
    def _factors(self) -> list[dict[str, float]]:
        """The sums to multiply, each as the weights of its views."""
        trees = [name for name, part in self.kernels.items() if not part._is_flat]
        tau: Any = self.tau
        if isinstance(self.tau, str) or not isinstance(self.tau, Iterable):
            tau = dict.fromkeys(trees, check_weight("tau", tau))
        elif hasattr(tau, "keys") and list(tau.keys()) != list(range(len(tau))):  # a named Series
            tau = dict(tau.items())
        elif not isinstance(tau, Mapping):
            tau = list(tau)
            names = next((n for n in (trees, list(self.kernels)) if len(n) == len(tau)), None)
            tau = dict(zip(names, tau, strict=True)) if names else {None: None}
        if not set(trees) <= set(tau) <= set(self.kernels):
            raise ValueError(
                f"tau must be a number or have one for each of {trees}, got {self.tau}"
            )
        weights = {name: check_weight("tau", tau.get(name, 1)) for name in self.kernels}
        if self.combine == "sum":
            return [weights]
        return [{name: weights.pop(name) for name in trees}, weights]

    def _parts(self) -> dict[str, Kernel]:
        return {str(name): part for name, part in self.kernels.items()}

    def _with_parts(self, parts: dict[str, Kernel]) -> dict[str, Any]:
        return {"kernels": {name: parts.get(str(name), k) for name, k in self.kernels.items()}}

    def _is_instance(self, obj: Any) -> bool:
        if column_names(obj) is not None:
            return False
        if getattr(obj, "ndim", 0) == 1 and hasattr(obj, "keys"):  # a DataFrame's row, or column
            return any(name in obj for name in self.kernels)
        return isinstance(obj, Mapping | str) or not isinstance(obj, Iterable)

    def _instances(self, collection: Any) -> list[Instance]:
        if self._is_instance(collection):
            raise TypeError("expected a DataFrame or a collection of dicts; pass [instance]")
        rows = list(records(collection, self.kernels))
        for number, row in enumerate(rows):
            if not hasattr(row, "keys"):
                raise TypeError(f"row {number}: expected a dict of views, got {type(row).__name__}")
            for name in self.kernels:
                if name not in row or is_missing(row[name]):
                    raise ValueError(f"row {number}: the view {name!r} is missing")
        views = []
        for name, part in self.kernels.items():
            try:
                views.append(part._instances(view_of(rows, name)))
            except (TypeError, ValueError) as error:
                raise in_place(error, f"view {name!r}") from None
        return [dict(zip(self.kernels, row, strict=True)) for row in zip(*views, strict=True)]

    def _bulk(self, instances: list[Instance]) -> float:
        parts = (part._bulk(view_of(instances, name)) for name, part in self.kernels.items())
        return float(sum(bulk**2 for bulk in parts) ** 0.5)

    def _scorer(self, columns: list[Instance], rows: list[Instance] | None) -> Scorer:
        return _CompositeScorer(self, columns, rows)

    def _paired(self, xs: list[Instance], ys: list[Instance], n_threads: int | None) -> Matrix:
        def weighted(name: str, weight: float) -> Matrix:
            return weight * self.kernels[name]._paired(
                view_of(xs, name), view_of(ys, name), n_threads
            )

        with np.errstate(all="ignore"):
            sums: list[Any] = [
                sum(map(weighted, factor, factor.values())) for factor in self._factors
            ]
            return check_finite(np.prod(sums, axis=0))
