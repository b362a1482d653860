from libc.stdint cimport uint8_t, uint32_t

from dpk._support.numbers cimport Wide
from dpk._support.processor cimport prefetch
from dpk._trees.tree cimport Attachment, Tree


cdef enum Scheme:
    # What two nodes must share to be visited. A tree keeps a plan for each of the first five.
    BY_TWO_EDGES            # label, parent's label and grandparent's label
    BY_PRODUCTION
    BY_PRODUCTION_OR_WORD
    BY_SUBTREE
    BY_EDGE                 # label and parent's label; a word may equal a non-word
    BY_LABEL_AND_KIND
    BY_LABEL


cdef enum:
    IS_WORD = 1
    IS_LAST_CHILD = 2


cdef struct Node:
    uint32_t parent_key     # 0 if the parent is not visited
    uint32_t position       # among its siblings; under BY_SUBTREE, the non-words in its subtree
    uint32_t parent         # the parent's place among the nodes
    uint32_t sibling        # its place in the child array, where siblings stand side by side
    uint32_t origin         # its number in pre-order; in a tile, the number of its tree
    uint8_t row             # the table's row that its children add to
    uint8_t parent_row
    uint8_t traits
    uint8_t ends_group


cdef struct Weights:
    double lam
    double mu
    double terminal_factor
    size_t max_subsequence  # 0 for no cap


cdef struct Plan:
    # One tree, indexed for matching. Its distinct keys are first those that are only counted,
    # in two levels, and then those of its groups of nodes.
    Attachment head
    uint32_t* keys
    uint32_t key_count
    uint32_t level_ends[2]
    uint32_t node_count
    uint32_t size           # of the tree
    uint32_t row_count
    uint32_t width          # the most children of any node
    uint32_t* values        # for each key its count, or 1 + the place of its group's first node
    uint32_t* step_keys     # the nodes' keys, children before parents and from left to right
    uint32_t* step_nodes    # their places
    Node* nodes             # grouped by key, in the order of the child array
    # The last normalising factor, read and written under the GIL.
    double scale            # 1 / sqrt(K(tree, tree)); NaN if only wide_scale can hold it
    Weights scale_weights
    Wide wide_scale


cdef void discard(Attachment* block) noexcept
cdef Plan* make_plan(Tree tree, Scheme scheme) except NULL


cdef inline Plan* plan_of(Tree tree, Scheme scheme) except NULL:
    cdef Attachment* block = tree.attachments
    while block != NULL and block.scheme != <uint32_t>scheme:
        block = block.next
    if block == NULL:
        block = <Attachment*>make_plan(tree, scheme)
        block.scheme, block.next, tree.attachments = scheme, tree.attachments, block
    return <Plan*>block


cdef inline void prefetch_plan(const Plan* plan) noexcept nogil:
    """Ask for a plan's keys at once, rather than miss the cache line by line."""
    cdef const char* start = <const char*>plan
    cdef size_t line
    for line in range(12):    # without waiting to read its size
        prefetch(start + 64 * line)
    for line in range(12, min(<size_t>(<const char*>plan.nodes - start) // 64 + 1, 64U)):
        prefetch(start + 64 * line)
