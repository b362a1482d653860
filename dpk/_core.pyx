"""The dynamic programme: C(n1, n2), filled bottom-up over matching nodes only.

One tree *walks*: its nodes come children first, and each visits the group of *target* nodes that
share its key. A visit finishes C for that pair from the sum that their children left in its cell,
and adds it to the parents' cell. How it does so is the kernel's rule, in ``_rules``.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, int64_t
from libc.stdlib cimport free, malloc

from dpk._matching.plans cimport LOW_LEVELS, STRIDE, Term
from dpk._rules cimport (
    descending_path, grammar_driven, partial_tree, route, spectrum, subset_tree, subtree,
)
from dpk._rules.rule cimport OneSum, SumPerTree, Visit, is_extreme, result_t
from dpk._support.containers cimport claim
from dpk._support.interrupt cimport refuse_memory, tick
from dpk._support.numbers cimport lift, narrow, number, plus, power, tabulate, times
from dpk._support.processor cimport keep_scalar, prefetch, prefetch_lines

cdef enum:
    SHORTCUT_VISITS = 40      # visits for each node, past which a rule's shortcut is faster


cdef struct Walk:
    const Rule* rule
    const Plan* walker
    Targets targets
    size_t hit_count
    void* space


ctypedef void (*Describe)(Rule*) noexcept
cdef vector[Describe] descriptions
cdef dict rule_numbers = {}


cdef int _register(str name, Describe describe) except -1:
    descriptions.push_back(describe)
    return rule_numbers.setdefault(name, len(rule_numbers))


# The list of rules. One that has a `visit` also has a line in `_walk_by_rule`.
cdef int DESCENDING_PATH = _register("descending_path", descending_path.describe)
cdef int SUBSET_TREE = _register("subset_tree", subset_tree.describe)
cdef int PARTIAL_TREE = _register("partial_tree", partial_tree.describe)
_register("subtree", subtree.describe)
_register("spectrum", spectrum.describe)
_register("route", route.describe)
_register("grammar_driven", grammar_driven.describe)


cdef inline int _walk_by_rule(Walk* walk, result_t* result, number* sums) except -1 nogil:
    """Each rule gets a walk of its own from the compiler, with its visit inlined."""
    if walk.rule.number == DESCENDING_PATH:
        return _walk[number, result_t](descending_path.visit[number, result_t], walk, sums, result)
    if walk.rule.number == SUBSET_TREE:
        return _walk[number, result_t](subset_tree.visit[number, result_t], walk, sums, result)
    if walk.rule.number == PARTIAL_TREE:
        return _walk[number, result_t](partial_tree.visit[number, result_t], walk, sums, result)
    return _refuse_unlisted()


cdef int _refuse_unlisted() except -1 with gil:
    raise NotImplementedError("this rule gives nodes keys, but is not in _walk_by_rule")


cdef int describe_rule(Rule* rule, str name) except -1:
    """Complete a rule of which only the parameters are set."""
    rule.number = rule_numbers[name]
    tabulate(&rule.lam_powers, rule.lam)
    rule.level_weights, rule.decay = rule.lam_powers, rule.lam
    rule.tile_nodes, rule.pairs_for_tiles = 20000, 18
    rule.needs_wide = is_extreme(rule.lam)
    descriptions[rule.number](rule)
    rule.narrow_walk_weight = narrow(rule.walk_weight)
    return 0


@cython.final
@cython.no_gc
cdef class Workspace:
    """One thread's scratch memory. A walk that was interrupted leaves it unusable."""

    def __dealloc__(self):
        free(self.scratch)

    cdef double* reserve(self, size_t doubles) except NULL nogil:
        # Not a vector: most of a large table of chains is never touched, and so costs no memory.
        if self.scratch_size <= doubles:
            free(self.scratch)
            self.scratch = <double*>malloc((doubles + 1) * sizeof(double))
            self.scratch_size = doubles + 1 if self.scratch != NULL else 0
            if self.scratch == NULL:
                refuse_memory("these trees are too large, or too wide for max_subsequence")
        return self.scratch


