"""What the metadata of one of our Parquet files says about the table in it."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlnorm.errors import DumpError
from sqlnorm.model.database import Origin
from sqlnorm.model.description import Description
from sqlnorm.model.stored import require_known_version
from sqlnorm.model.stored_description import description_from_json, description_to_json
from sqlnorm.sources.part_links import PartLink

# Version 1 was the description alone, in a file without checksums.
FORMAT_VERSION = 2


@dataclass(frozen=True)
class ParquetHeader:
    """A table's description, where the table is from, and which part of it a file holds."""

    description: Description
    origin: Origin = field(default_factory=Origin)
    is_complete: bool = True  # False if it was made from a source that was cut short.
    part: PartLink | None = None  # None in a file that holds the whole table.
    version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(
            {
                "format": FORMAT_VERSION,
                "description": json.loads(description_to_json(self.description)),
                "wiki": self.origin.wiki,
                "date": self.origin.date,
                "complete": self.is_complete,
                "part": asdict(self.part) if self.part else None,
            }
        )

    @classmethod
    def from_json(cls, text: bytes, name: str) -> "ParquetHeader":
        try:
            fields = json.loads(text)
            if fields["format"] == 1:
                return cls(description_from_json(text, name), version=1)
            require_known_version(fields["format"], FORMAT_VERSION, name)
            return cls(
                description_from_json(json.dumps(fields["description"]), name),
                _origin(fields["wiki"], fields["date"]),
                fields["complete"] is True,
                PartLink(**fields["part"]) if fields["part"] else None,
            )
        except (ValueError, KeyError, TypeError) as error:
            raise DumpError(f"{name} is damaged: its metadata is wrong ({error!r}).") from None


def _origin(wiki: Any, date: Any) -> Origin:
    if not isinstance(wiki, str | None):
        raise ValueError("wiki")
    if date is not None and not (isinstance(date, str) and date.isdecimal() and len(date) == 8):
        raise ValueError("date")
    return Origin(wiki, date)
