"""Takes apart the packets in which a MySQL server sends the rows of a result.

A packet has three bytes of length, one of sequence number, and then each value after its length.
"""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

cdef enum:
    HEADER_BYTES = 4
    NULL_MARK = 0xFB  # Any lower byte is a length itself.
    TWO_BYTES_FOLLOW = 0xFC  # Any higher one marks a long value, the result's end or an error.


cdef bint take_row(
    const uint8_t* at, const uint8_t* end, int columns, int64_t* sizes, uint8_t** out
) noexcept nogil:
    """Copy the values of one packet, if it is a row of short values."""
    cdef uint8_t* filled = out[0]
    cdef Py_ssize_t size
    for column in range(columns):
        if at == end or at[0] > TWO_BYTES_FOLLOW:
            return False
        size = at[0]
        at += 1
        if size == NULL_MARK:
            sizes[column] = -1
            continue
        if size == TWO_BYTES_FOLLOW:
            if end - at < 2:
                return False
            size = at[0] | at[1] << 8
            at += 2
        if size > end - at:
            return False
        sizes[column] = size
        memcpy(filled, at, size)
        at, filled = at + size, filled + size
    if at != end:
        return False
    out[0] = filled
    return True


def take_rows(bytes received, int columns, uint8_t sequence):
    """Take the whole rows at the start. Return their bytes and number, sizes and values."""
    cdef const uint8_t* start = received
    cdef const uint8_t* at = start
    cdef const uint8_t* end = start + len(received)
    # A value takes at least one byte of a packet.
    cdef bytearray sizes = bytearray(8 * len(received)), values = bytearray(len(received))
    cdef int64_t* all_sizes = <int64_t*><char*>sizes
    cdef uint8_t* first = <uint8_t*><char*>values
    cdef uint8_t* out = first
    cdef Py_ssize_t rows = 0, size
    while end - at >= HEADER_BYTES and at[3] == sequence:
        size = HEADER_BYTES + (at[0] | at[1] << 8 | at[2] << 16)
        if size > end - at:
            break
        if not take_row(at + HEADER_BYTES, at + size, columns, all_sizes + rows * columns, &out):
            break
        at += size
        rows += 1
        sequence += 1
    return at - start, rows, sizes[: 8 * rows * columns], values[: out - first]
