"""Many pairs, each by itself: for jobs too thin, or trees too large, to gain from an index."""

cimport cython

from dpk._core cimport Workspace
from dpk._scoring.blocks cimport BlockScorer, Side
from dpk._scoring.measure cimport Measure, borrow_workspace, return_workspace
from dpk._scoring.sinks cimport Block
from dpk._support.interrupt cimport tick
from dpk._support.processor cimport prefetch_lines

cdef enum:
    LINES_AHEAD = 20


cdef inline void _look_ahead(Side side, size_t i) noexcept nogil:
    if i + 2 < side.attachments.size():
        prefetch_lines(side.attachments[i + 2], LINES_AHEAD)


@cython.final
cdef class PairScorer(BlockScorer):
    def __cinit__(self, Measure measure not None, list trees not None):
        self.measure, self.columns, self.block_rows = measure, Side(trees), 32
        self.columns.attach(measure)
        self.cut_evenly(256)

    cdef inline double _value(
        self, Side rows, size_t row, size_t column, Workspace space
    ) except? -1 nogil:
        _look_ahead(self.columns, column)
        tick(&space.work, 4 * self.columns.attachments[column].size)
        return self.measure.value(rows.attachments[row], self.columns.attachments[column], space)

    cdef int fill(self, Side rows, size_t number, Block block, Workspace space) except -1 nogil:
        cdef Py_ssize_t i, j
        for i in range(block.rows):
            for j in range(block.columns):
                block.values[i * block.stride + j] = self._value(
                    rows, block.first_row + i, block.first_column + j, space
                )
        return 0

    def paired(
        self, list rows not None, Py_ssize_t start, Py_ssize_t stop, double[::1] out not None
    ):
        """Score each row against the column of the same number."""
        cdef Side strip = self.prepare(rows[start:stop], False, start)
        cdef Workspace space = borrow_workspace()
        cdef Py_ssize_t i
        strip.first = start
        with nogil:
            for i in range(stop - start):
                _look_ahead(strip, i)
                out[start + i] = self._second_look(
                    strip, i, start + i, self._value(strip, i, start + i, space)
                )
        return_workspace(space)
