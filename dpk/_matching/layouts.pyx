"""Sorting the nodes of one tree, or of a tile of trees, into families and buckets."""

cimport cython
from cpython.ref cimport Py_DECREF, Py_INCREF
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair

from dpk._matching.schedule cimport IS_HIDDEN, IS_OPTIONAL, Schedule, Seat, make_schedule
from dpk._support.containers cimport IdMap, Slot, insert, reset
from dpk._trees.symbols cimport LABELS
from dpk._trees.vectors cimport Vector

# A step's family and bucket, and then its number.
ctypedef pair[pair[uint64_t, uint64_t], uint32_t] Place


cdef int _refuse_dimensions(size_t first, size_t second) except -1 with gil:
    raise ValueError(f"cannot compare vectors of length {first} with vectors of length {second}")


cdef int check_dimensions(size_t first, size_t second) except -1 nogil:
    """A tree in which no node has a vector has the dimension 0, and suits any."""
    return _refuse_dimensions(first, second) if first and second and first != second else 0


cdef int _open_family(Layout* layout, uint64_t key, uint32_t slots) except -1 nogil:
    layout.families.push_back(Family(
        key, Range(<uint32_t>layout.buckets.size(), 0), Range(<uint32_t>layout.targets.size(), 0),
        Range(slots, 0), Range(<uint32_t>layout.vectors.size(), 0),
    ))
    return 0


cdef int _arrange(Layout* layout) except -1 nogil:
    """Fill in the rest from the steps. A bucket's lanes keep their order."""
    cdef vector[Place] order
    cdef vector[uint32_t] bucket_of, lane_of, slot_starts, trees
    cdef size_t i, end, size = layout.steps.size()
    cdef uint32_t number, slots = 0
    cdef Step* steps = layout.steps.data()
    cdef Step* step
    cdef Family* family = NULL
    cdef Bucket* bucket
    cdef IdMap tokens
    cdef Slot* token
    order.resize(size)
    bucket_of.resize(size)
    lane_of.resize(size)
    for i in range(layout.tree_ends.size()):
        trees.resize(layout.tree_ends[i], <uint32_t>i)
    for i in range(size):
        order[i].first.first, order[i].second = steps[i].key, <uint32_t>i
        order[i].first.second = <uint64_t>steps[i].arity << 32 | steps[i].fewest
    sort(order.begin(), order.end())
    layout.most_nodes = layout.most_slots = 0
    for i in range(size):
        number = order[i].second
        step = steps + number
        if i == 0 or step.key != family.key:
            _open_family(layout, step.key, slots)
            family, end = &layout.families.back(), i
            while step.vector != NULL and end < size and order[end].first.first == step.key:
                end += 1
            reset(&tokens, end - i)
        if family.nodes.count == 0 or order[i].first != order[i - 1].first:
            layout.buckets.push_back(
                Bucket(step.arity, step.fewest, 0, family.nodes.count, family.slots.count)
            )
            slot_starts.push_back(slots)
            family.buckets.count += 1
        bucket = &layout.buckets.back()
        bucket_of[number], lane_of[number] = <uint32_t>layout.buckets.size() - 1, bucket.lanes
        bucket.lanes += 1
        family.nodes.count += 1
        family.slots.count += step.arity
        slots += step.arity
        step.family, step.token = <uint32_t>layout.families.size() - 1, 0
        if step.vector != NULL:
            token = insert(&tokens, <uint64_t><size_t>step.vector)
            if not token.value:
                layout.vectors.push_back(step.vector)
                token.value = family.vectors.count = family.vectors.count + 1
            step.token = token.value - 1
        layout.targets.push_back(Target(0, step.token, trees[number], step.origin))
        layout.most_nodes = max(layout.most_nodes, family.nodes.count)
        layout.most_slots = max(layout.most_slots, family.slots.count)
    layout.slot_traits.resize(slots + 1)
    for i in range(size):
        step = steps + order[i].second
        layout.targets[i].slot, step.parent_family = slots, NO_FAMILY
        if step.parent >= 0:
            number, step.parent_family = bucket_of[step.parent], steps[step.parent].family
            layout.targets[i].slot = (
                slot_starts[number] + step.position * layout.buckets[number].lanes
                + lane_of[step.parent]
            )
        layout.slot_traits[layout.targets[i].slot] = step.traits
    return 0


