# Trees laid out for the graded walk, in which nodes are more or less alike.
#
# A *family* is the nodes that may be alike: those with one label, or with vectors of one group.
# A *bucket* is the nodes of a family with equally many children; each is a *lane* of it. Their
# children's *slots* go by position and then by lane, so a loop over lanes needs no index.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._trees.tree cimport Attachment, Flat

cdef enum:
    NO_FAMILY = 0x7FFFFFFF


cdef struct Step:
    # A node, as it walks.
    uint64_t key            # of its family: twice its label, or twice its group and 1
    const double* vector    # NULL if it has none
    uint32_t family
    uint32_t parent_family
    uint32_t token          # the place of its vector among the family's
    uint32_t arity          # how many children it has
    uint32_t fewest         # how many of them are not optional
    uint32_t parent_arity
    uint32_t parent_fewest
    uint32_t position
    int32_t origin          # its number in pre-order
    int32_t parent          # the parent's step
    uint8_t row
    uint8_t parent_row
    uint8_t traits


cdef struct Bucket:
    uint32_t arity
    uint32_t fewest
    uint32_t lanes
    uint32_t first          # node, counted within the family
    uint32_t first_slot     # likewise


cdef struct Range:
    uint32_t first
    uint32_t count


cdef struct Family:
    uint64_t key
    Range buckets
    Range nodes
    Range slots
    Range vectors


cdef struct Target:
    uint32_t slot           # under its parent; a root has the one past the last
    uint32_t token
    uint32_t tree
    uint32_t origin


cdef cppclass Layout:
    vector[Step] steps               # by tree, children before parents
    vector[uint32_t] tree_ends
    vector[Family] families          # by key
    vector[Bucket] buckets
    vector[Target] targets           # by family, bucket and lane
    vector[uint8_t] slot_traits
    vector[const double*] vectors    # each family's different ones
    size_t dimension
    size_t row_count
    size_t width                     # the most children of any node
    size_t most_nodes                # of any family
    size_t most_slots


cdef struct Laid:
    # One tree's attachment.
    Attachment head
    Layout* layout
    void* owner                      # the LaidOut that holds all this


cdef Attachment* lay_out(const Flat* tree, object vectors, object optional) except NULL
cdef int merge_layouts(Layout* merged, Attachment** trees, size_t count) except -1 nogil
cdef int check_dimensions(size_t first, size_t second) except -1 nogil
