"""One number for each fragment of many trees, from the numbers of its parts."""

cimport cython
from libc.stdint cimport uint8_t
from libcpp.algorithm cimport sort

from dpk._matching.census cimport (
    FILL, ID_MASK, LABEL, POSITION, WORD, Piece, content_hash, first_of, kind_of, make_key,
    second_of,
)
from dpk._support.interrupt cimport refuse_memory, tick
from dpk._support.processor cimport make_room, prefetch
from dpk._trees.symbols cimport LABELS

import numpy as np

cdef enum:
    LOOK_AHEAD = 24    # pieces whose cache misses overlap


cdef inline bint _is_label(uint64_t key) noexcept nogil:
    return kind_of(key) == LABEL or kind_of(key) == WORD


cdef inline Entry* _find(Numbering numbering, uint64_t key, uint32_t hash) noexcept nogil:
    cdef Entry* slots = numbering.slots.data()
    cdef size_t slot = hash >> numbering.shift
    while (slots[slot].key != key) & (slots[slot].key != 0):
        slot = (slot + 1) & (0xFFFFFFFFU >> numbering.shift)
    return &slots[slot]


cdef inline uint32_t _add(
    Numbering numbering, Entry* slot, uint64_t key, uint32_t hash
) except 0 nogil:
    cdef uint32_t number = <uint32_t>numbering.keys.size()
    if numbering.unused.empty():
        numbering.keys.push_back(key)
    else:
        number = numbering.unused.back()
        numbering.unused.pop_back()
        numbering.keys[number] = key
    slot[0] = Entry(key, hash, number)
    return number


