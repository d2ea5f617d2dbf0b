"""The tables that a view is built from, and what to say when one is lacking."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sqlnorm.model.database import Namespace, Origin

_TEXT_COLUMN = re.compile(
    r".*_(title|to|interwiki|fragment|lang|prefix|type|value|propname|site_id|site_page)"
)

Columns = dict[str, str]  # Name and type, or name and expression.
Select = tuple[Columns, str]  # An expression for each column, and what follows FROM.


@dataclass(frozen=True)
class Available:
    """A table that views may read."""

    sql: str
    column_types: Mapping[str, str]
    run: Origin
    namespaces: Sequence[Namespace] | None = None
    problem: str | None = None  # Why it may not be used after all.
    has_title_index: bool = False

    def has(self, column: str) -> bool:
        """With the type that we give it: --text, or a table made by hand, may have another."""
        kind = self.column_types.get(column, "").lower()
        return kind in ("text", "varchar") if _TEXT_COLUMN.fullmatch(column) else "int" in kind


class Unavailable(Exception):
    pass


class Missing(Unavailable):
    pass


class Builder:
    def __init__(self, tables: Mapping[str, Available], quote_text: Callable[[str], str]) -> None:
        self.tables, self.quote_text = tables, quote_text
        self.used: dict[str, Available] = {}

    def need(self, name: str, *columns: str) -> str:
        if name not in self.tables:
            raise Missing(f"the table {name}: fetch {self._file_for(name)}")
        table = self.used[name] = self.tables[name]
        if table.problem:
            raise Unavailable(f"the table {name}, but {table.problem}")
        if lacking := [column for column in columns if not table.has(column)]:
            raise Missing(f"the column {name}.{lacking[0]}, with its usual type")
        return table.sql

    def _file_for(self, table: str) -> str:
        runs = (known.run for known in (*self.used.values(), *self.tables.values()))
        run = next((run for run in runs if run.wiki), Origin("WIKI"))
        return f"{run.wiki}-{run.date or 'DATE'}-{table}.sql.gz"

    def page(self) -> str:
        return self.need("page", "page_id", "page_namespace", "page_title", "page_is_redirect")
