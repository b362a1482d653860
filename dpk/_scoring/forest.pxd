cimport cython
from libc.stdint cimport uint16_t, uint32_t
from libcpp.vector cimport vector

from dpk._matching.census cimport Census
from dpk._matching.numbering cimport Entry, Numbering
from dpk._rules.rule cimport Rule
from dpk._scoring.dot_products cimport DotProducts
from dpk._trees.tree cimport Flat


cdef struct Link:
    uint32_t step      # the number of what a path gains next; 0 at a root
    uint32_t node      # whose link comes after that


cdef struct Climber:
    Link next
    uint32_t column
    uint16_t depth     # of the node that it started from
    uint16_t copies    # how many nodes it stands for


cdef struct Group:
    # The climbers that have come the same way.
    uint32_t start
    uint32_t stop
    uint32_t path
    uint32_t hash


cdef struct Tail:
    # The paths of a lone climber that are no features: one of each level from `level` on.
    uint32_t column
    uint16_t level
    uint16_t count
    uint16_t copies


@cython.final
cdef class Forest:
    cdef DotProducts products
    cdef vector[uint32_t]* levels       # by number
    cdef uint32_t most_edges
    cdef bint takes_queries
    cdef vector[Link] links             # by climber, counted from 1 through all the trees
    cdef vector[Link] onward            # by number: how a lone climber's path goes on
    cdef vector[Tail] tails
    cdef size_t posted                  # the postings in use
    # Only while the paths are counted.
    cdef vector[Climber] climbers
    cdef vector[uint32_t] hashes        # by the number of a start or a step
    cdef vector[char] is_counted        # likewise: whether it is a fragment by itself
    cdef vector[Entry] paths
    cdef vector[uint32_t] places        # by the node of one tree: its link
    cdef vector[uint32_t] recent        # by hash: the link of the last climber that had it

    cdef int count(
        self, const Rule* rule, vector[const Flat*]& trees, Numbering numbering
    ) except -1 nogil
    cdef int _plant(
        self, const Flat* tree, const Census* census, const uint32_t* pieces
    ) except -1 nogil
    cdef int _split_all(self) except -1 nogil
    cdef int follow_tails(self, Census* census, vector[Link]& cursors) except -1 nogil
