"""A kernel as dot products of all its fragments' counts."""

cimport cython
from libc.math cimport NAN, log
from libc.stdint cimport INT32_MAX, uint32_t
from libcpp.vector cimport vector

from dpk._core cimport Workspace
from dpk._matching.census cimport Census, Piece, whole_count
from dpk._matching.numbering cimport Numbering
from dpk._scoring.blocks cimport BlockScorer, Side
from dpk._scoring.counting cimport Counter
from dpk._scoring.dot_products cimport Count, DotProducts, Factor, Feature, Query, sublinear
from dpk._scoring.forest cimport Forest, Link, Tail
from dpk._scoring.measure cimport as_factor
from dpk._scoring.sinks cimport Block
from dpk._support.interrupt cimport tick
from dpk._support.numbers cimport inverse_root, power, widen
from dpk._support.processor cimport make_room, prefetch
from dpk._trees.tree cimport Flat


cdef struct Sum:
    double total
    double lost


cdef inline void _add(Sum* running, double term) noexcept nogil:
    """Kahan's sum: a large tree has enough terms for plain rounding to show."""
    term += running.lost
    cdef double total = running.total + term
    running.lost, running.total = term - (total - running.total), total


cdef inline double _scale(double self_kernel) noexcept nogil:
    return as_factor(inverse_root(widen(self_kernel))) if self_kernel < 1e300 else NAN


@cython.final
cdef class Rarity:
    """TF-IDF's weights. The first scorer to be given this object finds them from its trees."""

    cdef Numbering numbering
    cdef vector[double] weights    # by number, the squared idf; at 0, that of an unseen fragment


@cython.final
cdef class Rows(Side):
    cdef vector[Query] queries
    cdef vector[Factor] factors
    cdef vector[double] weights    # by piece
    cdef vector[Link] cursors      # by piece
    cdef Census census


