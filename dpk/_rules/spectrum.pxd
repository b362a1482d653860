# The spectrum tree kernel of Kuboyama, Hirata, Kashima, Aoki-Kinoshita and Yasuda (2007).
#
#   K(T1, T2) = the sum, over q-grams, of their count in T1 times their count in T2
#
# A q-gram is a path through q nodes, words included, that may climb and then descend. So it is a
# top with one arm, or with two that start at any two of its children. `longest` is q.

from libc.stdint cimport int32_t, uint32_t

from dpk._matching.census cimport CHILD, LABEL, Census, atom, tally
from dpk._rules.growing cimport Growth, Sprout, graft, keep_fresh, offer, seed
from dpk._rules.rule cimport Rule
from dpk._trees.tree cimport HIDDEN_WORD, Flat


cdef inline int list_fragments(
    const Rule* rule, const Flat* tree, Census* census, uint32_t _max_size
) except -1 nogil:
    """There is no decay, so every q-gram has level 0."""
    cdef Growth growth
    cdef Sprout sprout
    cdef int32_t node, child
    growth.max_size = rule.longest
    growth.offers.resize(tree.size)
    for node in reversed(range(tree.size)):
        seed(&growth, atom(census, LABEL, tree.labels[node]))
        if rule.longest == 1 and tree.labels[node] != HIDDEN_WORD:
            tally(census, growth.growing[0].piece, node, 0, 1, 1)
        child = node + 1
        while child < node + tree.spans[node]:
            graft(&growth, census, CHILD, child, 2)
            for sprout in growth.fresh:
                if sprout.size == rule.longest:
                    tally(census, sprout.piece, node, 0, sprout.count, sprout.count)
            keep_fresh(&growth, census)
            child += tree.spans[child]
        offer(&growth, node, 1)    # only a path that descends can be an arm
    return 0


cdef inline void describe(Rule* rule) noexcept:
    rule.list_fragments, rule.fragments_suffice, rule.variant = list_fragments, True, rule.longest
