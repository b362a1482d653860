"""A kernel as dot products of all its fragments' counts."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from dpk._core cimport Workspace
from dpk._matching.census cimport Census, Piece, whole_count
from dpk._matching.numbering cimport Numbering
from dpk._scoring.blocks cimport BlockScorer, Side
from dpk._scoring.counting cimport Counter, Rarity
from dpk._scoring.dot_products cimport Count, DotProducts, Factor, Query, sublinear
from dpk._scoring.measure cimport as_factor
from dpk._scoring.sinks cimport Block
from dpk._support.numbers cimport inverse_root, power, widen
from dpk._support.processor cimport prefer_huge_pages, prefetch
from dpk._trees.tree cimport Flat


@cython.final
cdef class Rows(Side):
    cdef vector[Query] queries
    cdef vector[Factor] factors
    cdef vector[double] rarities    # by piece
    cdef Census census


@cython.final
cdef class FeatureScorer(BlockScorer):
    """With `is_square`, the rows can only be the columns.

    With a `rarity`, the score is the cosine of sublinear TF-IDF, and the measure must be a
    normalised one. `is_first` says that the rarity is that of these very trees.
    """

    cdef Counter counter
    cdef Numbering numbering
    cdef DotProducts products
    cdef Rarity rarity
    cdef bint is_square
    cdef vector[uint32_t] levels        # by number, if square
    cdef vector[double] self_kernels    # by column, if square

    def __cinit__(
        self, Counter counter not None, list trees not None, bint is_square, Rarity rarity=None,
        bint is_first=False,
    ):
        cdef Rows columns = Rows(trees)
        self.counter, self.measure, self.columns = counter, counter.measure, columns
        self.rarity, self.is_square, self.block_rows = rarity, is_square and rarity is None, 32
        self.numbering = rarity.numbering if is_first else Numbering()
        self.products = DotProducts()
        self.products.is_sublinear = rarity is not None
        self.cut_evenly(4096)
        with nogil:
            self._count(columns, not is_first)
            self.products.index(self.numbering.keys.size(), self.is_square)
        if self.is_square:
            self.numbering = None

    cdef double _take(self, Rows rows, size_t row, bint adds) except? -1 nogil:
        """Count and number a tree's fragments, and set its scale. Return its self-kernel."""
        cdef Census* census = &rows.census
        cdef double value, total = 0
        cdef uint32_t piece
        self.counter.take(rows.flats[row], census)
        if self.rarity is None:
            total = self.counter.self_kernel(census)
        else:
            self.rarity.numbering.translate(census, False, &census.work)
            rows.rarities.resize(census.size)
            for piece in range(1, census.size):
                rows.rarities[piece] = self.rarity.weights[census.numbers[piece]]
            for piece in range(1, census.size):
                if census.pieces[piece].count:
                    value = sublinear(whole_count(&census.pieces[piece])) * rows.rarities[piece]
                    total += value * value
        if self.rarity is None or self.numbering is not self.rarity.numbering:
            self.numbering.translate(census, adds, &census.work)
        if self.measure.normalize:
            rows.scales[row] = as_factor(inverse_root(widen(total))) if total < 1e300 else NAN
        return total

    cdef int _count(self, Rows columns, bint adds) except -1 nogil:
        cdef Census* census = &columns.census
        cdef vector[Count]* entries = &self.products.entries
        cdef Count* entry
        cdef const Piece* pieces
        cdef const uint32_t* numbers
        cdef size_t column, size, likely = 0
        cdef uint32_t piece
        cdef const Flat* tree
        for tree in columns.flats:
            likely += 8 * tree.size
        entries.reserve(likely)    # or moving gigabytes in one call would keep Ctrl-C waiting
        prefer_huge_pages(entries.data(), likely * sizeof(Count))
        for column in range(columns.flats.size()):
            self.self_kernels.push_back(self._take(columns, column, adds))
            if self.is_square:
                self.levels.resize(self.numbering.keys.size())
            size = entries.size()
            entries.resize(size + census.size)
            entry = entries.data() + size
            pieces, numbers = census.pieces.data(), census.numbers.data()
            for piece in range(1, census.size):
                entry[0] = Count(numbers[piece], whole_count(pieces + piece))
                entry += pieces[piece].count != 0
            for piece in range(1, census.size if self.is_square else 0):
                if pieces[piece].count:
                    self.levels[numbers[piece]] = pieces[piece].level
            entries.resize(entry - entries.data())
            self.products.ends.push_back(entries.size())
        return 0

    cdef Side prepare(self, list trees, bint is_own, Py_ssize_t first):
        cdef Rows rows = Rows(trees)
        if self.is_square and not is_own:
            raise ValueError("this scorer was prepared for its own trees only")
        rows.queries.resize(min(self.block_rows, len(trees)))
        return rows

    cdef int _recall(self, Rows rows, size_t row) except -1 nogil:
        """List a column's features from when it was counted."""
        cdef size_t i, column = rows.first + row
        cdef size_t start = self.products.ends[column - 1] if column else 0
        cdef Count entry
        cdef double weight = 0
        rows.scales[row] = self.columns.scales[column]
        for i in range(start, self.products.ends[column]):
            prefetch(&self.levels[self.products.entries[i].place])
        for i in range(start, self.products.ends[column]):
            entry = self.products.entries[i]
            weight = power(&weight, &self.counter.weights, self.levels[entry.place])
            rows.factors.push_back(
                Factor(entry.place, entry.count, self.levels[entry.place], weight)
            )
        return 0

    cdef int _look_up(self, Rows rows, size_t row) except -1 nogil:
        cdef const Piece* piece
        cdef double weight = 0
        cdef uint32_t i
        self._take(rows, row, False)
        for i in range(1, rows.census.size):
            piece = &rows.census.pieces[i]
            if piece.count and rows.census.numbers[i]:
                if self.rarity is None:
                    weight = power(&weight, &self.counter.weights, piece.level)
                else:
                    weight = rows.rarities[i] * rows.rarities[i]
                rows.factors.push_back(
                    Factor(rows.census.numbers[i], whole_count(piece), piece.level, weight)
                )
        return 0

    cdef int begin_rows(self, Side rows, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t row
        for row in range(start, stop):
            (<Rows>rows).factors.clear()
            if self.is_square:
                self._recall(<Rows>rows, row)
            else:
                self._look_up(<Rows>rows, row)
            self.products.compile((<Rows>rows).factors, &(<Rows>rows).queries[row - start])
        return 0

    cdef int fill(self, Side rows, size_t number, Block block, Workspace space) except -1 nogil:
        cdef Py_ssize_t i, own
        self.products.multiply((<Rows>rows).queries.data(), block, &space.work)
        for i in range(block.rows):
            own = rows.first + block.first_row + i
            if self.is_square and 0 <= own - block.first_column < block.columns:
                # Only the self-kernel has the fragments that no other tree has.
                block.values[i * block.stride + own - block.first_column] = self.self_kernels[own]
        return 0
