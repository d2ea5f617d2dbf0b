"""Inserts rows into a SQLite table, and loosens those of sqlnorm's rules that refuse them.

SQLite cannot alter a constraint. So the table is made again from its edited SQL, under the same
name, with its rows, indexes, triggers and counter.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import compress
from typing import Self, TypeVar

from sqlnorm.databases import structure
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.sqlite.connection import SqliteConnection
from sqlnorm.databases.sqlite.structure import clauses_of, objects_of, stored_columns
from sqlnorm.databases.sqlite.wide_decimals import add_digits, wide_columns
from sqlnorm.databases.structure import Element, ElementKind
from sqlnorm.dialects.sqlite import fit_name, index_name, name_list, quote_name
from sqlnorm.dialects.sqlite_rules import SqliteRules
from sqlnorm.messages import named, printable
from sqlnorm.model.description import Description
from sqlnorm.runtime.names import fold_ascii_case

Result = TypeVar("Result")

_ROWS = "temp.sqlnorm_rebuilt"
_CHECKS_PER_QUERY = 500  # SQLite allows 2,000 columns in a result.
_WITHOUT_ROWID = "WITHOUT ROWID"
_NAME = r'(?:"[^"]*")+'
# These match the clauses that dialects/sqlite.py writes. A check comes last in its clause.
_CHECK = re.compile(
    rf"""(?P<before>(?:"[^"]*"|'[^']*'|[^"'])*?)"""
    rf"CONSTRAINT (?P<name>{_NAME}) CHECK \((?P<condition>.*)\)",
    re.DOTALL,
)
_NOT_NULL = re.compile(rf"(?P<before>(?P<name>{_NAME})(?: \w+)?) NOT NULL(?P<after>.*)", re.DOTALL)


