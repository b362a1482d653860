"""The loops of the feature kernel."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from dpk._support.numbers cimport snap_to_one
from dpk._support.interrupt cimport tick


def add_products(rows, columns, double[:, ::1] out not None):
    """Add the dot products of sparse rows (CSR) with sparse columns (CSR of the transpose).

    Each is a tuple of values, indices and starts. Only the columns that `out` has are computed.
    """
    cdef const double[::1] values = rows[0], column_values = columns[0]
    cdef const int64_t[::1] features = rows[1], owners = columns[1]
    cdef const int64_t[::1] row_starts = rows[2], starts = columns[2]
    cdef int64_t row, entry, i, feature
    cdef size_t work = 0
    cdef double value
    with nogil:
        for row in range(out.shape[0]):
            for entry in range(row_starts[row], row_starts[row + 1]):
                feature, value = features[entry], values[entry]
                for i in range(starts[feature], starts[feature + 1]):
                    if owners[i] >= out.shape[1]:
                        break
                    out[row, owners[i]] += value * column_values[i]
                tick(&work, starts[feature + 1] - starts[feature])


def scale_cells(double[:, ::1] cells, const double[:] row_scales, const double[:] column_scales):
    """Normalise in place."""
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(cells.shape[0]):
            for j in range(cells.shape[1]):
                cells[i, j] = snap_to_one(
                    cells[i, j] * (row_scales[i] * column_scales[j]), INFINITY
                )
