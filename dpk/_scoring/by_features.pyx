"""DPK for a corpus, as dot products of path counts.

The common paths' counts form a panel of bytes, a row for each path, which a vector loop sums in
small integers. The other paths are scattered from their postings. The loops wait on memory, not
on arithmetic, so wider vectors than the baseline's do not pay.
"""

cimport cython
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport SIZE_MAX, UINT16_MAX, int64_t, uint16_t, uint32_t, uint64_t
from libcpp.algorithm cimport is_sorted, sort
from libcpp.vector cimport vector

from dpk._support.containers cimport IdMap
from dpk._support.numbers cimport snap_to_one
from dpk._scoring.one_pair cimport Measure
from dpk._matching.paths cimport Lookup, Numbering, Posting, Term
from dpk._support.processor cimport prefetch
from dpk._scoring.sinks cimport Block, Sink
from dpk._trees.tree cimport Flat, Tree
from dpk._support.interrupt cimport tick

from dpk._scoring.by_pair import PairScorer
from dpk._trees.tree import totals

cdef enum:
    BLOCK_ROWS = 16
    BLOCK_LANES = 4096
    BLOCK_COLUMNS = 2 * BLOCK_LANES
    STRIDE = BLOCK_COLUMNS + 8    # off a power of two, so that a column spreads over the cache
    PADDING = 32                  # columns, so that vector loops have no remainder
    FACTORS = 6                   # panel rows summed in one pass
    COMMON = 24                   # a path is common if one tree in this many has it
    STAGE = 1024                  # scattered terms summed apart, to bound rounding


def fits_doubles(double lam, int depth):
    """Tell whether every DPK value of trees this deep stays far from overflow."""
    return lam <= 1 or depth * log(lam) < 500


cdef struct Pass:
    const uint16_t* rows[FACTORS]
    uint16_t counts[FACTORS]
    bint is_large         # its one product may pass a byte
    double weight         # if not 0, move the integer sums into the values with this weight


cdef struct Scatter:
    const Posting* next
    const Posting* stop
    double weight


cdef struct Common:
    uint32_t level
    uint32_t highest      # count in its row of the panel
    size_t heavy_start    # the postings whose counts pass a byte
    size_t heavy_stop


cdef cppclass Query:
    vector[Pass] passes
    vector[Scatter] scatters


cdef struct RowJob:
    Query* query
    uint32_t first_column
    uint32_t columns
    double* values
    size_t diagonal       # the place among the values of the tree itself, if it is there
    double self_kernel
    const double* scales  # of the columns; NULL without normalisation


cdef inline double _scale(double self_kernel) noexcept nogil:
    return 1 / sqrt(self_kernel) if self_kernel else 0


cdef inline void _sum_panel(const RowJob* job, size_t lanes) noexcept nogil:
    """A lane holds two trees' counts. While no sum passes a byte, one product serves both."""
    cdef uint16_t even[BLOCK_LANES]
    cdef uint16_t odd[BLOCK_LANES]
    cdef double* values = job.values
    cdef uint16_t both
    cdef Pass step
    cdef size_t i, j, k
    for j in range(lanes):
        even[j] = odd[j] = 0
    for j in range(2 * lanes):
        values[j] = 0
    for i in range(job.query.passes.size()):
        step = job.query.passes[i]
        for k in range(FACTORS):
            step.rows[k] += job.first_column // 2
        if step.is_large:
            for j in range(lanes):
                even[j] += <uint16_t>(step.counts[0] * (step.rows[0][j] & 255))
                odd[j] += <uint16_t>(step.counts[0] * (step.rows[0][j] >> 8))
        else:
            for j in range(lanes):
                both = 0
                for k in range(FACTORS):
                    both += <uint16_t>(step.counts[k] * step.rows[k][j])
                even[j] += both & 255
                odd[j] += both >> 8
        if step.weight:
            for j in range(lanes):
                values[2 * j] += step.weight * <int>even[j]
                values[2 * j + 1] += step.weight * <int>odd[j]
                even[j] = odd[j] = 0


cdef inline void _scatter(
    Scatter* term, size_t count, uint32_t first, uint32_t stop, double* values
) noexcept nogil:
    cdef const Posting* posting
    cdef const Posting* last
    cdef double weight
    cdef size_t i, line
    for i in range(count):
        # Most lists are too short for the processor to see them coming.
        posting, last = term[min(i + 4, count - 1)].next, term[min(i + 4, count - 1)].stop
        for line in range(4):
            prefetch(min(posting + 8 * line, last))
        posting, last, weight = term[i].next, term[i].stop, term[i].weight
        while posting != last and posting.tree < stop:
            values[posting.tree - first] += weight * <int>posting.count
            posting += 1
        term[i].next = posting


