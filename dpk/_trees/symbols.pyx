"""Labels as reference-counted, recycled ids. The table changes only under the GIL."""

cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy

from dpk._support.containers cimport mix

cdef enum:
    INLINE_BYTES = 16
    MAX_SYMBOLS = 1 << 29


cdef inline uint64_t _load(const char* source, size_t length) noexcept:
    cdef uint64_t value = 0
    memcpy(&value, source, length)
    return value


cdef inline Symbol _describe(const char* spelling, size_t length, uint64_t seed) noexcept:
    cdef Symbol symbol = Symbol(0, 0, length, 1, NULL, NULL, 0, 0)
    cdef size_t offset = 8
    # Two overlapping loads cover a short symbol without a loop over its bytes.
    if length >= 8:
        symbol.head = _load(spelling, 8)
        symbol.tail = _load(spelling + length - 8, 8)
    elif length >= 4:
        symbol.head = _load(spelling, 4)
        symbol.tail = _load(spelling + length - 4, 4)
    elif length:
        symbol.head = <unsigned char>spelling[0] << 8 | <unsigned char>spelling[length >> 1]
        symbol.tail = <unsigned char>spelling[length - 1]
    seed = mix(seed + length, symbol.head)
    while offset + 8 < length:
        seed = mix(seed, _load(spelling + offset, 8))
        offset += 8
    symbol.hash = <uint32_t>mix(seed, symbol.tail)
    return symbol


@cython.final
cdef class SymbolTable:
    def __cinit__(self):
        self.seed = <uint64_t><Py_ssize_t>hash(__name__)
        self.symbols.resize(1)
        self.slots.resize(1024)

    cdef uint32_t acquire(self, const char* spelling, size_t length) except 0:
        """Return the id of these bytes; the caller owes one release."""
        return self._find(_describe(spelling, length, self.seed), spelling)

    cdef inline uint32_t _find(self, Symbol wanted, const char* spelling) except 0:
        cdef size_t length = wanted.length, mask = self.slots.size() - 1
        cdef size_t slot = wanted.hash & mask
        cdef Symbol* found
        while self.slots[slot]:
            found = &self.symbols[self.slots[slot]]
            if (
                found.head == wanted.head and found.tail == wanted.tail and found.length == length
                and (length <= INLINE_BYTES or memcmp(found.spelling, spelling, length) == 0)
            ):
                found.uses += 1
                return self.slots[slot]
            slot = (slot + 1) & mask
        return self._add(wanted, spelling)

    cdef uint32_t acquire_text(self, object text) except 0:
        cdef Py_ssize_t length
        cdef const char* spelling
        check_label(text)
        try:
            spelling = PyUnicode_AsUTF8AndSize(text, &length)
        except UnicodeEncodeError:
            encoded = str.encode(text, "utf-8", "surrogatepass")
            return self.acquire(<bytes>encoded, len(encoded))
        return self.acquire(spelling, length)

    cdef uint32_t _add(self, Symbol symbol, const char* spelling) except 0:
        cdef vector[uint32_t] larger
        cdef uint32_t number
        text = PyUnicode_DecodeUTF8(spelling, symbol.length, "surrogatepass")
        if 2 * self.live >= self.slots.size():
            larger.resize(2 * self.slots.size())
            self.slots.swap(larger)
            for number in range(1, <uint32_t>self.symbols.size()):
                if self.symbols[number].uses:
                    self._place(number)
        if not self.first_free:
            if self.symbols.size() >= MAX_SYMBOLS:
                raise MemoryError("too many distinct labels are in use")
            self.symbols.resize(self.symbols.size() + 1)
            self.first_free = <uint32_t>self.symbols.size() - 1
        if symbol.length > INLINE_BYTES:
            symbol.spelling = <char*>malloc(symbol.length)
            if symbol.spelling == NULL:
                raise MemoryError
            memcpy(symbol.spelling, spelling, symbol.length)
        Py_INCREF(text)
        symbol.text = <PyObject*>text
        number = self.first_free
        self.first_free = self.symbols[number].next_free
        self.symbols[number] = symbol
        self._place(number)
        self.live += 1
        return number

    cdef void _place(self, uint32_t symbol) noexcept:
        cdef size_t mask = self.slots.size() - 1
        cdef size_t slot = self.symbols[symbol].hash & mask
        while self.slots[slot]:
            slot = (slot + 1) & mask
        self.slots[slot] = symbol

    cdef void _remove(self, uint32_t symbol) noexcept:
        cdef size_t mask = self.slots.size() - 1
        cdef size_t slot = self.symbols[symbol].hash & mask
        cdef uint32_t displaced
        while self.slots[slot] != symbol:
            slot = (slot + 1) & mask
        self.slots[slot] = 0
        # The rest of the run may have been placed past this slot, so place it again.
        slot = (slot + 1) & mask
        while self.slots[slot]:
            displaced = self.slots[slot]
            self.slots[slot] = 0
            self._place(displaced)
            slot = (slot + 1) & mask
        free(self.symbols[symbol].spelling)
        Py_XDECREF(self.symbols[symbol].text)
        self.symbols[symbol].next_free = self.first_free
        self.first_free = symbol
        self.live -= 1


LABELS = SymbolTable()


def live_labels():
    """Count the labels in use, for checks that memory is given back."""
    return LABELS.live
