cimport cython
from libcpp.vector cimport vector

cdef enum:
    VECTOR_STEP = 8    # a vector is padded with zeros to a multiple of this


@cython.final
cdef class Vector:
    cdef vector[double] storage
    cdef double* data
    cdef readonly size_t dimension
    cdef object __weakref__
