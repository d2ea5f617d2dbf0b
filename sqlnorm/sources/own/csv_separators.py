"""Recognizes a CSV file whose fields are not separated by commas."""

import re

from sqlnorm.errors import DumpError

_SEPARATORS = {b";": "semicolons", b"\t": "tabs", b"|": "vertical bars"}
_QUOTED = re.compile(rb'"[^"]*"')
_EXCEL_HINT = re.compile(rb"(?:\xef\xbb\xbf)?sep=(.)\r?\n")
_SAMPLE_LINES = 10


def refuse_other_separator(block: bytes, name: str) -> None:
    """Raise DumpError if a separator other than the comma splits a file's first lines.

    It must occur in the header, so the values of a table with one column may hold anything.
    """
    if hint := _EXCEL_HINT.match(block):
        raise DumpError(
            f"{name} starts with Excel's line sep={hint[1].decode('latin1')} and not with its "
            "column names. Remove that line, and save the file with commas between the fields."
        )
    header, *lines = _QUOTED.sub(b"?", block).split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    rows = [line for line in lines if line.strip()]
    for separator, words in _SEPARATORS.items():
        if _is_split_by(separator, header, rows):
            raise DumpError(
                f"{name} has {words} between its fields, and sqlnorm reads only CSV with commas. "
                "Save it with commas, and with a point in decimal numbers. If they belong to a "
                "column's name, put that name in double quotes."
            )


def _is_split_by(separator: bytes, header: bytes, rows: list[bytes]) -> bool:
    in_header = header.count(separator)
    if not in_header:
        return False
    in_rows = [row.count(separator) for row in rows]
    if in_header < header.count(b","):  # Commas are likelier, so every row must agree.
        return set(in_rows) == {in_header}
    # A spreadsheet may leave out a row's last empty fields, so one full row is enough.
    return not rows or max(in_rows) >= in_header
