"""The first rows of a table, as Python's prompt and notebooks show them."""

import html
import shutil
from contextlib import closing

import pyarrow as pa

from sqlnorm.messages import printable
from sqlnorm.querying.display import NULL, lay_out
from sqlnorm.runtime.duckdb import connect_to_duckdb

REPR_ROWS = 10
_MOST_CHARACTERS = 200  # Of a value in HTML.


def text_repr(table: pa.Table, caption: str) -> str:
    """A table's first rows as lines of text, and a caption."""
    layout = lay_out(table.column_names, _first_rows(table), shutil.get_terminal_size().columns)
    return "\n".join([*layout.lines, f"({'; '.join([caption, *layout.omissions])})"])


def html_repr(table: pa.Table, caption: str) -> str:
    """A table's first rows as HTML, and a caption."""
    header = "".join(f"<th>{_cell(name)}</th>" for name in table.column_names)
    body = ""
    for row in _first_rows(table):
        body += "<tr>" + "".join(f"<td>{_cell(value)}</td>" for value in row) + "</tr>"
    # The classes keep a notebook from typesetting text between dollar signs as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f'<caption style="caption-side: bottom">{html.escape(caption)}</caption>'
        f"<thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
    )


def _cell(value: str | None) -> str:
    if value is None:
        return f"<i>{NULL}</i>"
    if len(value) > _MOST_CHARACTERS:
        value = value[:_MOST_CHARACTERS] + "…"
    return html.escape(printable(value))


def _first_rows(table: pa.Table) -> list[tuple[str | None, ...]]:
    return list(zip(*map(_texts, table.slice(0, REPR_ROWS).columns), strict=True))


def _texts(values: pa.ChunkedArray) -> list[str | None]:
    """A column's values. DuckDB spells intervals, lists and structs, as it does on a terminal."""
    if not (pa.types.is_interval(values.type) or pa.types.is_nested(values.type)):
        return list(map(_text, values))
    with closing(connect_to_duckdb()) as connection:
        rows = connection.from_arrow(pa.table({"value": values})).project("value::VARCHAR")
        return [text for (text,) in rows.fetchall()]


def _text(scalar: pa.Scalar) -> str | None:
    try:
        value = scalar.as_py()
    except (OverflowError, ValueError):  # Such as a date beyond Python's years.
        return "(out of range)"
    if isinstance(value, bytes):
        return rf"\x{value.hex()}"
    return None if value is None else str(value)