cdef inline int _walk(
    size_t (*visit)(const Visit*, number*, number*, result_t*, number*) noexcept nogil,
    Walk* walk, number* sums, result_t* result,
) except -1 nogil:
    cdef const Plan* walker = walk.walker
    cdef Targets targets = walk.targets
    cdef number* cells = <number*>(<Workspace>walk.space).cells.data()
    cdef const Hit* hits = (<Workspace>walk.space).hits.data()
    cdef number subtotal
    cdef size_t hit, start, work
    cdef Visit at
    at.rule, at.row_size, at.width = walk.rule, targets.size, targets.width
    at.lengths, at.spare = (<Workspace>walk.space).lengths, (<Workspace>walk.space).scratch
    at.chains = <number*>at.spare + at.lengths
    at.row_owners = (<Workspace>walk.space).owners.values.data()
    at.owners = at.row_owners + walker.row_count
    at.owner_floor = (<Workspace>walk.space).owner_floor
    for hit in range(walk.hit_count):
        at.node, start = walker.nodes[hits[hit].node], hits[hit].start
        at.node.parent_key = at.node.parent_key or UINT32_MAX
        at.targets, at.count = targets.nodes + start, hits[hit].stop - start
        subtotal = lift(sums, 0)
        work = visit(
            &at, cells + at.node.row * targets.size + start,
            cells + at.node.parent_row * targets.size, result,
            sums if result_t is SumPerTree else &subtotal,
        )
        if result_t is not SumPerTree:
            sums[0] = plus(sums[0], subtotal)
        tick(&(<Workspace>walk.space).work, work)
    return 0


cdef inline int _begin_walk(
    const Rule* rule, const Plan* walker, Targets targets, Workspace space, size_t number_size
) except -1 nogil:
    cdef size_t cells = walker.row_count * targets.size, doubles = number_size // sizeof(double)
    if space.cells.size() < cells * doubles:
        space.cells.resize(cells * doubles)
    if rule.uses_chains:
        space.lengths = 1
        if rule.longest != UINT32_MAX:
            space.lengths = min(rule.longest - 1, walker.head.width, targets.width)
        space.owner_floor = claim(&space.owners, walker.row_count + cells, walker.head.size)
        space.reserve((cells + 1) * space.lengths * doubles)
    return 0


cdef int walk_tile(
    const Rule* rule, const Plan* walker, Targets targets, size_t hit_count, bint is_first_stage,
    Workspace space, double* sums,
) except -1 nogil:
    """Visit the hits in the workspace, crediting each match to the sum of the target's tree."""
    cdef Walk walk = Walk(rule, walker, targets, hit_count, <void*>space)
    if is_first_stage:
        _begin_walk(rule, walker, targets, space, sizeof(double))
    return _walk_by_rule(&walk, <SumPerTree*>NULL, sums)


cdef inline int _mark(const Plan* plan, size_t keys, Workspace space) except -1 nogil:
    """Keys are small integers, so marking the target's in an array matches without a branch."""
    prefetch_lines(plan, 28)
    space.marked_plan = 0
    cdef uint32_t floor = claim(&space.marks, keys, plan.highest_mark)
    cdef uint32_t* marks = space.marks.values.data()
    cdef const Term* terms = plan.terms
    cdef const uint32_t* group_keys = plan.group_keys
    cdef size_t i, term_count = plan.term_count, group_count = plan.group_count
    for i in range(term_count):
        marks[terms[i].key] = floor + terms[i].count
    for i in range(group_count):
        marks[group_keys[i]] = floor + <uint32_t>i + 1
    space.marked_plan, space.mark_floor = plan.serial, floor
    return 0


cdef inline uint64_t _matches(Term term, const uint32_t* marks, uint32_t floor) noexcept nogil:
    return <uint64_t>(max(marks[term.key], floor) - floor) * term.count


