# Arrow arrays as plain pointers. Whoever holds a View must keep its array alive.

from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t,
)
from libc.string cimport memcpy, memset

cdef enum Kind:
    SIGNED
    UNSIGNED
    DOUBLE
    DECIMAL
    TEXT
    BYTES
    DATE
    DATETIME
    TIMESTAMP
    DURATION


cdef struct View:
    Kind kind
    int width  # Of one value, or 0 where `offsets` gives each value's place.
    int scale  # Digits after a decimal's point.
    const uint8_t* validity  # NULL when no value is null.
    Py_ssize_t first_bit
    const int32_t* offsets
    const uint8_t* data


cdef inline uint8_t* address_of(object buffer) except? NULL:
    return NULL if buffer is None else <uint8_t*><uintptr_t>buffer.address


cdef inline object copy_of(const uint8_t* source, Py_ssize_t size, Py_ssize_t leading_zeros):
    """An Arrow buffer that holds some zero bytes, and then a copy of `size` bytes."""
    from pyarrow import allocate_buffer

    buffer = allocate_buffer(leading_zeros + size)
    cdef uint8_t* target = address_of(buffer)
    with nogil:
        if leading_zeros:
            memset(target, 0, leading_zeros)
        if size:
            memcpy(target + leading_zeros, source, size)
    return buffer


cdef inline Kind kind_of(object arrow_type) except *:
    cdef str name = str(arrow_type)
    if name.startswith("int"):
        return SIGNED
    if name.startswith("uint"):
        return UNSIGNED
    if name == "string":
        return TEXT
    if name == "binary":
        return BYTES
    if name == "double":
        return DOUBLE
    if name.startswith(("decimal128", "decimal256")):
        return DECIMAL
    if name == "date32[day]":
        return DATE
    if name == "timestamp[us]":
        return DATETIME
    if name == "timestamp[us, tz=UTC]":
        return TIMESTAMP
    if name == "duration[us]":
        return DURATION
    raise TypeError(f"no compiled loop takes Arrow's {name}")


cdef inline View view_of(object array) except *:
    cdef View view
    arrow_type, buffers = array.type, array.buffers()
    view.kind = kind_of(arrow_type)
    view.scale = arrow_type.scale if view.kind == DECIMAL else 0
    view.first_bit = array.offset
    view.validity = address_of(buffers[0]) if array.null_count else NULL
    if view.kind == TEXT or view.kind == BYTES:
        view.width = 0
        view.offsets = <const int32_t*>address_of(buffers[1]) + view.first_bit
        view.data = address_of(buffers[2])
    else:
        view.width = arrow_type.byte_width
        view.offsets = NULL
        view.data = address_of(buffers[1]) + view.first_bit * view.width
    return view


cdef inline bint is_null(const View* view, Py_ssize_t row) noexcept nogil:
    if view.validity == NULL:
        return False
    row += view.first_bit
    return not (view.validity[row >> 3] >> (row & 7)) & 1


cdef inline int64_t signed_at(const View* view, Py_ssize_t row) noexcept nogil:
    if view.width == 8:
        return (<const int64_t*>view.data)[row]
    if view.width == 4:
        return (<const int32_t*>view.data)[row]
    if view.width == 2:
        return (<const int16_t*>view.data)[row]
    return (<const int8_t*>view.data)[row]


cdef inline uint64_t unsigned_at(const View* view, Py_ssize_t row) noexcept nogil:
    if view.width == 8:
        return (<const uint64_t*>view.data)[row]
    if view.width == 4:
        return (<const uint32_t*>view.data)[row]
    if view.width == 2:
        return (<const uint16_t*>view.data)[row]
    return view.data[row]


cdef inline Py_ssize_t size_at(const View* view, Py_ssize_t row) noexcept nogil:
    return view.offsets[row + 1] - view.offsets[row]


cdef inline const uint8_t* bytes_at(const View* view, Py_ssize_t row) noexcept nogil:
    return view.data + view.offsets[row]
