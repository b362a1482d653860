cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._matching.plans cimport Node, Plan
from dpk._rules.rule cimport Cells, Rule
from dpk._support.containers cimport Stamps
from dpk._support.numbers cimport Wide


cdef struct Hit:
    # A walking node, and the targets that have its key.
    uint32_t node
    uint32_t start
    uint32_t stop


cdef struct Targets:
    # The nodes walked against: one tree's or a tile's.
    const Node* nodes
    size_t size       # the nodes of their trees, visited or not
    size_t width      # the most children that any has


cdef struct Partner:
    uint32_t family   # of the targets, or NO_FAMILY
    size_t start      # of their similarities, by walking token and then by target token


@cython.final
@cython.no_gc
cdef class Workspace:
    # The last target tree, kept because in a loop over pairs it is usually the next one too.
    cdef Stamps marks               # by key: its count there, or 1 + its group
    cdef uint32_t mark_floor
    cdef uint64_t marked_plan       # its serial number, which no later plan can have

    cdef vector[Hit] hits
    cdef vector[double] cells       # sums over children, by row and target; all 0 between walks
    cdef Stamps owners
    cdef uint32_t owner_floor
    cdef double* scratch
    cdef size_t scratch_size
    cdef size_t lengths             # how many lengths of chain are held apart
    cdef size_t work

    # For the graded walk.
    cdef vector[Partner] partners   # by walking family
    cdef vector[double] similarities

    cdef double* reserve(self, size_t doubles) except NULL nogil


cdef int describe_rule(Rule* rule, str name) except -1
cdef int walk_tile(
    const Rule* rule, const Plan* walker, Targets targets, size_t hit_count, bint is_first_stage,
    Workspace space, double* sums,
) except -1 nogil
cdef double pair_value(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space
) except? -1 nogil
cdef int wide_pair_value(
    const Rule* rule, const Plan* target, const Plan* walker, Workspace space, Cells* cells,
    Wide* value,
) except -1 nogil
