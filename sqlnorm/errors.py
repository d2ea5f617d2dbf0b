"""Everything that sqlnorm raises on purpose. A message says where, what, and what to do."""

import re

from sqlnorm.text import named, printable

_PASSWORD = re.compile(r"(:/+[^\s:/@]*):\S*@")  # In an address, even a mistyped one.


class SqlnormError(Exception):
    def __init__(self, message: str) -> None:
        message = _PASSWORD.sub(r"\1@", message)
        super().__init__("\n".join(map(printable, message.split("\n"))))


class UsageError(SqlnormError):
    """The arguments or options cannot work, whatever the data."""


class DumpError(SqlnormError):
    """A source is damaged, or says something that cannot be read exactly."""


class IncompleteDump(DumpError):
    """A source stops before its end."""


class OutputError(SqlnormError):
    """A result cannot be written."""


class DatabaseError(SqlnormError):
    """A database refused something, or went away."""


class QueryError(SqlnormError):
    """A query is wrong, or needs a table that is not there."""


class SourceLost(DatabaseError):
    """A live source went away. Reading it again from the start may work."""


class BadValue(DumpError):
    """A fault in one value. Whoever knows the source and the table adds them."""

    def __init__(self, row: int, column: str, problem: str) -> None:
        super().__init__(problem)
        self.row, self.column, self.problem = row, column, problem

    def located(self, source: str, table: str, rows_before: int) -> DumpError:
        place = f"row {rows_before + self.row + 1:,} of {named(table)}"
        return DumpError(f"{source}: in {place}, column {named(self.column)} {self.problem}")
