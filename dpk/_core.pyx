"""The dynamic programme: C(n1, n2), filled bottom-up over matching nodes only.

One tree *walks*: its nodes come children first, and each visits the group of target nodes that
share its key. A visit finishes C for that pair from the sum that their children left in its cell,
and adds it to the parents' cell. Reading a cell clears it, so the table is never wiped.

Matches whose part of K is a constant are not visited but counted, from histograms.

References
----------
Lin et al. 2014, Descending-Path Convolution Kernel for Syntactic Structures (DPK).
Collins and Duffy 2001, Convolution Kernels for Natural Language (SST).
Moschitti 2006, Efficient Convolution Kernels for Dependency and Constituent Syntactic Trees (PTK).
"""

cimport cython
from libc.stdint cimport UINT32_MAX, int64_t
from libc.stdlib cimport free, malloc

from dpk._support.containers cimport claim
from dpk._support.numbers cimport inverse, lift, narrow, number, only_if, plus, times
from dpk._matching.plans cimport IS_LAST_CHILD, IS_WORD
from dpk._support.processor cimport prefetch
from dpk._support.interrupt cimport tick


# Tags that select a rule, and a place for its results, when the walk is compiled.
cdef struct Descending:
    char unused
cdef struct Subset:
    char unused
cdef struct Identical:
    char unused
cdef struct Partial:
    char unused
cdef struct CappedPartial:
    char unused

ctypedef fused rule_t:
    Descending
    Subset
    Identical
    Partial
    CappedPartial

cdef struct OneSum:
    char unused
cdef struct SumPerTree:
    char unused
cdef struct Table:
    double* cells
    Wide scale

ctypedef fused result_t:
    OneSum
    SumPerTree
    Table


@cython.final
@cython.no_gc
cdef class Workspace:
    """One thread's scratch memory. A walk that was interrupted leaves it unusable."""

    def __dealloc__(self):
        free(self.chains)


cdef inline number _power(const number* _kind, const Rule* rule, uint32_t exponent) noexcept nogil:
    cdef const number* digits
    if number is double:
        digits = &rule.powers.narrow[0][0]
    else:
        digits = &rule.powers.wide[0][0]
    if exponent < POWER_COUNT:
        return <number>digits[exponent]
    return times(
        times(<number>digits[exponent % POWER_COUNT],
              <number>digits[POWER_COUNT + (exponent >> POWER_BITS) % POWER_COUNT]),
        <number>digits[2 * POWER_COUNT + (exponent >> 2 * POWER_BITS)],
    )


cdef struct Chains:
    # PTK's state for the children of one walking parent. A target's chain is the weight of the
    # subsequences that end at it and at a child already visited. Each is held over lam ** (that
    # child's position), so that one factor fades them all.
    void* weights       # by target, then by length
    uint32_t* owners    # by target: the walking parent that last wrote there
    uint32_t owner
    uint32_t reached    # the target up to which `reach` is summed
    size_t lengths


cdef inline void _start_subsequences(
    Chains* chains, const Node* other, number weight
) noexcept nogil:
    cdef number* weights = <number*>chains.weights + other.sibling * chains.lengths
    cdef size_t length
    for length in range(chains.lengths):
        weights[length] = lift(&weight, 0) if length else weight
    chains.owners[other.sibling] = chains.owner


cdef inline number _extend_subsequences(
    const rule_t* _tag, Chains* chains, number* reach, const Node* other, number common,
    number lam, number fade, number boost,
) noexcept nogil:
    """PTK: return the weight of all pairs of child subsequences that end at these two children.

    `reach` sums the chains to the left, and carries over from one sibling to the next, so a pair
    of parents costs rho^2. A cap needs a chain for each length: Moschitti's rho^3 recursion.
    """
    cdef number earlier, longer, ending = common, total = common
    cdef number* weights = <number*>chains.weights
    cdef size_t length, target = chains.reached, last = other.sibling
    if last - target >= other.position:
        target = last - other.position
        for length in range(chains.lengths):
            reach[length] = lift(reach, 0)
    while target < last:
        for length in range(chains.lengths):
            earlier = only_if(
                chains.owners[target] == chains.owner, weights[target * chains.lengths + length]
            )
            reach[length] = plus(times(reach[length], lam), earlier)
        target += 1
    weights += last * chains.lengths
    for length in range(chains.lengths):
        earlier = only_if(chains.owners[last] == chains.owner, weights[length])
        longer = times(common, times(fade, reach[length]))
        total = plus(total, longer)
        weights[length] = plus(earlier, times(boost, total if rule_t is Partial else ending))
        ending = longer
        reach[length] = plus(times(reach[length], lam), earlier)
    chains.owners[last], chains.reached = chains.owner, other.sibling + 1
    return total


