"""A linear or polynomial kernel on flat features."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpk._kernels.base import Kernel, Matrix, check_finite
from dpk._scoring.flat_products import add_products, scale_cells
from dpk._scoring.sinks import Sink
from dpk._scoring.strips import Scorer, rows_that_fit
from dpk._support.checks import check_count, check_flag, check_weight
from dpk._support.errors import in_row

Sparse = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]
_NUMBERS = (int, float, np.bool_, numbers.Real)


class Features(dict[Hashable, float]):
    """A feature dict that is already checked."""


def _from_mapping(mapping: Mapping[Any, Any]) -> Features:
    features = Features()
    for name, value in mapping.items():
        if isinstance(value, str):
            features[name, value] = 1.0
        elif isinstance(value, _NUMBERS):
            features[name] = number = float(value)
            if not math.isfinite(number):
                raise ValueError(f"the feature {name!r} is {value}; expected a finite number")
        elif isinstance(value, list | tuple | set) and all(isinstance(v, str) for v in value):
            for item in sorted(value):
                features[name, item] = features.get((name, item), 0.0) + 1
        else:
            raise TypeError(f"the feature {name!r} is {value!r:.40}; expected a number or a string")
    return features


def _is_named_row(obj: Any) -> bool:
    """Tell whether this is a row of a DataFrame, rather than a numbered column."""
    return (
        getattr(obj, "ndim", 0) == 1
        and hasattr(obj, "keys")
        and isinstance(next(iter(obj.keys()), None), str)
        and isinstance(next(iter(obj)), (str, *_NUMBERS))
    )


def _convert(item: Any) -> Features | NDArray[np.float64]:
    if isinstance(item, Mapping) or _is_named_row(item):
        return item if type(item) is Features else _from_mapping(item)
    if hasattr(item, "tocoo"):  # one row of a sparse matrix
        entries = item.tocoo(copy=True)
        entries.sum_duplicates()
        return _from_mapping(dict(zip(entries.col.tolist(), entries.data.tolist(), strict=True)))
    vector = np.atleast_1d(item)
    if vector.ndim != 1 or vector.dtype.kind not in "biuf":
        raise TypeError(f"expected a dict of features or a numeric vector, got {item!r:.40}")
    if not np.isfinite(vector).all():
        raise ValueError("a vector has a missing or infinite value")
    return vector.astype(np.float64)


def _kind(instance: Any) -> str:
    return "a dict" if isinstance(instance, dict) else f"a vector of length {len(instance)}"


def _check_alike(first: Any, second: Any) -> None:
    if _kind(first) != _kind(second):
        raise ValueError(f"cannot compare {_kind(first)} with {_kind(second)}")


def _dot(x: Any, y: Any) -> float:
    if isinstance(x, dict):
        return float(sum(value * y[name] for name, value in x.items() if name in y))
    return float(x @ y)


def _dots(xs: list[Any], ys: list[Any]) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.array([_dot(x, y) for x, y in zip(xs, ys, strict=True)])


def _as_csr(instances: list[Features], places: dict[Hashable, int]) -> Sparse:
    values, features, starts = [], [], [0]
    for instance in instances:
        for name, value in instance.items():
            if name in places:
                features.append(places[name])
                values.append(value)
        starts.append(len(values))
    return np.array(values, np.float64), np.array(features, np.int64), np.array(starts, np.int64)


class _FeatureScorer:
    def __init__(self, kernel: "FeatureKernel", columns: list[Any]) -> None:
        self.kernel, self.columns = kernel, columns
        self.max_rows = rows_that_fit(len(columns))
        self.scales = kernel._scales(columns)
        if columns and not isinstance(columns[0], dict):
            self.dense = np.array(columns)
            return
        names = dict.fromkeys(name for instance in columns for name in instance)
        self.places = {name: place for place, name in enumerate(names)}
        values, features, starts = _as_csr(columns, self.places)
        order = np.argsort(features, kind="stable")
        owners = np.repeat(np.arange(len(columns), dtype=np.int64), np.diff(starts))
        bounds = np.searchsorted(features[order], np.arange(len(names) + 1)).astype(np.int64)
        self.by_feature = values[order], owners[order], bounds

    def score(self, rows: list[Any] | None, start: int, stop: int, width: int, sink: Sink) -> None:
        strip = (self.columns if rows is None else rows)[start:stop]
        _check_alike(strip[0], self.columns[0])
        if isinstance(strip[0], dict):
            cells = np.zeros((len(strip), width))
            add_products(_as_csr(strip, self.places), self.by_feature, cells)
        else:
            with np.errstate(all="ignore"):
                cells = np.array(strip) @ self.dense[:width].T
        self.kernel._finish(cells, self.kernel._scales(strip), self.scales)
        check_finite(cells, start)
        sink.take_rows(cells, start)


class FeatureKernel(Kernel):
    """The kernel ``(gamma * x.y + coef0) ** degree``, on feature dicts or numeric vectors.

    In a dict, a string is a one-hot feature, and a list of strings is a bag of them.

    Examples
    --------
    >>> dpk.FeatureKernel()({"tense": "PAST", "distance": 2}, {"tense": "PAST", "distance": 3})
    7.0
    >>> dpk.FeatureKernel(degree=2, coef0=1)([1, 0], [2, 5])
    9.0
    """

    degree: int
    gamma: float
    coef0: float
    normalize: bool

    def __init__(
        self, *, degree: int = 1, gamma: float = 1.0, coef0: float = 0.0, normalize: bool = False
    ) -> None:
        self._assign(degree=degree, gamma=gamma, coef0=coef0, normalize=normalize)

    def _configure(self) -> None:
        check_count("degree", self.degree)
        check_weight("gamma", self.gamma)
        check_weight("coef0", self.coef0)
        check_flag("normalize", self.normalize)

    def _is_instance(self, obj: Any) -> bool:
        if isinstance(obj, Mapping | str) or not isinstance(obj, Iterable) or _is_named_row(obj):
            return True
        is_flat = isinstance(obj, list | tuple) or getattr(obj, "ndim", 0) == 1
        return is_flat and isinstance(next(iter(obj), None), _NUMBERS)

    def _instances(self, collection: Any) -> list[Any]:
        if isinstance(collection, Mapping | str) or not isinstance(collection, Iterable):
            raise TypeError("expected a collection of feature dicts or vectors; pass [features]")
        if hasattr(collection, "columns"):
            collection = collection.to_dict("records")  # type: ignore[attr-defined]
        instances: list[Any] = []
        for item in collection:
            try:
                instance = _convert(item)
                _check_alike(instances[0] if instances else instance, instance)
            except (TypeError, ValueError) as error:
                raise in_row(error, len(instances)) from None
            instances.append(instance)
        return instances

    def _bulk(self, instances: list[Any]) -> float:
        return 3.0 * len(instances)

    def _scorer(self, columns: list[Any], rows: list[Any] | None) -> Scorer:
        return _FeatureScorer(self, columns)

    def _scales(self, instances: list[Any]) -> NDArray[np.float64]:
        """Return what normalises each instance before the power, which so cannot overflow."""
        if not self.normalize:
            return np.ones(0)
        squares = self.gamma * _dots(instances, instances) + self.coef0
        if not np.isfinite(squares).all():
            raise OverflowError("the squares of these features do not fit in float64; rescale them")
        return np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0)

    def _finish(self, dots: Matrix, row_scales: Matrix, column_scales: Matrix) -> None:
        with np.errstate(all="ignore"):
            if self.gamma != 1 or self.coef0:
                dots *= self.gamma
                dots += self.coef0
            if self.normalize:
                scale_cells(dots, row_scales, column_scales)
            if self.degree > 1:
                # pow() on every cell is many times slower than squaring.
                base = dots.copy()
                for bit in f"{self.degree:b}"[1:]:
                    dots *= dots
                    if bit == "1":
                        dots *= base

    def _paired(self, xs: list[Any], ys: list[Any], n_threads: int | None) -> Matrix:
        if xs:
            _check_alike(xs[0], ys[0])
        values = _dots(xs, ys)
        self._finish(values.reshape(-1, 1), self._scales(xs) * self._scales(ys), np.ones(1))
        check_finite(values)
        return values
