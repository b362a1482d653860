"""What every kernel has: parameters, calls on instances or collections, and Gram matrices."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dpk._scoring.sinks import MatrixSink
from dpk._scoring.strips import Scorer, Strip, cut_strips, run_strips, touching_pages
from dpk._support.checks import check_memory
from dpk._support.errors import CellOverflow, overflow_error

Matrix = NDArray[np.floating[Any]]

PICKLE_FORMAT = 1


def check_format(state: dict[str, Any], what: str) -> None:
    if state.get("format") != PICKLE_FORMAT:
        raise ValueError(
            f"this {what} is stored in format {state.get('format')!r}; upgrade dpk to load it"
        )


@cache
def _defaults(kernel_class: type) -> dict[str, Any]:
    parameters = inspect.signature(kernel_class.__init__).parameters  # type: ignore[misc]
    return {name: parameter.default for name, parameter in list(parameters.items())[1:]}


@contextmanager
def naming_overflows(rows: list[Any], columns: list[Any]) -> Iterator[None]:
    """Reword a cell's overflow so that it names the two instances."""
    try:
        yield
    except CellOverflow as cell:
        raise overflow_error(
            f"row {cell.row} ({rows[cell.row]!r:.300})",
            f"row {cell.column} ({columns[cell.column]!r:.300})",
            cell.type_name,
        ) from None


def check_finite(values: Matrix, first_row: int = 0) -> None:
    """Check a strip of a matrix, or paired values, which lie on its diagonal."""
    if not np.isfinite(values).all():
        place = np.argwhere(~np.isfinite(values))[0]
        raise CellOverflow(first_row + int(place[0]), int(place[-1]))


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
            "or use dpk.Index to search without it",
        )
        return np.empty(shape, kind)
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the matrix has shape {shape}")
    if not (out.flags.writeable and out.flags.aligned):
        raise ValueError("out must be writeable and aligned")
    return out


def fill_matrix(
    matrix: Matrix,
    scorer: Scorer,
    rows: list[Any],
    columns: list[Any],
    strips: list[Strip],
    n_threads: int | None,
    progress: bool | None,
) -> None:
    """Score the strips into a matrix; where the rows are the columns, from one triangle."""
    sink = MatrixSink(matrix, rows is columns)
    given = None if rows is columns else rows
    with naming_overflows(rows, columns):
        run_strips(lambda strip: scorer.score(given, *strip, sink), strips, n_threads, progress)


