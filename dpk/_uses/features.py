"""A kernel's explicit features: rows whose dot products are the kernel. They need SciPy."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpk._kernels.base import Kernel
from dpk._kernels.composite import CompositeKernel, view_of
from dpk._kernels.counting_kernel import CountingKernel, refusal
from dpk._kernels.flat_features import FeatureKernel, as_csr
from dpk._matching.numbering import Numbering
from dpk._matching.vocabulary import Vocabulary
from dpk._scoring.counting import FeatureColumns
from dpk._support.errors import TooManyFragments
from dpk._support.resources import check_memory
from dpk._trees.tree import Tree, totals

_BATCH_NODES = 1 << 17
_BYTES_AN_ENTRY = 24  # in a batch, and again in the whole matrix
_BYTES_A_NUMBER = 30


def _csr(values: Any, indices: Any, starts: Any, width: int) -> Any:
    from scipy import sparse

    if len(values) >= 2**31:
        raise MemoryError(f"{len(values):,} entries pass 32-bit indices; transform in batches")
    arrays = values, indices.astype(np.int32, copy=False), starts.astype(np.int32)
    return sparse.csr_matrix(arrays, shape=(len(starts) - 1, width))


class Space(ABC):
    """The columns that some instances gave, and the way from any instance to its row."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def rows(self, instances: list[Any], *, adds: bool = False) -> Any:
        """Return features as CSR. With `adds`, those not seen before get columns."""

    @abstractmethod
    def names(self, columns: NDArray[np.intp]) -> list[str]: ...

    @abstractmethod
    def stored(self) -> Any:
        """Return the columns as plain data, which `make_space` takes."""


