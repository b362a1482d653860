"""Dot products of one row of feature counts with many columns.

The common features' counts form a *panel* of bytes, a row for each feature, which a vector loop
sums in small integers. Each other feature has *postings*, the columns that have it, to scatter to.
"""

cimport cython
from libc.stdint cimport UINT16_MAX
from libcpp.algorithm cimport is_sorted, stable_sort

from dpk._support.interrupt cimport tick
from dpk._support.processor cimport prefer_huge_pages, prefetch, widest

cdef enum:
    MOST_LANES = 2048      # half the most columns
    PADDING = 64           # columns, so that vector loops have no remainder
    COMMON = 48            # a feature is common if one column in this many has it
    COMMON_AS_REAL = 6     # a row of doubles takes eight times as long
    STAGE = 1024           # scattered terms summed apart, to bound rounding
    AHEAD = 16             # entries whose cache misses overlap

cdef double SUBLINEAR[256]
for _count in range(1, 256):
    SUBLINEAR[_count] = sublinear(_count)


cdef void _sum_panel(const Query* query, size_t first, size_t count, double* values) noexcept nogil:
    """A lane holds two columns' counts. While no sum passes a byte, one product serves both."""
    cdef uint16_t even[MOST_LANES]
    cdef uint16_t odd[MOST_LANES]
    cdef uint16_t both
    cdef Pass step
    cdef Dense dense
    cdef size_t i, j, k, lanes = count // 2
    for j in range(lanes):
        even[j] = odd[j] = 0
    for j in range(count):
        values[j] = 0
    for i in range(query.passes.size()):
        step = query.passes[i]
        for k in range(FACTORS):
            step.rows[k] += first // 2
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
    for i in range(query.dense.size()):
        dense = query.dense[i]
        for j in range(count):
            values[j] += dense.weight * dense.row[first + j]


