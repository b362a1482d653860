# The route kernel of Aiolli, Da San Martino and Sperduti (ICML 2009).
#
#   K(T1, T2) = the sum, over pairs of equal routes, of lam ** (the route's edges)
#
# A node has a route from each ancestor and from itself: the child positions on the way down, and
# the node's label. With `option`, its production stands in for its label. `longest` caps the edges.

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._matching.census cimport LABEL, POSITION, Census, atom, tally
from dpk._rules.climbing cimport list_paths
from dpk._rules.growing cimport production
from dpk._rules.rule cimport Rule
from dpk._trees.tree cimport HIDDEN_WORD, Flat


cdef inline int list_steps(
    const Rule* rule, const Flat* tree, Census* census, uint32_t* ends, uint32_t* positions
) except -1 nogil:
    cdef vector[uint32_t] children
    cdef int32_t node
    children.resize(tree.size)
    for node in range(tree.size):
        if rule.option:
            ends[node] = production(tree, census, node)
        else:
            ends[node] = atom(census, LABEL, tree.labels[node])
        if tree.labels[node] != HIDDEN_WORD or (rule.option and tree.spans[node] > 1):
            tally(census, ends[node], node, 0, 1, 1)
        if node:
            positions[node] = atom(census, POSITION, children[tree.parents[node]])
            children[tree.parents[node]] += 1
    return 0


cdef inline void describe(Rule* rule) noexcept:
    rule.list_steps, rule.list_fragments, rule.fragments_suffice = list_steps, list_paths, True
    rule.variant = min(rule.longest, 1U << 30) << 1 | rule.option
