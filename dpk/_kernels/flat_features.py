"""A linear or polynomial kernel on flat features."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpk._input.formats.marked import Absent
from dpk._input.frames import records
from dpk._kernels.base import Kernel
from dpk._scoring.flat_products import add_products, scale_cells
from dpk._scoring.matrix import ArrayScorer, Matrix, Scorer, check_finite
from dpk._support.checks import check_count, check_flag, check_weight
from dpk._support.errors import each_row

Sparse = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]
_NUMBERS = (int, float, np.bool_, numbers.Real)


class Features(dict[Hashable, float]):
    """A feature dict that is already checked."""

    length: int | None = None  # of the sparse vector that it came from, if it did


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


def _sparse_rows(matrix: Any) -> list[Features]:
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    columns, values = rows.indices.tolist(), rows.data.tolist()
    found = each_row(
        lambda span: _from_mapping(dict(zip(columns[span], values[span], strict=True))),
        map(slice, rows.indptr, rows.indptr[1:]),
    )
    for features in found:
        features.length = rows.shape[1]
    return found


def _convert(item: Any) -> Any:
    if type(item) in (Features, Absent):
        return item
    if hasattr(item, "tocsr"):
        if item.ndim == 2 and 1 not in item.shape:
            raise TypeError(f"expected one sparse vector, got a matrix of shape {item.shape}")
        return _sparse_rows(item.tocoo().reshape((1, -1)))[0]
    if isinstance(item, Mapping) or _is_named_row(item):
        return _from_mapping(item)
    vector = np.atleast_1d(item)
    if vector.ndim != 1 or vector.dtype.kind not in "biuf":
        raise TypeError(f"expected a dict of features or a numeric vector, got {item!r:.40}")
    if not np.isfinite(vector).all():
        raise ValueError("a vector has a missing or infinite value")
    return vector.astype(np.float64)


def _kind(instance: Any) -> str | None:
    """Say how an instance's features are told apart, or None if it suits any dict."""
    if not isinstance(instance, dict):
        return f"a vector of length {len(instance)}"
    if length := getattr(instance, "length", None):
        return f"a sparse vector of length {length}"
    return None if all(isinstance(name, numbers.Integral) for name in instance) else "a dict"


def _check_alike(first: Any, second: Any) -> None:
    kinds = _kind(first), _kind(second)
    are_dicts = isinstance(first, dict) and isinstance(second, dict)
    if kinds[0] != kinds[1] and not (are_dicts and None in kinds):
        raise ValueError(f"cannot compare {kinds[0] or 'a dict'} with {kinds[1] or 'a dict'}")


def _telling(instances: list[Any]) -> Any:
    """Return an instance that shows the kind of them all."""
    return next(filter(_kind, instances), instances[0])


def _near_one(instance: Any) -> Any:
    """Scale an instance whose squares would leave float64, by a power of two."""
    values = instance.values() if isinstance(instance, dict) else instance
    exponent = math.frexp(max(map(abs, values), default=0))[1]
    if isinstance(instance, dict):
        return {name: math.ldexp(value, -exponent) for name, value in instance.items()} or instance
    return np.ldexp(instance, -exponent)


def _dot(x: Any, y: Any) -> float:
    if isinstance(x, dict):
        return float(sum(value * y[name] for name, value in x.items() if name in y))
    return float(x @ y)


def _dots(xs: list[Any], ys: list[Any]) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        return np.array([_dot(x, y) for x, y in zip(xs, ys, strict=True)])


def as_csr(instances: list[Features], places: dict[Hashable, int]) -> Sparse:
    values, features, starts = [], [], [0]
    for instance in instances:
        for name, value in instance.items():
            if name in places:
                features.append(places[name])
                values.append(value)
        starts.append(len(values))
    return np.array(values, np.float64), np.array(features, np.int64), np.array(starts, np.int64)