class Kernel(ABC):
    """The base of all kernels. A subclass's parameters are those of its ``__init__``."""

    @abstractmethod
    def _configure(self) -> None:
        """Check the parameters, and remake whatever depends on them."""

    @abstractmethod
    def _is_instance(self, obj: object) -> bool:
        """Tell one instance from a collection."""

    @abstractmethod
    def _instances(self, collection: Iterable[Any]) -> list[Any]:
        """Convert a collection to a new list, which this method would accept in its turn."""

    @abstractmethod
    def _bulk(self, instances: list[Any]) -> float:
        """Return a size such that the product of two is roughly their matrix's nanoseconds."""

    @abstractmethod
    def _scorer(self, columns: list[Any], rows: list[Any] | None) -> Scorer:
        """Prepare columns for these rows, which may be the same list, or for any if None."""

    @abstractmethod
    def _paired(self, xs: list[Any], ys: list[Any], n_threads: int | None) -> Matrix: ...

    def _prefers_short_columns(self, rows: list[Any], columns: list[Any]) -> bool:
        """Tell whether it is faster to compute the transpose."""
        return False

    def _assign(self, **params: Any) -> None:
        """Set parameters, all or none."""
        before = dict(vars(self))
        vars(self).update(params)
        try:
            self._configure()
        except Exception:
            vars(self).update(before)
            raise

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _defaults(type(self)):
            self._assign(**{name: value})
        else:
            super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name, as scikit-learn expects."""
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        """Change parameters in place, and return the kernel."""
        for name in params.keys() - _defaults(type(self)):
            known = ", ".join(self.get_params())
            raise ValueError(f"{type(self).__name__} has no parameter {name!r}; it has {known}")
        self._assign(**params)
        return self

    def __repr__(self) -> str:
        arguments = (f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __getstate__(self) -> dict[str, Any]:
        return {"format": PICKLE_FORMAT, "params": self.get_params(deep=False)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "kernel")
        self._assign(**{**_defaults(type(self)), **state["params"]})

    def __reduce__(self) -> tuple[Any, ...]:
        return blank_kernel, (type(self),), self.__getstate__()

    def __call__(self, x: Any, y: Any) -> Any:
        """Return a float for two instances, and the matrix for two collections."""
        return self._call(x, y)

    def _call(self, x: Any, y: Any) -> Any:
        single = self._is_instance(x), self._is_instance(y)
        if all(single):
            return self._pair(x, y)
        if any(single):
            other = y if single[0] else x
            self._instances(other if isinstance(other, Iterable) else [other])
            fix = "k([x], Y)" if single[0] else "k(X, [y])"
            raise TypeError(f"got one instance and one collection; write {fix} for a matrix")
        return self.gram(x, y, progress=False)

    def _pair(self, x: Any, y: Any) -> float:
        return float(self.paired([x], [y])[0])

    def gram(
        self,
        X: Iterable[Any],
        Y: Iterable[Any] | None = None,
        *,
        n_threads: int | None = None,
        dtype: DTypeLike = np.float64,
        out: Matrix | None = None,
        progress: bool | None = None,
    ) -> Matrix:
        """Compute the kernel of every row of X with every row of Y.

        Parameters
        ----------
        X, Y : iterable of instances
            Without Y, X against itself, exactly symmetric.
        n_threads : int, optional
            By default the cores this process may use, capped by ``OMP_NUM_THREADS``.
        dtype : float64 or float32
        out : ndarray, optional
            Where to write, in its own dtype. A memory map may be larger than memory.
        progress : bool, optional
            By default, a bar once the job proves long, if stderr is a terminal.

        Returns
        -------
        ndarray of shape (len(X), len(Y))

        Examples
        --------
        >>> dpk.DescendingPathKernel().gram(["(A (B c))", "(A (B d))"])
        array([[5., 3.],
               [3., 5.]])
        """
        rows = self._instances(X)
        square = Y is None or Y is X
        columns = rows if Y is None or square else self._instances(Y)
        matrix = target = make_matrix((len(rows), len(columns)), dtype, out)
        if not square and self._prefers_short_columns(rows, columns):
            rows, columns, target = columns, rows, matrix.T
        with touching_pages(matrix, n_threads if out is None else 1):
            scorer = self._scorer(columns, rows)
        bulk = self._bulk(columns)
        cost = bulk * (bulk / 2 if square else self._bulk(rows))
        strips = cut_strips(len(rows), len(columns), cost, scorer.max_rows, triangle=square)
        fill_matrix(target, scorer, rows, columns, strips, n_threads, progress)
        return matrix

    def paired(self, X: Iterable[Any], Y: Iterable[Any], *, n_threads: int | None = None) -> Matrix:
        """Compute the kernel of row i of X with row i of Y, for every i.

        Examples
        --------
        >>> dpk.DescendingPathKernel().paired(["(A b)", "(A c)"], ["(A b)", "(A d)"])
        array([2., 1.])
        """
        xs = self._instances(X)
        ys = xs if Y is X else self._instances(Y)
        if len(xs) != len(ys):
            raise ValueError(f"expected equally many rows, got {len(xs):,} and {len(ys):,}")
        with naming_overflows(xs, ys):
            return self._paired(xs, ys, n_threads)


def blank_kernel(kernel_class: type[Kernel]) -> Kernel:
    """Begin loading a pickled kernel."""
    return kernel_class.__new__(kernel_class)


def check_kernel(kernel: object) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"expected a kernel such as dpk.DescendingPathKernel(), got {kernel!r}")
    return kernel
