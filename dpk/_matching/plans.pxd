cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._matching.census cimport Census
from dpk._matching.schedule cimport Schedule
from dpk._trees.tree cimport Attachment, Flat

cdef enum:
    LOW_LEVELS = 3          # whose keys are counted in integers, a level at a time
    STRIDE = 4              # key 0 pads the steps and each low level to a multiple of this
    MOST_COUNT = 1 << 24    # of a key, so that those sums fit in 64 bits


cdef struct Node:
    uint32_t parent_key     # 0 if the parent is not visited
    uint32_t position       # among its siblings
    uint32_t parent         # the parent's place among the visited nodes, if it is one
    uint32_t sibling        # its place in the child array, where siblings stand side by side
    uint32_t origin         # its number in pre-order; in a tile, the number of its tree
    uint8_t row             # the table's row that its children add to
    uint8_t parent_row
    uint8_t traits


cdef struct Term:
    uint32_t key
    uint32_t count


cdef struct Plan:
    # One tree, indexed for matching under one rule.
    Attachment head
    uint64_t serial         # never given to another plan
    uint32_t level_ends[LOW_LEVELS]
    uint32_t term_count
    uint32_t highest_mark   # the greatest count, or the number of groups
    uint32_t node_count
    uint32_t group_count
    uint32_t row_count
    uint32_t highest_key
    uint32_t pieces         # how many keys it keeps in use, at most
    Term* terms             # the keys that are only counted: the low levels in order, then the rest
    uint32_t* step_keys     # the visited nodes' keys, children before parents
    uint32_t* group_keys    # a group is the visited nodes that have one key
    uint32_t* group_starts  # with one more for the end
    uint32_t* step_nodes    # by step: the node's place
    uint32_t* levels        # by term
    Node* nodes             # by group, in the order of the child array
    Plan* earlier           # in the list of all plans
    Plan* later


@cython.final
cdef class Draft:
    cdef Census census
    cdef vector[uint32_t] visited    # by node: the piece that it is matched by, or 0
    cdef Schedule schedule
    cdef vector[uint32_t] places, groups

    cdef Plan* finish(self, const Flat* tree) except NULL
    cdef void _place_nodes(self, const Flat* tree, Plan* plan) noexcept


cdef Draft begin_plan(const Flat* tree)
cdef size_t most_pieces(const Flat* tree) noexcept nogil
