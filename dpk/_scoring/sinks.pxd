cdef struct Block:
    # Kernel values of some rows against some columns. A row's blocks come from left to right.
    double* values
    Py_ssize_t stride
    Py_ssize_t first_row
    Py_ssize_t rows
    Py_ssize_t first_column
    Py_ssize_t columns


cdef class Sink:
    cdef int take(self, Block block) except -1 nogil
