"""Thrift's compact protocol, as far as is needed to change a Parquet footer that Arrow has written.

It needs no schema: fields are known by their numbers, and those that are not changed keep their
bytes. Thrift's libraries need classes that are generated from parquet.thrift, and would drop any
field that a later Arrow adds. Nothing is validated, so this is not for files from elsewhere.
"""

from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple

from sqlnorm.runtime import varints

# The protocol's codes for types. Maps and sets are missing, since Parquet has none.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST = range(1, 10)
STRUCT = 12
_INTEGERS = (_I16, _I32, _I64)
_FIXED_SIZES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}  # These values are kept as bytes.

# A header is a byte with a small number in its high half, and a type in its low half.
_LARGEST_IN_HEADER = 15
_END_OF_STRUCT = 0


@dataclass
class Struct:
    """The value and the type of each field, by the field's number."""

    values: dict[int, Any] = field(default_factory=dict)
    types: dict[int, int] = field(default_factory=dict)


class List(NamedTuple):
    """A list, whose items all have one type."""

    item_type: int
    items: list[Any]


def decode(data: bytes) -> Struct:
    """The struct that the data starts with."""
    return _read_struct(BytesIO(data))


def encode(struct: Struct) -> bytes:
    """A struct's bytes."""
    pieces = []
    previous = 0
    for number, value in struct.values.items():
        field_type = struct.types[number]
        if 0 < number - previous <= _LARGEST_IN_HEADER:
            pieces.append(_header(number - previous, field_type))
        else:
            pieces.append(_header(0, field_type) + _encode_value(_I16, number))
        if field_type not in (_TRUE, _FALSE):  # A boolean field has its value in its type.
            pieces.append(_encode_value(field_type, value))
        previous = number
    return b"".join(pieces) + bytes([_END_OF_STRUCT])


def _header(number: int, value_type: int) -> bytes:
    return bytes([number << 4 | value_type])


def _encode_value(value_type: int, value: Any) -> bytes:
    if value_type in _INTEGERS:
        return varints.encode((value << 1) ^ (value >> 63))  # The sign goes into the lowest bit.
    if value_type == STRUCT:
        return encode(value)
    if value_type == _LIST:
        return _encode_list(*value)
    if value_type == _BINARY:
        return varints.encode(len(value)) + bytes(value)
    return bytes(value)


def _encode_list(item_type: int, items: list[Any]) -> bytes:
    header = _header(min(len(items), _LARGEST_IN_HEADER), item_type)
    if len(items) >= _LARGEST_IN_HEADER:
        header += varints.encode(len(items))
    return header + b"".join(_encode_value(item_type, item) for item in items)


def _read_struct(source: BytesIO) -> Struct:
    struct = Struct()
    number = 0
    while (header := source.read(1)[0]) != _END_OF_STRUCT:
        step, field_type = divmod(header, 16)
        number = number + step if step else _read_value(_I16, source)
        is_boolean = field_type in (_TRUE, _FALSE)
        struct.values[number] = None if is_boolean else _read_value(field_type, source)
        struct.types[number] = field_type
    return struct


def _read_value(value_type: int, source: BytesIO) -> Any:
    if value_type in _INTEGERS:
        zigzag = varints.read(source)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if value_type == STRUCT:
        return _read_struct(source)
    if value_type == _LIST:
        return _read_list(source)
    if value_type == _BINARY:
        return source.read(varints.read(source))
    return source.read(_FIXED_SIZES[value_type])


def _read_list(source: BytesIO) -> List:
    count, item_type = divmod(source.read(1)[0], 16)
    if count == _LARGEST_IN_HEADER:
        count = varints.read(source)
    return List(item_type, [_read_value(item_type, source) for _ in range(count)])
