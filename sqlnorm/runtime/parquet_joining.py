"""Joins Parquet files of one row group each, so that the groups can be compressed side by side.

Arrow writes a file on one thread, and cannot append a group that is compressed already. A group's
bytes can be copied as they are, but the footer says where they lie, so its offsets must be moved.
The footer is in Thrift's compact protocol, and the numbers below are those of parquet.thrift.
"""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import pyarrow as pa

from sqlnorm.runtime.parquet_checksums import MAGIC

_FILE_ROWS, _FILE_GROUPS = 3, 4
_GROUP_COLUMNS, _GROUP_ROWS, _GROUP_OFFSET, _GROUP_NUMBER = 1, 3, 5, 7
_COLUMN_OFFSET, _COLUMN_METADATA = 2, 3
_PAGE_OFFSETS = (9, 11)  # In a column's metadata: of its data, and of its dictionary.

_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 7, 8, 9, 12
_INTEGERS = (4, 5, 6)
_FIXED_SIZES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}
_LONG_LIST = 15

_Struct = dict[int, list[Any]]  # Each field's type and value, by its number.


class ParquetJoiner:
    """Gathers the footers of files that have the same schema and settings."""

    def __init__(self) -> None:
        self._groups: list[_Struct] = []
        self._size = len(MAGIC)

    def add(self, file: pa.Buffer) -> pa.Buffer:
        """Take a file of one row group, and return the bytes that come next in the joined file."""
        body, footer = _split(file)
        _, (group,) = footer[_FILE_GROUPS][1]
        shift = self._size - len(MAGIC)
        _shift(group, [_GROUP_OFFSET], shift)
        for column in group[_GROUP_COLUMNS][1][1]:
            _shift(column, [_COLUMN_OFFSET], shift)
            _shift(column[_COLUMN_METADATA][1], _PAGE_OFFSETS, shift)
        if _GROUP_NUMBER in group:
            group[_GROUP_NUMBER][1] = len(self._groups)
        self._groups.append(group)
        self._size += len(body)
        return body

    def ending(self, empty_file: pa.Buffer) -> bytes:
        """The bytes that end the joined file. It gets the metadata of a file with no rows."""
        _, footer = _split(empty_file)
        footer[_FILE_ROWS][1] = sum(group[_GROUP_ROWS][1] for group in self._groups)
        footer[_FILE_GROUPS][1] = _STRUCT, self._groups
        encoded = _encode(_STRUCT, footer)
        return encoded + len(encoded).to_bytes(4, "little") + MAGIC


def _split(file: pa.Buffer) -> tuple[pa.Buffer, _Struct]:
    footer_end = len(file) - 4 - len(MAGIC)
    footer_start = footer_end - int.from_bytes(file[footer_end : footer_end + 4], "little")
    return file[len(MAGIC) : footer_start], _decode(_STRUCT, BytesIO(file[footer_start:]))


def _shift(struct: _Struct, numbers: Sequence[int], shift: int) -> None:
    for number in numbers:
        if number in struct and struct[number][1]:  # An offset of 0 means none.
            struct[number][1] += shift


def _read_varint(source: BytesIO) -> int:
    number = shift = 0
    while (byte := source.read(1)[0]) >= 0x80:
        number |= (byte & 0x7F) << shift
        shift += 7
    return number | byte << shift


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def _decode(kind: int, source: BytesIO) -> Any:
    if kind in _INTEGERS:
        zigzag = _read_varint(source)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _BINARY:
        return source.read(_read_varint(source))
    if kind == _LIST:
        count, item_kind = divmod(source.read(1)[0], 16)
        if count == _LONG_LIST:
            count = _read_varint(source)
        return item_kind, [_decode(item_kind, source) for _ in range(count)]
    if kind != _STRUCT:
        return source.read(_FIXED_SIZES[kind])
    struct: _Struct = {}
    number = 0
    while header := source.read(1)[0]:
        step, field_kind = divmod(header, 16)
        number = number + step if step else _decode(_INTEGERS[0], source)
        # A field that is true or false has its value in its type.
        value = None if field_kind in (_TRUE, _FALSE) else _decode(field_kind, source)
        struct[number] = [field_kind, value]
    return struct


def _encode(kind: int, value: Any) -> bytes:
    if kind in _INTEGERS:
        return _varint((value << 1) ^ (value >> 63))
    if kind == _BINARY:
        return _varint(len(value)) + bytes(value)
    if kind == _LIST:
        item_kind, items = value
        header = bytes([min(len(items), _LONG_LIST) * 16 + item_kind])
        if len(items) >= _LONG_LIST:
            header += _varint(len(items))
        return header + b"".join(_encode(item_kind, item) for item in items)
    if kind != _STRUCT:
        return bytes(value)
    pieces = []
    previous = 0
    for number, (field_kind, field) in value.items():
        if 0 < number - previous < 16:
            pieces.append(bytes([(number - previous) * 16 + field_kind]))
        else:
            pieces.append(bytes([field_kind]) + _encode(_INTEGERS[0], number))
        if field is not None:
            pieces.append(_encode(field_kind, field))
        previous = number
    return b"".join(pieces) + b"\0"
