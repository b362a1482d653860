"""Dot products of one row of feature counts with many columns.

The common features' counts form a *panel* of bytes, a row for each feature, which a vector loop
sums in small integers. Each other feature has *postings*, the columns that have it, to scatter to.
"""

cimport cython
from libc.stdint cimport UINT16_MAX
from libcpp.algorithm cimport is_sorted, stable_sort

from dpk._support.interrupt cimport tick
from dpk._support.processor cimport line_start, make_room, prefetch, prefetch_lines, widest

cdef enum:
    LANES = 128            # whose sums stay in registers
    RUN = 256              # columns, two in each lane
    MOST_COLUMNS = 4096    # in a block
    COMMON = 32            # a feature is common if one column in this many has it
    COMMON_AS_REAL = 6     # a row of doubles takes eight times as long
    STAGE = 1024           # scattered terms summed apart, to bound rounding
    AHEAD = 16             # entries whose cache misses overlap

cdef double SUBLINEAR[256]
for _count in range(1, 256):
    SUBLINEAR[_count] = sublinear(_count)


cdef struct Run:
    size_t first             # column
    const uint16_t* lanes    # its part of the panel
    size_t to_next           # the distance to the next run's


cdef void _sum_panel(const Query* query, const Run* run, double* values) noexcept nogil:
    """Write a run. A lane holds two columns' counts, so `both` sums even + 256 * odd."""
    cdef uint16_t both[LANES]
    cdef uint16_t odd[LANES]
    cdef const Summand* summand = query.summands.data()
    cdef const Summand* end = summand + query.summands.size()
    cdef const uint16_t* row
    cdef uint16_t count
    cdef double weight
    cdef Dense dense
    cdef size_t i, j
    for j in range(RUN):
        values[j] = 0
    while summand != end:
        for j in range(LANES):
            both[j] = odd[j] = 0
        weight = 0
        while weight == 0:
            row, count, weight = run.lanes + summand.row * LANES, summand.count, summand.weight
            prefetch_lines(row + run.to_next, RUN // 64)
            for j in range(LANES):
                both[j] += <uint16_t>(count * row[j])
                odd[j] += <uint16_t>(count * <uint16_t>(row[j] >> 8))
            summand += 1
        for j in range(LANES):
            values[j] += weight * <int><uint16_t>(both[j] - (odd[j] << 8))
            values[LANES + j] += weight * <int>odd[j]
    for i in range(query.dense.size()):
        dense = query.dense[i]
        for j in range(RUN):
            values[j] += dense.weight * dense.row[run.first + j]


ctypedef void (*SumPanel)(const Query*, const Run*, double*) noexcept nogil
cdef SumPanel sum_panel = <SumPanel>widest(_sum_panel)


cdef inline size_t _scatter(
    Scatter* term, size_t count, size_t first, size_t stop, double* values, bint is_sublinear
) noexcept nogil:
    cdef const Count* posting
    cdef const Count* last
    cdef double weight
    cdef size_t i, work = count
    for i in range(count):
        # Most lists are too short for the processor to see them coming.
        prefetch_lines(term[min(i + 4, count - 1)].next, 4)
        posting, last, weight = term[i].next, term[i].stop, term[i].weight
        while posting != last and posting.place < stop:
            if not is_sublinear:
                values[posting.place - first] += weight * posting.count
            elif posting.count < 256:
                values[posting.place - first] += weight * SUBLINEAR[posting.count]
            else:
                values[posting.place - first] += weight * sublinear(posting.count)
            posting += 1
        work += posting - term[i].next
        term[i].next = posting
    return work


cdef inline bint _has_lower_level(const Factor& a, const Factor& b) noexcept nogil:
    return a.level < b.level


@cython.final
cdef class DotProducts:
    """Fill in the features and their postings, or have `post_entries` do so; then `fill_panel`."""

    cdef int post_entries(self, size_t feature_count) except -1 nogil:
        """Turn `entries` and `ends`, which go by column, into postings, which go by feature."""
        cdef size_t i, column, work = 0, start = 0, size = self.entries.size()
        make_room(self.features, feature_count)
        make_room(self.postings, size)
        self.features.resize(feature_count)
        self.postings.resize(size)
        cdef const Count* entries = self.entries.data()
        cdef Count* postings = self.postings.data()
        cdef Feature* features = self.features.data()
        cdef Feature* feature
        for i in range(size):
            prefetch(features + entries[min(i + AHEAD, size - 1)].place)
            features[entries[i].place].size += 1
            tick(&work, 4)
        for i in range(feature_count):
            features[i].start, features[i].size, start = start, 0, start + features[i].size
        self.column_count = self.ends.size()
        for column in range(self.column_count):
            for i in range(self.ends[column - 1] if column else 0, self.ends[column]):
                prefetch(features + entries[min(i + 2 * AHEAD, size - 1)].place)
                feature = features + entries[min(i + AHEAD, size - 1)].place
                prefetch(postings + feature.start + feature.size)
                feature = features + entries[i].place
                postings[feature.start + feature.size] = Count(<uint32_t>column, entries[i].count)
                feature.size += 1
                tick(&work, 10)
        vector[Count]().swap(self.entries)
        return 0

    cdef int list_shared(self) except -1 nogil:
        """Fill `entries` and `ends` with the features that two columns or more have."""
        cdef size_t number, i, work = 0, size = 0
        cdef const Count* postings = self.postings.data()
        cdef Feature feature
        self.ends.clear()
        self.ends.resize(self.column_count)
        cdef size_t* ends = self.ends.data()
        for feature in self.features:
            for i in range(feature.start, feature.start + feature.size * (feature.size > 1)):
                ends[postings[i].place] += 1
            tick(&work, 2 + 2 * feature.size)
        for i in range(self.column_count):
            ends[i], size = size, size + ends[i]
        make_room(self.entries, size)
        self.entries.resize(size)
        cdef Count* entries = self.entries.data()
        for number in range(self.features.size()):
            feature = self.features[number]
            for i in range(feature.start, feature.start + feature.size * (feature.size > 1)):
                entries[ends[postings[i].place]] = Count(<uint32_t>number, postings[i].count)
                ends[postings[i].place] += 1
            tick(&work, 2 + 10 * feature.size)
        return 0

    cdef int fill_panel(self) except -1 nogil:
        """Move the common features' postings into the panel, but for counts that pass a byte."""
        cdef vector[Feature*] common
        cdef size_t i, work = 0
        cdef size_t enough = self.column_count // (COMMON_AS_REAL if self.is_sublinear else COMMON)
        for i in range(self.features.size()):
            if self.features[i].size >= max(enough, 8U):
                common.push_back(&self.features[i])
        self.highest.resize(common.size() + 1, 1)
        self.row_size = (self.column_count + RUN - 1) // RUN * RUN
        if self.is_sublinear:
            make_room(self.real_panel, self.highest.size() * self.row_size)
            self.real_panel.resize(self.highest.size() * self.row_size)
        else:
            make_room(self.panel, self.highest.size() * self.row_size // 2 + 32)
            self.panel.resize(self.highest.size() * self.row_size // 2 + 32)
            self.lanes = <uint16_t*>line_start(self.panel.data())
        for i in range(common.size()):
            tick(&work, 5 * common[i].size)
            self._move_to_panel(common[i], <uint32_t>i + 1)
        return 0

    cdef void _move_to_panel(self, Feature* feature, uint32_t row) noexcept nogil:
        cdef Count* postings = self.postings.data() + feature.start
        cdef size_t i, column, run_size = self.highest.size() * LANES
        cdef uint32_t count, kept = 0, highest = 1
        for i in range(feature.size):
            column, count = postings[i].place, postings[i].count
            if count > 255:
                postings[kept], kept = postings[i], kept + 1
            elif self.is_sublinear:
                self.real_panel[row * self.row_size + column] = SUBLINEAR[count]
            else:
                highest = max(highest, count)
                self.lanes[column // RUN * run_size + row * LANES + column % LANES] |= (
                    count << 8 * (column // LANES % 2)
                )
        feature.size, feature.row, self.highest[row] = kept, row, highest

    cdef int compile(self, vector[Factor]& factors, Query* query) except -1 nogil:
        """Sort a row's features into work on the panel and postings to scatter, using them up."""
        cdef const Count* postings = self.postings.data()
        cdef const Count* first
        cdef size_t i, common = 0
        cdef Feature feature
        cdef Factor factor
        cdef double weight
        query.scatters.clear()
        query.dense.clear()
        for i in range(factors.size()):
            prefetch(&self.features[factors[i].feature])
        for i in range(factors.size()):
            factor, feature = factors[i], self.features[factors[i].feature]
            weight = factor.weight * (
                sublinear(factor.count) if self.is_sublinear else factor.count
            )
            if feature.size and weight != 0:
                first = postings + feature.start
                query.scatters.push_back(Scatter(first, first + feature.size, weight))
            if feature.row and self.is_sublinear:
                query.dense.push_back(Dense(&self.real_panel[feature.row * self.row_size], weight))
            elif feature.row and weight != 0:
                factors[common] = Factor(feature.row, factor.count, factor.level, factor.weight)
                common += 1
        factors.resize(common)
        if not is_sorted(factors.begin(), factors.end(), _has_lower_level):
            stable_sort(factors.begin(), factors.end(), _has_lower_level)
        return self._plan_sums(factors, query)

    cdef int _plan_sums(self, vector[Factor]& common, Query* query) except -1 nogil:
        cdef Factor factor
        cdef double held_weight = 0
        cdef uint32_t part, highest, room = 0
        query.summands.clear()
        for factor in common:
            highest = self.highest[factor.feature]
            while factor.count:
                part = min(factor.count, UINT16_MAX // highest)
                # The integer sums hold one weight at a time, and must not be able to overflow.
                if factor.weight != held_weight or part * highest > room:
                    if held_weight:
                        query.summands.back().weight = held_weight
                    held_weight, room = factor.weight, UINT16_MAX
                query.summands.push_back(Summand(factor.feature, <uint16_t>part, 0))
                factor.count, room = factor.count - part, room - part * highest
        if held_weight:
            query.summands.back().weight = held_weight
        return 0

    cdef int multiply(self, Query* queries, Block block, size_t* work) except -1 nogil:
        """Write a block, with a query for each row. Its rows have room for whole runs.

        The blocks of the same queries come from left to right, and start at multiples of RUN.
        """
        cdef double stage[MOST_COLUMNS]
        cdef size_t i, j, left, start = 0, first = block.first_column, count = block.columns
        cdef double* values
        cdef Scatter* terms
        cdef Run run
        while start < count:    # a run at a time, so that the rows find its panel in the cache
            run.first, run.to_next = first + start, self.highest.size() * LANES
            run.lanes = self.lanes + run.first // RUN * run.to_next if self.lanes != NULL else NULL
            for i in range(<size_t>block.rows):
                sum_panel(queries + i, &run, block.values + i * block.stride + start)
                tick(work, 4 * queries[i].summands.size() + 32 * queries[i].dense.size() + 32)
            start += RUN
        for i in range(<size_t>block.rows):
            values = block.values + i * block.stride
            terms, left = queries[i].scatters.data(), queries[i].scatters.size()
            while left > STAGE:
                for j in range(count):
                    stage[j] = 0
                tick(work, _scatter(terms, STAGE, first, first + count, stage, self.is_sublinear))
                for j in range(count):
                    values[j] += stage[j]
                terms, left = terms + <size_t>STAGE, left - STAGE
            if self.is_sublinear:
                tick(work, _scatter(terms, left, first, first + count, values, True))
            else:
                tick(work, _scatter(terms, left, first, first + count, values, False))
        return 0
