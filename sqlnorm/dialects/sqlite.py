"""SQLite's SQL: names, literals and DDL. sqlite_values.py says how values are stored."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from sqlnorm.dialects import left_out
from sqlnorm.dialects.common import RowFacts
from sqlnorm.dialects.common import quote_name as quote_name
from sqlnorm.dialects.common import quote_text as quote_text
from sqlnorm.dialects.rules import USES_VALUELESS, CheckRule, Naming
from sqlnorm.dialects.sqlite_rules import SqliteRules
from sqlnorm.dialects.sqlite_values import LARGEST_INTEGER, Value, to_stored, type_of
from sqlnorm.left_out import LeftOut
from sqlnorm.model.column_types import Family
from sqlnorm.model.database import Database
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column, Computed, ForeignKey, Index, Table
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.names import fold_ascii_case

_RESERVED_PREFIX = "sqlite_"
_NOW = {"date": "CURRENT_DATE", "time": "CURRENT_TIME"}


def fit_name(name: str) -> str:
    """A name that a table or an index may have. SQLite keeps some for itself."""
    return f"_{name}" if fold_ascii_case(name).startswith(_RESERVED_PREFIX) else name


def index_name(table: str, own_name: str, taken: Collection[str]) -> str:
    """A name that is not among the folded names `taken`. All tables share one namespace."""
    name = fit_name(f"{table}__{own_name}")
    while fold_ascii_case(name) in taken:
        name += "_"
    return name


def name_list(names: Iterable[str]) -> str:
    """Quoted names with commas between them."""
    return ", ".join(map(quote_name, names))


def literal(value: Value) -> str:
    """A stored value as SQL."""
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return quote_text(value) if isinstance(value, str) else repr(value).upper()


def last_id(table: Table) -> int:
    """The number that a table's counter last gave out, as far as SQLite can count."""
    return min((table.next_id or 1) - 1, LARGEST_INTEGER)


class SqliteIndex(NamedTuple):
    """The statement that creates an index."""

    name: str
    create: str
    columns: tuple[str, ...]
    left_out: Naming | None = None  # Set if the table can do without it, should its rows break it.


