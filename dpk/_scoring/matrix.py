"""The one driver of matrices. It serves `gram`, `Index` and the estimators."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dpk._scoring.sinks import MatrixSink, Sink, SumSink
from dpk._scoring.strips import Strip, cut_strips, rows_that_fit, run_strips
from dpk._support.errors import CellOverflow, naming_overflows
from dpk._support.resources import check_memory

Matrix = NDArray[np.floating[Any]]
Result = TypeVar("Result")


class Scorer(Protocol):
    """Instances prepared as the columns of a kernel matrix."""

    @property
    def max_rows(self) -> int:
        """The most rows that a strip should have."""

    def score(self, rows: list[Any] | None, start: int, stop: int, width: int, sink: Sink) -> None:
        """Give the sink ``rows[start:stop]`` against the first `width` columns.

        None for `rows` means the columns themselves. Several threads may call this at once.
        """


class ArrayScorer(ABC):
    """A scorer that works on a whole strip at once, as a NumPy array."""

    def __init__(self, n_columns: int) -> None:
        self.max_rows = rows_that_fit(n_columns)

    @abstractmethod
    def cells(self, rows: list[Any] | None, start: int, stop: int, width: int) -> Matrix:
        """Return the strip. Here `rows` is only its own rows, or None for the columns'."""

    def score(self, rows: list[Any] | None, start: int, stop: int, width: int, sink: Sink) -> None:
        with np.errstate(all="ignore"), moving_overflows(0 if rows is None else start):
            cells = self.cells(rows and rows[start:stop], start, stop, width)
        check_finite(cells, start)
        sink.take_rows(cells, start)


def add_strip(
    total: Matrix, scorer: Scorer, rows: list[Any] | None, start: int, weight: float = 1
) -> Matrix:
    """Add a scorer's values to a strip: for these rows, or for its own from `start` on."""
    start = start if rows is None else 0
    scorer.score(rows, start, start + len(total), total.shape[1], SumSink(total, weight, start))
    return total


@contextmanager
def moving_overflows(rows: int = 0, columns: int = 0) -> Iterator[None]:
    """Count an overflow in a part of a matrix from the corner of the whole."""
    try:
        yield
    except CellOverflow as cell:
        raise CellOverflow(cell.row + rows, cell.column + columns, cell.type_name) from None


def check_finite(values: Matrix, first_row: int = 0) -> Matrix:
    """Check a strip of a matrix, or paired values, which lie on its diagonal."""
    if not np.isfinite(values).all():
        place = np.argwhere(~np.isfinite(values))[0]
        raise CellOverflow(first_row + int(place[0]), int(place[-1]))
    return values


def to_half_squares(values: Matrix, first: Matrix, second: Matrix) -> Matrix:
    """Turn K(x, y) into half the squared distance, in place, given K(x, x) and K(y, y)."""
    mean = first / 2 + second / 2  # in halves, so that nothing overflows
    np.subtract(mean, values, out=values)
    # A root would magnify rounding, and set equal trees 1e-8 apart.
    values[values < 2e-13 * mean] = 0
    return values


def make_matrix(shape: tuple[int, int], dtype: DTypeLike, out: Matrix | None) -> Matrix:
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array or memory map, got {type(out).__name__}")
    kind = np.dtype(dtype) if out is None else out.dtype
    if kind not in (np.float64, np.float32):
        raise ValueError(f"a Gram matrix is float64 or float32, got {kind}")
    if out is None:
        check_memory(
            shape[0] * shape[1] * kind.itemsize,
            f"a {shape[0]:,} x {shape[1]:,} matrix of {kind}",
            "pass out=np.lib.format.open_memmap(...) to write it to disk, "
            "learn without it through dpk.sklearn's TreeClassifier(solver='features'), "
            "FragmentVectorizer or Nystroem, or use dpk.Index to search without it",
        )
        return np.empty(shape, kind)
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the matrix has shape {shape}")
    if not (out.flags.writeable and out.flags.aligned):
        raise ValueError("out must be writeable and aligned")
    return out


class Columns:
    """A matrix's columns, ready for its rows. None for the rows means the columns themselves."""

    def __init__(
        self,
        instances: list[Any],
        scorer: Scorer,
        bulk: Callable[[list[Any]], float],
        corner: tuple[int, int] = (0, 0),
    ) -> None:
        self.instances, self.scorer = instances, scorer
        self._corner = corner  # of a tile within the user's matrix, for errors
        self._bulk_of, self._bulk = bulk, bulk(instances)

    def run(
        self,
        rows: list[Any] | None,
        task: Callable[[Strip], Result],
        *,
        triangle: bool = False,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> list[Result]:
        """Cut the job into strips, and return the task's result for each."""
        own = self.instances
        cost = self._bulk * (self._bulk if rows is None else self._bulk_of(rows)) / (1 + triangle)
        rows = own if rows is None else rows
        strips = cut_strips(len(rows), len(own), cost, self.scorer.max_rows, triangle=triangle)
        with naming_overflows(rows, own, *self._corner):
            return run_strips(task, strips, n_threads, progress)

    def pour(self, rows: list[Any] | None, sink: Sink, **options: Any) -> None:
        """Score the rows into one sink."""
        self.run(rows, lambda strip: self.scorer.score(rows, *strip, sink), **options)

    def fill(self, rows: list[Any] | None, matrix: Matrix | None = None, **options: Any) -> Matrix:
        """Score the rows into a matrix; a square one from one triangle."""
        if matrix is None:
            shape = len(self.instances if rows is None else rows), len(self.instances)
            matrix = make_matrix(shape, np.float64, None)
        self.pour(rows, MatrixSink(matrix, rows is None), triangle=rows is None, **options)
        return matrix
