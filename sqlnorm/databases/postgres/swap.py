"""Puts a finished staging table in the place of the old one. All of it runs in one transaction."""

from sqlnorm.databases.postgres.catalog import Relation, numbered_names, unused_name
from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.leftovers import STAGING_PREFIX
from sqlnorm.databases.postgres.staging import Staging
from sqlnorm.dialects.postgres import fit_name, quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import named


def require_replaceable(old: Relation, name: str) -> None:
    """Refuse a table that we may not drop, or whose dependents a swap would lose."""
    refusal = f"cannot replace {named(name)}"
    if old.kind != "r":
        raise DatabaseError(f"{refusal}: it is not a plain table. Drop or rename it first.")
    if not old.may_alter:
        raise DatabaseError(f"{refusal}: it belongs to {old.owner}. Connect as that role.")
    if dependents := old.other_dependents():
        raise DatabaseError(
            f"{refusal}, which would lose or break: {'; '.join(dependents)}. Drop them first.",
            {"db_schema": "To keep them, load into another schema with --db-schema."},
        )


def require_views_to_fit(old: Relation, new: Relation, name: str) -> None:
    """Refuse unless every view on the old table can be pointed at the new one."""
    old_types, new_types = old.column_types(), new.column_types()
    for view in old.views():
        refusal = f"cannot replace {named(name)}: the view {view.name}"
        if not view.may_alter:
            raise DatabaseError(f"{refusal} on it belongs to {view.owner}. Drop the view first.")
        if view.is_ours:
            continue
        for column in view.columns_used:
            if new_types.get(column) == old_types[column]:
                continue
            if column in new_types:
                change = f"the new table makes it {new_types[column]}"
            else:
                change = "the new table lacks that column"
            raise DatabaseError(
                f"{refusal} uses {named(column)} as {old_types[column]}, and {change}. "
                "Drop the view first."
            )


class Swap:
    """The steps of a swap, in order: `lock` if there is an old table, `exchange`, `finish`."""

    def __init__(self, connection: Connection, schema: str, staging: Staging, name: str) -> None:
        self._connection = connection
        self._schema = schema
        self._name = name
        self._staging = staging
        self._final = self._quoted(name)
        self._retired = fit_name(f"sqlnorm_old_{name}")
        self.old = Relation.find(connection, self._final)

    def _quoted(self, name: str) -> str:
        return f"{quote_name(self._schema)}.{quote_name(name)}"

    def _execute(self, sql: str) -> None:
        self._connection.execute(sql.encode())

    def lock(self) -> None:
        """Lock the old table and its views."""
        assert self.old
        self._staging.require_no_waiting_reader(self.old)
        # Readers lock a view and then its tables. The same order here keeps them from deadlock.
        for view in self.old.views():
            self._execute(f"ALTER VIEW {view.name} OWNER TO {view.owner}")
        self._execute(f"LOCK TABLE {self._final}")

    def exchange(self) -> None:
        """Rename both tables. After this, only our own views still point at the old one."""
        staging = self._staging.quoted
        users_views = []
        if self.old:
            users_views = [view for view in self.old.views() if not view.is_ours]
            new = Relation.get(self._connection, staging)
            require_replaceable(self.old, self._name)
            require_views_to_fit(self.old, new, self._name)
            self._copy_privileges(self.old, new)
            self._execute(f"ALTER TABLE {self._final} RENAME TO {quote_name(self._retired)}")
        self._execute(f"ALTER TABLE {staging} RENAME TO {quote_name(self._name)}")
        for view in users_views:
            self._execute(view.redefinition)

    def _copy_privileges(self, old: Relation, new: Relation) -> None:
        """Give the new table the old one's owner and grants, and those of its sequences."""
        self._execute(f"ALTER TABLE {self._staging.quoted} OWNER TO {old.owner}")
        self._copy_grants(old, self._staging.quoted)
        old_sequences = {each.column: each.quoted for each in old.sequences()}
        for sequence in new.sequences():
            if sequence.column in old_sequences:
                old_sequence = Relation.get(self._connection, old_sequences[sequence.column])
                self._copy_grants(old_sequence, sequence.quoted)

    def _copy_grants(self, old: Relation, quoted: str) -> None:
        new = Relation.get(self._connection, quoted)
        # Default privileges may have opened the new table to roles that the old one was closed to.
        for grantee in {grant.grantee for grant in new.grants()}:
            self._execute(f"REVOKE ALL ON {quoted} FROM {grantee}")
        columns = new.column_types()
        for grant in old.grants():
            if grant.column is None or grant.column in columns:
                self._execute(grant.statement(quoted))

    def finish(self) -> None:
        """Drop the old table, and give its names to the new one's indexes and sequences."""
        self._rename_not_null_constraints()
        if self.old:
            self._execute(f"DROP TABLE {self._quoted(self._retired)}")
        # The user's come first, so that they get the very names that they had.
        names = self._staging.their_names | self._staging.our_names
        for sequence in Relation.get(self._connection, self._final).sequences():
            if sequence.is_identity:
                names[sequence.name] = f"{self._name}_{sequence.column}_seq"
        for name, wanted in names.items():
            final = unused_name(self._connection, self._schema, wanted)
            self._execute(f"ALTER TABLE {self._quoted(name)} RENAME TO {quote_name(final)}")
        for name, wanted in self._staging.statistics.items():
            (((schema, final),),) = self._connection.execute("SELECT parse_ident(%s)", [wanted])
            self._execute(f"ALTER STATISTICS {self._quoted(name)} SET SCHEMA {quote_name(schema)}")
            moved = f"{quote_name(schema)}.{quote_name(name)}"
            self._execute(f"ALTER STATISTICS {moved} RENAME TO {quote_name(final)}")

    def _rename_not_null_constraints(self) -> None:
        """Postgres 18 has named them after the staging table. They get the old table's names."""
        old = self.old.constraints() if self.old else {}
        # sqlnorm 0.1.0 left the staging table's name in them.
        kept = {column: name for name, column in old.items() if not name.startswith(STAGING_PREFIX)}
        constraints = Relation.get(self._connection, self._final).constraints()
        taken = set(constraints)
        for name, column in constraints.items():
            if column is None:
                continue
            wanted = kept.get(column, f"{self._name}_{column}_not_null")
            final = next(each for each in numbered_names(wanted) if each not in taken)
            taken.add(final)
            renaming = f"{quote_name(name)} TO {quote_name(final)}"
            self._execute(f"ALTER TABLE {self._final} RENAME CONSTRAINT {renaming}")
