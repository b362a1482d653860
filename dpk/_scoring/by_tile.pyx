"""The corpus walk: a tree walks a whole tile of trees as it would walk one."""

cimport cython
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from dpk._core cimport Hit, Targets, Workspace, walk_tile
from dpk._matching.plans cimport Node, Plan, Term
from dpk._rules.rule cimport Rule
from dpk._scoring.blocks cimport BlockScorer, Side
from dpk._scoring.dot_products cimport Count, DotProducts, Factor, Feature, Query
from dpk._scoring.measure cimport PlanMeasure
from dpk._scoring.sinks cimport Block
from dpk._support.containers cimport IdMap, Slot, find, insert, reset
from dpk._support.interrupt cimport tick
from dpk._support.numbers cimport power
from dpk._support.processor cimport prefetch, widest

cdef enum:
    BLOCK_COLUMNS = 1024
    RANKS = 6             # positions among siblings that are sorted apart


cdef cppclass Tile:
    size_t first_tree
    size_t tree_count
    Targets targets
    vector[uint32_t] group_starts
    vector[Node] nodes


cdef struct Cursor:
    # The tiles that have one step's key and are still to come, each with 1 + its group there.
    const Count* next
    const Count* stop


cdef inline uint32_t _number(IdMap* numbers, uint32_t* count, uint32_t key) noexcept nogil:
    """Number keys from 0, in the order that they come."""
    cdef Slot* slot = insert(numbers, key)
    if not slot.value:
        slot.value = count[0] = count[0] + 1
    return slot.value - 1


cdef inline size_t _run(const Node* node, uint32_t group) noexcept nogil:
    """A group's nodes go by falling position, which makes the walk's branches predictable.

    Past the first few they keep their order, since a visit may carry sums along a node's children.
    """
    return <size_t>group * RANKS + RANKS - 1 - min(node.position, RANKS - 1U)


cdef int _pack_siblings(Tile* tile) except -1 nogil:
    """Renumber the child array in the order of the groups, so that visits share cache lines."""
    cdef vector[uint32_t] widths, starts    # by a first child's old place; a start is held plus 1
    cdef uint32_t first, used = 0
    cdef Node node
    cdef size_t i
    widths.resize(tile.targets.size)
    starts.resize(tile.targets.size)
    for node in tile.nodes:
        first = node.sibling - node.position
        widths[first] = max(widths[first], node.position + 1)
    for i in range(tile.nodes.size()):
        first = tile.nodes[i].sibling - tile.nodes[i].position
        if not starts[first]:
            starts[first], used = used + 1, used + widths[first]
        tile.nodes[i].sibling = starts[first] - 1 + tile.nodes[i].position
    return 0


cdef int _merge(Tile* tile, Plan** plans, vector[Count]& keys_and_groups) except -1 nogil:
    cdef vector[uint32_t] groups, starts, places    # by node, by run and by node
    cdef size_t tree, i, node, keys = 0, done = 0
    cdef uint32_t group, siblings = 0, count = 0
    cdef const Plan* plan
    cdef Node* moved
    cdef IdMap found
    for tree in range(tile.tree_count):
        keys += plans[tree].group_count
    reset(&found, keys)
    starts.resize(keys * RANKS + 1)
    for tree in range(tile.tree_count):
        plan = plans[tree]
        for i in range(plan.group_count):
            group = _number(&found, &count, plan.group_keys[i])
            for node in range(plan.group_starts[i], plan.group_starts[i + 1]):
                groups.push_back(group)
                starts[_run(plan.nodes + node, group) + 1] += 1
    for i in range(found.slots.size()):
        if found.slots[i].key:
            keys_and_groups.push_back(Count(<uint32_t>found.slots[i].key, found.slots[i].value))
    for i in range(<size_t>count * RANKS):
        starts[i + 1] += starts[i]
    for i in range(count + 1):
        tile.group_starts.push_back(starts[i * RANKS])
    tile.nodes.resize(groups.size())
    for tree in range(tile.tree_count):
        plan = plans[tree]
        places.resize(plan.node_count)
        for node in range(plan.node_count):
            i = _run(plan.nodes + node, groups[done + node])
            places[node], starts[i] = starts[i], starts[i] + 1
        for node in range(plan.node_count):
            moved = &tile.nodes[places[node]]
            moved[0] = plan.nodes[node]
            moved.parent = places[moved.parent]
            moved.origin, moved.sibling = <uint32_t>tree, moved.sibling + siblings
        done, siblings = done + plan.node_count, siblings + plan.head.size
    tile.targets.nodes = tile.nodes.data()
    return _pack_siblings(tile)


