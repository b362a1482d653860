cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from dpk._support.containers cimport IdMap
from dpk._trees.tree cimport Flat


cdef struct Link:
    # A node of the corpus. Node 0 stands above every root, and has symbol 0.
    uint32_t symbol      # the corpus's own number for its label and for whether it is a word
    uint32_t parent


cdef struct Posting:
    uint32_t tree
    uint32_t count


cdef struct Occurrence:
    # A path being followed upward.
    Link next
    uint32_t tree
    uint32_t nodes       # from its lowest node to the root


cdef struct Group:
    # The occurrences of one path.
    size_t start
    size_t stop
    uint32_t path        # 0 if it is too rare to be numbered


cdef struct Sum:
    double total
    double lost          # to rounding so far


@cython.final
cdef class Numbering:
    cdef list trees                  # keeps the labels alive
    cdef vector[Link] links
    cdef vector[uint32_t] spellings  # by symbol: 2 * label, plus 1 for a word
    cdef vector[double] weights      # by level
    cdef vector[double] reaches      # by n: lam + ... + lam ** n
    cdef vector[Sum] self_kernels    # by tree
    cdef size_t min_trees
    cdef bint keeps_tails
    cdef uint32_t max_level
    # By path. Path 0 is empty; the others come in order of length, then of first appearance.
    cdef vector[uint32_t] shorter    # the path without its top node
    cdef vector[uint32_t] tops       # that node's symbol
    cdef vector[uint16_t] levels     # its nodes; 0 for a word alone, which is no path
    cdef vector[Link] tails          # what lies above a path that occurs only once
    cdef vector[int64_t] starts      # of its postings, with one more for the end
    cdef vector[Posting] postings
    # Of all paths, numbered or not.
    cdef readonly double entry_count
    cdef readonly double label_count

    cdef int _link(
        self, vector[const Flat*]& trees, vector[Occurrence]& found, vector[Occurrence]& spare
    ) except -1 nogil
    cdef int _refine(self, vector[Occurrence]& found, vector[Occurrence]& spare) except -1 nogil
    cdef int64_t _record(
        self, const Occurrence* group, size_t size, uint32_t shorter, uint32_t top, uint32_t nodes
    ) except -2 nogil


cdef struct Term:
    uint32_t path
    uint32_t count
    double beyond        # the weight of the longer paths matched along its tail


@cython.final
cdef class Lookup:
    cdef Numbering numbering
    cdef vector[uint32_t] labels     # those it holds itself, without a numbering
    cdef IdMap longer                # (path, spelling) to path
    cdef size_t path_count

    cdef int match(
        self, const Flat* tree, vector[Term]& terms, IdMap* places, size_t* work
    ) except -1 nogil
