"""A corpus's descending paths, numbered and counted.

All nodes start in one group. Splitting a group by the next label up gives the groups of the paths
that are one edge longer. A group of one needs no more splitting, which spares most of the work.
"""

cimport cython
from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort

from dpk._support.containers cimport Slot, find, insert, reset
from dpk._trees.symbols cimport LABELS
from dpk._trees.tree cimport Tree
from dpk._support.interrupt cimport check_if_slow, seconds_now, tick

import numpy as np

from dpk._trees.tree import totals


cdef inline uint32_t _spelling(const Flat* tree, int32_t node) noexcept nogil:
    return 2 * tree.labels[node] + (tree.spans[node] == 1)


cdef inline uint64_t _extension(uint32_t path, uint32_t spelling) noexcept nogil:
    return <uint64_t>path << 32 | spelling


cdef inline void _add(Sum* running, double term) noexcept nogil:
    """Kahan's sum: a large tree has enough terms for plain rounding to show."""
    term += running.lost
    cdef double total = running.total + term
    running.lost, running.total = term - (total - running.total), total


cdef object _array(const void* data, size_t count, object dtype):
    array = np.empty(count, dtype=dtype)
    cdef unsigned char[::1] target = array.view(np.uint8)
    cdef size_t start, size = target.shape[0], work = 0
    for start in range(0, size, 1 << 20):
        memcpy(&target[start], <const char*>data + start, min(size - start, 1U << 20))
        tick(&work, 1 << 20)
    return array


cdef inline size_t _likely_entries(size_t nodes, size_t paths) noexcept:
    """Return room to reserve, since moving a gigabyte in one call would keep Ctrl-C waiting."""
    return min(paths + nodes, 8 * nodes)


