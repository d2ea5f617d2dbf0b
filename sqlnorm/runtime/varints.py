"""Variable-length integers, as xz and Thrift write them: seven bits to a byte, the lowest first."""

from typing import BinaryIO

_MORE_FOLLOWS = 0x80
_LOW_BITS = 0x7F


def encode(number: int) -> bytes:
    """The bytes for a number that is not negative.

    >>> encode(300).hex()
    'ac02'
    """
    encoded = bytearray()
    while number > _LOW_BITS:
        encoded.append(number & _LOW_BITS | _MORE_FOLLOWS)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def read(source: BinaryIO) -> int:
    """Read one number."""
    number = shift = 0
    while (byte := source.read(1)[0]) & _MORE_FOLLOWS:
        number |= (byte & _LOW_BITS) << shift
        shift += 7
    return number | byte << shift
