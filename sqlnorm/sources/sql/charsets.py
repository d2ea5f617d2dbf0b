"""Converts text from MySQL's character sets to UTF-8."""

import codecs
import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue
from sqlnorm.messages import excerpt

UTF8 = "utf8mb4"
BINARY = "binary"
DUMP_AS_UTF8 = "Dump it again with --default-character-set=utf8mb4."
_NOT_RECODED = (UTF8, "utf8", "utf8mb3", "ascii", BINARY)
_UNDEFINED = "\ufffe"  # To charmap_decode, this marks a byte that has no character.


def _undefined(codes: bytes) -> dict[int, str]:
    return dict.fromkeys(codes, _UNDEFINED)


# Python's codec, and the codes that MySQL maps differently. Tests compare them with MariaDB.
_SINGLE_BYTE: dict[str, tuple[str, dict[int, str]]] = {
    "latin1": ("cp1252", {byte: chr(byte) for byte in b"\x81\x8d\x8f\x90\x9d"}),
    "latin2": ("iso8859_2", {}),
    "latin5": ("iso8859_9", {}),
    "latin7": ("iso8859_13", {}),
    "greek": ("iso8859_7", {0xA1: "\u02bd", 0xA2: "\u02bc", **_undefined(b"\xa4\xa5\xaa")}),
    "hebrew": ("iso8859_8", {0xAF: "\u203e"}),
    "koi8r": ("koi8_r", {}),
    "koi8u": ("koi8_u", {0x95: "\u2022"}),
    "cp850": ("cp850", {}),
    "cp852": ("cp852", {}),
    "cp866": ("cp866", {0xFC: "\u207f", 0xFD: "\u00b2"}),
    "cp1250": ("cp1250", {}),
    "cp1251": ("cp1251", {}),
    "cp1256": ("cp1256", _undefined(b"\x8a\x8f\x98\x9a\x9f\xaa\xc0\xff")),
    "cp1257": ("cp1257", {}),
    "macce": ("mac_latin2", {}),
    "macroman": ("mac_roman", {}),
    "tis620": ("tis_620", {}),
}
_MULTI_BYTE: dict[str, tuple[str, dict[int, str]]] = {
    "big5": ("big5", {}),
    "cp932": ("cp932", {}),
    "euckr": ("cp949", {}),
    "gb2312": ("gb2312", {}),
    "gbk": ("gbk", {}),
    "sjis": ("shift_jis", {0xFF3C: "\\"}),
    "ujis": ("euc_jp", {0xFF3C: "\\"}),
    "ucs2": ("utf_16_be", {}),
    "utf16": ("utf_16_be", {}),
    "utf16le": ("utf_16_le", {}),
    "utf32": ("utf_32_be", {}),
}
# These end before the first code that Python has a character for and MySQL has none.
_KNOWN_CODES = {
    "big5": re.compile(rb"(?s:[\0-\x7f]|(?!\xa1[\x5a\xc3\xc5\xfe]|\xa2[\x40\xcc\xce])..)*+"),
    "cp932": re.compile(rb"(?s:[\0-\x7f\xa1-\xdf]|[\x81-\x9f\xe0-\xfc].)*+"),
}

# In these a character's second byte may be a backslash: the ranges of first and second bytes.
_SHIFT_JIS = (
    [*range(0x81, 0xA0), *range(0xE0, 0xFD)],
    [*range(0x40, 0x7F), *range(0x80, 0xFD)],
)
BYTE_PAIRS = {
    "sjis": _SHIFT_JIS,
    "cp932": _SHIFT_JIS,
    "gbk": ([*range(0x81, 0xFF)], [*range(0x40, 0x7F), *range(0x80, 0xFF)]),
    "big5": ([*range(0xA1, 0xFA)], [*range(0x40, 0x7F), *range(0xA1, 0xFF)]),
}


def is_known(charset: str) -> bool:
    """Whether sqlnorm can read text in this character set."""
    return charset in (*_NOT_RECODED, *_SINGLE_BYTE, *_MULTI_BYTE)


def needs_recoding(charset: str) -> bool:
    """Whether text in this character set has other bytes in UTF-8."""
    return charset not in _NOT_RECODED


@cache
def _decoding_table(charset: str) -> str:
    codec, fixes = _SINGLE_BYTE[charset]
    return "".join(
        fixes.get(byte) or bytes([byte]).decode(codec, "ignore") or _UNDEFINED
        for byte in range(256)
    )


def decode(raw: bytes, charset: str, errors: str = "surrogateescape") -> str:
    """Decode bytes as MySQL does. `errors` is as for `bytes.decode`."""
    if charset in _SINGLE_BYTE:
        return codecs.charmap_decode(raw, errors, _decoding_table(charset))[0]
    if charset in _MULTI_BYTE:
        codec, fixes = _MULTI_BYTE[charset]
        known = _KNOWN_CODES.get(charset)
        if known and errors == "strict" and not known.fullmatch(raw):
            raise UnicodeDecodeError(charset, raw, 0, len(raw), "MySQL has no such character")
        return raw.decode(codec, errors).translate(fixes)
    return raw.decode(errors=errors)


def to_utf8(values: pa.Array, charset: str, column: str) -> pa.Array:
    """Recode a column's values to UTF-8. Raises BadValue for one that is not valid."""
    if not needs_recoding(charset):
        return values
    if charset in _SINGLE_BYTE and not values.offset:
        try:
            return _recode_at_once(values, charset)
        except UnicodeDecodeError:
            pass  # The loop below finds the row.
    recoded: list[bytes | None] = []
    for row, value in enumerate(values.to_pylist()):
        if value is None:
            recoded.append(None)
            continue
        if not is_known(charset):
            problem = f"is in {charset}, which sqlnorm cannot read. {DUMP_AS_UTF8}"
            raise BadValue(row, column, problem)
        try:
            recoded.append(decode(value, charset, "strict").encode())
        except UnicodeDecodeError:
            problem = f"holds '{excerpt(value)}', which is not {charset} text. {DUMP_AS_UTF8}"
            raise BadValue(row, column, problem) from None
    return pa.array(recoded, pa.binary())


def _recode_at_once(values: pa.Array, charset: str) -> pa.Array:
    """Recode a single-byte character set with no loop over the rows."""
    validity, offsets_buffer, data = values.buffers()
    offsets = pa.Array.from_buffers(pa.int32(), len(values) + 1, [None, offsets_buffer])
    raw = data.to_pybytes()[: offsets[-1].as_py()]
    if raw.isascii():
        return values
    # The running total of each byte's size in UTF-8 gives the new offsets.
    size_in_utf8 = bytes(len(char.encode()) for char in _decoding_table(charset))
    sizes = b"\0" + raw.translate(size_in_utf8)
    size_array = pa.Array.from_buffers(pa.uint8(), len(sizes), [None, pa.py_buffer(sizes)])
    new_offsets = pc.cumulative_sum(size_array.cast(pa.int32())).take(offsets)
    recoded = pa.py_buffer(decode(raw, charset, "strict").encode())
    buffers = [validity, new_offsets.buffers()[1], recoded]
    return pa.Array.from_buffers(pa.binary(), len(values), buffers)