class Loosener:
    """Inserts into one table, inside a transaction. It never alters a rule of the user's."""

    def __init__(
        self, target: Target, connection: SqliteConnection, table: str, ours: list[Element]
    ) -> None:
        """`ours` is the part of the table's structure that sqlnorm made."""
        self._target, self._connection = target, connection
        self._table, self._name, self._quoted = table, fit_name(table), target.quote_table(table)
        self._ours = ours
        self.dropped_checks: dict[str, str] = {}  # The quoted name for each condition.
        self.notes: list[str] = []

    @classmethod
    def from_record(cls, target: Target, connection: SqliteConnection, table: str) -> Self:
        """The loosener for a table that exists. Its record says which rules are sqlnorm's."""
        records = [record for record in target.records.of_table(table) if record.structure]
        return cls(target, connection, table, structure.recorded_in(records[0]) if records else [])

    def record(self) -> None:
        """Record and report the loosened rules of a table that has a record."""
        notes = self.notes + [
            f"dropped check {printable(name)}, since some rows break it"
            for name in self.dropped_checks.values()
        ]
        if notes:
            self._target.records.write_structure(self._table, structure.to_json(self._ours))
            self._target.notes += [f"{named(self._table)}: {note}" for note in notes]

    def insert(self, description: Description, attempt: Callable[[], Result]) -> Result:
        """Call `attempt`, which inserts the described rows, until no rule of ours refuses them."""
        try:
            return self._retry(description, attempt)
        except sqlite3.IntegrityError as error:
            if not self._may_retry(error, sqlite3.SQLITE_CONSTRAINT_CHECK):
                raise
            with self._connection.ignoring_checks():
                edits = self._retry(description, partial(self._try_out, description, attempt))
                if not edits:
                    raise
                self._rebuild(edits)  # Rows that are about to go may break a new condition.
        # This enforces the user's checks, also in the tables that a trigger writes to.
        return self._retry(description, attempt)

    def _try_out(self, description: Description, attempt: Callable[[], object]) -> dict[str, str]:
        """The edits for the checks that an attempt breaks. The attempt is undone."""
        attempt()
        edits = self._loosened_checks(description)
        self._connection.roll_back_to_savepoint()
        return edits

    def _retry(self, description: Description, attempt: Callable[[], Result]) -> Result:
        remedies = {
            sqlite3.SQLITE_CONSTRAINT_NOTNULL: self._allow_zero_dates,
            sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY: self._make_key_exact,
            sqlite3.SQLITE_CONSTRAINT_UNIQUE: self._make_indexes_exact,
        }
        while True:
            try:
                with self._connection.savepoint():
                    return attempt()
            except sqlite3.IntegrityError as error:
                if not self._may_retry(error, *remedies):
                    raise
                if not remedies.pop(error.sqlite_errorcode)(description):
                    raise

    def _may_retry(self, error: sqlite3.IntegrityError, *codes: int) -> bool:
        """A user's ON CONFLICT ROLLBACK has ended the transaction."""
        return error.sqlite_errorcode in codes and self._connection.driver.in_transaction

    def _our_elements(self, kind: ElementKind) -> list[Element]:
        now = self._target.structure_of(self._table)
        return [each for each in now if each.kind is kind and each in self._ours]

    def _our_clauses(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        clauses = self._our_elements(ElementKind.TABLE_SETTING)
        return [found for clause in clauses if (found := pattern.fullmatch(clause.name))]

    def loosen_checks(self, description: Description) -> None:
        """Give each broken check its new condition, or else drop it."""
        if edits := self._loosened_checks(description):
            self._rebuild(edits)

    def _loosened_checks(self, description: Description) -> dict[str, str]:
        """The new text of each clause whose check is broken. Each change is noted."""
        checks = self._our_clauses(_CHECK)
        conditions = [check["condition"] for check in checks]
        broken = list(compress(checks, self._are_broken(conditions)))
        if not broken:
            return {}
        newer = {
            quote_name(check.name): check.condition
            for check in SqliteRules(description, is_wiki_table=False).all_checks
            if check.condition not in conditions
        }
        edits = {}
        for check in broken:
            name, before = check["name"], check["before"]
            if name in newer and not any(self._are_broken([newer[name]])):
                edits[check[0]] = f"{before}CONSTRAINT {name} CHECK ({newer[name]})"
                self.notes.append(f"check {printable(name)} now has the new dump's condition")
            else:
                edits[check[0]] = before.rstrip()
                self.dropped_checks[check["condition"]] = name
        return edits

    def _are_broken(self, conditions: list[str]) -> Iterator[bool]:
        for start in range(0, len(conditions), _CHECKS_PER_QUERY):
            some = conditions[start : start + _CHECKS_PER_QUERY]
            tests = ", ".join(f"max(NOT ({condition}))" for condition in some)
            (results,) = self._target.execute(f"SELECT {tests} FROM {self._quoted}")
            yield from map(bool, results)

    def _allow_zero_dates(self, description: Description) -> bool:
        names = {quote_name(name): name for name in description.had_zero_dates}
        edits = {}
        for column in self._our_clauses(_NOT_NULL):
            if name := names.get(column["name"]):
                edits[column[0]] = column["before"] + column["after"]
                self.notes.append(f"column {named(name)} now allows NULL, for its zero dates")
        if edits:
            self._rebuild(edits)
        return bool(edits)

    def _make_key_exact(self, description: Description) -> bool:
        """Replace a primary key on rounded decimals with an index that has their digits."""
        key = name_list(description.table.key)
        clause = Element(ElementKind.TABLE_SETTING, f"PRIMARY KEY ({key})")
        rounded = wide_columns(description, description.table.key)
        if not rounded or clause not in self._our_elements(clause.kind):
            return False
        self._rebuild({clause.name: "", _WITHOUT_ROWID: ""})
        names = self._target.execute("SELECT name FROM sqlite_master")
        name = index_name(self._name, "PRIMARY", {fold_ascii_case(each) for (each,) in names})
        create = f"CREATE UNIQUE INDEX {quote_name(name)} ON {quote_name(self._name)} ({key})"
        self.create_exact_index(name, create, rounded)
        return True

    def _make_indexes_exact(self, description: Description) -> bool:
        is_changed = False
        for index in self._our_elements(ElementKind.INDEX):
            rounded = wide_columns(description, index.columns)
            if rounded and index.definition.startswith("CREATE UNIQUE"):
                self._target.execute(f"DROP INDEX main.{quote_name(index.name)}")
                self.create_exact_index(index.name, index.definition, rounded)
                is_changed = True
        return is_changed

    def create_exact_index(self, name: str, create: str, rounded: list[str]) -> None:
        """Run a CREATE UNIQUE INDEX, with the digits of these columns as further parts."""
        driver = self._connection.driver
        digits = [add_digits(driver, self._quoted, column) for column in rounded]
        parts = "".join(f", ifnull({quote_name(column)}, '')" for column in digits)
        with self._altering():
            self._target.execute(create.removesuffix(")").removesuffix(parts) + parts + ")")
        self.notes.append(
            f"the unique index {named(name)} includes {', '.join(map(named, digits))}, so that it "
            "can tell apart decimals that round to the same double"
        )

    @contextmanager
    def _altering(self) -> Iterator[None]:
        """Count whatever the block adds to the table's structure as ours."""
        before = self._target.structure_of(self._table)
        yield
        after = self._target.structure_of(self._table)
        self._ours = [each for each in after if each in self._ours or each not in before]

    def _rebuild(self, edits: Mapping[str, str]) -> None:
        """Make the table again, with other text for some clauses. Empty text removes one."""
        driver, execute = self._connection.driver, self._target.execute
        (create,) = objects_of(driver, "table", self._name).values()
        old = list(clauses_of(create))
        *clauses, options = (_edited(clause, edits) for clause in old)
        dependents = [
            *objects_of(driver, "index", self._name).values(),
            *objects_of(driver, "trigger", self._name).values(),
        ]
        columns = name_list(stored_columns(driver, self._name))
        if _WITHOUT_ROWID not in " ".join(old[-1].upper().split()):
            columns = f"_rowid_, {columns}"
        last_id = self._connection.last_id(self._name)

        execute(f"CREATE TABLE {_ROWS} AS SELECT {columns} FROM {self._quoted}")
        with self._altering():
            execute(f"DROP TABLE {self._quoted}")
            execute(
                f"CREATE TABLE {self._quoted} ({','.join(filter(str.strip, clauses))}){options}"
            )
            execute(f"INSERT OR FAIL INTO {self._quoted} ({columns}) SELECT * FROM {_ROWS}")
            for statement in dependents:
                execute(statement)
        execute(f"DROP TABLE {_ROWS}")
        if last_id is not None:
            self._connection.advance_counter(self._name, last_id)


def _edited(clause: str, edits: Mapping[str, str]) -> str:
    """A clause with its new text, and the same spaces around it."""
    text = clause.strip()
    return clause.replace(text, edits[text]) if text in edits else clause
