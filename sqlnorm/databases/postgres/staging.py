"""The Postgres table that a load builds, before it takes the place of the old one."""

import copy
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

from sqlnorm.databases.postgres import leftovers
from sqlnorm.databases.postgres.catalog import Relation
from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.rules import AddedRules
from sqlnorm.databases.postgres.structure import read_structure, statement_for
from sqlnorm.databases.structure import DESCRIBES_INDEX, INDEXES, Element, ElementKind
from sqlnorm.dialects.postgres import PostgresIndex, PostgresTable, fit_name, quote_name
from sqlnorm.dialects.postgres_rules import PostgresRules
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named

_INDEX_PARTS = (ElementKind.INDEX, ElementKind.INDEX_SETTING)
_STATISTICS = (
    ElementKind.STATISTICS,
    ElementKind.STATISTICS_COMMENT,
    ElementKind.STATISTICS_SETTING,
)
_WAITING_READERS = """
    SELECT FROM pg_locks wanted JOIN pg_locks held USING (pid, database)
    WHERE wanted.relation = %s AND NOT wanted.granted AND held.relation = %s AND held.granted
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class SwapMustYield(Exception):
    """A session has a lock on the old table and waits for the staging table, as pg_dump may."""


@dataclass(frozen=True)
class StagingIndex:
    """An index to build on a staging table. Such builds do not block each other."""

    label: str
    name: str  # The temporary one.
    statement: str
    users_element: Element | None = None  # If the user added it to the old table.


class Staging:
    """A table under a temporary name.

    Indexes, sequences and statistics are named per schema, so they get temporary names too.
    """

    def __init__(
        self,
        connection: Connection,
        schema: str,
        name: str,
        ddl: PostgresTable,
        rules: PostgresRules | None,
    ) -> None:
        self._connection = connection
        self._schema = quote_name(schema)
        self._numbers = count()
        self._key_index: str | None = None
        self._oid: int | None = None
        self._withheld_grants: list[str] = []  # As statements.
        self._built_early: dict[Element, str] = {}  # The user's indexes, with temporary names.
        self.ddl = ddl
        self.rules = rules
        self.name = name
        self.quoted = f"{self._schema}.{quote_name(name)}"
        self.our_names: dict[str, str] = {}  # Each temporary name, with the one wanted for it.
        self.their_names: dict[str, str] = {}
        self.statistics: dict[str, str] = {}  # Here the wanted names are quoted and qualified.

    def _execute(self, sql: str) -> None:
        self._connection.execute(sql.encode())

    def _new_name(self) -> str:
        while True:
            # With the number at its end, it could be the name of another staging table.
            name = fit_name(f"sqlnorm_{next(self._numbers)}_{self.name.removeprefix('sqlnorm_')}")
            # The user may have kept an earlier staging table, under another name.
            if not Relation.find(self._connection, f"{self._schema}.{quote_name(name)}"):
                return name

    def _temporary(self, names: dict[str, str], wanted: str) -> str:
        """Make a new temporary name, and enter it in `names`."""
        temporary = self._new_name()
        names[temporary] = wanted
        return temporary

    def create(self) -> None:
        """Create the table and its sequence."""
        statements = (
            self.rules.create(self.quoted) if self.rules else [self.ddl.create(self.quoted)]
        )
        if self.ddl.sequence:
            sequence = quote_name(self._temporary(self.our_names, self.ddl.sequence))
            statements += self.ddl.create_sequence(self.quoted, f"{self._schema}.{sequence}")
        self._execute("; ".join(statements))

    def prepare_for_commit(self) -> None:
        """Mark the table as unfinished, and close it to all roles but its owner.

        Default privileges may have opened it to roles that the old table is closed to.
        """
        table = Relation.get(self._connection, self.quoted)
        self._oid = table.oid
        # Autovacuum would hold up the builds, and the rows are frozen already.
        self._execute(f"ALTER TABLE {self.quoted} SET (autovacuum_enabled = off)")
        leftovers.mark(self._connection, self.quoted, self.ddl.name)
        for quoted in [self.quoted, *(sequence.quoted for sequence in table.sequences())]:
            for grant in Relation.get(self._connection, quoted).grants():
                if grant.grantee != table.owner:
                    self._execute(f"REVOKE ALL ON {quoted} FROM {grant.grantee}")
                    self._withheld_grants.append(grant.statement(quoted))

    def resume_after_commit(self) -> None:
        """Undo `prepare_for_commit`, in the transaction that swaps the table in."""
        # Once the old table is locked, we must not have to wait for this one.
        self._execute(f"LOCK TABLE {self.quoted}")
        self.require_same_table(self._connection)
        self._execute(f"ALTER TABLE {self.quoted} RESET (autovacuum_enabled)")
        leftovers.unmark(self._connection, self.quoted)
        for statement in self._withheld_grants:
            self._execute(statement)

    def copy(self) -> Self:
        """A copy to use in a transaction that may be rolled back and repeated."""
        other = copy.copy(self)
        other.our_names = dict(self.our_names)
        other.their_names = dict(self.their_names)
        other.statistics = dict(self.statistics)
        return other

    def require_no_waiting_reader(self, old: Relation) -> None:
        """Raise SwapMustYield if the old table cannot be locked until this one is released."""
        if self._oid is None:  # No other session can see it.
            return
        if self._connection.execute(_WAITING_READERS, [self._oid, old.oid]).fetchall():
            raise SwapMustYield

    def require_same_table(self, connection: Connection) -> None:
        """Refuse another table of this name, which a second load makes if we lose our lock."""
        table = Relation.find(connection, self.quoted)
        if not table or table.oid != self._oid:
            raise DatabaseError(
                f"{named(self.name)} was dropped while it was being built. Run the command again."
            )

    def plan_indexes(self) -> list[StagingIndex]:
        """The index of the dump's key, and its other indexes. Build them, and call `add_key`."""
        ddl = self.ddl
        planned = []
        if ddl.key:
            key = PostgresIndex(f"{ddl.name}_pkey", unique=True, parts=ddl.key)
            name = self._key_index = self._temporary(self.our_names, key.name)
            planned.append(StagingIndex(f"{ddl.name} key", name, key.create(self.quoted, name)))
        for index in ddl.indexes:
            name = self._temporary(self.our_names, index.name)
            planned.append(StagingIndex(index.name, name, index.create(self.quoted, name)))
        return planned

    def add_key(self) -> None:
        """Make a primary key of its index. In one step, it would block the other builds."""
        if self._key_index:
            index = quote_name(self._key_index)
            self._execute(f"ALTER TABLE {self.quoted} ADD PRIMARY KEY USING INDEX {index}")

    def add_rules(self, rules: PostgresRules) -> AddedRules:
        """Add the rules that come after the rows, and after the user's additions."""
        displaced = set(self.their_names.values())
        indexes = {
            self._temporary(self.our_names, index.name): index
            for index in rules.indexes
            if displaced.isdisjoint((index.name, index.beside))
        }
        added = AddedRules(self._connection, self.quoted, rules, indexes)
        for name in added.missing_indexes:
            del self.our_names[name]
        return added

    def plan_users_indexes(self, elements: Iterable[Element]) -> list[StagingIndex]:
        """The user's indexes, to build ahead of their other additions."""
        planned = []
        for element in elements:
            name = self._new_name()
            statement = statement_for(element, self._schema, self.quoted, name)
            planned.append(StagingIndex(element.name, name, statement, element))
        return planned

    def note_built(self, index: StagingIndex) -> None:
        """Remember that an index exists now."""
        if index.users_element:
            self._built_early[index.users_element] = index.name

    def keep_users_indexes(self, wanted: Collection[Element]) -> list[Element]:
        """Of the user's indexes that were built early, return those wanted and drop the others."""
        kept = []
        for element, name in self._built_early.items():
            if element in wanted:
                self.their_names[name] = element.name
                kept.append(element)
            else:
                self._execute(f"DROP INDEX {self._schema}.{quote_name(name)}")
        return kept

    def structure(self) -> list[Element]:
        """What we have built from the dump, under the names that it is to have."""
        return [
            replace(element, name=self.our_names.get(element.name, element.name))
            for element in read_structure(self._connection, self.quoted)
            if not (element.kind in _INDEX_PARTS and element.name in self._built_early.values())
        ]

    def drop_index(self, index: Element) -> None:
        """Drop the dump's key, or one of its indexes, to make way for the user's."""
        (name,) = [name for name, wanted in self.our_names.items() if wanted == index.name]
        self.our_names.pop(name)
        if index.kind is ElementKind.PRIMARY_KEY:
            statement = f"ALTER TABLE {self.quoted} DROP CONSTRAINT {quote_name(name)}"
        else:
            statement = f"DROP INDEX {self._schema}.{quote_name(name)}"
        self._execute(statement)

    def statement_for(self, element: Element) -> str:
        """The SQL that builds here an element that the user added to the old table."""
        name = element.name
        if element.kind in INDEXES:
            name = self._temporary(self.their_names, name)
        elif element.kind is ElementKind.STATISTICS:
            name = self._temporary(self.statistics, name)
        elif element.kind in DESCRIBES_INDEX + _STATISTICS:
            wanted = self.our_names | self.their_names | self.statistics
            name = {final: temporary for temporary, final in wanted.items()}.get(name, name)
        elif element.kind is ElementKind.FOREIGN_KEY:
            element = self._without_reference_to_old(element)
        return statement_for(element, self._schema, self.quoted, name)

    def _without_reference_to_old(self, key: Element) -> Element:
        """A foreign key from the table to itself has to refer to the new table."""
        quoted = f"{self._schema}.{quote_name(self.ddl.name)}"
        ((old,),) = self._connection.execute("SELECT %s::regclass::text", [quoted]).fetchall()
        definition = key.definition.replace(
            f") REFERENCES {old}(", f") REFERENCES {self.quoted}(", 1
        )
        return replace(key, definition=definition)
