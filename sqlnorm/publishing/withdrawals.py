"""The names that `withdraw` takes, and the list in which a site remembers them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlnorm.errors import UsageError
from sqlnorm.mirror.names import SITE_TABLE, WIKI
from sqlnorm.mirror.xml_dumps import requested_as
from sqlnorm.model.stored import require_known_version

# It is not in the work folder, which the owner may delete, or leave behind when the site moves.
WITHDRAWN_LIST = "withdrawn.txt"
_FORMAT = 1
_HEADING = (
    f"# Format {_FORMAT}. sqlnorm keeps these tables and columns off this site. "
    "Delete a line to undo that."
)
_FORMAT_LINE = re.compile(r"# Format ([0-9]{1,9})\.")
_NAME = re.compile(rf"(?:({WIKI}):)?({SITE_TABLE})(?:\.(\S(?:.*\S)?))?")


@dataclass(frozen=True)
class Withdrawal:
    """A table, an XML dump or a column that a site must not have.

    >>> Withdrawal.parse("enwiki:page.page_len")
    Withdrawal(wiki='enwiki', table='page', column='page_len')
    """

    wiki: str  # Empty for every wiki.
    table: str
    column: str  # In lower case. Empty for the whole table.

    @classmethod
    def parse(cls, name: str) -> Self:
        """The withdrawal that a name of the form [WIKI:]TABLE[.COLUMN] asks for."""
        if not (found := _NAME.fullmatch(name)):
            raise UsageError(
                f"cannot withdraw {name!r}. Write TABLE or TABLE.COLUMN, or for one wiki, "
                "WIKI:TABLE or WIKI:TABLE.COLUMN."
            )
        wiki, table, column = found.groups("")
        return cls(wiki, table, column.lower())

    def __str__(self) -> str:
        name = f"{self.table}.{self.column}" if self.column else self.table
        return f"{self.wiki}:{name}" if self.wiki else name

    def is_for_wiki(self, wiki: str | None) -> bool:
        """Whether it applies to this wiki or, for None, to all."""
        return not self.wiki or self.wiki == wiki

    def is_for_table(self, name: str) -> bool:
        """Whether it applies to a site's table. An XML dump's name covers all its tables."""
        return self.table in (name, requested_as(name))


def read_withdrawals(site: Path) -> list[Withdrawal]:
    """The withdrawals in a site's list."""
    withdrawals = []
    for number, line in enumerate(_lines(site), start=1):
        name = line.strip()
        if number == 1 and (heading := _FORMAT_LINE.match(name)):
            require_known_version(int(heading[1]), _FORMAT, str(site / WITHDRAWN_LIST))
        if name and not name.startswith("#"):
            try:
                withdrawals.append(Withdrawal.parse(name))
            except UsageError as error:
                raise UsageError(f"line {number} of {site / WITHDRAWN_LIST}: {error}") from None
    return withdrawals


def list_with(site: Path, withdrawals: list[Withdrawal]) -> bytes:
    """The content of a site's list with these added. The owner's comments stay."""
    lines = [*(_lines(site) or [_HEADING]), *map(str, withdrawals)]
    return "".join(f"{line}\n" for line in lines).encode()


def _lines(site: Path) -> list[str]:
    path = site / WITHDRAWN_LIST
    try:
        text = path.read_text("utf-8-sig")
    except FileNotFoundError:
        return []
    except UnicodeDecodeError:
        raise UsageError(f"cannot read {path}: it is not UTF-8. Save it as UTF-8.") from None
    return text.removesuffix("\n").split("\n")
