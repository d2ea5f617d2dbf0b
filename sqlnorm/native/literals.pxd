# MySQL's literals, one at a time. Every read is checked against `text.end`: a function that
# runs into it returns CUT, and the caller tries the row again when it has more text.

from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport realloc
from libc.string cimport memchr, memcmp

from .words cimport bytes_equal, load_word, lowest_bit, store_word

cdef enum Outcome:
    OK
    CUT
    NO_MEMORY
    MALFORMED
    EXPRESSION
    TOO_FEW
    TOO_MANY
    WRONG_TYPE
    OUT_OF_RANGE
    NULL_REFUSED
    ID_AFTER_GAP
    ID_UNDETERMINED
    RAISED  # By Python code that the scanner called.


# How a value was written. The first six say which character set its bytes are in.
cdef enum Spelling:
    NULL_WORD
    QUOTED
    RAW
    UTF8
    LATIN1
    ABSENT
    NUMERAL
    BITS
    DEFAULT_WORD
    SUM  # Bits that are only ever a number.


# What a byte may mean inside a string; see Text.classes.
cdef enum:
    ESCAPE = 1
    LINE_END = 2
    LEAD = 4
    TRAIL = 8


cdef struct Text:
    const uint8_t* at
    const uint8_t* end
    const uint8_t* classes  # 256 entries, or NULL where only the backslash is special.


cdef struct Bytes:
    uint8_t* data
    Py_ssize_t size
    Py_ssize_t capacity


cdef inline bint reserve(Bytes* target, Py_ssize_t more) noexcept nogil:
    if target.size + more <= target.capacity:
        return True
    cdef Py_ssize_t capacity = max(target.size + more, target.capacity * 3 // 2 + 64)
    cdef uint8_t* data = <uint8_t*>realloc(target.data, capacity)
    if data == NULL:
        return False
    target.data, target.capacity = data, capacity
    return True


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - 48) < 10


cdef inline bint is_word_byte(uint8_t byte) noexcept nogil:
    return is_digit(byte) or <uint8_t>((byte | 32) - 97) < 26 or byte == c'_'


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == c' ' or 9 <= byte <= 13


