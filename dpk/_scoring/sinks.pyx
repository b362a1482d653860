"""Where blocks of kernel values go: into a matrix, a best-k list or a list of pairs.

Threads may share a sink as long as each has rows of its own.
"""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.stdlib cimport llabs
from libcpp.algorithm cimport pop_heap, push_heap, sort_heap
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from dpk._support.numbers cimport forgiving
from dpk._support.processor cimport prefetch
from dpk._support.interrupt cimport check_if_slow, seconds_now

import numpy as np

from dpk._support.errors import CellOverflow


cdef class Sink:
    cdef int take(self, Block block) except -1 nogil:
        raise NotImplementedError

    def take_rows(self, const double[:, ::1] values not None, Py_ssize_t first_row):
        """Take rows that start at column 0 from an array."""
        if values.shape[0] and values.shape[1]:
            with nogil:
                self.take(Block(
                    <double*>&values[0, 0], values.strides[0] // <Py_ssize_t>sizeof(double),
                    first_row, values.shape[0], 0, values.shape[1],
                ))


cdef inline void _copy(
    cython.floating* target, Py_ssize_t target_step, const double* source, Py_ssize_t source_step,
    Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i * target_step] = <cython.floating>source[i * source_step]


cdef inline int _write(
    cython.floating* cells, Py_ssize_t down, Py_ssize_t across, Block block, bint lower
) except -1 nogil:
    """Write the block, or its lower triangle, along whichever axis is closer in memory."""
    cdef Py_ssize_t i, ahead, skipped, count, offset = block.first_row - block.first_column
    cdef double started = seconds_now()
    cells += block.first_row * down + block.first_column * across
    if llabs(across) <= llabs(down):
        for i in range(block.rows):
            count = min(block.columns, offset + i + 1) if lower else block.columns
            if across == 1:
                _copy(cells + i * down, 1, block.values + i * block.stride, 1, count)
            else:
                _copy(cells + i * down, across, block.values + i * block.stride, 1, count)
        return check_if_slow(&started)
    for i in range(block.columns):
        if i % 64 == 63:
            check_if_slow(&started)
        # These runs are too short for the processor to see them coming.
        if i + 8 < block.columns:
            for ahead in range(0, block.rows + 7, 8):
                prefetch(cells + (i + 8) * across + min(ahead, block.rows - 1) * down)
        skipped = min(max(i - offset, 0), block.rows) if lower else 0
        _copy(
            cells + i * across + skipped * down, down,
            block.values + i + skipped * block.stride, block.stride, block.rows - skipped,
        )
    return 0


@cython.final
cdef class MatrixSink(Sink):
    """Fills a matrix; if it is symmetric, from the lower triangle."""

    cdef double[:, :] doubles
    cdef float[:, :] floats
    cdef bint is_double, symmetric

    def __cinit__(self, matrix, bint symmetric):
        self.is_double, self.symmetric = matrix.itemsize == 8, symmetric
        if self.is_double:
            self.doubles = matrix
        else:
            self.floats = matrix

    cdef int take(self, Block block) except -1 nogil:
        cdef Py_ssize_t i, j, down, across
        if self.is_double:
            down, across = self.doubles.strides[0] // 8, self.doubles.strides[1] // 8
            _write(&self.doubles[0, 0], down, across, block, self.symmetric)
            if self.symmetric:
                _write(&self.doubles[0, 0], across, down, block, True)
            return 0
        for i in range(block.rows):
            for j in range(block.columns):
                if fabs(block.values[i * block.stride + j]) > FLT_MAX:
                    raise CellOverflow(block.first_row + i, block.first_column + j, "float32")
        down, across = self.floats.strides[0] // 4, self.floats.strides[1] // 4
        _write(&self.floats[0, 0], down, across, block, self.symmetric)
        if self.symmetric:
            _write(&self.floats[0, 0], across, down, block, True)
        return 0


@cython.final
cdef class ShiftedSink(Sink):
    """Passes blocks on, some columns further to the right."""

    cdef Sink sink
    cdef Py_ssize_t shift

    def __cinit__(self, Sink sink not None, Py_ssize_t shift):
        self.sink, self.shift = sink, shift

    cdef int take(self, Block block) except -1 nogil:
        block.first_column += self.shift
        return self.sink.take(block)


