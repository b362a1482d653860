# The partial tree kernel of Moschitti (ECML 2006).
#
#   K(T1, T2) = the sum of C(n1, n2) over all pairs of nodes
#   C(n1, n2) = 0                                     if the labels differ
#   C(n1, n2) = mu * lam^2 * terminal_factor          if either is a word
#   C(n1, n2) = mu * (lam^2 + S)
#   S = the sum, over pairs of equally long subsequences of children, of
#       lam ** (the children skipped inside both) * the product of their C
#
# `longest` is max_subsequence. The code counts the mu * lam^2 of every pair of equal labels, but
# for the placeholder of `without_words`. A pair has more only if it has children with equal labels,
# so only such children are visited. Each is credited with the subsequences that end at it.
#
# Smoothed, as by Croce, Moschitti and Basili (EMNLP 2011), C is the similarity s times the above.
# That is `absorb` and `finish`; a test holds them equal to `visit`.

from libc.math cimport sqrt
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t

from dpk._matching.census cimport ABOVE, CHILD, LABEL, POSITION, Census, atom, join, tally
from dpk._matching.layouts cimport Bucket
from dpk._matching.plans cimport Node
from dpk._matching.schedule cimport IS_HIDDEN, IS_LEAF
from dpk._rules.growing cimport Growth, Sprout, graft, keep_fresh, offer, seed
from dpk._rules.rule cimport (
    FEWEST_LANES, Chains, Lanes, Rule, Visit, is_extreme, open_chains, pass_up, record, result_t,
    visit_with_chains,
)
from dpk._support.numbers cimport (
    Wide, inverse, lift, number, only_if, plus, power, set_power, times, widen,
)
from dpk._support.processor cimport widest
from dpk._trees.tree cimport HIDDEN_WORD, Flat

cdef enum:
    # The levels of the counted keys.
    ANY_NODES = 0
    NON_WORDS = 1
    # Their table of weights also holds C for two nodes with no matching children.
    BARE_NON_WORDS = 2
    BARE_WITH_WORD = 3


cdef inline number _extend(
    Chains* chains, number* reach, size_t* reached, const Node* target, number common,
    number lam, number fade, number boost, size_t lengths, bint is_capped,
) noexcept nogil:
    """Return the weight of all pairs of subsequences that end at these two children.

    A target's chain is the weight of those that end at it and at an earlier walking child. It is
    held over lam ** (that child's position), so that one factor, `fade`, decays them all.
    `reach` sums the chains to the left and carries over from one sibling to the next, so a pair of
    parents costs rho^2. A cap needs a chain for each length: Moschitti's rho^3 recursion.
    """
    cdef number earlier, longer, ending = common, total = common
    cdef number* weights = <number*>chains.weights
    cdef size_t length, left = reached[0], last = target.sibling
    if last - left >= target.position:    # the last target had another parent
        left = last - target.position
        for length in range(lengths):
            reach[length] = lift(reach, 0)
    while left < last:
        for length in range(lengths):
            earlier = only_if(chains.owners[left] == chains.owner, weights[left * lengths + length])
            reach[length] = plus(times(reach[length], lam), earlier)
        left += 1
    weights += last * lengths
    for length in range(lengths):
        longer = times(common, times(fade, reach[length]))
        total = plus(total, longer)
        if chains.goes_on:
            earlier = only_if(chains.owners[last] == chains.owner, weights[length])
            weights[length] = plus(earlier, times(boost, ending if is_capped else total))
            reach[length], ending = plus(times(reach[length], lam), earlier), longer
    if chains.goes_on:
        chains.owners[last] = chains.owner
    reached[0] = last + chains.goes_on
    return total


