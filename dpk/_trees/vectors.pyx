"""Word vectors. Equal ones are one object, so trees share them, in memory and when stored."""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport fabs, sqrt
from libc.string cimport memcpy

from dpk._support.processor cimport line_start

import operator
from weakref import WeakValueDictionary

import numpy as np

cdef object known = WeakValueDictionary()


@cython.final
cdef class Vector:
    def __cinit__(self, const double[::1] values not None):
        cdef size_t size = values.shape[0]
        self.storage.resize((size + VECTOR_STEP - 1) // VECTOR_STEP * VECTOR_STEP + 8)
        self.data, self.dimension = <double*>line_start(self.storage.data()), size
        if size:
            memcpy(self.data, &values[0], size * sizeof(double))

    def values(self):
        return np.frombuffer(_bytes(self))

    def __reduce__(self):
        return restore_vector, (self.values().astype("<f8").tobytes(),)


cdef bytes _bytes(Vector vector):
    return (<char*>vector.data)[:vector.dimension * sizeof(double)]


cdef Vector _shared(Vector fresh):
    # By hash, since the bytes as a key would double the memory. A collision only loses sharing.
    cdef bytes content = _bytes(fresh)
    cdef Vector found = known.setdefault(hash(content), fresh)
    return found if found is fresh or _bytes(found) == content else fresh


def restore_vector(data):
    values = np.frombuffer(data, "<f8").astype(np.float64)
    if not np.isfinite(values).all():
        raise ValueError("a stored vector is damaged")
    return _shared(Vector(values))


cdef Vector _unit_vector(given, label):
    """Return the vector at length 1, or None if it is all zeros."""
    values = np.asarray(given)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "biuf":
        raise ValueError(
            f"the vector of {label!r:.40} must be one row of numbers, got {given!r:.40}"
        )
    cdef Vector unit = Vector(np.ascontiguousarray(values, np.float64))
    cdef double largest = 0, squares = 0
    cdef size_t i
    for i in range(unit.dimension):
        if not fabs(unit.data[i]) <= DBL_MAX:
            raise ValueError(f"the vector of {label!r:.40} has a value that is not finite")
        largest = max(largest, fabs(unit.data[i]))
    if largest == 0:
        return None
    for i in range(unit.dimension):
        unit.data[i] /= largest    # so that no square leaves float64
        squares += unit.data[i] * unit.data[i]
    squares = sqrt(squares)
    for i in range(unit.dimension):
        unit.data[i] /= squares
    return _shared(unit)


def is_table(vectors):
    """Tell a mapping from labels to vectors, such as gensim's, from an array."""
    has_keys = hasattr(vectors, "keys") or hasattr(vectors, "key_to_index")
    return has_keys and getattr(vectors, "ndim", 1) != 2


def dimension_of(by_node):
    """Return the length of a tree's vectors, or 0 if it has none."""
    return next((entry[0].dimension for entry in by_node if entry is not None), 0)


def place_vectors(list labels, by_node, vectors, nodes, groups):
    """Put a pair of a Vector and its group, or None, at these nodes of an array."""
    nodes = [operator.index(node) for node in nodes]
    if not all(0 <= node < len(labels) for node in nodes) or len(set(nodes)) < len(nodes):
        raise ValueError(f"nodes must be different numbers from 0 to {len(labels) - 1}")
    if is_table(vectors):
        rows = [vectors[labels[node]] if labels[node] in vectors else None for node in nodes]
    elif isinstance(vectors, str) or not hasattr(vectors, "__len__"):
        raise TypeError(f"expected a mapping or an array of vectors, got {vectors!r:.40}")
    else:
        rows = vectors if isinstance(vectors, (list, tuple)) else np.asarray(vectors)
    if isinstance(groups, str):
        raise TypeError("expected a collection of groups, got one string")
    groups = [""] * len(nodes) if groups is None else [f"={group}" for group in groups]
    for name, count in ("vector", len(rows)), ("group", len(groups)):
        if count != len(nodes):
            raise ValueError(f"expected a {name} for each of {len(nodes)} nodes, got {count}")
    for node, row, group in zip(nodes, rows, groups):
        unit = None if row is None else _unit_vector(row, labels[node])
        by_node[node] = None if unit is None else (unit, group)
    dimensions = {len(row) for row in rows if row is not None}
    dimensions.update(entry[0].dimension for entry in by_node if entry is not None)
    if len(dimensions) > 1:
        raise ValueError(f"a tree's vectors must be equally long, got lengths {sorted(dimensions)}")
    return by_node
