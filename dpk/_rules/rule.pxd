# What a kernel's file gives the rest of dpk, and what it is given.
#
# A kernel is a sum of two parts, and either may be missing. The *counted* part is a dot product of
# fragment counts, each weighted by its level. The *walked* part needs the dynamic programme.

from libc.stdint cimport uint8_t, uint32_t

from dpk._matching.census cimport Census
from dpk._matching.layouts cimport Bucket, Step
from dpk._matching.plans cimport Node
from dpk._matching.schedule cimport IS_LAST_CHILD
from dpk._support.numbers cimport Powers, Wide, lift, narrow, number, plus, times
from dpk._trees.tree cimport Flat


cdef struct Rule:
    # The parameters, which the kernel's class sets. Each rule reads those that it has.
    double lam
    double mu
    double terminal_factor
    double optional_decay
    uint32_t longest       # a cap on a length; UINT32_MAX for none
    bint option            # the kernel's one switch

    # What the rule's `describe` sets.
    bint is_complete       # its plans visit every matching pair of nodes, and count nothing
    bint needs_wide        # doubles could lose its small values
    bint may_pass_one      # it is not a true kernel, so a normalised value above 1 is no rounding
    bint uses_chains       # its visits keep state along each parent's children
    bint fragments_suffice  # they are few enough for a dot product of them all to be the way
    uint32_t variant       # its parameters, as far as they shape a plan
    uint32_t tile_nodes    # how many targets keep its rows of the table in the cache
    uint32_t pairs_for_tiles  # that a tree must be in, to repay its place in a tile
    double decay           # of a fragment, for each level
    Wide walk_weight       # of the walked part
    Powers level_weights   # of a counted key, by its level; powers of lam unless the rule says else
    Powers lam_powers
    # Count every fragment of a level up to the given one.
    int (*list_fragments)(const Rule*, const Flat*, Census*, uint32_t) except -1 nogil
    # If all fragments are paths that climb: count those of no edge, and give each node the piece
    # that a path starts with there, and the one that it gains by leaving for the parent. Or NULL.
    int (*list_steps)(const Rule*, const Flat*, Census*, uint32_t*, uint32_t*) except -1 nogil
    # Count a plan's keys, and give each node to be visited its key; or, if the last argument is
    # true, count nothing and give every node that can match a key. NULL if there is no walk.
    int (*find_keys)(const Rule*, const Flat*, Census*, uint32_t*, bint) except -1 nogil
    # Find K for two trees that have too many matching pairs to visit. May be NULL.
    int (*shortcut)(const Rule*, const Flat*, const Flat*, Wide*) except -1 nogil
    # The two steps of the graded walk, each for doubles and for Wide numbers. NULL if it has none.
    void* absorb[2]
    void* finish[2]

    # What the core sets.
    int number             # its place in the list of rules
    double narrow_walk_weight


cdef inline bint is_extreme(double weight) noexcept nogil:
    return weight != 0 and not 1e-50 < weight < 1e50


# The exact walk, in which a node meets only the targets that have its key.

cdef struct Visit:
    const Rule* rule
    Node node              # the walking node; a parent_key of 0 is changed so that none equals it
    const Node* targets
    size_t count           # of the targets
    size_t row_size        # of the table
    size_t width           # the most children that a target's parent has
    # For rules that use chains. A slot's weight is valid only if its owner is the walking parent.
    void* chains           # by row, then by the target's place in the child array, then by length
    void* spare            # one number for each length
    uint32_t* owners       # by row, then by the target's place in the child array
    uint32_t* row_owners   # by row: the walking parent that last had a child visited
    uint32_t owner_floor
    size_t lengths


# Where a walk's results go. The choice is made when it is compiled.
cdef struct OneSum:
    char unused
cdef struct SumPerTree:
    char unused
cdef struct Cells:
    # C(n1, n2) itself, times `scale`. Each array may be NULL.
    double* table          # by target, then by walking node
    size_t walker_size
    double* by_target
    double* by_walker
    Wide scale

ctypedef fused result_t:
    OneSum
    SumPerTree
    Cells


