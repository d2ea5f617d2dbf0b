"""Foreign keys in Postgres.

A key is added as NOT VALID, which takes its locks only for a moment. Validating it then blocks
neither readers nor writers, and several are validated side by side.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import psycopg

from sqlnorm.databases.base.keys import (
    CannotAdd,
    ForeignKeys,
    PresentKey,
    WantedKey,
    no_parent,
)
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.indexing import Indexer, IndexerTask
from sqlnorm.databases.postgres.locks import with_brief_locks
from sqlnorm.dialects import postgres_keys
from sqlnorm.dialects.foreign_keys import Constraint
from sqlnorm.messages import counted, printable

_ACTIONS = {"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
_PRESENT = """
    SELECT c.relname::text, name, cn.nspname::text, columns, pn.nspname::text, p.relname::text,
        parent_columns, confdeltype::text, confupdtype::text, is_ours, is_valid
    FROM ({keys}) keys
    JOIN pg_class c ON c.oid = child JOIN pg_namespace cn ON cn.oid = c.relnamespace
    JOIN pg_class p ON p.oid = parent JOIN pg_namespace pn ON pn.oid = p.relnamespace
    ORDER BY 1, 2
"""


@dataclass(eq=False)
class _Validation(IndexerTask):
    constraint: Constraint

    def run(self, indexer: Indexer, connection: Connection) -> None:
        connection.execute(postgres_keys.validate_key(self.constraint).encode())


class PostgresKeys(ForeignKeys):
    """The foreign keys of the tables in one schema."""

    _target: Target

    def __init__(self, target: Target, connection: Connection, indexer: Indexer) -> None:
        super().__init__(target)
        self._connection = connection
        self._indexer = indexer

    def present(self, tables: Collection[str]) -> list[PresentKey]:
        keys = postgres_keys.keys_around(map(self._target.quote_table, tables))
        found = []
        for row in self._target.execute(_PRESENT.format(keys=keys)):
            table, name, schema, columns, parent_schema, parent, parent_columns = row[:7]
            on_delete, on_update, is_ours, is_valid = row[7:]
            constraint = Constraint(
                table,
                name,
                postgres_keys.quote_table(schema, table),
                tuple(columns),
                postgres_keys.quote_table(parent_schema, parent),
                tuple(parent_columns),
                _ACTIONS[on_delete],
                _ACTIONS[on_update],
            )
            found.append(PresentKey(constraint, is_ours, is_valid))
        return found

    def _constraint_for(self, wanted: WantedKey) -> Constraint:
        key, child, parent = wanted
        quote = self._target.quote_table
        if parent:
            quoted_parent = quote(parent.table.name)
        elif key.parent_database:
            quoted_parent = postgres_keys.quote_table(key.parent_database, key.parent_table)
        else:
            quoted_parent = quote(key.parent_table)
        return postgres_keys.constraint_for(
            key, child, parent, (quote(child.table.name), quoted_parent)
        )

    def _add(self, constraint: Constraint, wanted: WantedKey | None = None) -> None:
        target = self._target
        statements = postgres_keys.add_key(constraint)
        if wanted and wanted.parent:
            statements[:0] = postgres_keys.index_parent(constraint, wanted.key, wanted.parent.table)
        add = partial(self._execute, "; ".join(statements))
        try:
            if not self._connection.is_idle:  # To wait in a swap would keep its locks.
                add()
            else:
                with_brief_locks(target, constraint.table, add)
        except psycopg.errors.DuplicateObject as error:
            # Another load may have added it just now.
            if not any(map(constraint.has_same_columns, self.ours([constraint.table]))):
                raise CannotAdd(_refusal(error)) from None
        except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
            raise no_parent(constraint) from None
        except psycopg.errors.InvalidForeignKey:
            raise CannotAdd(postgres_keys.NOT_UNIQUE) from None
        except psycopg.errors.DatatypeMismatch:
            raise CannotAdd(postgres_keys.OTHER_TYPES) from None
        except (
            psycopg.ProgrammingError,
            psycopg.NotSupportedError,
            psycopg.IntegrityError,
            psycopg.errors.ObjectNotInPrerequisiteState,
            psycopg.errors.ProgramLimitExceeded,
        ) as error:
            raise CannotAdd(_refusal(error)) from None

    def _execute(self, sql: str) -> None:
        with self._connection.transaction():
            self._target.execute(sql)

    def _drop(self, constraint: Constraint) -> None:
        self._execute(postgres_keys.drop_key(constraint))

    def check(self, tables: Collection[str]) -> list[str]:
        target = self._target
        unchecked = [key for key in self.present(tables) if key.is_ours and not key.is_valid]
        validations = [_Validation(key.constraint) for key in unchecked]
        if not validations:
            return []
        with target.progress.stage("checking foreign keys", len(validations), "steps") as advance:
            try:
                self._indexer.submit(validations)
                for validation in validations:
                    self._indexer.wait_for(validation)
                    advance(1)
            finally:
                self._indexer.cancel()
            return [self._note(each.constraint, each.error) for each in validations if each.error]

    def _note(self, constraint: Constraint, error: BaseException) -> str:
        """What to say of a key that could not be validated."""
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            return f"{constraint.label} is NOT VALID: {printable(self._target.explain(error))}"
        if not isinstance(error, psycopg.errors.ForeignKeyViolation):
            raise error
        ((orphans,),) = self._target.execute(constraint.count_orphans())
        ((in_any_case,),) = self._target.execute(constraint.count_orphans(_in_any_case))
        note = f"{constraint.label} is NOT VALID: it has {counted(orphans, 'orphan row')}"
        if in_any_case < orphans:
            note += (
                f". For {orphans - in_any_case:,} of them a parent differs only in letter case or "
                "trailing spaces, which MySQL may ignore. Postgres does not cascade to those rows "
                "until they are spelled like their parents"
            )
        return note


def _refusal(error: psycopg.Error) -> str:
    return f"Postgres refuses it: {printable(error.diag.message_primary or str(error))}"


def _in_any_case(column: str) -> str:
    return f'lower(rtrim({column}::text) COLLATE "default")'
