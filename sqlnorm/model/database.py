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


class SiteNamespace(NamedTuple):
    """A namespace as an XML dump lists it. Its name has spaces, and is empty for articles."""

    id: int
    name: str
    case: str | None


@dataclass(frozen=True)
class SiteInfo:
    """What an XML dump says of its wiki, in <siteinfo> and on its root. None means not given."""

    name: str | None = None
    database: str | None = None
    base: str | None = None  # The address of the main page.
    generator: str | None = None
    case: str | None = None  # first-letter or case-sensitive
    language: str | None = None
    namespaces: tuple[SiteNamespace, ...] = ()


@dataclass(frozen=True)
class Origin:
    """The wiki or database that tables were dumped from, and the date. None means unknown."""

    wiki: str | None = None
    date: str | None = None  # YYYYMMDD
    site: SiteInfo | None = field(default=None, compare=False)  # Only an XML dump gives it.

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
    final_name: str | None = None  # Its name in outputs, which --lowercase changes.

    def foreign_keys(self) -> Iterator[tuple[Table, ForeignKey]]:
        """Every foreign key, with the table that declares it."""
        for table in self.tables:
            for key in table.foreign_keys:
                yield table, key
