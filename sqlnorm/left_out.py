"""What a source has and an output lacks, and the SQL file that lists it for the user to port."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from sqlnorm.messages import named, printable

# The kind of what says only how MySQL stores a table or an index. Only MySQL outputs name it.
OPTION = "option"

_HEADER = """\
-- What sqlnorm left out, in MySQL's SQL, with the reason above each.
-- The text comes from the source and has not been checked. Read it before you run it.
SET NAMES utf8mb4;
"""


@dataclass(frozen=True)
class LeftOut:
    """Something that an output lacks, such as a view, a trigger or one of a table's checks."""

    kind: str  # A noun, such as "view" or "FULLTEXT index".
    name: str | None
    table: str | None  # The table that it belongs to.
    reason: str
    sql: str | None = None  # The MySQL statement that creates it, with no delimiter.
    database: str | None = None

    @property
    def label(self) -> str:
        """Its name and its table, for a message.

        >>> LeftOut("check", "positive", "stock", "").label
        '`positive` of `stock`'
        """
        return " of ".join(named(name) for name in (self.name, self.table) if name)


def as_script(everything: Sequence[LeftOut], quote_name: Callable[[str], str]) -> str:
    """The text of the file that --left-out writes. With several databases, it has USE for each."""
    has_several = len({item.database for item in everything}) > 1
    paragraphs = [_HEADER]
    for database, items in groupby(everything, lambda item: item.database):
        if database and has_several:
            paragraphs.append(f"USE {quote_name(database)};\n")
        paragraphs += map(_paragraph, items)
    return "\n".join(paragraphs)


def _paragraph(item: LeftOut) -> str:
    title = f"{item.kind} {item.label}"
    if item.database:
        title += f" in {named(item.database)}"
    comment = f"-- {printable(title)}\n-- Left out because {printable(item.reason)}.\n"
    if not item.sql:
        return comment
    if ";" not in item.sql:
        return f"{comment}{item.sql};\n"
    delimiter = ";;"
    while delimiter in item.sql:
        delimiter *= 2
    return f"{comment}DELIMITER {delimiter}\n{item.sql}\n{delimiter}\nDELIMITER ;\n"
