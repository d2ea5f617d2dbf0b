"""Checksums that link the parts of a table, so that mixed or renamed parts are noticed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sqlnorm.errors import DumpError
from sqlnorm.messages import name_of
from sqlnorm.runtime.input_files import InputFile

_COMMENT = re.compile(rb"-- sqlnorm part (\d{1,9})( \(last\))?, checksums (\w+) to (\w+)\s*")


@dataclass(frozen=True)
class PartLink:
    """A part's place in its table. Each part's `before` is the `after` of the one before it."""

    number: int
    is_last: bool
    before: str  # A checksum of all the rows in earlier parts.
    after: str  # The same, with this part's rows.

    def to_comment(self) -> bytes:
        """The link as a line of a MySQL script."""
        place = f"{self.number} (last)" if self.is_last else self.number
        return f"-- sqlnorm part {place}, checksums {self.before} to {self.after}\n".encode()

    @classmethod
    def from_comment(cls, line: bytes) -> "PartLink | None":
        """The link in a comment line, if it holds one."""
        if not (found := _COMMENT.fullmatch(line)):
            return None
        number, last, before, after = found.groups()
        return cls(int(number), last is not None, before.decode(), after.decode())


def mixed_parts(first: InputFile, second: InputFile) -> DumpError:
    """The error for two files that are named as parts of one table, and are not."""
    return DumpError(
        f"{name_of(first)} and {name_of(second)} are not parts of the same "
        "conversion. Download or convert all parts of the table again."
    )


def require_linked(paths: Sequence[InputFile], links: Sequence[PartLink | None]) -> None:
    """Raise DumpError unless these files are all the parts of one table, in order."""
    parts = list(zip(paths, links, strict=True))
    for (previous_path, previous), (path, link) in pairwise(parts):
        if not previous or not link or link.before != previous.after:
            raise mixed_parts(previous_path, path)
    for number, (path, link) in enumerate(parts, start=1):
        is_last = number == len(parts)
        if link and (link.number, link.is_last) != (number, is_last):
            raise DumpError(
                f"{name_of(path)} has been renamed: it is not part {number} of "
                f"{len(paths)}. Download or convert all parts of the table again."
            )
