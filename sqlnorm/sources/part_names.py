"""Parts are called like page.part-0002-of-0003.csv.xz, so that any one names all the others."""

import re
from dataclasses import dataclass
from pathlib import Path

PART = r"\.part-(?P<number>\d{4,9})-of-(?P<count>\d{4,9})"
_ENDING = r"\.(?:csv|(?:pg\.|mysql\.)?sql|parquet|jsonl)(?:\.(?:xz|gz|zst|bz2))?"
_NAME = re.compile(rf"(?P<stem>.*?)(?:{PART})?(?P<ending>{_ENDING})", re.I | re.S | re.A)


@dataclass(frozen=True)
class PartName:
    """A whole file is part 1 of 1."""

    stem: str
    ending: str
    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, name: str) -> "PartName":
        if not (found := _NAME.fullmatch(name)):
            return cls(name, "")
        number, count = int(found["number"] or 1), int(found["count"] or 1)
        return cls(found["stem"], found["ending"], number, count)

    def __str__(self) -> str:
        part = "" if self.count == 1 else f".part-{self.number:04}-of-{self.count:04}"
        return self.stem + part + self.ending


def part_path(whole: Path, number: int, count: int) -> Path:
    name = PartName.parse(whole.name)
    return whole.with_name(str(PartName(name.stem, name.ending, number, count)))


def parts_on_disk(whole: Path) -> list[Path]:
    """Of any count."""
    beside = whole.parent.glob("*.part-*")
    return sorted(path for path in beside if part_path(path, 1, 1) == whole != path)
