"""Trees to the counts of their fragments, under any rule."""

cimport cython
from libc.math cimport NAN, sqrt
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from dpk._matching.census cimport Piece, begin_census
from dpk._matching.numbering cimport Numbering
from dpk._matching.plans cimport most_pieces
from dpk._scoring.measure cimport make_attachment, pair_scale, scale_of
from dpk._support.interrupt cimport tick
from dpk._support.numbers cimport Wide, narrow, power, tabulate, times, widen
from dpk._support.processor cimport make_room
from dpk._trees.tree cimport Attachment, Tree

import numpy as np

from dpk._support.errors import TooManyFragments
from dpk._trees.tree import totals

cdef enum:
    DIGIT_BITS = 7
    DIGITS = 1 << DIGIT_BITS


cdef object _array(const void* data, size_t count, object dtype):
    array = np.empty(count, dtype)
    cdef unsigned char[::1] target = array.view(np.uint8)
    if count:
        memcpy(&target[0], data, target.shape[0])
    return array


cdef struct Row:
    uint32_t number
    uint32_t level
    double count
    double share

cdef object ROW = np.dtype([("number", "u4"), ("level", "u4"), ("count", "f8"), ("share", "f8")])
cdef object OCCURRENCE = np.dtype([("node", "i4"), ("number", "u4"), ("share", "f8")])


@cython.final
cdef class Counter:
    """Counts a kernel's fragments up to a size."""

    def __cinit__(self, PlanMeasure measure not None, max_size=None, size_t limit=0):
        self.measure, self.limit = measure, limit
        self.max_size = UINT32_MAX if max_size is None else min(max_size, UINT32_MAX)
        tabulate(&self.weights, measure.rule.decay)
        tabulate(&self.roots, sqrt(measure.rule.decay))

    cdef size_t limit_for(self, const Flat* tree) noexcept nogil:
        return self.limit or most_pieces(tree)

    cdef int take(self, const Flat* tree, Census* census) except -1 nogil:
        begin_census(census, 8 * tree.size, self.limit_for(tree))
        self.measure.rule.list_fragments(&self.measure.rule, tree, census, self.max_size)
        return tick(&census.work, 20 * census.size)

    cdef double self_kernel(self, const Census* census) noexcept nogil:
        cdef const Piece* pieces = census.pieces.data()
        cdef double weight, total = 0, recent = 0
        cdef uint32_t i
        for i in range(1, census.size):
            weight = power(&total, &self.weights, pieces[i].level)
            recent += pieces[i].share * pieces[i].share * weight
            if i % 256 == 0:    # in stages, to bound rounding
                total, recent = total + recent, 0
        return total + recent

    def listing(self, Tree tree not None, Numbering numbering not None, bint by_node=False):
        """Number a tree's fragments, and return a record for each, and one for each occurrence."""
        cdef Census census
        cdef vector[Row] rows
        cdef const Piece* piece
        cdef size_t i
        census.lists_occurrences, census.work = by_node, 0
        try:
            self.take(tree.nodes(), &census)
            numbering.translate(&census, True, &census.work)
        finally:
            numbering.hold_labels()
        for i in range(1, census.size):
            piece = &census.pieces[i]
            if piece.count:
                rows.push_back(Row(census.numbers[i], piece.level, piece.count, piece.share))
        for i in range(census.occurrences.size()):
            census.occurrences[i].piece = census.numbers[census.occurrences[i].piece]
        return (
            _array(rows.data(), rows.size(), ROW),
            _array(census.occurrences.data(), census.occurrences.size(), OCCURRENCE),
        )

    def weigh(
        self, Tree a not None, Tree b not None, const uint32_t[:] levels not None, bint normalize
    ):
        """Return what one shared fragment of each level adds to the score of two trees."""
        cdef Wide scale = pair_scale(self.measure, a, b) if normalize else widen(1)
        cdef vector[double] weights
        cdef Py_ssize_t i
        for i in range(levels.shape[0]):
            weights.push_back(narrow(times(scale, power(&scale, &self.weights, levels[i]))))
        return _array(weights.data(), weights.size(), np.float64)

    def features(
        self, list trees not None, FeatureColumns columns not None, bint adds, bint is_exact_norm
    ):
        """Return the trees' features as the three arrays of a CSR matrix.

        If the kernel is normalised, the norm is the whole tree's, or else that of the fragments
        up to the size.
        """
        cdef Census census
        cdef vector[uint64_t] entries, spare
        cdef vector[double] values
        cdef vector[int32_t] indices
        cdef vector[int64_t] starts = vector[int64_t](1)
        cdef const Piece* piece
        cdef const Flat* flat
        cdef double scale, value
        cdef uint64_t entry
        cdef size_t likely
        census.lists_occurrences, census.work = False, 0
        likely = min(totals(trees)[1], 8 * totals(trees)[0])
        make_room(values, likely)
        make_room(indices, likely)
        try:
            for tree in trees:
                flat = (<Tree?>tree).nodes()
                self.take(flat, &census)
                columns.numbering.translate(&census, adds, &census.work)
                columns.find(&census, adds, entries, spare)
                scale = 1
                if self.measure.normalize and entries.size() and is_exact_norm:
                    scale = _exact_scale(self.measure, tree)
                elif self.measure.normalize:
                    scale = 1 / sqrt(self.self_kernel(&census))
                for entry in entries:
                    piece = &census.pieces[<uint32_t>entry]
                    value = piece.share * power(&value, &self.roots, piece.level)
                    if value != 0:
                        values.push_back(value * scale if scale else NAN)    # the norm overflowed
                        indices.push_back(<int32_t>(entry >> 32))
                starts.push_back(values.size())
        except TooManyFragments as error:
            error.row = starts.size() - 1
            raise
        finally:
            if adds:
                columns.numbering.hold_labels()
        return (
            _array(values.data(), values.size(), np.float64),
            _array(indices.data(), indices.size(), np.int32),
            _array(starts.data(), starts.size(), np.int64),
        )