class _FeatureScorer(ArrayScorer):
    def __init__(self, kernel: "FeatureKernel", columns: list[Any]) -> None:
        super().__init__(len(columns))
        self.kernel, self.example = kernel, columns and _telling(columns)
        columns, self.scales = kernel._scaled(columns)
        self.columns = columns
        if columns and not isinstance(columns[0], dict):
            self.dense = np.array(columns)
            return
        names = dict.fromkeys(name for instance in columns for name in instance)
        self.places = {name: place for place, name in enumerate(names)}
        values, features, starts = as_csr(columns, self.places)
        order = np.argsort(features, kind="stable")
        owners = np.repeat(np.arange(len(columns), dtype=np.int64), np.diff(starts))
        bounds = np.searchsorted(features[order], np.arange(len(names) + 1)).astype(np.int64)
        self.by_feature = values[order], owners[order], bounds

    def cells(self, rows: list[Any] | None, start: int, stop: int, width: int) -> Matrix:
        if rows is None:
            strip, scales = self.columns[start:stop], self.scales[start:stop]
        else:
            _check_alike(_telling(rows), self.example)
            strip, scales = self.kernel._scaled(rows)
        if isinstance(strip[0], dict):
            cells = np.zeros((len(strip), width))
            add_products(as_csr(strip, self.places), self.by_feature, cells)
        else:
            cells = np.array(strip) @ self.dense[:width].T
        return self.kernel._finish(cells, scales, self.scales[:width])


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

    @property
    def _is_flat(self) -> bool:
        return True

    def _is_instance(self, obj: Any) -> bool:
        if hasattr(obj, "tocsr"):
            return bool(obj.ndim == 1)
        if isinstance(obj, Mapping | str) or _is_named_row(obj):
            return True
        items = records(obj)
        if not isinstance(items, Iterable):
            return True
        is_flat = isinstance(items, list | tuple) or getattr(items, "ndim", 0) == 1
        return is_flat and isinstance(next(iter(items), None), _NUMBERS)

    def _instances(self, collection: Any) -> list[Any]:
        if hasattr(collection, "tocsr") and collection.ndim == 2:
            return _sparse_rows(collection)
        collection = records(collection)
        if isinstance(collection, Mapping | str) or not isinstance(collection, Iterable):
            raise TypeError("expected a collection of feature dicts or vectors; pass [features]")
        instances = each_row(_convert, collection)
        example = instances and _telling(instances)
        each_row(lambda instance: _check_alike(example, instance), instances)
        return instances

    def _bulk(self, instances: list[Any]) -> float:
        return 3.0 * len(instances)

    def _scorer(self, columns: list[Any], rows: list[Any] | None) -> Scorer:
        return _FeatureScorer(self, columns)

    def _scaled(self, instances: list[Any]) -> tuple[list[Any], NDArray[np.float64]]:
        """Return the instances, and factors that apply before the power, which so cannot overflow.

        A factor normalises its instance, and is 0 for one that is absent.
        """
        present = np.array([type(instance) is not Absent for instance in instances], float)
        if not self.normalize:
            return instances, present
        squares = _dots(instances, instances)
        if not self.coef0:  # then an instance's length does not matter
            instances = list(instances)
            for place in np.flatnonzero(~((squares > 1e-100) & (squares < 1e100))):
                instances[place] = rescaled = _near_one(instances[place])
                squares[place] = _dot(rescaled, rescaled)
        with np.errstate(over="ignore"):
            squares = self._gamma * squares + self.coef0
        if not np.isfinite(squares).all():
            raise OverflowError("the squares of these features do not fit in float64; rescale them")
        return instances, np.divide(present, np.sqrt(squares), out=0 * present, where=squares > 0)

    @property
    def _gamma(self) -> float:
        return float(self.gamma > 0) if self.normalize and not self.coef0 else self.gamma

    def _finish(self, dots: Matrix, row_scales: Matrix, column_scales: Matrix) -> Matrix:
        if self._gamma != 1 or self.coef0:
            dots *= self._gamma
            dots += self.coef0
        if self.normalize:
            scale_cells(dots, row_scales, column_scales)
        elif self.coef0:
            dots *= np.outer(row_scales, column_scales)
        if self.degree > 1:
            # pow() on every cell is many times slower than squaring.
            base = dots.copy()
            for bit in f"{self.degree:b}"[1:]:
                dots *= dots
                if bit == "1":
                    dots *= base
        return dots

    def _paired(self, xs: list[Any], ys: list[Any], n_threads: int | None) -> Matrix:
        if xs:
            _check_alike(_telling(xs), _telling(ys))
        (xs, x_scales), (ys, y_scales) = self._scaled(xs), self._scaled(ys)
        with np.errstate(all="ignore"):
            values = self._finish(_dots(xs, ys).reshape(-1, 1), x_scales * y_scales, np.ones(1))
        return check_finite(values.ravel())
