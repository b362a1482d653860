# The descending path kernel of Lin, Miller, Kho, Bethard, Dligach, Pradhan and Savova (ACL 2014).
#
#   K(T1, T2) = the sum of C(n1, n2) over all pairs of non-words                     Equation 1
#   C(n1, n2) = 0                         if the labels differ                       Rule 1
#   C(n1, n2) = 1 + lam if the words are equal, else 1, for two pre-terminals        Rule 2
#   C(n1, n2) = 1 + lam * the sum of C over all pairs of children                    Rule 3
#
# The code departs from this in two ways. Rule 2 is Rule 3 once two equal words have C = 1, so it
# needs no case of its own. And K is the number of shared downward paths, each times lam ** edges:
# the short paths, which most pairs share, are counted, and the rules are applied only to nodes at
# the lower end of a longer shared path.
#
# Smoothed, with a similarity s in place of Rule 1, two non-leaves have s times Rule 3, in which two
# leaves add their s. That is `absorb` and `finish`; a test holds them equal to `visit`.

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._matching.census cimport LABEL, WORD, Census, atom, tally
from dpk._matching.layouts cimport Bucket
from dpk._matching.plans cimport Node
from dpk._matching.schedule cimport IS_LEAF
from dpk._matching.suffixes cimport count_shared_paths
from dpk._rules.climbing cimport climb, list_paths
from dpk._rules.rule cimport Lanes, Rule, Visit, pass_up, record, result_t
from dpk._support.numbers cimport Wide, lift, number, only_if, plus, times, widen
from dpk._support.processor cimport widest
from dpk._trees.tree cimport Flat

cdef enum:
    VISITED_EDGES = 3    # paths with fewer edges are counted


cdef inline size_t visit(
    const Visit* at, number* own, number* above, result_t* result, number* sums
) noexcept nogil:
    """Rule 1 is in the keys: a node meets only targets with its label."""
    cdef number one = lift(own, 1), lam = lift(own, at.rule.lam), common
    cdef Node target
    cdef size_t i
    for i in range(at.count):
        target = at.targets[i]
        common = plus(one, times(lam, own[i]))    # Rules 2 and 3
        pass_up(own + i, above, at, &target, common)
        record(result, sums, at, &target, only_if(not at.node.traits & IS_LEAF, common), common)
    return at.count


cdef inline void absorb(const Lanes* at, number* state) noexcept nogil:
    cdef const number* children
    cdef number* sums
    cdef Bucket bucket
    cdef size_t b, j, lane
    for b in range(at.bucket_count):
        bucket = at.buckets[b]
        sums, children = state + bucket.first, <number*>at.values + bucket.first_slot
        for j in range(bucket.arity):
            for lane in range(bucket.lanes):
                sums[lane] = plus(sums[lane], <number>children[j * bucket.lanes + lane])


cdef inline void finish(const Lanes* at, number* state) noexcept nogil:
    cdef number zero = lift(state, 0), one = lift(state, 1), lam = lift(state, at.rule.lam)
    cdef number* handed = <number*>at.handed
    cdef number* credits = <number*>at.credits
    cdef const double* s = at.similarity
    cdef size_t i, leaves = at.buckets[0].lanes if at.buckets[0].arity == 0 else 0
    for i in range(at.node_count):
        handed[i] = credits[i] = zero
    if at.node.traits & IS_LEAF:
        for i in range(leaves):
            handed[i] = lift(state, s[i])
    else:
        for i in range(leaves, at.node_count):
            handed[i] = credits[i] = times(lift(state, s[i]), plus(one, times(lam, state[i])))


cdef inline uint32_t _label(const Flat* tree, Census* census, int32_t node) except 0 nogil:
    """A word never matches a non-word."""
    return atom(census, WORD if tree.spans[node] == 1 else LABEL, tree.labels[node])


cdef inline int list_steps(
    const Rule* _rule, const Flat* tree, Census* census, uint32_t* starts, uint32_t* steps
) except -1 nogil:
    cdef int32_t node
    for node in range(tree.size):
        starts[node] = _label(tree, census, node)
        steps[node] = starts[max(tree.parents[node], 0)]
        if tree.spans[node] > 1:
            tally(census, starts[node], node, 0, 1, 1)
    return 0


cdef inline int find_keys(
    const Rule* rule, const Flat* tree, Census* census, uint32_t* keys, bint is_complete
) except -1 nogil:
    cdef int32_t node
    if not is_complete:
        return climb(rule, tree, census, VISITED_EDGES - 1, keys)
    for node in range(tree.size):
        keys[node] = _label(tree, census, node)
    return 0


cdef inline int shortcut(
    const Rule* rule, const Flat* a, const Flat* b, Wide* value
) except -1 nogil:
    cdef vector[uint64_t] shared
    cdef size_t edges
    count_shared_paths(a, b, shared)
    value[0] = widen(0)
    for edges in reversed(range(shared.size())):
        value[0] = plus(times(value[0], widen(rule.lam)), widen(<double>shared[edges]))
    return 0


cdef inline void describe(Rule* rule) noexcept:
    rule.list_steps, rule.list_fragments = list_steps, list_paths
    rule.find_keys, rule.shortcut = find_keys, shortcut
    rule.walk_weight = rule.lam_powers.wide[0][<int>VISITED_EDGES]
    rule.fragments_suffice = True
    rule.needs_wide = False    # K is at least 1, so what underflows is lost in rounding anyway
    rule.absorb[0], rule.absorb[1] = widest(absorb[double]), <void*>absorb[Wide]
    rule.finish[0], rule.finish[1] = widest(finish[double]), <void*>finish[Wide]
