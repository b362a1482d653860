# The order in which a tree's nodes walk, and the row of the table that each one uses.

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from dpk._trees.tree cimport HIDDEN_WORD, Flat

cdef enum:
    IS_LEAF = 1
    IS_LAST_CHILD = 2
    IS_HIDDEN = 4      # it has the placeholder for a word, which is no fragment by itself
    IS_OPTIONAL = 8


cdef struct Seat:
    uint32_t position       # among its siblings
    uint32_t sibling        # its place in the child array, where siblings stand side by side
    uint32_t first_step     # of the nodes below it
    uint8_t row             # the row that its children add to
    uint8_t parent_row
    uint8_t traits


cdef cppclass Schedule:
    vector[Seat] seats           # by node
    vector[int32_t] child_array  # the nodes, with siblings side by side
    vector[int32_t] steps        # the nodes, children before parents and from left to right
    uint32_t row_count
    uint32_t width               # the most children of any node


cdef inline uint8_t _traits(const Flat* tree, int32_t node) noexcept nogil:
    return IS_LEAF * (tree.spans[node] == 1) | IS_HIDDEN * (tree.labels[node] == HIDDEN_WORD)


cdef inline int make_schedule(const Flat* tree, Schedule* schedule) except -1 nogil:
    """The nodes below a parent's largest child come first, before the parent needs a row.

    A chain of largest children then takes turns with two rows, so a tree needs 2 * log2(size).
    """
    cdef int32_t parent, child, largest, stop
    cdef uint32_t step, position, placed = 1, row_count = 1, width = 0
    cdef uint8_t row
    schedule.seats.resize(tree.size + 1)
    schedule.child_array.resize(tree.size + 1)
    schedule.steps.resize(tree.size + 1)
    cdef Seat* seats = schedule.seats.data()
    cdef int32_t* steps = schedule.steps.data()
    cdef int32_t* child_array = schedule.child_array.data()
    if tree.size:
        child_array[0] = steps[tree.size - 1] = 0
        seats[0] = Seat(0, 0, 0, 0, 0, _traits(tree, 0) | IS_LAST_CHILD)
    for parent in range(tree.size):
        if tree.spans[parent] == 1:
            continue
        stop = parent + tree.spans[parent]
        child = largest = parent + 1
        while child < stop:
            if tree.spans[child] > tree.spans[largest]:
                largest = child
            child += tree.spans[child]
        step, row = seats[parent].first_step + tree.spans[largest] - 1, seats[parent].row
        child, position = parent + 1, 0
        while child < stop:
            seats[child] = Seat(position, placed, step, (row | 1) + 1, row, _traits(tree, child))
            if child == largest:
                seats[child].row, seats[child].first_step = row ^ 1, seats[parent].first_step
            else:
                step += tree.spans[child] - 1
            seats[child].traits |= IS_LAST_CHILD * (child + tree.spans[child] == stop)
            row_count = max(row_count, seats[child].row + 1U)
            steps[step] = child_array[placed] = child
            step, position, placed = step + 1, position + 1, placed + 1
            child += tree.spans[child]
        width = max(width, position)
    schedule.row_count, schedule.width = row_count, width
    return 0
