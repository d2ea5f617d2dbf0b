"""Recognizes a CSV file whose fields are not separated by commas."""

import re

from sqlnorm.errors import DumpError

_SEPARATORS = {b";": "semicolons", b"\t": "tabs", b"|": "vertical bars"}
_QUOTED = re.compile(rb'"[^"]*"')
_EXCEL_HINT = re.compile(rb"(?:\xef\xbb\xbf)?sep=(.)\r?\n")


def refuse_other_separator(block: bytes, name: str) -> None:
    """Refuse a file if another separator splits its header, and its first rows in the same way.

    The header decides, so the values of a table with one column may hold anything.
    """
    if hint := _EXCEL_HINT.match(block):
        raise DumpError(
            f"{name} starts with Excel's line sep={hint[1].decode('latin1')} and not with its "
            "column names. Remove that line, and save the file with commas between the fields."
        )
    header, *lines = _QUOTED.sub(b"?", block).split(b"\n", 10)[:10]
    rows = [line for line in lines if line.strip()]
    for separator, words in _SEPARATORS.items():
        if not (count := header.count(separator)):
            continue
        # A spreadsheet may leave out a row's last empty fields, so one full row is enough.
        splits_rows = not rows or any(row.count(separator) >= count for row in rows)
        if splits_rows and count >= header.count(b","):
            raise DumpError(
                f"{name} has {words} between its fields, and sqlnorm reads only CSV with commas. "
                "Save it with commas, and with a point in decimal numbers. If they belong to a "
                "column's name, put that name in double quotes."
            )
