"""The dynamic programme: C(n1, n2), filled bottom-up over matching nodes only.

One tree *walks*: its nodes come children first, and each visits the group of *target* nodes that
share its key. A visit finishes C for that pair from the sum that their children left in its cell,
and adds it to the parents' cell. How it does so is the kernel's rule, in ``_rules``.
"""

cimport cython
from libc.stdint cimport UINT32_MAX
from libc.stdlib cimport free, malloc

from dpk._matching.plans cimport COUNTED_AT_ONCE, Term
from dpk._rules cimport descending_path, partial_tree, subset_tree, subtree
from dpk._rules.rule cimport OneSum, SumPerTree, Visit, is_extreme, result_t
from dpk._support.containers cimport claim
from dpk._support.interrupt cimport tick
from dpk._support.numbers cimport lift, narrow, number, plus, power, tabulate, times, widen
from dpk._support.processor cimport prefetch

cdef enum:
    TERMS_A_STAGE = 256       # long sums go in stages, to bound their rounding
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


cdef inline int _walk_by_rule(Walk* walk, result_t* result, number* sums) except -1 nogil:
    """Each rule gets a walk of its own from the compiler, with its visit inlined."""
    if walk.rule.number == DESCENDING_PATH:
        return _walk[number, result_t](descending_path.visit[number, result_t], walk, sums, result)
    if walk.rule.number == SUBSET_TREE:
        return _walk[number, result_t](subset_tree.visit[number, result_t], walk, sums, result)
    if walk.rule.number == PARTIAL_TREE:
        return _walk[number, result_t](partial_tree.visit[number, result_t], walk, sums, result)
    raise NotImplementedError("this rule gives nodes keys, but is not in _walk_by_rule")


cdef int describe_rule(Rule* rule, str name) except -1:
    """Complete a rule of which only the parameters are set."""
    rule.number = rule_numbers[name]
    tabulate(&rule.lam_powers, rule.lam)
    rule.level_weights, rule.decay, rule.tile_nodes = rule.lam_powers, rule.lam, 32768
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
                with gil:
                    raise MemoryError("these trees are too large, or too wide for max_subsequence")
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
    at.owners, at.owner_floor = at.row_owners + walker.row_count, (<Workspace>walk.space).owner_floor
    for hit in range(walk.hit_count):
        at.node = walker.nodes[walker.step_nodes[hits[hit].step]]
        at.node.parent_key = at.node.parent_key or UINT32_MAX
        start = targets.group_starts[hits[hit].group - 1]
        at.targets, at.count = targets.nodes + start, targets.group_starts[hits[hit].group] - start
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


cdef int begin_walk(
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
    const Rule* rule, const Plan* walker, Targets targets, size_t hit_count, Workspace space,
    double* sums,
) except -1 nogil:
    """Visit the hits in the workspace, crediting each match to the sum of the target's tree."""
    cdef Walk walk = Walk(rule, walker, targets, hit_count, <void*>space)
    return _walk_by_rule(&walk, <SumPerTree*>NULL, sums)


cdef int _mark(const Rule* rule, uint64_t weights, const Plan* plan, Workspace space) except -1 nogil:
    """Keys are small integers, so marking the target's in an array matches without a branch."""
    cdef size_t i, terms = plan.term_count, groups = plan.group_count
    cdef uint32_t* marks = space.marks.data()
    cdef uint32_t* marked = space.marked.data()
    for i in range(space.marked.size()):
        marks[marked[i]] = 0
    space.marked_plan = 0
    space.marked.resize(terms + groups)
    if space.weighted.size() <= terms:
        space.weighted.resize(terms + 1)
    cdef double* weighted = space.weighted.data()
    cdef Term term
    marked = space.marked.data()
    for i in range(terms):
        term = plan.terms[i]
        marked[i], marks[term.key] = term.key, <uint32_t>i + 1
        weighted[i + 1] = term.count * power(weighted, &rule.level_weights, plan.levels[i])
    for i in range(groups):
        marked[terms + i], marks[plan.group_keys[i]] = plan.group_keys[i], <uint32_t>i + 1
    marks[0] = 0    # the key of the padding
    space.marked_plan, space.marked_weights = plan.serial, weights
    return 0


