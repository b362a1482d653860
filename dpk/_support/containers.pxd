# Small containers for ids.

from libc.stdint cimport UINT32_MAX, uint32_t, uint64_t
from libcpp.vector cimport vector


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    """Add a value to a hash. The upper bits are the best."""
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


ctypedef fused zeroed_t:
    uint32_t
    uint64_t


cdef inline int make_zeros(vector[zeroed_t]& values, size_t size) except -1 nogil:
    """Use this and never `assign`, whose failure to allocate Cython lets end the process."""
    values.clear()
    values.resize(size)
    return 0


cdef cppclass Stamps:
    # An array that is never cleared: each user claims a range of values above all that it holds.
    vector[uint32_t] values
    uint32_t ceiling


cdef inline uint32_t claim(Stamps* stamps, size_t size, uint32_t span) except 0 nogil:
    """Return a floor that no value exceeds; the caller may store up to floor + span."""
    if stamps.values.size() < size:
        stamps.values.resize(size + size // 4)
    if stamps.ceiling >= UINT32_MAX - span - 1:
        make_zeros[uint32_t](stamps.values, stamps.values.size())
        stamps.ceiling = 0
    stamps.ceiling += span + 1
    return stamps.ceiling - span


cdef packed struct Slot:
    uint64_t key
    uint32_t value


cdef cppclass IdMap:
    # A hash table from non-zero keys to values that start at 0.
    vector[Slot] slots
    int shift


cdef inline int reset(IdMap* table, size_t capacity) except -1 nogil:
    """Empty the table and make room for this many keys."""
    cdef int bits = 4
    while 2 * (<size_t>1 << bits) < 3 * capacity:
        bits += 1
    table.slots.clear()
    table.slots.resize(<size_t>1 << bits)
    table.shift = 64 - bits
    return 0


cdef inline Slot* find(IdMap* table, uint64_t key) noexcept nogil:
    """Return the key's slot, or the empty one where it belongs."""
    cdef size_t at = mix(key >> 29, key) >> table.shift
    cdef Slot* slots = table.slots.data()
    while (slots[at].key != key) & (slots[at].key != 0):
        at = (at + 1) & (~<uint64_t>0 >> table.shift)
    return &slots[at]


cdef inline Slot* insert(IdMap* table, uint64_t key) noexcept nogil:
    cdef Slot* slot = find(table, key)
    slot.key = key
    return slot
