"""The XML scanner: elements and attributes, into Arrow buffers.

A library's parser cannot serve, since XML requires it to drop carriage returns, which are data in a
dump. This one knows nothing of MediaWiki. It is given a tree of elements, of which some are
records, and it fills one row for each record. A chunk may end anywhere:

    chunk 1   <page><id>7</id><title>A &a     starts a row, stores 7 and "A ", stops before &a
    chunk 2   &amp; B</title></page>          adds "& B" to the title, and ends the row
"""

cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcmp, memcpy, memmove

from .arrays cimport copy_of
from .literals cimport Bytes, is_digit, reserve

import pyarrow as pa
import pyarrow.compute as pc


cpdef enum Content:
    TEXT
    NUMBER  # Kept as an int64. Without digits it is NULL.
    TIME  # Kept as its 14 digits.


cpdef enum Pause:
    NEEDS_TEXT
    FULL
    ENDED  # The root has closed.
    REOPENED  # The next tag starts a child of the root within itself.


cdef enum Outcome:
    GO_ON
    CUT
    PAUSED
    NO_MEMORY
    BAD_TAG
    BAD_REFERENCE
    BAD_NUMBER
    BAD_TIME
    DOCTYPE
    WRONG_END_TAG
    OUTSIDE_ROOT
    TAG_IN_VALUE
    REPEATED_VALUE
    LATE_VALUE
    TOO_DEEP


FAULTS = {
    BAD_TAG: "tag",
    BAD_REFERENCE: "reference",
    BAD_NUMBER: "number",
    BAD_TIME: "time",
    DOCTYPE: "doctype",
    WRONG_END_TAG: "end-tag",
    OUTSIDE_ROOT: "outside-root",
    TAG_IN_VALUE: "tag-in-value",
    REPEATED_VALUE: "repeated-value",
    LATE_VALUE: "late-value",
    TOO_DEEP: "too-deep",
}


class BadXml(Exception):
    """The XML cannot be read: the kind of fault, and its offset in the text."""

    def __init__(self, fault, position):
        super().__init__(fault)
        self.fault, self.position = fault, position


cdef enum:
    DEEPEST = 64
    LONGEST_REFERENCE = 32  # A number in one may have leading zeros.
    ABSENT = 0
    PRESENT = 1
    BLANK = 2  # It was there, and is NULL.


cdef struct Name:
    const uint8_t* data
    Py_ssize_t size


cdef struct Column:
    Content content
    Bytes values  # For each row its number, or where its bytes start in `data`.
    Bytes data
    Bytes states  # For each row ABSENT, PRESENT or BLANK.


cdef struct Record:
    Column* columns
    int width
    bint ends_batch
    Record* parent
    Bytes parents  # For each row, the number of its parent's row.
    Py_ssize_t rows  # With the open one.
    bint is_open
    bint is_sealed  # A batch may have left with the open row, so its values are final.


cdef struct Node:
    Name name
    Node* first_child
    Node* first_attribute
    Node* next_sibling
    Record* record  # Whose row its value goes into.
    Column* column  # NULL if it has no value.
    bint starts_row
    bint holds_elements  # Then its column only tells that it was there.


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == c' ' or byte == c'\n' or byte == c'\t' or byte == c'\r'


cdef uint8_t IS_NAME_BYTE[256]
for code in range(256):
    IS_NAME_BYTE[code] = code >= 0x80 or chr(code).isalnum() or chr(code) in "_:-."


