cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._support.containers cimport Stamps
from dpk._support.numbers cimport Wide
from dpk._matching.plans cimport Node, Plan, Scheme, Weights


cpdef enum Family:
    DESCENDING_PATH
    SUBSET_TREE
    SUBTREE
    PARTIAL_TREE


cdef enum:
    POWER_BITS = 7
    POWER_COUNT = 1 << POWER_BITS


cdef struct Powers:
    # lam ** (i << POWER_BITS * digit), so that three factors give any power a tree can need.
    double narrow[3][POWER_COUNT]
    Wide wide[3][POWER_COUNT]


cdef struct Rule:
    Family family
    Scheme scheme
    Weights weights
    const Powers* powers    # for SUBTREE and PARTIAL_TREE


cdef struct Hit:
    uint32_t node     # the place of a node of the walking tree
    uint32_t group    # the place of the first node that it matches


cdef struct Targets:
    # The nodes walked against: one tree's or a tile's.
    const Node* nodes
    size_t size       # the nodes of their trees, visited or not
    size_t width


@cython.final
@cython.no_gc
cdef class Workspace:
    cdef Stamps marks          # by key, what the larger tree of a pair has under it
    cdef vector[Hit] hits
    cdef vector[double] cells  # sums over children, by row and target; all 0 between walks
    cdef Stamps owners         # PTK: the walking parent that last used each row, then each chain
    cdef uint32_t owner_floor
    cdef double* chains        # PTK: the weights of subsequences, by row and target
    cdef size_t chain_capacity
    cdef size_t lengths        # PTK: how many lengths of subsequence are held apart
    cdef size_t work


cdef int begin_walk(
    const Rule* rule, const Plan* walker, Targets targets, Workspace space, size_t number_size
) except -1 nogil
cdef int walk_tile(
    const Rule* rule, const Plan* walker, Targets targets, size_t hit_count, Workspace space,
    double* sums,
) except -1 nogil
cdef int counted_levels(const Rule* rule) noexcept nogil
cdef void add_counted(
    const Rule* rule, const uint64_t* first, const uint64_t* second, size_t count, double* sums
) noexcept nogil
cdef double pair_value(
    const Rule* rule, const Plan* a, const Plan* b, Workspace space, size_t key_count
) except? -1 nogil
cdef int wide_pair_value(
    const Rule* rule, const Plan* a, const Plan* b, Workspace space, size_t key_count, Wide* value
) except -1 nogil
cdef int fill_table(
    const Rule* rule, const Plan* a, const Plan* b, Workspace space, size_t key_count,
    double* table, Wide scale,
) except -1 nogil
