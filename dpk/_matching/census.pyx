"""Room for the fragments of one tree."""

from dpk._support.containers cimport make_zeros
from dpk._support.interrupt cimport tick

from dpk._support.errors import TooManyFragments


cdef int _refuse(size_t count) except -1 with gil:
    raise TooManyFragments(count)


cdef int _make_room(Census* census, size_t wanted) except -1 nogil:
    cdef int bits = 6
    while <size_t>1 << bits < wanted:
        bits += 1
    if census.pieces.size() < <size_t>1 << bits:
        census.pieces.resize(<size_t>1 << bits)
    make_zeros[uint32_t](census.slots, <size_t>2 << bits)
    census.room, census.shift = 1 << bits, 31 - bits
    return 0


cdef int begin_census(Census* census, size_t expected, size_t limit) except -1 nogil:
    census.size, census.limit = 1, min(limit, <size_t>ID_MASK // 2)
    census.occurrences.clear()
    # A large tree repeats itself, so room by its size would mostly be cleared and never used.
    return _make_room(census, min(expected, <size_t>1 << 16))


cdef int grow_census(Census* census) except -1 nogil:
    cdef uint32_t piece, slot
    if census.size >= census.limit:
        _refuse(census.size)
    _make_room(census, 2 * <size_t>census.room)
    for piece in range(1, census.size):
        slot = census.pieces[piece].hash >> census.shift
        while census.slots[slot]:
            slot = (slot + 1) & (2 * census.room - 1)
        census.slots[slot] = piece
        tick(&census.work, 10)
    return 0
