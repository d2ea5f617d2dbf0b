# A key's value as a series of 64-bit words that compare as the values do.

from libc.stdint cimport uint8_t, uint64_t

from .arrays cimport DECIMAL, DOUBLE, UNSIGNED, View, bytes_at, signed_at, size_at, unsigned_at
from .words cimport SIGN, load_word, swap_bytes

cdef enum:
    CONTINUES = 8  # A string's word is seven bytes and their count, or this if more follow.


cdef inline uint64_t string_word(const View* key, Py_ssize_t row, Py_ssize_t depth) noexcept nogil:
    cdef Py_ssize_t left = size_at(key, row) - 7 * depth, index
    cdef const uint8_t* at = bytes_at(key, row) + 7 * depth
    cdef uint64_t word = left
    if left > 7:
        return swap_bytes(load_word(at)) >> 8 << 8 | CONTINUES
    for index in range(left):
        word |= <uint64_t>at[index] << (56 - 8 * index)
    return word


cdef inline uint64_t word_at(const View* key, Py_ssize_t row, Py_ssize_t depth) noexcept nogil:
    cdef uint64_t word
    if key.kind == UNSIGNED:
        return unsigned_at(key, row)
    if key.width == 0:
        return string_word(key, row, depth)
    if key.kind == DECIMAL:
        word = load_word(key.data + (row + 1) * key.width - 8 * (depth + 1))
        return word if depth else word ^ SIGN
    word = signed_at(key, row)
    if key.kind == DOUBLE and word > SIGN:  # Negative, and not the zero with a sign.
        return ~word
    return word | SIGN if key.kind == DOUBLE else word ^ SIGN


cdef inline bint is_last_word(const View* key, Py_ssize_t depth, uint64_t word) noexcept nogil:
    if key.width == 0:
        return word & 0xFF != CONTINUES
    return 8 * (depth + 1) >= key.width