@cython.final
cdef class Numbering:
    """A part is numbered before its whole, until `keep_only` frees numbers."""

    def __cinit__(self):
        self.keys.resize(1)
        self._rehash(1)

    def __dealloc__(self):
        cdef size_t number
        for number in range(self.labels_held_until):
            if _is_label(self.keys[number]):
                LABELS.release(second_of(self.keys[number]))

    def __len__(self):
        return self.keys.size()

    cdef size_t count(self) noexcept nogil:
        return self.keys.size() - self.unused.size()

    cdef int _rehash(self, size_t wanted) except -1 nogil:
        cdef vector[Entry] old
        cdef size_t i
        cdef int bits = 6
        while <size_t>2 << bits < 3 * wanted:
            bits += 1
        make_room(old, <size_t>1 << bits)
        old.resize(<size_t>1 << bits)
        old.swap(self.slots)
        self.shift = 32 - bits
        for i in range(old.size()):
            if old[i].number:
                _find(self, old[i].key, old[i].hash)[0] = old[i]
        return 0

    cdef int _make_room(self, size_t more) except -1 nogil:
        if self.keys.size() + more > ID_MASK:
            refuse_memory("these trees have too many different fragments")
        if self.keys.size() + more > self.keys.capacity():
            make_room(self.keys, 2 * self.keys.size() + more)
        if 3 * (self.count() + more) > 2 * self.slots.size():
            self._rehash(self.count() + more)
        return 0

    cdef int translate(self, Census* census, bint adds, size_t* work) except -1 nogil:
        """Give each piece its number, or 0 if it has none. Without `work`, run no Python code."""
        cdef size_t i, size = census.size
        if census.numbers.size() < size:
            census.numbers.resize(size)
        if adds:
            self._make_room(size)
        cdef const Piece* pieces = census.pieces.data()
        cdef uint32_t* numbers = census.numbers.data()
        cdef uint64_t key
        cdef Entry* slot
        numbers[0] = 0
        for i in range(1, min(size, <size_t>LOOK_AHEAD)):
            prefetch(&self.slots[pieces[i].hash >> self.shift])
        for i in range(1, size):
            prefetch(&self.slots[pieces[min(i + LOOK_AHEAD, size - 1)].hash >> self.shift])
            key = pieces[i].key
            if kind_of(key) > POSITION:    # an unknown part makes a key that nothing has
                key = make_key(kind_of(key), numbers[first_of(key)], numbers[second_of(key)])
            slot = _find(self, key, pieces[i].hash)
            numbers[i] = slot.number
            if adds and not slot.key:
                numbers[i] = _add(self, slot, key, pieces[i].hash)
            if work != NULL and i % 256 == 1:
                tick(work, 4096)
        return 0

    cdef int add_all(self, vector[Entry]& fragments) except -1 nogil:
        """Give the next numbers to fragments that are known to be new."""
        cdef size_t i, work = 0, size = fragments.size()
        cdef Entry entry
        self._make_room(size)
        for i in range(size):
            prefetch(&self.slots[fragments[min(i + LOOK_AHEAD, size - 1)].hash >> self.shift])
            entry = fragments[i]
            _add(self, _find(self, entry.key, entry.hash), entry.key, entry.hash)
            tick(&work, 20)
        return 0

    cdef void hold_labels(self) noexcept:
        """Keep the labels alive, so that the numbering may outlive its trees."""
        cdef size_t number
        for number in range(self.labels_held_until, self.keys.size()):
            if _is_label(self.keys[number]):
                LABELS.retain(second_of(self.keys[number]))
        self.labels_held_until = self.keys.size()

    cdef int include_parts(self, vector[uint32_t]& numbers, uint32_t* is_listed) except -1:
        """Add to a list of fragments all that they are made of. `is_listed` goes by number."""
        cdef size_t done = 0
        cdef uint32_t part
        cdef uint64_t key
        while done < numbers.size():
            key, done = self.keys[numbers[done]], done + 1
            for part in (first_of(key), second_of(key)):
                if kind_of(key) > POSITION and not is_listed[part]:
                    is_listed[part] = True
                    numbers.push_back(part)
        return 0

    cdef int keep_only(self, vector[uint32_t]& wanted, size_t spare_room) except -1:
        """Forget all fragments but the flagged ones and their parts, which keep their numbers."""
        cdef Numbering kept = Numbering()
        cdef vector[uint32_t] numbers
        cdef size_t i, size = 1
        wanted[0] = False    # the number in an empty slot
        for i in range(self.keys.size()):
            if wanted[i]:
                numbers.push_back(<uint32_t>i)
        self.include_parts(numbers, wanted.data())
        for i in numbers:
            size = max(size, i + 1)
        kept._rehash(numbers.size() + spare_room)
        kept.keys.resize(size)
        for i in range(self.slots.size()):
            if wanted[self.slots[i].number]:
                _find(kept, self.slots[i].key, self.slots[i].hash)[0] = self.slots[i]
                kept.keys[self.slots[i].number] = self.slots[i].key
        for i in range(size - 1, 0, -1):
            if not wanted[i]:
                kept.unused.push_back(<uint32_t>i)
        self.slots.swap(kept.slots)
        self.keys.swap(kept.keys)
        self.unused.swap(kept.unused)
        self.shift = kept.shift
        return 0

    def describe(self, const uint32_t[::1] numbers not None):
        """Return these fragments and their parts in a form that holds no id of this process.

        That is the labels; each entry's kind, first part and second part or value; and the entry
        of each number. Entry 0 is none.
        """
        # Only the pages that are touched cost anything, so a few of many fragments come cheap.
        cdef uint32_t[::1] places = np.zeros(self.keys.size(), np.uint32)
        cdef vector[uint32_t] listed
        cdef size_t i
        cdef uint64_t key
        for i in range(<size_t>numbers.shape[0]):
            if self.keys.at(numbers[i]) and not places[numbers[i]]:
                places[numbers[i]] = True
                listed.push_back(numbers[i])
        self.include_parts(listed, &places[0])
        sort(listed.begin(), listed.end())
        labels, table = [], np.zeros((3, listed.size() + 1), np.uint32)
        entries = np.empty_like(numbers)
        cdef uint32_t[:, ::1] cells = table
        cdef uint32_t[::1] found = entries
        for i in range(1, listed.size() + 1):
            key, places[listed[i - 1]] = self.keys[listed[i - 1]], <uint32_t>i
            cells[0, i], cells[1, i] = kind_of(key), places[first_of(key)]
            if _is_label(key):
                cells[2, i] = len(labels)
                labels.append(LABELS.text(second_of(key)))
            else:
                cells[2, i] = second_of(key) if kind_of(key) == POSITION else places[second_of(key)]
        for i in range(<size_t>numbers.shape[0]):
            found[i] = places[numbers[i]]
        return labels, table[0].astype(np.uint8), table[1], table[2], entries

    @staticmethod
    def from_description(
        list labels not None, const uint8_t[:] kinds not None, const uint32_t[:] firsts not None,
        const uint32_t[:] seconds not None,
    ):
        """Number the entries of a description, each by its place."""
        cdef Numbering numbering = Numbering()
        cdef size_t i, work = 0, size = kinds.shape[0]
        cdef vector[uint32_t] hashes = vector[uint32_t](size)
        cdef uint32_t kind, first, second
        cdef Entry* slot
        damaged = ValueError("this vocabulary of fragments is damaged")
        if not 0 < kinds.shape[0] == firsts.shape[0] == seconds.shape[0]:
            raise damaged
        numbering._make_room(size)
        for i in range(1, size):
            kind, first, second = kinds[i], firsts[i], seconds[i]
            if POSITION < kind <= FILL and 0 < first < i and 0 < second < i:
                hashes[i] = content_hash(kind, hashes[first], hashes[second])
            elif kind == POSITION and first == 0 and second <= ID_MASK:
                hashes[i] = content_hash(kind, 0, second)
            elif (kind == LABEL or kind == WORD) and first == 0 and second < len(labels):
                second = LABELS.acquire_text(labels[second])
                hashes[i] = content_hash(kind, 0, second)
            else:
                raise damaged
            slot = _find(numbering, make_key(kind, first, second), hashes[i])
            is_repeated = slot.key != 0
            _add(numbering, slot, make_key(kind, first, second), hashes[i])
            numbering.labels_held_until = i + 1
            if is_repeated:
                raise damaged
            tick(&work, 50)
        return numbering
