# All that is particular to a compiler, a processor or an operating system.

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define dpk_prefetch(address) __builtin_prefetch(address)
    #define dpk_keep_scalar() __asm__("")
    #else
    #define dpk_prefetch(address) ((void)0)
    #define dpk_keep_scalar() ((void)0)
    #endif

    #if defined(__GNUC__) && defined(__x86_64__)
    template <auto F, class R, class... A> __attribute__((flatten, target("avx2")))
    static R dpk_avx2(A... a) { return F(a...); }
    template <auto F, class R, class... A>
    __attribute__((flatten, target("avx512bw,avx512dq,avx512vl")))
    static R dpk_avx512(A... a) { return F(a...); }
    template <auto F, class R, class... A> static void* dpk_pick(R (*)(A...)) {
        if (__builtin_cpu_supports("avx512vl")) return (void*)&dpk_avx512<F, R, A...>;
        return __builtin_cpu_supports("avx2") ? (void*)&dpk_avx2<F, R, A...> : (void*)F;
    }
    #define dpk_widest(function) dpk_pick<function>(function)
    #else
    #define dpk_widest(function) ((void*)(function))
    #endif

    #if defined(__linux__)
    #include <sys/mman.h>
    #define dpk_huge_pages(start, bytes) ((bytes) >> 22 ? (void)madvise( \\
        (void*)((size_t)(start) & ~(size_t)4095), bytes, MADV_HUGEPAGE) : (void)0)
    #else
    #define dpk_huge_pages(start, bytes) ((void)0)
    #endif
    #define dpk_make_room(vector, count) \\
        ((vector).reserve(count), dpk_huge_pages((vector).data(), (count) * sizeof((vector)[0])))
    """
    void prefetch "dpk_prefetch" (const void* address) noexcept nogil
    # Keep a loop that looks things up by key from being vectorised, which would slow it.
    void keep_scalar "dpk_keep_scalar" () noexcept nogil
    # Return the function, compiled for the widest vectors that this processor has. Every version
    # gives the same bits.
    void* widest "dpk_widest" (...) noexcept nogil
    # Reserve room for a count in a vector, on large pages, which fault 512 times less. Growing it
    # instead would also move gigabytes in one call, and keep Ctrl-C waiting.
    void make_room "dpk_make_room" (...) except + nogil


cdef inline void* line_start(void* address) noexcept nogil:
    """Return the first start of a cache line, at most 63 bytes on."""
    return <char*>address + -<size_t>address % 64


cdef inline void prefetch_lines(const void* start, size_t lines) noexcept nogil:
    """Ask for memory all at once, rather than miss the cache line by line."""
    cdef size_t line
    for line in range(lines):
        prefetch(<const char*>start + 64 * line)