class SqliteTable:
    """A table as SQLite has it: its column types, its kind of key, and the DDL."""

    def __init__(
        self,
        description: Description,
        facts: RowFacts,
        database: Database,
        ddl: DdlOptions,
        untyped: Collection[str] = (),
    ) -> None:
        """The `untyped` columns get no type, so that SQLite converts none of their values."""
        self._description, self._facts, self._database = description, facts, database
        self._ddl, self._untyped = ddl, untyped
        self._table = description.table
        self.name = fit_name(self._table.name)
        self.rowid = self._rowid_column()
        self.has_counter = bool(self.rowid and self.rowid.auto_increment)
        self._rules = SqliteRules(description, is_wiki_table=facts.is_wiki_table)
        self.checks = self._rules.all_checks if ddl.constraints else []

    def _arrow_type(self, column: Column) -> pa.DataType:
        return self._description.portable_type(column)

    def _rowid_column(self) -> Column | None:
        """The key's only column, if its values can be the numbers that SQLite finds rows by."""
        if len(self._table.key) != 1:
            return None
        column = self._table[self._table.key[0]]
        if self._arrow_type(column) == pa.uint64():
            fits = column.auto_increment and (self._table.next_id or 1) <= LARGEST_INTEGER
            return column if fits else None
        return column if pa.types.is_integer(self._arrow_type(column)) else None

    @property
    def create(self) -> str:
        """CREATE TABLE, with the key, checks and foreign keys, which SQLite cannot add later."""
        lines = [self._column_definition(column) for column in self._table.columns]
        options = ""
        if self._table.key and not self.rowid:
            lines.append(f"PRIMARY KEY ({name_list(self._table.key)})")
            # This stores the rows in the key's own tree, which long rows would make slow.
            if not any(map(may_be_long, self._table.columns)):
                options = " WITHOUT ROWID"
        if self._ddl.constraints:
            lines += map(_check, self._rules.checks)
            keys = self._table.foreign_keys
            lines += [_foreign_key(key) for key in keys if not self._obstacle_to(key)]
        body = ",\n  ".join(lines)
        return f"CREATE TABLE {quote_name(self.name)} (\n  {body}\n){options}"

    def _column_definition(self, column: Column) -> str:
        words = [quote_name(column.name)]
        if column.name not in self._untyped:
            words.append(type_of(self._arrow_type(column)))
        if not self._is_nullable(column):
            words.append("NOT NULL")
        if column == self.rowid:
            words.append("PRIMARY KEY AUTOINCREMENT" if self.has_counter else "PRIMARY KEY")
        elif column.default is Computed.NOW:
            words.append(f"DEFAULT {_NOW.get(column.type.name, 'CURRENT_TIMESTAMP')}")
        elif column.name in self._facts.defaults:
            (default,) = to_stored(self._facts.defaults[column.name])
            words.append(f"DEFAULT {literal(default)}")
        if self._ddl.constraints and (limit := self._rules.limits.get(column.name)):
            words.append(_check(limit))
        return " ".join(words)

    def _is_nullable(self, column: Column) -> bool:
        """A date is nullable if it may stand for a zero date, as in any later dump of a wiki."""
        if self._facts.is_wiki_table or self._has_zero_dates(column) or not self._ddl.constraints:
            return bool(self._description.schema.field(column.name).nullable)
        return column.nullable

    def _has_zero_dates(self, column: Column) -> bool:
        has_zero_values = column.name in self._description.had_zero_dates
        return has_zero_values or self._facts.has_zero_default(column)

    def _obstacle_to(self, key: ForeignKey) -> str | None:
        """Why a foreign key cannot be declared, as a clause, or None if it can."""
        if key not in self._table.foreign_keys:
            return USES_VALUELESS
        if key.parent_database not in (None, self._database.name):
            return "SQLite has no foreign keys to another database"
        for parent in self._database.tables:
            if parent.name == key.parent_table and not self._is_unique(parent, key.parent_columns):
                return "SQLite needs a unique index on exactly the columns that it refers to"
        return None

    def _is_unique(self, table: Table, columns: Iterable[str]) -> bool:
        keys = [table.key]
        if self._ddl.indexes:
            keys += [index.columns for index in table.indexes if index.unique]
        wanted = set(map(str.lower, columns))
        return any(set(map(str.lower, key)) == wanted for key in keys)

    def rules_left_out(self) -> list[LeftOut]:
        """The table's rules that its DDL does not carry."""
        table = self._table
        rules = list(self._rules.left_out)
        untranslated = left_out.all_rules(table, "sqlnorm does not translate such SQL for SQLite")
        rules += [rule for rule in untranslated if rule.kind != "check"]
        for key in table.with_valueless().foreign_keys:
            if obstacle := self._obstacle_to(key):
                rules.append(left_out.foreign_key(table, key, obstacle))
        for column in table.columns:
            for kind, reason in self._lost_attributes(column):
                rules.append(left_out.column_rule(kind, table, column, reason))
        return rules

    def _lost_attributes(self, column: Column) -> Iterator[tuple[str, str]]:
        """The kind of each rule that a column loses, and the reason."""
        if column.auto_increment and column != self.rowid:
            yield "AUTO_INCREMENT", "SQLite numbers only a key of one signed 64-bit column"
        if column.now_on_update:
            yield "ON UPDATE", "SQLite has no ON UPDATE CURRENT_TIMESTAMP"
        # A wiki's types only say how MediaWiki stores its values.
        if self._is_nullable(column) and not (column.nullable or self._facts.is_wiki_table):
            yield "NOT NULL", "zero dates become NULL"

    def indexes(self, taken: Collection[str]) -> list[SqliteIndex]:
        """The indexes other than the key. `taken` has the folded names of other objects."""
        if not self._ddl.indexes:
            return []
        taken = set(taken)

        def named_index(index: Index, parts: str) -> SqliteIndex:
            name = index_name(self.name, index.name, taken)
            taken.add(fold_ascii_case(name))
            kind = "UNIQUE INDEX" if index.unique else "INDEX"
            create = f"CREATE {kind} {quote_name(name)} ON {quote_name(self.name)} ({parts})"
            return SqliteIndex(name, create, index.columns)

        indexes = [named_index(index, _parts(index)) for index in self._table.indexes]
        for folded in self._rules.indexes if self._ddl.constraints else ():
            index = named_index(folded.index, folded.parts)
            indexes.append(index._replace(left_out=folded.left_out))
        return indexes


def _parts(index: Index) -> str:
    """An index holds whole values, since queries could not use an index of prefixes."""
    return ", ".join(
        quote_name(part.column) + (" DESC" if part.descending else "") for part in index.parts
    )


def may_be_long(column: Column) -> bool:
    """Whether it is of a type for long values: TEXT, BLOB, JSON, a geometry or a vector."""
    declared = column.type
    if declared.is_string:
        return declared.is_blob
    return declared.family is Family.BYTES or declared.name == "json"


def _check(check: CheckRule) -> str:
    return f"CONSTRAINT {quote_name(check.name)} CHECK ({check.condition})"


def _foreign_key(key: ForeignKey) -> str:
    name = f"CONSTRAINT {quote_name(key.name)} " if key.name else ""
    return (
        f"{name}FOREIGN KEY ({name_list(key.columns)}) "
        f"REFERENCES {quote_name(fit_name(key.parent_table))} ({name_list(key.parent_columns)}) "
        f"ON DELETE {key.on_delete} ON UPDATE {key.on_update}"
    )
