"""Finds which of a table's rules one server takes, and what its checks may be called there."""

import re
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import pymysql

from sqlnorm.databases.base.read_back import NotAsLoaded
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.spelling import ServerSpeller
from sqlnorm.databases.read_back import fingerprint_in
from sqlnorm.databases.structure import Element, ElementKind
from sqlnorm.dialects.mysql_ddl import MysqlDdl
from sqlnorm.dialects.mysql_equivalents import Flavor
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import counted, named
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.table import Table
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.sources.mysql_server import MysqlAddress

UNTRIED = "it has not been tried"  # The reason for a rule that is off during a trial.
BROKEN_CHECK = (3819, 4025)  # In MySQL, and in MariaDB.
# What computing an expression can raise: NULL, a value that is cut or out of range, and bad JSON.
BAD_RESULT = (1048, 1264, 1265, 1292, 1365, 1366, 1406, 1411, 1441, 1690, 3140, 3141, 3146, 3156,
              3751, 3752, 3903, 4037, 4038)  # fmt: skip
# A full disk, a shutdown, a lock, a killed query and a lost connection say nothing about a rule.
_NOT_A_REFUSAL = (0, 1021, 1053, 1114, 1205, 1213, 1317, 1927, 2006, 2013, 4031)
_CHECK_NAMES = """
    SELECT constraint_name, table_name FROM information_schema.table_constraints
    WHERE constraint_schema = database() AND constraint_type = 'CHECK'
"""


class ServerRules:
    """Gives the DDL of each table, with the rules that the server takes on an empty one."""

    def __init__(self, target: Target, session: MysqlSession, flavor: Flavor) -> None:
        self._target, self._session, self.flavor = target, session, flavor
        self._refused: dict[Table, dict[LeftOut, str]] = {}

    def ddl_for(
        self, table: NormalizedTable, refused: Mapping[LeftOut, str] | None = None
    ) -> MysqlDdl:
        """The DDL of a table, also without the `refused` rules. Set the sql_mode first."""
        definition = table.description.table
        key = replace(definition, next_id=None)
        if key not in self._refused:
            self._refused[key] = self._find_refused(definition)
        return self._ddl(definition, {**self._refused[key], **(refused or {})})

    def _ddl(self, table: Table, refused: Mapping[LeftOut, str]) -> MysqlDdl:
        speller = ServerSpeller(self._session, self.flavor)
        return MysqlDdl(table, speller, constraints=self._target.ddl.constraints, refused=refused)

    def _find_refused(self, table: Table) -> dict[LeftOut, str]:
        """Try all rules together, and if that fails, add them one at a time."""
        whole = self._ddl(table, {})
        if not whole.rules or not self._server_error_for(whole):
            return {}
        refused = dict.fromkeys(whole.rules, UNTRIED)
        if self._server_error_for(self._ddl(table, refused)):
            return {}  # No rule is at fault, and the load will say what is.
        for rule in whole.rules:
            del refused[rule]
            if refusal := self._server_error_for(self._ddl(table, refused)):
                refused[rule] = f"the server refuses it: {refusal}"
        return refused

    def _server_error_for(self, ddl: MysqlDdl) -> str | None:
        with self._session.scratch(f"{ddl.table.name} rules") as (name, _):
            create = ddl.create_table(
                name, self._target.engine, check_names=dict.fromkeys(ddl.check_names)
            )
            try:
                for statement in (create, *ddl.add_indexes(name)):
                    self._session.execute(statement)
            except pymysql.Error as error:
                if not error.args or error.args[0] in _NOT_A_REFUSAL:
                    raise
                return MysqlAddress.cause(error).replace(name, ddl.table.name).rstrip(".")
        return None

    def check_names(self, ddl: MysqlDdl, staging: str) -> "CheckNames":
        """The names that a staging table's checks can have."""
        table = ddl.table.name
        names = CheckNames(table, staging)
        if not ddl.check_names:
            return names
        owners = {name.lower(): owner for name, owner in self._session.execute(_CHECK_NAMES)}
        for name in ddl.check_names:
            owner = owners.get(name.lower())
            if re.fullmatch(rf"{re.escape(table)}_chk_\d+", name):
                names.in_staging[name] = staging + name.removeprefix(table)
            elif owner and self._target.table_key(owner) == self._target.table_key(table):
                temporary = names.in_staging[name] = f"sqlnorm_{uuid.uuid4().hex}"
                names.temporary[temporary] = name
            elif owner:
                names.in_staging[name] = None
                names.notes.append(f"check {named(name)} is renamed: another table has that name")
        return names

    def broken_checks(self, conditions: Mapping[LeftOut, str], staging: str) -> dict[LeftOut, str]:
        """Which checks the staged rows break, with reasons. It is known that one of them does."""
        broken = {}
        for rule, condition in conditions.items():
            query = f"SELECT count(*) FROM {staging} WHERE NOT ({condition})"
            ((rows,),) = self._session.execute(query)
            if rows:
                broken[rule] = f"it fails for {counted(rows, 'row')} of the source"
        return broken or dict.fromkeys(conditions, "a row breaks one of the table's checks")

    def miscomputed(self, table: NormalizedTable, ddl: MysqlDdl, staging: str) -> list[LeftOut]:
        """The rules of the generated columns whose staged values are not the source's."""
        return [
            rule
            for name, rule in ddl.generated.items()
            if table.rows and table.definition.find(name) and not self._agrees(table, name, staging)
        ]

    def _agrees(self, table: NormalizedTable, name: str, staging: str) -> bool:
        column = replace(table.description.table[name], nullable=True)
        description = replace(table.description, table=Table(staging, (column,)))
        expected = Fingerprint(description.schema)
        for part in table.map(
            lambda rows: Fingerprint.measure(rows.portable_for_text.select([name]))
        ):
            expected.add(part)
        try:
            return fingerprint_in(self._target, description, table.rows) == str(expected)
        except NotAsLoaded:
            return False


@dataclass
class CheckNames:
    """The names of a staging table's checks, and those that they are to have after the swap.

    In MySQL no two checks of a database may share a name, and the old table still has its checks.
    A check that MySQL has named after its table is renamed with the table.
    """

    table: str
    staging: str
    in_staging: dict[str, str | None] = field(default_factory=dict)  # None lets MySQL choose.
    temporary: dict[str, str] = field(default_factory=dict)  # Final names, by temporary name.
    notes: list[str] = field(default_factory=list)

    def in_place(self, structure: Iterable[Element]) -> list[Element]:
        """A staging table's structure, as it will be once the table is in place."""
        return [
            replace(element, name=self._final(element.name))
            if element.kind is ElementKind.CHECK
            else element
            for element in structure
        ]

    def _final(self, name: str) -> str:
        if name.startswith(f"{self.staging}_chk_"):
            return self.table + name.removeprefix(self.staging)
        return self.temporary.get(name, name)

    def to_restore(self, structure: Iterable[Element]) -> dict[str, Element]:
        """The checks of a staging table that need their names back, by their present names."""
        return {
            element.name: replace(element, name=self.temporary[element.name])
            for element in structure
            if element.name in self.temporary
        }
