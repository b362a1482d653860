"""The similarities of two layouts' vectors, for each family that both have.

The products are not left to BLAS: it would need the vectors copied side by side, its threads would
compete with ours, and a pair's last bits would differ from a matrix's.
"""

from libc.stdint cimport uint32_t

from dpk._core cimport Partner
from dpk._matching.layouts cimport NO_FAMILY, Family, check_dimensions
from dpk._support.interrupt cimport tick
from dpk._support.processor cimport widest
from dpk._trees.vectors cimport VECTOR_STEP

from dpk._support.resources import check_memory

cdef enum:
    ALWAYS_FITS = 1 << 23    # similarities


cdef inline double _total(double* sums) noexcept nogil:
    cdef size_t j
    for j in range(8):
        sums[j] = (sums[j] + sums[j + 8]) + (sums[j + 16] + sums[j + 24])
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef void _four_products(
    const double** x, const double** y, size_t size, double* out
) noexcept nogil:
    """Multiply two vectors with two others, so that each load serves twice."""
    cdef double a[VECTOR_STEP]
    cdef double b[VECTOR_STEP]
    cdef double c[VECTOR_STEP]
    cdef double d[VECTOR_STEP]
    cdef size_t j, k = 0
    for j in range(VECTOR_STEP):
        a[j] = b[j] = c[j] = d[j] = 0
    while k < size:
        for j in range(VECTOR_STEP):
            a[j] += x[0][k + j] * y[0][k + j]
            b[j] += x[0][k + j] * y[1][k + j]
            c[j] += x[1][k + j] * y[0][k + j]
            d[j] += x[1][k + j] * y[1][k + j]
        k += VECTOR_STEP
    out[0], out[1], out[2], out[3] = _total(a), _total(b), _total(c), _total(d)


ctypedef void (*FourProducts)(const double**, const double**, size_t, double*) noexcept nogil
cdef FourProducts four_products = <FourProducts>widest(_four_products)


cdef inline double _similarity(double product, bint is_same, Likeness likeness) noexcept nogil:
    if not likeness.power:
        return product
    cdef double base = 1 if is_same else product, result = base >= likeness.threshold
    while likeness.power:
        result *= base if likeness.power & 1 else 1
        base, likeness.power = base * base, likeness.power >> 1
    return result


cdef int _fill(
    const double* const* rows, size_t height, const double* const* columns, size_t width,
    size_t dimension, Likeness likeness, double* table, size_t* work,
) except -1 nogil:
    cdef const double* x[2]
    cdef const double* y[2]
    cdef double products[4]
    cdef size_t i, j, k, row, column
    for j in range((width + 1) // 2):
        y[0], y[1] = columns[2 * j], columns[min(2 * j + 1, width - 1)]
        for i in range((height + 1) // 2):
            x[0], x[1] = rows[2 * i], rows[min(2 * i + 1, height - 1)]
            four_products(x, y, dimension, products)
            for k in range(4):
                row, column = min(2 * i + k // 2, height - 1), min(2 * j + k % 2, width - 1)
                table[row * width + column] = _similarity(
                    products[k], x[k // 2] == y[k % 2], likeness
                )
        tick(work, height * (dimension // 8 + 8))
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
        space.similarities.resize(size)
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
