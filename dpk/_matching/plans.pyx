"""A tree's plan: the keys that it counts, and its other nodes grouped by key, in walking order.

A key is the number of a fragment in one numbering that all plans share. It changes only under the
GIL. Keys are not counted as they are used; those that no plan has are swept away now and then.
"""

cimport cython
from libc.stdint cimport int32_t
from libc.stdlib cimport free, malloc

from dpk._matching.census cimport Piece, begin_census
from dpk._matching.numbering cimport Numbering
from dpk._matching.schedule cimport Seat, make_schedule
from dpk._support.containers cimport make_zeros

cdef enum:
    SECTIONS = LOW_LEVELS + 2
    KEPT_PIECES = 1 << 16     # a larger draft is not kept for the next tree
    SPARE_KEYS = 1 << 15      # unused keys that are not worth a sweep

cdef Numbering KEYS = Numbering()
cdef Plan* newest = NULL
cdef uint64_t plans_made = 0
cdef size_t pieces_in_plans = 0
cdef Draft spare_draft = None


cdef size_t most_pieces(const Flat* tree) noexcept nogil:
    """Return how many different fragments a tree may have, so that a refusal comes at once."""
    return (1 << 22) + 64 * <size_t>tree.size


cdef int _sweep() except -1:
    cdef vector[uint32_t] wanted = vector[uint32_t](KEYS.keys.size())
    cdef const Plan* plan = newest
    cdef size_t i
    while plan != NULL:
        for i in range(plan.term_count):
            wanted[plan.terms[i].key] = True
        for i in range(plan.group_count):
            wanted[plan.group_keys[i]] = True
        plan = plan.earlier
    return KEYS.keep_only(wanted, SPARE_KEYS)


cdef void _discard(Attachment* block) noexcept:
    global newest, pieces_in_plans
    cdef Plan* plan = <Plan*>block
    if plan.earlier != NULL:
        plan.earlier.later = plan.later
    if plan.later != NULL:
        plan.later.earlier = plan.earlier
    else:
        newest = plan.earlier
    pieces_in_plans -= plan.pieces
    free(plan)
    if KEYS is not None and KEYS.count() > 2 * pieces_in_plans + SPARE_KEYS:
        try:
            _sweep()
        except MemoryError:    # nothing has changed, and the next discard tries again
            pass


cdef Draft begin_plan(const Flat* tree):
    """Return a draft for a rule to fill. Nobody else has it, even if Python code runs meanwhile."""
    global spare_draft
    cdef Draft draft = Draft() if spare_draft is None else spare_draft
    spare_draft = None
    begin_census(&draft.census, 4 * tree.size, most_pieces(tree))
    make_zeros[uint32_t](draft.visited, tree.size + 1)
    return draft


cdef inline uint32_t _padded(uint32_t count) noexcept:
    return (count + STRIDE - 1) // STRIDE * STRIDE


cdef Plan* _allocate(uint32_t terms, uint32_t nodes, uint32_t groups) except NULL:
    global newest, plans_made
    cdef Plan* plan = <Plan*>malloc(
        sizeof(Plan) + terms * sizeof(Term) + nodes * sizeof(Node)
        + (terms + _padded(nodes) + nodes + 2 * groups + 1) * sizeof(uint32_t)
    )
    if plan == NULL:
        raise MemoryError
    plan.term_count, plan.node_count, plan.group_count = terms, nodes, groups
    plan.terms = <Term*>(plan + 1)
    plan.step_keys = <uint32_t*>(plan.terms + terms)
    plan.group_keys = plan.step_keys + _padded(nodes)
    plan.group_starts = plan.group_keys + groups
    plan.step_nodes = plan.group_starts + groups + 1
    plan.nodes = <Node*>(plan.step_nodes + nodes)
    plan.levels = <uint32_t*>(plan.nodes + nodes)
    plans_made += 1
    plan.serial, plan.earlier, plan.head.discard = plans_made, newest, _discard
    plan.later = NULL
    if newest != NULL:
        newest.later = plan
    newest = plan
    return plan


cdef inline uint32_t _section(const Piece* piece) noexcept:
    return min(piece.level, <uint32_t>LOW_LEVELS) if piece.count else LOW_LEVELS + 1


