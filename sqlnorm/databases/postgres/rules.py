"""Gives a Postgres table its rules, and finds out what became of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from psycopg.errors import Diagnostic

from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.dialects.postgres_keys import MARK
from sqlnorm.dialects.postgres_rows import RELAXED
from sqlnorm.dialects.postgres_rules import IndexRule, PostgresRules
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable

_CHECKS = """
    SELECT conname::text, convalidated FROM pg_constraint
    WHERE conrelid = %s::regclass AND obj_description(oid, 'pg_constraint') = %s
"""
_INDEXES = """
    SELECT relname::text FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = %s::regclass
"""
_GENERATED = """
    SELECT attname::text FROM pg_attribute WHERE attrelid = %s::regclass AND attgenerated <> ''
"""


class AddedRules:
    """The rules that a table has been given, as far as its rows and the user's changes allow."""

    def __init__(
        self,
        connection: Connection,
        table: str,
        rules: PostgresRules,
        indexes: Mapping[str, IndexRule],
    ) -> None:
        """Add the rules to a table that has its rows. The arguments are as for `rules.add`."""
        self.notes: list[str] = []
        self.left_out: list[LeftOut] = []
        self.missing_indexes: list[str] = []
        for statement in rules.add(table, indexes):
            connection.execute(statement.encode())
        if rules.checks:
            self._review_checks(rules, dict(connection.execute(_CHECKS, [table, MARK]).fetchall()))
        if indexes:
            built = {name for (name,) in connection.execute(_INDEXES, [table])}
            self.missing_indexes = [name for name in indexes if name not in built]
            reason = "Postgres cannot build it on these rows by MySQL's way of comparing them"
            self.left_out += [indexes[name].left_out(reason) for name in self.missing_indexes]
        if rules.generated:
            kept = {name for (name,) in connection.execute(_GENERATED, [table])}
            for name, left_out in rules.generated.items():
                if name not in kept:
                    self.left_out.append(left_out("Postgres would not compute the dump's values"))

    def _review_checks(self, rules: PostgresRules, is_valid: Mapping[str, bool]) -> None:
        for check in rules.checks:
            if check.name not in is_valid:
                reason = (
                    "the table has your constraint of that name, or other columns than it needs"
                )
                self.left_out.append(check.left_out(reason))
            elif not is_valid[check.name]:
                self.notes.append(
                    f"constraint {named(check.name)} is NOT VALID, since some rows break it"
                )


@contextmanager
def noting_loosened_rules(connection: Connection, notes: list[str]) -> Iterator[None]:
    """Add to `notes` the warnings by which postgres_rows.py reports a loosened rule."""

    def note(warning: Diagnostic) -> None:
        if warning.sqlstate == RELAXED:
            notes.append(printable(warning.message_primary or ""))

    connection.execute("SET LOCAL client_min_messages = warning")
    connection.add_notice_handler(note)
    try:
        yield
    finally:
        connection.remove_notice_handler(note)
