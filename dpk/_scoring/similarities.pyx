"""The similarities of two layouts' vectors, for each family that both have.

The products are not left to BLAS: it would need the vectors copied side by side, its threads would
compete with ours, and a pair's last bits would differ from a matrix's.
"""

from libc.stdint cimport uint32_t

from dpk._core cimport Partner
from dpk._matching.layouts cimport NO_FAMILY, Family, check_dimensions
from dpk._support.interrupt cimport tick
from dpk._support.processor cimport make_room, widest
from dpk._trees.vectors cimport VECTOR_STEP

from dpk._support.resources import check_memory

cdef enum:
    HEIGHT = 4               # of a block of products, whose sums stay in registers
    WIDTH = 2
    KEPT_DOUBLES = 1 << 15
    ALWAYS_FITS = 1 << 23    # similarities


cdef inline double _total(const double* sums) noexcept nogil:
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef void _block(
    const double** x, const double** y, size_t size, Likeness likeness, double* out
) noexcept nogil:
    """Compare some vectors with some others, so that each load serves several products."""
    cdef double sums[HEIGHT * WIDTH][VECTOR_STEP]
    cdef double bases[HEIGHT * WIDTH]
    cdef int i, j
    cdef size_t k = 0
    for j in range(VECTOR_STEP):
        for i in range(HEIGHT * WIDTH):
            sums[i][j] = 0
    while k < size:
        for j in range(VECTOR_STEP):    # the loop that becomes vector instructions
            for i in range(HEIGHT * WIDTH):
                sums[i][j] += x[i // WIDTH][k + j] * y[i % WIDTH][k + j]
        k += VECTOR_STEP
    for i in range(HEIGHT * WIDTH):
        out[i] = _total(sums[i])
    for i in range(HEIGHT * WIDTH if likeness.power else 0):
        bases[i] = 1 if x[i // WIDTH] == y[i % WIDTH] else out[i]
        out[i] = bases[i] >= likeness.threshold
    while likeness.power:
        for i in range(HEIGHT * WIDTH):
            out[i], bases[i] = out[i] * (bases[i] if likeness.power & 1 else 1), bases[i] * bases[i]
        likeness.power >>= 1


ctypedef void (*CompareBlock)(
    const double**, const double**, size_t, Likeness, double*
) noexcept nogil
cdef CompareBlock compare_block = <CompareBlock>widest(_block)


cdef int _fill(
    const double* const* rows, size_t height, const double* const* columns, size_t width,
    size_t dimension, Likeness likeness, double* table, size_t* work,
) except -1 nogil:
    """A block that hangs over an edge repeats the last row or column."""
    cdef const double* x[HEIGHT]
    cdef const double* y[WIDTH]
    cdef double found[HEIGHT * WIDTH]
    cdef size_t i, top, left, first = 0, kept = (KEPT_DOUBLES // dimension // WIDTH + 1) * WIDTH
    while first < width:    # all the rows against some columns, which stay in the cache
        top = 0
        while top < height:
            for i in range(<size_t>HEIGHT):
                x[i] = rows[min(top + i, height - 1)]
            left = first
            while left < min(first + kept, width):
                for i in range(<size_t>WIDTH):
                    y[i] = columns[min(left + i, width - 1)]
                compare_block(x, y, dimension, likeness, found)
                for i in range(<size_t>(HEIGHT * WIDTH)):
                    table[
                        min(top + i // WIDTH, height - 1) * width + min(left + i % WIDTH, width - 1)
                    ] = found[i]
                left += WIDTH
            top += HEIGHT
            tick(work, (left - first) * dimension // 4)
        first += kept
    return 0


cdef int _check_room(size_t count) except -1 with gil:
    check_memory(8.0 * count, f"comparing {count:,} pairs of vectors", "give the words groups")
    return 0


cdef int match_families(
    const Layout* walkers, const Layout* targets, Likeness likeness, Workspace space
) except -1 nogil:
    """Fill the workspace's partners and similarities."""
    cdef size_t i, j = 0, size = 0, count = targets.families.size()
    cdef const Family* own
    cdef const Family* other
    check_dimensions(walkers.dimension, targets.dimension)
    space.partners.resize(walkers.families.size())
    for i in range(walkers.families.size()):
        own = &walkers.families[i]
        while j < count and targets.families[j].key < own.key:
            j += 1
        space.partners[i] = Partner(NO_FAMILY, size)
        if j < count and targets.families[j].key == own.key:
            space.partners[i].family = <uint32_t>j
            size += <size_t>own.vectors.count * targets.families[j].vectors.count
    if space.similarities.size() < size:
        if size > ALWAYS_FITS:
            _check_room(size)
        make_room(space.similarities, size)
    while space.similarities.size() < size:    # in steps, since fresh pages are slow to come
        space.similarities.resize(min(size, space.similarities.size() + ALWAYS_FITS))
        tick(&space.work, ALWAYS_FITS * (size > ALWAYS_FITS))
    for i in range(walkers.families.size()):
        own = &walkers.families[i]
        if own.vectors.count and space.partners[i].family != NO_FAMILY:
            other = &targets.families[space.partners[i].family]
            _fill(
                walkers.vectors.data() + own.vectors.first, own.vectors.count,
                targets.vectors.data() + other.vectors.first, other.vectors.count,
                targets.dimension, likeness, space.similarities.data() + space.partners[i].start,
                &space.work,
            )
    return 0