@cython.final
cdef class Draft:
    cdef Plan* finish(self, const Flat* tree) except NULL:
        global pieces_in_plans, spare_draft
        cdef const Piece* pieces = self.census.pieces.data()
        cdef uint32_t i, piece, terms = 0, nodes = 0, groups = 0
        self.places.resize(tree.size)
        make_zeros[uint32_t](self.groups, self.census.size)    # by piece: how many nodes have it
        cdef uint32_t* sizes = self.groups.data()
        cdef uint32_t starts[SECTIONS]    # by level, and last for the pieces not counted
        cdef double most = 0
        for i in range(SECTIONS):
            starts[i] = 0
        for piece in range(1, self.census.size):
            starts[_section(pieces + piece)] += 1
            most = max(most, pieces[piece].count)
        if most > MOST_COUNT:
            raise ValueError(f"a fragment may occur at most {<object>MOST_COUNT:,} times in a tree")
        for i in range(LOW_LEVELS + 1):
            starts[i], terms = terms, terms + (_padded(starts[i]) if i < LOW_LEVELS else starts[i])
        for i in range(<uint32_t>tree.size):
            piece = self.visited[i]
            nodes, groups = nodes + (piece != 0), groups + ((piece != 0) & (sizes[piece] == 0))
            sizes[piece] += 1
        self.schedule.row_count = self.schedule.width = 0
        if nodes:
            make_schedule(tree, &self.schedule)
        KEYS.translate(&self.census, True, NULL)

        cdef Plan* plan = _allocate(terms, nodes, groups)
        cdef const uint32_t* keys = self.census.numbers.data()
        plan.row_count, plan.head.width = self.schedule.row_count, self.schedule.width
        plan.pieces, plan.highest_key = self.census.size, <uint32_t>KEYS.keys.size() - 1
        pieces_in_plans += plan.pieces
        plan.highest_mark = max(<uint32_t>most, groups)
        nodes = groups = 0
        for piece in range(1, self.census.size):
            if pieces[piece].count:
                i = starts[_section(pieces + piece)]
                starts[_section(pieces + piece)] += 1
                plan.terms[i] = Term(keys[piece], <uint32_t>pieces[piece].count)
                plan.levels[i] = pieces[piece].level
            if sizes[piece]:    # from here on, the place of its group's next node
                plan.group_keys[groups], plan.group_starts[groups] = keys[piece], nodes
                groups, nodes, sizes[piece] = groups + 1, nodes + sizes[piece], nodes
        plan.group_starts[groups] = nodes
        for i in range(LOW_LEVELS):
            plan.level_ends[i] = _padded(starts[i])
            for piece in range(starts[i], plan.level_ends[i]):
                plan.terms[piece] = Term(0, 0)
        for i in range(nodes, _padded(nodes)):
            plan.step_keys[i] = 0
        if nodes:
            self._place_nodes(tree, plan)
        if self.census.pieces.size() <= KEPT_PIECES:
            spare_draft = self
        return plan

    cdef void _place_nodes(self, const Flat* tree, Plan* plan) noexcept:
        cdef const uint32_t* keys = self.census.numbers.data()
        cdef const uint32_t* visited = self.visited.data()
        cdef uint32_t* places = self.places.data()
        cdef uint32_t parent_key, step = 0
        cdef int32_t i, node
        cdef Seat seat
        for i in range(tree.size):
            node = self.schedule.child_array[i]
            if visited[node]:
                seat, places[node] = self.schedule.seats[node], self.groups[visited[node]]
                self.groups[visited[node]] += 1
                parent_key = keys[visited[tree.parents[node]]] if node else 0
                plan.nodes[places[node]] = Node(
                    parent_key, seat.position, places[tree.parents[node] if parent_key else node],
                    seat.sibling, node, seat.row, seat.parent_row, seat.traits,
                )
        for i in range(tree.size):
            node = self.schedule.steps[i]
            if visited[node]:
                plan.step_keys[step], plan.step_nodes[step] = keys[visited[node]], places[node]
                step += 1


def live_keys():
    """Count the keys that plans use, for checks that memory is given back."""
    _sweep()
    return KEYS.count()
