cimport cython
from libcpp.vector cimport vector

from dpk._scoring.one_pair cimport Measure, Settings
from dpk._matching.plans cimport Plan


@cython.final
cdef class Planned:
    cdef list trees             # keeps the plans alive
    cdef vector[Plan*] plans
    cdef vector[double] scales  # each 1 without normalisation


cdef class WalkScorer:
    cdef Measure measure
    cdef Planned columns

    cdef Planned plan_rows(self, list rows, Py_ssize_t start, Py_ssize_t stop)
    cdef int finish_row(
        self, Planned rows, Py_ssize_t row, Py_ssize_t first_row, Py_ssize_t first_column,
        Py_ssize_t count, double* values,
    ) except -1 nogil
