# The subtree kernel of Vishwanathan and Smola (NIPS 2002), with the decay of Moschitti (2006).
#
#   K(T1, T2) = the sum, over pairs of non-words that root identical subtrees,
#               of lam ** (the non-words in the subtree)
#
# That is a dot product of subtree counts, so nothing is walked.

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._matching.census cimport CHILD, LABEL, Census, atom, join, tally
from dpk._rules.rule cimport Rule
from dpk._trees.tree cimport Flat


cdef inline int list_fragments(
    const Rule* _rule, const Flat* tree, Census* census, uint32_t max_size
) except -1 nogil:
    cdef vector[uint32_t] subtrees, non_words
    cdef int32_t node, child
    subtrees.resize(tree.size)
    non_words.resize(tree.size)
    for node in reversed(range(tree.size)):
        subtrees[node] = atom(census, LABEL, tree.labels[node])
        non_words[node], child = tree.spans[node] > 1, node + 1
        while child < node + tree.spans[node]:
            subtrees[node] = join(census, CHILD, subtrees[node], subtrees[child])
            non_words[node] += non_words[child]
            child += tree.spans[child]
        if 0 < non_words[node] <= max_size:
            tally(census, subtrees[node], node, non_words[node], 1, 1)
    return 0


cdef inline void describe(Rule* rule) noexcept:
    rule.list_fragments, rule.fragments_suffice = list_fragments, True
