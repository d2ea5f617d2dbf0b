"""The server that a dump's header names, for the few values on which servers differ."""

import re
from dataclasses import dataclass

# "Server version" in any language that has the word, or Adminer's line. An IP address has 4 parts.
_VERSION_LINE = re.compile(
    rb"^(?:--|#) *+(?:[^\n]{0,30}serv|Adminer \S+ (?:MySQL|MariaDB))[^\n\d]{0,40}"
    rb"(?<=[\s:])(\d\d?)\.(\d\d?)\.(\d+)(?![.\d])(?P<rest>.*)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class ServerVersion:
    """A release of MySQL or MariaDB."""

    is_mariadb: bool
    number: tuple[int, ...]

    @classmethod
    def in_header(cls, head: bytes) -> "ServerVersion | None":
        """The server that the comments at the start of a file name, if any."""
        if not (found := _VERSION_LINE.search(head)):
            return None
        number = tuple(int(part[:3]) for part in found.groups()[:3])
        # Some builds of MariaDB leave its name out. MySQL has no versions 10 to 19.
        return cls(b"mariadb" in found["rest"].lower() or 10 <= number[0] < 20, number)

    @property
    def rounds_fractions(self) -> bool:
        """Whether it rounds the decimals of a second that a column has no room for."""
        return not self.is_mariadb and self.number >= (5, 6, 4)

    @property
    def orders_axes_by_srid(self) -> bool:
        """Whether it swaps a point's coordinates if the SRID has latitude first."""
        return not self.is_mariadb and self.number >= (8,)
