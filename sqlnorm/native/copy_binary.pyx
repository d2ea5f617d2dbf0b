"""Rows in the binary format of Postgres's COPY: writing them, and reading them."""

from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from .arrays cimport *
from .digits cimport DECIMAL_DIGITS, decimal_digits
from .words cimport store_word, swap_bytes

import pyarrow as pa

from .booleans import packed, unpacked

cdef enum:
    DAYS_TO_2000 = 10957  # Postgres counts from then.
    NEGATIVE = 0x4000
    TRAILER = -1  # In the place of a row's number of fields.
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
    """Rows in the binary format of Postgres's COPY, without its header and trailer.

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


cdef struct Column:  # One that is being decoded.
    int width  # Of one value, or 0 for strings.
    uint64_t epoch  # Postgres's zero, as Arrow counts it.
    Py_ssize_t size  # Of its strings so far.
    uint8_t* validity
    int32_t* offsets
    uint8_t* data


cdef inline uint64_t get(const uint8_t* at, int width) noexcept nogil:
    cdef uint64_t value = 0
    for index in range(width):
        value = value << 8 | at[index]
    return value


cdef Py_ssize_t measure(
    const uint8_t* at, const uint8_t* end, Column* columns, int count
) noexcept nogil:
    """Add up each column's size. Returns the number of rows, or -1 if they are malformed."""
    cdef Py_ssize_t rows = 0, size
    while end - at >= 2 and <int16_t>get(at, 2) == count:
        at += 2
        for column in range(count):
            if end - at < 4:
                return -1
            size = <int32_t>get(at, 4)
            at += 4
            if size < 0:
                continue
            if size > end - at or (columns[column].width and size != columns[column].width):
                return -1
            columns[column].size += size
            at += size
        rows += 1
    if at == end or (end - at == 2 and <int16_t>get(at, 2) == TRAILER):
        return rows
    return -1


cdef inline const uint8_t* get_field(
    const uint8_t* at, Column* column, Py_ssize_t row
) noexcept nogil:
    cdef Py_ssize_t size = <int32_t>get(at, 4)
    at += 4
    if size < 0:
        size = 0
    else:
        column.validity[row >> 3] |= 1 << (row & 7)
    if column.width:  # This writes a whole word, whose end the next value overwrites.
        store_word(column.data + row * column.width, get(at, size) + column.epoch)
    else:
        memcpy(column.data + column.offsets[row], at, size)
        column.offsets[row + 1] = column.offsets[row] + size
    return at + size


cdef list allocate(Column* column, Py_ssize_t rows):
    """The buffers of the column's array."""
    validity = pa.allocate_buffer(rows // 8 + 1)
    column.validity = address_of(validity)
    memset(column.validity, 0, validity.size)
    data = pa.allocate_buffer(8 + (rows * column.width if column.width else column.size))
    column.data = address_of(data)
    if column.width:
        return [validity, data]
    offsets = pa.allocate_buffer(4 * (rows + 1))
    column.offsets = <int32_t*>address_of(offsets)
    column.offsets[0] = 0
    return [validity, offsets, data]


def decode(const uint8_t[::1] data, types):
    """An array for each column of some whole rows, which the trailer may follow."""
    if len(data) > INT32_MAX:
        raise OverflowError("too many bytes for one batch")
    stored_types = [pa.int8() if pa.types.is_boolean(each) else each for each in types]
    cdef int count = len(types), column
    cdef Py_ssize_t rows, row
    cdef const uint8_t* at = &data[0]
    cdef Column* columns = <Column*>calloc(count + 1, sizeof(Column))
    if columns == NULL:
        raise MemoryError
    try:
        for column, stored in enumerate(stored_types):
            if stored not in (pa.string(), pa.binary()):
                columns[column].width = stored.byte_width
            if pa.types.is_date(stored):
                columns[column].epoch = DAYS_TO_2000
            elif pa.types.is_timestamp(stored):
                columns[column].epoch = MICROSECONDS_TO_2000
        rows = measure(at, at + len(data), columns, count)
        if rows < 0:
            raise ValueError("not rows of these types in COPY's binary format")
        buffers = [allocate(&columns[column], rows) for column in range(count)]
        with nogil:
            for row in range(rows):
                at += 2
                for column in range(count):
                    at = get_field(at, &columns[column], row)
    finally:
        free(columns)
    arrays = [pa.Array.from_buffers(each, rows, own) for each, own in zip(stored_types, buffers)]
    return list(map(packed, arrays, types))


def receive(get_copy_data, bytearray data, Py_ssize_t size):
    """Append the rows that have arrived, up to `size` bytes. Return whether the COPY goes on."""
    cdef Py_ssize_t length
    while len(data) < size:
        length, row = get_copy_data(True)
        if length <= 0:
            return length == 0
        data += row
    return True
