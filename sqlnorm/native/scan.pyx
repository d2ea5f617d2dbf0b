"""The row scanner: the text after an INSERT's VALUES, into Arrow buffers.

It stops only between rows, so a chunk may end anywhere. A trace with two integer columns:

    chunk 1   (1,2),(3,     stores (1,2), undoes (3, and stops before it: NEEDS_TEXT
    chunk 2   (3,4);        stores (3,4) and stops before the semicolon:  ENDED

A semicolon that is followed by the same INSERT header again counts as a comma. That keeps a dump
of one-row statements in this loop.

A value that is not written as a server would store it goes to its slot's `convert`, in Python.
"""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport UINT64_MAX, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcmp, memcpy, memset

from .arrays cimport address_of, copy_of
from .as_stored cimport *
from .digits cimport are_digits, value_of_digits
from .literals cimport *
from .numbering cimport AFTER_GAP, EXHAUSTED, NUMBERED, IdCounter, Numbered
from .words cimport LOW_BITS, bytes_equal, load_word, lowest_bit, store_word

import pyarrow as pa


cpdef enum Holds:
    INTEGER
    BIT_FIELD
    YEAR
    DECIMAL  # Checked, and kept as its text, like all that follow.
    FLOAT
    DOUBLE
    STRING
    LABEL  # A string where a bare number would mean something else, as in an ENUM.
    DATE
    DATETIME
    TIME


cpdef enum Written:
    AS_NULL
    AS_NUMBER
    AS_STRING
    AS_BITS
    AS_EXPRESSION
    AS_HEX_STRING
    AS_OMITTED


cpdef enum Stop:
    NEEDS_TEXT
    FULL
    ENDED


FAULTS = {
    MALFORMED: "malformed",
    EXPRESSION: "expression",
    TOO_FEW: "too-few",
    TOO_MANY: "too-many",
    WRONG_TYPE: "wrong-type",
    OUT_OF_RANGE: "out-of-range",
    NULL_REFUSED: "null",
    ID_AFTER_GAP: "id-after-gap",
    ID_UNDETERMINED: "id-undetermined",
}
SPELLINGS = {RAW: "raw", UTF8: "utf8", LATIN1: "latin1", ABSENT: "absent", DEFAULT_WORD: "default"}
IS_ESCAPE, IS_LINE_END, IS_LEAD, IS_TRAIL = ESCAPE, LINE_END, LEAD, TRAIL


class BadRow(Exception):
    """A row cannot be read: the kind of fault, the column's number, and the offset in the text."""

    def __init__(self, fault, column=-1, position=0):
        super().__init__(fault)
        self.fault, self.column, self.position = fault, column, position
        self.row_start = 0


cdef struct Column:
    Holds holds
    int width  # Of an entry in `values`: the integer, or where the string ends in `data`.
    bint nullable
    bint generated
    bint is_numbered  # It is the AUTO_INCREMENT column.
    bint lacks_id  # In the row that is being read.
    int size
    int scale
    uint64_t highest
    uint64_t lowest_magnitude
    const uint8_t* default_literal
    Py_ssize_t default_size
    Bytes values
    Bytes data
    Bytes spellings  # A byte for each row, QUOTED unless it was set.
    unsigned seen  # A bit for each other spelling that may be there.
    PyObject* convert  # The slot keeps it alive.
    PyObject* raised  # The scanner's list, for an exception from `convert`.


cdef inline void put_integer(Column* column, Py_ssize_t row, uint64_t value) noexcept nogil:
    if column.width == 4:
        (<uint32_t*>column.values.data)[row] = <uint32_t>value
    elif column.width == 8:
        (<uint64_t*>column.values.data)[row] = value
    elif column.width == 2:
        (<uint16_t*>column.values.data)[row] = <uint16_t>value
    else:
        column.values.data[row] = <uint8_t>value


cdef inline bint holds_text(const Column* column) noexcept nogil:
    return column.holds >= DECIMAL


cdef inline bint holds_number(const Column* column) noexcept nogil:
    return column.holds < STRING and column.holds != BIT_FIELD


cdef inline bint holds_time(const Column* column) noexcept nogil:
    return column.holds >= DATE


cdef inline uint64_t id_at(const Column* column, Py_ssize_t row) noexcept nogil:
    """The integer that `put_integer` stored. A negative one is above `column.highest`."""
    if column.width == 4:
        return (<uint32_t*>column.values.data)[row]
    if column.width == 8:
        return (<uint64_t*>column.values.data)[row]
    if column.width == 2:
        return (<uint16_t*>column.values.data)[row]
    return column.values.data[row]


