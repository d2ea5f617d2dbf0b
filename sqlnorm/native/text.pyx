"""Bytes as text and back: NUL and each byte that is not UTF-8 become U+10FE00 + byte."""

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy

from .arrays cimport BYTES, TEXT, View, address_of, bytes_at, size_at, view_of
from .utf8 cimport character_size
from .words cimport HIGH_BITS, LOW_BITS, load_word

import pyarrow as pa


cdef inline bint is_escape(const uint8_t* at, const uint8_t* end) noexcept nogil:
    return end - at >= 4 and at[0] == 0xF4 and at[1] == 0x8F and 0xB8 <= at[2] <= 0xBB


cdef inline const uint8_t* skip_clean(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The first byte that needs an escape, or `end`."""
    cdef uint64_t word
    cdef int size
    while at < end:
        if at[0] < 0x80 and end - at >= 8:
            word = load_word(at)
            if not (word | (word - LOW_BITS)) & HIGH_BITS:
                at += 8
                continue
        size = character_size(at, end)
        if size == 0 or at[0] == 0 or is_escape(at, end):
            break
        at += size
    return at


cdef bint is_clean(const View* view, Py_ssize_t rows) noexcept nogil:
    """One pass over all values: valid when joined, and none starts inside a character."""
    cdef const uint8_t* end = bytes_at(view, rows)
    cdef Py_ssize_t row
    if skip_clean(bytes_at(view, 0), end) != end:
        return False
    for row in range(rows):
        if bytes_at(view, row) < end and bytes_at(view, row)[0] & 0xC0 == 0x80:
            return False
    return True


cdef Py_ssize_t escape_value(const uint8_t* at, const uint8_t* end, uint8_t* out) noexcept nogil:
    """Return the escaped size, and write the bytes if there is an `out`."""
    cdef Py_ssize_t size = 0
    cdef const uint8_t* stop
    while at < end:
        stop = skip_clean(at, end)
        if out != NULL:
            memcpy(out + size, at, stop - at)
        size += stop - at
        if stop == end:
            break
        if out != NULL:
            out[size], out[size + 1] = 0xF4, 0x8F
            out[size + 2], out[size + 3] = 0xB8 | stop[0] >> 6, 0x80 | stop[0] & 0x3F
        size += 4
        at = stop + 1
    return size


cdef Py_ssize_t restore_value(const uint8_t* at, const uint8_t* end, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t size = 0
    cdef bint escaped
    while at < end:
        escaped = is_escape(at, end)
        if out != NULL:
            out[size] = (at[2] & 3) << 6 | at[3] & 0x3F if escaped else at[0]
        at += 4 if escaped else 1
        size += 1
    return size


ctypedef Py_ssize_t (*Rewrite)(const uint8_t*, const uint8_t*, uint8_t*) noexcept nogil


cdef tuple rewritten(object array, Rewrite rewrite, object arrow_type):
    cdef View view = view_of(array)
    cdef Py_ssize_t rows = len(array), row, size, total = 0, changed = 0
    offsets_buffer = pa.allocate_buffer(4 * (view.first_bit + rows + 1))
    cdef int32_t* offsets = <int32_t*>address_of(offsets_buffer)
    with nogil:
        for row in range(view.first_bit + 1):
            offsets[row] = 0
        offsets += view.first_bit  # The result shares the validity bitmap, and so its offset.
        for row in range(rows):
            size = rewrite(bytes_at(&view, row), bytes_at(&view, row + 1), NULL)
            changed += size != size_at(&view, row)
            total += size
            offsets[row + 1] = <int32_t>total
    if total > INT32_MAX:
        raise OverflowError("more text than one Arrow array holds")
    data_buffer = pa.allocate_buffer(total)
    cdef uint8_t* data = address_of(data_buffer)
    with nogil:
        for row in range(rows):
            if offsets[row + 1] - offsets[row] != size_at(&view, row):
                rewrite(bytes_at(&view, row), bytes_at(&view, row + 1), data + offsets[row])
            elif size_at(&view, row):
                memcpy(data + offsets[row], bytes_at(&view, row), size_at(&view, row))
    buffers = [array.buffers()[0], offsets_buffer, data_buffer]
    return pa.Array.from_buffers(arrow_type, rows, buffers, offset=view.first_bit), changed


cdef View strings_of(object array) except *:
    cdef View view = view_of(array)
    if view.kind != BYTES and view.kind != TEXT:
        raise TypeError("not an array of strings")
    return view


def escape(array):
    """Return the array as text, and the number of values that needed an escape."""
    cdef View view = strings_of(array)
    cdef Py_ssize_t rows = len(array)
    cdef bint clean
    with nogil:
        clean = rows == 0 or is_clean(&view, rows)
    if clean:
        return array.view(pa.string()), 0
    return rewritten(array, escape_value, pa.string())


def restore(array):
    """Return the bytes that `escape` made this text from."""
    strings_of(array)
    return rewritten(array, restore_value, pa.binary())[0]


def longest(array):
    """The size in bytes of the longest value."""
    cdef View view = strings_of(array)
    cdef Py_ssize_t rows = len(array), row, most = 0
    with nogil:
        for row in range(rows):
            most = max(most, size_at(&view, row))
    return most


def has_fragile_line(array):
    """Whether a value holds a carriage return, U+0001, U+0002, or `\\.` between line feeds."""
    cdef View view = strings_of(array)
    cdef Py_ssize_t rows = len(array), row = 0
    cdef const uint8_t* at
    cdef const uint8_t* value_end
    cdef bint found = False
    if rows == 0:
        return False
    cdef const uint8_t* end = bytes_at(&view, rows)
    with nogil:
        at = bytes_at(&view, 0)
        found = at < end and (
            memchr(at, c'\r', end - at) != NULL
            or memchr(at, 1, end - at) != NULL
            or memchr(at, 2, end - at) != NULL
        )
        while not found and at < end:
            at = <const uint8_t*>memchr(at, c'\n', end - at)
            if at == NULL:
                break
            while bytes_at(&view, row + 1) <= at:
                row += 1
            value_end = bytes_at(&view, row + 1)
            if value_end - at > 3 and at[1] == c'\\' and at[2] == c'.':
                found = at[3] == c'\n'
            at += 1
    return found
