# Dates and times as text. The caller makes sure that `out` has room.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .arrays cimport DATE, DURATION, TIMESTAMP, Kind
from .digits cimport put_eight, put_unsigned

cdef enum:
    SECOND = 1000000
    SECONDS_A_DAY = 86400


cdef inline uint8_t* put_two(uint8_t* out, uint32_t value, char after) noexcept nogil:
    out[0], out[1], out[2] = 48 + value // 10, 48 + value % 10, after
    return out + 3


cdef inline uint8_t* put_date(uint8_t* out, int64_t days_since_1970) noexcept nogil:
    # Years are counted from March, which puts the leap day last.
    cdef uint32_t quarter_days = 4 * <uint32_t>(days_since_1970 + 719468) + 3
    cdef uint32_t century = quarter_days // 146097
    quarter_days = quarter_days % 146097 | 3
    cdef uint32_t year = 100 * century + quarter_days // 1461, day = quarter_days % 1461 // 4
    cdef uint32_t month = (5 * day + 2) // 153
    day -= (153 * month + 2) // 5
    year += month > 9
    month = (month + 2) % 12 + 1
    out = put_two(put_two(out, year // 100 % 100, 0) - 1, year % 100, c'-')
    return put_two(put_two(out, month, c'-'), day + 1, 0) - 1


cdef inline uint8_t* put_clock(uint8_t* out, uint64_t microseconds) noexcept nogil:
    cdef uint64_t seconds = microseconds // SECOND
    if seconds >= 360000:
        out = put_unsigned(out, seconds // 360000)
    out = put_two(put_two(out, seconds // 3600 % 100, c':'), seconds // 60 % 60, c':')
    out = put_two(out, seconds % 60, c'.')
    if microseconds % SECOND == 0:
        return out - 1
    return put_eight(out, microseconds % SECOND * 100) - 2


cdef inline uint8_t* put_time(uint8_t* out, Kind kind, int64_t value) noexcept nogil:
    cdef int64_t day = <int64_t>SECONDS_A_DAY * SECOND
    if kind == DATE:
        return put_date(out, value)
    if kind == DURATION:
        out[0] = c'-'
        return put_clock(out + (value < 0), 0 - <uint64_t>value if value < 0 else value)
    cdef int64_t days = value // day - (value % day < 0)
    out = put_date(out, days)
    out[0] = c'T'
    out = put_clock(out + 1, value - days * day)
    out[0] = c'Z'
    return out + (kind == TIMESTAMP)


cdef inline uint8_t* respelled(uint8_t* start, uint8_t* end, bint packed) noexcept nogil:
    """An ISO time as MySQL writes it, or as MediaWiki does."""
    cdef uint8_t* out = start
    while start < end:
        out[0] = c' ' if start[0] == c'T' else start[0]
        out += c'0' <= start[0] <= c'9' if packed else start[0] != c'Z'
        start += 1
    return out


cdef inline uint8_t* with_decimals(uint8_t* start, uint8_t* end, int decimals) noexcept nogil:
    """A time with as many decimals as its column declares, as MySQL prints it."""
    if end - start < 8 or end[-7] != c'.':
        memcpy(end, b".000000", 7)
        end += 7
    while decimals < 6 and end[-1] == c'0':
        end, decimals = end - 1, decimals + 1
    return end
