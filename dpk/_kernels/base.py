"""What every kernel has: parameters, calls on instances or collections, and Gram matrices."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from dpk._scoring.matrix import Columns, Matrix, Scorer, make_matrix
from dpk._scoring.strips import touching_pages
from dpk._support.errors import check_format, naming_overflows


@cache
def _defaults(kernel_class: type) -> dict[str, Any]:
    parameters = inspect.signature(kernel_class.__init__).parameters  # type: ignore[misc]
    return {name: parameter.default for name, parameter in list(parameters.items())[1:]}


class Kernel(ABC):
    """The base of all kernels. A subclass's parameters are those of its ``__init__``.

    The abstract methods are the protocol between a kernel and the rest of dpk: matrices, indexes,
    estimators and other kernels call them. Their underscores only keep them from users' sight.
    """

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
    def _paired(self, xs: list[Any], ys: list[Any], n_threads: int | None) -> Matrix:
        """Score each instance against the one in the same place."""

    @property
    def _is_flat(self) -> bool:
        """Whether this is a kernel on flat features, which Equation 2 does not weight."""
        return False

    def _prefers_short_columns(self, rows: list[Any], columns: list[Any]) -> bool:
        """Tell whether it is faster to compute the transpose."""
        return False

    def _parts(self) -> dict[str, "Kernel"]:
        """Return the kernels inside this one, by the prefix of their parameters."""
        params = self.get_params(deep=False)
        return {name: value for name, value in params.items() if isinstance(value, Kernel)}

    def _with_parts(self, parts: dict[str, "Kernel"]) -> dict[str, Any]:
        """Return the parameters that would put these in place of some of `_parts`."""
        return parts

    def _adopt(self, state: Mapping[str, Any]) -> None:
        """Take parameters that are already checked, and what was made of them, in one step."""
        vars(self).update(state)

    def _snapshot(self) -> Self:
        """Return a copy that no later change reaches, so that a call keeps its parameters."""
        copy = type(self).__new__(type(self))
        copy._adopt(dict(vars(self)))
        if parts := copy._parts():
            vars(copy).update(copy._with_parts({name: k._snapshot() for name, k in parts.items()}))
        return copy

    def _assign(self, **params: Any) -> None:
        """Set parameters, all or none."""
        draft = type(self).__new__(type(self))
        vars(draft).update(vars(self), **params)
        draft._configure()
        self._adopt(vars(draft))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _defaults(type(self)):
            self._assign(**{name: value})
        else:
            super().__setattr__(name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name, as scikit-learn expects."""
        params = {name: getattr(self, name) for name in _defaults(type(self))}
        for name, part in self._parts().items() if deep else ():
            params[name] = part
            params.update((f"{name}__{key}", value) for key, value in part.get_params().items())
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters in place, and return the kernel. A part's is ``part__parameter``."""
        draft = self._snapshot()
        draft._assign(
            **{name: params.pop(name) for name in _defaults(type(self)) if name in params}
        )
        parts = {}
        for name, part in sorted(draft._parts().items(), key=lambda item: -len(item[0])):
            keys = [key for key in params if key.startswith(f"{name}__")]
            if name in params:
                part = parts[name] = check_kernel(params.pop(name))
            if keys:
                # A copy, since one kernel object may be a part in several places.
                nested = {key.removeprefix(f"{name}__"): params.pop(key) for key in keys}
                parts[name] = part._snapshot().set_params(**nested)
        for name in params:
            known = ", ".join(self.get_params())
            raise ValueError(f"{type(self).__name__} has no parameter {name!r}; it has {known}")
        if parts:
            draft._assign(**draft._with_parts(parts))
        self._adopt(vars(draft))
        return self

    def __repr__(self) -> str:
        arguments = (f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __getstate__(self) -> dict[str, Any]:
        return {"format": 1, "params": self.get_params(deep=False)}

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
        kernel = self._snapshot()
        rows = kernel._instances(X)
        columns = rows if Y is None or Y is X else kernel._instances(Y)
        matrix = make_matrix((len(rows), len(columns)), dtype, out)
        return kernel._fill(matrix, rows, columns, n_threads, progress, is_new=out is None)

    def _fill(
        self,
        matrix: Matrix,
        rows: list[Any],
        columns: list[Any],
        n_threads: int | None,
        progress: bool | None,
        *,
        is_new: bool = False,
        corner: tuple[int, int] = (0, 0),
    ) -> Matrix:
        """Fill a matrix, or the tile of a larger one that starts at `corner`."""
        target = matrix
        if rows is not columns and self._prefers_short_columns(rows, columns):
            rows, columns, target, corner = columns, rows, matrix.T, (corner[1], corner[0])
        with touching_pages(matrix, n_threads if is_new else 1):
            prepared = Columns(columns, self._scorer(columns, rows), self._bulk, corner)
        prepared.fill(
            None if rows is columns else rows, target, n_threads=n_threads, progress=progress
        )
        return matrix

    def paired(self, X: Iterable[Any], Y: Iterable[Any], *, n_threads: int | None = None) -> Matrix:
        """Compute the kernel of row i of X with row i of Y, for every i.

        Examples
        --------
        >>> dpk.DescendingPathKernel().paired(["(A b)", "(A c)"], ["(A b)", "(A d)"])
        array([2., 1.])
        """
        kernel = self._snapshot()
        xs = kernel._instances(X)
        ys = xs if Y is X else kernel._instances(Y)
        if len(xs) != len(ys):
            raise ValueError(f"expected equally many rows, got {len(xs):,} and {len(ys):,}")
        with naming_overflows(xs, ys):
            return kernel._paired(xs, ys, n_threads)


def blank_kernel(kernel_class: type[Kernel]) -> Kernel:
    """Begin loading a pickled kernel."""
    return kernel_class.__new__(kernel_class)


def check_kernel(kernel: object) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"expected a kernel such as dpk.DescendingPathKernel(), got {kernel!r}")
    return kernel
