cimport cython
from libc.stdint cimport uint64_t

from dpk._core cimport Workspace
from dpk._rules.rule cimport Cells, Rule
from dpk._support.numbers cimport Wide
from dpk._trees.tree cimport Attachment, Flat, Tree


cdef class Measure:
    cdef Rule rule
    cdef uint64_t scheme      # the same for measures whose attachments are the same
    cdef uint64_t identity    # the same for measures whose raw values are the same
    cdef readonly bint normalize
    cdef double ordinary      # the greatest value that needs no second look
    cdef bint sees_labels_only

    cdef int set_rule(self, str name, bint normalize, dict parameters) except -1
    cdef Attachment* make(self, Tree tree) except NULL
    cdef double value(self, Attachment* a, Attachment* b, Workspace space) except? -1 nogil
    cdef int wide_value(
        self, Attachment* a, Attachment* b, Workspace space, Wide* value
    ) except -1 nogil
    cdef int note_cells(self, Tree a, Tree b, Cells* cells) except -1


cdef uint64_t number_of(object description) except 0
cdef Attachment* attach(Measure measure, Tree tree) except NULL
cdef Attachment* make_attachment(Measure measure, Tree tree) except NULL
cdef Workspace borrow_workspace()
cdef int return_workspace(Workspace space) except -1
cdef double scale_of(Measure measure, Attachment* tree) except? -1
cdef double as_factor(Wide scale) noexcept nogil
cdef Wide pair_scale(Measure measure, Tree a, Tree b) except *
cdef double near_one(Measure measure, const Flat* a, const Flat* b, double value) noexcept nogil
cdef double settle(Measure measure, Tree a, Tree b, double raw) except? -1
cdef double similarity(Measure measure, Tree a, Tree b) except? -1


@cython.final
cdef class PlanMeasure(Measure):
    cdef Attachment* _make_plan(self, Tree tree, bint is_complete) except NULL


cdef inline Attachment* prepared(Measure measure, Tree tree) except NULL:
    cdef Attachment* first = tree.attachments
    return first if first != NULL and first.scheme == measure.scheme else attach(measure, tree)
