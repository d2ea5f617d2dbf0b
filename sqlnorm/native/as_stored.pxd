# Whether a literal is already what a server would store and print, as a dump tool's values are.
# A wrong "no" only costs time: the value then goes through sources/sql/stored_values.py.

from libc.math cimport fabs, pow
from libc.stdint cimport uint8_t, uint64_t

from .literals cimport is_digit

cdef enum:
    FLOAT_DIGITS = 6  # As many as a server prints.
    DOUBLE_DIGITS = 15  # As many as always survive.


cdef struct Digits:
    int whole  # Before the point, without leading zeros.
    int decimals
    uint64_t value  # Without the point. It wraps around after 19 digits.
    bint is_minus_zero
    bint has_exponent


cdef inline Digits digits_of(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Take a well-formed number apart."""
    cdef Digits digits = Digits(0, 0, 0, at[0] == c'-', False)
    cdef bint is_after_point = False
    while at < end and at[0] | 32 != c'e':
        if at[0] == c'.':
            is_after_point = True
        elif is_digit(at[0]):
            digits.value = digits.value * 10 + (at[0] - 48)
            if at[0] != c'0':
                digits.is_minus_zero = False
            if is_after_point:
                digits.decimals += 1
            elif digits.whole or digits.value:
                digits.whole += 1
        at += 1
    digits.has_exponent = at < end
    return digits


cdef inline bint is_stored_decimal(Digits digits, int scale) noexcept nogil:
    return not digits.has_exponent and digits.decimals <= scale


cdef inline bint is_stored_double(Digits digits, int size, int scale) noexcept nogil:
    """A scale of -1 means that the type has none."""
    if digits.is_minus_zero:
        return False
    if scale < 0:
        return True
    return is_stored_decimal(digits, scale) and digits.whole + scale <= min(size, DOUBLE_DIGITS)


cdef inline bint is_stored_float(Digits digits, int size, int scale) noexcept nogil:
    cdef double number
    if not is_stored_double(digits, size, scale) or digits.has_exponent:
        return False
    if scale >= 0:  # It prints all its decimals, so they must survive in 32 bits.
        number = digits.value / pow(10, digits.decimals)
        return fabs(<float>number - number) * pow(10, scale) < 0.49
    if digits.whole + digits.decimals > 19:
        return False
    while digits.value and digits.value % 10 == 0:
        digits.value //= 10
    return digits.value < pow(10, FLOAT_DIGITS)


cdef inline bint is_stored_numeral(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Whether a server makes the same text of this number: it does of 1.50, not of 007 or 1e3."""
    cdef Digits digits = digits_of(at, end)
    if at[0] == c'-':
        at += 1
    if digits.has_exponent or digits.is_minus_zero or not (is_digit(at[0]) and is_digit(end[-1])):
        return False
    return at[0] != c'0' or end - at == 1 or at[1] == c'.'


cdef inline bint is_stored_date(const uint8_t* at, Py_ssize_t size) noexcept nogil:
    return size == 10 and at[4] == c'-' and at[7] == c'-' and at[0] != c' ' and is_digit(at[9])


cdef inline bint is_stored_time(const uint8_t* at, Py_ssize_t size, int scale) noexcept nogil:
    """Whether it is two digits of hours, minutes and seconds, and `scale` decimals."""
    if size != (9 + scale if scale else 8) or (scale and at[8] != c'.'):
        return False
    return is_digit(at[0]) and at[2] == c':' and at[5] == c':' and is_digit(at[size - 1])


cdef inline bint is_stored_datetime(const uint8_t* at, Py_ssize_t size, int scale) noexcept nogil:
    if size < 19 or at[10] != c' ':
        return False
    return is_stored_date(at, 10) and is_stored_time(at + 11, size - 11, scale)
