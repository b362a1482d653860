# The fragments of one tree. A fragment is an atom, or two smaller fragments joined in some way, so
# it is known by three small integers and compares exactly.

from libc.stdint cimport UINT32_MAX, int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from dpk._support.containers cimport mix
from dpk._support.interrupt cimport refuse_memory

cpdef enum Kind:
    # Stored vocabularies hold these numbers.
    LABEL = 1     # an atom: a label
    WORD = 2      # an atom: a label on a leaf, for kernels that tell those apart
    POSITION = 3  # an atom: a place among siblings
    ABOVE = 4     # a path, and one more step at its top
    CHILD = 5     # a tree, and one more child at its root
    AT = 6        # a position, and the tree that stands there
    FILL = 7      # a tree, and an AT that takes the place of one of its root's children

cdef enum:
    ID_BITS = 30
    ID_MASK = (1 << ID_BITS) - 1


cdef struct Piece:
    uint64_t key       # its kind and its two parts; an atom has only a second, its value
    uint32_t hash      # of its content, and so the same in every tree
    uint32_t level     # what the kernel's decay counts in it
    double count       # its occurrences; 0 for a piece that is only a part of others
    double share       # the same, each times any weight that its level does not give it


cdef struct Occurrence:
    int32_t node
    uint32_t piece
    double share


cdef cppclass Census:
    vector[Piece] pieces           # the first `size` are in use, after piece 0, which is none
    vector[uint32_t] slots         # a hash table of pieces
    vector[uint32_t] numbers       # by piece: its number in a Numbering, or 0
    vector[Occurrence] occurrences
    bint lists_occurrences
    uint32_t size
    uint32_t room                  # the size at which the table must grow
    int shift
    size_t limit                   # the size at which the tree is refused
    size_t work


cdef int begin_census(Census* census, size_t expected, size_t limit) except -1 nogil
cdef int grow_census(Census* census) except -1 nogil


cdef inline uint64_t make_key(uint32_t kind, uint32_t first, uint32_t second) noexcept nogil:
    return (<uint64_t>kind << ID_BITS | first) << ID_BITS | second


cdef inline uint32_t kind_of(uint64_t key) noexcept nogil:
    return <uint32_t>(key >> 2 * ID_BITS)


cdef inline uint32_t first_of(uint64_t key) noexcept nogil:
    return <uint32_t>(key >> ID_BITS) & ID_MASK


cdef inline uint32_t second_of(uint64_t key) noexcept nogil:
    return <uint32_t>key & ID_MASK


cdef inline uint32_t content_hash(uint32_t kind, uint32_t first, uint32_t second) noexcept nogil:
    """Hash a piece from its parts' hashes, or an atom from 0 and its value."""
    return <uint32_t>(mix(kind, <uint64_t>(first ^ second * 31) << 32 | second << 3) >> 32)


cdef inline uint32_t _enter(Census* census, uint64_t key, uint32_t hash) except 0 nogil:
    if census.size == census.room:
        grow_census(census)
    cdef uint32_t* slots = census.slots.data()
    cdef Piece* pieces = census.pieces.data()
    cdef uint32_t slot = hash >> census.shift
    while slots[slot]:
        if pieces[slots[slot]].key == key:
            return slots[slot]
        slot = (slot + 1) & (2 * census.room - 1)
    slots[slot], pieces[census.size] = census.size, Piece(key, hash, 0, 0, 0)
    census.size += 1
    return census.size - 1


cdef inline uint32_t atom(Census* census, Kind kind, uint32_t value) except 0 nogil:
    return _enter(census, make_key(kind, 0, value), content_hash(kind, 0, value))


cdef inline uint32_t join(
    Census* census, Kind kind, uint32_t first, uint32_t second
) except 0 nogil:
    cdef const Piece* pieces = census.pieces.data()
    return _enter(
        census, make_key(kind, first, second),
        content_hash(kind, pieces[first].hash, pieces[second].hash),
    )


cdef inline uint32_t join_once(
    Census* census, Kind kind, uint32_t first, uint32_t second
) except 0 nogil:
    """Join two pieces that will never be joined so again, which spares the search."""
    if census.size == census.room:
        grow_census(census)
    cdef Piece* pieces = census.pieces.data()
    cdef uint32_t hash = content_hash(kind, pieces[first].hash, pieces[second].hash)
    pieces[census.size] = Piece(make_key(kind, first, second), hash, 0, 0, 0)
    census.size += 1
    return census.size - 1


cdef inline int tally(
    Census* census, uint32_t piece, int32_t node, uint32_t level, double count, double share
) except -1 nogil:
    """Count occurrences of a piece at a node."""
    cdef Piece* entry = &census.pieces[piece]
    entry.level, entry.count, entry.share = level, entry.count + count, entry.share + share
    if census.lists_occurrences:
        census.occurrences.push_back(Occurrence(node, piece, share))
    return 0


cdef inline uint32_t whole_count(const Piece* piece) except? 0 nogil:
    if piece.count > UINT32_MAX:
        refuse_memory("a fragment may occur at most 4,294,967,295 times in a tree")
    return <uint32_t>piece.count
