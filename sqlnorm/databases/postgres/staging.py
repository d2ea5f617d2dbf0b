"""The Postgres table that a load builds, before it takes the place of the old one."""

from dataclasses import replace
from itertools import count

from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.structure import read_structure, statement_for
from sqlnorm.databases.structure import INDEXES, Element, Kind
from sqlnorm.dialects.postgres import PostgresTable, fit_name, quote_name

_ON_INDEX = (Kind.INDEX_COMMENT, Kind.INDEX_SETTING, Kind.CONSTRAINT_COMMENT)
_STATISTICS = (Kind.STATISTICS, Kind.STATISTICS_COMMENT, Kind.STATISTICS_SETTING)


class Staging:
    """A table under a temporary name.

    Indexes, sequences and statistics are named per schema, so they get temporary names too.
    """

    def __init__(self, connection: Connection, schema: str, name: str, ddl: PostgresTable) -> None:
        self._connection = connection
        self._schema = quote_name(schema)
        self._ddl = ddl
        self._numbers = count()
        self.name = name
        self.quoted = f"{self._schema}.{quote_name(name)}"
        self.our_names: dict[str, str] = {}  # Each temporary name, with the one wanted for it.
        self.their_names: dict[str, str] = {}
        self.statistics: dict[str, str] = {}  # Here the wanted names are quoted and qualified.

    def _temporary(self, names: dict[str, str], wanted: str) -> str:
        """Make a new temporary name, and enter it in `names`."""
        temporary = fit_name(f"{self.name}_{next(self._numbers)}")
        names[temporary] = wanted
        return temporary

    def create(self) -> str:
        """The statements that create the table and its sequence."""
        statements = [self._ddl.create(self.quoted)]
        if self._ddl.sequence:
            sequence = quote_name(self._temporary(self.our_names, self._ddl.sequence))
            statements += self._ddl.create_sequence(self.quoted, f"{self._schema}.{sequence}")
        return "; ".join(statements)

    def index_builds(self) -> dict[str, str]:
        """The statements that build the dump's key and indexes, by a label for each."""
        ddl = self._ddl
        builds = {}
        if ddl.key:
            name = quote_name(self._temporary(self.our_names, f"{ddl.name}_pkey"))
            builds[f"{ddl.name} key"] = (
                f"ALTER TABLE {self.quoted} ADD CONSTRAINT {name} PRIMARY KEY ({ddl.key})"
            )
        for index in ddl.indexes:
            name = self._temporary(self.our_names, index.name)
            builds[index.name] = index.create(self.quoted, name)
        return builds

    def structure(self) -> list[Element]:
        """What we have built so far, under the names that it is to have."""
        return [
            replace(element, name=self.our_names.get(element.name, element.name))
            for element in read_structure(self._connection, self.quoted)
        ]

    def drop_index(self, index: Element) -> None:
        """Drop the dump's key, or one of its indexes, to make way for the user's."""
        (name,) = [name for name, wanted in self.our_names.items() if wanted == index.name]
        self.our_names.pop(name)
        if index.kind is Kind.PRIMARY_KEY:
            statement = f"ALTER TABLE {self.quoted} DROP CONSTRAINT {quote_name(name)}"
        else:
            statement = f"DROP INDEX {self._schema}.{quote_name(name)}"
        self._connection.execute(statement.encode())

    def statement_for(self, element: Element) -> str:
        """The SQL that builds here an element that the user added to the old table."""
        name = element.name
        if element.kind in INDEXES:
            name = self._temporary(self.their_names, name)
        elif element.kind is Kind.STATISTICS:
            name = self._temporary(self.statistics, name)
        elif element.kind in _ON_INDEX + _STATISTICS:
            wanted = self.our_names | self.their_names | self.statistics
            name = {final: temporary for temporary, final in wanted.items()}.get(name, name)
        elif element.kind is Kind.FOREIGN_KEY:
            element = self._without_reference_to_old(element)
        return statement_for(element, self._schema, self.quoted, name)

    def _without_reference_to_old(self, key: Element) -> Element:
        """A foreign key from the table to itself has to refer to the new table."""
        quoted = f"{self._schema}.{quote_name(self._ddl.name)}"
        ((old,),) = self._connection.execute("SELECT %s::regclass::text", [quoted]).fetchall()
        definition = key.definition.replace(
            f") REFERENCES {old}(", f") REFERENCES {self.quoted}(", 1
        )
        return replace(key, definition=definition)