class FragmentSpace(Space):
    def __init__(
        self,
        kernel: CountingKernel,
        max_size: int | None,
        stored: Any = None,
        *,
        cap_name: str = "max_size",
        is_norm_capped: bool = False,
    ) -> None:
        self.kernel, self.max_size, self._cap_name = kernel, max_size, cap_name
        # Without a cap the fragments give the exact norm themselves, and faster.
        self._needs_exact_norm = not is_norm_capped and (
            max_size is not None or not kernel._measure.fragments_suffice
        )
        self._columns = FeatureColumns(Numbering())
        if stored is not None:
            self._load(Vocabulary(*stored))

    def _load(self, vocabulary: Vocabulary) -> None:
        numbering = Numbering.from_description(*vocabulary[:4])
        self._columns = FeatureColumns(numbering, vocabulary.fragments)

    def __len__(self) -> int:
        return len(self._columns)

    def _describe(self, columns: NDArray[np.intp]) -> Vocabulary:
        return Vocabulary(*self._columns.describe(np.asarray(columns, np.intp)))

    def stored(self) -> Any:
        return tuple(self._describe(np.arange(len(self))))

    def names(self, columns: NDArray[np.intp]) -> list[str]:
        return self._describe(columns).names(self.kernel._unit)

    def keep(self, columns: NDArray[np.intp]) -> None:
        self._load(self._describe(columns))

    def rows(self, instances: list[Tree], *, adds: bool = False) -> Any:
        counter, nodes = self.kernel._counter(instances, self.max_size), totals(instances)[0]
        way_out = f"{self._cap_name} is {self.max_size}, so lower it, or use the kernel itself"
        values, indices, starts = [np.empty(0)], [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
        nodes_done, entries = 0, 0
        for first, batch, batch_nodes in _batches(instances):
            numbers = len(self._columns.numbering)
            try:
                found = counter.features(batch, self._columns, adds, self._needs_exact_norm)
            except TooManyFragments as error:
                what = f"{self.kernel._unit}s of row {first + error.row}"
                raise refusal(error, what, way_out) from None
            if not np.isfinite(found[0]).all():
                raise OverflowError(
                    f"the features do not fit in float64; lower lam or set {self._cap_name}"
                )
            values.append(found[0])
            indices.append(found[1])
            starts.append(found[2][1:] + entries)
            nodes_done, entries = nodes_done + batch_nodes, entries + len(found[0])
            # Judge the rest by this batch, so that a job that cannot fit is refused at its start.
            # New fragments grow rarer as it goes on.
            added = len(self._columns.numbering) - numbers
            rate = (len(found[0]) * _BYTES_AN_ENTRY + added * _BYTES_A_NUMBER) / max(batch_nodes, 1)
            what = f"holding the features from row {first} on"
            check_memory(rate * (nodes - nodes_done), what, way_out)
        return _csr(
            np.concatenate(values), np.concatenate(indices), np.concatenate(starts), len(self)
        )


def _batches(trees: list[Tree]) -> Iterator[tuple[int, list[Tree], int]]:
    first, nodes = 0, 0
    for stop, tree in enumerate(trees, 1):
        nodes += tree.size
        if nodes + 100 * tree.depth > _BATCH_NODES or tree.depth > 500 or stop == len(trees):
            yield first, trees[first:stop], nodes
            first, nodes = stop, 0


class _FlatSpace(Space):
    """The features of a linear `FeatureKernel`."""

    def __init__(self, kernel: FeatureKernel, stored: Any) -> None:
        self._kernel = kernel
        self._places: dict[Hashable, int] = {name: i for i, name in enumerate(stored or ())}

    def __len__(self) -> int:
        return len(self._places)

    def stored(self) -> Any:
        return list(self._places)

    def names(self, columns: NDArray[np.intp]) -> list[str]:
        names = [*map(self.stored().__getitem__, columns)]
        return ["=".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in names]

    def rows(self, instances: list[Any], *, adds: bool = False) -> Any:
        instances, scales = self._kernel._scaled(instances)
        dicts: list[Any] = [x if isinstance(x, dict) else dict(enumerate(x)) for x in instances]
        for name in (name for features in dicts for name in features) if adds else ():
            self._places.setdefault(name, len(self._places))
        values, indices, starts = as_csr(dicts, self._places)
        values *= np.repeat(scales * math.sqrt(self._kernel._gamma), np.diff(starts))
        return _csr(values, indices, starts, len(self))


class _SumSpace(Space):
    """The features of a sum of kernels: those of its parts, side by side."""

    def __init__(self, weights: dict[str, float], parts: dict[str, Space]) -> None:
        self._weights, self._parts = weights, parts

    def __len__(self) -> int:
        return sum(map(len, self._parts.values()))

    def stored(self) -> Any:
        return {view: part.stored() for view, part in self._parts.items()}

    def names(self, columns: NDArray[np.intp]) -> list[str]:
        names, start = np.empty(len(columns), object), 0
        for view, part in self._parts.items():
            own = (columns >= start) & (columns < start + len(part))
            names[own] = [f"{view}: {name}" for name in part.names(columns[own] - start)]
            start += len(part)
        return list(names)

    def rows(self, instances: list[Any], *, adds: bool = False) -> Any:
        from scipy import sparse

        blocks = [
            part.rows(view_of(instances, view), adds=adds) * math.sqrt(self._weights[view])
            for view, part in self._parts.items()
        ]
        return sparse.hstack(blocks, format="csr")


def make_space(kernel: Kernel, stored: Any = None) -> Space | None:
    """Return the features of a kernel, kept to its usual size, or None if it has none."""
    if isinstance(kernel, CountingKernel):
        return FragmentSpace(kernel, kernel._auto_size, stored)
    if isinstance(kernel, FeatureKernel) and kernel.degree == 1 and not kernel.coef0:
        return _FlatSpace(kernel, stored)
    if isinstance(kernel, CompositeKernel) and kernel.combine == "sum":
        parts = {v: make_space(part, stored and stored[v]) for v, part in kernel.kernels.items()}
        found = {view: part for view, part in parts.items() if part is not None}
        return _SumSpace(kernel._factors[0], found) if len(found) == len(parts) else None
    return None