cdef inline const uint8_t* skip_space(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and is_space(at[0]):
        at += 1
    return at


cdef inline Name name_at(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef const uint8_t* after = at
    while after < end and IS_NAME_BYTE[after[0]]:
        after += 1
    return Name(at, after - at)


cdef inline bint starts_with(Name name, const void* data, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t index
    if name.size < size:
        return False
    for index in range(size):  # Names are so short that a call of memcmp would take longer.
        if name.data[index] != (<const uint8_t*>data)[index]:
            return False
    return True


cdef inline bint equals(Name name, const void* data, Py_ssize_t size) noexcept nogil:
    return name.size == size and starts_with(name, data, size)


cdef inline const uint8_t* find(const uint8_t* at, const uint8_t* end, uint8_t byte) noexcept nogil:
    """The first such byte, or `end`."""
    cdef const uint8_t* found = <const uint8_t*>memchr(at, byte, end - at)
    return found if found else end


cdef const uint8_t* find_text(
    const uint8_t* at, const uint8_t* end, const char* text, Py_ssize_t size
) noexcept nogil:
    """The first place that has this text, or NULL."""
    while end - at >= size:
        if memcmp(at, text, size) == 0:
            return at
        at = find(at + 1, end, text[0])
    return NULL


cdef inline bint append(Bytes* target, const void* data, Py_ssize_t size) noexcept nogil:
    if not reserve(target, size + 1):
        return False
    memcpy(target.data + target.size, data, size)
    target.size += size
    return True


cdef uint32_t referenced_character(Name name) noexcept nogil:
    """The character that stands between an & and a semicolon, or 0 if it is not one."""
    cdef uint32_t code = 0, base = 10, digit
    cdef Py_ssize_t index = 1
    if equals(name, b"quot", 4):
        return c'"'
    if equals(name, b"lt", 2):
        return c'<'
    if equals(name, b"gt", 2):
        return c'>'
    if equals(name, b"amp", 3):
        return c'&'
    if equals(name, b"apos", 4):
        return c"'"
    if not starts_with(name, b"#", 1):
        return 0
    if starts_with(name, b"#x", 2):
        base, index = 16, 2
    while index < name.size:
        if is_digit(name.data[index]):
            digit = name.data[index] - c'0'
        elif base == 16 and <uint8_t>((name.data[index] | 32) - c'a') < 6:
            digit = (name.data[index] | 32) - c'a' + 10
        else:
            return 0
        code = code * base + digit
        if code > 0x10FFFF:
            return 0
        index += 1
    return 0 if 0xD800 <= code <= 0xDFFF else code


cdef inline int put_utf8(uint8_t* target, uint32_t code) noexcept nogil:
    """Write a character, and return its size."""
    cdef int size, index
    if code < 0x80:
        target[0] = <uint8_t>code
        return 1
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for index in range(size - 1, 0, -1):
        target[index] = 0x80 | (code & 0x3F)
        code >>= 6
    target[0] = <uint8_t>((0xF00 >> size) | code)
    return size


cdef Outcome unescape(Bytes* target, const uint8_t** start, const uint8_t* end) noexcept nogil:
    """Append text with its references replaced. `start` moves as far as that has gone."""
    cdef const uint8_t* at = start[0]
    cdef const uint8_t* ampersand
    cdef const uint8_t* semicolon
    cdef uint32_t code
    if not reserve(target, end - at + 1):  # No reference is shorter than its character.
        return NO_MEMORY
    while True:
        ampersand = find(at, end, c'&')
        memcpy(target.data + target.size, at, ampersand - at)
        target.size += ampersand - at
        start[0] = semicolon = ampersand
        if ampersand == end:
            return GO_ON
        while semicolon < end and semicolon[0] != c';':
            semicolon += 1
            if semicolon - ampersand > LONGEST_REFERENCE:
                return BAD_REFERENCE
        if semicolon == end:
            return CUT
        code = referenced_character(Name(ampersand + 1, semicolon - ampersand - 1))
        if not code:
            return BAD_REFERENCE
        target.size += put_utf8(target.data + target.size, code)
        at = semicolon + 1


cdef Name trimmed(const uint8_t* at, const uint8_t* end) noexcept nogil:
    at = skip_space(at, end)
    while end > at and is_space(end[-1]):
        end -= 1
    return Name(at, end - at)


cdef Outcome finish_number(Column* column, Py_ssize_t row) noexcept nogil:
    """Store the text in `column.data`, which such a column uses as scratch space."""
    cdef Name text = trimmed(column.data.data, column.data.data + column.data.size)
    cdef bint is_negative = text.size > 1 and text.data[0] == c'-'
    cdef int64_t value = 0, digit
    cdef Py_ssize_t index
    column.data.size = 0
    if text.size == 0:
        column.states.data[row] = BLANK
    for index in range(1 if is_negative else 0, text.size):
        digit = text.data[index] - c'0'
        if not is_digit(text.data[index]):
            return BAD_NUMBER
        if index >= 18 and value > (INT64_MAX - digit) // 10:  # 18 digits always fit.
            return BAD_NUMBER
        value = value * 10 + digit
    (<int64_t*>column.values.data)[row] = -value if is_negative else value
    return GO_ON


cdef Outcome finish_time(Column* column, Py_ssize_t row) noexcept nogil:
    """Take the punctuation out of the row's text."""
    cdef const char* pattern = b"0000-00-00T00:00:00Z"
    cdef Py_ssize_t start = (<int32_t*>column.values.data)[row], index
    cdef Name text = trimmed(column.data.data + start, column.data.data + column.data.size)
    column.data.size = start
    if text.size == 0:
        column.states.data[row] = BLANK
        return GO_ON
    if text.size != 20:
        return BAD_TIME
    for index in range(20):
        if pattern[index] == c'0' and is_digit(text.data[index]):
            column.data.data[column.data.size] = text.data[index]
            column.data.size += 1
        elif pattern[index] != text.data[index]:
            return BAD_TIME
    return GO_ON


cdef Outcome start_row(Record* record) noexcept nogil:
    cdef Column* column
    cdef int index
    cdef uint8_t absent = ABSENT
    cdef int64_t zero = 0
    cdef int32_t place = <int32_t>record.parent.rows - 1 if record.parent else 0
    if not append(&record.parents, &place, 4):
        return NO_MEMORY
    for index in range(record.width):
        column = &record.columns[index]
        place = <int32_t>column.data.size
        if not append(&column.states, &absent, 1) or not reserve(&column.data, 1):
            return NO_MEMORY
        if column.content == NUMBER:
            if not append(&column.values, &zero, 8):
                return NO_MEMORY
        elif not append(&column.values, &place, 4):
            return NO_MEMORY
    record.rows += 1
    record.is_open, record.is_sealed = True, False
    return GO_ON


cdef inline Outcome start_value(const Node* node) noexcept nogil:
    cdef uint8_t* state = &node.column.states.data[node.record.rows - 1]
    if state[0] != ABSENT:
        return REPEATED_VALUE
    if node.record.is_sealed:
        return LATE_VALUE
    state[0] = PRESENT
    return GO_ON


cdef inline Outcome finish_value(const Node* node) noexcept nogil:
    if node.column.content == NUMBER:
        return finish_number(node.column, node.record.rows - 1)
    if node.column.content == TIME:
        return finish_time(node.column, node.record.rows - 1)
    return GO_ON


cdef inline Node* sibling_named(Node* node, Name name) noexcept nogil:
    while node and not equals(name, node.name.data, node.name.size):
        node = node.next_sibling
    return node


cdef const uint8_t* end_of_tag(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The > that ends a tag, or `end`. One within quotes does not count."""
    while at < end and at[0] != c'>':
        if at[0] == c'"' or at[0] == c"'":
            at = find(at + 1, end, at[0])
            if at == end:
                break
        at += 1
    return at


@cython.final
cdef class XmlScanner:
    """Gathers the rows of records from a stream of XML."""

    cdef list records
    cdef list nodes  # They keep the bytes of the names alive.
    cdef Record* all_records
    cdef Column* all_columns
    cdef Node* all_nodes  # The first is the document, whose only child is the root.
    cdef int record_count
    cdef int column_count

    cdef int depth
    cdef Node* open_nodes[DEEPEST + 1]  # NULL for an unknown element.
    cdef Py_ssize_t name_starts[DEEPEST + 1]  # In `open_names`.
    cdef Bytes open_names
    cdef Py_ssize_t prefix_size  # Of a prefix such as ns0: on the root's name.
    cdef bint in_cdata
    cdef bint in_stray_text
    cdef Bytes unknown  # A line for each thing that was passed over.
    cdef Bytes scratch
    cdef readonly Py_ssize_t nbytes  # The text that was scanned since the last `take`.

    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef const uint8_t* full_at
    cdef Pause pause

    def __cinit__(self, records, nodes):
        self.records, self.nodes = list(records), list(nodes)
        width = sum(len(record.columns) for record in self.records)
        self.all_records = <Record*>calloc(len(self.records), sizeof(Record))
        self.all_columns = <Column*>calloc(width, sizeof(Column))
        self.all_nodes = <Node*>calloc(len(self.nodes) + 1, sizeof(Node))
        if not (self.all_records and self.all_columns and self.all_nodes):
            raise MemoryError
        self.set_up_records()
        self.set_up_nodes()
        self.open_nodes[0] = self.all_nodes

    cdef set_up_records(self):
        cdef Record* record
        for given in self.records:
            record = &self.all_records[self.record_count]
            self.record_count += 1
            record.columns = self.all_columns + self.column_count
            record.width, record.ends_batch = len(given.columns), given.ends_batch
            if given.parent is not None:
                record.parent = &self.all_records[<int>given.parent]
            for content in given.columns.values():
                self.all_columns[self.column_count].content = content
                self.column_count += 1

    cdef set_up_nodes(self):
        cdef Node* node
        cdef Node* parent
        for number, given in enumerate(self.nodes, start=1):
            node = &self.all_nodes[<int>number]
            parent = &self.all_nodes[<int>(0 if given.parent is None else given.parent + 1)]
            node.name = Name(<const uint8_t*><bytes>given.name, len(given.name))
            node.record, node.starts_row = &self.all_records[<int>given.record], given.starts_row
            if given.column is not None:
                node.column = &node.record.columns[<int>given.column]
            else:
                node.holds_elements = True
            if given.name.startswith(b"@"):
                node.name = Name(node.name.data + 1, node.name.size - 1)
                node.next_sibling, parent.first_attribute = parent.first_attribute, node
            else:
                parent.holds_elements = True
                node.next_sibling, parent.first_child = parent.first_child, node

    def __dealloc__(self):
        cdef int index
        for index in range(self.column_count):
            free(self.all_columns[index].values.data)
            free(self.all_columns[index].data.data)
            free(self.all_columns[index].states.data)
        for index in range(self.record_count):
            free(self.all_records[index].parents.data)
        free(self.all_records)
        free(self.all_columns)
        free(self.all_nodes)
        free(self.open_names.data)
        free(self.unknown.data)
        free(self.scratch.data)

    @property
    def open_elements(self):
        """The names of the elements that are open, from the root inward."""
        starts = [self.name_starts[depth] for depth in range(1, self.depth + 1)]
        ends = [*starts[1:], self.open_names.size]
        return [self.open_names.data[start:end] for start, end in zip(starts, ends)]

    def scan(self, const uint8_t[::1] data, Py_ssize_t start, Py_ssize_t most):
        """Read from `start`. It is FULL once a batch may end and `most` bytes have been read."""
        cdef Outcome outcome = GO_ON
        if start >= data.shape[0]:
            return start, NEEDS_TEXT
        cdef const uint8_t* base = &data[0]
        self.at, self.end = base + start, base + data.shape[0]
        self.full_at = self.at + min(max(most - self.nbytes, 0), self.end - self.at + 1)
        with nogil:
            while outcome == GO_ON and self.at < self.end:
                if self.in_cdata:
                    outcome = self.read_cdata()
                elif self.at[0] == c'<':
                    outcome = self.read_markup()
                else:
                    outcome = self.read_text()
        self.nbytes += self.at - base - start
        if outcome == NO_MEMORY:
            raise MemoryError
        if outcome in FAULTS:
            raise BadXml(FAULTS[outcome], self.at - base)
        return self.at - base, self.pause if outcome == PAUSED else NEEDS_TEXT

    cdef inline Bytes* open_value(self) noexcept nogil:
        """Where text goes now, or NULL if the open element has no value."""
        cdef Node* node = self.open_nodes[self.depth]
        return NULL if node == NULL or node.holds_elements else &node.column.data

    cdef Outcome read_text(self) noexcept nogil:
        cdef Bytes* value = self.open_value()
        cdef const uint8_t* stop
        cdef Outcome outcome
        if value == NULL:
            self.at = skip_space(self.at, self.end)
            if self.at == self.end or self.at[0] == c'<':
                return GO_ON
            outcome = self.note_stray_text()
            if outcome != GO_ON:
                return outcome
            value = &self.scratch  # Its references must still be valid.
            value.size = 0
        stop = find(self.at, self.end, c'<')
        outcome = unescape(value, &self.at, stop)
        return BAD_REFERENCE if outcome == CUT and stop < self.end else outcome

    cdef Outcome read_cdata(self) noexcept nogil:
        cdef Bytes* value = self.open_value()
        cdef const uint8_t* closing = find_text(self.at, self.end, b"]]>", 3)
        cdef const uint8_t* stop = closing
        if closing == NULL:
            stop = self.at + max(0, self.end - self.at - 2)  # The rest may begin the ]]>.
        if value and not append(value, self.at, stop - self.at):
            return NO_MEMORY
        if closing == NULL:
            self.at = stop
            return CUT
        self.at, self.in_cdata = closing + 3, False
        return GO_ON

    cdef Outcome read_markup(self) noexcept nogil:
        cdef Name rest = Name(self.at, self.end - self.at)
        cdef Outcome outcome = GO_ON
        if rest.size < 2:
            return CUT
        if self.at[1] == c'/':
            return self.read_end_tag()
        if self.at[1] == c'?':
            return self.skip_through(2, b"?>", 2)
        if self.at[1] != c'!':
            return self.read_start_tag()
        if starts_with(rest, b"<!--", 4):
            return self.skip_through(4, b"-->", 3)
        if rest.size < 9:
            return CUT
        if not starts_with(rest, b"<![CDATA[", 9):
            return DOCTYPE if starts_with(rest, b"<!DOCTYPE", 9) else BAD_TAG
        if self.open_value() == NULL:
            outcome = self.note_stray_text()
        if outcome == GO_ON:
            self.at, self.in_cdata = self.at + 9, True
        return outcome

    cdef Outcome skip_through(self, int start, const char* closing, int size) noexcept nogil:
        cdef const uint8_t* found = find_text(self.at + start, self.end, closing, size)
        if found == NULL:
            return CUT
        self.at = found + size
        return GO_ON

    cdef Outcome read_start_tag(self) noexcept nogil:
        cdef Name name = name_at(self.at + 1, self.end)
        cdef const uint8_t* closing = end_of_tag(name.data + name.size, self.end)
        cdef Outcome outcome
        cdef bint is_empty
        if name.size == 0:
            return BAD_TAG
        if closing == self.end:
            return CUT
        is_empty = closing[-1] == c'/'
        outcome = self.open_element(name)
        if outcome == GO_ON:
            attributes_end = closing - 1 if is_empty else closing
            outcome = self.read_attributes(name.data + name.size, attributes_end)
        if outcome != GO_ON:
            return outcome
        if is_empty:
            return self.close_element(closing + 1)
        self.at = closing + 1
        return GO_ON

    cdef Name without_prefix(self, Name name) noexcept nogil:
        """Some XML libraries save every name with a prefix, which is then the root's too."""
        cdef const uint8_t* colon
        if self.depth == 0:
            colon = find(name.data, name.data + name.size, c':')
            self.prefix_size = colon + 1 - name.data if colon < name.data + name.size else 0
        elif not starts_with(name, self.open_names.data, self.prefix_size):
            return name
        return Name(name.data + self.prefix_size, name.size - self.prefix_size)

    cdef Outcome open_element(self, Name name) noexcept nogil:
        cdef Node* parent = self.open_nodes[self.depth]
        cdef Node* node = NULL
        cdef Name bare = self.without_prefix(name)
        cdef Outcome outcome = GO_ON
        if parent:
            node = sibling_named(parent.first_child, bare)
            if node:
                if node.starts_row:
                    outcome = start_row(node.record)
                if node.column and outcome == GO_ON:
                    outcome = start_value(node)
            elif self.depth == 0:
                return OUTSIDE_ROOT
            elif self.depth >= 2 and equals(
                bare, self.open_nodes[2].name.data, self.open_nodes[2].name.size
            ):
                self.pause = REOPENED
                return PAUSED
            elif not parent.holds_elements:
                return TAG_IN_VALUE
            else:
                outcome = self.note_unknown(b"/", bare)
        if outcome != GO_ON:
            return outcome
        if self.depth == DEEPEST:
            return TOO_DEEP
        self.depth += 1
        self.open_nodes[self.depth], self.name_starts[self.depth] = node, self.open_names.size
        self.in_stray_text = False
        return GO_ON if append(&self.open_names, name.data, name.size) else NO_MEMORY

    cdef Outcome read_attributes(self, const uint8_t* at, const uint8_t* end) noexcept nogil:
        cdef Name name
        cdef const uint8_t* closing
        cdef Outcome outcome
        while True:
            name = name_at(skip_space(at, end), end)
            if name.data == end:
                return GO_ON
            if name.size == 0 or name.data == at:
                return BAD_TAG
            at = skip_space(name.data + name.size, end)
            if at == end or at[0] != c'=':
                return BAD_TAG
            at = skip_space(at + 1, end)
            if at == end or (at[0] != c'"' and at[0] != c"'"):
                return BAD_TAG
            closing = find(at + 1, end, at[0])
            if closing == end or find(at, closing, c'<') != closing:
                return BAD_TAG
            outcome = self.store_attribute(name, at + 1, closing)
            if outcome != GO_ON:
                return outcome
            at = closing + 1

    cdef Outcome store_attribute(
        self, Name name, const uint8_t* at, const uint8_t* end
    ) noexcept nogil:
        cdef Node* element = self.open_nodes[self.depth]
        cdef Node* node
        cdef Outcome outcome
        if element == NULL:
            return GO_ON
        node = sibling_named(element.first_attribute, name)
        if node == NULL:
            if starts_with(name, b"xml", 3):  # Such as xmlns and xml:space, which are XML's own.
                return GO_ON
            return self.note_unknown(b"@", name)
        outcome = start_value(node)
        if outcome == GO_ON:
            outcome = unescape(&node.column.data, &at, end)
        if outcome == GO_ON:
            return finish_value(node)
        return BAD_REFERENCE if outcome == CUT else outcome

    cdef Outcome read_end_tag(self) noexcept nogil:
        cdef Name name = name_at(self.at + 2, self.end)
        cdef const uint8_t* closing = skip_space(name.data + name.size, self.end)
        cdef Py_ssize_t start = self.name_starts[self.depth]
        if closing == self.end:
            return CUT
        if closing[0] != c'>':
            return BAD_TAG
        if self.depth == 0:
            return OUTSIDE_ROOT
        if not equals(name, self.open_names.data + start, self.open_names.size - start):
            return WRONG_END_TAG
        return self.close_element(closing + 1)

    cdef Outcome close_element(self, const uint8_t* after) noexcept nogil:
        cdef Node* node = self.open_nodes[self.depth]
        cdef Record* outer
        cdef Outcome outcome
        if self.open_value():
            outcome = finish_value(node)
            if outcome != GO_ON:
                return outcome
        self.leave_element()
        self.at = after
        if self.depth == 0:
            self.pause = ENDED
            return PAUSED
        if node and node.starts_row and node.record.ends_batch:
            outer = node.record.parent
            while outer:
                outer.is_sealed = True
                outer = outer.parent
            if after >= self.full_at:
                self.pause = FULL
                return PAUSED
        return GO_ON

    cdef inline void leave_element(self) noexcept nogil:
        cdef Node* node = self.open_nodes[self.depth]
        if node and node.starts_row:
            node.record.is_open = False
        self.open_names.size = self.name_starts[self.depth]
        self.depth -= 1
        self.in_stray_text = False

    cdef Outcome note_stray_text(self) noexcept nogil:
        """Note text that stands between elements, once for each stretch of it."""
        if self.depth == 0:
            return OUTSIDE_ROOT
        if self.in_stray_text or self.open_nodes[self.depth] == NULL:
            return GO_ON
        self.in_stray_text = True
        return self.note_unknown(b"/", Name(<const uint8_t*>b"text()", 6))

    cdef Outcome note_unknown(self, const char* separator, Name name) noexcept nogil:
        cdef Name element = self.open_nodes[self.depth].name
        if (
            append(&self.unknown, element.data, element.size)
            and append(&self.unknown, separator, 1)
            and append(&self.unknown, name.data, name.size)
            and append(&self.unknown, b"\n", 1)
        ):
            return GO_ON
        return NO_MEMORY

    def abandon(self):
        """Close all elements but the root, as if they had ended. `take` must have been called."""
        cdef Node* node
        while self.depth > 1:
            node = self.open_nodes[self.depth]
            if node and node.starts_row:
                keep_rows_from(node.record, node.record.rows)
            self.leave_element()

    def take_unknown(self):
        """Hand over the names of what was passed over, such as page/extra or page@extra."""
        names = self.unknown.data[: self.unknown.size].splitlines() if self.unknown.size else []
        self.unknown.size = 0
        return names

    def take(self):
        """Hand over each record's rows. An open row is handed over as it is, and also kept."""
        cdef Record* record
        taken = []
        for number, given in enumerate(self.records):
            record = &self.all_records[<int>number]
            rows = record.rows
            arrays = [array_of(&record.columns[index], rows) for index in range(record.width)]
            parents = pa.Array.from_buffers(pa.int32(), rows, [None, buffer_of(record.parents)])
            taken.append((dict(zip(given.columns, arrays)), parents, record.is_open))
            keep_rows_from(record, rows - 1 if record.is_open else rows)
        self.nbytes = 0
        return taken


cdef object buffer_of(Bytes source):
    return copy_of(source.data, source.size, 0)


cdef object array_of(Column* column, Py_ssize_t rows):
    cdef int32_t end = <int32_t>column.data.size
    arrow_type = pa.int64() if column.content == NUMBER else pa.binary()
    if rows == 0 or memchr(column.states.data, PRESENT, rows) == NULL:
        return pa.nulls(rows, arrow_type)
    states = pa.Array.from_buffers(pa.uint8(), rows, [None, buffer_of(column.states)])
    validity = pc.equal(states, pa.scalar(PRESENT, pa.uint8())).buffers()[1]
    if column.content == NUMBER:
        return pa.Array.from_buffers(arrow_type, rows, [validity, buffer_of(column.values)])
    if not append(&column.values, &end, 4):
        raise MemoryError
    buffers = [validity, buffer_of(column.values), buffer_of(column.data)]
    column.values.size -= 4
    return pa.Array.from_buffers(arrow_type, rows, buffers)


cdef void drop_start(Bytes* target, Py_ssize_t size) noexcept:
    target.size -= size
    if target.size:
        memmove(target.data, target.data + size, target.size)


cdef void keep_rows_from(Record* record, Py_ssize_t first) noexcept:
    """Drop the rows before `first`, which is the last row or the one after it."""
    cdef Column* column
    cdef int index
    for index in range(record.width):
        column = &record.columns[index]
        drop_start(&column.states, first)
        if first == record.rows:
            column.values.size = column.data.size = 0
        elif column.content == NUMBER:
            drop_start(&column.values, first * 8)
        else:
            drop_start(&column.data, (<int32_t*>column.values.data)[first])
            (<int32_t*>column.values.data)[0], column.values.size = 0, 4
    record.rows -= first
    record.parents.size = record.rows * 4
    if record.rows:
        (<int32_t*>record.parents.data)[0] = 0  # Its parent is open too.
