# Numbers from and to ASCII digits. The caller makes the room.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .words cimport HIGH_BITS, LOW_BITS, lowest_bit, store_word

cdef enum:
    DECIMAL_DIGITS = 81  # Nine groups of nine hold any 256-bit number.
    NINE_DIGITS = 100000000  # The first number that has them.


cdef inline uint64_t eight_digits(uint64_t value) noexcept nogil:
    """A digit in each byte, first digit first: split in halves thrice, all lanes at once."""
    cdef uint64_t high = <uint32_t>value // 10000
    cdef uint64_t lanes = high | (value - high * 10000) << 32
    high = (lanes * 10486 >> 20) & 0x0000007F0000007FULL
    lanes = high | (lanes - high * 100) << 16
    high = (lanes * 103 >> 10) & 0x000F000F000F000FULL
    return high | (lanes - high * 10) << 8


cdef inline bint are_digits(uint64_t lanes) noexcept nogil:
    """Whether no byte is above 9."""
    return not (lanes | (lanes + LOW_BITS * (128 - 10))) & HIGH_BITS


cdef inline uint64_t value_of_digits(uint64_t lanes) noexcept nogil:
    """The inverse of `eight_digits`: join neighbours thrice, all lanes at once."""
    lanes = (lanes * 10 + (lanes >> 8)) & 0x00FF00FF00FF00FFULL
    lanes = (lanes * 100 + (lanes >> 16)) & 0x0000FFFF0000FFFFULL
    return <uint32_t>(lanes * 10000 + (lanes >> 32))


cdef inline uint8_t* put_eight(uint8_t* out, uint64_t value) noexcept nogil:
    store_word(out, eight_digits(value) + LOW_BITS * 48)
    return out + 8


cdef inline uint8_t* put_up_to_eight(uint8_t* out, uint64_t value) noexcept nogil:
    cdef uint64_t digits = eight_digits(value)
    cdef int zeros = lowest_bit(digits | <uint64_t>1 << 56) >> 3
    store_word(out, (digits + LOW_BITS * 48) >> (8 * zeros))
    return out + 8 - zeros


cdef inline uint8_t* put_unsigned(uint8_t* out, uint64_t value) noexcept nogil:
    """Writes up to 20 digits, and may scribble on the 7 bytes after them."""
    cdef uint64_t group = NINE_DIGITS
    if value < group:
        return put_up_to_eight(out, value)
    if value < group * group:
        out = put_up_to_eight(out, value // group)
    else:
        out = put_eight(put_up_to_eight(out, value // group // group), value // group % group)
    return put_eight(out, value % group)


cdef inline bint decimal_digits(const uint8_t* value, int width, uint8_t* digits) noexcept nogil:
    """Fill DECIMAL_DIGITS digit values from an Arrow decimal, and return whether it is negative."""
    cdef uint32_t limbs[8]
    cdef int count = width // 4, index, group
    cdef uint64_t carry = 1
    cdef bint negative = value[width - 1] >> 7
    memcpy(limbs, value, width)
    if negative:
        for index in range(count):
            carry += <uint32_t>~limbs[index]
            limbs[index], carry = <uint32_t>carry, carry >> 32
    for group in range(9):
        while count and limbs[count - 1] == 0:
            count -= 1
        carry = 0
        for index in range(count - 1, -1, -1):
            carry = carry << 32 | limbs[index]
            limbs[index], carry = <uint32_t>(carry // 1000000000), carry % 1000000000
        for index in range(9):
            digits[DECIMAL_DIGITS - 1 - 9 * group - index] = carry % 10
            carry //= 10
    return negative
