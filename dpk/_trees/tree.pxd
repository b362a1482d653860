cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libcpp.vector cimport vector

cdef enum:
    MAX_NODES = 1000000
    MAX_DEPTH = 10000
    KEPT_PLANS = 5


cdef struct Flat:
    # Nodes are in pre-order: a node's first child follows it, and each next child is one span on.
    uint32_t* labels
    int32_t* parents     # -1 for the root
    int32_t* spans       # nodes in the subtree; 1 for a word
    int32_t size
    int32_t depth
    int64_t path_count   # descending paths, repeats included


cdef struct Attachment:
    # The head of a malloc'ed block that lives as long as its tree.
    uint32_t* keys       # ids in KEYS that the block holds
    uint32_t key_count


@cython.final
@cython.no_gc
cdef class Tree:
    cdef Attachment* plans[KEPT_PLANS]
    cdef Flat flat
    cdef Py_hash_t known_hash

    cdef int _fill(self, Builder builder) except -1
    cdef Tree _subtree(self, int32_t root)


@cython.final
@cython.no_gc
cdef class Builder:
    cdef vector[uint32_t] labels    # 0 where a node was dropped
    cdef vector[int32_t] parents
    cdef int32_t dropped

    cdef int32_t add(self, uint32_t label, int32_t parent) except -1
    cdef int add_subtree(self, const Flat* tree, int32_t root, int32_t parent) except -1
    cdef void drop(self, int32_t node) noexcept
    cdef void _compact(self) noexcept
    cdef Tree finish(self)


cdef void discard(Attachment* block) noexcept
cdef int refuse_depth() except -1