cdef inline void note_cell(Cells* cells, size_t target, size_t walker, Wide value) noexcept nogil:
    cdef double part = narrow(times(value, cells.scale))
    if cells.table != NULL:
        cells.table[target * cells.walker_size + walker] = part
    if cells.by_target != NULL:
        cells.by_target[target] += part
        cells.by_walker[walker] += part


cdef inline void record(
    result_t* result, number* sums, const Visit* at, const Node* target, number own, number credit
) noexcept nogil:
    """Add a visit to K. `own` is C(n1, n2), which is K's part if every pair is visited.

    If some are only counted, K's part is `credit` times the rule's `walk_weight`.
    """
    if result_t is OneSum:
        sums[0] = plus(sums[0], credit)
    elif result_t is SumPerTree:
        sums[target.origin] = plus(sums[target.origin], credit)
    elif number is Wide:
        sums[0] = plus(sums[0], own)
        note_cell(result, target.origin, at.node.origin, own)


cdef inline void pass_up(
    number* own, number* above, const Visit* at, const Node* target, number value
) noexcept nogil:
    """End a visit: add to the parents' cell, and clear the pair's own, so no table is ever wiped.

    If the parents will not be visited, nothing would clear their cell, so the pair's own takes the
    value instead. A branch would be mispredicted.
    """
    cdef bint is_read = target.parent_key == at.node.parent_key
    cdef size_t distance = <char*>(above + target.parent) - <char*>own
    cdef number* cell = <number*>(<char*>own + (distance & -<size_t>is_read))
    cell[0] = plus(cell[0], value)
    own[0] = lift(own, 0)


cdef struct Chains:
    # The chains of the walking node's parent.
    void* weights
    uint32_t* owners
    uint32_t owner
    bint has_begun         # an earlier sibling of the walking node was visited
    bint goes_on           # a later one may be


cdef inline Chains open_chains(const Visit* at, const number* _kind) noexcept nogil:
    cdef size_t row = at.node.parent_row * at.row_size
    cdef uint32_t owner = at.owner_floor + 1 + at.node.sibling - at.node.position
    cdef bint has_begun = at.row_owners[at.node.parent_row] == owner
    at.row_owners[at.node.parent_row] = owner
    return Chains(
        <number*>at.chains + row * at.lengths, at.owners + row, owner, has_begun,
        not at.node.traits & IS_LAST_CHILD,
    )


cdef inline void visit_with_chains(
    void (*loop)(const Visit*, Chains, number*, number*, result_t*, number*) noexcept nogil,
    const Visit* at, number* own, number* above, result_t* result, number* sums,
) noexcept nogil:
    """The calls look alike, but the compiler makes a lean loop of each from what it knows there."""
    cdef Chains chains = open_chains(at, own)
    if number is Wide:
        loop(at, chains, own, above, result, sums)
    elif chains.has_begun and chains.goes_on:
        loop(at, chains, own, above, result, sums)
    elif chains.has_begun:
        loop(at, chains, own, above, result, sums)
    elif chains.goes_on:
        loop(at, chains, own, above, result, sums)
    else:
        loop(at, chains, own, above, result, sums)


# The graded walk, in which a node meets all the targets of its family, each with a similarity s.
#
# Both steps get this and a *state*: a number for each node of the family, and then `lengths`
# numbers for each of its slots. The state starts at 0.
#   absorb   adds a finished child to its parent's state, from `values`, which is by slot
#   finish   turns a node's own state into what it hands its parent and what it adds to K

cdef enum:
    FEWEST_LANES = 4    # that repay the start of a vector loop; fewer go one at a time


cdef struct Lanes:
    const Rule* rule
    const Step* node
    const Bucket* buckets        # of the node's family; for `absorb`, of its parent's
    size_t bucket_count
    size_t node_count
    size_t slot_count
    size_t lengths
    bint is_capped               # `longest` is less than the nodes' children
    const uint8_t* slot_traits
    const double* similarity     # by node
    void* values
    void* handed                 # by node
    void* credits                # by node
    void* spare                  # two numbers for each node
