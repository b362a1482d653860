# The subset tree kernel of Collins and Duffy (NIPS 2001).
#
#   K(T1, T2) = the sum of C(n1, n2) over all pairs of non-words
#   C(n1, n2) = 0                                                if the productions differ
#   C(n1, n2) = lam * the product over j of (1 + C(child j of n1, child j of n2))
#
# `option` is count_leaves, which adds lam to K for each pair of equal words.
#
# The code counts the lam that every pair of equal productions has. A pair has more only if the
# children in some position have equal productions too, so only such children are visited. Each is
# credited with what its factor adds to the product.
#
# Smoothed, two non-leaves with equally many children have s * lam * the product of the children's
# s + C. That is `absorb` and `finish`; a test holds them equal to `visit`.

from libc.stdint cimport UINT32_MAX, int32_t, uint32_t
from libcpp.vector cimport vector

from dpk._matching.census cimport AT, FILL, POSITION, WORD, Census, atom, join, tally
from dpk._matching.layouts cimport Bucket
from dpk._matching.plans cimport Node
from dpk._matching.schedule cimport IS_HIDDEN, IS_LEAF
from dpk._rules.growing cimport Growth, Sprout, graft, keep_fresh, offer, production, seed
from dpk._rules.rule cimport (
    Cells, Chains, Lanes, Rule, Visit, pass_up, record, result_t, visit_with_chains,
)
from dpk._support.numbers cimport Wide, lift, number, only_if, plus, times, widen
from dpk._support.processor cimport widest
from dpk._trees.tree cimport HIDDEN_WORD, Flat


cdef inline void _visit(
    const Visit* at, Chains chains, number* own, number* above, result_t* result, number* sums
) noexcept nogil:
    """A cell, and a parent's chain, hold the product so far less 1, so that they start at 0."""
    cdef number one = lift(own, 1), lam = lift(own, at.rule.lam), common, earlier, growth
    cdef number* products = <number*>chains.weights
    cdef Node target
    cdef size_t i, parent
    for i in range(at.count):
        target = at.targets[i]
        common, growth = times(lam, plus(one, own[i])), lift(own, 0)
        # Where the key has the position and the parents' production, this always holds.
        if result_t is not Cells or (
            target.position == at.node.position and not at.node.traits & IS_LEAF
        ):
            parent, earlier, growth = target.sibling - target.position, growth, common
            if chains.has_begun:
                earlier = only_if(chains.owners[parent] == chains.owner, products[parent])
                growth = times(common, plus(one, earlier))
            if chains.goes_on:
                products[parent], chains.owners[parent] = plus(earlier, growth), chains.owner
        pass_up(own + i, above, at, &target, growth)
        record(result, sums, at, &target, common, growth)


cdef inline size_t visit(
    const Visit* at, number* own, number* above, result_t* result, number* sums
) noexcept nogil:
    visit_with_chains[number, result_t](_visit[number, result_t], at, own, above, result, sums)
    return at.count


cdef inline void absorb(const Lanes* at, number* state) noexcept nogil:
    cdef const number* children
    cdef number* products
    cdef Bucket bucket
    cdef size_t b, lane
    for b in range(at.bucket_count):
        bucket = at.buckets[b]
        if bucket.arity == at.node.parent_arity:
            products = state + bucket.first
            children = <number*>at.values + bucket.first_slot + at.node.position * bucket.lanes
            for lane in range(bucket.lanes if at.node.position == 0 else 0):
                products[lane] = lift(state, 1)
            for lane in range(bucket.lanes):
                products[lane] = times(products[lane], <number>children[lane])


cdef inline void finish(const Lanes* at, number* state) noexcept nogil:
    cdef number lam = lift(state, at.rule.lam)
    cdef number* handed = <number*>at.handed
    cdef number* credits = <number*>at.credits
    cdef Bucket bucket
    cdef size_t b, i
    for i in range(at.node_count):
        handed[i], credits[i] = lift(state, at.similarity[i]), lift(state, 0)
    for b in range(at.bucket_count):
        bucket = at.buckets[b]
        if bucket.arity == at.node.arity != 0:
            for i in range(bucket.first, bucket.first + bucket.lanes):
                credits[i] = times(handed[i], times(lam, state[i]))
                handed[i] = plus(handed[i], credits[i])
        elif bucket.arity == at.node.arity and at.rule.option and not at.node.traits & IS_HIDDEN:
            for i in range(bucket.first, bucket.first + bucket.lanes):
                credits[i] = times(handed[i], lam)


cdef inline uint32_t _root(
    const Rule* rule, const Flat* tree, Census* census, int32_t node
) except? 0 nogil:
    """Return the smallest fragment at a node, or 0 if there is none."""
    if tree.spans[node] > 1:
        return production(tree, census, node)
    if rule.option and tree.labels[node] != HIDDEN_WORD:
        return atom(census, WORD, tree.labels[node])
    return 0


cdef inline int list_fragments(
    const Rule* rule, const Flat* tree, Census* census, uint32_t max_size
) except -1 nogil:
    cdef Growth growth
    cdef Sprout sprout
    cdef int32_t node, child
    cdef uint32_t piece, position
    cdef size_t i
    growth.max_size = max_size
    growth.offers.resize(tree.size)
    for node in reversed(range(tree.size if max_size else 0)):
        piece = _root(rule, tree, census, node)
        if piece:
            tally(census, piece, node, 1, 1, 1)
        if tree.spans[node] == 1 or max_size == 1:
            continue
        seed(&growth, piece)
        child, position = node + 1, 0
        while child < node + tree.spans[node]:
            for i in range(growth.offers[child].start, growth.offers[child].stop):
                piece = atom(census, POSITION, position)
                growth.offered[i].piece = join(census, AT, piece, growth.offered[i].piece)
            graft(&growth, census, FILL, child, UINT32_MAX)
            for sprout in growth.fresh:
                tally(census, sprout.piece, node, sprout.size, 1, 1)
            keep_fresh(&growth, census)
            child, position = child + tree.spans[child], position + 1
        offer(&growth, node, UINT32_MAX)
    return 0


cdef inline int find_keys(
    const Rule* rule, const Flat* tree, Census* census, uint32_t* keys, bint is_complete
) except -1 nogil:
    cdef vector[uint32_t] roots
    cdef int32_t node, child
    cdef uint32_t placed, position
    roots.resize(tree.size)
    for node in reversed(range(tree.size)):
        roots[node] = _root(rule, tree, census, node)
        if is_complete:
            keys[node] = roots[node]
        elif roots[node]:
            tally(census, roots[node], node, 1, 1, 1)
            child, position = node + 1, 0
            while child < node + tree.spans[node]:
                if tree.spans[child] > 1:
                    placed = join(census, AT, atom(census, POSITION, position), roots[child])
                    keys[child] = join(census, FILL, roots[node], placed)
                child, position = child + tree.spans[child], position + 1
    return 0


cdef inline void describe(Rule* rule) noexcept:
    rule.list_fragments, rule.find_keys = list_fragments, find_keys
    rule.walk_weight, rule.uses_chains, rule.variant = widen(rule.lam), True, rule.option
    rule.absorb[0], rule.absorb[1] = widest(absorb[double]), <void*>absorb[Wide]
    rule.finish[0], rule.finish[1] = widest(finish[double]), <void*>finish[Wide]
