"""Which tables --table, --exclude-table and --database choose."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

# The databases in which MySQL, MariaDB and their cluster editions keep accounts and statistics.
_SERVER_DATABASES = frozenset(
    {
        "information_schema",
        "mysql",
        "mysql_innodb_cluster_metadata",
        "ndbinfo",
        "performance_schema",
        "sys",
    }
)
_WILDCARD = re.compile(r"[*?[]")


def is_server_database(database: str | None) -> bool:
    """Whether a database is one of the server's own."""
    return database is not None and database.lower() in _SERVER_DATABASES


@dataclass(frozen=True)
class TableFilter:
    """The user's choice of tables. By default, all but those of the server's own databases.

    Each entry is a name or a shell-style pattern. One for tables may start with DATABASE and a dot.
    """

    tables: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    databases: tuple[str, ...] = ()

    @property
    def is_default(self) -> bool:
        """Whether the user has made no choice."""
        return not (self.tables or self.excluded or self.databases)

    @property
    def exact_count(self) -> int | None:
        """How many tables are asked for. None unless each is given by its name."""
        if not self.tables or any(map(_WILDCARD.search, self.tables)):
            return None
        return len(set(self.tables))

    def withholds(self, database: str | None) -> bool:
        """Whether a database is the server's own and is not named. It may hold password hashes."""
        return is_server_database(database) and database not in self.databases

    def selects_database(self, database: str | None, assumed_database: str | None = None) -> bool:
        """Whether tables may be chosen from a database.

        `assumed_database` is for a source that does not state one. It may come from a file's name,
        so nothing is withheld because of it.
        """
        if self.withholds(database):
            return False
        database = database or assumed_database
        return not self.databases or any(matches(each, database) for each in self.databases)

    def selects(self, database: str | None, name: str, assumed_database: str | None = None) -> bool:
        """Whether a table is chosen."""
        if not self.selects_database(database, assumed_database):
            return False
        database = database or assumed_database
        if any(matches_table(each, database, name) for each in self.excluded):
            return False
        return not self.tables or any(matches_table(each, database, name) for each in self.tables)


def matches(pattern: str, name: str | None) -> bool:
    """Whether a name fits a pattern, or is spelled exactly like it.

    >>> matches("log_*", "log_2024"), matches("sizes[cm]", "sizes[cm]")
    (True, True)
    """
    return name is not None and (name == pattern or fnmatchcase(name, pattern))


def matches_table(pattern: str, database: str | None, name: str) -> bool:
    """Whether a table fits NAME or DATABASE.NAME. Either of those may hold dots itself.

    >>> matches_table("shop.*", "shop", "item"), matches_table("s*", "shop", "item")
    (True, False)
    """
    if matches(pattern, name):
        return True
    dots = (place for place, char in enumerate(pattern) if char == ".")
    return any(
        matches(pattern[:dot], database) and matches(pattern[dot + 1 :], name) for dot in dots
    )
