"""Puts a finished staging table in the place of the old one. All of it runs in one transaction."""

from collections.abc import Iterator
from itertools import count

from sqlnorm.databases.postgres_catalog import Grant, Relation
from sqlnorm.databases.postgres_connection import Connection
from sqlnorm.errors import DatabaseError
from sqlnorm.sinks.postgres_ddl import fitted, quote_name
from sqlnorm.text import named

_OWNED_RELATIONS = """
    SELECT c.relname::text, coalesce(i.indisprimary, false), a.attname::text
    FROM pg_class c
    LEFT JOIN pg_index i ON i.indexrelid = c.oid
    LEFT JOIN pg_depend d ON c.relkind = 'S' AND d.objid = c.oid AND d.deptype = 'i'
        AND d.classid = 'pg_class'::regclass
    LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
    WHERE (i.indrelid = %(table)s AND i.indisprimary) OR d.refobjid = %(table)s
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
        for column in view.columns_used * (not view.is_ours):
            if after.get(column) != before[column]:
                now = f"makes {after[column]}" if column in after else "lacks"
                raise DatabaseError(
                    f"{refusal}: the view {view.name} uses {named(column)} as {before[column]}, "
                    f"which the new table {now}. Drop the view first."
                )


class Swap:
    def __init__(self, connection: Connection, schema: str, staging: str, name: str) -> None:
        self._connection, self._schema, self._name = connection, schema, name
        self._staging, self._final = self._quoted(staging), self._quoted(name)
        self._retired = fitted(f"sqlnorm_old_{name}")
        self.old = Relation.find(connection, self._final)

    def _quoted(self, name: str) -> str:
        return f"{quote_name(self._schema)}.{quote_name(name)}"

    def _run(self, sql: str) -> None:
        self._connection.execute(sql.encode())

    def _new(self, quoted: str) -> Relation:
        relation = Relation.find(self._connection, quoted)
        assert relation
        return relation

    def exchange(self) -> None:
        """After this only our own views still point at the old table."""
        views = self.old.views() if self.old else []
        if self.old:
            # Readers lock a view and then its tables. The same order here keeps them from deadlock.
            for view in views:
                self._run(f"ALTER VIEW {view.name} OWNER TO {view.owner}")
            self._run(f"LOCK TABLE {self._final}")
            new = self._new(self._staging)
            require_replaceable(self.old, new, self._name)
            self._run(f"ALTER TABLE {self._staging} OWNER TO {self.old.owner}")
            for statement in self._same_grants(self.old.grants(), new):
                self._run(statement)
            self._run(f"ALTER TABLE {self._final} RENAME TO {quote_name(self._retired)}")
        self._run(f"ALTER TABLE {self._staging} RENAME TO {quote_name(self._name)}")
        for view in views:
            if not view.is_ours:
                self._run(view.redefinition)

    def _same_grants(self, grants: list[Grant], new: Relation) -> Iterator[str]:
        # Default privileges may have opened the new table to roles that the old one was closed to.
        for grantee in {grant.grantee for grant in new.grants()}:
            yield f"REVOKE ALL ON {self._staging} FROM {grantee}"
        columns = new.column_types()
        for grant in grants:
            if grant.column is None or grant.column in columns:
                column = f" ({quote_name(grant.column)})" if grant.column else ""
                option = " WITH GRANT OPTION" * grant.is_grantable
                right = f"{grant.privilege}{column} ON {self._staging}"
                yield f"GRANT {right} TO {grant.grantee}{option}"

    def finish(self, names: dict[str, str]) -> None:
        """Drop the old table, and give its names to the new one's indexes and sequences."""
        if self.old:
            self._run(f"DROP TABLE {self._quoted(self._retired)}")
        names = dict(names)
        owned = self._connection.execute(_OWNED_RELATIONS, {"table": self._new(self._final).oid})
        for name, is_key, column in owned.fetchall():
            names[name] = f"{self._name}_pkey" if is_key else f"{self._name}_{column}_seq"
        for name, wanted in names.items():
            self._run(
                f"ALTER TABLE {self._quoted(name)} RENAME TO {quote_name(self._free(wanted))}"
            )

    def _free(self, wanted: str) -> str:
        names = (fitted(f"{wanted}{number or ''}") for number in count())
        return next(
            name for name in names if not Relation.find(self._connection, self._quoted(name))
        )