cdef inline int _walk(
    const rule_t* tag, result_t* result, const Rule* rule, const Plan* walker, Targets targets,
    size_t hit_count, Workspace space, number* sums,
) except -1 nogil:
    cdef number zero = lift(sums, 0), one = lift(sums, 1)
    cdef number lam = lift(sums, rule.weights.lam), mu = lift(sums, rule.weights.mu)
    cdef number lam_squared = times(lam, lam)
    cdef number of_words = times(times(mu, lam_squared), lift(sums, rule.weights.terminal_factor))
    cdef number below, common, credit, subtotal, fade, boost, only_reach = zero
    cdef number* cells = <number*>space.cells.data()
    cdef number* own
    cdef number* above
    cdef number* reach = &only_reach
    cdef const Hit* hits = space.hits.data()
    cdef const Node* other
    cdef Node node, target
    cdef Chains chains
    cdef uint32_t* row_owners = space.owners.values.data()
    cdef size_t hit, row, visits
    cdef bint feeds_parents, extends
    if rule_t is Partial:
        chains.lengths = 1
    elif rule_t is CappedPartial:
        chains.lengths = space.lengths
        reach = <number*>space.chains + walker.row_count * targets.size * chains.lengths

    for hit in range(hit_count):
        node, other = walker.nodes[hits[hit].node], targets.nodes + hits[hit].group
        row = node.parent_row * targets.size
        own, above = cells + node.row * targets.size + hits[hit].group, cells + row
        if not node.parent_key:
            node.parent_key = UINT32_MAX
        if rule_t is Partial or rule_t is CappedPartial:
            chains.weights = <number*>space.chains + row * chains.lengths
            chains.owners = row_owners + walker.row_count + row
            chains.owner, chains.reached = space.owner_floor + 1 + node.sibling - node.position, 0
            # Only a match of an earlier sibling can have left a subsequence to extend.
            extends = row_owners[node.parent_row] == chains.owner
            row_owners[node.parent_row] = chains.owner
            fade = _power(sums, rule, node.position - extends)
            boost = inverse(_power(sums, rule, node.position))
        subtotal = zero
        while True:
            target = other[0]    # read whole before any store, which later loads would wait for
            # The parents' cell is read, and so cleared, only if they match in their turn.
            feeds_parents = target.parent_key == node.parent_key
            if rule_t is Identical:
                credit = common = _power(sums, rule, node.position)
            else:
                below, own[0] = own[0], zero
            if rule_t is Descending:
                credit = common = plus(one, times(lam, below))
                above[target.parent] = plus(above[target.parent], only_if(feeds_parents, common))
            elif rule_t is Subset:
                # A cell holds the product of (1 + C), less 1, so that it starts at 0.
                credit = common = times(lam, plus(one, below))
                if feeds_parents and target.position == node.position and not node.traits & IS_WORD:
                    below = above[target.parent]
                    above[target.parent] = plus(below, times(common, plus(one, below)))
            elif rule_t is Partial or rule_t is CappedPartial:
                common = times(mu, plus(lam_squared, below))
                if (node.traits | target.traits) & IS_WORD:
                    common = of_words
                credit = common
                if extends:
                    credit = _extend_subsequences(
                        tag, &chains, reach, &target, common, lam, fade, boost
                    )
                elif not node.traits & IS_LAST_CHILD:
                    _start_subsequences(&chains, &target, times(boost, common))
                above[target.parent] = plus(above[target.parent], only_if(feeds_parents, credit))

            if result_t is OneSum:
                subtotal = plus(subtotal, credit)
            elif result_t is SumPerTree:
                sums[target.origin] = plus(sums[target.origin], credit)
            elif number is Wide:
                if not (rule_t is Descending and node.traits & IS_WORD):
                    result.cells[node.origin * targets.size + target.origin] = narrow(
                        times(common, result.scale)
                    )
            if target.ends_group:
                break
            other, own = other + 1, own + 1
        if result_t is OneSum:
            sums[0] = plus(sums[0], subtotal)
        visits = other + 1 - (targets.nodes + hits[hit].group)
        if rule_t is Partial or rule_t is CappedPartial:
            # Each visit may also have passed over all of its target's siblings.
            visits = min(visits * targets.width, targets.size) * chains.lengths + visits
        tick(&space.work, visits)
    return 0


