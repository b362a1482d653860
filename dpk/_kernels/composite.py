"""Several kernels on the views of one instance: Equation 2 of Lin et al. (2014)."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from dpk._kernels.base import Kernel, Matrix, check_finite
from dpk._kernels.flat_features import FeatureKernel
from dpk._kernels.tree_kernel import TreeKernel
from dpk._scoring.sinks import Sink, SumSink
from dpk._scoring.strips import Scorer, rows_that_fit
from dpk._support.checks import check_choice, check_weight, is_missing
from dpk._support.errors import CellOverflow, ParseError

Instance = dict[str, Any]


def _view(instances: list[Instance], name: str) -> list[Any]:
    return [instance[name] for instance in instances]


class _CompositeScorer:
    """Combines its parts a strip at a time, so that only the result is held whole."""

    def __init__(
        self, kernel: "CompositeKernel", columns: list[Instance], rows: list[Instance] | None
    ) -> None:
        self.factors = kernel._factors
        self.max_rows = rows_that_fit(len(columns))
        self.parts = {}
        for name, part in kernel.kernels.items():
            own = _view(columns, name)
            given = own if rows is columns else None if rows is None else _view(rows, name)
            self.parts[name] = part._scorer(own, given)

    def _sum(
        self,
        weights: dict[str, float],
        rows: list[Instance] | None,
        start: int,
        stop: int,
        width: int,
    ) -> Matrix:
        total = np.zeros((stop - start, width))
        for name, weight in weights.items():
            if rows is None:
                self.parts[name].score(None, start, stop, width, SumSink(total, weight, start))
                continue
            strip, sink = _view(rows[start:stop], name), SumSink(total, weight, 0)
            try:
                self.parts[name].score(strip, 0, len(strip), width, sink)
            except CellOverflow as cell:
                raise CellOverflow(start + cell.row, cell.column) from None
        return total

    def score(self, rows: list[Any] | None, start: int, stop: int, width: int, sink: Sink) -> None:
        cells = _product([self._sum(factor, rows, start, stop, width) for factor in self.factors])
        check_finite(cells, start)
        sink.take_rows(cells, start)


def _product(factors: list[Matrix]) -> Matrix:
    with np.errstate(all="ignore"):
        for factor in factors[1:]:
            factors[0] *= factor
    return factors[0]


class CompositeKernel(Kernel):
    """A weighted sum of tree kernels, plus or times a sum of feature kernels.

    An instance is a dict from a view's name to its tree or features, or a row of a DataFrame.

    Parameters
    ----------
    kernels : dict
        From a view's name to a tree kernel or a `FeatureKernel`. In a grid search, the ``lam`` of
        the view ``pet`` is ``pet__lam``.
    tau : float, dict or list
        The weight of the tree kernels: one number, or one for each view.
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
            if not isinstance(kernel, TreeKernel | FeatureKernel):
                raise TypeError(
                    f"the view {name!r} needs a tree kernel or a FeatureKernel, got {kernel!r:.60}"
                )
            if name in ("kernels", "tau", "combine"):
                raise ValueError(f"a view cannot be named {name!r}, which is a parameter")
        check_choice("combine", self.combine, ("sum", "product"))
        if not all(self._factors):
            raise ValueError("combine='product' needs both a tree kernel and a FeatureKernel")

    @property
    def _factors(self) -> list[dict[str, float]]:
        """The sums to multiply, each as the weights of its views."""
        trees = [name for name, part in self.kernels.items() if isinstance(part, TreeKernel)]
        tau: Any = self.tau
        if isinstance(tau, str) or not isinstance(tau, Iterable):
            tau = dict.fromkeys(trees, check_weight("tau", tau))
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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params()
        for name, part in self.kernels.items() if deep else ():
            params[str(name)] = part
            params.update((f"{name}__{key}", value) for key, value in part.get_params().items())
        return params

    def set_params(self, **params: Any) -> Self:
        kernels = params.get("kernels", self.kernels)
        for name in list(kernels) if isinstance(kernels, Mapping) else ():
            keys = [key for key in params if key.rpartition("__")[0] == str(name)]
            if keys or str(name) in params:
                # A copy, since two views may share one kernel object.
                part = copy.copy(params.pop(str(name), kernels[name]))
                if keys:
                    part.set_params(**{key.rpartition("__")[2]: params.pop(key) for key in keys})
                kernels = params["kernels"] = {**kernels, name: part}
        return super().set_params(**params)

    def _is_instance(self, obj: Any) -> bool:
        if getattr(obj, "ndim", 0) == 1 and hasattr(obj, "keys"):  # a DataFrame's row, or column
            return any(name in obj for name in self.kernels)
        return isinstance(obj, Mapping | str) or not isinstance(obj, Iterable)

    def _instances(self, collection: Any) -> list[Instance]:
        if self._is_instance(collection):
            raise TypeError("expected a DataFrame or a collection of dicts; pass [instance]")
        if hasattr(collection, "columns"):
            present = [name for name in self.kernels if name in collection.columns]
            collection = collection[present].to_dict("records") or [{}] * len(collection)
        rows = list(collection)
        for number, row in enumerate(rows):
            if not hasattr(row, "keys"):
                raise TypeError(f"row {number}: expected a dict of views, got {type(row).__name__}")
            for name in self.kernels:
                if name not in row or is_missing(row[name]):
                    raise ValueError(f"row {number}: the view {name!r} is missing")
        views = []
        for name, part in self.kernels.items():
            try:
                views.append(part._instances(_view(rows, name)))
            except ParseError as error:
                raise ParseError(
                    error.cause, error.line, f"view {name!r}, {error.filename}"
                ) from None
            except (TypeError, ValueError) as error:
                raise type(error)(f"view {name!r}, {error}") from None
        return [dict(zip(self.kernels, row, strict=True)) for row in zip(*views, strict=True)]

    def _bulk(self, instances: list[Instance]) -> float:
        parts = (part._bulk(_view(instances, name)) for name, part in self.kernels.items())
        return float(sum(bulk**2 for bulk in parts) ** 0.5)

    def _scorer(self, columns: list[Instance], rows: list[Instance] | None) -> Scorer:
        return _CompositeScorer(self, columns, rows)

    def _paired(self, xs: list[Instance], ys: list[Instance], n_threads: int | None) -> Matrix:
        sums: list[Matrix] = []
        for factor in self._factors:
            sums.append(np.zeros(len(xs)))
            for name, weight in factor.items():
                values = self.kernels[name]._paired(_view(xs, name), _view(ys, name), n_threads)
                with np.errstate(over="ignore"):
                    sums[-1] += weight * values
        values = _product(sums)
        check_finite(values)
        return values
