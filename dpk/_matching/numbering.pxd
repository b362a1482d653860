cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._matching.census cimport Census


cdef struct Entry:
    uint64_t key       # as a piece's, but with the numbers of its parts
    uint32_t hash
    uint32_t number    # 0 in an empty slot


@cython.final
cdef class Numbering:
    cdef vector[Entry] slots
    cdef int shift
    cdef vector[uint64_t] keys       # by number; 0 where it is not in use
    cdef vector[uint32_t] unused     # numbers to give out again
    cdef size_t labels_held_until    # the labels of the atoms below this number are kept alive

    cdef size_t count(self) noexcept nogil
    cdef int _rehash(self, size_t wanted) except -1 nogil
    cdef int _make_room(self, size_t more) except -1 nogil
    cdef int translate(self, Census* census, bint adds, size_t* work) except -1 nogil
    cdef int add_all(self, vector[Entry]& fragments) except -1 nogil
    cdef void hold_labels(self) noexcept
    cdef int include_parts(self, vector[uint32_t]& numbers, uint32_t* is_listed) except -1
    cdef int keep_only(self, vector[uint32_t]& wanted, size_t spare_room) except -1
