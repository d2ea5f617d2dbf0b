"""Escapes whole columns, and puts tags around them. A NULL gives no markup."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import DumpError
from sqlnorm.messages import named, printable
from sqlnorm.model.bad_rows import first_refused
from sqlnorm.native import text
from sqlnorm.native.encode import as_text

MARKUP = pa.large_string()  # Escaping can make a batch's text outgrow 32-bit offsets.

Piece: TypeAlias = pa.Array | str  # A value for each row, or one for all of them.

# An XML parser turns a raw carriage return into a line feed. In an attribute it also turns a tab or
# a line feed into a space.
_IN_TEXT = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_IN_ATTRIBUTE = _IN_TEXT | {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"}

# XML has no way to write these, not even as references.
_FORBIDDEN = "\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
_PORTABLE_ESCAPES = "\U0010fe00-\U0010feff"  # See model/portable_text.py.


class Rows:
    """A batch of portable rows, which gives its columns escaped for XML."""

    def __init__(self, batch: pa.RecordBatch, source: str, key: Sequence[str] = ()) -> None:
        """`source` and `key` are for saying which row cannot be written."""
        self.batch, self.source, self._key = batch, source, key

    def __len__(self) -> int:
        return int(self.batch.num_rows)

    def filter(self, is_kept: pa.Array) -> "Rows":
        """Some of the rows."""
        return Rows(self.batch.filter(is_kept), self.source, self._key)

    def text(self, column: str, is_shown: pa.Array | None = None) -> pa.Array:
        """A column as the content of an element. It is NULL where `is_shown` is false."""
        return self._escaped(column, _IN_TEXT, is_shown)

    def attribute(self, column: str) -> pa.Array:
        """A column as the value of an attribute. It has no line break."""
        return self._escaped(column, _IN_ATTRIBUTE, None)

    def place(self, row: int) -> str:
        """The start of a message about a row."""
        values = (f"{name} {self.batch[name][row].as_py()}" for name in self._key)
        return ", ".join([self.source, *map(printable, values)])

    def _escaped(
        self, column: str, escapes: Mapping[str, str], is_shown: pa.Array | None
    ) -> pa.Array:
        values = self.batch[column]
        if is_shown is not None and is_shown.false_count:
            values = pc.if_else(is_shown, values, None)
        if values.type != pa.string():
            return as_text(values).cast(MARKUP)
        if _has_any(values, _FORBIDDEN + _PORTABLE_ESCAPES):
            values = self._original_text(column, values)
        values = values.cast(MARKUP)
        for character, reference in escapes.items():
            values = pc.replace_substring(values, character, reference)
        return values

    def _original_text(self, column: str, portable: pa.Array) -> pa.Array:
        """The text that portable values stand for. Raises DumpError if XML cannot hold it."""
        original = text.restore(portable)
        if (valid := _as_xml_text(original)) is not None:
            return valid
        row = first_refused(original, _as_xml_text)
        found = re.search(f"[{_FORBIDDEN}]", original[row].as_py().decode(errors="replace"))
        problem = f"the character U+{ord(found[0]):04X}" if found else "bytes that are not UTF-8"
        raise DumpError(
            f"{self.place(row)}: {named(column)} holds {problem}, which XML cannot hold.",
            {"where": "Change the value, or leave its row out with --where."},
        )


def _has_any(values: pa.Array, characters: str) -> bool:
    return bool(pc.match_substring_regex(values, f"[{characters}]").true_count)


def _as_xml_text(raw: pa.Array) -> pa.Array | None:
    try:
        values = raw.cast(pa.string())
    except pa.ArrowInvalid:
        return None
    return None if _has_any(values, _FORBIDDEN) else values


def _typed(piece: Piece | None) -> pa.Array | pa.Scalar:
    return piece if isinstance(piece, pa.Array) else pa.scalar(piece, MARKUP)


def joined(*pieces: Piece) -> pa.Array:
    """The pieces one after another, or NULL if any of them is."""
    return pc.binary_join_element_wise(*map(_typed, pieces), _typed(""))


def concatenated(*pieces: Piece) -> pa.Array:
    """The pieces one after another, without those that are NULL."""
    return pc.binary_join_element_wise(*map(_typed, pieces), _typed(""), null_handling="replace")


def either(condition: pa.Array, if_true: Piece | None, if_false: Piece | None = None) -> pa.Array:
    """For each row, `if_true` or `if_false`, according to the condition."""
    return pc.if_else(condition, _typed(if_true), _typed(if_false))


def line(depth: int, markup: str) -> str:
    """A line, indented as MediaWiki does it."""
    return f"{'  ' * depth}{markup}\n"


def element(depth: int, name: str, content: pa.Array) -> pa.Array:
    """An element on a line of its own."""
    return joined(f"{'  ' * depth}<{name}>", content, f"</{name}>\n")


def attribute(name: str, values: pa.Array) -> pa.Array:
    """An attribute, with the space before it."""
    return joined(f' {name}="', values, '"')


def as_buffer(markup: pa.Array) -> pa.Buffer:
    """The bytes of all values, none of which may be NULL, without a copy."""
    if not len(markup):
        return pa.py_buffer(b"")
    _validity, offsets, data = markup.buffers()
    starts = memoryview(offsets).cast("B").cast("q")
    return data[starts[markup.offset] : starts[markup.offset + len(markup)]]