cdef inline const uint8_t* open_comment(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Pass a comment, or only the start of a version comment. Return NULL if the text ends."""
    cdef const uint8_t* version = at + (4 if at[2] == c'M' else 3)
    cdef int digits = 0
    if version[-1] == c'!':
        while version + digits < end and digits < 6 and is_digit(version[digits]):
            digits += 1
        if version + digits == end:
            return NULL
        if digits < 5:
            return version
        if memcmp(version, b"99999", 5):  # No server has that version.
            return version + digits
    at += 3
    while at < end and not (at[0] == c'/' and at[-1] == c'*'):
        at += 1
    return at + 1 if at < end else NULL


cdef inline Outcome skip_gap(Text* text) noexcept nogil:
    """Pass white space and comments. After OK there is a byte to read.

    MySQL runs what is in a version comment, so only the marks around that are passed.
    """
    cdef const uint8_t* at = text.at
    while at < text.end:
        if is_space(at[0]):
            at += 1
            continue
        text.at = at
        if at[0] == c'*':
            if text.end - at < 2:
                return CUT
            if at[1] != c'/':
                return OK
            at += 2
            continue
        if at[0] != c'#' and at[0] != c'-' and at[0] != c'/':
            return OK
        if text.end - at < 4:
            return CUT
        if at[0] == c'#' or (at[0] == c'-' and at[1] == c'-' and is_space(at[2])):
            at = <const uint8_t*>memchr(at, c'\n', text.end - at)
            if at == NULL:
                return CUT
        elif at[0] == c'/' and at[1] == c'*':
            at = open_comment(at, text.end)
            if at == NULL:
                return CUT
        else:
            return OK
    return CUT


cdef inline Outcome expect(Text* text, const char* wanted) noexcept nogil:
    """Pass the given lower-case text, in any letter case and with gaps anywhere."""
    while wanted[0]:
        if skip_gap(text) != OK:
            return CUT
        if text.at[0] | 32 != wanted[0] | 32 or text.at[0] < 32:
            return EXPRESSION
        text.at += 1
        wanted += 1
    return OK


cdef inline uint8_t unescaped(uint8_t byte) noexcept nogil:
    if byte == c'0':
        return 0
    if byte == c'n':
        return 10
    if byte == c'r':
        return 13
    if byte == c't':
        return 9
    if byte == c'b':
        return 8
    if byte == c'Z':
        return 26
    return byte


cdef inline Outcome read_string(Text* text, Bytes* out) noexcept nogil:
    """Append the string whose opening quote is at `text.at`."""
    cdef uint8_t quote = text.at[0], byte, meaning
    cdef const uint8_t* at = text.at + 1
    cdef uint64_t word, marks
    cdef Py_ssize_t plain
    while True:
        if not reserve(out, 16):
            return NO_MEMORY
        if text.classes == NULL and text.end - at >= 8:
            word = load_word(at)
            store_word(out.data + out.size, word)
            marks = bytes_equal(word, quote) | bytes_equal(word, c'\\')
            plain = lowest_bit(marks) >> 3 if marks else 8
            at += plain
            out.size += plain
            if not marks:
                continue
        if text.end - at < 2:  # Even the closing quote needs the byte after it.
            return CUT
        byte = at[0]
        meaning = text.classes[byte] if text.classes != NULL else (ESCAPE if byte == c'\\' else 0)
        if byte == quote:
            if at[1] != quote:
                text.at = at + 1
                return OK
            at += 1
        elif meaning & ESCAPE:
            at += 1
            if at[0] == c'%' or at[0] == c'_':  # These keep their backslash, for LIKE.
                out.data[out.size] = byte
                out.size += 1
            byte = unescaped(at[0])
        elif meaning & LINE_END and at[1] == c'\n':
            at += 1
            byte = c'\n'
        elif meaning & LEAD and text.classes[at[1]] & TRAIL:
            out.data[out.size] = byte
            out.size += 1
            at += 1
            byte = at[0]
        out.data[out.size] = byte
        out.size += 1
        at += 1


cdef inline int digit_value(uint8_t byte) noexcept nogil:
    if is_digit(byte):
        return byte - 48
    return (byte | 32) - 87 if <uint8_t>((byte | 32) - 97) < 6 else 16


cdef inline Outcome pack_digits(
    const uint8_t* digits, Py_ssize_t count, int bits_each, Bytes* out
) noexcept nogil:
    """Append hex or binary digits as bytes, padded on the left."""
    cdef int pending = (8 - count * bits_each % 8) % 8, byte = 0, value
    cdef Py_ssize_t index
    if not reserve(out, count * bits_each // 8 + 1):
        return NO_MEMORY
    for index in range(count):
        value = digit_value(digits[index])
        if value >> bits_each:
            return MALFORMED
        byte = byte << bits_each | value
        pending += bits_each
        if pending == 8:
            out.data[out.size] = byte
            out.size += 1
            pending = byte = 0
    return OK


cdef inline Outcome read_quoted_digits(Text* text, int bits_each, Bytes* out) noexcept nogil:
    if skip_gap(text) != OK:
        return CUT
    cdef uint8_t quote = text.at[0]
    if quote != c"'" and quote != c'"':
        return EXPRESSION
    cdef const uint8_t* digits = text.at + 1
    cdef const uint8_t* close = <const uint8_t*>memchr(digits, quote, text.end - digits)
    if close == NULL:
        return CUT
    text.at = close + 1
    if bits_each == 4 and (close - digits) % 2:
        return MALFORMED
    return pack_digits(digits, close - digits, bits_each, out)


cdef inline bint is_number(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef int digits = 0
    cdef bint point = False
    if at < end and (at[0] == c'-' or at[0] == c'+'):
        at += 1
    while at < end and (is_digit(at[0]) or (at[0] == c'.' and not point)):
        if at[0] == c'.':
            point = True
        else:
            digits = 1
        at += 1
    if digits and at < end and at[0] | 32 == c'e':
        at += 1
        if at < end and (at[0] == c'-' or at[0] == c'+'):
            at += 1
        digits = 0
        while at < end and is_digit(at[0]):
            digits = 1
            at += 1
    return digits and at == end


cdef inline Outcome read_number(Text* text, Bytes* out, Spelling* spelling) noexcept nogil:
    cdef const uint8_t* start = text.at
    cdef const uint8_t* at = start + 1
    cdef Py_ssize_t index
    while at < text.end and (
        is_word_byte(at[0])
        or at[0] == c'.'
        or ((at[0] == c'-' or at[0] == c'+') and at[-1] | 32 == c'e')
    ):
        at += 1
    if at == text.end:
        return CUT
    text.at = at
    # An empty blob is a bare 0x in mydumper's and older phpMyAdmin's files.
    if at - start >= 2 and start[0] == c'0' and (start[1] == c'x' or start[1] == c'b'):
        spelling[0] = BITS
        return pack_digits(start + 2, at - start - 2, 4 if start[1] == c'x' else 1, out)
    if not is_number(start, at):
        return MALFORMED
    if not reserve(out, at - start):
        return NO_MEMORY
    for index in range(at - start):
        out.data[out.size + index] = start[index]
    out.size += at - start
    spelling[0] = NUMERAL
    return OK


cdef inline bint is_word(const uint8_t* start, const uint8_t* end, const char* word) noexcept nogil:
    while start < end and word[0] and start[0] | 32 == word[0] | 32:
        start += 1
        word += 1
    return start == end and not word[0]


cdef inline const uint8_t* read_word(Text* text) noexcept nogil:
    """Pass a word and return its start, or NULL if the text ends in it."""
    cdef const uint8_t* start = text.at
    while text.at < text.end and is_word_byte(text.at[0]):
        text.at += 1
    return start if text.at < text.end else NULL


cdef inline Outcome charset_named(
    const uint8_t* start, const uint8_t* end, Spelling* spelling
) noexcept nogil:
    if is_word(start, end, "binary"):
        spelling[0] = RAW
    elif is_word(start, end, "utf8mb4") or is_word(start, end, "utf8mb3"):
        spelling[0] = UTF8
    elif is_word(start, end, "utf8"):
        spelling[0] = UTF8
    elif is_word(start, end, "latin1"):
        spelling[0] = LATIN1
    else:
        return EXPRESSION
    return OK


cdef inline Outcome read_string_or_bits(Text* text, Bytes* out) noexcept nogil:
    cdef Spelling spelling = NUMERAL
    cdef Outcome outcome
    if skip_gap(text) != OK:
        return CUT
    if text.at[0] == c"'" or text.at[0] == c'"':
        return read_string(text, out)
    if text.at[0] | 32 == c'x' or text.at[0] | 32 == c'b':
        text.at += 1
        return read_quoted_digits(text, 4 if text.at[-1] | 32 == c'x' else 1, out)
    outcome = read_number(text, out, &spelling)
    return EXPRESSION if outcome == OK and spelling != BITS else outcome


cdef inline Outcome read_call(
    Text* text, const uint8_t* name, Bytes* out, Spelling* spelling
) noexcept nogil:
    """The three functions that dump tools wrap around a literal."""
    cdef const uint8_t* name_end = text.at
    cdef const uint8_t* charset
    cdef Outcome outcome = expect(text, "(")
    if outcome != OK:
        return outcome
    if is_word(name, name_end, "unhex"):  # Adminer: UNHEX('41')
        spelling[0] = RAW
        outcome = read_quoted_digits(text, 4, out)
        return outcome if outcome != OK else expect(text, ")")
    if is_word(name, name_end, "conv"):  # Adminer: CONV('101', 2, 10) + 0
        spelling[0] = SUM
        outcome = read_quoted_digits(text, 1, out)
        return outcome if outcome != OK else expect(text, ",2,10)+0")
    if not is_word(name, name_end, "convert"):  # mydumper: CONVERT("{}" USING UTF8MB4)
        return EXPRESSION
    if skip_gap(text) != OK:
        return CUT
    cdef bint is_quoted = text.at[0] == c"'" or text.at[0] == c'"'
    outcome = read_string_or_bits(text, out)
    if outcome == OK:
        outcome = expect(text, "using")
    if outcome == OK:
        outcome = skip_gap(text)
    if outcome != OK:
        return outcome
    charset = read_word(text)
    if charset == NULL:
        return CUT
    if charset_named(charset, text.at, spelling) != OK or spelling[0] != UTF8:
        return EXPRESSION
    if is_quoted:  # The text is converted. Bytes are only labelled.
        spelling[0] = QUOTED
    return expect(text, ")")


cdef inline Outcome read_literal(Text* text, Bytes* out, Spelling* spelling) noexcept nogil:
    """Append the bytes of the literal at `text.at`, where there must be a byte to read."""
    cdef uint8_t first = text.at[0]
    if first == c"'" or first == c'"':
        spelling[0] = QUOTED
        return read_string(text, out)
    if is_digit(first) or first == c'-' or first == c'+' or first == c'.':
        return read_number(text, out, spelling)
    cdef const uint8_t* word = read_word(text)
    if word == NULL:
        return CUT
    if word == text.at:
        return MALFORMED
    if is_word(word, text.at, "null"):
        spelling[0] = NULL_WORD
        return OK
    if is_word(word, text.at, "default"):
        spelling[0] = DEFAULT_WORD
        return OK
    if is_word(word, text.at, "true") or is_word(word, text.at, "false"):
        if not reserve(out, 1):
            return NO_MEMORY
        out.data[out.size] = c'1' if first | 32 == c't' else c'0'
        out.size += 1
        spelling[0] = NUMERAL
        return OK
    if text.at - word == 1 and text.at[0] == c"'":
        if first | 32 == c'n':
            spelling[0] = UTF8
            return read_string(text, out)
        spelling[0] = BITS
        text.at = word
        return read_string_or_bits(text, out)
    if first == c'_':
        if charset_named(word + 1, text.at, spelling) != OK:
            return EXPRESSION
        return read_string_or_bits(text, out)
    return read_call(text, word, out, spelling)


cdef inline Outcome pass_value(Text* text, Bytes* scratch, const uint8_t** end) noexcept nogil:
    """Go to the comma or bracket after any expression. `end` is set to before a last gap."""
    cdef Py_ssize_t depth = 0, kept = scratch.size
    cdef Outcome outcome
    while True:
        end[0] = text.at
        if skip_gap(text) != OK:
            return CUT
        if text.at[0] == c"'" or text.at[0] == c'"':
            outcome = read_string(text, scratch)
            scratch.size = kept
            if outcome != OK:
                return outcome
            continue
        if text.at[0] == c';':
            return MALFORMED
        if depth == 0 and (text.at[0] == c',' or text.at[0] == c')'):
            return OK
        if text.at[0] == c'(':
            depth += 1
        elif text.at[0] == c')':
            depth -= 1
        text.at += 1
