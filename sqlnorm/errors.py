"""The exceptions that sqlnorm raises. A message says what is wrong, where, and what to do."""

import re
from collections.abc import Collection, Mapping

from sqlnorm.messages import named, printable

# Sentences that suggest an option, each under the name of that option's keyword argument.
Advice = Mapping[str, str]

_PASSWORD = re.compile(r"(:/+[^\s:/@]*):\S*@")  # In an address, even a mistyped one.


class SqlnormError(Exception):
    """The base class of all errors that sqlnorm raises. Its text never holds a password.

    The code that finds a problem does not know which command is running. So it passes sentences
    that suggest options as `advice`, and the command keeps those whose options it has.
    """

    def __init__(self, message: str, advice: Advice | None = None) -> None:
        super().__init__(_safe_to_show(message))
        self.advice = {option: _safe_to_show(text) for option, text in (advice or {}).items()}

    @property
    def message(self) -> str:
        """The text without its advice."""
        return str(self.args[0])

    def keep_advice_on(self, options: Collection[str]) -> None:
        """Drop the advice on all options but these."""
        self.advice = {option: text for option, text in self.advice.items() if option in options}

    def __str__(self) -> str:
        return " ".join([self.message, *self.advice.values()])


def _safe_to_show(text: str) -> str:
    lines = _PASSWORD.sub(r"\1@", text).split("\n")
    return "\n".join(map(printable, lines))


class UsageError(SqlnormError):
    """The arguments or options are wrong."""


class DumpError(SqlnormError):
    """A source is damaged, or holds something that cannot be read exactly."""


class IncompleteDump(DumpError):
    """A source stops before its end."""


class OutputError(SqlnormError):
    """An output cannot be written."""


class DatabaseError(SqlnormError):
    """A database refused a statement, or the connection to it failed."""


class QueryError(SqlnormError):
    """A query is wrong, or needs a table that is not there."""


class DownloadError(SqlnormError):
    """A mirror does not have a file, or does not deliver it whole."""


class SourceLost(DatabaseError):
    """The connection to a live source was lost. Reading it again from the start may work."""


class BadValue(DumpError):
    """One value of a batch cannot be converted. `located` adds the source and the table."""

    def __init__(self, row: int, column: str, problem: str, advice: Advice | None = None) -> None:
        super().__init__(problem, advice)
        self.row, self.column, self.problem = row, column, problem

    def in_row(self, row: int) -> "BadValue":
        """The same error with another row number, for when the rows are counted differently."""
        return BadValue(row, self.column, self.problem, self.advice)

    def located(self, source: str, table: str, rows_before: int) -> DumpError:
        """The error for the user. `rows_before` counts the table's rows before the batch."""
        place = f"row {rows_before + self.row + 1:,} of {named(table)}"
        return DumpError(
            f"{source}: in {place}, column {named(self.column)} {self.problem}", self.advice
        )
