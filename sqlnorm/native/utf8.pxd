# UTF-8, checked one character at a time.

from libc.stdint cimport uint8_t


cdef inline int character_size(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The length of the valid UTF-8 character at `at`, or 0."""
    cdef uint8_t lead = at[0]
    cdef int size, index
    if lead < 0x80:
        return 1
    if lead < 0xC2 or lead > 0xF4:
        return 0
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if end - at < size:
        return 0
    for index in range(1, size):
        if at[index] & 0xC0 != 0x80:
            return 0
    # Overlong forms, surrogates, and what lies past U+10FFFF.
    if (lead == 0xE0 and at[1] < 0xA0) or (lead == 0xED and at[1] > 0x9F):
        return 0
    if (lead == 0xF0 and at[1] < 0x90) or (lead == 0xF4 and at[1] > 0x8F):
        return 0
    return size
