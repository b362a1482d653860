"""A tree's match index: which nodes can match, and the order to visit them in.

Building one runs no Python code, so the GIL guards the scratch arrays.
"""

from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free
from libcpp.vector cimport vector

from dpk._support.containers cimport Stamps, claim
from dpk._trees.symbols cimport KEYS, ShortKey
from dpk._trees.tree cimport Flat

cdef enum Tag:
    # The first element of a key, which keeps keys of different meanings apart.
    NON_WORD, WORD, EITHER, PRODUCTION, SUBTREE

cdef enum:
    KEPT_SCRATCH = 1 << 16
    MOST_ORDERS = 256
    GROUPS = 2    # the keys of visited nodes follow the two counted levels


cdef struct Draft:
    uint32_t keys[3]       # for each counted level and for its group; 0 for none
    Node node
    uint32_t place
    uint32_t first_step    # of the nodes below it


cdef vector[Draft] drafts
cdef vector[int32_t] child_array, schedule
cdef vector[uint32_t] spelling, distinct_keys, key_counts
cdef Stamps key_numbers
cdef ShortKey orders[MOST_ORDERS]
cdef size_t order_count = 0


cdef inline int _order_key(
    const Flat* tree, int32_t node, Tag tag, int edges, uint32_t* result
) except -1:
    """Ask for the key of a node's label with its nearest ancestors', if it has that many."""
    global order_count
    cdef ShortKey* key = &orders[order_count]
    cdef int i
    key.ids[0], key.ids[2], key.ids[3], key.result = tag, 0, 0, result
    for i in range(edges + 1):
        if node < 0:
            return 0
        key.ids[i + 1] = tree.labels[node]
        node = tree.parents[node]
    order_count += 1
    return _fill_orders() if order_count == MOST_ORDERS else 0


cdef int _fill_orders() except -1:
    global order_count
    cdef size_t count = order_count
    order_count = 0
    return KEYS.acquire_all(orders, count)


cdef uint32_t _downward_key(const Flat* tree, int32_t node, Tag tag) except 0:
    """Return the key of a node's label with its children's labels, or with their subtrees."""
    cdef int32_t child = node + 1
    spelling.clear()
    spelling.push_back(tag)
    spelling.push_back(tree.labels[node])
    while child < node + tree.spans[node]:
        if tag == SUBTREE and tree.spans[child] > 1:
            spelling.push_back(~drafts[child].keys[<int>GROUPS])    # never a label's id
        else:
            spelling.push_back(tree.labels[child])
        child += tree.spans[child]
    return KEYS.acquire(<const char*>spelling.data(), spelling.size() * sizeof(uint32_t))


cdef int _choose_keys(const Flat* tree, Scheme scheme) except -1:
    cdef int32_t node
    cdef uint32_t* keys
    cdef Tag kind
    for node in range(tree.size - 1, -1, -1):
        keys = drafts[node].keys
        kind = WORD if tree.spans[node] == 1 else NON_WORD
        if scheme == BY_TWO_EDGES:
            if kind == NON_WORD:
                _order_key(tree, node, kind, 0, &keys[0])
            _order_key(tree, node, kind, 1, &keys[1])
            _order_key(tree, node, kind, 2, &keys[2])
        elif scheme == BY_EDGE:
            _order_key(tree, node, EITHER, 0, &keys[0])
            if kind == NON_WORD:
                _order_key(tree, node, kind, 0, &keys[1])
            _order_key(tree, node, EITHER, 1, &keys[2])
        elif scheme == BY_LABEL:
            _order_key(tree, node, EITHER, 0, &keys[2])
        elif scheme == BY_LABEL_AND_KIND or (scheme == BY_PRODUCTION_OR_WORD and kind == WORD):
            _order_key(tree, node, kind, 0, &keys[2])
        elif kind == NON_WORD:
            keys[2] = _downward_key(tree, node, SUBTREE if scheme == BY_SUBTREE else PRODUCTION)
    return _fill_orders()


cdef void _lay_out(const Flat* tree, Plan* plan) noexcept:
    """Fill the child array and the schedule, and give each node its row.

    The nodes below a parent's largest child come first, before the parent needs a row. A chain of
    largest children then takes turns with two rows, and a tree needs 2 * log2(size) at most.
    """
    cdef int32_t parent, child, largest, stop
    cdef uint32_t step, position, placed = 1
    cdef Node* node = NULL
    child_array[0] = schedule[tree.size - 1] = 0
    plan.row_count = 1
    for parent in range(tree.size):
        drafts[parent].node.origin = parent
        if tree.spans[parent] == 1:
            drafts[parent].node.traits |= IS_WORD
            continue
        stop = parent + tree.spans[parent]
        child = largest = parent + 1
        while child < stop:
            if tree.spans[child] > tree.spans[largest]:
                largest = child
            child += tree.spans[child]
        step = drafts[parent].first_step + tree.spans[largest] - 1
        child, position = parent + 1, 0
        while child < stop:
            node = &drafts[child].node
            node.parent_key = drafts[parent].keys[<int>GROUPS]
            node.parent_row = drafts[parent].node.row
            node.position, node.sibling = position, placed
            if child == largest:
                node.row = node.parent_row ^ 1
                drafts[child].first_step = drafts[parent].first_step
            else:
                node.row = (node.parent_row | 1) + 1
                drafts[child].first_step = step
                step += tree.spans[child] - 1
            plan.row_count = max(plan.row_count, node.row + 1U)
            schedule[step] = child_array[placed] = child
            step, position, placed = step + 1, position + 1, placed + 1
            child += tree.spans[child]
        node.traits = IS_LAST_CHILD
        plan.width = max(plan.width, position)