cdef void _drain(double* sums, double weight, size_t count, double* values) noexcept nogil:
    cdef size_t tree
    for tree in range(count):
        values[tree], sums[tree] = values[tree] + weight * sums[tree], 0


ctypedef void (*Drain)(double*, double, size_t, double*) noexcept nogil
cdef Drain drain = <Drain>widest(_drain)


cdef int _add_walk(
    const Rule* rule, Tile* tile, uint32_t number, const Plan* walker, Cursor* cursors,
    Workspace space, double* sums, double* values,
) except -1 nogil:
    """`sums` has a 0 for each tree, before and after."""
    cdef uint32_t step, start = 0
    cdef bint is_hit
    cdef Cursor cursor
    cdef const uint32_t* group
    cdef size_t hit_count
    # Long sums go in stages to bound their rounding. The stages depend on the walker alone, so
    # that equal trees get equal scores in any tile.
    cdef uint32_t stage = 256 if walker.head.size <= 256 else 32
    if space.hits.size() <= stage:
        space.hits.resize(stage + 1)
    cdef Hit* hits = space.hits.data()
    while start < walker.node_count:
        hit_count = 0
        for step in range(start, min(start + stage, walker.node_count)):
            cursor = cursors[step]
            is_hit = (cursor.next != cursor.stop) & (cursor.next.place == number)
            hits[hit_count].node, hits[hit_count].start = step, cursor.next.count
            hit_count += is_hit
            cursors[step].next += is_hit
        for step in range(hit_count):
            group = tile.group_starts.data() + (hits[step].start - 1)
            hits[step] = Hit(walker.step_nodes[hits[step].node], group[0], group[1])
            prefetch(tile.targets.nodes + group[0])
        walk_tile(rule, walker, tile.targets, hit_count, start == 0, space, sums)
        drain(sums, rule.narrow_walk_weight, tile.tree_count, values)
        start += stage
    return tick(&space.work, 8 * (walker.head.size + tile.tree_count))


def sample_visits(PlanMeasure measure not None, list trees not None):
    """Return the visits of a mean pair of these trees, and how many a node makes to one tree."""
    cdef Side side = Side(trees)
    cdef double own = 0, across = 0, nodes = 0, count = len(trees)
    cdef size_t tree, i, size, keys = 0
    cdef const Plan* plan
    cdef Slot* slot
    cdef IdMap sizes
    side.attach(measure)
    for tree in range(side.flats.size()):
        keys += (<Plan*>side.attachments[tree]).group_count
    reset(&sizes, keys)
    for tree in range(side.flats.size()):
        plan = <Plan*>side.attachments[tree]
        for i in range(plan.group_count):
            slot = insert(&sizes, plan.group_keys[i])
            size = plan.group_starts[i + 1] - plan.group_starts[i]
            own, across, nodes = own + size * size, across + size * slot.value, nodes + size
            slot.value += size
    return 2 * across / max(count * (count - 1), 1), own / max(nodes, 1)


@cython.final
cdef class Rows(Side):
    cdef vector[Query] queries
    cdef vector[vector[Cursor]] cursors    # by step


