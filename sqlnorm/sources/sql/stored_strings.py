"""What a server stores for strings that are too long, and for UUIDs and addresses.

These work on a batch's whole column, in UTF-8, and look closer only at values that may change.
"""

import re
import socket
import struct
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.native import text

_GROUPS = "[1-9a-f][0-9a-f]*(:[1-9a-f][0-9a-f]*)*"
_OCTETS = r"(0|[1-9]\d*)(\.(0|[1-9]\d*)){3}"
# Most values that need no respelling, by their type.
_AS_PRINTED = {
    "uuid": r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$",
    "inet4": f"^{_OCTETS}$",
    "inet6": f"^({_GROUPS}(::({_GROUPS})?)?|::ffff:{_OCTETS})$",
}
# The size of each type's binary form, and how to make text of that.
_BINARY_FORMS: dict[str, tuple[int, Callable[[bytes], str]]] = {
    "uuid": (16, bytes.hex),
    "inet4": (4, socket.inet_ntoa),
    "inet6": (16, partial(socket.inet_ntop, socket.AF_INET6)),
}


def _changed(values: pa.Array, rows: pa.Array, change: Callable[[bytes], bytes]) -> pa.Array:
    """The values, with those of the marked rows changed."""
    if not rows.true_count:
        return values
    changed = [change(value) for value in values.filter(rows).to_pylist()]
    return pc.replace_with_mask(values, rows, pa.array(changed, pa.binary()))


def shortened(values: pa.Array, declared: ColumnType, only_spaces: bool) -> pa.Array:
    """The values of a string column, cut to its length, as a server outside strict mode does.

    Any server cuts spaces from the end of text, and with `only_spaces` nothing else is cut.
    """
    length = declared.length
    if text.longest(values) <= length:
        return values
    if declared.family is Family.BYTES:
        return values if only_spaces else pc.binary_slice(values, 0, length)
    # The limit of a TEXT type is in bytes of its own character set.
    in_bytes = declared.is_blob and (declared.charset or "").startswith("utf8")

    def cut(value: bytes) -> bytes:
        try:
            characters = value.decode()
        except UnicodeDecodeError:  # Its character set is unknown, and so is its length.
            return value
        kept = value[:length].decode(errors="ignore") if in_bytes else characters[:length]
        return value if only_spaces and characters[len(kept) :].strip(" ") else kept.encode()

    sizes = pc.binary_length(values) if in_bytes else pc.utf8_length(values.view(pa.string()))
    return _changed(values, pc.greater(sizes, length), cut)


def respelled(values: pa.Array, declared: ColumnType, is_binary: pa.Array | None) -> pa.Array:
    """UUIDs and addresses as MariaDB prints them. All other values stay as they are.

    `is_binary` marks the rows that were written as bytes.
    """
    if declared.name not in _AS_PRINTED:
        return values
    if is_binary is not None:
        size, as_text = _BINARY_FORMS[declared.name]
        is_packed = pc.and_(is_binary, pc.equal(pc.binary_length(values), size))
        values = _changed(values, is_packed, lambda packed: as_text(packed).encode())
    respell = {"uuid": _uuid, "inet4": _inet4, "inet6": _inet6}[declared.name]
    is_as_printed = pc.match_substring_regex(values, _AS_PRINTED[declared.name])
    return _changed(values, pc.invert(is_as_printed), respell)


def _uuid(value: bytes) -> bytes:
    digits = value.replace(b"-", b"").lower()
    if not re.fullmatch(rb"[0-9a-f]{32}", digits):
        return value
    return b"-".join(struct.unpack("8s4s4s4s12s", digits))


def _inet4(value: bytes) -> bytes:
    return re.sub(rb"\b0+(?=\d)", b"", value)


def _inet6(value: bytes) -> bytes:
    try:
        packed = socket.inet_pton(socket.AF_INET6, value.decode())
    except (OSError, ValueError):
        return value
    groups = struct.unpack("!8H", packed)
    is_mapped = groups[:6] == (0, 0, 0, 0, 0, 0xFFFF)
    if is_mapped or (not any(groups[:6]) and groups[6]):
        return (b"::ffff:" if is_mapped else b"::") + socket.inet_ntoa(packed[12:]).encode()
    address = b":".join(b"%x" % group for group in groups)
    # Unlike most programs, MariaDB shortens even a single zero.
    if gaps := list(re.finditer(rb"(?:^|:)0(?::0)*(?::|$)", address)):
        gap = max(gaps, key=lambda gap: gap[0].count(b"0"))
        return address[: gap.start()] + b"::" + address[gap.end() :]
    return address
