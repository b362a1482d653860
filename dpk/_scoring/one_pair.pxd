cimport cython
from libcpp.vector cimport vector

from dpk._core cimport Powers, Rule, Workspace
from dpk._matching.plans cimport Plan
from dpk._trees.tree cimport Tree


cdef struct Settings:
    Rule rule
    bint normalize
    bint always_wide    # the weights are so extreme that doubles could underflow
    double ceiling      # a normalised value between 1 and this is rounding error


@cython.final
cdef class Measure:
    cdef Settings settings
    cdef vector[Powers] powers


cdef Workspace borrow_workspace()
cdef int return_workspace(Workspace space) except -1
cdef double scale_of(const Settings* settings, Plan* plan) except? -1
cdef double settle(const Settings* settings, Plan* a, Plan* b, double raw) except -1
cdef double similarity(const Settings* settings, Tree a, Tree b) except -1
