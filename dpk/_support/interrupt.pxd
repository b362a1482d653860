cdef extern from "<chrono>":
    double seconds_now """std::chrono::duration<double>(
        std::chrono::steady_clock::now().time_since_epoch()).count""" () noexcept nogil

cdef int checkpoint() except -1 nogil
# A function that takes the GIL to raise takes it at every return too; calling this one does not.
cdef int refuse_memory(const char* message) except -1 with gil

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


cdef inline int check_if_slow(double* since) except -1 nogil:
    """For work that cannot be counted, such as writes that may wait for fresh pages or a disk."""
    if seconds_now() > since[0] + 0.01:
        checkpoint()
        since[0] = seconds_now()
    return 0
