cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from dpk._trees.tree cimport Builder, Tree


cdef struct Lines:
    int32_t first    # 0 if unknown
    int32_t last


@cython.final
cdef class LineBuilder:
    cdef Builder builder
    cdef vector[Lines] lines
    cdef size_t work

    cdef int32_t add(self, object label, int32_t parent, Lines lines) except -1
    cdef Tree finish(self)


cdef class Opener:
    cdef Lines lines    # of the node just opened
    cdef tuple open(self, object node)


cdef Tree convert(object root, Opener opener)
