cimport cython
from libc.stdint cimport uint32_t

from dpk._matching.census cimport Census
from dpk._scoring.measure cimport PlanMeasure
from dpk._support.numbers cimport Powers
from dpk._trees.tree cimport Flat


@cython.final
cdef class Counter:
    cdef PlanMeasure measure
    cdef uint32_t max_size
    cdef size_t limit        # the fragments that a tree may have; 0 for the usual number
    cdef Powers weights      # of a fragment in the kernel, by level
    cdef Powers roots        # of a fragment as a feature

    cdef size_t limit_for(self, const Flat* tree) noexcept nogil
    cdef int take(self, const Flat* tree, Census* census) except -1 nogil
    cdef double self_kernel(self, const Census* census) noexcept nogil