cdef double _exact_scale(PlanMeasure measure, Tree tree) except? -1:
    """Find a tree's norm without leaving a plan on it, which for a corpus would fill memory."""
    cdef Attachment* plan = make_attachment(measure, tree)
    try:
        scale_of(measure, plan)
        return narrow(plan.wide_scale) or 5e-324
    finally:
        plan.discard(plan)


cdef int _sort_by_column(uint64_t* entries, uint64_t* spare, size_t size, size_t columns) except -1:
    """A radix sort, since comparisons would be mispredicted. The column is in the upper half."""
    cdef uint32_t starts[DIGITS + 1]
    cdef size_t i, digit, shift = 32
    if size < 24:
        sort(entries, entries + size)
    while size >= 24 and columns >> (shift - 32):
        memset(starts, 0, sizeof(starts))
        for i in range(size):
            starts[(entries[i] >> shift) % DIGITS + 1] += 1
        for i in range(DIGITS):
            starts[i + 1] += starts[i]
        for i in range(size):
            digit = (entries[i] >> shift) % DIGITS
            spare[starts[digit]] = entries[i]
            starts[digit] += 1
        memcpy(entries, spare, size * sizeof(uint64_t))
        shift += DIGIT_BITS
    return 0


@cython.final
cdef class FeatureColumns:
    """A numbering in which some fragments are the columns of a feature matrix."""

    cdef readonly Numbering numbering
    cdef vector[uint32_t] columns    # by number: 1 + its column, or 0
    cdef vector[uint32_t] numbers    # by column

    def __cinit__(self, Numbering numbering not None, const uint32_t[:] numbers=None):
        cdef Py_ssize_t i
        self.numbering = numbering
        self.columns.resize(numbering.keys.size())
        for i in range(0 if numbers is None else numbers.shape[0]):
            if not 0 < numbers[i] < self.columns.size():
                raise ValueError("this vocabulary of fragments is damaged")
            self.numbers.push_back(numbers[i])
            self.columns[numbers[i]] = <uint32_t>i + 1

    def __len__(self):
        return self.numbers.size()

    def describe(self, const Py_ssize_t[:] columns not None):
        """Return what `Numbering.describe` does for the fragments of these columns."""
        cdef vector[uint32_t] numbers
        cdef Py_ssize_t i
        for i in range(columns.shape[0]):
            numbers.push_back(self.numbers.at(columns[i]))
        return self.numbering.describe(_array(numbers.data(), numbers.size(), np.uint32))

    cdef int find(
        self, const Census* census, bint adds, vector[uint64_t]& entries, vector[uint64_t]& spare
    ) except -1:
        """List the counted pieces that have a column, sorted, each as the column and the piece."""
        cdef const uint32_t* numbers = census.numbers.data()
        cdef size_t piece, known = 0, fresh = 0
        cdef uint64_t column
        cdef bint is_counted
        self.columns.resize(self.numbering.keys.size())
        entries.resize(census.size)
        spare.resize(2 * census.size)
        cdef uint64_t* unseen = spare.data() + census.size
        for piece in range(1, census.size):    # without a branch, so that cache misses overlap
            column, is_counted = self.columns[numbers[piece]], census.pieces[piece].count != 0
            entries[known], unseen[fresh] = (column - 1) << 32 | piece, piece
            known += is_counted & (column != 0)
            fresh += is_counted & (column == 0) & adds
        _sort_by_column(entries.data(), spare.data(), known, self.numbers.size())
        for piece in range(fresh):
            entries[known + piece] = <uint64_t>self.numbers.size() << 32 | unseen[piece]
            self.numbers.push_back(numbers[unseen[piece]])
            self.columns[self.numbers.back()] = <uint32_t>self.numbers.size()
        entries.resize(known + fresh)
        return 0