@cython.final
cdef class Numbering:
    """Numbers the paths found in at least `min_trees` trees, and finds each tree's self-kernel.

    With `keeps_tails`, a path that occurs once stands for the longer ones above it too.
    """

    def __cinit__(
        self, list trees not None, double lam, *, size_t min_trees=1, bint keeps_tails=False,
        max_length=None,
    ):
        cdef vector[const Flat*] flats
        cdef vector[Occurrence] found, spare
        cdef size_t nodes, paths
        nodes, paths, depth = totals(trees)
        if nodes >= INT32_MAX:
            raise ValueError(f"a corpus may have at most {INT32_MAX:,} nodes")
        self.trees, self.min_trees, self.keeps_tails = trees, min_trees, keeps_tails
        self.max_level = 1 + (depth if max_length is None else min(depth, max_length))
        for tree in trees:
            flats.push_back(&(<Tree>tree).flat)
        self.weights, self.reaches = [0, 1], [0]
        for _ in range(self.max_level):
            self.weights.push_back(self.weights.back() * lam)
            self.reaches.push_back(self.reaches.back() + self.weights.back())
        self.self_kernels.resize(flats.size())
        self.shorter, self.tops, self.levels, self.starts = [0], [0], [0], [0, 0]
        self.tails.resize(keeps_tails)
        self.spellings.reserve(min(nodes, 2 * LABELS.symbols.size()) + 1)
        self.postings.reserve(_likely_entries(nodes, paths))
        self.links.reserve(nodes + 1)
        found.reserve(nodes)
        spare.reserve(nodes)
        with nogil:
            self._link(flats, found, spare)
            self._refine(found, spare)

    cdef int _link(
        self, vector[const Flat*]& trees, vector[Occurrence]& found, vector[Occurrence]& spare
    ) except -1 nogil:
        cdef IdMap symbols
        cdef Slot* slot
        cdef const Flat* tree
        cdef Occurrence* at
        cdef int32_t node, parent
        cdef uint32_t number, first = 1
        cdef size_t work = 0
        reset(&symbols, self.spellings.capacity())
        self.spellings.push_back(0)
        self.links.resize(1)
        for number in range(trees.size()):
            tree = trees[number]
            self.links.resize(first + tree.size)
            found.resize(first + tree.size - 1)
            spare.resize(found.size())
            at = found.data() + first - 1
            for node in range(tree.size):
                slot = insert(&symbols, _spelling(tree, node))
                if not slot.value:
                    slot.value = <uint32_t>self.spellings.size()
                    self.spellings.push_back(<uint32_t>slot.key)
                parent = tree.parents[node]
                self.links[first + node] = Link(slot.value, first + parent if node else 0)
                at[node] = Occurrence(
                    self.links[first + node], number, at[parent].nodes + 1 if node else 1
                )
            first += tree.size
            tick(&work, 10 * tree.size)
        return 0

    cdef int _refine(self, vector[Occurrence]& found, vector[Occurrence]& spare) except -1 nogil:
        cdef vector[Group] groups, finer
        cdef vector[uint32_t] place_array, seen_array
        cdef Occurrence* source = found.data()
        cdef Occurrence* target = spare.data()
        cdef const Link* links = self.links.data()
        cdef Group group
        cdef size_t number, i, seen_count, start, stop, work = 0
        cdef uint32_t symbol, nodes
        cdef int64_t path
        place_array.resize(self.spellings.size())
        seen_array.resize(self.spellings.size() + 1)
        cdef uint32_t* places = place_array.data()
        cdef uint32_t* seen = seen_array.data()
        groups.push_back(Group(0, found.size(), 0))
        for nodes in range(1, self.max_level + 1):
            for number in range(groups.size()):
                # A counting sort, which keeps each new group in the order of the trees.
                group, seen_count = groups[number], 0
                for i in range(group.start, group.stop):
                    symbol = seen[seen_count] = source[i].next.symbol
                    seen_count += places[symbol] == 0
                    places[symbol] += 1
                start = group.start
                for i in range(seen_count):
                    places[seen[i]], start = <uint32_t>start, start + places[seen[i]]
                for i in range(group.start, group.stop):
                    symbol = source[i].next.symbol
                    target[places[symbol]] = Occurrence(
                        links[source[i].next.parent], source[i].tree, source[i].nodes
                    )
                    places[symbol] += 1
                    tick(&work, 10)
                start = group.start
                for i in range(seen_count):
                    stop, places[seen[i]] = places[seen[i]], 0
                    if seen[i]:
                        path = self._record(
                            target + start, stop - start, group.path, seen[i], nodes
                        )
                        if path >= 0:
                            finer.push_back(Group(start, stop, <uint32_t>path))
                    tick(&work, 10 * (stop - start))
                    start = stop
            groups.swap(finer)
            finer.clear()
            source, target = target, source
        return 0

    cdef int64_t _record(
        self, const Occurrence* group, size_t size, uint32_t shorter, uint32_t top, uint32_t nodes
    ) except -2 nogil:
        """Count one path. Return its number, 0 if it gets none, or -1 if it needs no splitting."""
        cdef uint32_t level = 0 if self.spellings[top] & 1 else nodes
        cdef double weight = self.weights[level]
        cdef size_t i, trees = 1, run = 0
        for i in range(1, size):
            trees += group[i].tree != group[i - 1].tree
        cdef bint is_numbered = trees >= self.min_trees
        cdef bint is_finished = size == 1 and (self.keeps_tails or not is_numbered)
        for i in range(size):
            run += 1
            if i + 1 == size or group[i + 1].tree != group[i].tree:
                _add(&self.self_kernels[group[i].tree], weight * <double><int64_t>(run * run))
                if is_numbered:
                    self.postings.push_back(Posting(group[i].tree, <uint32_t>run))
                run = 0
        self.entry_count += trees
        self.label_count += nodes
        cdef uint32_t above = min(group.nodes, self.max_level) - nodes
        if is_finished and above:
            _add(&self.self_kernels[group.tree], self.weights[nodes] * self.reaches[above])
            self.entry_count += above
            self.label_count += above * (nodes + (above + 1) / 2.0)
        if is_numbered:
            if self.shorter.size() == UINT32_MAX:
                raise MemoryError("this corpus has too many distinct paths")
            self.shorter.push_back(shorter)
            self.tops.push_back(top)
            self.levels.push_back(<uint16_t>level)
            self.starts.push_back(self.postings.size())
            if self.keeps_tails:
                self.tails.push_back(group.next if is_finished else Link(0, 0))
        if is_finished:
            return -1
        return self.shorter.size() - 1 if is_numbered else 0

    def self_kernel_array(self):
        """Return each tree's self-kernel."""
        return _array(self.self_kernels.data(), 2 * self.self_kernels.size(), np.float64)[::2]

    def counts(self):
        """Return the counts by tree and path, as the three arrays of a CSR matrix."""
        cdef size_t path, i, work = 0, trees = self.self_kernels.size()
        cdef Posting posting
        cdef double since = seconds_now()
        entry_array = np.empty((self.postings.size(), 2), np.uint32)
        start_array = np.zeros(trees + 2, np.int64)
        cdef uint32_t[:, ::1] entries = entry_array
        cdef int64_t[::1] starts = start_array
        cdef int64_t place
        with nogil:
            for i in range(self.postings.size()):
                starts[self.postings[i].tree + 2] += 1
                tick(&work, 2)
            for i in range(trees):
                starts[i + 2] += starts[i + 1]
            for path in range(self.shorter.size()):
                for i in range(<size_t>self.starts[path], <size_t>self.starts[path + 1]):
                    posting = self.postings[i]
                    place = starts[posting.tree + 1]
                    starts[posting.tree + 1] += 1
                    entries[place, 0], entries[place, 1] = posting.count, <uint32_t>path
                    if i % 4096 == 0:
                        check_if_slow(&since)
        return entry_array[:, 0], entry_array[:, 1], start_array[:trees + 1]

    def describe(self):
        """Return the symbols' labels, and for each path its shorter path, top symbol and level."""
        cdef size_t symbol, paths = self.shorter.size()
        return (
            [""] + [
                LABELS.text(self.spellings[symbol] >> 1)
                for symbol in range(1, self.spellings.size())
            ],
            _array(self.shorter.data(), paths, np.uint32),
            _array(self.tops.data(), paths, np.uint32),
            _array(self.levels.data(), paths, np.uint16),
        )


