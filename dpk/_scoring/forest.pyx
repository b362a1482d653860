"""The climbing paths of many trees, counted for all of them at once.

A climber starts at every node, and all start in one group. Splitting a group by its climbers' next
step gives the groups of the paths that are one edge longer. A climber that is left alone is not
followed further, which spares most of the work. Its path stands for its *tail*, the paths above it.
"""

cimport cython
from libc.stdint cimport UINT16_MAX, uint64_t

from dpk._matching.census cimport (
    ABOVE, begin_census, content_hash, first_of, kind_of, make_key, second_of,
)
from dpk._matching.plans cimport most_pieces
from dpk._scoring.dot_products cimport Count, Feature
from dpk._support.containers cimport mix
from dpk._support.interrupt cimport tick
from dpk._support.processor cimport make_room, prefetch

cdef enum:
    RECENT_BITS = 13


cdef inline size_t _split(
    const Climber* source, Climber* target, Group group, const Link* links, uint32_t* ends,
    uint32_t* steps, size_t* work,
) except? 0 nogil:
    """Sort a group by its next step, and take that step. Return how many different ones there are.

    They are listed in `steps`, and `ends`, which was all zeros, has where each one's climbers end.
    This counting sort keeps each new group in the order of the trees.
    """
    cdef size_t i, count = 0
    cdef uint32_t step, start = group.start
    cdef Climber climber
    for i in range(group.start, group.stop):
        step = steps[count] = source[i].next.step
        count += ends[step] == 0
        ends[step] += 1
    for i in range(count):
        ends[steps[i]], start = start, start + ends[steps[i]]
    for i in range(group.start, group.stop):
        climber = source[i]
        step, climber.next = climber.next.step, links[climber.next.node]
        target[ends[step]] = climber
        ends[step] += 1
        tick(work, 10)
    return count


cdef inline Feature _post(Forest forest, const Climber* climbers, size_t size) noexcept nogil:
    """List the trees that a group's climbers are in, each with how many it has."""
    cdef Count* postings = forest.products.postings.data() + forest.posted
    cdef uint32_t last = 0, run = climbers[0].copies
    cdef bint is_same
    cdef size_t i
    postings[0] = Count(climbers[0].column, run)
    for i in range(1, size):    # without a branch, which would be mispredicted
        is_same = climbers[i].column == climbers[i - 1].column
        last, run = last + (not is_same), run * is_same + climbers[i].copies
        postings[last] = Count(climbers[i].column, run)
    forest.posted += last + 1
    return Feature(forest.posted - last - 1, last + 1, 0)


cdef inline int _record(
    Forest forest, const Climber* climbers, Group* group, uint32_t step, uint32_t edges
) except -1 nogil:
    """Number the path of a group that has just taken a step. Tell whether it climbs on."""
    cdef size_t size = group.stop - group.start
    cdef uint32_t count, level = edges + forest.takes_queries
    if edges == 0:    # the step was its start
        group.path, group.hash = step, forest.hashes[step]
        if forest.is_counted[step]:
            forest.products.features[step] = _post(forest, climbers, size)
        return True
    if size == 1:
        count = min(<uint32_t>climbers.depth, forest.most_edges) + 1 - level
        forest.tails.push_back(Tail(climbers.column, level, count, climbers.copies))
    if forest.takes_queries:
        group.hash = content_hash(ABOVE, group.hash, forest.hashes[step])
        forest.paths.push_back(Entry(make_key(ABOVE, group.path, step), group.hash, 0))
        forest.onward.push_back(Link(climbers.next.step * (size == 1), climbers.next.node))
    if forest.takes_queries or size > 1:
        group.path = <uint32_t>forest.levels.size()
        forest.levels.push_back(edges)
        forest.products.features.push_back(_post(forest, climbers, size))
    return size > 1