cdef inline void _visit(
    const Visit* at, Chains chains, number* own, number* above, result_t* result, number* sums,
    bint is_capped,
) noexcept nogil:
    cdef const Rule* rule = at.rule
    cdef size_t i, length, reached = 0, lengths = at.lengths if is_capped else 1
    cdef number zero = lift(own, 0), lam = lift(own, rule.lam), mu = lift(own, rule.mu)
    cdef number fade = power(own, &rule.lam_powers, at.node.position - chains.has_begun)
    cdef number boost = inverse(power(own, &rule.lam_powers, at.node.position))
    cdef number below, common, ending, only_reach = zero
    cdef number* reach = <number*>at.spare if is_capped else &only_reach
    cdef number* weights
    cdef Node target
    cdef number bare[2]    # by whether the target is a word
    bare[0] = power(own, &rule.level_weights, BARE_NON_WORDS + (at.node.traits & IS_LEAF))
    bare[1] = power(own, &rule.level_weights, BARE_WITH_WORD)
    for i in range(at.count):
        target = at.targets[i]
        below = times(mu, own[i])
        ending = common = plus(bare[target.traits & IS_LEAF], below)
        if chains.has_begun:
            ending = _extend(
                &chains, reach, &reached, &target, common, lam, fade, boost, lengths, is_capped
            )
        elif chains.goes_on:
            weights = <number*>chains.weights + target.sibling * lengths
            for length in range(lengths):
                weights[length] = zero if length else times(boost, common)
            chains.owners[target.sibling] = chains.owner
        pass_up(own + i, above, at, &target, ending)
        record(result, sums, at, &target, below if at.node.traits & IS_HIDDEN else common, ending)


cdef inline void _visit_uncapped(
    const Visit* at, Chains chains, number* own, number* above, result_t* result, number* sums
) noexcept nogil:
    _visit(at, chains, own, above, result, sums, False)


cdef inline size_t visit(
    const Visit* at, number* own, number* above, result_t* result, number* sums
) noexcept nogil:
    if at.rule.longest == UINT32_MAX:
        visit_with_chains[number, result_t](
            _visit_uncapped[number, result_t], at, own, above, result, sums
        )
    else:
        _visit(at, open_chains(at, own), own, above, result, sums, True)
    # Each visit may also have passed over all of its target's siblings.
    return min(at.count * at.width, at.row_size) * at.lengths + at.count


cdef inline void _absorb(
    const Lanes* at, number* state, Bucket bucket, size_t length, size_t first, size_t lanes
) noexcept nogil:
    """The recursion of `_extend`, for some lanes at once. Without a cap one chain feeds itself."""
    cdef number lam = lift(state, at.rule.lam), earlier, ending
    cdef number alone = lift(state, length == 0)
    cdef number goes_on = lift(state, length > 0 or not at.is_capped)
    cdef number* reach = <number*>at.spare
    cdef number* sums = state + bucket.first + first
    cdef number* chains = state + at.node_count + length * at.slot_count + bucket.first_slot + first
    cdef const number* shorter = chains - at.slot_count if length else chains
    cdef const number* children = <number*>at.values + bucket.first_slot + first
    cdef size_t j, lane, slot
    cdef bint is_last = at.node.position + 1 == at.node.parent_arity
    if at.node.position == 0:    # there is no chain to extend yet
        for j in range(0 if length else bucket.arity):
            for lane in range(lanes):
                slot = j * bucket.lanes + lane
                chains[slot] = ending = <number>children[slot]
                sums[lane] = plus(sums[lane], ending)
        return
    for lane in range(lanes):
        reach[lane] = lift(state, 0)
    for j in range(bucket.arity):
        for lane in range(lanes):
            slot = j * bucket.lanes + lane
            earlier = <number>shorter[slot]
            ending = times(<number>children[slot], plus(alone, times(goes_on, reach[lane])))
            reach[lane] = plus(times(reach[lane], lam), earlier)
            if not is_last:
                chains[slot] = plus(times(chains[slot], lam), ending)
            sums[lane] = plus(sums[lane], ending)


cdef inline void absorb(const Lanes* at, number* state) noexcept nogil:
    cdef Bucket bucket
    cdef size_t length, b, lane
    for length in reversed(range(at.lengths)):    # so that each reads the shorter before it changes
        for b in range(at.buckets[0].arity == 0, at.bucket_count):
            bucket = at.buckets[b]
            if bucket.lanes >= FEWEST_LANES:
                _absorb(at, state, bucket, length, 0, bucket.lanes)
            else:
                for lane in range(bucket.lanes):
                    _absorb(at, state, bucket, length, lane, 1)


