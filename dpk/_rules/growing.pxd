# Fragments that grow from their root, a child at a time. The subset tree, partial tree and spectrum
# kernels count them. Equal fragments of one node are merged, so many equal children cost little.

from libc.stdint cimport UINT32_MAX, int32_t, uint32_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from dpk._matching.census cimport CHILD, LABEL, Census, Kind, atom, join
from dpk._support.interrupt cimport tick
from dpk._trees.tree cimport Flat


cdef struct Sprout:
    uint32_t piece
    uint32_t size
    uint32_t children    # those added to its root
    double count
    double share         # its occurrences' weights
    double faded         # the same, after the decay for the children skipped since


cdef struct Span:
    size_t start
    size_t stop


cdef cppclass Growth:
    uint32_t max_size
    vector[Sprout] growing    # the present node's fragments that could be larger; first its seed
    vector[Sprout] fresh      # those that the last child made
    vector[uint32_t] places   # by piece: where it is in `growing`, if it is
    vector[Sprout] offered    # what finished nodes offer their parents, smallest first
    vector[Span] offers       # by node


cdef inline uint32_t production(const Flat* tree, Census* census, int32_t node) except 0 nogil:
    """Return the piece of a node's label with its children's."""
    cdef uint32_t piece = atom(census, LABEL, tree.labels[node])
    cdef int32_t child = node + 1
    while child < node + tree.spans[node]:
        piece = join(census, CHILD, piece, atom(census, LABEL, tree.labels[child]))
        child += tree.spans[child]
    return piece


cdef inline int seed(Growth* growth, uint32_t piece) except -1 nogil:
    growth.growing.clear()
    growth.growing.push_back(Sprout(piece, 1, 0, 1, 1, 1))
    return 0


cdef inline int graft(
    Growth* growth, Census* census, Kind kind, int32_t child, uint32_t max_children
) except -1 nogil:
    """Join each growing fragment with each that a child offers, and list the results as fresh."""
    cdef Span offer = growth.offers[child]
    cdef Sprout stem, part
    cdef size_t i, j
    growth.fresh.clear()
    for i in range(growth.growing.size() if offer.start < offer.stop else 0):
        stem = growth.growing[i]
        for j in range(offer.start, offer.stop if stem.children < max_children else 0):
            part = growth.offered[j]
            if part.size > growth.max_size - stem.size:
                break
            growth.fresh.push_back(Sprout(
                join(census, kind, stem.piece, part.piece), stem.size + part.size,
                stem.children + 1, stem.count * part.count, stem.faded * part.share, 0,
            ))
            tick(&census.work, 20)
        tick(&census.work, 2)
    return 0


cdef inline int keep_fresh(Growth* growth, const Census* census) except -1 nogil:
    """Let the fresh fragments that are not yet full grow on."""
    cdef Sprout sprout
    cdef Sprout* known
    cdef uint32_t place
    if growth.places.size() < census.size:
        growth.places.resize(census.room)
    for sprout in growth.fresh:
        if sprout.size < growth.max_size:
            place = growth.places[sprout.piece]
            if place >= growth.growing.size() or growth.growing[place].piece != sprout.piece:
                place = growth.places[sprout.piece] = <uint32_t>growth.growing.size()
                growth.growing.push_back(
                    Sprout(sprout.piece, sprout.size, sprout.children, 0, 0, 0)
                )
            known = &growth.growing[place]
            known.count += sprout.count
            known.share += sprout.share
            known.faded += sprout.share
    return 0


cdef inline bint _is_smaller(const Sprout& a, const Sprout& b) noexcept nogil:
    return a.size < b.size


cdef inline int offer(Growth* growth, int32_t node, uint32_t max_children) except -1 nogil:
    """Finish a node. Its parent may use those of its fragments that have few enough children."""
    cdef size_t start = growth.offered.size()
    cdef Sprout sprout
    for sprout in growth.growing:
        if sprout.children <= max_children:
            growth.offered.push_back(sprout)
    if growth.max_size != UINT32_MAX:
        sort(growth.offered.begin() + start, growth.offered.end(), _is_smaller)
    growth.offers[node] = Span(start, growth.offered.size())
    return 0
