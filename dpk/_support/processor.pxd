# All that is particular to a compiler.

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define dpk_prefetch(address) __builtin_prefetch(address)
    #else
    #define dpk_prefetch(address) ((void)0)
    #endif
    """
    void prefetch "dpk_prefetch" (const void* address) noexcept nogil
