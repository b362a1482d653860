cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector


cdef struct Symbol:
    uint64_t head      # with tail and length, all of a symbol of up to 16 bytes
    uint64_t tail
    size_t length
    size_t uses        # the id is recycled when this reaches 0
    char* spelling     # the bytes of a longer symbol, else NULL
    PyObject* text     # the symbol as a str
    uint32_t hash
    uint32_t next_free


@cython.final
cdef class SymbolTable:
    cdef vector[Symbol] symbols    # by id; 0 is never an id
    cdef vector[uint32_t] slots    # open addressing, 0 where empty
    cdef uint32_t first_free
    cdef readonly size_t live
    cdef uint64_t seed

    cdef uint32_t acquire(self, const char* spelling, size_t length) except 0
    cdef uint32_t _find(self, Symbol wanted, const char* spelling) except 0
    cdef uint32_t acquire_text(self, object text) except 0
    cdef uint32_t _add(self, Symbol symbol, const char* spelling) except 0
    cdef void _place(self, uint32_t symbol) noexcept
    cdef void _remove(self, uint32_t symbol) noexcept

    cdef inline uint32_t retain(self, uint32_t symbol) noexcept:
        self.symbols[symbol].uses += 1
        return symbol

    cdef inline void release(self, uint32_t symbol) noexcept:
        self.symbols[symbol].uses -= 1
        if self.symbols[symbol].uses == 0:
            self._remove(symbol)

    cdef inline str text(self, uint32_t symbol):
        return <str>self.symbols[symbol].text


cdef inline int check_label(object text) except -1:
    if not isinstance(text, str):
        raise TypeError(f"expected a string as a label, got {type(text).__name__}")
    return 0


cdef SymbolTable LABELS
