cimport cython
from libc.math cimport log
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._scoring.sinks cimport Block


cdef struct Count:
    uint32_t place         # a feature, in a tree's list; a column, in a feature's
    uint32_t count


cdef struct Factor:
    # A feature of a row.
    uint32_t feature
    uint32_t count
    uint32_t level         # features of one level have one weight, unless counts are sublinear
    double weight


cdef struct Summand:
    uint32_t row           # of the panel
    uint16_t count
    double weight          # if not 0, move the integer sums into the values with this weight


cdef struct Scatter:
    const Count* next
    const Count* stop
    double weight


cdef struct Dense:
    const double* row
    double weight


cdef cppclass Query:
    vector[Summand] summands
    vector[Dense] dense
    vector[Scatter] scatters


cdef struct Feature:
    uint64_t start         # of its postings
    uint32_t size
    uint32_t row           # in the panel; 0, a row of zeros, if it is not common


@cython.final
cdef class DotProducts:
    cdef bint is_sublinear              # a count c stands for 1 + log(c)
    cdef vector[Count] entries          # by column
    cdef vector[size_t] ends            # of each column's entries
    cdef size_t column_count
    cdef vector[Feature] features
    cdef vector[Count] postings         # by feature: the columns that the panel does not have
    cdef size_t row_size                # columns in a row of the panel
    cdef vector[uint32_t] highest       # by row of the panel: its greatest count
    cdef vector[uint16_t] panel
    cdef uint16_t* lanes                # in it: by run of columns, then by row
    cdef vector[double] real_panel      # the panel, if counts are sublinear

    cdef int post_entries(self, size_t feature_count) except -1 nogil
    cdef int list_shared(self) except -1 nogil
    cdef int fill_panel(self) except -1 nogil
    cdef void _move_to_panel(self, Feature* feature, uint32_t row) noexcept nogil
    cdef int compile(self, vector[Factor]& factors, Query* query) except -1 nogil
    cdef int _plan_sums(self, vector[Factor]& common, Query* query) except -1 nogil
    cdef int multiply(self, Query* queries, Block block, size_t* work) except -1 nogil


cdef inline double sublinear(double count) noexcept nogil:
    return 1 if count == 1 else 1 + log(count)
