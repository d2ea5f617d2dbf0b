"""Inserts rows that break a CHECK constraint into a table that exists.

A source's rows are to arrive even if they break a check that sqlnorm carried over from an earlier
dump. Altering the check would commit the transaction. MariaDB can switch all checks off instead, so
the rows that break each one are counted before and after. MySQL has no such switch.
"""

from collections.abc import Callable

import pymysql

from sqlnorm.databases.base.target import Target
from sqlnorm.databases.mysql.catalog import triggers_of
from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.databases.mysql.rules import BROKEN_CHECK
from sqlnorm.databases.structure import Element, ElementKind, recorded_in
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.dialects.mysql_equivalents import Flavor
from sqlnorm.errors import DatabaseError
from sqlnorm.messages import counted, named, printable


def insert_despite_checks(
    target: Target, session: MysqlSession, flavor: Flavor, table: str, insert: Callable[[], object]
) -> None:
    """Call `insert` in a transaction. If a row breaks one of our checks, repeat it without them."""
    target.execute("SAVEPOINT sqlnorm_checks")
    try:
        insert()
        return
    except pymysql.Error as error:
        if error.args[0] not in BROKEN_CHECK or not (ours := _our_checks(target, table)):
            raise
        # A trigger's writes to other tables would go unchecked too.
        if flavor is Flavor.MySQL or triggers_of(target, table):
            raise _refusal(target, table, printable(target.explain(error)).rstrip(".")) from None
    target.execute("ROLLBACK TO sqlnorm_checks")
    checks = _checks_among(target.structure_of(table))
    before = _count_breaking_rows(target, table, checks)
    with session.without_check_constraints():
        insert()
    after = _count_breaking_rows(target, table, checks)
    for check in checks:
        if after[check] == before[check]:
            continue
        if check not in ours:
            raise _refusal(target, table, f"{check.label}, which you added")
        rows = counted(after[check], "row")
        target.notes.append(f"in {named(table)}, {check.label} fails for {rows}")


def _checks_among(structure: list[Element]) -> list[Element]:
    """The checks, with the one by which MariaDB makes a period start before its end."""
    checks = []
    for each in structure:
        if each.kind in (ElementKind.CHECK, ElementKind.COLUMN_CHECK):
            checks.append(each)
        elif each.definition.startswith("PERIOD FOR `"):
            start, end = map(quote_name, each.columns)
            checks.append(Element(ElementKind.CHECK, each.name, f"CHECK ({start} < {end})"))
    return checks


def _our_checks(target: Target, table: str) -> list[Element]:
    """The checks that a load gave the table, if this user can see its record."""
    if not (target.records.exists() and target.may_write_records()):
        return []
    for record in target.records.of_table(table):
        if record.structure is not None:
            return _checks_among(recorded_in(record))
    return []


def _count_breaking_rows(target: Target, table: str, checks: list[Element]) -> dict[Element, int]:
    conditions = (check.definition.removeprefix("CHECK ") for check in checks)
    counts = ", ".join(f"count(if(NOT {condition}, 1, NULL))" for condition in conditions)
    (row,) = target.execute(f"SELECT {counts} FROM {target.quote_table(table)}")
    return dict(zip(checks, row, strict=True))


def _refusal(target: Target, table: str, cause: str) -> DatabaseError:
    return DatabaseError(
        f"a new row breaks a check of {named(table)} in {target.name}: {cause}. The table was "
        "not changed. To accept such rows, drop that check and run the command again."
    )
