# All that is particular to a compiler or a processor.

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define dpk_prefetch(address) __builtin_prefetch(address)
    #else
    #define dpk_prefetch(address) ((void)0)
    #endif

    #if defined(__GNUC__) && defined(__x86_64__)
    #define dpk_has_avx2() (__builtin_cpu_supports("avx2") != 0)
    #define DPK_AVX2_VOID __attribute__((target("avx2"), flatten)) void
    #else
    #define dpk_has_avx2() 0
    #define DPK_AVX2_VOID void
    #endif
    """
    void prefetch "dpk_prefetch" (const void* address) noexcept nogil
    bint has_avx2 "dpk_has_avx2" () noexcept nogil
    # As a return type, compiles the function and all that it calls for AVX2.
    ctypedef void avx2_void "DPK_AVX2_VOID"
