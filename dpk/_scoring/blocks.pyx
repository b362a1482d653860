"""What all routes through a matrix of trees share: blocks of raw values, finished and sent on."""

from libc.float cimport DBL_MAX
from libc.math cimport fabs

from dpk._scoring.measure cimport (
    borrow_workspace, near_one, prepared, return_workspace, scale_of, settle,
)
from dpk._scoring.sinks cimport Sink
from dpk._support.interrupt cimport tick
from dpk._support.processor cimport line_start, widest
from dpk._trees.tree cimport Tree

from dpk._support.errors import CellOverflow

cdef enum:
    RUN = 128               # values that are normalised together
    SMALLEST_TILE = 2048    # nodes


cdef class Side:
    """The rows or the columns, with all that loops need of them once the GIL is released."""

    def __cinit__(self, list trees not None):
        self.trees = trees
        self.flats.reserve(len(trees))
        for tree in trees:
            self.flats.push_back((<Tree?>tree).nodes())
        self.scales.resize(len(trees), 1)

    cdef int attach(self, Measure measure) except -1:
        cdef size_t i, work = 0
        self.attachments.resize(self.flats.size())
        for i in range(self.flats.size()):
            self.attachments[i] = prepared(measure, <Tree>self.trees[i])
            if measure.normalize:
                self.scales[i] = scale_of(measure, self.attachments[i])
            tick(&work, 200 * self.flats[i].size)
        return 0


cdef bint _scale_run(
    double* values, const double* scales, size_t count, double scale, double ordinary
) noexcept nogil:
    """Normalise a run in place, or leave it and return False if any value needs a second look."""
    cdef size_t i, ordinary_values = 0
    for i in range(count):
        ordinary_values += fabs(values[i] * (scale * scales[i])) <= ordinary
    for i in range(count if ordinary_values == count else 0):
        values[i] *= scale * scales[i]
    return ordinary_values == count


ctypedef bint (*ScaleRun)(double*, const double*, size_t, double, double) noexcept nogil
cdef ScaleRun scale_run = <ScaleRun>widest(_scale_run)


cdef double _settle_cell(
    BlockScorer scorer, Side rows, Py_ssize_t row, Py_ssize_t column, double raw
) except? -1 with gil:
    cdef double value = settle(scorer.measure, rows.trees[row], scorer.columns.trees[column], raw)
    if fabs(value) > DBL_MAX:
        raise CellOverflow(rows.first + row, column)
    return value


cdef class BlockScorer:
    """Scores rows against fixed columns. A route says how a block gets its raw values."""

    max_rows = 256

    cdef int cut_evenly(self, Py_ssize_t width) except -1:
        for end in [*range(width, len(self.columns.trees), width), len(self.columns.trees)]:
            self.block_ends.push_back(end)
        return 0

    cdef size_t nodes_a_tile(self, size_t most) noexcept nogil:
        """A triangle cannot stop within a tile, so even a small corpus gets several."""
        cdef size_t i, nodes = 0
        for i in range(self.columns.flats.size()):
            nodes += self.columns.flats[i].size
        return min(max(nodes // 6, <size_t>SMALLEST_TILE), most)

    cdef Side prepare(self, list trees, bint is_own, Py_ssize_t first):
        cdef Side rows = Side(trees)
        rows.attach(self.measure)
        return rows

    cdef int begin_rows(self, Side rows, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Get ready for the blocks of these rows, which come from left to right."""
        return 0

    cdef int fill(self, Side rows, size_t number, Block block, Workspace space) except -1 nogil:
        """Write raw values. The block may be cut short, and there is room to write all of it."""
        raise NotImplementedError

    cdef double _second_look(
        self, Side rows, Py_ssize_t row, Py_ssize_t column, double raw
    ) except? -1 nogil:
        cdef double value = raw * (rows.scales[row] * self.columns.scales[column])
        if fabs(value) <= self.measure.ordinary:
            return value
        if fabs(value) <= DBL_MAX:
            return near_one(self.measure, rows.flats[row], self.columns.flats[column], value)
        return _settle_cell(self, rows, row, column, raw)

    cdef int finish(self, Side rows, Block block) except -1 nogil:
        """Normalise a block in place, and redo the values that doubles did not hold."""
        cdef const double* scales = self.columns.scales.data() + block.first_column
        cdef Py_ssize_t i, j, row, start, count
        cdef double* values
        for i in range(block.rows):
            row, values = block.first_row + i, block.values + i * block.stride
            start = 0
            while start < block.columns:
                count = min(<Py_ssize_t>RUN, block.columns - start)
                if not scale_run(
                    values + start, scales + start, count, rows.scales[row], self.measure.ordinary
                ):
                    for j in range(start, start + count):
                        values[j] = self._second_look(rows, row, block.first_column + j, values[j])
                start += count
        return 0

    def score(
        self, list rows, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width, Sink sink not None
    ):
        cdef Side strip = self.prepare(
            (self.columns.trees if rows is None else rows)[start:stop], rows is None, start
        )
        cdef Workspace space = borrow_workspace()
        cdef vector[double] values
        cdef Py_ssize_t end, first = 0, height = strip.flats.size()
        cdef size_t number
        cdef Block block
        strip.first, strip.is_own, block.stride = start, rows is None, 0
        for end in self.block_ends:
            block.stride, first = max(block.stride, end - first), end
        # Whole vectors, and off a power of two so that a column spreads over the cache.
        block.stride, first = (block.stride + 255) // 256 * 256 + 8, 0
        values.resize(min(self.block_rows, height) * block.stride + 8)
        block.values = <double*>line_start(values.data())
        with nogil:
            while first < height:
                block.rows, block.first_column = min(self.block_rows, height - first), 0
                self.begin_rows(strip, first, first + block.rows)
                for number in range(self.block_ends.size()):
                    block.columns = min(self.block_ends[number], width) - block.first_column
                    if block.columns <= 0:
                        break
                    block.first_row = first
                    self.fill(strip, number, block, space)
                    self.finish(strip, block)
                    block.first_row = start + first
                    sink.take(block)
                    block.first_column += block.columns
                first += block.rows
        return_workspace(space)
