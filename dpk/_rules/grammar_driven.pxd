# The grammar-driven kernel of Zhang, Che, Aw, Tan, Zhou, Liu and Li (ACL 2007), Equation 3.
#
#   K(T1, T2) = the sum of C(n1, n2) over all pairs of non-words
#   C(n1, n2) = lam * M(n1, n2) * the sum, over pairs of equally long lists of children that are
#               left by dropping optional ones, of optional_decay ** (the number dropped) times
#               the product, position by position, of the children's M + C
#
# M is the likeness of two labels, which the graded walk calls s. The sum is an alignment. Let f be
# M + C of children i and j, and p_i and q_j be optional_decay for an optional child, else 0:
#
#   D[0][j] = q_1 * ... * q_j        E[i][j] = f * D[i-1][j-1] + q_j * E[i][j-1]
#   E[i][0] = 0                      D[i][j] = E[i][j] + p_i * D[i-1][j]

from libc.stdint cimport uint8_t

from dpk._matching.layouts cimport Bucket
from dpk._matching.schedule cimport IS_OPTIONAL
from dpk._rules.rule cimport FEWEST_LANES, Lanes, Rule, is_extreme
from dpk._support.numbers cimport Wide, lift, number, plus, times
from dpk._support.processor cimport widest


cdef inline bint _can_align(Bucket bucket, size_t fewest, size_t arity) noexcept nogil:
    return bucket.arity != 0 and arity != 0 and bucket.fewest <= arity and fewest <= bucket.arity


cdef inline number _skip(const number* kind, double decay, uint8_t traits) noexcept nogil:
    return lift(kind, decay if traits & IS_OPTIONAL else 0)


cdef inline void _absorb(
    const Lanes* at, number* state, Bucket bucket, size_t first, size_t lanes
) noexcept nogil:
    """Go from D[i-1] to D[i]. A node's number in the state is D[i][0], and its slots' the rest."""
    cdef double decay = at.rule.optional_decay
    cdef number p = _skip(state, decay, at.node.traits), old
    cdef number* diagonal = <number*>at.spare
    cdef number* e = diagonal + lanes
    cdef number* edge = state + bucket.first + first
    cdef number* d = state + at.node_count + bucket.first_slot + first
    cdef const number* f = <number*>at.values + bucket.first_slot + first
    cdef const uint8_t* traits = at.slot_traits + bucket.first_slot + first
    cdef size_t j, lane, slot
    if at.node.position == 0:
        for lane in range(lanes):
            e[lane] = edge[lane] = lift(state, 1)
        for j in range(bucket.arity):
            for lane in range(lanes):
                slot = j * bucket.lanes + lane
                d[slot] = e[lane] = times(e[lane], _skip(state, decay, traits[slot]))
    for lane in range(lanes):
        diagonal[lane], e[lane] = edge[lane], lift(state, 0)
        edge[lane] = times(p, diagonal[lane])
    for j in range(bucket.arity):
        for lane in range(lanes):
            slot = j * bucket.lanes + lane
            old = d[slot]
            e[lane] = plus(
                times(<number>f[slot], diagonal[lane]),
                times(_skip(state, decay, traits[slot]), e[lane]),
            )
            d[slot], diagonal[lane] = plus(e[lane], times(p, old)), old


cdef inline void absorb(const Lanes* at, number* state) noexcept nogil:
    cdef Bucket bucket
    cdef size_t b, lane
    for b in range(at.bucket_count):
        bucket = at.buckets[b]
        if not _can_align(bucket, at.node.parent_fewest, at.node.parent_arity):
            continue
        if bucket.lanes >= FEWEST_LANES:
            _absorb(at, state, bucket, 0, bucket.lanes)
        else:
            for lane in range(bucket.lanes):
                _absorb(at, state, bucket, lane, 1)


cdef inline void finish(const Lanes* at, number* state) noexcept nogil:
    cdef number lam = lift(state, at.rule.lam)
    cdef number* handed = <number*>at.handed
    cdef number* credits = <number*>at.credits
    cdef const number* last
    cdef Bucket bucket
    cdef size_t b, i
    for i in range(at.node_count):
        handed[i], credits[i] = lift(state, at.similarity[i]), lift(state, 0)
    for b in range(at.bucket_count):
        bucket = at.buckets[b]
        if _can_align(bucket, at.node.fewest, at.node.arity):
            last = state + at.node_count + bucket.first_slot + (bucket.arity - 1) * bucket.lanes
            for i in range(bucket.first, bucket.first + bucket.lanes):
                credits[i] = times(handed[i], times(lam, <number>last[i - bucket.first]))
                handed[i] = plus(handed[i], credits[i])


cdef inline void describe(Rule* rule) noexcept:
    rule.uses_chains = True
    rule.needs_wide |= is_extreme(rule.optional_decay)
    rule.absorb[0], rule.absorb[1] = widest(absorb[double]), <void*>absorb[Wide]
    rule.finish[0], rule.finish[1] = widest(finish[double]), <void*>finish[Wide]