cdef Outcome store_integer(Column* column, Py_ssize_t row, Spelling spelling) noexcept nogil:
    """Store the literal in `column.data`, which an integer column uses as scratch space."""
    cdef const uint8_t* digits = column.data.data
    cdef Py_ssize_t size = column.data.size, index = 0
    cdef uint64_t value = 0, base = 10, digit
    cdef bint negative = False
    if spelling == BITS or (column.holds == BIT_FIELD and spelling != NUMERAL):
        base = 256
    else:
        if size and (digits[0] == c'-' or digits[0] == c'+'):
            negative, index = digits[0] == c'-', 1
        if index == size:
            return WRONG_TYPE
    while index < size:
        if base == 10 and not is_digit(digits[index]):
            return WRONG_TYPE
        digit = digits[index] - 48 if base == 10 else digits[index]
        if value > (UINT64_MAX - digit) // base:
            return OUT_OF_RANGE
        value = value * base + digit
        index += 1
    if value > (column.lowest_magnitude if negative else column.highest):
        return OUT_OF_RANGE
    put_integer(column, row, 0 - value if negative else value)
    column.data.size = 0
    return OK


cdef inline void mark(Column* column, Py_ssize_t row, Spelling spelling) noexcept nogil:
    column.spellings.data[row] = spelling
    column.seen |= 1u << spelling


cdef inline void store_nothing(Column* column, Py_ssize_t row, Spelling spelling) noexcept nogil:
    mark(column, row, spelling)
    put_integer(column, row, column.data.size)


cdef Outcome store_default(Column* column, Py_ssize_t row) noexcept nogil:
    cdef Text text
    if column.is_numbered:
        column.lacks_id = True
        return OK
    if column.generated:
        store_nothing(column, row, ABSENT)
        return OK
    if column.default_size == 0:
        return store_converted(column, row, AS_OMITTED, NULL, 0)
    text.at, text.classes = column.default_literal, NULL
    text.end = text.at + column.default_size
    cdef Outcome outcome = store_value(&text, column, row)
    if outcome == OK and holds_time(column) and column.spellings.data[row] != NULL_WORD:
        mark(column, row, DEFAULT_WORD)  # It is not in the time zone that the other rows are in.
    return outcome


cdef Outcome store_null(Column* column, Py_ssize_t row) noexcept nogil:
    if column.is_numbered:
        return store_default(column, row)
    store_nothing(column, row, NULL_WORD)
    return OK if column.nullable else NULL_REFUSED


cdef bint is_as_stored(const Column* column, Py_ssize_t start, Spelling spelling) noexcept nogil:
    """Whether the literal at the end of `column.data` is the value that a server would store."""
    cdef const uint8_t* at = column.data.data + start
    cdef Py_ssize_t size = column.data.size - start
    if column.holds == DATETIME:
        return is_stored_datetime(at, size, column.scale)
    if column.holds == DATE:
        return is_stored_date(at, size)
    if column.holds == TIME:
        return is_stored_time(at, size, column.scale)
    if column.holds == YEAR:
        return size == 4 and c'1' <= at[0] <= c'9'
    if not holds_text(column):
        return True
    if column.holds == STRING or column.holds == LABEL:
        if spelling == NUMERAL:
            return column.holds == STRING and is_stored_numeral(at, at + size)
        return spelling != SUM
    if spelling == BITS or spelling == SUM or not (spelling == NUMERAL or is_number(at, at + size)):
        return False
    if column.holds == DECIMAL:
        return is_stored_decimal(digits_of(at, at + size), column.scale)
    if column.holds == FLOAT:
        return is_stored_float(digits_of(at, at + size), column.size, column.scale)
    return is_stored_double(digits_of(at, at + size), column.size, column.scale)


cdef Outcome store_converted(
    Column* column, Py_ssize_t row, Written written, const uint8_t* at, Py_ssize_t size
) noexcept with gil:
    """Store what the column's `convert` makes of a value."""
    cdef bytes stored
    try:
        stored = (<object>column.convert)(<int>written, at[:size] if size else b"")
    except BaseException as error:
        (<list>column.raised).append(error)
        return RAISED
    if stored is None:
        return store_null(column, row)
    if not reserve(&column.data, len(stored) + 1):
        return NO_MEMORY
    memcpy(column.data.data + column.data.size, <const char*>stored, len(stored))
    column.data.size += len(stored)
    return store_read(column, row, NUMERAL)