@cython.final
cdef class FeatureScorer(BlockScorer):
    """With `is_square`, the rows can only be the columns.

    With a `rarity`, the score is the cosine of sublinear TF-IDF, and the measure must be a
    normalised one.
    """

    cdef Counter counter
    cdef Numbering numbering
    cdef DotProducts products
    cdef Forest forest
    cdef Rarity rarity
    cdef bint is_square, is_weighted, borrows_weights
    # By number, and by column. Only a square scorer needs any of them once it is made.
    cdef vector[uint32_t] levels
    cdef vector[double] rarities
    cdef vector[Sum] self_kernels

    def __cinit__(
        self, Counter counter not None, list trees not None, bint is_square, Rarity rarity=None
    ):
        cdef Rows columns = Rows(trees)
        self.counter, self.measure, self.columns = counter, counter.measure, columns
        self.rarity, self.is_weighted = rarity, rarity is not None
        self.borrows_weights = self.is_weighted and rarity.numbering is not None
        self.is_square, self.block_rows = is_square and not self.is_weighted, 32
        self.numbering, self.products = Numbering(), DotProducts()
        self.products.is_sublinear = self.is_weighted
        self.cut_evenly(4096)
        if not self.borrows_weights and self._can_climb():
            self.forest = Forest()
            self.forest.products, self.forest.levels = self.products, &self.levels
            self.forest.most_edges = min(counter.max_size, self.measure.rule.longest)
            self.forest.takes_queries = not self.is_square
        with nogil:
            if self.forest is None:
                self._count(columns)
            else:
                self.forest.count(&self.measure.rule, columns.flats, self.numbering)
            if self.is_weighted and not self.borrows_weights:
                self._find_rarities()
            self._find_norms()
            if self.is_square:
                self.products.list_shared()
            self.products.fill_panel()
        if self.is_square:
            self.numbering = self.forest = None
            return
        if self.is_weighted and not self.borrows_weights:
            self.numbering.hold_labels()
            rarity.weights.swap(self.rarities)
            rarity.numbering = self.numbering
        vector[uint32_t]().swap(self.levels)
        vector[double]().swap(self.rarities)

    cdef bint _can_climb(self) noexcept:
        """A tree that may have too many fragments is counted by itself, and so refused in time."""
        cdef const Flat* tree
        cdef size_t nodes = 0
        for tree in self.columns.flats:
            nodes += tree.size
            if <size_t>tree.path_count > self.counter.limit_for(tree):
                return False
        return self.measure.rule.list_steps != NULL and nodes < INT32_MAX

    cdef int _weigh_pieces(self, Rows rows) except -1 nogil:
        """Find what a shared occurrence of each piece in the census adds to a raw score."""
        cdef Census* census = &rows.census
        cdef size_t piece
        rows.weights.resize(census.size)
        if self.is_weighted:
            self.rarity.numbering.translate(census, False, &census.work)
            for piece in range(1, census.size):
                rows.weights[piece] = self.rarity.weights[census.numbers[piece]]
        else:
            for piece in range(1, census.size):
                rows.weights[piece] = self._weight(census.pieces[piece].level, 0)
        return 0

    cdef int _count(self, Rows columns) except -1 nogil:
        cdef Census* census = &columns.census
        cdef vector[Count]* entries = &self.products.entries
        cdef const Piece* piece
        cdef size_t i, nodes = 0
        cdef const Flat* tree
        for tree in columns.flats:
            nodes += tree.size
        make_room(entries[0], 8 * nodes)
        for tree in columns.flats:
            self.counter.take(tree, census)
            if self.borrows_weights:
                self._weigh_pieces(columns)
            self.numbering.translate(census, True, &census.work)
            self.levels.resize(self.numbering.keys.size())
            self.rarities.resize(self.numbering.keys.size() * self.borrows_weights)
            for i in range(1, census.size):
                piece = &census.pieces[i]
                if piece.count:
                    entries.push_back(Count(census.numbers[i], whole_count(piece)))
                    self.levels[census.numbers[i]] = piece.level
                    if self.borrows_weights:
                        self.rarities[census.numbers[i]] = columns.weights[i]
            self.products.ends.push_back(entries.size())
        return self.products.post_entries(self.numbering.keys.size())

    cdef int _find_rarities(self) except -1 nogil:
        """The inverse document frequency is smoothed, as in scikit-learn."""
        cdef size_t number, trees, fewest = self.products.column_count, work = 0
        cdef vector[double] by_trees
        for trees in range(fewest + 1):
            by_trees.push_back((1 + log((1.0 + fewest) / (1.0 + trees))) ** 2)
        self.rarities.resize(self.products.features.size())
        for number in range(self.rarities.size()):
            fewest = min(fewest, self.products.features[number].size or fewest)
        for number in range(self.rarities.size()):
            self.rarities[number] = by_trees[self.products.features[number].size or fewest]
            tick(&work, 5)
        return 0

    cdef inline double _value(self, uint32_t count) noexcept nogil:
        return sublinear(count) if self.is_weighted else count

    cdef inline double _weight(self, uint32_t level, size_t number) noexcept nogil:
        if self.is_weighted:
            return self.rarities[number]
        return power(<double*>NULL, &self.counter.weights, level)

    cdef int _find_norms(self) except -1 nogil:
        cdef size_t i, number, work = 0
        cdef const Count* postings = self.products.postings.data()
        cdef double value, weight
        cdef Feature feature
        self.self_kernels.resize(self.columns.flats.size())
        for number in range(1, self.products.features.size()):
            feature = self.products.features[number]
            weight = self._weight(self.levels[number], number)
            for i in range(feature.start, feature.start + feature.size):
                value = self._value(postings[i].count)
                _add(&self.self_kernels[postings[i].place], weight * value * value)
            tick(&work, 5 + 5 * feature.size)
        if self.forest is not None:
            self._add_tails()
        for i in range(self.self_kernels.size() if self.measure.normalize else 0):
            self.columns.scales[i] = _scale(self.self_kernels[i].total)
        return 0

    cdef int _add_tails(self) except -1 nogil:
        cdef vector[double] reaches    # by a tail's count: its weight, over that of its first path
        cdef size_t work = 0
        cdef double weight, value
        cdef Tail tail
        reaches.push_back(0)
        for tail in self.forest.tails:
            while reaches.size() <= tail.count:
                weight = 1 if self.is_weighted else self._weight(reaches.size() - 1, 0)
                reaches.push_back(reaches.back() + weight)
            value = self._value(tail.copies)
            weight = self._weight(tail.level, 0) * reaches[tail.count]
            _add(&self.self_kernels[tail.column], weight * value * value)
            tick(&work, 5)
        vector[Tail]().swap(self.forest.tails)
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
        cdef uint32_t level
        rows.scales[row] = self.columns.scales[column]
        for i in range(start, self.products.ends[column]):
            prefetch(&self.levels[self.products.entries[i].place])
        for i in range(start, self.products.ends[column]):
            entry = self.products.entries[i]
            level = self.levels[entry.place]
            rows.factors.push_back(Factor(entry.place, entry.count, level, self._weight(level, 0)))
        return 0

    cdef int _look_up(self, Rows rows, size_t row) except -1 nogil:
        cdef Census* census = &rows.census
        cdef const Piece* piece
        cdef Sum self_kernel = Sum(0, 0)
        cdef double value
        cdef uint32_t i, count
        self.counter.take(rows.flats[row], census)
        self._weigh_pieces(rows)
        if self.borrows_weights or not self.is_weighted:    # else that has numbered them
            self.numbering.translate(census, False, &census.work)
        if self.forest is not None:
            self.forest.follow_tails(census, rows.cursors)
        for i in range(1, census.size):
            piece = &census.pieces[i]
            if piece.count:
                count = whole_count(piece)
                value = self._value(count)
                _add(&self_kernel, rows.weights[i] * value * value)
                if census.numbers[i]:
                    rows.factors.push_back(
                        Factor(census.numbers[i], count, piece.level, rows.weights[i])
                    )
        if self.measure.normalize:
            rows.scales[row] = _scale(self_kernel.total)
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
                block.values[i * block.stride + own - block.first_column] = (
                    self.self_kernels[own].total
                )
        return 0