cdef inline int _walk_by_rule(
    result_t* result, const Rule* rule, const Plan* walker, Targets targets, size_t hit_count,
    Workspace space, number* sums,
) except -1 nogil:
    if rule.family == DESCENDING_PATH:
        return _walk(<const Descending*>NULL, result, rule, walker, targets, hit_count, space, sums)
    if rule.family == SUBSET_TREE:
        return _walk(<const Subset*>NULL, result, rule, walker, targets, hit_count, space, sums)
    if rule.family == SUBTREE:
        return _walk(<const Identical*>NULL, result, rule, walker, targets, hit_count, space, sums)
    if not rule.weights.max_subsequence:
        return _walk(<const Partial*>NULL, result, rule, walker, targets, hit_count, space, sums)
    return _walk(<const CappedPartial*>NULL, result, rule, walker, targets, hit_count, space, sums)


cdef int counted_levels(const Rule* rule) noexcept nogil:
    """Return how many of a plan's histograms the rule needs."""
    if rule.family == PARTIAL_TREE:
        return 1 if rule.weights.terminal_factor == 1 else 2
    return 2 if rule.family == DESCENDING_PATH else 0


cdef inline number _with_counted(
    const Rule* rule, uint64_t first, uint64_t second, number walked
) noexcept nogil:
    """Return K, from the walk's sum and the matches counted at the two levels."""
    cdef number lam = lift(&walked, rule.weights.lam)
    cdef number with_words, counted = lift(&walked, <double><int64_t>second)
    if rule.family == DESCENDING_PATH:
        # Paths of no edge and of one; each visit found the paths below two shared edges.
        walked = times(lam, plus(counted, times(lam, walked)))
        return plus(lift(&walked, <double><int64_t>first), walked)
    if rule.family == PARTIAL_TREE:
        # Every label match has mu * lam^2; the second level counts those between non-words.
        with_words = lift(&walked, <double><int64_t>(first - second))
        counted = plus(counted, times(with_words, lift(&walked, rule.weights.terminal_factor)))
        return times(lift(&walked, rule.weights.mu), plus(times(times(lam, lam), counted), walked))
    return walked


cdef void add_counted(
    const Rule* rule, const uint64_t* first, const uint64_t* second, size_t count, double* sums
) noexcept nogil:
    cdef size_t i
    for i in range(count):
        sums[i] = _with_counted(rule, first[i], second[i], sums[i])


cdef int _grow_chains(Workspace space, size_t doubles) except -1 nogil:
    # Not a vector: most of a large table of chains is never touched, and so costs no memory.
    free(space.chains)
    space.chains = <double*>malloc(doubles * sizeof(double))
    space.chain_capacity = doubles if space.chains != NULL else 0
    if space.chains == NULL:
        raise MemoryError("these trees are too wide for this max_subsequence; lower or remove it")
    return 0