cdef inline void finish(const Lanes* at, number* state) noexcept nogil:
    cdef number lam = lift(state, at.rule.lam), mu = lift(state, at.rule.mu), below
    cdef number of_labels = times(mu, times(lam, lam))
    cdef number of_words = times(of_labels, lift(state, at.rule.terminal_factor))
    cdef number* handed = <number*>at.handed
    cdef number* credits = <number*>at.credits
    cdef const double* s = at.similarity
    cdef number counts = lift(state, not at.node.traits & IS_HIDDEN)
    cdef size_t i, words = at.buckets[0].lanes if at.buckets[0].arity == 0 else 0
    if at.node.traits & IS_LEAF:
        words = at.node_count
    for i in range(words):
        handed[i] = times(lift(state, s[i]), of_words)
        credits[i] = times(handed[i], counts)
    for i in range(words, at.node_count):
        below = times(mu, state[i])
        handed[i] = times(lift(state, s[i]), plus(of_labels, below))
        credits[i] = times(lift(state, s[i]), plus(times(of_labels, counts), below))


cdef inline int list_fragments(
    const Rule* rule, const Flat* tree, Census* census, uint32_t max_size
) except -1 nogil:
    """A fragment's share has lam for each skipped child and for each of its own leaves."""
    cdef Growth growth
    cdef Sprout sprout
    cdef int32_t node, child
    cdef double bare
    cdef size_t i
    growth.max_size = max_size
    growth.offers.resize(tree.size)
    for node in reversed(range(tree.size if max_size else 0)):
        seed(&growth, atom(census, LABEL, tree.labels[node]))
        bare = rule.lam * (sqrt(rule.terminal_factor) if tree.spans[node] == 1 else 1)
        growth.growing[0].share = bare
        if tree.labels[node] != HIDDEN_WORD:
            tally(census, growth.growing[0].piece, node, 1, 1, bare)
        child = node + 1
        while child < node + tree.spans[node]:
            graft(&growth, census, CHILD, child, rule.longest)
            for sprout in growth.fresh:
                tally(census, sprout.piece, node, sprout.size, sprout.count, sprout.share)
            for i in range(1, growth.growing.size()):
                growth.growing[i].faded *= rule.lam
            keep_fresh(&growth, census)
            child += tree.spans[child]
        offer(&growth, node, UINT32_MAX)
    return 0


cdef inline int find_keys(
    const Rule* rule, const Flat* tree, Census* census, uint32_t* keys, bint is_complete
) except -1 nogil:
    cdef int32_t node
    cdef uint32_t as_non_word
    for node in range(tree.size):
        keys[node] = atom(census, LABEL, tree.labels[node])
    for node in reversed(range(0 if is_complete else tree.size)):
        if tree.labels[node] != HIDDEN_WORD:
            tally(census, keys[node], node, ANY_NODES, 1, 1)
            if rule.variant and tree.spans[node] > 1:
                as_non_word = join(census, ABOVE, atom(census, POSITION, 0), keys[node])
                tally(census, as_non_word, node, NON_WORDS, 1, 1)
        keys[node] = join(census, ABOVE, keys[node], keys[tree.parents[node]]) if node else 0
    return 0


cdef inline void describe(Rule* rule) noexcept:
    cdef Wide of_labels = times(widen(rule.mu), rule.lam_powers.wide[0][2])
    cdef double factor = rule.terminal_factor
    rule.list_fragments, rule.find_keys = list_fragments, find_keys
    rule.walk_weight, rule.decay = widen(rule.mu), rule.mu
    rule.uses_chains, rule.tile_nodes, rule.pairs_for_tiles = True, 8192, 4
    # Every pair of labels is counted as if one were a word, and pairs of non-words make that up.
    set_power(&rule.level_weights, 0, ANY_NODES, times(of_labels, widen(factor)))
    set_power(&rule.level_weights, 0, NON_WORDS, times(of_labels, widen(1 - factor)))
    set_power(&rule.level_weights, 0, BARE_NON_WORDS, of_labels)
    set_power(&rule.level_weights, 0, BARE_WITH_WORD, times(of_labels, widen(factor)))
    rule.variant, rule.may_pass_one = factor != 1, factor > 1
    rule.is_complete = factor > 100    # or those two would cancel, and take precision with them
    rule.needs_wide |= is_extreme(rule.mu) or is_extreme(factor)
    rule.absorb[0], rule.absorb[1] = widest(absorb[double]), <void*>absorb[Wide]
    rule.finish[0], rule.finish[1] = widest(finish[double]), <void*>finish[Wide]
