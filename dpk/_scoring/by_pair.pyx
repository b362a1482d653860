"""Many pairs, each by itself: for jobs too thin to pay for an index."""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport NAN

from dpk._core cimport Workspace, pair_value
from dpk._support.numbers cimport snap_to_one
from dpk._scoring.one_pair cimport borrow_workspace, return_workspace, scale_of, settle
from dpk._matching.plans cimport plan_of, prefetch_plan
from dpk._support.processor cimport prefetch
from dpk._scoring.sinks cimport Block, Sink
from dpk._trees.symbols cimport KEYS
from dpk._trees.tree cimport Tree
from dpk._support.interrupt cimport tick

from dpk._support.errors import CellOverflow

cdef enum:
    BLOCK_COLUMNS = 256


@cython.final
cdef class Planned:
    """Trees with all that loops need of them once the GIL is released."""

    def __cinit__(self, Measure measure not None, list trees not None):
        cdef const Settings* settings = &measure.settings
        cdef size_t i, work = 0, count = len(trees)
        cdef Tree tree
        self.trees = trees
        self.plans.resize(count)
        self.scales.resize(count, 1)
        for i in range(count):
            tree = <Tree?>trees[i]
            self.plans[i] = plan_of(tree, settings.rule.scheme)
            tick(&work, 100 * tree.flat.size)
        if settings.normalize:
            for i in range(count):
                self.scales[i] = scale_of(settings, self.plans[i])
                tick(&work, 1000 * self.plans[i].size)


cdef class WalkScorer:
    """Scores rows against fixed columns with the dynamic programme."""

    max_rows = 256

    def __cinit__(self, Measure measure not None, list trees not None):
        self.measure, self.columns = measure, Planned(measure, trees)

    cdef Planned plan_rows(self, list rows, Py_ssize_t start, Py_ssize_t stop):
        return Planned(self.measure, (self.columns.trees if rows is None else rows)[start:stop])

    cdef int finish_row(
        self, Planned rows, Py_ssize_t row, Py_ssize_t first_row, Py_ssize_t first_column,
        Py_ssize_t count, double* values,
    ) except -1 nogil:
        """Normalise raw values in place, and redo those that doubles did not hold."""
        cdef const Settings* settings = &self.measure.settings
        cdef const double* scales = self.columns.scales.data() + first_column
        cdef double value, scale = NAN if settings.always_wide else rows.scales[row]
        cdef double ceiling = settings.ceiling if settings.normalize else 0
        cdef Py_ssize_t j
        for j in range(count):
            value = values[j] * (scale * scales[j])
            if value <= DBL_MAX:
                values[j] = snap_to_one(value, ceiling)
            else:
                values[j] = _settle_cell(
                    settings, rows.plans[row], self.columns.plans[first_column + j], values[j],
                    first_row + row, first_column + j,
                )
        return 0


cdef double _settle_cell(
    const Settings* settings, Plan* a, Plan* b, double raw, Py_ssize_t row, Py_ssize_t column
) except -1 nogil:
    cdef double value
    with gil:
        value = settle(settings, a, b, raw)
        if value > DBL_MAX:
            raise CellOverflow(row, column)
    return value


cdef inline void _look_ahead(Planned trees, size_t i) noexcept nogil:
    if i + 4 < trees.plans.size():
        prefetch(trees.plans[i + 4])
        prefetch_plan(trees.plans[i + 1])


@cython.final
cdef class PairScorer(WalkScorer):
    def score(self, list rows, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width, Sink sink):
        cdef Planned strip = self.plan_rows(rows, start, stop)
        cdef Workspace space = borrow_workspace()
        cdef size_t key_count = KEYS.symbols.size()
        cdef Py_ssize_t i, j, first = 0, count
        cdef double values[BLOCK_COLUMNS]
        with nogil:
            while first < width:
                count = min(BLOCK_COLUMNS, width - first)
                for i in range(stop - start):
                    for j in range(count):
                        _look_ahead(self.columns, first + j)
                        values[j] = pair_value(
                            &self.measure.settings.rule, strip.plans[i],
                            self.columns.plans[first + j], space, key_count,
                        )
                        tick(&space.work, strip.plans[i].size + self.columns.plans[first + j].size)
                    self.finish_row(strip, i, start, first, count, values)
                    sink.take(Block(&values[0], count, start + i, 1, first, count))
                first += count
        return_workspace(space)

    def paired(self, list rows, Py_ssize_t start, Py_ssize_t stop, double[::1] out not None):
        """Score each row against the column of the same number."""
        cdef Planned strip = self.plan_rows(rows, start, stop)
        cdef Workspace space = borrow_workspace()
        cdef size_t key_count = KEYS.symbols.size()
        cdef Py_ssize_t i
        with nogil:
            for i in range(stop - start):
                _look_ahead(strip, i)
                _look_ahead(self.columns, start + i)
                out[start + i] = pair_value(
                    &self.measure.settings.rule, strip.plans[i], self.columns.plans[start + i],
                    space, key_count,
                )
                tick(&space.work, strip.plans[i].size + self.columns.plans[start + i].size)
                self.finish_row(strip, i, start, start + i, 1, &out[start + i])
        return_workspace(space)
