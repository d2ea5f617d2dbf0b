"""Rows in the binary format of Postgres's COPY, without its header and trailer."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from .arrays cimport *
from .digits cimport DECIMAL_DIGITS, decimal_digits
from .words cimport store_word, swap_bytes

import pyarrow as pa

from .booleans import unpacked

cdef enum:
    DAYS_TO_2000 = 10957  # Postgres counts from then.
    NEGATIVE = 0x4000
    LONGEST_NUMERIC = 8 + 2 * (DECIMAL_DIGITS // 4 + 2)

cdef int64_t MICROSECONDS_TO_2000 = <int64_t>DAYS_TO_2000 * 86400 * 1000000


cdef inline uint8_t* put(uint8_t* out, uint64_t value, int width) noexcept nogil:
    store_word(out, swap_bytes(value << (64 - 8 * width)))
    return out + width


cdef uint8_t* put_numeric(uint8_t* out, const View* view, Py_ssize_t row) noexcept nogil:
    """Groups of four digits, counted from the point. The server trims the zeros."""
    cdef uint8_t padded[3 + DECIMAL_DIGITS + 3]  # The outer groups may reach past the digits.
    cdef uint8_t* digits = padded + 3
    memset(padded, 0, sizeof(padded))
    cdef bint negative = decimal_digits(view.data + row * view.width, view.width, digits)
    cdef int point = DECIMAL_DIGITS - view.scale, first = 0, group, index, value
    while first < point - 1 and digits[first] == 0:
        first += 1
    cdef int before = (point - first + 3) // 4, after = (view.scale + 3) // 4
    out = put(out, 8 + 2 * (before + after), 4)  # The size in bytes.
    out = put(out, before + after, 2)  # The number of groups.
    out = put(out, before - 1, 2)  # The first group's power of 10,000.
    out = put(out, NEGATIVE if negative else 0, 2)
    out = put(out, view.scale, 2)
    for group in range(-before, after):
        value = 0
        for index in range(point + 4 * group, point + 4 * group + 4):
            value = value * 10 + digits[index]
        out = put(out, value, 2)
    return out


cdef inline uint8_t* put_field(uint8_t* out, const View* view, Py_ssize_t row) noexcept nogil:
    cdef int64_t value
    if is_null(view, row):
        return put(out, <uint64_t>-1, 4)
    if view.width == 0:
        out = put(out, size_at(view, row), 4)
        if size_at(view, row):
            memcpy(out, bytes_at(view, row), size_at(view, row))
        return out + size_at(view, row)
    if view.kind == DECIMAL:
        return put_numeric(out, view, row)
    value = signed_at(view, row)
    if view.kind == DURATION:  # Microseconds, then no days and no months.
        return put(put(put(out, 16, 4), value, 8), 0, 8)
    if view.kind == DATE:
        value -= DAYS_TO_2000
    elif view.kind == DATETIME or view.kind == TIMESTAMP:
        value -= MICROSECONDS_TO_2000
    return put(put(out, view.width, 4), value, view.width)


def encode(batch):
    """Rows in the binary format of Postgres's COPY.

    The batch must have the portable types, since an integer's width decides its Postgres type.
    """
    arrays = [
        array.cast(pa.decimal128(20, 0)) if pa.types.is_unsigned_integer(array.type) else array
        for array in map(unpacked, batch.columns)
    ]
    cdef Py_ssize_t rows = batch.num_rows, row, room = 8 + 2 * rows
    cdef int width = len(arrays), column
    cdef uint8_t* start
    cdef uint8_t* out
    cdef View* views = <View*>calloc(width + 1, sizeof(View))
    if views == NULL:
        raise MemoryError
    try:
        for column in range(width):
            views[column] = view_of(arrays[column])
            if not 0 <= views[column].scale < DECIMAL_DIGITS:
                raise ValueError("not a scale that MySQL has")
            room += rows * (4 + (LONGEST_NUMERIC if views[column].kind == DECIMAL else 16))
            if views[column].width == 0 and rows:
                room += views[column].offsets[rows] - views[column].offsets[0]
        buffer = pa.allocate_buffer(room)
        start = out = address_of(buffer)
        with nogil:
            for row in range(rows):
                out = put(out, width, 2)
                for column in range(width):
                    out = put_field(out, &views[column], row)
    finally:
        free(views)
    return buffer.slice(0, out - start)