@cython.final
cdef class SumSink(Sink):
    """Adds a weighted multiple of each block to a strip whose first row is `first_row`.

    With `places`, each row goes to the strip's row of that number, so that several can share one.
    """

    cdef double[:, ::1] strip
    cdef double weight
    cdef Py_ssize_t first_row
    cdef vector[Py_ssize_t] places

    def __cinit__(
        self, double[:, ::1] strip not None, double weight, Py_ssize_t first_row, places=()
    ):
        for place in places:
            self.places.push_back(place)
        self.strip, self.weight, self.first_row = strip, weight, first_row

    cdef int take(self, Block block) except -1 nogil:
        cdef Py_ssize_t i, j, place
        cdef double weight = self.weight
        cdef double* row
        for i in range(block.rows):
            place = block.first_row - self.first_row + i
            place = self.places[place] if self.places.size() else place
            row = &self.strip[place, block.first_column]
            for j in range(block.columns):
                row[j] += weight * block.values[i * block.stride + j]
        return 0


# The negated score and the column, so that the least is the best and ties go to the lower column.
ctypedef pair[double, int64_t] Candidate


@cython.final
cdef class BestSink(Sink):
    """Keeps each row's k highest values, in a heap with the worst on top."""

    cdef vector[Candidate] heaps
    cdef vector[Py_ssize_t] filled
    cdef Py_ssize_t k
    cdef bint skip_diagonal

    def __cinit__(self, Py_ssize_t rows, Py_ssize_t k, bint skip_diagonal):
        self.heaps.resize(rows * k)
        self.filled.resize(rows)
        self.k, self.skip_diagonal = k, skip_diagonal

    cdef int take(self, Block block) except -1 nogil:
        cdef Py_ssize_t i, j, row, filled, k = self.k
        cdef const double* values
        cdef Candidate* heap
        if k == 0:
            return 0
        for i in range(block.rows):
            row, values = block.first_row + i, block.values + i * block.stride
            heap, filled = &self.heaps[row * k], self.filled[row]
            for j in range(block.columns):
                if filled == k and values[j] <= -heap[0].first:
                    continue
                if self.skip_diagonal and row == block.first_column + j:
                    continue
                if filled == k:
                    pop_heap(heap, heap + k)
                    filled -= 1
                heap[filled].first, heap[filled].second = -values[j], block.first_column + j
                filled += 1
                push_heap(heap, heap + filled)
            self.filled[row] = filled
        return 0

    def result(self, double min_score):
        """Return the scores and the columns, best first. A lower score becomes 0, in column -1."""
        cdef size_t row, i
        scores = np.empty(self.heaps.size())
        columns = np.empty(self.heaps.size(), dtype=np.int64)
        cdef double[::1] score_cells = scores
        cdef int64_t[::1] column_cells = columns
        for row in range(self.filled.size()):
            sort_heap(self.heaps.data() + row * self.k, self.heaps.data() + (row + 1) * self.k)
        for i in range(self.heaps.size()):
            score_cells[i] = max(-self.heaps[i].first, min_score)
            column_cells[i] = self.heaps[i].second
            if -self.heaps[i].first < forgiving(min_score):
                score_cells[i], column_cells[i] = 0, -1
        shape = (self.filled.size(), self.k)
        return scores.reshape(shape), columns.reshape(shape)


cdef struct Found:
    int64_t first
    int64_t second
    double score


@cython.final
cdef class ThresholdSink(Sink):
    """Lists the cells below the diagonal that reach a score. Each thread needs its own."""

    cdef vector[Found] found
    cdef double min_score

    def __cinit__(self, double min_score):
        self.min_score = min_score

    cdef int take(self, Block block) except -1 nogil:
        cdef Py_ssize_t i, j, row
        cdef const double* values
        cdef double least = forgiving(self.min_score)
        for i in range(block.rows):
            row, values = block.first_row + i, block.values + i * block.stride
            for j in range(min(block.columns, row - block.first_column)):
                if values[j] >= least:
                    self.found.push_back(
                        Found(block.first_column + j, row, max(values[j], self.min_score))
                    )
        return 0

    def result(self):
        """Return records of the lower index, the higher index and the score."""
        return np.frombuffer(
            (<char*>self.found.data())[:self.found.size() * sizeof(Found)],
            dtype=[("first", np.int64), ("second", np.int64), ("score", np.float64)],
        )