cdef int merge_layouts(Layout* merged, Attachment** trees, size_t count) except -1 nogil:
    cdef const Layout* own
    cdef size_t tree, i, first
    cdef Step step
    cdef vector[Layout] blank
    blank.resize(1)
    merged[0] = blank[0]
    for tree in range(count):
        own, first = (<Laid*>trees[tree]).layout, merged.steps.size()
        check_dimensions(merged.dimension, own.dimension)
        for i in range(own.steps.size()):
            step = own.steps[i]
            step.parent += <int32_t>first if step.parent >= 0 else 0
            merged.steps.push_back(step)
        merged.tree_ends.push_back(<uint32_t>merged.steps.size())
        merged.dimension = max(merged.dimension, own.dimension)
        merged.row_count = max(merged.row_count, own.row_count)
        merged.width = max(merged.width, own.width)
    return _arrange(merged)


@cython.final
@cython.no_gc
cdef class LaidOut:
    cdef Laid laid
    cdef Layout layout
    cdef object vectors             # keeps them alive
    cdef vector[uint32_t] groups    # their labels, held

    def __dealloc__(self):
        cdef uint32_t group
        for group in self.groups:
            LABELS.release(group)


cdef void _discard(Attachment* block) noexcept:
    Py_DECREF(<object>(<Laid*>block).owner)


cdef Attachment* lay_out(const Flat* tree, object vectors, object optional) except NULL:
    """`vectors` has None, or a Vector and its group, for each node; `optional` lists nodes."""
    cdef LaidOut result = LaidOut()
    cdef Layout* layout = &result.layout
    cdef Schedule schedule
    cdef vector[int32_t] step_of = vector[int32_t](tree.size)
    cdef int32_t node
    cdef Step* step
    cdef Seat seat
    result.vectors = vectors = list(vectors)
    if len(vectors) != tree.size:
        raise ValueError("not a tree: its vectors do not fit its nodes")
    make_schedule(tree, &schedule)
    layout.row_count, layout.width = schedule.row_count, schedule.width
    layout.steps.resize(tree.size)
    layout.tree_ends.push_back(tree.size)
    result.groups.reserve(tree.size)
    for node in range(tree.size):
        step_of[schedule.steps[node]] = node
    for node in optional:
        schedule.seats.at(node).traits |= IS_OPTIONAL
    for node in reversed(range(tree.size)):
        step, seat = &layout.steps[step_of[node]], schedule.seats[node]
        step.key, step.origin, step.position = 2 * <uint64_t>tree.labels[node], node, seat.position
        step.row, step.parent_row, step.traits = seat.row, seat.parent_row, seat.traits
        step.parent = step_of[tree.parents[node]] if node else -1
        if vectors[node] is not None:
            unit, group = vectors[node]
            check_dimensions(layout.dimension, (<Vector?>unit).dimension)
            result.groups.push_back(LABELS.acquire_text(group))
            step.key, step.vector = 2 * <uint64_t>result.groups.back() + 1, (<Vector>unit).data
            step.traits &= ~IS_HIDDEN
            layout.dimension = (<Vector>unit).dimension
        if node:
            layout.steps[step.parent].arity += 1
            layout.steps[step.parent].fewest += not step.traits & IS_OPTIONAL
    for node in range(1, tree.size):
        step = &layout.steps[step_of[node]]
        step.parent_arity = layout.steps[step.parent].arity
        step.parent_fewest = layout.steps[step.parent].fewest
    _arrange(layout)
    result.laid.layout, result.laid.owner = layout, <void*>result
    result.laid.head.discard, result.laid.head.tree = _discard, tree
    result.laid.head.size, result.laid.head.width = tree.size, schedule.width
    Py_INCREF(result)
    return &result.laid.head