@cython.final
cdef class Forest:
    """Gives `products` its features and postings, and each feature its level."""

    cdef int count(
        self, const Rule* rule, vector[const Flat*]& trees, Numbering numbering
    ) except -1 nogil:
        cdef Census census
        cdef vector[uint32_t] pieces
        cdef size_t column, nodes = 0
        cdef const Flat* tree
        for tree in trees:
            nodes += tree.size
        make_room(self.links, nodes + 1)
        make_room(self.climbers, nodes)
        self.links.resize(1)
        self.recent.resize(1 << RECENT_BITS)
        census.lists_occurrences, census.work = False, 0
        for column in range(trees.size()):
            tree = trees[column]
            pieces.resize(2 * tree.size)
            begin_census(&census, tree.size, most_pieces(tree))
            rule.list_steps(rule, tree, &census, pieces.data(), pieces.data() + tree.size)
            numbering.translate(&census, True, &census.work)
            self.hashes.resize(numbering.keys.size())
            self.is_counted.resize(numbering.keys.size())
            self._plant(tree, &census, pieces.data())
            self.products.column_count += 1
        make_room(self.products.postings, 4 * nodes)
        make_room(self.products.features, self.hashes.size() + nodes)
        make_room(self.paths, nodes * self.takes_queries)
        make_room(self.tails, nodes)
        make_room(self.onward, (self.hashes.size() + nodes) * self.takes_queries)
        self.products.features.resize(numbering.keys.size())
        self.levels.resize(numbering.keys.size())
        self.onward.resize(numbering.keys.size())
        self._split_all()
        vector[Climber]().swap(self.climbers)
        numbering.add_all(self.paths)
        vector[Entry]().swap(self.paths)
        return 0

    cdef int _plant(
        self, const Flat* tree, const Census* census, const uint32_t* pieces
    ) except -1 nogil:
        """Nodes that climb alike all the way share a climber. In source files that is half."""
        cdef const uint32_t* numbers = census.numbers.data()
        cdef uint32_t piece, start, twin, first = <uint32_t>self.links.size(), end = first + 1
        cdef uint32_t column = <uint32_t>self.products.column_count
        cdef uint32_t* slot
        cdef Link link
        cdef int node
        for piece in range(1, census.size):
            self.hashes[numbers[piece]] = census.pieces[piece].hash
            self.is_counted[numbers[piece]] |= census.pieces[piece].count != 0
        if not tree.size:
            return 0
        self.places.resize(tree.size)
        self.links.resize(first + tree.size)
        self.climbers.resize(first + tree.size - 1)
        cdef Link* links = self.links.data()
        cdef Climber* climbers = self.climbers.data()    # each stands one before its link
        self.places[0] = first
        climbers[first - 1] = Climber(Link(numbers[pieces[0]], first), column, 0, 1)
        for node in range(1, tree.size):
            start, piece = numbers[pieces[node]], pieces[tree.size + node]
            link = Link(numbers[piece], self.places[tree.parents[node]])
            slot = &self.recent[
                mix(mix(pieces[node], <uint64_t>piece << 32), link.node - first) >> 64 - RECENT_BITS
            ]
            twin = slot[0]
            if (
                links[twin].node == link.node and links[twin].step == link.step
                and climbers[twin - 1].next.step == start and climbers[twin - 1].copies < UINT16_MAX
            ):
                climbers[twin - 1].copies += 1
            else:
                twin, slot[0], links[end], end = end, end, link, end + 1
                climbers[twin - 1] = Climber(
                    Link(start, twin), column, climbers[link.node - 1].depth + 1, 1
                )
            self.places[node] = twin
        self.links.resize(end)
        self.climbers.resize(end - 1)
        return 0

    cdef int _split_all(self) except -1 nogil:
        cdef vector[Group] groups, finer
        cdef vector[Climber] spare
        cdef vector[uint32_t] ends, steps
        cdef Group group, part
        cdef size_t i, work = 0
        cdef uint32_t step, edges = 0
        make_room(spare, self.climbers.size())
        spare.resize(self.climbers.size())
        ends.resize(self.hashes.size() + 1)
        steps.resize(self.hashes.size() + 1)
        groups.push_back(Group(0, <uint32_t>self.climbers.size(), 0, 0))
        while not groups.empty() and edges <= self.most_edges:
            for group in groups:
                part.stop = group.start
                if self.products.postings.size() < self.posted + group.stop - group.start:
                    self.products.postings.resize(self.posted + group.stop - group.start + 4096)
                for i in range(_split(
                    self.climbers.data(), spare.data(), group, self.links.data(), ends.data(),
                    steps.data(), &work,
                )):
                    step = steps[i]
                    part, ends[step] = Group(part.stop, ends[step], group.path, group.hash), 0
                    if step and _record(self, spare.data() + part.start, &part, step, edges):
                        finer.push_back(part)
                    tick(&work, 10 * (part.stop - part.start))
            groups.swap(finer)
            finer.clear()
            self.climbers.swap(spare)
            edges += 1
        return 0

    cdef int follow_tails(self, Census* census, vector[Link]& cursors) except -1 nogil:
        """Give each of a query's paths that lies along a tail the number of the tail's own path."""
        cdef uint32_t* numbers = census.numbers.data()
        cdef size_t piece, shorter
        cdef uint64_t key
        cursors.resize(census.size)
        for piece in range(1, census.size):
            prefetch(&self.onward[numbers[piece]])
        for piece in range(1, census.size):
            cursors[piece], key = self.onward[numbers[piece]], census.pieces[piece].key
            if not numbers[piece] and kind_of(key) == ABOVE:
                shorter = first_of(key)
                if cursors[shorter].step and cursors[shorter].step == numbers[second_of(key)]:
                    numbers[piece] = numbers[shorter]
                    cursors[piece] = self.links[cursors[shorter].node]
        return 0
