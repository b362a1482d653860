from libcpp.vector cimport vector

from dpk._core cimport Workspace
from dpk._scoring.measure cimport Measure
from dpk._scoring.sinks cimport Block
from dpk._trees.tree cimport Attachment, Flat


cdef class Side:
    cdef list trees                      # keeps the rest alive
    cdef vector[const Flat*] flats
    cdef vector[Attachment*] attachments
    cdef vector[double] scales           # each 1 without normalisation
    cdef Py_ssize_t first                # the number of its first tree in the matrix
    cdef bint is_own                     # these rows are the columns themselves

    cdef int attach(self, Measure measure) except -1


cdef class BlockScorer:
    cdef Measure measure
    cdef Side columns
    cdef vector[Py_ssize_t] block_ends   # the columns at which blocks end
    cdef Py_ssize_t block_rows

    cdef int cut_evenly(self, Py_ssize_t width) except -1
    cdef size_t nodes_a_tile(self, size_t most) noexcept nogil
    cdef Side prepare(self, list trees, bint is_own, Py_ssize_t first)
    cdef int begin_rows(self, Side rows, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
    cdef int fill(self, Side rows, size_t number, Block block, Workspace space) except -1 nogil
    cdef int finish(self, Side rows, Block block) except -1 nogil
    cdef double _second_look(
        self, Side rows, Py_ssize_t row, Py_ssize_t column, double raw
    ) except? -1 nogil