cdef inline void _score_row(const RowJob* job) noexcept nogil:
    cdef double stage[BLOCK_COLUMNS]
    cdef double* values = job.values
    cdef const double* scales = job.scales
    cdef double scale = _scale(job.self_kernel)
    cdef Scatter* terms = job.query.scatters.data()
    cdef size_t j, left = job.query.scatters.size(), columns = job.columns
    cdef uint32_t stop = job.first_column + job.columns
    _sum_panel(job, (columns + PADDING - 1) // PADDING * PADDING // 2)
    while left > STAGE:
        for j in range(columns):
            stage[j] = 0
        _scatter(terms, STAGE, job.first_column, stop, stage)
        for j in range(columns):
            values[j] += stage[j]
        terms, left = terms + <size_t>STAGE, left - STAGE
    _scatter(terms, left, job.first_column, stop, values)
    if job.diagonal < columns:
        values[job.diagonal] = job.self_kernel
    if scales != NULL:
        for j in range(columns):
            values[j] = snap_to_one(values[j] * (scale * scales[j]), INFINITY)


@cython.final
cdef class PathScorer:
    """Scores rows against fixed columns. With `square`, the rows can only be the columns."""

    max_rows = 256

    cdef Measure measure
    cdef Numbering numbering
    cdef Lookup lookup
    cdef size_t size, lanes
    cdef vector[double] scales
    cdef vector[uint32_t] panel_rows    # by path; 0, a row of zeros, if it is not common
    cdef vector[Common] common
    cdef vector[uint16_t] panel         # two trees' counts in each element
    cdef vector[Posting] heavy
    # If square: each tree's paths that another has too.
    cdef const uint32_t[:] own_counts, own_paths
    cdef const int64_t[::1] own_starts

    def __cinit__(self, Measure measure not None, list trees not None, bint square):
        self.measure, self.size = measure, len(trees)
        self.lanes = (self.size // PADDING + 1) * PADDING // 2
        self.numbering = Numbering(
            trees, measure.settings.rule.weights.lam, min_trees=1 + square, keeps_tails=not square
        )
        if square:
            self.own_counts, self.own_paths, self.own_starts = self.numbering.counts()
        else:
            self.lookup = Lookup.of_numbering(self.numbering)
        with nogil:
            self._fill_panel()

    cdef int _fill_panel(self) except -1 nogil:
        cdef size_t path, i, work = 0, enough = max(<size_t>8, self.size // COMMON)
        cdef Common* row
        cdef Posting posting
        cdef uint16_t* counts
        for i in range(self.size):
            self.scales.push_back(_scale(self.numbering.self_kernels[i].total))
        self.panel_rows.resize(self.numbering.levels.size())
        self.common.resize(1)
        for path in range(self.panel_rows.size()):
            if self.numbering.levels[path] and enough <= <size_t>(
                self.numbering.starts[path + 1] - self.numbering.starts[path]
            ):
                self.panel_rows[path] = <uint32_t>self.common.size()
                self.common.push_back(Common(self.numbering.levels[path], 1, 0, 0))
        self.panel.resize(self.common.size() * self.lanes)
        for path in range(self.panel_rows.size()):
            if not self.panel_rows[path]:
                continue
            row = &self.common[self.panel_rows[path]]
            counts = &self.panel[self.panel_rows[path] * self.lanes]
            row.heavy_start = self.heavy.size()
            for i in range(self.numbering.starts[path], self.numbering.starts[path + 1]):
                posting = self.numbering.postings[i]
                if posting.count > 255:
                    self.heavy.push_back(posting)
                else:
                    counts[posting.tree // 2] |= posting.count << 8 * (posting.tree & 1)
                    row.highest = max(row.highest, posting.count)
            row.heavy_stop = self.heavy.size()
            tick(&work, self.size)
        return 0

    cdef int _compile(
        self, vector[Term]& terms, vector[uint64_t]& factors, Query* query
    ) except -1 nogil:
        """Sort a tree's paths into passes over the panel and postings to scatter."""
        cdef const Posting* start
        cdef const Posting* stop
        cdef const Common* row
        cdef double weight
        cdef size_t i
        cdef Term term
        query.scatters.clear()
        factors.clear()
        for i in range(terms.size()):
            prefetch(&self.numbering.levels[terms[i].path])
            prefetch(&self.numbering.starts[terms[i].path])
            prefetch(&self.panel_rows[terms[i].path])
        for i in range(terms.size()):
            term = terms[i]
            weight = term.count * self.numbering.weights[self.numbering.levels[term.path]]
            weight += term.beyond
            if weight == 0:
                continue
            if self.panel_rows[term.path]:
                factors.push_back(<uint64_t>self.panel_rows[term.path] << 32 | term.count)
                row = &self.common[self.panel_rows[term.path]]
                start = self.heavy.data() + row.heavy_start
                stop = self.heavy.data() + row.heavy_stop
            else:
                start = self.numbering.postings.data() + self.numbering.starts[term.path]
                stop = self.numbering.postings.data() + self.numbering.starts[term.path + 1]
            if start != stop:
                query.scatters.push_back(Scatter(start, stop, weight))
        if not is_sorted(factors.begin(), factors.end()):
            sort(factors.begin(), factors.end())    # by row, and so by level
        return self._plan_passes(factors, query)

    cdef int _plan_passes(self, vector[uint64_t]& factors, Query* query) except -1 nogil:
        cdef Pass blank
        cdef const Common* row
        cdef double weight, held_weight = 0
        cdef uint32_t count, part, most, room = 0, byte_room = 0
        cdef size_t i, used = 0
        for i in range(FACTORS):
            blank.rows[i], blank.counts[i] = self.panel.data(), 0
        blank.weight = 0
        query.passes.clear()
        for i in range(factors.size()):
            row, count = &self.common[factors[i] >> 32], <uint32_t>factors[i]
            weight = self.numbering.weights[row.level]
            while count:
                part = count if count < 256 else min(count, UINT16_MAX // row.highest)
                most = part * row.highest
                # The integer sums hold one weight at a time, and must not be able to overflow.
                if weight != held_weight or most > room:
                    if held_weight:
                        query.passes.back().weight = held_weight
                    held_weight, room, byte_room = weight, UINT16_MAX, 0
                if used == FACTORS or most > byte_room:
                    blank.is_large = most > 255
                    query.passes.push_back(blank)
                    used, byte_room = 0, max(most, 255U)
                query.passes.back().rows[used] = &self.panel[(factors[i] >> 32) * self.lanes]
                query.passes.back().counts[used] = <uint16_t>part
                count, room, byte_room, used = count - part, room - most, byte_room - most, used + 1
        if held_weight:
            query.passes.back().weight = held_weight
        return 0

    def score(self, list rows, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width, Sink sink):
        cdef vector[const Flat*] flats
        cdef vector[double] self_kernels
        cdef double lam = self.measure.settings.rule.weights.lam
        cdef Numbering numbering = self.numbering
        cdef Py_ssize_t i, offset = start
        strip = (self.numbering.trees if rows is None else rows)[start:stop]
        if rows is not None:
            if self.lookup is None:
                raise ValueError("this scorer was prepared for its own trees only")
            if not fits_doubles(lam, totals(strip)[2]):
                scorer = PairScorer(self.measure, self.numbering.trees)
                return scorer.score(rows, start, stop, width, sink)
            if self.measure.settings.normalize:
                numbering, offset = Numbering(strip, lam, min_trees=SIZE_MAX), 0
        for i in range(stop - start):
            flats.push_back((<Tree?>strip[i]).nodes())
            self_kernels.push_back(
                numbering.self_kernels[offset + i].total
                if rows is None or self.measure.settings.normalize else 0
            )
        cdef bint own = self.lookup is None
        with nogil:
            self._score(flats, self_kernels, own, start, width, sink)

    cdef int _score(
        self, vector[const Flat*]& trees, vector[double]& self_kernels, bint own, size_t start,
        size_t width, Sink sink,
    ) except -1 nogil:
        cdef vector[Query] queries
        cdef vector[Term] terms
        cdef vector[uint64_t] factors
        cdef vector[double] values
        cdef IdMap places
        cdef RowJob job
        cdef size_t i, j, row, rows, done = 0, work = 0
        cdef size_t stride = min(<size_t>STRIDE, 2 * self.lanes + 8)
        queries.resize(min(<size_t>BLOCK_ROWS, trees.size()))
        values.resize(queries.size() * stride)
        while done < trees.size():
            rows = min(<size_t>BLOCK_ROWS, trees.size() - done)
            for i in range(rows):
                if own:
                    terms.clear()
                    row = start + done + i
                    for j in range(<size_t>self.own_starts[row], <size_t>self.own_starts[row + 1]):
                        terms.push_back(Term(self.own_paths[j], self.own_counts[j], 0))
                else:
                    self.lookup.match(trees[done + i], terms, &places, &work)
                self._compile(terms, factors, &queries[i])
            job.first_column = 0
            while job.first_column < width:
                job.columns = <uint32_t>min(<size_t>BLOCK_COLUMNS, width - job.first_column)
                job.scales = NULL
                if self.measure.settings.normalize:
                    job.scales = self.scales.data() + job.first_column
                for i in range(rows):
                    job.query, job.values = &queries[i], &values[i * stride]
                    job.self_kernel = self_kernels[done + i]
                    job.diagonal = start + done + i - job.first_column if own else SIZE_MAX
                    _score_row(&job)
                    tick(&work, job.columns * (4 + trees[done + i].size // 16))
                sink.take(Block(
                    values.data(), stride, start + done, rows, job.first_column, job.columns
                ))
                job.first_column += job.columns
            done += rows
        return 0