@cython.final
cdef class Lookup:
    """Finds numbered paths in other trees."""

    def __dealloc__(self):
        cdef uint32_t label
        for label in self.labels:
            LABELS.release(label)

    @staticmethod
    def of_numbering(Numbering numbering not None):
        cdef Lookup lookup = Lookup()
        cdef size_t path, work = 0
        lookup.numbering, lookup.path_count = numbering, numbering.shorter.size()
        with nogil:
            reset(&lookup.longer, lookup.path_count)
            for path in range(1, lookup.path_count):
                insert(&lookup.longer, _extension(
                    numbering.shorter[path], numbering.spellings[numbering.tops[path]]
                )).value = <uint32_t>path
                tick(&work, 20)
        return lookup

    @staticmethod
    def of_description(
        list labels, const uint32_t[:] shorter, const uint32_t[:] tops, const uint16_t[:] levels
    ):
        """Take what `Numbering.describe` returned, perhaps in another process."""
        cdef Lookup lookup = Lookup()
        cdef size_t path
        if not (
            0 < shorter.shape[0] == tops.shape[0] == levels.shape[0]
            and np.max(tops) < len(labels)
            and np.less(shorter[1:], np.arange(1, shorter.shape[0])).all()
        ):
            raise ValueError("this vocabulary of paths is damaged")
        lookup.labels.reserve(len(labels))
        for label in labels:
            lookup.labels.push_back(LABELS.acquire_text(label))
        lookup.path_count = shorter.shape[0]
        reset(&lookup.longer, lookup.path_count)
        for path in range(1, lookup.path_count):
            insert(&lookup.longer, _extension(
                shorter[path], 2 * lookup.labels[tops[path]] + (levels[path] == 0)
            )).value = <uint32_t>path
        return lookup

    cdef int match(
        self, const Flat* tree, vector[Term]& terms, IdMap* places, size_t* work
    ) except -1 nogil:
        """List the numbered paths of a tree, in order of first appearance."""
        cdef bint has_tails = self.numbering is not None and self.numbering.keeps_tails
        cdef int32_t lowest, node
        cdef uint32_t path, level
        cdef Slot* place
        cdef Term* term
        cdef Link tail
        terms.clear()
        reset(places, min(<size_t>(tree.path_count + tree.size), self.path_count))
        for lowest in range(tree.size):
            node, path, level = lowest, 0, 0
            while node >= 0:
                path = find(&self.longer, _extension(path, _spelling(tree, node))).value
                if not path:
                    break
                place = insert(places, path)
                if not place.value:
                    terms.push_back(Term(path, 0, 0))
                    place.value = <uint32_t>terms.size()
                term = &terms[place.value - 1]
                term.count += 1
                node, level = tree.parents[node], level + 1
                tail = self.numbering.tails[path] if has_tails else Link(0, 0)
                if tail.symbol:
                    while node >= 0 and (
                        self.numbering.spellings[tail.symbol] == _spelling(tree, node)
                    ):
                        node, level = tree.parents[node], level + 1
                        term.beyond += self.numbering.weights[level]
                        tail = self.numbering.links[tail.parent]
                    break
            tick(work, 20 * level + 20)
        return 0

    def counts(self, list trees not None):
        """Return the counts by tree and path, as the three arrays of a CSR matrix."""
        cdef vector[Term] terms
        cdef vector[uint64_t] entries
        cdef uint64_t entry
        cdef Term term
        cdef vector[uint32_t] paths, counts
        cdef vector[int64_t] starts = [0]
        cdef IdMap places
        cdef size_t work = 0
        nodes, all_paths, _ = totals(trees)
        paths.reserve(_likely_entries(nodes, all_paths))
        counts.reserve(paths.capacity())
        for tree in trees:
            self.match(&(<Tree?>tree).flat, terms, &places, &work)
            entries.clear()
            for term in terms:
                entries.push_back(<uint64_t>term.path << 32 | term.count)
            sort(entries.begin(), entries.end())
            for entry in entries:
                paths.push_back(entry >> 32)
                counts.push_back(<uint32_t>entry)
            starts.push_back(paths.size())
        return (
            _array(counts.data(), counts.size(), np.uint32),
            _array(paths.data(), paths.size(), np.uint32),
            _array(starts.data(), starts.size(), np.int64),
        )
