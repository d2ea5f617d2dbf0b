"""Builds a table's definition from the columns, indexes, constraints and options in its DDL."""

from collections.abc import Container
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import get_args

from sqlnorm.dialects import left_out
from sqlnorm.dialects.mysql import index_definition, quote_name
from sqlnorm.left_out import OPTION, LeftOut
from sqlnorm.messages import named
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import (
    PRIMARY,
    Column,
    ExpressionIndex,
    ExpressionPart,
    ForeignKey,
    Index,
    IndexPart,
    ReferentialAction,
    SpecialIndex,
    SpecialKind,
    Table,
)
from sqlnorm.sources import limits
from sqlnorm.sources.sql import time_zones
from sqlnorm.sources.sql.ddl_columns import (
    ColumnReader,
    charset_of,
    read_check,
    setting_name,
    unless_default,
)
from sqlnorm.sources.sql.row_faults import RESTORE
from sqlnorm.sources.sql.tokens import StatementError, Tokens
from sqlnorm.sources.sql.variables import SessionSettings

OTHER_CONSTRAINTS = (
    "FOREIGN KEY",
    "CHECK",
    "FULLTEXT",
    "SPATIAL",
    "VECTOR KEY",
    "VECTOR INDEX",
    "PERIOD FOR",
)
INDEXES = ("PRIMARY KEY", "UNIQUE KEY", "UNIQUE INDEX", "UNIQUE", "KEY", "INDEX")
# A dump holds no rows for a table of these engines, although the table has some.
_EXTERNAL_ENGINES = ("FEDERATED", "MRG_MYISAM", "MERGE", "CONNECT", "SPIDER")
_OPTIONS_WITH_LOGINS = ("CONNECTION", "PASSWORD", "OPTION_LIST")
_CONSTRAINT_KINDS = ("PRIMARY", "UNIQUE", "FOREIGN", "CHECK")
SPECIAL_KINDS: dict[str, SpecialKind] = {"FULLTEXT": "FULLTEXT", "SPATIAL": "SPATIAL"}
_ACTIONS: dict[str, ReferentialAction] = {action: action for action in get_args(ReferentialAction)}
_PERIOD_INDEX = "period index"
_PLAIN_TABLES = "sqlnorm writes plain tables"
DEFAULT_SETTINGS = SessionSettings()
_ROWS_FROM_QUERY = f"its rows come from a query. {RESTORE}"
_UNREADABLE = "sqlnorm cannot read it"
SYSTEM_VERSIONING = "system versioning"


@dataclass
class DdlDetails:
    """What later statements need to know about a table, beyond its definition."""

    foreign_keys: dict[str, ForeignKey] = field(default_factory=dict)  # By lower-case name.
    unnamed_foreign_keys: int = 0  # MySQL names these by their number.
    has_computed_unique_index: bool = False  # One on an expression or a period.
    engine: str | None = None  # In upper case.

    @classmethod
    def of(cls, table: Table) -> "DdlDetails":
        """The details of a table that was defined in another file, as far as they are known."""
        is_computed = table.leaves_out(_PERIOD_INDEX) or any(
            index.unique for index in table.expression_indexes
        )
        keys = {key.name.lower(): key for key in table.foreign_keys}
        return cls(keys, has_computed_unique_index=is_computed)


