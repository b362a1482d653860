cdef int checkpoint() except -1 nogil

cdef enum:
    # Some tens of milliseconds, so that waiting for the GIL at a checkpoint costs little.
    WORK_BETWEEN_CHECKS = 1 << 24


cdef inline int tick(size_t* work, size_t amount) except -1 nogil:
    """Count work in units of about a nanosecond, and now and then check for Ctrl-C."""
    work[0] += amount
    if work[0] > WORK_BETWEEN_CHECKS:
        work[0] = 0
        checkpoint()
    return 0
