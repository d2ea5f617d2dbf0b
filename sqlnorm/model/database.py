"""A database: its tables, the keys between them, and where it comes from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlnorm.model.table import ForeignKey, Table


class Namespace(NamedTuple):
    """One of a wiki's namespaces. Names have underscores for spaces, as titles do."""

    id: int
    name: str
    canonical_name: str


@dataclass(frozen=True)
class Origin:
    """The wiki or database that tables were dumped from, and the date. None means unknown."""

    wiki: str | None = None
    date: str | None = None  # YYYYMMDD

    @property
    def label(self) -> str:
        """A name such as enwiki_20260101, as far as its pieces are known."""
        return "_".join(filter(None, (self.wiki, self.date)))


@dataclass(frozen=True)
class Database:
    """The tables that a source holds for one database. Most sources hold only one."""

    name: str | None = None  # None if the source does not name it in its statements.
    origin: Origin = field(default_factory=Origin)
    tables: tuple[Table, ...] = ()

    def foreign_keys(self) -> Iterator[tuple[Table, ForeignKey]]:
        """Every foreign key, with the table that declares it."""
        for table in self.tables:
            for key in table.foreign_keys:
                yield table, key