cdef inline Outcome store_read(Column* column, Py_ssize_t row, Spelling spelling) noexcept nogil:
    """Store the value at the end of `column.data`."""
    if not holds_text(column):
        return store_integer(column, row, BITS if spelling == SUM else spelling)
    if spelling != QUOTED and (column.holds == STRING or column.holds == LABEL):
        if spelling == NUMERAL:
            spelling = UTF8
        mark(column, row, RAW if spelling == BITS else spelling)
    put_integer(column, row, column.data.size)
    return OK


cdef Outcome read_rare_literal(Text* text, Spelling* spelling) noexcept nogil:
    """Read what no dump tool writes: \\N for NULL, or a sign that stands apart from its number."""
    if text.end - text.at < 2:
        return CUT
    if text.at[0] == c'\\' and text.at[1] == c'N':
        text.at += 2
        spelling[0] = NULL_WORD
        return OK
    if (text.at[0] == c'-' or text.at[0] == c'+') and is_space(text.at[1]):
        return EXPRESSION
    return MALFORMED


cdef Outcome store_value(Text* text, Column* column, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t start = column.data.size, size
    cdef const uint8_t* first = text.at
    cdef const uint8_t* end
    cdef Spelling spelling = QUOTED
    cdef Written written = AS_STRING
    cdef Outcome outcome = EXPRESSION
    if first[0] != c'(':
        outcome = read_literal(text, &column.data, &spelling)
    if outcome == MALFORMED:
        text.at = first
        outcome = read_rare_literal(text, &spelling)
    if outcome == EXPRESSION:
        text.at, column.data.size = first, start
        outcome = pass_value(text, &column.data, &end)
        if outcome != OK:
            return outcome
        return store_converted(column, row, AS_EXPRESSION, first, end - first)
    if outcome != OK:
        return outcome
    if spelling == DEFAULT_WORD:
        if column.is_numbered:  # It is 0, which NO_AUTO_VALUE_ON_ZERO keeps.
            put_integer(column, row, 0)
            return OK
        return store_default(column, row)
    if spelling == NULL_WORD:
        if column.nullable or column.is_numbered:
            return store_null(column, row)
        return store_converted(column, row, AS_NULL, NULL, 0)
    if spelling == BITS and first[0] | 32 == c'x' and holds_number(column):
        written = AS_HEX_STRING
    elif is_as_stored(column, start, spelling) and store_read(column, row, spelling) == OK:
        return OK
    elif spelling == NUMERAL:
        written = AS_NUMBER
    elif spelling == BITS or spelling == SUM:
        written = AS_BITS
    size, column.data.size = column.data.size - start, start
    return store_converted(column, row, written, column.data.data + start, size)


cdef inline bint ends_value(uint8_t byte) noexcept nogil:
    return byte == c',' or byte == c')'


cdef inline const uint8_t* store_plain_integer(
    const uint8_t* at, const uint8_t* end, Column* column, Py_ssize_t row
) noexcept nogil:
    """Store bare digits, and return where they end. For any other value, return NULL."""
    if end - at < 20 or not is_digit(at[0]):
        return NULL
    cdef const uint8_t* limit = at + 19  # Nineteen digits cannot overflow.
    cdef uint64_t text = load_word(at)
    # Digits have bit 4 set, and a comma or a bracket does not. This test is quicker than a full
    # one, and the next value need not wait for the full one.
    cdef uint64_t stops = ~text & (LOW_BITS << 4)
    cdef int count = lowest_bit(stops) >> 3 if stops else 8
    cdef uint64_t digits = (text ^ (LOW_BITS * 48)) << 8 * (8 - count)
    if not are_digits(digits):
        return NULL
    cdef uint64_t value = value_of_digits(digits)
    at += count
    while is_digit(at[0]) and at < limit:
        value = value * 10 + (at[0] - 48)
        at += 1
    if not ends_value(at[0]) or value > column.highest:
        return NULL
    put_integer(column, row, value)
    return at


cdef inline const uint8_t* store_plain_string(
    const uint8_t* at, const uint8_t* end, Column* column, Py_ssize_t row
) noexcept nogil:
    """Store a string without escapes, and return where it ends. For any other value, or if the
    column has no room for it yet, return NULL."""
    cdef Bytes out = column.data  # A copy, which the compiler can keep in registers.
    cdef uint64_t word, marks
    if at == end or at[0] != c"'":
        return NULL
    at += 1
    while True:
        if end - at <= 8 or out.capacity - out.size < 8:
            return NULL
        word = load_word(at)
        store_word(out.data + out.size, word)
        marks = bytes_equal(word, c"'") | bytes_equal(word, c'\\')
        if marks:
            break
        at += 8
        out.size += 8
    cdef int plain = lowest_bit(marks) >> 3
    at += plain
    if at[0] != c"'" or not ends_value(at[1]):
        return NULL
    column.data.size = out.size + plain
    put_integer(column, row, column.data.size)
    return at + 1


cdef inline const uint8_t* store_plain_value(
    const uint8_t* at, const Text* text, Column* column, Py_ssize_t row
) noexcept nogil:
    """A shortcut for most values in most dumps. It returns NULL where `store_value` is needed."""
    cdef Py_ssize_t start = column.data.size
    if column.holds < YEAR:
        return store_plain_integer(at, text.end, column, row)
    if column.holds < STRING or text.classes != NULL:
        return NULL
    at = store_plain_string(at, text.end, column, row)
    if at != NULL and holds_time(column) and not is_as_stored(column, start, QUOTED):
        column.data.size = start
        return NULL
    return at


cdef class Layout:
    """What one INSERT header says: which column each value of a row belongs to."""

    cdef int* order  # The columns given, then those left out.
    cdef int given
    cdef int width
    cdef bytes header
    cdef bytes classes

    def __cinit__(self, given, int width, bytes header, bytes classes):
        order = [*given, *sorted(set(range(width)) - set(given))]
        if sorted(order) != list(range(width)) or len(classes) not in (0, 256):
            raise ValueError("not a layout")
        self.order = <int*>calloc(width + 1, sizeof(int))
        if self.order == NULL:
            raise MemoryError
        for position, column in enumerate(order):
            self.order[position] = column
        self.given, self.width, self.header, self.classes = len(given), width, header, classes

    def __dealloc__(self):
        free(self.order)

    def without_columns(self):
        """The layout for a scanner that only checks the same rows' syntax."""
        return Layout([], 0, self.header, self.classes)


@cython.final  # So its methods can be inlined.
cdef class Scanner:
    """Gathers one table's rows. With no columns, it checks the rows' syntax and keeps nothing."""

    cdef Column* columns
    cdef int width
    cdef list slots
    cdef list raised
    cdef IdCounter counter
    cdef Bytes scratch
    cdef Py_ssize_t capacity
    cdef int fault_column
    cdef const uint8_t* fault_at
    cdef readonly Py_ssize_t rows
    cdef public bint after_row

    def __cinit__(self, slots, IdCounter counter=None):
        cdef Column* column
        self.slots, self.raised = list(slots), []
        self.counter = counter or IdCounter()
        self.columns = <Column*>calloc(len(self.slots) + 1, sizeof(Column))
        if self.columns == NULL:
            raise MemoryError
        self.width = len(self.slots)
        for index, slot in enumerate(self.slots):
            column = &self.columns[<int>index]
            column.holds, column.nullable = slot.holds, slot.nullable
            column.generated = slot.generated
            column.size, column.scale = slot.size, slot.scale
            column.convert, column.raised = <PyObject*>slot.convert, <PyObject*>self.raised
            column.width = 4 if holds_text(column) else slot.type.byte_width
            column.highest, column.lowest_magnitude = slot.highest, -slot.lowest
            column.default_literal, column.default_size = slot.default, len(slot.default)

    def __dealloc__(self):
        for index in range(self.width):
            free(self.columns[index].values.data)
            free(self.columns[index].data.data)
            free(self.columns[index].spellings.data)
        free(self.columns)
        free(self.scratch.data)

    @property
    def nbytes(self):
        """The bytes that the gathered rows take."""
        cdef Py_ssize_t total = 0
        for index in range(self.width):
            total += self.rows * self.columns[index].width + self.columns[index].data.size
        return total

    def scan(self, const uint8_t[::1] data, Py_ssize_t start, Layout layout, Py_ssize_t most):
        """Read rows from `start`, and pause when it holds `most` of them."""
        if self.counter.column >= self.width:
            raise ValueError("not this scanner's counter")
        if layout.width != self.width or not 0 <= start <= data.shape[0]:
            raise ValueError("not this scanner's layout, or not a place in the text")
        if start == data.shape[0]:
            return start, NEEDS_TEXT
        cdef const uint8_t* base = &data[0]
        cdef const uint8_t* header = layout.header
        cdef Py_ssize_t header_size = len(layout.header)
        cdef Text text
        cdef Outcome outcome
        text.at, text.end, text.classes = base + start, base + data.shape[0], NULL
        if layout.classes:
            text.classes = layout.classes
        for index in range(self.width):
            self.columns[index].is_numbered = index == self.counter.column
        with nogil:
            outcome = self.scan_rows(&text, layout, header, header_size, most)
        if outcome == NO_MEMORY:
            raise MemoryError
        if outcome != OK and outcome != CUT:
            error = self.raised.pop() if outcome == RAISED else BadRow(FAULTS[outcome])
            if isinstance(error, BadRow):
                error.column, error.position = self.fault_column, self.fault_at - base
                error.row_start = text.at - base
            raise error
        if self.rows >= most:
            return text.at - base, FULL
        return text.at - base, ENDED if outcome == OK else NEEDS_TEXT

    cdef Outcome scan_rows(
        self,
        Text* text,
        Layout layout,
        const uint8_t* header,
        Py_ssize_t header_size,
        Py_ssize_t most,
    ) noexcept nogil:
        cdef const uint8_t* start
        cdef Outcome outcome
        while self.rows < most:
            start = text.at
            if self.after_row:
                if text.at < text.end and text.at[0] == c',':
                    text.at += 1
                elif skip_gap(text) != OK:
                    text.at = start
                    return CUT
                elif text.at[0] == c',':
                    text.at += 1
                elif repeats_header(text, header, header_size):
                    self.counter.end_statement()
                else:
                    return OK
                self.after_row = False
                start = text.at
            if self.rows == self.capacity and not self.grow():
                return NO_MEMORY
            outcome = self.scan_row(text, layout) if self.width else self.skip_row(text)
            if outcome != OK:
                self.undo_row()
                text.at = start
                return outcome
            self.rows += 1
            self.after_row = True
        return CUT

    cdef inline Outcome open_row(self, Text* text) noexcept nogil:
        if not (text.at < text.end and text.at[0] == c'(') and skip_gap(text) != OK:
            return CUT
        self.fault_at, self.fault_column = text.at, -1
        text.at += 1
        return OK if text.at[-1] == c'(' else MALFORMED

    cdef inline Outcome scan_row(self, Text* text, Layout layout) noexcept nogil:
        cdef Column* column
        cdef int position, last = layout.given - 1
        cdef Outcome outcome = self.open_row(text)
        if outcome != OK:
            return outcome
        cdef const uint8_t* row_start = self.fault_at
        cdef const uint8_t* at = text.at  # A copy, which the compiler can keep in a register.
        for position in range(layout.given):
            column = &self.columns[layout.order[position]]
            at = store_plain_value(at, text, column, self.rows)
            if at == NULL:
                if skip_gap(text) != OK:
                    return CUT
                self.fault_at, self.fault_column = text.at, layout.order[position]
                outcome = store_value(text, column, self.rows)
                if outcome == OK:
                    outcome = skip_gap(text)
                if outcome != OK:
                    return outcome
                at = text.at
            if at[0] != (c')' if position == last else c','):
                if at[0] == c')':
                    return TOO_FEW
                return TOO_MANY if at[0] == c',' else MALFORMED
            at += 1
            text.at = at
        if layout.given == 0:
            outcome = expect(text, ")")
            if outcome != OK:
                return CUT if outcome == CUT else TOO_MANY
        self.fault_at = row_start
        for position in range(layout.given, self.width):
            self.fault_column = layout.order[position]
            outcome = store_default(&self.columns[self.fault_column], self.rows)
            if outcome != OK:
                return outcome
        return self.number_row() if self.counter.column >= 0 else OK

    cdef inline Outcome number_row(self) noexcept nogil:
        """Count the id of the row that was just read, or give it one."""
        cdef Column* column = &self.columns[self.counter.column]
        cdef uint64_t value = 0
        if not column.lacks_id:
            value = id_at(column, self.rows)
            if value or self.counter.settings.keeps_zero:
                self.counter.see(value if value <= column.highest else 0)
                return OK
        column.lacks_id = False
        self.fault_column = self.counter.column
        cdef Numbered numbered = self.counter.generate(column.highest, &value)
        if numbered == NUMBERED:
            put_integer(column, self.rows, value)
            return OK
        if numbered == EXHAUSTED:
            return OUT_OF_RANGE
        return ID_AFTER_GAP if numbered == AFTER_GAP else ID_UNDETERMINED

    cdef Outcome skip_row(self, Text* text) noexcept nogil:
        cdef const uint8_t* end
        cdef Outcome outcome = self.open_row(text)
        while outcome == OK:
            outcome = pass_value(text, &self.scratch, &end)
            if outcome == OK:
                text.at += 1
                if text.at[-1] == c')':
                    break
        return outcome

    cdef void undo_row(self) noexcept nogil:
        cdef Column* column
        for index in range(self.width):
            column = &self.columns[index]
            column.spellings.data[self.rows] = QUOTED
            column.lacks_id = False
            column.data.size = 0
            if holds_text(column) and self.rows:
                column.data.size = (<int32_t*>column.values.data)[self.rows - 1]

    cdef bint grow(self) noexcept nogil:
        cdef Py_ssize_t capacity = self.capacity * 2 + 16
        cdef Column* column
        for index in range(self.width):
            column = &self.columns[index]
            if not reserve(&column.values, capacity * column.width):
                return False
            if not reserve(&column.spellings, capacity):
                return False
            memset(column.spellings.data + self.capacity, QUOTED, capacity - self.capacity)
        self.capacity = capacity
        return True

    def take(self):
        """Hand over the rows so far, and start again."""
        columns = [self.take_column(index) for index in range(self.width)]
        self.rows = 0
        return columns

    cdef tuple take_column(self, int index):
        cdef Column* column = &self.columns[index]
        cdef Py_ssize_t rows = self.rows
        validity = None
        if column.seen & (1u << NULL_WORD | 1u << ABSENT):
            validity = rows_spelled(column, rows, ~(1u << NULL_WORD | 1u << ABSENT))
        if holds_text(column):
            buffers = [copy_of(column.values.data, rows * 4, 4)]
            buffers.append(copy_of(column.data.data, column.data.size, 0))
        else:
            buffers = [copy_of(column.values.data, rows * column.width, 0)]
        values = pa.Array.from_buffers(self.slots[index].type, rows, [validity, *buffers])
        spelled = {
            name: pa.Array.from_buffers(
                pa.bool_(), rows, [None, rows_spelled(column, rows, 1u << <int>spelling)]
            )
            for spelling, name in SPELLINGS.items()
            if column.seen & 1u << <int>spelling
        }
        if column.seen:
            memset(column.spellings.data, QUOTED, rows)
        column.data.size = column.seen = 0
        return values, spelled


cdef bint repeats_header(Text* text, const uint8_t* header, Py_ssize_t size) noexcept nogil:
    cdef Text ahead = text[0]
    if size == 0 or ahead.at[0] != c';':
        return False
    ahead.at += 1
    if skip_gap(&ahead) != OK or ahead.end - ahead.at <= size:
        return False
    if memchr(text.at, c'*', ahead.at - text.at):  # The INSERT may be in a version comment.
        return False
    if memcmp(ahead.at, header, size) or is_word_byte(ahead.at[size]):
        return False
    ahead.at += size
    if may_be_empty_row(ahead):  # It needs a layout of its own.
        return False
    text.at = ahead.at
    return True


cdef inline bint may_be_empty_row(Text text) noexcept nogil:
    """Whether () comes next, or the text ends too early to tell."""
    # A shortcut for dump tools, whose first value starts two bytes after VALUES.
    if text.end - text.at > 2 and text.at[1] == c'(' and is_value_start(text.at[2]):
        return False
    return expect(&text, "()") != EXPRESSION


cdef inline bint is_value_start(uint8_t byte) noexcept nogil:
    return is_word_byte(byte) or byte == c"'"


cdef object rows_spelled(const Column* column, Py_ssize_t rows, unsigned wanted):
    """A bitmap of the rows whose spelling has its bit in `wanted`."""
    buffer = pa.allocate_buffer(rows // 8 + 1)
    cdef uint8_t* bits = address_of(buffer)
    cdef Py_ssize_t row
    with nogil:
        memset(bits, 0, rows // 8 + 1)
        for row in range(rows):
            bits[row >> 3] |= ((wanted >> column.spellings.data[row]) & 1) << (row & 7)
    return buffer