cdef void _count_non_words(const Flat* tree) noexcept:
    cdef int32_t node
    for node in range(tree.size):
        drafts[node].node.position = tree.spans[node] > 1
    for node in range(tree.size - 1, 0, -1):
        drafts[tree.parents[node]].node.position += drafts[node].node.position


cdef uint32_t _count_keys(const Flat* tree, Plan* plan) except 0:
    """List the distinct keys with their counts; return the floor of their numbers."""
    cdef uint32_t floor = claim(&key_numbers, KEYS.symbols.size(), 3 * tree.size)
    cdef uint32_t key, count = 0
    cdef int32_t node
    cdef int level
    for level in range(3):
        for node in range(tree.size):
            key = drafts[node].keys[level]
            if not key:
                continue
            if key_numbers.values[key] <= floor:
                distinct_keys[count], key_counts[count] = key, 0
                count += 1
                key_numbers.values[key] = floor + count
            key_counts[key_numbers.values[key] - floor - 1] += 1
            plan.node_count += level == GROUPS
        if level < GROUPS:
            plan.level_ends[level] = count
    plan.key_count = count
    return floor


cdef Plan* _allocate(const Plan* outline) except NULL:
    cdef size_t keys = outline.key_count, nodes = outline.node_count
    cdef Plan* plan = <Plan*>calloc(
        1, sizeof(Plan) + 2 * (keys + nodes) * sizeof(uint32_t) + nodes * sizeof(Node)
    )
    if plan == NULL:
        raise MemoryError
    plan[0] = outline[0]
    plan.keys = <uint32_t*>(plan + 1)
    plan.values = plan.keys + keys
    plan.step_keys = plan.values + keys
    plan.step_nodes = plan.step_keys + nodes
    plan.nodes = <Node*>(plan.step_nodes + nodes)
    return plan


cdef void _fill(const Flat* tree, Plan* plan, uint32_t floor) noexcept:
    cdef uint32_t i, key, place = 0, step = 0
    cdef uint32_t* next_places = key_counts.data()
    cdef Draft* draft
    for i in range(plan.key_count):
        plan.keys[i] = KEYS.retain(distinct_keys[i])
        plan.values[i] = key_counts[i]
        if i >= plan.level_ends[1]:
            next_places[i] = place
            place += plan.values[i]
            plan.values[i] = next_places[i] + 1
    for i in range(plan.size):
        draft = &drafts[child_array[i]]
        key = draft.keys[<int>GROUPS]
        if key:
            draft.place = next_places[key_numbers.values[key] - floor - 1]
            next_places[key_numbers.values[key] - floor - 1] += 1
            if draft.node.parent_key:
                draft.node.parent = drafts[tree.parents[child_array[i]]].place
            plan.nodes[draft.place] = draft.node
    for i in range(plan.level_ends[1], plan.key_count):
        plan.nodes[next_places[i] - 1].ends_group = True
    for i in range(plan.size):
        draft = &drafts[schedule[i]]
        if draft.keys[<int>GROUPS]:
            plan.step_keys[step], plan.step_nodes[step] = draft.keys[<int>GROUPS], draft.place
            step += 1


cdef void _clear_scratch() noexcept:
    global order_count
    cdef size_t node
    cdef int level
    order_count = 0
    for node in range(drafts.size()):
        for level in range(3):
            if drafts[node].keys[level]:
                KEYS.release(drafts[node].keys[level])
    drafts.clear()
    if drafts.capacity() > KEPT_SCRATCH:
        vector[Draft]().swap(drafts)


cdef void discard(Attachment* block) noexcept:
    cdef uint32_t i
    if block != NULL:
        for i in range((<Plan*>block).key_count):
            KEYS.release((<Plan*>block).keys[i])
        free(block)


cdef Plan* make_plan(Tree tree, Scheme scheme) except NULL:
    cdef const Flat* flat = tree.nodes()
    cdef Plan outline
    cdef Plan* plan
    cdef uint32_t floor
    outline.size, outline.head.discard = flat.size, discard
    outline.node_count = outline.row_count = outline.width = 0
    outline.scale_weights = Weights(-1, 0, 0, 0)
    try:
        drafts.resize(flat.size)
        child_array.resize(flat.size)
        schedule.resize(flat.size)
        distinct_keys.resize(3 * flat.size)
        key_counts.resize(3 * flat.size)
        _choose_keys(flat, scheme)
        if flat.size:
            _lay_out(flat, &outline)
        if scheme == BY_SUBTREE:
            _count_non_words(flat)
        floor = _count_keys(flat, &outline)
        plan = _allocate(&outline)
        _fill(flat, plan, floor)
    finally:
        _clear_scratch()
    return plan
