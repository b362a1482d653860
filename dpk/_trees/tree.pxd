cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp
from libcpp.vector cimport vector

from dpk._support.numbers cimport Wide

cdef enum:
    MAX_NODES = 1000000
    MAX_DEPTH = 10000


cdef struct Flat:
    # Nodes are in pre-order: a node's first child follows it, and each next child is one span on.
    uint32_t* labels
    int32_t* parents     # -1 for the root
    int32_t* spans       # nodes in the subtree; 1 for a leaf
    int32_t size
    int32_t depth
    int64_t path_count   # descending paths, repeats included


cdef struct Attachment:
    # The head of what a kernel has prepared for a tree. It lives as long as the tree does, and is
    # changed only under the GIL.
    uint64_t scheme      # names the rule and the parameters that shaped it
    Attachment* next
    void (*discard)(Attachment*) noexcept
    const Flat* tree
    uint32_t size        # of the tree
    uint32_t width       # the most children of any node
    # The last normalising factor, 1 / sqrt(K(tree, tree)).
    uint64_t scale_owner  # names the rule and all the parameters that it was found with
    double scale         # NaN if only wide_scale can hold it
    Wide wide_scale


@cython.final
@cython.no_gc
cdef class Tree:
    cdef Attachment* attachments
    cdef Flat flat       # while `parts` is set, only its size and depth
    cdef tuple parts     # the label and the children of a large tree that is not yet flattened
    cdef object notes    # a Notes, or None
    cdef Py_hash_t known_hash

    cdef int _fill(self, Builder builder) except -1
    cdef int _flatten(self) except -1
    cdef Tree _subtree(self, int32_t root)
    cdef Tree _relabelled(self, Builder builder)
    cdef int _flag_words(self, vector[char]& flags) except -1

    cdef inline const Flat* nodes(self) except NULL:
        if self.parts is not None:
            self._flatten()
        return &self.flat


@cython.final
@cython.no_gc
cdef class Builder:
    cdef vector[uint32_t] labels    # 0 where a node was dropped
    cdef vector[int32_t] parents
    cdef int32_t dropped

    cdef int32_t add(self, uint32_t label, int32_t parent) except -1
    cdef int add_subtree(self, const Flat* tree, int32_t root, int32_t parent) except -1
    cdef void drop(self, int32_t node) noexcept
    cdef int _compact(self) except -1
    cdef Tree finish(self)


cdef inline bint are_equal(const Flat* a, const Flat* b) noexcept nogil:
    # The parents follow the labels in memory.
    return a.size == b.size and (
        a.size == 0 or memcmp(a.labels, b.labels, 2 * a.size * sizeof(int32_t)) == 0
    )


cdef uint32_t HIDDEN_WORD    # the label that stands for every word after `without_words`

cdef int refuse_depth() except -1
cdef int check_parent(Builder builder, int64_t parent) except -1
