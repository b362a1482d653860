"""How many downward paths of each length two trees share, in time n log n.

Read from a node up to the root, the labels form a string. Sorted by it, nodes that share a long
path stand together, as in a suffix array. The sort doubles the length compared at each round.
"""

from libc.stdint cimport int32_t, uint32_t

from dpk._support.containers cimport IdMap, Slot, insert, make_zeros, reset
from dpk._support.interrupt cimport tick


cdef struct Reach:
    # What a node has in the 2 ** round nodes from itself upward. Node 0 stands above each root.
    uint32_t rank    # equal for equal strings
    uint32_t next    # the node just past them


cdef struct Run:
    # Neighbours in sorted order that all share `length` nodes.
    uint32_t length
    uint64_t in_a
    uint64_t in_b


cdef int _first_round(const Flat** trees, vector[Reach]& nodes) except -1 nogil:
    """Rank by label. A leaf's rank is odd, and never a non-leaf's."""
    cdef IdMap ranks
    cdef Slot* slot
    cdef uint32_t first, parent, count = 0
    cdef int32_t side, node
    cdef const Flat* tree
    reset(&ranks, trees[0].size + trees[1].size)
    nodes.resize(1)
    for side in range(2):
        tree, first = trees[side], <uint32_t>nodes.size()
        for node in range(tree.size):
            slot = insert(&ranks, tree.labels[node])
            if not slot.value:
                slot.value = count = count + 2
            parent = first + tree.parents[node] if node else 0
            nodes.push_back(Reach(slot.value + (tree.spans[node] == 1), parent))
    return 0


cdef int _sort(const Reach* nodes, bint by_next, vector[uint32_t]& order) except -1 nogil:
    """Sort the nodes stably, by their own rank or by that of the node past their reach."""
    cdef vector[uint32_t] starts, ranks, result
    cdef size_t i, size = order.size()
    starts.resize(2 * size + 3)
    ranks.resize(size)
    result.resize(size)
    for i in range(size):
        ranks[i] = nodes[nodes[order[i]].next if by_next else order[i]].rank
        starts[ranks[i] + 1] += 1
    for i in range(1, starts.size()):
        starts[i] += starts[i - 1]
    for i in range(size):
        result[starts[ranks[i]]] = order[i]
        starts[ranks[i]] += 1
    order.swap(result)
    return 0


cdef int _next_round(const Reach* nodes, vector[uint32_t]& order, Reach* doubled) except -1 nogil:
    cdef uint64_t pair, last = 0
    cdef uint32_t node, rank = 0
    _sort(nodes, True, order)
    _sort(nodes, False, order)
    for node in order:
        pair = <uint64_t>nodes[node].rank << 32 | nodes[nodes[node].next].rank
        rank, last = rank + (pair != last), pair
        doubled[node] = Reach(rank, nodes[nodes[node].next].next)
    return 0


cdef uint32_t _common_length(
    vector[vector[Reach]]& rounds, uint32_t x, uint32_t y, uint32_t most
) noexcept nogil:
    cdef uint32_t length = 0
    cdef size_t i
    for i in reversed(range(rounds.size())):
        if rounds[i][x].rank == rounds[i][y].rank:
            length, x, y = length + (1 << i), rounds[i][x].next, rounds[i][y].next
    return min(length, most)    # two strings that both reach the root go on alike


cdef int count_shared_paths(const Flat* a, const Flat* b, vector[uint64_t]& counts) except -1 nogil:
    """Set counts[n] to the pairs of equal paths of n edges. A leaf alone is no path."""
    cdef const Flat* trees[2]
    cdef vector[vector[Reach]] rounds
    cdef vector[uint32_t] order, heights
    cdef vector[Run] runs
    cdef size_t i, work = 0, size = a.size + b.size + 1
    cdef uint64_t pairs, leaf_pairs = 0
    cdef Run run
    trees[0], trees[1] = a, b
    rounds.resize(1)
    _first_round(trees, rounds[0])
    heights.resize(size)
    for i in range(size):
        order.push_back(<uint32_t>i)
        heights[i] = heights[rounds[0][i].next] + (i > 0)
    while rounds.size() == 1 or 1 << (rounds.size() - 1) <= min(a.depth, b.depth):
        rounds.resize(rounds.size() + 1)
        rounds.back().resize(size)
        _next_round(rounds[rounds.size() - 2].data(), order, rounds.back().data())
        tick(&work, 50 * size)

    # First by the nodes in the longest path that a pair shares.
    make_zeros[uint64_t](counts, max(a.depth, b.depth) + 2)
    for i in range(1, size):
        run = Run(0, order[i] <= <uint32_t>a.size, order[i] > <uint32_t>a.size)
        if i + 1 < size:
            run.length = _common_length(rounds, order[i], order[i + 1], heights[order[i]])
        while not runs.empty() and runs.back().length >= run.length:
            pairs = runs.back().in_a * run.in_b + runs.back().in_b * run.in_a
            counts[runs.back().length] += pairs
            leaf_pairs += pairs * (rounds[0][order[i]].rank & 1) * (runs.back().length > 0)
            run.in_a, run.in_b = run.in_a + runs.back().in_a, run.in_b + runs.back().in_b
            runs.pop_back()
        runs.push_back(run)
        tick(&work, 50)
    counts.erase(counts.begin())
    for i in reversed(range(1, counts.size())):
        counts[i - 1] += counts[i]
    counts[0] -= leaf_pairs
    return 0