class TableBuilder:
    """Adds the pieces of a DDL statement to a table's definition."""

    def __init__(
        self,
        table: Table,
        details: DdlDetails | None = None,
        settings: SessionSettings = DEFAULT_SETTINGS,
    ) -> None:
        self.table = table
        self._settings = settings
        self._details = details or DdlDetails()
        self._left_out = list(table.left_out)
        self._columns = {column.name.lower(): column for column in table.columns}
        self._indexes = list(table.primary_key_and_indexes)
        self._special_indexes = list(table.special_indexes)
        self._expression_indexes = list(table.expression_indexes)
        self._checks = list(table.checks)

    def _leave_out(
        self, kind: str, name: str | None, clause: str, reason: str = _PLAIN_TABLES
    ) -> None:
        self._left_out.append(left_out.rule(kind, name or None, self.table, reason, clause))

    def read_options(self, tokens: Tokens) -> None:
        """Read table options, such as the engine and the character set."""
        table = self.table
        while tokens:
            if tokens.accept("CHARACTER SET", "CHAR SET", "CHARSET"):
                table = replace(table, charset=unless_default(setting_name(tokens)))
            elif tokens.accept("COLLATE"):
                collation = unless_default(setting_name(tokens))
                charset = table.charset or charset_of(collation)
                table = replace(table, charset=charset, collation=collation)
            elif tokens.accept("AUTO_INCREMENT =", "AUTO_INCREMENT"):
                table = replace(table, next_id=tokens.integer())
            elif tokens.accept("ENGINE =", "ENGINE", "TYPE ="):
                engine = self._details.engine = tokens.name().upper()
                if engine in _EXTERNAL_ENGINES:
                    # It gets no SQL, since its options may hold another server's password.
                    reason = "that engine keeps its rows elsewhere, so a dump has none"
                    self._left_out.append(LeftOut("engine", engine, table.name, reason))
                elif engine != "INNODB":
                    self._leave_out_option(f"ENGINE={engine}", f"ENGINE={quote_name(engine)}")
            elif tokens.accept("PARTITION BY"):
                self._leave_out("partitioning", None, f"PARTITION BY {tokens.rest_as_sql()}")
            elif tokens.accept("COMMENT =", "COMMENT"):
                table = replace(table, comment=tokens.text() or None)
            elif tokens.accept("WITH SYSTEM VERSIONING"):
                self._leave_out(SYSTEM_VERSIONING, None, "ADD SYSTEM VERSIONING")
            elif tokens.accept("SELECT", "AS", "TABLE", "VALUES"):
                raise StatementError(_ROWS_FROM_QUERY)
            elif tokens.word() == "(":
                if _is_query(tokens.brackets()):
                    raise StatementError(_ROWS_FROM_QUERY)
            elif tokens.word(1) == "=" and tokens.word() not in _OPTIONS_WITH_LOGINS:
                start = copy(tokens)
                name = tokens.take().text
                tokens.take()
                if tokens:
                    tokens.take()
                self._leave_out_option(name, tokens.expression_since(start))
            else:
                tokens.take()
        self.table = table

    def _leave_out_option(self, name: str, clause: str) -> None:
        self._leave_out(OPTION, name, clause, "the server's own defaults are used")

    def _read_column(self, tokens: Tokens) -> Column:
        reader = ColumnReader(tokens, self._settings)
        parts = (IndexPart(reader.column.name),)
        if reader.is_primary_key:
            self._indexes.append(Index(PRIMARY, parts, unique=True))
        if reader.is_unique:
            self._indexes.append(Index("", parts, unique=True))
        self._checks += [check for check in reader.checks if check not in self._checks]
        if reader.references:  # MariaDB 10.5 and MySQL 9 make a key of it. Older servers do not.
            self._read_column_key(reader.constraint_name, reader.column.name, reader.references)
        return reader.finish(self.table.charset, self.table.collation)

    def _read_column_key(self, name: str | None, column: str, tokens: Tokens) -> None:
        clause = f"ADD FOREIGN KEY ({quote_name(column)}) REFERENCES {copy(tokens).rest_as_sql()}"
        try:
            self._read_reference(name, (column,), tokens)
        except StatementError:
            self._leave_out("foreign key", name or column, clause, _UNREADABLE)

    def read_column(self, tokens: Tokens) -> None:
        """Read a new column."""
        column = self._read_column(tokens)
        if column.name.lower() in self._columns:
            raise StatementError(f"two columns are called {named(column.name)}.")
        if len(self._columns) == limits.COLUMNS:
            raise StatementError(f"it has more than {limits.COLUMNS:,} columns.")
        self._columns[column.name.lower()] = column

    def redefine_column(self, old_name: str | None, tokens: Tokens) -> None:
        """Read a column again, as phpMyAdmin writes it to add AUTO_INCREMENT."""
        new = self._read_column(tokens)
        old = self._column(old_name or new.name)
        same_type = _without_display_width(old.type) == _without_display_width(new.type)
        same_values = same_type and old.generated == new.generated
        if not same_values or old.name != new.name or (old.nullable and not new.nullable):
            raise StatementError(f"it changes column {named(old.name)}. {RESTORE}")
        new = time_zones.default_in_utc(new, self._settings.time_zone)
        self._columns[old.name.lower()] = replace(
            old,
            nullable=new.nullable,
            default=new.default,
            default_expression=new.default_expression,
            now_on_update=new.now_on_update,
            auto_increment=new.auto_increment,
            comment=new.comment,
        )

    def _column(self, name: str) -> Column:
        if name.lower() not in self._columns:
            raise StatementError(f"there is no column {named(name)}.")
        return self._columns[name.lower()]

    def read_constraint(self, tokens: Tokens) -> bool:
        """Read an index or a constraint if one comes next, and return whether one did."""
        name, start = "", copy(tokens)
        if tokens.accept("CONSTRAINT") and tokens.word() not in _CONSTRAINT_KINDS:
            name = tokens.name()
        if kind := tokens.accept(*OTHER_CONSTRAINTS):
            if kind == "FOREIGN KEY":
                try:
                    self._read_foreign_key(name, tokens)
                except StatementError:  # No value depends on it, so this is no reason to refuse.
                    clause = f"ADD {start.rest_as_sql()}"
                    self._leave_out("foreign key", name, clause, _UNREADABLE)
            elif kind == "CHECK":
                self._checks.append(read_check(tokens, name or None))
            elif kind in SPECIAL_KINDS:
                tokens.accept("KEY", "INDEX")
                tokens.accept("IF NOT EXISTS")
                name = "" if tokens.word() == "(" else tokens.name()
                self.read_special_index(name, SPECIAL_KINDS[kind], tokens)
            else:
                name = "" if tokens.word() == "(" else tokens.name()
                noun = "period" if kind == "PERIOD FOR" else "VECTOR index"
                self._leave_out(noun, name, f"ADD {start.rest_as_sql()}")
            return True
        if kind := tokens.accept(*INDEXES):
            tokens.accept("IF NOT EXISTS")
            if tokens.word() not in ("(", "USING"):
                name = tokens.name()
            if kind == "PRIMARY KEY":
                self.read_index(PRIMARY, unique=True, tokens=tokens)
            else:
                self.read_index(name, unique=kind.startswith("UNIQUE"), tokens=tokens)
            return True
        return False

    def _read_foreign_key(self, name: str, tokens: Tokens) -> None:
        tokens.accept("IF NOT EXISTS")
        if tokens.word() != "(":
            index_name = tokens.name()
            name = name or index_name
        columns = _read_names(tokens)
        tokens.expect("REFERENCES")
        self._read_reference(name, columns, tokens)

    def _read_reference(self, name: str | None, columns: tuple[str, ...], tokens: Tokens) -> None:
        """Read what follows REFERENCES, and add the key."""
        database, parent = tokens.qualified_name()
        key = ForeignKey(columns, parent, _read_names(tokens), database)
        while tokens:
            if tokens.accept("ON DELETE"):
                key = replace(key, on_delete=_ACTIONS[tokens.expect(*_ACTIONS)])
            elif tokens.accept("ON UPDATE"):
                key = replace(key, on_update=_ACTIONS[tokens.expect(*_ACTIONS)])
            else:
                tokens.take()  # InnoDB ignores MATCH.
        if not name:
            self._details.unnamed_foreign_keys += 1
            name = f"{self.table.name}_ibfk_{self._details.unnamed_foreign_keys}"
        self._details.foreign_keys.setdefault(name.lower(), replace(key, name=name))

    def drop_foreign_key(self, tokens: Tokens) -> None:
        """Read what follows DROP FOREIGN KEY."""
        tokens.accept("IF EXISTS")
        with suppress(StatementError):
            self._details.foreign_keys.pop(tokens.name().lower(), None)

    def read_index(self, name: str, unique: bool, tokens: Tokens) -> None:
        """Read the columns of an index. An empty name is filled in by `finish`."""
        if tokens.accept("USING", "TYPE"):
            tokens.take()
        start = copy(tokens)
        parts: list[IndexPart | ExpressionPart] = []
        for item in tokens.brackets().items():
            if item.word() == "(":
                parts.append(ExpressionPart(item.expression(), descending=item.word() == "DESC"))
                continue
            column = item.name()
            prefix = item.brackets().integer() if item.word() == "(" else None
            parts.append(IndexPart(column, prefix, descending=item.word() == "DESC"))
            if item.accept("WITHOUT OVERLAPS"):
                self._leave_out_period_index(name, start.rest_as_sql())
                return
        columns = tuple(part for part in parts if isinstance(part, IndexPart))
        if len(columns) == len(parts):
            index = Index(name, columns, unique)
            self._indexes.append(index)
            tokens.accept("USING BTREE")
            if tokens:
                clause = f"ADD {index_definition(index)} {tokens.rest_as_sql()}"
                self._leave_out_option(f"{tokens.word()} of index {name}".strip(), clause)
            return
        self._expression_indexes.append(ExpressionIndex(name, tuple(parts), unique))
        if unique:
            self._details.has_computed_unique_index = True

    def read_special_index(self, name: str, kind: SpecialKind, tokens: Tokens) -> None:
        """Read the columns and options of a FULLTEXT or SPATIAL index."""
        index = SpecialIndex(name, kind, _read_names(tokens))
        while tokens:
            if tokens.accept("WITH PARSER"):
                index = replace(index, parser=setting_name(tokens))
            else:
                tokens.take()
        self._special_indexes.append(index)

    def _leave_out_period_index(self, name: str, parts: str) -> None:
        kind = "PRIMARY KEY" if name == PRIMARY else "UNIQUE KEY"
        if name not in ("", PRIMARY):
            kind += f" {quote_name(name)}"
        self._leave_out(_PERIOD_INDEX, name, f"ADD {kind} {parts}")
        self._details.has_computed_unique_index = True

    def finish(self) -> Table:
        """The definition, with every index named and the key's columns NOT NULL."""
        if not self._columns:
            raise StatementError("it has no columns.")
        if len(self._indexes) > limits.INDEXES:
            raise StatementError(f"it has more than {limits.INDEXES} indexes.")
        indexes = self._indexes_by_name()
        taken = set(indexes)
        special_indexes = self._named_special_indexes(taken)
        expression_indexes = self._named_expression_indexes(taken)
        key = indexes.pop(PRIMARY.lower(), None)
        if key:
            for name in key.columns:
                self._columns[name.lower()] = replace(self._column(name), nullable=False)
        return replace(
            self.table,
            columns=tuple(self._columns.values()),
            primary_key=key,
            indexes=tuple(indexes.values()),
            foreign_keys=self._foreign_keys(),
            left_out=tuple(dict.fromkeys(self._left_out)),
            special_indexes=special_indexes,
            expression_indexes=expression_indexes,
            checks=tuple(self._checks),
        )

    def _indexes_by_name(self) -> dict[str, Index]:
        with_name = [index for index in self._indexes if index.name]
        without_name = [index for index in self._indexes if not index.name]
        by_name: dict[str, Index] = {}
        for index in (*with_name, *without_name):
            parts = [replace(part, column=self._column(part.column).name) for part in index.parts]
            name = index.name or _free_name(parts[0].column, by_name)
            if name.lower() in by_name:
                raise StatementError(f"two indexes are called {named(name)}.")
            by_name[name.lower()] = replace(index, name=name, parts=tuple(parts))
        return by_name

    def _named_special_indexes(self, taken: set[str]) -> tuple[SpecialIndex, ...]:
        taken |= {index.name.lower() for index in self._special_indexes}
        indexes = []
        for index in self._special_indexes:
            columns = tuple(self._column(name).name for name in index.columns)
            name = index.name or _free_name(columns[0], taken)
            taken.add(name.lower())
            indexes.append(replace(index, name=name, columns=columns))
        return tuple(indexes)

    def _named_expression_indexes(self, taken: set[str]) -> tuple[ExpressionIndex, ...]:
        taken |= {index.name.lower() for index in self._expression_indexes}
        indexes = []
        for index in self._expression_indexes:
            parts = tuple(
                replace(part, column=self._column(part.column).name)
                if isinstance(part, IndexPart)
                else part
                for part in index.parts
            )
            first = parts[0].column if isinstance(parts[0], IndexPart) else "functional_index"
            name = index.name or _free_name(first, taken)
            taken.add(name.lower())
            indexes.append(replace(index, name=name, parts=parts))
        return tuple(indexes)

    def _foreign_keys(self) -> tuple[ForeignKey, ...]:
        """The foreign keys whose columns exist, with these spelled as the table spells them."""
        keys = []
        for key in self._details.foreign_keys.values():
            if all(name.lower() in self._columns for name in key.columns):
                columns = tuple(self._column(name).name for name in key.columns)
                keys.append(replace(key, columns=columns))
            else:
                reason = "the table lacks one of its columns"
                self._left_out.append(left_out.foreign_key(self.table, key, reason))
        return tuple(keys)


def _is_query(inside: Tokens) -> bool:
    while inside.word() == "(":
        inside = inside.brackets()
    return inside.word() in ("SELECT", "WITH", "TABLE", "VALUES")


def _without_display_width(declared: ColumnType) -> ColumnType:
    """An integer's size, as in int(11), has no effect on the values that it can hold."""
    if declared.family is Family.INTEGER or (declared.name, declared.size) == ("year", 4):
        return replace(declared, size=None)
    return declared


def _read_names(tokens: Tokens) -> tuple[str, ...]:
    return tuple(item.name() for item in tokens.brackets().items())


def _free_name(column: str, taken: Container[str]) -> str:
    """The name that MySQL gives an index that has none."""
    name, number = column, 1
    while name.lower() in taken or name.lower() == PRIMARY.lower():
        number += 1
        name = f"{column}_{number}"
    return name
