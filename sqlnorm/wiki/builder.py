"""The tables that a view is built from, and the errors for those that it cannot use."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from sqlnorm.model.database import Namespace, Origin

# Of the columns that views read, these hold text. All others hold integers.
_TEXT_COLUMN = re.compile(
    r".*_(title|to|interwiki|fragment|lang|prefix|type|value|propname|site_id|site_page"
    r"|to_domain_index|to_path)"
)


class Need(Enum):
    """Whether a view needs a missing table for dumps of every date, or only for some."""

    ALWAYS = auto()
    IN_SOME_ERAS = auto()  # It depends on the columns of another table, which is missing too.


class SelectParts(NamedTuple):
    """A SELECT, or a piece of one: an expression for each column, and SQL for its FROM clause."""

    expressions: dict[str, str]
    from_clause: str


@dataclass(frozen=True)
class ViewInput:
    """A table that views may read."""

    sql: str  # Its quoted name.
    column_types: Mapping[str, str]
    origin: Origin
    namespaces: Sequence[Namespace] | None = None
    problem: str | None = None  # Why views must not use it.
    has_title_index: bool = False

    def has(self, column: str) -> bool:
        """Whether the table has a column, with the type that sqlnorm normally gives it.

        After --text, or in a table made by hand, the type may be another.
        """
        column_type = self.column_types.get(column, "").lower()
        if _TEXT_COLUMN.fullmatch(column):
            return column_type in ("text", "varchar")
        if column == "page_is_redirect" and column_type == "boolean":  # After --booleans.
            return True
        return "int" in column_type


class UnusableInput(Exception):
    """A view cannot use a table that it needs. The text continues "the view NAME needs ..."."""


class MissingInput(UnusableInput):
    """A column that a view needs does not exist."""


class ViewBuilder:
    """Builds the SQL of one view, and records which tables that uses."""

    def __init__(self, tables: Mapping[str, ViewInput], quote_text: Callable[[str], str]) -> None:
        self.tables = tables
        self.quote_text = quote_text
        self.used: dict[str, ViewInput] = {}
        self.missing: dict[str, Need] = {}

    def require(self, name: str, *columns: str) -> str:
        """The quoted name of a table that must have these columns. Raises UnusableInput.

        A missing table is only recorded, so that all of them can be named at once.
        """
        if name not in self.tables:
            self.missing[name] = Need.ALWAYS
            return name
        table = self.tables[name]
        self.used[name] = table
        if table.problem:
            raise UnusableInput(f"the table {name}, but {table.problem}")
        for column in columns:
            if not table.has(column):
                raise MissingInput(f"the column {name}.{column}, with its usual type")
        return table.sql

    def require_page(self) -> str:
        """The quoted name of the `page` table."""
        return self.require("page", "page_id", "page_namespace", "page_title", "page_is_redirect")


class TableDump(NamedTuple):
    """Wikimedia's dump of one table."""

    origin: Origin
    table: str

    @classmethod
    def of(cls, table: str, origins: Iterable[Origin]) -> "TableDump":
        """The dump of a table for the first origin that names a wiki."""
        return cls(next((origin for origin in origins if origin.wiki), Origin()), table)

    @property
    def file_name(self) -> str:
        """Its file's name, with placeholders for what is unknown."""
        return f"{self.origin.wiki or 'WIKI'}-{self.origin.date or 'DATE'}-{self.table}.sql.gz"

    @property
    def source_name(self) -> str:
        """The source that downloads it. The date keeps it in the run of the other tables."""
        return f"{self.origin.wiki}/{self.origin.date}:{self.table}"


def files_to_fetch(files: Mapping[TableDump, Need]) -> str:
    """Missing files, as words that follow "fetch".

    >>> files_to_fetch({TableDump(Origin(), "linktarget"): Need.IN_SOME_ERAS})
    'WIKI-DATE-linktarget.sql.gz (if the run has it)'
    >>> files_to_fetch({TableDump(Origin("chwiki", "20240501"), "page"): Need.ALWAYS})
    'chwiki-20240501-page.sql.gz, or add the source chwiki/20240501:page'
    """
    file_names = ", ".join(
        dump.file_name if need is Need.ALWAYS else f"{dump.file_name} (if the run has it)"
        for dump, need in files.items()
    )
    if not all(dump.origin.date for dump in files):
        return file_names
    noun = "source" if len(files) == 1 else "sources"
    return f"{file_names}, or add the {noun} {' '.join(dump.source_name for dump in files)}"
