# Arrays in another order, and joined. Arrow's own `take` is half as fast on short strings.

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .arrays cimport View, address_of, bytes_at, is_null, size_at

cdef enum:
    SHORT = 32  # A string up to this long is copied as if it were, which needs no call.


cdef struct Piece:
    const View* columns
    Py_ssize_t start
    Py_ssize_t stop


cdef inline void gather_validity(
    const View* view, const uint32_t* order, Py_ssize_t rows, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t row
    memset(out, 0, rows // 8 + 1)
    for row in range(rows):
        out[row >> 3] |= (not is_null(view, order[row])) << (row & 7)


cdef inline void gather_fixed(
    const View* view, const uint32_t* order, Py_ssize_t rows, uint8_t* out
) noexcept nogil:
    cdef const uint8_t* data = view.data
    cdef Py_ssize_t row, width = view.width
    if width == 8:
        for row in range(rows):
            (<uint64_t*>out)[row] = (<const uint64_t*>data)[order[row]]
    elif width == 4:
        for row in range(rows):
            (<uint32_t*>out)[row] = (<const uint32_t*>data)[order[row]]
    elif width == 1:
        for row in range(rows):
            out[row] = data[order[row]]
    else:
        for row in range(rows):
            memcpy(out + row * width, data + order[row] * width, width)


cdef inline void gather_strings(
    View view, const uint32_t* order, Py_ssize_t rows, int32_t* offsets, uint8_t* out
) noexcept nogil:
    """`order` is a permutation, and `out` has SHORT bytes to spare."""
    cdef const uint8_t* end = bytes_at(&view, rows)
    cdef const uint8_t* at
    cdef Py_ssize_t row, size, total = 0
    offsets[0] = 0
    for row in range(rows):
        at, size = bytes_at(&view, order[row]), size_at(&view, order[row])
        if size <= SHORT and end - at >= SHORT:
            memcpy(out + total, at, SHORT)
        elif size:
            memcpy(out + total, at, size)
        total += size
        offsets[row + 1] = <int32_t>total


cdef inline void append_validity(
    const View* view, Py_ssize_t start, Py_ssize_t stop, uint8_t* out, Py_ssize_t at
) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(start, stop):
        out[at >> 3] |= (not is_null(view, row)) << (at & 7)
        at += 1


cdef inline void append_strings(
    const View* view, Py_ssize_t start, Py_ssize_t stop, int32_t* offsets, uint8_t* out
) noexcept nogil:
    """`offsets[0]` is where the strings before these end."""
    cdef const int32_t* old = view.offsets + start
    cdef int32_t shift = offsets[0] - old[0]
    cdef Py_ssize_t row
    if old[stop - start] > old[0]:
        memcpy(out + offsets[0], view.data + old[0], old[stop - start] - old[0])
    for row in range(1, stop - start + 1):
        offsets[row] = old[row] + shift


cdef inline list new_buffers(Py_ssize_t rows, Py_ssize_t size, bint nullable, bint has_offsets):
    """Validity, offsets and data, or None for one that is not needed."""
    from pyarrow import allocate_buffer

    return [
        allocate_buffer(rows // 8 + 1) if nullable else None,
        allocate_buffer(4 * rows + 4) if has_offsets else None,
        allocate_buffer(size + SHORT),
    ]


cdef inline object array_of(object arrow_type, Py_ssize_t rows, list buffers):
    from pyarrow import Array

    return Array.from_buffers(arrow_type, rows, buffers[::2] if buffers[1] is None else buffers)


cdef inline object gathered(
    const View* view, object arrow_type, const uint32_t* order, Py_ssize_t rows
):
    cdef Py_ssize_t size = rows * view.width if view.width else view.offsets[rows] - view.offsets[0]
    buffers = new_buffers(rows, size, view.validity != NULL, view.width == 0)
    cdef uint8_t* validity = address_of(buffers[0])
    cdef int32_t* offsets = <int32_t*>address_of(buffers[1])
    cdef uint8_t* data = address_of(buffers[2])
    with nogil:
        if validity != NULL:
            gather_validity(view, order, rows, validity)
        if view.width:
            gather_fixed(view, order, rows, data)
        else:
            gather_strings(view[0], order, rows, offsets, data)
    return array_of(arrow_type, rows, buffers)


cdef inline object joined(const Piece* pieces, Py_ssize_t count, int column, object arrow_type):
    cdef Py_ssize_t index, rows = 0, size = 0, width = pieces[0].columns[column].width
    cdef bint nullable = False
    cdef const View* view
    cdef Piece piece
    for index in range(count):
        piece, view = pieces[index], &pieces[index].columns[column]
        if view.width != width:
            raise TypeError("the pieces have different types")
        rows += piece.stop - piece.start
        nullable |= view.validity != NULL
        if width == 0:
            size += view.offsets[piece.stop] - view.offsets[piece.start]
    if size > INT32_MAX:
        raise OverflowError("more text than one Arrow array holds")
    buffers = new_buffers(rows, size + rows * width, nullable, width == 0)
    cdef uint8_t* validity = address_of(buffers[0])
    cdef int32_t* offsets = <int32_t*>address_of(buffers[1])
    cdef uint8_t* data = address_of(buffers[2])
    cdef Py_ssize_t at = 0
    with nogil:
        if nullable:
            memset(validity, 0, rows // 8 + 1)
        if width == 0:
            offsets[0] = 0
        for index in range(count):
            piece, view = pieces[index], &pieces[index].columns[column]
            if nullable:
                append_validity(view, piece.start, piece.stop, validity, at)
            if width:
                size = (piece.stop - piece.start) * width
                memcpy(data + at * width, view.data + piece.start * width, size)
            else:
                append_strings(view, piece.start, piece.stop, offsets + at, data)
            at += piece.stop - piece.start
    return array_of(arrow_type, rows, buffers)
