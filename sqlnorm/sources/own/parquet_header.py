"""What the metadata of one of our Parquet files says about the table in it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct

from sqlnorm.model import stored
from sqlnorm.model.database import Origin
from sqlnorm.model.description import Description
from sqlnorm.model.stored_description import StoredDescription
from sqlnorm.sources.part_links import PartLink


class _StoredPart(Struct):
    number: Annotated[int, Meta(ge=1)]
    is_last: bool
    before: str
    after: str


class _Version2(Struct):
    format: Literal[2]
    description: StoredDescription
    wiki: str | None
    date: Annotated[str, Meta(pattern=r"\A\d{8}\Z")] | None
    complete: bool
    part: _StoredPart | None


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
        origin = Origin(header.wiki, header.date)
        return cls(header.description.load(), origin, header.complete, link, header.format)
