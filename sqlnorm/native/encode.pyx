"""Rows as lines of text. A RowEncoder says how; each format has its own."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from .arrays cimport *
from .clock cimport put_time, respelled, with_decimals
from .digits cimport DECIMAL_DIGITS, NINE_DIGITS, decimal_digits, put_unsigned, put_up_to_eight
from .utf8 cimport character_size
from .words cimport store_word

import pyarrow as pa
import pyarrow.compute as pc

cdef enum:
    LONGEST_FIXED = 32  # An integer or a time, with quotes.
    BLOCK = 32  # A loop over so many bytes becomes a few vector instructions. Most titles fit.
    SLACK = 2 * BLOCK  # Words and blocks are stored whole, even past the end of their value.


cdef struct Piece:  # Up to eight bytes, written in one store.
    uint64_t word
    int size


cdef struct Rules:
    Piece escapes[256]
    uint8_t special[256]  # Bytes that need an escape or quotes.
    uint8_t printable_specials[3]
    Piece null
    Piece hex_prefix
    Piece quote
    Piece outer_quote  # Around times and hex.
    Piece decimal_quote
    bint quote_all
    bint bytes_as_text


cdef struct Field:
    View view
    bint bare
    const uint8_t* prefix
    Piece short_prefix
    Py_ssize_t prefix_size


cdef Piece piece_of(bytes text) except *:
    if len(text) > 8:
        raise ValueError(f"{text!r} is longer than a word")
    return Piece(int.from_bytes(text, "little"), len(text))


cdef inline uint8_t* put(uint8_t* out, Piece piece) noexcept nogil:
    store_word(out, piece.word)
    return out + piece.size


cdef inline bint copy_plain(
    uint8_t* out, const uint8_t* at, Py_ssize_t size, const uint8_t* readable, const Rules* rules
) noexcept nogil:
    """Copy a value if it surely holds no special byte. Nearly all titles leave by this way."""
    cdef const uint8_t* specials = &rules.printable_specials[0]
    cdef uint8_t byte, lane, lanes_in_value, is_special, found = 0
    cdef Py_ssize_t start = 0
    if readable - at < size + BLOCK:
        return False
    while start < size and not found:
        lanes_in_value = min(size - start, <Py_ssize_t>BLOCK)
        for lane in range(BLOCK):
            byte = at[start + lane]
            is_special = (byte == specials[0]) | (byte == specials[1]) | (byte == specials[2])
            found |= (is_special | (byte < 32)) & (lane < lanes_in_value)
        memcpy(out + start, at + start, BLOCK)
        start += BLOCK
    return not found


cdef inline uint8_t* put_text(
    uint8_t* out, const uint8_t* at, Py_ssize_t size, const uint8_t* readable, const Rules* rules
) noexcept nogil:
    cdef Py_ssize_t index
    # Alone on a line, \. ends the data for Postgres.
    cdef bint quoted = size == 0 or (size == 2 and at[0] == c'\\' and at[1] == c'.')
    if rules.quote_all:
        out = put(out, rules.quote)
        if copy_plain(out, at, size, readable, rules):
            return put(out + size, rules.quote)
    else:
        if not quoted and copy_plain(out, at, size, readable, rules):
            return out + size
        for index in range(size):
            quoted |= rules.special[at[index]]
        if quoted:
            out = put(out, rules.quote)
    for index in range(size):
        out = put(out, rules.escapes[at[index]])
    return put(out, rules.quote) if quoted or rules.quote_all else out


cdef inline bint is_utf8(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef int size = 1
    while at < end and size:
        size = character_size(at, end)
        at += size
    return size != 0


cdef inline void put_hex_pair(uint8_t* out, uint8_t byte) noexcept nogil:
    cdef uint8_t high = byte >> 4, low = byte & 15
    out[0] = high + (c'0' if high < 10 else c'a' - 10)
    out[1] = low + (c'0' if low < 10 else c'a' - 10)


cdef inline uint8_t* put_hex(
    uint8_t* out, const uint8_t* at, Py_ssize_t size, const uint8_t* readable, const Rules* rules
) noexcept nogil:
    cdef uint8_t block[BLOCK]  # A copy, which the compiler knows to be apart from `out`.
    cdef Py_ssize_t start = 0, index
    out = put(out, rules.hex_prefix)
    while start < size and readable - at >= start + BLOCK:
        memcpy(block, at + start, BLOCK)
        for index in range(BLOCK):
            put_hex_pair(out + 2 * (start + index), block[index])
        start += BLOCK
    for index in range(start, size):
        put_hex_pair(out + 2 * index, at[index])
    return out + 2 * size


cdef uint8_t* put_decimal(uint8_t* out, const View* view, Py_ssize_t row) noexcept nogil:
    cdef uint8_t digits[DECIMAL_DIGITS]
    cdef int point = DECIMAL_DIGITS - view.scale, index = 0
    out[0] = c'-'
    out += decimal_digits(view.data + row * view.width, view.width, digits)
    while index < point - 1 and digits[index] == 0:
        index += 1
    while index < DECIMAL_DIGITS:
        out[0] = c'.'
        out += index == point
        out[0] = 48 + digits[index]
        out += 1
        index += 1
    return out


cdef uint8_t* put_value(
    uint8_t* out, const Field* field, Py_ssize_t row, Py_ssize_t rows, const Rules* rules
) noexcept nogil:
    cdef const View* view = &field.view
    cdef int64_t value
    if is_null(view, row):
        return put(out, rules.null)
    if view.kind == SIGNED:
        value = signed_at(view, row)
        out[0] = c'-'
        return put_unsigned(out + (value < 0), 0 - <uint64_t>value if value < 0 else value)
    if view.kind == UNSIGNED:
        return put_unsigned(out, unsigned_at(view, row))
    if view.kind == DECIMAL:
        return put(put_decimal(put(out, rules.decimal_quote), view, row), rules.decimal_quote)
    if view.width:
        out = put_time(put(out, rules.outer_quote), view.kind, signed_at(view, row))
        return put(out, rules.outer_quote)
    cdef const uint8_t* at = bytes_at(view, row)
    cdef const uint8_t* readable = bytes_at(view, rows)
    cdef Py_ssize_t size = size_at(view, row)
    if field.bare:
        memcpy(out, at, size)
        return out + size
    if view.kind == TEXT or (rules.bytes_as_text and is_utf8(at, at + size)):
        return put_text(out, at, size, readable, rules)
    if rules.bytes_as_text:
        return put_hex(out, at, size, readable, rules)
    out = put_hex(put(out, rules.outer_quote), at, size, readable, rules)
    return put(out, rules.outer_quote)


cdef inline uint8_t* put_field(
    uint8_t* out, const Field* field, Py_ssize_t row, Py_ssize_t rows, const Rules* rules
) noexcept nogil:
    """Write the prefix and the value. Short integers and text are spared the call of put_value."""
    cdef const View* view = &field.view
    cdef int64_t value
    if field.prefix_size <= 8:
        out = put(out, field.short_prefix)
    else:
        memcpy(out, field.prefix, field.prefix_size)
        out += field.prefix_size
    if is_null(view, row):
        return put(out, rules.null)
    if view.kind == SIGNED or view.kind == UNSIGNED:
        value = signed_at(view, row)  # If it is not negative, it reads the same as unsigned.
        if 0 <= value < NINE_DIGITS:
            return put_up_to_eight(out, value)
    elif view.kind == TEXT and not field.bare:
        return put_text(out, bytes_at(view, row), size_at(view, row), bytes_at(view, rows), rules)
    return put_value(out, field, row, rows, rules)


cdef bint is_printed_by_arrow(object arrow_type) except -1:
    """Arrow prints a float in its shortest exact form, and a boolean as true or false."""
    return pa.types.is_floating(arrow_type) or pa.types.is_boolean(arrow_type)


def as_text(array, str spelling="portable", int decimals=0):
    """Each value as CSV spells it. Times may be spelled for "mysql" instead, or "packed"."""
    if pa.types.is_string(array.type) or is_printed_by_arrow(array.type):
        return pc.cast(array, pa.string())
    cdef RowEncoder plain = RowEncoder(null=b"", escapes={b"x": b"x"}, hex_prefix=rb"\x")
    cdef Field field
    field.view, field.bare = view_of(array), False
    cdef Py_ssize_t rows = len(array), row, room = SLACK + plain.room_for(&field.view, rows)
    if room > INT32_MAX:
        raise OverflowError("more text than one Arrow array holds")
    offsets_buffer, data_buffer = pa.allocate_buffer(4 * rows + 4), pa.allocate_buffer(room)
    cdef int32_t* offsets = <int32_t*>address_of(offsets_buffer)
    cdef uint8_t* start = address_of(data_buffer)
    cdef uint8_t* out = start
    cdef bint respell = spelling != "portable", packed = spelling == "packed"
    with nogil:
        offsets[0] = 0
        for row in range(rows):
            out = put_value(out, &field, row, rows, &plain.rules)
            if respell:
                out = respelled(start + offsets[row], out, packed)
            if decimals and not is_null(&field.view, row):
                out = with_decimals(start + offsets[row], out, decimals)
            offsets[row + 1] = <int32_t>(out - start)
    validity = array.is_valid().buffers()[1] if array.null_count else None
    return pa.Array.from_buffers(pa.string(), rows, [validity, offsets_buffer, data_buffer])


cdef class RowEncoder:
    """How one format spells values.

    Text gets `quote` around it: always with `quote_all`, else when it is empty or holds a byte of
    `escapes`. Bytes are `hex_prefix` and hex digits; with `bytes_as_text`, only if not UTF-8.
    """

    cdef Rules rules
    cdef int longest_escape

    def __cinit__(
        self, *, bytes null, dict escapes, bytes hex_prefix, bytes quote=b"",
        bint quote_all=False, bint quote_decimals=False, bint bytes_as_text=False,
    ):
        printable = [special[0] for special in escapes if special[0] >= 32]
        if len(printable) > 3 or len(quote) > 1:
            raise ValueError("too many special bytes")
        for index, byte in enumerate([*printable, 0, 0, 0][:3]):
            self.rules.printable_specials[index] = byte
        for byte in range(256):
            plain = bytes([byte])
            self.rules.escapes[byte] = piece_of(escapes.get(plain, plain))
            self.rules.special[byte] = plain in escapes
        self.rules.null, self.rules.hex_prefix = piece_of(null), piece_of(hex_prefix)
        self.rules.quote = piece_of(quote)
        self.rules.outer_quote = piece_of(quote if quote_all else b"")
        self.rules.decimal_quote = piece_of(quote if quote_decimals else b"")
        self.rules.quote_all, self.rules.bytes_as_text = quote_all, bytes_as_text
        self.longest_escape = max(2, *map(len, escapes.values()))

    def encode(self, batch, prefixes, bytes row_end):
        """Each row as prefix, value, prefix, value and so on, then `row_end`."""
        cdef Py_ssize_t rows = batch.num_rows, row, room = SLACK + rows * len(row_end)
        cdef int width = batch.num_columns, column
        cdef Piece ending = piece_of(row_end)
        cdef Field* field
        cdef uint8_t* start
        cdef uint8_t* out
        cdef list held = []
        cdef Field* fields = <Field*>calloc(width + 1, sizeof(Field))
        if fields == NULL:
            raise MemoryError
        try:
            for column, (array, prefix) in enumerate(zip(batch.columns, prefixes, strict=True)):
                field = &fields[column]
                if isinstance(array, pa.JsonArray):
                    array, field.bare = array.storage, True
                elif is_printed_by_arrow(array.type):
                    array, field.bare = pc.cast(array, pa.string()), True
                held.append((array, prefix))
                field.view = view_of(array)
                field.prefix, field.prefix_size = <bytes?>prefix, len(prefix)
                field.short_prefix = piece_of(prefix[:8])
                room += rows * field.prefix_size + self.room_for(&field.view, rows)
            buffer = pa.allocate_buffer(room)
            start = out = address_of(buffer)
            with nogil:
                for row in range(rows):
                    for column in range(width):
                        out = put_field(out, &fields[column], row, rows, &self.rules)
                    out = put(out, ending)
        finally:
            free(fields)
        return buffer.slice(0, out - start)

    cdef Py_ssize_t room_for(self, const View* view, Py_ssize_t rows) except -1:
        if view.kind == DECIMAL:
            if not 0 <= view.scale < DECIMAL_DIGITS:
                raise ValueError("not a scale that MySQL has")
            return rows * (DECIMAL_DIGITS + 4)
        if view.width or rows == 0:
            return rows * LONGEST_FIXED
        return rows * 10 + self.longest_escape * <Py_ssize_t>(view.offsets[rows] - view.offsets[0])
