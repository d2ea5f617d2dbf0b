"""MariaDB's system-versioned tables, of which mariadb-dump --dump-history writes every version.

A table may declare the two columns for the period of each version, and is then read like any other.
If it does not, the server has them under fixed names, and hides them even from CREATE TABLE.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.table import Column, Index, IndexPart, Table
from sqlnorm.sources.sql.table_builder import SYSTEM_VERSIONING

# The dump has this before each such table's rows, even if there are none.
ANNOUNCES_HISTORY = re.compile(rb"SET\s.*\bsystem_versioning_insert_history\s*=\s*1\Z", re.I)

_START, _END = "row_start", "row_end"
_TIME = ColumnType("timestamp", 6)


def _has_hidden_period(table: Table) -> bool:
    """Whether a table is system-versioned, and its definition lacks the period's columns."""
    if not table.leaves_out(SYSTEM_VERSIONING) or table.find(_START) or table.find(_END):
        return False
    return not any(column.generated and column.type == _TIME for column in table.columns)


def names_period(columns: Sequence[str] | None) -> bool:
    """Whether the column list of an INSERT has the hidden columns."""
    return {_START, _END} <= {name.lower() for name in columns or ()}


def with_period(table: Table) -> Table:
    """The table as the server has it: with the period, whose end is in every unique index.

    A table that has no hidden period is returned as it is.
    """
    if not _has_hidden_period(table):
        return table
    period = (Column(name, _TIME, nullable=False) for name in (_START, _END))
    return replace(
        table,
        columns=(*table.columns, *period),
        primary_key=table.primary_key and _with_end(table.primary_key),
        indexes=tuple(_with_end(index) if index.unique else index for index in table.indexes),
    )


def _with_end(index: Index) -> Index:
    return replace(index, parts=(*index.parts, IndexPart(_END)))
