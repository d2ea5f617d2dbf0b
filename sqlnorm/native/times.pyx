"""MySQL's and MediaWiki's dates and times, from text into Arrow's temporal types."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from .arrays cimport (
    BYTES, DATE, DURATION, Kind, View, address_of, bytes_at, is_null, kind_of, view_of,
)
from .clock cimport SECOND, SECONDS_A_DAY

import pyarrow as pa

cdef enum Verdict:
    VALID
    ZERO
    IMPOSSIBLE

cdef enum:
    MOST_HOURS = 838

cdef struct Reader:
    const uint8_t* at
    const uint8_t* end


cdef inline bint at_digit(const Reader* text) noexcept nogil:
    return text.at < text.end and <uint8_t>(text.at[0] - 48) < 10


cdef inline int read_digits(Reader* text, int fewest, int most) noexcept nogil:
    """The number that comes next, or -1."""
    cdef int value = 0, count = 0
    while count < most and at_digit(text):
        value = value * 10 + text.at[0] - 48
        text.at += 1
        count += 1
    return value if count >= fewest else -1


cdef inline int read_field(Reader* text, bint packed, const char* marks) noexcept nogil:
    """Two digits, or one of `marks` and then one or two digits."""
    if packed:
        return read_digits(text, 2, 2)
    while marks[0] and text.at < text.end:
        if text.at[0] == marks[0]:
            text.at += 1
            return read_digits(text, 1, 2)
        marks += 1
    return -1


cdef inline int read_fraction(Reader* text) noexcept nogil:
    """The microseconds that end the text, or -1."""
    if text.at == text.end:
        return 0
    if text.at[0] != c'.':
        return -1
    text.at += 1
    cdef const uint8_t* start = text.at
    cdef int value = read_digits(text, 1, 6)
    for _ in range(6 - (text.at - start)):
        value *= 10
    return value if text.at == text.end else -1


cdef inline int days_in(int year, int month) noexcept nogil:
    if month == 2:
        return 28 + (year % 4 == 0 and (year % 100 != 0 or year % 400 == 0))
    return 30 + ((month + (month >> 3)) & 1)


cdef inline int days_since_1970(int year, int month, int day) noexcept nogil:
    # Years are counted from March, which puts the leap day last.
    if month < 3:
        year, month = year - 1, month + 12
    return (
        year * 365 + year // 4 - year // 100 + year // 400
        + (153 * (month - 3) + 2) // 5 + day - 719469
    )


cdef Verdict parse_moment(Reader text, int64_t* microseconds) noexcept nogil:
    """'2015-06-01 12:00:00.5', '2015/6/1' or '20150601120000'."""
    cdef int hour = 0, minute = 0, second = 0, fraction = 0
    cdef int year = read_digits(&text, 4, 4)
    cdef bint packed = at_digit(&text)
    cdef int month = read_field(&text, packed, "-/.")
    cdef int day = read_field(&text, packed, "-/.")
    if text.at < text.end:
        hour = read_field(&text, packed, " T")
        minute = read_field(&text, packed, ":")
        # Twelve digits are no time without seconds: MySQL gives them a two-digit year.
        second = read_field(&text, packed, ":") if packed or text.at < text.end else 0
        fraction = read_fraction(&text)
    cdef int any_field = year | month | day | hour | minute | second | fraction
    if any_field == 0:
        return ZERO
    if any_field < 0 or year == 0 or not 1 <= month <= 12 or not 1 <= day <= days_in(year, month):
        return IMPOSSIBLE
    if hour > 23 or minute > 59 or second > 59:
        return IMPOSSIBLE
    microseconds[0] = fraction + SECOND * (
        <int64_t>days_since_1970(year, month, day) * SECONDS_A_DAY
        + (hour * 60 + minute) * 60 + second
    )
    return VALID


cdef Verdict parse_duration(Reader text, int64_t* microseconds) noexcept nogil:
    cdef bint negative = text.at < text.end and text.at[0] == c'-'
    text.at += negative
    cdef int hour = read_digits(&text, 1, 3)
    cdef int minute = read_field(&text, False, ":")
    cdef int second = read_field(&text, False, ":") if text.at < text.end else 0
    cdef int fraction = read_fraction(&text)
    if hour | minute | second | fraction < 0 or hour > MOST_HOURS or minute > 59 or second > 59:
        return IMPOSSIBLE
    cdef int64_t size = <int64_t>((hour * 60 + minute) * 60 + second) * SECOND + fraction
    microseconds[0] = -size if negative else size
    return VALID


cdef inline bint is_blank(Reader text) noexcept nogil:
    """Nothing but NULs and zeros, as in a BINARY(14) that was given '' or 0."""
    while text.at < text.end and (text.at[0] == 0 or text.at[0] == c'0'):
        text.at += 1
    return text.at == text.end


def parse(array, arrow_type):
    """Return the times, with NULL for zero, blank and impossible ones; then the number of zero
    and blank ones, the row of the first, and the row of the first impossible one, or -1."""
    cdef View view = view_of(array)
    if view.kind != BYTES:
        raise TypeError("not an array of bytes")
    cdef Kind kind = kind_of(arrow_type)
    cdef Py_ssize_t rows = len(array), row, zeros = 0, first_zero = -1, first_impossible = -1
    validity_buffer = pa.allocate_buffer(rows // 8 + 1)
    values_buffer = pa.allocate_buffer(rows * (4 if kind == DATE else 8))
    cdef uint8_t* validity = address_of(validity_buffer)
    cdef uint8_t* values = address_of(values_buffer)
    cdef int64_t value, day = <int64_t>SECONDS_A_DAY * SECOND
    cdef Reader text
    cdef Verdict verdict
    with nogil:
        memset(validity, 0, rows // 8 + 1)
        for row in range(rows):
            value = 0
            if not is_null(&view, row):
                text.at, text.end = bytes_at(&view, row), bytes_at(&view, row + 1)
                if kind == DURATION:
                    verdict = parse_duration(text, &value)
                else:
                    verdict = ZERO if is_blank(text) else parse_moment(text, &value)
                if kind == DATE and value % day:
                    verdict = IMPOSSIBLE
                if verdict == VALID:
                    validity[row >> 3] |= 1 << (row & 7)
                elif verdict == ZERO:
                    first_zero = first_zero if zeros else row
                    zeros += 1
                elif first_impossible < 0:
                    first_impossible = row
            if kind == DATE:
                (<int32_t*>values)[row] = <int32_t>(value // day)
            else:
                (<int64_t*>values)[row] = value
    times = pa.Array.from_buffers(arrow_type, rows, [validity_buffer, values_buffer])
    return times, zeros, first_zero, first_impossible