cdef inline double _counted(const Plan* walker, Workspace space) noexcept nogil:
    cdef const uint32_t* marks = space.marks.data()
    cdef const double* weighted = space.weighted.data()
    cdef const Term* term = walker.terms
    cdef const Term* end = term + walker.term_count
    cdef const Term* stop
    cdef double a, b, c, d, total = 0
    while term != end:
        a = b = c = d = 0    # apart, so that one addition need not wait for the last
        stop = min(end, term + <size_t>TERMS_A_STAGE)
        while term != stop:
            a += weighted[marks[term[0].key]] * term[0].count
            b += weighted[marks[term[1].key]] * term[1].count
            c += weighted[marks[term[2].key]] * term[2].count
            d += weighted[marks[term[3].key]] * term[3].count
            term += <size_t>COUNTED_AT_ONCE
        total += (a + b) + (c + d)
    return total


cdef Wide _wide_counted(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space
) noexcept nogil:
    cdef Wide total = widen(0), weight
    cdef uint32_t i, mark
    for i in range(walker.term_count):
        mark = space.marks[walker.terms[i].key]
        if mark:
            weight = power(&total, &rule.level_weights, walker.levels[i])
            total = plus(total, times(
                weight, widen(<double>walker.terms[i].count * target.terms[mark - 1].count)
            ))
    return total


cdef inline bint _is_crowded(const Walk* walk, const Hit* hits, size_t most) noexcept nogil:
    cdef const uint32_t* starts = walk.targets.group_starts
    cdef size_t i, visits = 0
    for i in range(walk.hit_count if walk.hit_count * walk.targets.size > most else 0):
        visits += starts[hits[i].group] - starts[hits[i].group - 1]
    return visits > most


cdef inline int _pair(
    const Rule* rule, uint64_t weights, const Plan* target, const Plan* walker, Workspace space,
    result_t* result, number* value,
) except -1 nogil:
    cdef size_t keys = max(target.highest_key, walker.highest_key) + 1
    if space.marks.size() < keys:
        space.marks.resize(keys + keys // 4)
    if space.hits.size() <= walker.node_count:
        space.hits.resize(walker.node_count + 1)
    if space.marked_plan != target.serial or (weights and space.marked_weights != weights):
        _mark(rule, weights, target, space)

    cdef const uint32_t* marks = space.marks.data()
    cdef const uint32_t* step_keys = walker.step_keys
    cdef Hit* hits = space.hits.data()
    cdef uint32_t step, mark
    cdef size_t i, hit_count = 0
    for step in range(walker.node_count):
        mark = marks[step_keys[step]]
        hits[hit_count] = Hit(step, mark)
        hit_count += mark != 0
    for i in range(hit_count):
        prefetch(&walker.nodes[walker.step_nodes[hits[i].step]])
    if number is double:
        value[0] = _counted(walker, space)
    else:
        value[0] = _wide_counted(rule, target, walker, space)
    if not hit_count:
        return 0

    cdef Targets targets = Targets(
        target.nodes, target.group_starts, target.head.size, target.head.width
    )
    cdef Walk walk = Walk(rule, walker, targets, hit_count, <void*>space)
    cdef number walked = lift(value, 0)
    cdef Wide whole
    if result_t is not Cells and rule.shortcut != NULL and _is_crowded(
        &walk, hits, SHORTCUT_VISITS * <size_t>(target.head.size + walker.head.size + 8192)
    ):
        rule.shortcut(rule, target.head.tree, walker.head.tree, &whole)
        if number is double:
            value[0] = narrow(whole)
        else:
            value[0] = whole
        return 0
    begin_walk(rule, walker, targets, space, sizeof(number))
    _walk_by_rule(&walk, result, &walked)
    if result_t is Cells:
        value[0] = walked
    elif number is double:
        value[0] += rule.narrow_walk_weight * walked
    else:
        value[0] = plus(value[0], times(rule.walk_weight, walked))
    return 0


cdef double pair_value(
    const Rule* rule, uint64_t weights, const Plan* target, const Plan* walker, Workspace space
) except? -1 nogil:
    """Return K in doubles: infinity or NaN if it overflows. `weights` names the parameters."""
    cdef double value
    _pair(rule, weights, target, walker, space, <OneSum*>NULL, &value)
    return value


cdef int wide_pair_value(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space, Cells* cells,
    Wide* value,
) except -1 nogil:
    """Find K with a wide exponent. Complete plans, and only they, need `cells`."""
    if cells == NULL:
        return _pair(rule, 0, target, walker, space, <OneSum*>NULL, value)
    return _pair(rule, 0, target, walker, space, cells, value)
