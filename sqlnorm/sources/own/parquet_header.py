"""What the metadata of one of our Parquet files says about the table in it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, structs

from sqlnorm.model import stored
from sqlnorm.model.database import Origin, SiteInfo, SiteNamespace
from sqlnorm.model.description import Description
from sqlnorm.model.stored_description import StoredDescription
from sqlnorm.sources.part_links import PartLink


class _StoredPart(Struct):
    number: Annotated[int, Meta(ge=1)]
    is_last: bool
    before: str
    after: str


class _StoredNamespace(Struct):
    id: int
    name: str
    case: str | None


class StoredSite(Struct):
    """What an XML dump says of its wiki, as our files store it."""

    name: str | None
    database: str | None
    base: str | None
    generator: str | None
    case: str | None
    language: str | None
    namespaces: list[_StoredNamespace]

    @classmethod
    def of(cls, site: SiteInfo) -> Self:
        """The stored form of a wiki's facts."""
        namespaces = [_StoredNamespace(*known) for known in site.namespaces]
        return cls(
            site.name,
            site.database,
            site.base,
            site.generator,
            site.case,
            site.language,
            namespaces,
        )

    def load(self) -> SiteInfo:
        """The form that the program works with."""
        namespaces = tuple(SiteNamespace(*structs.astuple(known)) for known in self.namespaces)
        return SiteInfo(
            self.name,
            self.database,
            self.base,
            self.generator,
            self.case,
            self.language,
            namespaces,
        )


class _Version2(Struct, omit_defaults=True):
    format: Literal[2]
    description: StoredDescription
    wiki: str | None
    date: Annotated[str, Meta(pattern=r"\A\d{8}\Z")] | None
    complete: bool
    part: _StoredPart | None
    site: StoredSite | None = None  # Only in a table from an XML dump.
    database: str | None = None


# Version 1 is the description alone, in a file without checksums.
_SCHEMAS: dict[int, type[StoredDescription | _Version2]] = {1: StoredDescription, 2: _Version2}


@dataclass(frozen=True)
class ParquetHeader:
    """A table's description, where the table is from, and which part of it a file holds."""

    description: Description
    origin: Origin = field(default_factory=Origin)
    is_complete: bool = True  # False if it was made from an incomplete source.
    part: PartLink | None = None  # None in a file that holds the whole table.
    version: int = max(_SCHEMAS)
    database: str | None = None  # If the source's statements named it.

    @property
    def has_checksums(self) -> bool:
        """Whether a file of this version has checksums over all its bytes, and linked parts."""
        return self.version > 1

    def to_json(self) -> str:
        """The header as JSON, in the newest version."""
        part = None
        if link := self.part:
            part = _StoredPart(link.number, link.is_last, link.before, link.after)
        header = _Version2(
            format=2,
            description=StoredDescription.of(self.description),
            wiki=self.origin.wiki,
            date=self.origin.date,
            complete=self.is_complete,
            part=part,
            site=StoredSite.of(self.origin.site) if self.origin.site else None,
            database=self.database,
        )
        return stored.to_json(header)

    @classmethod
    def from_json(cls, text: bytes, name: str) -> Self:
        """A header from JSON of any version. `name` is the file's, for errors."""
        header = stored.from_json(text, _SCHEMAS, name)
        if isinstance(header, StoredDescription):
            return cls(header.load(), version=1)
        link = None
        if part := header.part:
            link = PartLink(part.number, part.is_last, part.before, part.after)
        origin = Origin(header.wiki, header.date, header.site.load() if header.site else None)
        description = header.description.load()
        return cls(description, origin, header.complete, link, header.format, header.database)
