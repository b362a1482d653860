# Arithmetic for both doubles and Wide numbers, so that each rule is written once.

from libc.math cimport NAN, fabs, frexp, ldexp, sqrt
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy


cdef struct Wide:
    # The value is fraction * 2 ** (STEP * scale). The fraction is 0 or within 2 ** +-STEP.
    double fraction
    int64_t scale


ctypedef fused number:
    double
    Wide

cdef enum:
    STEP = 256
    POWER_BITS = 7
    POWER_COUNT = 1 << POWER_BITS


cdef struct Powers:
    # base ** (i << POWER_BITS * digit), so that three factors give any power a tree can need.
    double narrow[3][POWER_COUNT]
    Wide wide[3][POWER_COUNT]


cdef inline Wide _rescaled(double fraction, int64_t scale) noexcept nogil:
    cdef double limit = 1.157920892373162e77    # 2 ** STEP
    if fabs(fraction) >= limit:
        return Wide(fraction / limit, scale + 1)
    if 0 < fabs(fraction) < 1 / limit:
        return Wide(fraction * limit, scale - 1)
    return Wide(fraction, scale)


cdef inline Wide widen(double value) noexcept nogil:
    cdef int exponent
    if value == 0 or 1e-70 < fabs(value) < 1e70:
        return Wide(value, 0)
    value = frexp(value, &exponent)
    return _rescaled(ldexp(value, exponent % STEP), exponent // STEP)


cdef inline double narrow(Wide value) noexcept nogil:
    """Return the nearest double, which may be 0 or infinity."""
    if value.scale == 0 or value.scale < -5:    # ldexp is slow, and slower still to underflow
        return value.fraction if value.scale == 0 else 0
    return ldexp(value.fraction, STEP * <int>min(8, value.scale))


cdef inline number lift(const number* _kind, double value) noexcept nogil:
    """Return the value as the kind of number that the first argument points to."""
    if number is double:
        return value
    else:
        return widen(value)


cdef inline number times(number a, number b) noexcept nogil:
    if number is double:
        return a * b
    else:
        return _rescaled(a.fraction * b.fraction, a.scale + b.scale)


cdef inline number plus(number a, number b) noexcept nogil:
    if number is double:
        return a + b
    else:
        if a.scale == b.scale:
            return _rescaled(a.fraction + b.fraction, a.scale)
        if a.fraction == 0 or (b.fraction != 0 and b.scale > a.scale):
            a, b = b, a
        return _rescaled(a.fraction + narrow(Wide(b.fraction, b.scale - a.scale)), a.scale)


cdef inline number only_if(bint condition, number value) noexcept nogil:
    """Return the value or 0, without a branch to mispredict."""
    cdef int64_t bits
    if number is double:
        memcpy(&bits, &value, sizeof(double))
        bits &= -<int64_t>condition
        memcpy(&value, &bits, sizeof(double))
        return value
    else:
        return value if condition else widen(0)


cdef inline number inverse(number value) noexcept nogil:
    """Return 1 / value. What could later underflow unnoticed is NaN, to have the pair redone."""
    if number is double:
        return 1 / value if value < 1e100 else NAN
    else:
        return _rescaled(1 / value.fraction, -value.scale) if value.fraction else value


cdef inline Wide inverse_root(Wide value) noexcept nogil:
    """Return 1 / sqrt(value), or 0 unless the value is above 0."""
    cdef int odd = <int>(value.scale & 1)
    if value.fraction <= 0:
        return widen(0)
    return _rescaled(1 / sqrt(ldexp(value.fraction, STEP * odd)), (odd - value.scale) // 2)


cdef inline double forgiving(double threshold) noexcept nogil:
    """Return the least value that may be this one but for rounding."""
    return threshold * (1 - 2e-13) if threshold > 0 else threshold * (1 + 2e-13)


cdef inline double snap_to_one(double similarity, double ceiling) noexcept nogil:
    """Undo the rounding that moves a normalised 1, whatever order its sums were taken in."""
    return 1.0 if (similarity > forgiving(1)) & (similarity < ceiling) else similarity


cdef inline void set_power(Powers* powers, int digit, int i, Wide value) noexcept nogil:
    powers.wide[digit][i], powers.narrow[digit][i] = value, narrow(value)


cdef inline void tabulate(Powers* powers, double base) noexcept nogil:
    cdef Wide factor = widen(base), value
    cdef int digit, i
    for digit in range(3):
        value = widen(1)
        for i in range(POWER_COUNT):
            set_power(powers, digit, i, value)
            value = times(value, factor)
        factor = value


cdef inline number power(const number* _kind, const Powers* powers, uint32_t n) noexcept nogil:
    cdef const number* digits
    if number is double:
        digits = &powers.narrow[0][0]
    else:
        digits = &powers.wide[0][0]
    if n < POWER_COUNT:
        return <number>digits[n]
    return times(
        times(<number>digits[n % POWER_COUNT],
              <number>digits[POWER_COUNT + (n >> POWER_BITS) % POWER_COUNT]),
        <number>digits[2 * POWER_COUNT + (n >> 2 * POWER_BITS)],
    )
