"""Dot products of one row of feature counts with many columns.

The common features' counts form a *panel* of bytes, a row for each feature, which a vector loop
sums in small integers. Each other feature has *postings*, the columns that have it, to scatter to.
"""

cimport cython
from libc.stdint cimport UINT16_MAX
from libcpp.algorithm cimport is_sorted, stable_sort

from dpk._support.interrupt cimport tick
from dpk._support.processor cimport line_start, prefer_huge_pages, prefetch, prefetch_lines, widest

cdef enum:
    LANES = 128            # whose sums stay in registers
    RUN = 256              # columns, two in each lane
    MOST_COLUMNS = 4096    # in a block
    COMMON = 32            # a feature is common if one column in this many has it
    COMMON_AS_REAL = 6     # a row of doubles takes eight times as long
    DROPPED = 0x7FFFFFFF   # in place of a row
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
    """Append each column to `entries` and its end to `ends`, and then call `index`."""

    cdef int _choose_common(self, size_t least) except -1 nogil:
        """Give the common features their rows, and the others room for their postings."""
        cdef size_t i, work = 0, size = self.entries.size(), start = 0
        cdef size_t enough = self.ends.size() // (COMMON_AS_REAL if self.is_sublinear else COMMON)
        cdef const Count* entries = self.entries.data()
        cdef Feature* features = self.features.data()
        for i in range(size):
            prefetch(features + entries[min(i + AHEAD, size - 1)].place)
            features[entries[i].place].size += 1
            features[entries[i].place].start += entries[i].count > 255    # too large for the panel
            if i % 65536 == 0:
                tick(&work, 1 << 18)
        self.highest.push_back(1)
        for i in range(self.features.size()):
            size = features[i].size
            if size < least:
                size, features[i].row = 0, DROPPED
            elif size >= max(enough, 8U):
                size, features[i].row = features[i].start, <uint32_t>self.highest.size()
                self.highest.push_back(1)
            features[i].start, features[i].size, start = start, 0, start + size
        self.postings.reserve(start)
        prefer_huge_pages(self.postings.data(), start * sizeof(Count))
        self.postings.resize(start)
        return 0

    cdef int index(self, size_t feature_count, bint keeps_shared) except -1 nogil:
        """With `keeps_shared`, drop the features of one column only, and keep the other entries."""
        self.features.reserve(feature_count)
        prefer_huge_pages(self.features.data(), feature_count * sizeof(Feature))
        self.features.resize(feature_count)
        self._choose_common(2 if keeps_shared else 0)
        cdef size_t row_size = (self.ends.size() + RUN - 1) // RUN * RUN
        self.row_size = row_size
        if self.is_sublinear:
            self.real_panel.resize(self.highest.size() * row_size)
        else:
            self.panel.reserve(self.highest.size() * row_size // 2 + 32)
            prefer_huge_pages(self.panel.data(), self.highest.size() * row_size)
            self.panel.resize(self.highest.size() * row_size // 2 + 32)
            self.lanes = <uint16_t*>line_start(self.panel.data())
        cdef size_t column, lane, shift, i, start = 0, kept = 0, work = 0
        cdef size_t size = self.entries.size()
        cdef Count* entries = self.entries.data()
        cdef Count* postings = self.postings.data()
        cdef Feature* features = self.features.data()
        cdef Feature* feature
        cdef Count entry
        for column in range(self.ends.size()):
            lane = column // RUN * self.highest.size() * LANES + column % LANES
            shift = 8 * (column // LANES % 2)
            for i in range(start, self.ends[column]):
                prefetch(features + entries[min(i + 2 * AHEAD, size - 1)].place)
                feature = features + entries[min(i + AHEAD, size - 1)].place
                prefetch(postings + feature.start + feature.size)
                entry = entries[kept] = entries[i]
                feature = features + entry.place
                kept += feature.row != DROPPED
                if feature.row == DROPPED:
                    continue
                if not feature.row or entry.count > 255:
                    postings[feature.start + feature.size] = Count(<uint32_t>column, entry.count)
                    feature.size += 1
                elif self.is_sublinear:
                    self.real_panel[feature.row * row_size + column] = SUBLINEAR[entry.count]
                else:
                    self.lanes[feature.row * LANES + lane] |= entry.count << shift
                    self.highest[feature.row] = max(self.highest[feature.row], entry.count)
            tick(&work, 10 * (self.ends[column] - start))
            start, self.ends[column] = self.ends[column], kept
        if not keeps_shared:
            vector[Count]().swap(self.entries)
        return 0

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