cdef int begin_walk(
    const Rule* rule, const Plan* walker, Targets targets, Workspace space, size_t number_size
) except -1 nogil:
    cdef size_t cells = walker.row_count * targets.size, doubles = number_size // sizeof(double)
    if space.cells.size() < cells * doubles:
        space.cells.resize(cells * doubles)
    if space.hits.size() <= walker.node_count:
        space.hits.resize(walker.node_count + 1)
    if rule.family == PARTIAL_TREE:
        space.lengths = 1
        if rule.weights.max_subsequence:
            space.lengths = min(rule.weights.max_subsequence - 1, walker.width, targets.width)
        space.owner_floor = claim(&space.owners, walker.row_count + cells, walker.size)
        if space.chain_capacity <= (cells + 1) * space.lengths * doubles:
            _grow_chains(space, (cells + 1) * space.lengths * doubles + 1)
    return 0


cdef int walk_tile(
    const Rule* rule, const Plan* walker, Targets targets, size_t hit_count, Workspace space,
    double* sums,
) except -1 nogil:
    """Visit the hits in the workspace, crediting each match to the sum of the target's tree."""
    return _walk_by_rule(<SumPerTree*>NULL, rule, walker, targets, hit_count, space, sums)


cdef inline uint64_t _count_matches(
    const Plan* plan, size_t start, size_t stop, const uint32_t* marks, uint32_t floor
) noexcept nogil:
    cdef uint64_t matches = 0
    cdef size_t i
    for i in range(start, stop):
        matches += <uint64_t>(max(marks[plan.keys[i]], floor) - floor) * plan.values[i]
    return matches


cdef inline int _pair(
    result_t* result, const Rule* rule, const Plan* walker, const Plan* target, Workspace space,
    size_t key_count, number* value,
) except -1 nogil:
    cdef Targets targets = Targets(target.nodes, target.size, target.width)
    begin_walk(rule, walker, targets, space, sizeof(number))

    # Keys are small integers, so marking the target's in an array matches without a branch.
    cdef uint32_t mark, floor = claim(&space.marks, key_count, target.size)
    cdef uint32_t* marks = space.marks.values.data()
    cdef const uint32_t* keys = target.keys
    cdef const uint32_t* values = target.values
    cdef size_t i, hit_count = 0, count = target.key_count
    for i in range(count):
        marks[keys[i]] = floor + values[i]

    cdef Hit* hits = space.hits.data()
    keys, values, count = walker.step_keys, walker.step_nodes, walker.node_count
    for i in range(count):
        mark = marks[keys[i]]
        hits[hit_count] = Hit(values[i], mark - floor - 1)
        hit_count += mark > floor

    for i in range(hit_count):
        prefetch(&walker.nodes[hits[i].node])
        prefetch(&target.nodes[hits[i].group])

    cdef uint64_t first = _count_matches(walker, 0, walker.level_ends[0], marks, floor), second = 0
    if counted_levels(rule) == 2:
        second = _count_matches(walker, walker.level_ends[0], walker.level_ends[1], marks, floor)
    cdef number walked = lift(value, 0)
    _walk_by_rule(result, rule, walker, targets, hit_count, space, &walked)
    value[0] = _with_counted(rule, first, second, walked)
    return 0


cdef double pair_value(
    const Rule* rule, const Plan* a, const Plan* b, Workspace space, size_t key_count
) except? -1 nogil:
    """Return K in doubles: infinity or NaN if it overflows. All keys are below `key_count`."""
    cdef double value
    # Marking costs less than walking, so the smaller tree walks.
    cdef bint swap = a.size > b.size
    _pair(<OneSum*>NULL, rule, b if swap else a, a if swap else b, space, key_count, &value)
    return value


cdef int wide_pair_value(
    const Rule* rule, const Plan* a, const Plan* b, Workspace space, size_t key_count, Wide* value
) except -1 nogil:
    return _pair(<OneSum*>NULL, rule, a, b, space, key_count, value)


cdef int fill_table(
    const Rule* rule, const Plan* a, const Plan* b, Workspace space, size_t key_count,
    double* table, Wide scale,
) except -1 nogil:
    """Write C * scale for every visited pair; the plans must be of a scheme that counts nothing."""
    cdef Table result = Table(table, scale)
    cdef Wide unused
    return _pair(&result, rule, a, b, space, key_count, &unused)