cdef inline number _counted(
    const number* kind, const Rule* rule, const Plan* walker, const uint32_t* marks, uint32_t floor
) noexcept nogil:
    cdef const Term* terms = walker.terms
    cdef number total = lift(kind, 0), weight
    cdef uint64_t matches
    cdef size_t end, j, i = 0
    cdef uint32_t level
    for level in range(LOW_LEVELS):
        matches, end = 0, walker.level_ends[level]
        while i < end:
            for j in range(STRIDE):
                matches += _matches(terms[i + j], marks, floor)
            keep_scalar()
            i += STRIDE
        weight = power(kind, &rule.level_weights, level)
        total = plus(total, times(weight, lift(kind, <double><int64_t>matches)))
    for i in range(i, walker.term_count):
        if marks[terms[i].key] > floor:    # which is rare for larger fragments
            weight = power(kind, &rule.level_weights, walker.levels[i])
            matches = _matches(terms[i], marks, floor)
            total = plus(total, times(weight, lift(kind, <double><int64_t>matches)))
    return total


cdef inline int _pair(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space,
    result_t* result, number* value,
) except -1 nogil:
    cdef size_t keys = max(target.highest_key, walker.highest_key) + 1
    if space.hits.size() < walker.node_count + STRIDE:
        space.hits.resize(walker.node_count + STRIDE)
    if space.marked_plan != target.serial or space.marks.values.size() < keys:
        _mark(target, keys, space)

    cdef const uint32_t* marks = space.marks.values.data()
    cdef const uint32_t* step_keys = walker.step_keys
    cdef Hit* hits = space.hits.data()
    cdef uint32_t floor = space.mark_floor
    cdef size_t j, i = 0, hit_count = 0, steps = walker.node_count
    while i < steps:
        for j in range(STRIDE):
            hits[hit_count].node = <uint32_t>(i + j)
            hit_count += marks[step_keys[i + j]] > floor
        i += STRIDE
    value[0] = _counted(value, rule, walker, marks, floor)
    if not hit_count:
        return 0

    cdef const uint32_t* group
    cdef size_t visits = 0
    for i in range(hit_count):
        group = target.group_starts + (marks[step_keys[hits[i].node]] - floor - 1)
        hits[i] = Hit(walker.step_nodes[hits[i].node], group[0], group[1])
        visits += group[1] - group[0]
        prefetch(walker.nodes + hits[i].node)
        prefetch(target.nodes + group[0])
    cdef Targets targets = Targets(target.nodes, target.head.size, target.head.width)
    cdef Walk walk = Walk(rule, walker, targets, hit_count, <void*>space)
    cdef number walked = lift(value, 0)
    cdef Wide whole
    if result_t is not Cells and rule.shortcut != NULL and (
        visits > SHORTCUT_VISITS * <size_t>(target.head.size + walker.head.size + 8192)
    ):
        rule.shortcut(rule, target.head.tree, walker.head.tree, &whole)
        if number is double:
            value[0] = narrow(whole)
        else:
            value[0] = whole
        return 0
    _begin_walk(rule, walker, targets, space, sizeof(number))
    _walk_by_rule(&walk, result, &walked)
    if result_t is Cells:
        value[0] = walked
    elif number is double:
        value[0] += rule.narrow_walk_weight * walked
    else:
        value[0] = plus(value[0], times(rule.walk_weight, walked))
    return 0


cdef double pair_value(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space
) except? -1 nogil:
    """Return K in doubles: infinity or NaN if it overflows."""
    cdef double value
    _pair(rule, target, walker, space, <OneSum*>NULL, &value)
    return value


cdef int wide_pair_value(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space, Cells* cells,
    Wide* value,
) except -1 nogil:
    """Find K with a wide exponent. Complete plans, and only they, need `cells`."""
    if cells == NULL:
        return _pair(rule, target, walker, space, <OneSum*>NULL, value)
    return _pair(rule, target, walker, space, cells, value)
