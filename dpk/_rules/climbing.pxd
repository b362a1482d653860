# Paths that grow upward, a step at a time. The descending path and route kernels count them.

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._matching.census cimport ABOVE, Census, join, join_once, tally
from dpk._rules.rule cimport Rule
from dpk._support.interrupt cimport tick
from dpk._trees.tree cimport Flat


cdef struct Climber:
    int32_t lowest
    int32_t top
    uint32_t piece


cdef inline uint32_t _step(
    Census* census, uint32_t path, uint32_t step, bint is_counted
) except 0 nogil:
    if is_counted and census.pieces[path].count == 1:
        return join_once(census, ABOVE, path, step)
    return join(census, ABOVE, path, step)


cdef inline int climb(
    const Rule* rule, const Flat* tree, Census* census, uint32_t most_edges, uint32_t* next_longer
) except -1 nogil:
    """Count the paths of up to `most_edges` edges above each node, from the rule's `list_steps`.

    `next_longer`, unless NULL, gets each node's path of one edge more.
    """
    cdef vector[uint32_t] pieces
    pieces.resize(2 * tree.size)
    cdef uint32_t* starts = pieces.data()
    cdef uint32_t* steps = starts + tree.size
    rule.list_steps(rule, tree, census, starts, steps)
    cdef vector[Climber] climbers
    cdef Climber at
    cdef size_t i, count, kept = max(tree.size - 1, 0)
    cdef uint32_t piece, edges = 0
    climbers.resize(kept)
    for i in range(kept):
        climbers[i] = Climber(<int32_t>i + 1, <int32_t>i + 1, starts[i + 1])
    while kept and edges < most_edges:
        edges, count, kept = edges + 1, kept, 0
        for i in range(count):
            at = climbers[i]
            piece = _step(census, at.piece, steps[at.top], edges > 1)
            tally(census, piece, at.lowest, edges, 1, 1)
            climbers[kept] = Climber(at.lowest, tree.parents[at.top], piece)
            kept += tree.parents[at.top] > 0
        tick(&census.work, 10 * count)
    for i in range(kept if next_longer != NULL else 0):
        at = climbers[i]
        next_longer[at.lowest] = _step(census, at.piece, steps[at.top], edges > 0)
    return 0


cdef inline int list_paths(
    const Rule* rule, const Flat* tree, Census* census, uint32_t max_size
) except -1 nogil:
    return climb(rule, tree, census, min(max_size, rule.longest), NULL)
