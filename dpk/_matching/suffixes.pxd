from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from dpk._trees.tree cimport Flat


cdef int count_shared_paths(const Flat* a, const Flat* b, vector[uint64_t]& counts) except -1 nogil
