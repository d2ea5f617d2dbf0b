"""Puts a finished staging table in the place of the old one. All of it runs in one transaction."""

from itertools import count
from typing import Any

from sqlnorm.databases.postgres.catalog import Relation
from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.staging import Staging
from sqlnorm.dialects.postgres import fit_name, quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named

_OWNED_SEQUENCES = """
    SELECT attname::text, s.oid::regclass::text, relname::text, deptype = 'i'
    FROM pg_depend JOIN pg_class s ON (classid, objid) = ('pg_class'::regclass, s.oid)
    JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE relkind = 'S' AND refclassid = 'pg_class'::regclass AND refobjid = %s
"""


def require_replaceable(old: Relation, new: Relation, name: str) -> None:
    refusal = f"cannot replace {named(name)}"
    if old.kind != "r":
        raise DatabaseError(f"{refusal}: it is not a plain table.")
    if not old.may_alter:
        raise DatabaseError(f"{refusal}: it belongs to {old.owner}.")
    if dependents := old.other_dependents():
        raise DatabaseError(
            f"{refusal}, which would lose or break: {'; '.join(dependents)}. "
            "Drop them first, or load into another --db-schema."
        )
    before, after = old.column_types(), new.column_types()
    for view in old.views():
        if not view.may_alter:
            raise DatabaseError(f"{refusal}: the view {view.name} on it belongs to {view.owner}.")
        if view.is_ours:
            continue
        for column in view.columns_used:
            if after.get(column) != before[column]:
                now = f"makes {after[column]}" if column in after else "lacks"
                raise DatabaseError(
                    f"{refusal}: the view {view.name} uses {named(column)} as {before[column]}, "
                    f"which the new table {now}. Drop the view first."
                )


class Swap:
    """The steps of a swap, in order: `lock` if there is an old table, `exchange`, `finish`."""

    def __init__(self, connection: Connection, schema: str, staging: Staging, name: str) -> None:
        self._connection, self._schema, self._name = connection, schema, name
        self._staging, self._final = staging, self._quoted(name)
        self._retired = fit_name(f"sqlnorm_old_{name}")
        self.old = Relation.find(connection, self._final)

    def _quoted(self, name: str) -> str:
        return f"{quote_name(self._schema)}.{quote_name(name)}"

    def _run(self, sql: str) -> None:
        self._connection.execute(sql.encode())

    def _new(self, quoted: str) -> Relation:
        relation = Relation.find(self._connection, quoted)
        assert relation
        return relation

    def lock(self) -> None:
        """Lock the old table and its views."""
        assert self.old
        # Readers lock a view and then its tables. The same order here keeps them from deadlock.
        for view in self.old.views():
            self._run(f"ALTER VIEW {view.name} OWNER TO {view.owner}")
        self._run(f"LOCK TABLE {self._final}")

    def exchange(self) -> None:
        """After this only our own views still point at the old table."""
        views, staging = self.old.views() if self.old else [], self._staging.quoted
        if self.old:
            new = self._new(staging)
            require_replaceable(self.old, new, self._name)
            self._run(f"ALTER TABLE {staging} OWNER TO {self.old.owner}")
            self._copy_grants(self.old, staging)
            old_sequences = {column: name for column, name, *_ in self._sequences(self.old)}
            for column, sequence, *_ in self._sequences(new):
                if column in old_sequences:
                    self._copy_grants(self._new(old_sequences[column]), sequence)
            self._run(f"ALTER TABLE {self._final} RENAME TO {quote_name(self._retired)}")
        self._run(f"ALTER TABLE {staging} RENAME TO {quote_name(self._name)}")
        for view in views:
            if not view.is_ours:
                self._run(view.redefinition)

    def _sequences(self, table: Relation) -> list[tuple[Any, ...]]:
        return self._connection.execute(_OWNED_SEQUENCES, [table.oid]).fetchall()

    def _copy_grants(self, old: Relation, quoted: str) -> None:
        new = self._new(quoted)
        # Default privileges may have opened the new table to roles that the old one was closed to.
        for grantee in {grant.grantee for grant in new.grants()}:
            self._run(f"REVOKE ALL ON {quoted} FROM {grantee}")
        columns = new.column_types()
        for grant in old.grants():
            if grant.column is None or grant.column in columns:
                column = f" ({quote_name(grant.column)})" if grant.column else ""
                option = " WITH GRANT OPTION" if grant.is_grantable else ""
                self._run(f"GRANT {grant.privilege}{column} ON {quoted} TO {grant.grantee}{option}")

    def finish(self) -> None:
        """Drop the old table, and give its names to the new one's indexes and sequences."""
        if self.old:
            self._run(f"DROP TABLE {self._quoted(self._retired)}")
        # The user's come first, so that they get the very names that they had.
        names = self._staging.their_names | self._staging.our_names
        for column, _, name, is_identity in self._sequences(self._new(self._final)):
            if is_identity:
                names[name] = f"{self._name}_{column}_seq"
        for name, wanted in names.items():
            self._run(
                f"ALTER TABLE {self._quoted(name)} RENAME TO {quote_name(self._free(wanted))}"
            )
        for name, wanted in self._staging.statistics.items():
            (((schema, final),),) = self._connection.execute("SELECT parse_ident(%s)", [wanted])
            self._run(f"ALTER STATISTICS {self._quoted(name)} SET SCHEMA {quote_name(schema)}")
            moved = f"{quote_name(schema)}.{quote_name(name)}"
            self._run(f"ALTER STATISTICS {moved} RENAME TO {quote_name(final)}")

    def _free(self, wanted: str) -> str:
        names = (fit_name(f"{wanted}{number or ''}") for number in count())
        return next(
            name for name in names if not Relation.find(self._connection, self._quoted(name))
        )
