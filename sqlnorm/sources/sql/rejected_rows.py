"""Passes over a row that the scanner refused, for --rejects."""

import re
from dataclasses import replace

from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.table import Column
from sqlnorm.native.scan import BadRow, Layout, Scanner, Stop, Written
from sqlnorm.sources.sql.row_faults import WRONG_LENGTH
from sqlnorm.sources.sql.slots import Slot

# A keyword, a number apart from its sign, or a call. Other text that is no literal may be what a
# stray quote has made of rows.
_PLAIN_EXPRESSION = re.compile(rb"[A-Za-z_]+|[+-]\s+[\d.][\w.+-]*|[A-Za-z_]\w*\s*\(.*\)", re.DOTALL)


def _accept(written: Written, data: bytes) -> bytes:
    if written == Written.AS_EXPRESSION and not _PLAIN_EXPRESSION.fullmatch(data):
        raise BadRow("malformed")
    return b""


_ANY_VALUE = replace(Slot.of(Column("", ColumnType("longblob"))), convert=_accept)


def end_of_row(data: bytes, start: int, layout: Layout, width: int) -> int | None:
    """Where the row at `start` ends, whatever its values are. None if the text stops within it.

    Raises BadRow if it is not well-formed.
    """
    try:
        end, stop = Scanner([_ANY_VALUE] * width).scan(data, start, layout, 1)
    except BadRow as bad:
        if bad.fault not in WRONG_LENGTH:
            raise
        end, stop = Scanner([]).scan(data, start, layout.without_columns(), 1)
    return end if stop is Stop.FULL else None
