"""Builds a MySQL table under a temporary name, with as many of its rules as its rows allow."""

from typing import NamedTuple

import pymysql

from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.inserting import insert_rows
from sqlnorm.databases.mysql.rules import BAD_RESULT, BROKEN_CHECK, UNTRIED, CheckNames, ServerRules
from sqlnorm.databases.server_progress import polled_progress
from sqlnorm.dialects.mysql_ddl import MysqlDdl
from sqlnorm.errors import DatabaseError
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named, printable
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.normalize.table import NormalizedTable

_DUPLICATE_ENTRY = 1062


class StagingTable(NamedTuple):
    """A staging table that has its rows and the dump's indexes."""

    name: str
    ddl: MysqlDdl
    check_names: CheckNames
    fingerprint: Fingerprint


class StagingBuilder:
    """Creates, fills and indexes staging tables."""

    def __init__(self, target: Target, session: MysqlSession, rules: ServerRules) -> None:
        self._target = target
        self._session = session
        self._rules = rules

    def build(self, table: NormalizedTable, staging: str) -> StagingTable:
        """Build the staging table. An expression that does not suit the rows is left out."""
        refused: dict[LeftOut, str] = {}
        suspects: dict[LeftOut, str] = {}  # Checks that are off until the rows show which fail.
        while True:
            ddl = self._rules.ddl_for(table, dict.fromkeys(suspects, UNTRIED) | refused)
            try:
                staged = self._build_once(table, ddl, staging)
                if miscomputed := self._rules.miscomputed(table, ddl, staging):
                    reason = "the server computes other values than the source has"
                    refused |= dict.fromkeys(miscomputed, reason)
                elif suspects:
                    refused |= self._rules.broken_checks(suspects, staging)
                    suspects = {}
                else:
                    table.leave_out(ddl.left_out)
                    return staged
            except pymysql.Error as error:
                if error.args[0] in BROKEN_CHECK and ddl.conditions:
                    suspects = ddl.conditions
                elif error.args[0] in BAD_RESULT and ddl.computed_rules:
                    cause = self._target.explain(error)
                    reason = f"an expression of the table fails on its rows: {cause}"
                    refused |= dict.fromkeys(ddl.computed_rules, reason)
                else:
                    raise
            self._target.execute(f"DROP TABLE {staging}")

    def _build_once(self, table: NormalizedTable, ddl: MysqlDdl, staging: str) -> StagingTable:
        """Create the staging table, fill it, and build the dump's indexes."""
        speller, check_names = ddl.speller, self._rules.check_names(ddl, staging)
        self._target.execute(
            ddl.create_table(staging, self._target.engine, check_names=check_names.in_staging)
        )
        try:
            fingerprint = insert_rows(self._target, self._session, table, staging)
            self._add_indexes(table, ddl.add_indexes(staging))
        except pymysql.IntegrityError as error:
            if error.args[0] != _DUPLICATE_ENTRY or not speller.notes:
                raise
            raise DatabaseError(
                f"cannot load {named(table.name)}, since {self._target.name} treats two values of "
                f"a unique key as equal: {printable(self._target.explain(error))} "
                f"({'; '.join(speller.notes)}).",
                {
                    "data_only": "To keep both rows, create the table with a binary collation for "
                    "that key, and load it with --data-only."
                },
            ) from None
        return StagingTable(staging, ddl, check_names, fingerprint)

    def _add_indexes(self, table: NormalizedTable, statements: list[str]) -> None:
        if self._target.ddl.indexes and statements:
            label = f"indexing {printable(table.name)}"
            with polled_progress(self._target.progress, label, self._session.share_built):
                for statement in statements:
                    self._target.execute(statement)