ctypedef void (*SumPanel)(const Query*, size_t, size_t, double*) noexcept nogil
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
        posting = term[min(i + 4, count - 1)].next
        prefetch(posting)
        prefetch(posting + 8)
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
        cdef size_t i, work = 0, columns = self.ends.size()
        cdef size_t enough = max(<size_t>8, columns // (COMMON_AS_REAL if self.is_sublinear else COMMON))
        cdef size_t size = self.entries.size(), start = 0
        cdef Feature* feature
        for i in range(size):
            prefetch(&self.features[self.entries[min(i + AHEAD, size - 1)].place])
            feature = &self.features[self.entries[i].place]
            feature.size += 1
            feature.start += self.entries[i].count > 255    # for now, those too large for the panel
            tick(&work, 4)
        self.highest.assign(1, 1)
        for i in range(self.features.size()):
            feature = &self.features[i]
            size = feature.size if feature.size >= least else 0
            if size >= enough:
                feature.row, size = <uint32_t>self.highest.size(), feature.start
                self.highest.push_back(1)
            # Until `index` fills the postings, the size only says whether it is left out.
            feature.start, feature.size, start = start, size == 0 and not feature.row, start + size
        self.postings.reserve(start)
        prefer_huge_pages(self.postings.data(), start * sizeof(Count))
        self.postings.resize(start)
        return 0

    cdef int index(self, size_t feature_count, bint keeps_shared) except -1 nogil:
        """With `keeps_shared`, drop the features of one column only, and keep the other entries."""
        cdef size_t column, i, start = 0, kept = 0, work = 0, size = self.entries.size()
        cdef Feature* feature
        cdef Count entry
        self.features.reserve(feature_count)
        prefer_huge_pages(self.features.data(), feature_count * sizeof(Feature))
        self.features.resize(feature_count)
        self._choose_common(1 + keeps_shared)
        self.row_size = (self.ends.size() // PADDING + 1) * PADDING
        if self.is_sublinear:
            self.real_panel.resize(self.highest.size() * self.row_size)
        else:
            self.panel.reserve(self.highest.size() * self.row_size // 2)
            prefer_huge_pages(self.panel.data(), self.highest.size() * self.row_size)
            self.panel.resize(self.highest.size() * self.row_size // 2)
        cdef vector[char] is_dropped
        is_dropped.resize(feature_count)
        for i in range(feature_count):
            is_dropped[i], self.features[i].size = self.features[i].size, 0
        for column in range(self.ends.size()):
            for i in range(start, self.ends[column]):
                prefetch(&self.features[self.entries[min(i + 2 * AHEAD, size - 1)].place])
                feature = &self.features[self.entries[min(i + AHEAD, size - 1)].place]
                prefetch(self.postings.data() + feature.start + feature.size)
                entry = self.entries[i]
                if is_dropped[entry.place]:
                    continue
                feature, self.entries[kept] = &self.features[entry.place], entry
                kept += 1
                if not feature.row or entry.count > 255:
                    self.postings[feature.start + feature.size] = Count(<uint32_t>column, entry.count)
                    feature.size += 1
                elif self.is_sublinear:
                    self.real_panel[feature.row * self.row_size + column] = SUBLINEAR[entry.count]
                else:
                    self.panel[(feature.row * self.row_size + column) // 2] |= entry.count << 8 * (column & 1)
                    self.highest[feature.row] = max(self.highest[feature.row], entry.count)
            tick(&work, 10 * (self.ends[column] - start))
            start, self.ends[column] = self.ends[column], kept
        if not keeps_shared:
            vector[Count]().swap(self.entries)
        return 0

    cdef int compile(self, vector[Factor]& factors, Query* query) except -1 nogil:
        """Sort a row's features into work on the panel and postings to scatter. This uses them up."""
        cdef const Count* postings = self.postings.data()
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
            weight = factor.weight * (sublinear(factor.count) if self.is_sublinear else factor.count)
            if feature.size and weight != 0:
                query.scatters.push_back(
                    Scatter(postings + feature.start, postings + feature.start + feature.size, weight)
                )
            if feature.row and self.is_sublinear:
                query.dense.push_back(Dense(&self.real_panel[feature.row * self.row_size], weight))
            elif feature.row and weight != 0:
                factors[common] = Factor(feature.row, factor.count, factor.level, factor.weight)
                common += 1
        factors.resize(common)
        if not is_sorted(factors.begin(), factors.end(), _has_lower_level):
            stable_sort(factors.begin(), factors.end(), _has_lower_level)
        return self._plan_passes(factors, query)

    cdef int _plan_passes(self, vector[Factor]& common, Query* query) except -1 nogil:
        cdef Pass blank
        cdef Factor factor
        cdef double held_weight = 0
        cdef uint32_t part, most, highest, room = 0, byte_room = 0
        cdef size_t i, used = 0
        for i in range(FACTORS):
            blank.rows[i], blank.counts[i] = self.panel.data(), 0
        blank.weight = 0
        query.passes.clear()
        for factor in common:
            highest = self.highest[factor.feature]
            while factor.count:
                part = factor.count if factor.count < 256 else min(factor.count, UINT16_MAX // highest)
                most = part * highest
                # The integer sums hold one weight at a time, and must not be able to overflow.
                if factor.weight != held_weight or most > room:
                    if held_weight:
                        query.passes.back().weight = held_weight
                    held_weight, room, byte_room = factor.weight, UINT16_MAX, 0
                if used == FACTORS or most > byte_room:
                    blank.is_large = most > 255
                    query.passes.push_back(blank)
                    used, byte_room = 0, max(most, 255U)
                query.passes.back().rows[used] = &self.panel[factor.feature * self.row_size // 2]
                query.passes.back().counts[used] = <uint16_t>part
                factor.count -= part
                room, byte_room, used = room - most, byte_room - most, used + 1
        if held_weight:
            query.passes.back().weight = held_weight
        return 0

    cdef size_t multiply(self, Query* query, size_t first, size_t count, double* values) noexcept nogil:
        """Write the products with the next columns, and up to PADDING more. Return the work done.

        The calls for one query go from left to right, and `first` is a multiple of PADDING.
        """
        cdef double stage[MOST_COLUMNS]
        cdef Scatter* terms = query.scatters.data()
        cdef size_t j, left = query.scatters.size()
        cdef size_t work = count * (query.passes.size() + query.dense.size() + 8) // 8
        sum_panel(query, first, (count + PADDING - 1) // PADDING * PADDING, values)
        while left > STAGE:
            for j in range(count):
                stage[j] = 0
            work += _scatter(terms, STAGE, first, first + count, stage, self.is_sublinear)
            for j in range(count):
                values[j] += stage[j]
            terms, left = terms + <size_t>STAGE, left - STAGE
        if self.is_sublinear:
            return work + _scatter(terms, left, first, first + count, values, True)
        return work + _scatter(terms, left, first, first + count, values, False)
