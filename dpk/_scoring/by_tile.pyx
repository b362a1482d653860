"""The corpus walk: a tree walks a whole tile of trees as it would walk one."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._support.containers cimport IdMap, Slot, find, insert, reset
from dpk._core cimport (
    PARTIAL_TREE, Hit, Rule, Targets, Workspace, add_counted, begin_walk, counted_levels, walk_tile,
)
from dpk._scoring.by_pair cimport Planned, WalkScorer
from dpk._scoring.one_pair cimport Measure, borrow_workspace, return_workspace
from dpk._matching.plans cimport Node, Plan
from dpk._scoring.sinks cimport Block, Sink
from dpk._support.interrupt cimport tick

cdef enum:
    TILE_TREES = 256
    TILE_NODES = 16384    # so that the rows of the table stay in the cache
    BLOCK_ROWS = 32
    RANKS = 5             # positions among siblings that are sorted apart


cdef struct Count:
    uint32_t tree
    uint32_t count        # 0 ends a key's list


cdef cppclass Tile:
    size_t first_tree
    size_t tree_count
    Targets targets
    IdMap places          # by key, 1 + where its nodes or its counts start
    vector[Node] nodes
    vector[Count] counts


cdef inline uint32_t _group_size(const Plan* plan, uint32_t i) noexcept nogil:
    return (
        plan.values[i + 1] if i + 1 < plan.key_count else plan.node_count + 1
    ) - plan.values[i]


cdef int _make_room(Tile* tile, Plan** plans) except -1 nogil:
    """Size the tile, and leave each key's slot pointing just past the end of its list."""
    cdef IdMap sizes
    cdef size_t tree, keys = 0, distinct = 0
    cdef uint32_t i, nodes = 0, counts = 0
    cdef const Plan* plan
    cdef Slot* slot
    for tree in range(tile.tree_count):
        keys += plans[tree].key_count
    reset(&sizes, keys)
    for tree in range(tile.tree_count):
        plan = plans[tree]
        for i in range(plan.key_count):
            slot = insert(&sizes, plan.keys[i])
            distinct += slot.value == 0
            slot.value += 1 if i < plan.level_ends[1] else _group_size(plan, i)
    reset(&tile.places, distinct + distinct // 2)
    for tree in range(tile.tree_count):
        plan = plans[tree]
        for i in range(plan.key_count):
            slot = insert(&tile.places, plan.keys[i])
            if slot.value:
                continue
            if i < plan.level_ends[1]:
                counts += find(&sizes, slot.key).value + 1
                slot.value = counts
            else:
                nodes += find(&sizes, slot.key).value
                slot.value = nodes + 1
    tile.nodes.resize(nodes)
    tile.counts.resize(counts)
    return 0


cdef struct Move:
    Slot* slot            # of the node's key
    uint32_t rank
    uint32_t place


cdef int _place(Tile* tile, Plan** plans, vector[Move]& moves) except -1 nogil:
    """Fill the lists from their ends, so that each slot comes to point at the start of its list.

    A group's nodes go by falling position, which makes the walk's branches predictable. From
    RANKS on they keep their order, since PTK carries its sums along a wide node's children.
    """
    cdef size_t tree, move = moves.size()
    cdef uint32_t i, node, rank
    cdef const Plan* plan
    cdef Slot* slot
    for tree in reversed(range(tile.tree_count)):
        plan = plans[tree]
        move -= plan.node_count
        for i in range(plan.key_count):
            slot = find(&tile.places, plan.keys[i])
            if i < plan.level_ends[1]:
                slot.value -= 1
                tile.counts[slot.value - 1] = Count(<uint32_t>tree, plan.values[i])
                continue
            for node in range(plan.values[i] - 1, plan.values[i] - 1 + _group_size(plan, i)):
                moves[move + node] = Move(slot, min(plan.nodes[node].position, RANKS), 0)
    for rank in range(RANKS + 1):
        for move in reversed(range(moves.size())):
            if moves[move].rank == rank:
                moves[move].slot.value -= 1
                moves[move].place = moves[move].slot.value - 1
    return 0


cdef int _merge(Tile* tile, Plan** plans) except -1 nogil:
    cdef vector[Move] moves
    cdef size_t tree
    cdef uint32_t i, place, siblings = 0
    cdef const Plan* plan
    cdef Node* node
    _make_room(tile, plans)
    moves.resize(tile.nodes.size())
    _place(tile, plans, moves)
    cdef const Move* moved = moves.data()
    for tree in range(tile.tree_count):
        plan = plans[tree]
        for i in range(plan.node_count):
            node = &tile.nodes[moved[i].place]
            node[0] = plan.nodes[i]
            node.parent, node.origin = moved[node.parent].place, <uint32_t>tree
            node.sibling += siblings
            node.ends_group = False
        moved, siblings = moved + plan.node_count, siblings + plan.size
    for tree in range(tile.tree_count):
        plan = plans[tree]
        for i in range(plan.level_ends[1], plan.key_count):
            place = find(&tile.places, plan.keys[i]).value - 1
            tile.nodes[(place or tile.nodes.size()) - 1].ends_group = True
    tile.targets.nodes = tile.nodes.data()
    return 0


cdef inline void _count_matches(
    Tile* tile, const Plan* walker, uint32_t start, uint32_t stop, uint64_t* matches
) noexcept nogil:
    cdef const Count* entry
    cdef uint64_t count
    cdef uint32_t i, place
    for i in range(tile.tree_count):
        matches[i] = 0
    for i in range(start, stop):
        place, count = find(&tile.places, walker.keys[i]).value, walker.values[i]
        if place:
            entry = &tile.counts[place - 1]
            while entry.count:
                matches[entry.tree] += count * entry.count
                entry += 1


cdef int _score_row(
    const Rule* rule, Tile* tile, const Plan* walker, Workspace space, double* sums
) except -1 nogil:
    cdef double recent[TILE_TREES]
    cdef uint64_t first[TILE_TREES]
    cdef uint64_t second[TILE_TREES]
    cdef uint32_t step, place, start = 0
    cdef size_t tree, hit_count
    # Long sums go in stages to bound their rounding. The stages depend on the walker alone, so
    # that equal trees get equal scores in any tile.
    cdef uint32_t stage = 64 if walker.size <= 256 else 8
    begin_walk(rule, walker, tile.targets, space, sizeof(double))
    cdef Hit* hits = space.hits.data()
    for tree in range(tile.tree_count):
        sums[tree] = recent[tree] = 0
    while start < walker.node_count:
        hit_count = 0
        for step in range(start, min(start + stage, walker.node_count)):
            place = find(&tile.places, walker.step_keys[step]).value
            hits[hit_count] = Hit(walker.step_nodes[step], place - 1)
            hit_count += place != 0
        walk_tile(rule, walker, tile.targets, hit_count, space, recent)
        for tree in range(tile.tree_count):
            sums[tree] += recent[tree]
            recent[tree] = 0
        start += stage
    if counted_levels(rule):
        _count_matches(tile, walker, 0, walker.level_ends[0], first)
        start = walker.level_ends[counted_levels(rule) - 1]
        _count_matches(tile, walker, walker.level_ends[0], start, second)
        add_counted(rule, first, second, tile.tree_count, sums)
    return tick(&space.work, 8 * (walker.size + tile.tree_count))


@cython.final
cdef class TileScorer(WalkScorer):
    cdef vector[Tile] tiles

    def __cinit__(self, Measure measure, list trees):
        cdef Plan** plans = self.columns.plans.data()
        cdef Tile* tile = NULL
        cdef size_t i, work = 0
        # PTK holds more for each node.
        cdef size_t most_nodes = TILE_NODES // (
            4 if measure.settings.rule.family == PARTIAL_TREE else 1
        )
        with nogil:
            for i in range(self.columns.plans.size()):
                if (
                    tile == NULL or tile.tree_count == TILE_TREES
                    or tile.targets.size + plans[i].size > most_nodes
                ):
                    self.tiles.resize(self.tiles.size() + 1)
                    tile = &self.tiles.back()
                    tile.first_tree, tile.tree_count, tile.targets = i, 0, Targets(NULL, 0, 0)
                tile.tree_count += 1
                tile.targets.size += plans[i].size
                tile.targets.width = max(tile.targets.width, plans[i].width)
            for i in range(self.tiles.size()):
                _merge(&self.tiles[i], plans + self.tiles[i].first_tree)
                tick(&work, 100 * self.tiles[i].targets.size)

    def score(self, list rows, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width, Sink sink):
        cdef Planned strip = self.plan_rows(rows, start, stop)
        cdef Workspace space = borrow_workspace()
        cdef vector[double] values
        cdef Py_ssize_t row, held, count, stride
        cdef size_t number
        cdef Tile* tile
        values.resize(min(BLOCK_ROWS, stop - start) * (TILE_TREES + 8))
        with nogil:
            for number in range(self.tiles.size()):
                tile = &self.tiles[number]
                count = min(<Py_ssize_t>tile.tree_count, width - <Py_ssize_t>tile.first_tree)
                if count <= 0:
                    break
                held, stride = 0, TILE_TREES + 8
                for row in range(stop - start):
                    _score_row(
                        &self.measure.settings.rule, tile, strip.plans[row], space,
                        &values[held * stride],
                    )
                    self.finish_row(
                        strip, row, start, tile.first_tree, count, &values[held * stride]
                    )
                    held += 1
                    if held == BLOCK_ROWS or row + 1 == stop - start:
                        sink.take(Block(
                            values.data(), stride, start + row + 1 - held, held,
                            tile.first_tree, count,
                        ))
                        held = 0
        return_workspace(space)