@cython.final
cdef class TileScorer(BlockScorer):
    """The counted keys go through dot products, and the walks add to those."""

    cdef vector[Tile] tiles
    cdef vector[size_t] first_tiles    # by block, with one more for the end
    cdef DotProducts products
    cdef IdMap features                # by counted key: 1 + its number in `products`
    cdef DotProducts groups            # as postings only: which tiles have a key, as which group
    cdef IdMap group_keys              # by visited key: 1 + its number in `groups`

    def __cinit__(self, PlanMeasure measure not None, list trees not None):
        self.measure, self.columns, self.block_rows = measure, Side(trees), 64
        self.products, self.groups = DotProducts(), DotProducts()
        self.columns.attach(measure)
        self.cut_evenly(BLOCK_COLUMNS)
        with nogil:
            self._index_terms(<Plan**>self.columns.attachments.data())
            self._cut_tiles(<Plan**>self.columns.attachments.data())
            self._index_groups()

    cdef int _index_terms(self, Plan** plans) except -1 nogil:
        cdef size_t tree, i, terms = 0, highest = 0, work = 0
        cdef uint32_t count = 0
        cdef Term term
        for tree in range(self.columns.flats.size()):
            terms, highest = terms + plans[tree].term_count, max(highest, plans[tree].highest_key)
        reset(&self.features, min(terms, highest) + 1)
        self.products.entries.reserve(terms)
        for tree in range(self.columns.flats.size()):
            for i in range(plans[tree].term_count):
                term = plans[tree].terms[i]
                if term.key:
                    term.key = _number(&self.features, &count, term.key)
                    self.products.entries.push_back(Count(term.key, term.count))
            self.products.ends.push_back(self.products.entries.size())
            tick(&work, 20 * plans[tree].term_count)
        self.products.post_entries(count)
        return self.products.fill_panel()

    cdef int _cut_tiles(self, Plan** plans) except -1 nogil:
        cdef Tile* tile = NULL
        cdef size_t i, work = 0, most = self.nodes_a_tile(self.measure.rule.tile_nodes)
        for i in range(self.columns.flats.size()):
            if i % BLOCK_COLUMNS == 0:
                self.first_tiles.push_back(self.tiles.size())
            if i % BLOCK_COLUMNS == 0 or tile.targets.size + plans[i].head.size > most:
                self.tiles.resize(self.tiles.size() + 1)
                tile = &self.tiles.back()
                tile.first_tree, tile.tree_count, tile.targets = i, 0, Targets(NULL, 0, 0)
            tile.tree_count += 1
            tile.targets.size += plans[i].head.size
            tile.targets.width = max(tile.targets.width, plans[i].head.width)
        self.first_tiles.push_back(self.tiles.size())
        for i in range(self.tiles.size()):
            _merge(&self.tiles[i], plans + self.tiles[i].first_tree, self.groups.entries)
            self.groups.ends.push_back(self.groups.entries.size())
            tick(&work, 100 * self.tiles[i].targets.size)
        return 0

    cdef int _index_groups(self) except -1 nogil:
        cdef Count* entries = self.groups.entries.data()
        cdef size_t i, work = 0
        cdef uint32_t count = 0
        reset(&self.group_keys, self.groups.entries.size() + 1)
        for i in range(self.groups.entries.size()):
            entries[i].place = _number(&self.group_keys, &count, entries[i].place) + 1
            tick(&work, 20)
        self.groups.post_entries(count + 1)    # number 0 is for the keys that no tile has
        self.groups.postings.push_back(Count(0, 0))    # a cursor at its end is still read
        return 0

    cdef Side prepare(self, list trees, bint is_own, Py_ssize_t first):
        cdef Rows rows = Rows(trees)
        rows.attach(self.measure)
        rows.queries.resize(min(self.block_rows, len(trees)))
        rows.cursors.resize(rows.queries.size())
        return rows

    cdef int _open_cursors(self, const Plan* plan, vector[Cursor]& cursors) except -1 nogil:
        cdef const Count* postings = self.groups.postings.data()
        cdef Feature tiles
        cdef size_t step
        cursors.resize(plan.node_count)
        for step in range(plan.node_count):
            tiles = self.groups.features[find(&self.group_keys, plan.step_keys[step]).value]
            cursors[step] = Cursor(postings + tiles.start, postings + tiles.start + tiles.size)
        return 0

    cdef int begin_rows(self, Side rows, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef vector[Factor] factors
        cdef const Plan* plan
        cdef Py_ssize_t row
        cdef uint32_t i, feature
        cdef double weight = 0
        for row in range(start, stop):
            plan = <Plan*>rows.attachments[row]
            factors.clear()
            for i in range(plan.term_count):
                feature = find(&self.features, plan.terms[i].key).value
                if feature:
                    weight = power(&weight, &self.measure.rule.level_weights, plan.levels[i])
                    factors.push_back(
                        Factor(feature - 1, plan.terms[i].count, plan.levels[i], weight)
                    )
            self.products.compile(factors, &(<Rows>rows).queries[row - start])
            self._open_cursors(plan, (<Rows>rows).cursors[row - start])
        return 0

    cdef int fill(self, Side rows, size_t number, Block block, Workspace space) except -1 nogil:
        cdef Py_ssize_t i, offset
        cdef size_t tile
        cdef double sums[BLOCK_COLUMNS]
        for i in range(BLOCK_COLUMNS):
            sums[i] = 0
        self.products.multiply((<Rows>rows).queries.data(), block, &space.work)
        for tile in range(self.first_tiles[number], self.first_tiles[number + 1]):
            offset = self.tiles[tile].first_tree - block.first_column
            for i in range(block.rows if offset < block.columns else 0):
                _add_walk(
                    &self.measure.rule, &self.tiles[tile], <uint32_t>tile,
                    <Plan*>rows.attachments[block.first_row + i], (<Rows>rows).cursors[i].data(),
                    space, sums, block.values + i * block.stride + offset,
                )
        return 0
