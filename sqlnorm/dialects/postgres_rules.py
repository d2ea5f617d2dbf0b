"""A table's rules in Postgres: all that makes it refuse and compute what the MySQL table does.

Checks and unique indexes come after the rows. Their statements never fail because of those, since
a script cannot know what the server will find. Foreign keys are in postgres_keys.py.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import pyarrow as pa

from sqlnorm.dialects import left_out, rules
from sqlnorm.dialects.common import RowFacts
from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
from sqlnorm.dialects.expressions.postgres import Translator
from sqlnorm.dialects.postgres import PostgresTable, do_block, fit_name, quote_name, quote_text
from sqlnorm.dialects.postgres_functions import ON_UPDATE, Functions
from sqlnorm.dialects.postgres_keys import MARK
from sqlnorm.dialects.postgres_limits import limit_of
from sqlnorm.dialects.rules import CheckRule, Naming
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import named
from sqlnorm.model.description import Description, is_calendar
from sqlnorm.model.table import Column, Computed, ExpressionIndex, Index, IndexPart, Table

_INDEX_ROW_BYTES = 2400  # What a B-tree surely takes, beside the headers of a few parts.
_BROKEN = "integrity_constraint_violation OR data_exception"
# The table may have a constraint of the user's by that name, or lack a column or its type.
_UNFIT = "syntax_error_or_access_rule_violation"


@dataclass(frozen=True)
class IndexRule:
    """An index that a bare table does not have."""

    name: str
    unique: bool
    parts: str
    left_out: Naming
    beside: str | None  # The name of the plain index on the same columns.


class PostgresRules:
    """The rules of one table. The methods take its quoted name, like those of PostgresTable."""

    def __init__(
        self,
        description: Description,
        facts: RowFacts | None = None,
        schema: str | None = None,
        *,
        with_indexes: bool = True,
    ) -> None:
        """`schema` is where our functions go."""
        self._description = description
        self._facts = facts or RowFacts()
        self._functions = Functions(schema)
        self._prefix = f"{quote_name(schema)}." if schema else ""
        self._table = table = description.table.with_valueless()
        self._valueless = description.table.valueless_names
        whole = replace(description, table=replace(table, primary_key=None, indexes=()))
        self._ddl = PostgresTable(whole)
        self._translator = Translator(whole, self._ddl.columns, self._functions)
        self.left_out: list[LeftOut] = []  # As far as the definition shows.
        self.checks: list[CheckRule] = []
        self.indexes: list[IndexRule] = []
        self.generated: dict[str, Naming] = {}  # By the column's name in Postgres.
        self._clauses: dict[str, list[str]] = {name: [] for name in table.column_names}
        self._absent: set[str] = set()  # Valueless columns that Postgres cannot compute.
        self._stamped: list[Column] = []
        self._own_defaults: set[str] = set()  # Columns that do not get the bare table's default.

        for column in table.columns:
            self._plan_column(column)
        self._plan_checks()
        if with_indexes:
            self._plan_indexes()
        for special in table.special_indexes:
            reason = f"Postgres has no {special.kind} indexes"
            self.left_out.append(left_out.index(table, special, reason))
        for key in table.foreign_keys[len(description.table.foreign_keys) :]:
            self.left_out.append(left_out.foreign_key(table, key, rules.USES_VALUELESS))

    def _quoted(self, column: str) -> str:
        return quote_name(self._ddl.columns[column])

    def _naming(self, kind: str, column: Column) -> Naming:
        return partial(left_out.column_rule, kind, self._table, column)

    @contextmanager
    def _or_left_out(self, naming: Naming) -> Iterator[None]:
        try:
            yield
        except UnsupportedExpression as error:
            self.left_out.append(naming(str(error)))

    def _plan_column(self, column: Column) -> None:
        portable = self._description.portable_type(column)
        if column.generation:
            self._plan_generation(column, column.generation.expression)
        if column.name in self._absent:
            return
        if column.default_expression:
            with self._or_left_out(partial(left_out.default, self._table, column)):
                default = self._translator.default(column, column.default_expression)
                self._clauses[column.name].append(f"DEFAULT ({default})")
        if column.now_on_update and pa.types.is_timestamp(portable):
            self._stamped.append(column)
        elif column.now_on_update:
            self.left_out.append(self._naming("ON UPDATE", column)("the column is loaded as text"))
        if column.srid is not None:
            self.left_out.append(self._naming("SRID", column)("geometries are loaded as bytes"))
        # A wiki's types say how MediaWiki stores its values, and checking them would slow the load.
        if self._facts.is_wiki_table:
            return
        has_seconds = pa.types.is_timestamp(portable) or pa.types.is_duration(portable)
        if column.default is Computed.NOW and has_seconds:
            self._plan_current_time(column)
        if is_calendar(portable) and not column.nullable:
            self._plan_not_null(column)
        if column.name in self._description.as_text:
            return
        if limit := limit_of(self._quoted(column.name), column.type, portable, self._functions):
            name = f"{self._table.name}_{column.name}_{limit.noun}"
            self._add_check(name, limit.condition, self._naming(f"{limit.noun} check", column))

    def _plan_current_time(self, column: Column) -> None:
        """The default is the statement's time, cut to the column's precision."""
        now = f"date_trunc({_time_unit(column)}, statement_timestamp())"
        if column.type.name == "time":
            now += "::time"
        self._clauses[column.name].append(f"DEFAULT {now}")
        self._own_defaults.add(column.name)

    def _plan_generation(self, column: Column, expression: str) -> None:
        naming = partial(left_out.generation, self._table, column)
        if column.name in self._valueless:
            self._absent.add(column.name)
        with self._or_left_out(naming):
            sql = self._translator.generation(column, expression, self._ddl.type_of(column))
            self._clauses[column.name].append(f"GENERATED ALWAYS AS ({sql}) STORED")
            self.generated[self._ddl.columns[column.name]] = naming
            self._absent.discard(column.name)

    def _plan_not_null(self, column: Column) -> None:
        if column.name in self._description.table.key:  # The bare table has it.
            return
        naming = self._naming("NOT NULL", column)
        if column.name in self._description.had_zero_dates:
            self.left_out.append(naming("its zero dates became NULL"))
        elif self._facts.has_zero_default(column):
            self.left_out.append(naming("its default is a zero date, which becomes NULL"))
        else:
            self._clauses[column.name].append("NOT NULL")

    def _plan_checks(self) -> None:
        for check in self._table.checks:
            naming = partial(left_out.check, self._table, check)
            if not check.is_enforced:
                self.left_out.append(naming(rules.NOT_ENFORCED))
                continue
            name = rules.check_name(self._table, check)
            with self._or_left_out(naming):
                self._add_check(name, self._translator.check(check.expression), naming)

    def _add_check(self, wanted: str, condition: str, naming: Naming) -> None:
        taken = {check.name for check in self.checks}
        names = (fit_name(f"{wanted}{number or ''}") for number in count())
        name = next(name for name in names if name not in taken)
        self.checks.append(CheckRule(name, condition, naming))

    def _plan_indexes(self) -> None:
        table, bare = self._table, self._description.table
        for index in table.primary_key_and_indexes:
            is_in_bare_table = index == bare.primary_key or index in bare.indexes
            plain = ", ".join(self._quoted(name) for name in index.columns)
            if not is_in_bare_table:
                self._add_index(index, "", plain)
            if not index.unique or self._facts.is_wiki_table:
                continue
            parts = ", ".join(self._unique_part(part, index) for part in index.parts)
            if parts != plain:
                self._add_index(index, "_folded", parts)
        for on_expressions in table.expression_indexes:
            with self._or_left_out(partial(left_out.index, table, on_expressions)):
                parts = ", ".join(
                    self._unique_part(part, on_expressions)
                    if isinstance(part, IndexPart)
                    else self._translator.index_part(part.expression)
                    for part in on_expressions.parts
                )
                self._add_index(on_expressions, "", parts)

    def _add_index(self, index: Index | ExpressionIndex, suffix: str, parts: str) -> None:
        naming = partial(left_out.index, self._table, index)
        if absent := self._absent.intersection(index.columns):
            if not suffix:
                self.left_out.append(naming(f"it uses {named(min(absent))}, which is left out"))
            return
        plain_name = f"{self._table.name}__{index.name}"
        beside = fit_name(plain_name) if suffix else None
        self.indexes.append(
            IndexRule(fit_name(plain_name + suffix), index.unique, parts, naming, beside)
        )

    def _unique_part(self, part: IndexPart, index: Index | ExpressionIndex) -> str:
        """SQL for values that are equal where MySQL's unique index holds them equal."""
        column, sql = self._table[part.column], self._quoted(part.column)
        if not column.type.is_string:
            return sql
        if part.prefix:
            sql = f"substr({sql}, 1, {part.prefix})"
        if collation := rules.text_collation(column, self._description):
            sql = self._functions.folded(sql, collation)
        return f"md5({sql})" if _most_bytes(index, self._table) > _INDEX_ROW_BYTES else sql

    @property
    def plain_conditions(self) -> dict[str, str]:
        """The condition of each check that needs none of our functions, by its name."""
        return {
            check.name: check.condition
            for check in self.checks
            if not self._functions.create_for([check.condition])
        }

    def create(self, table: str, *, if_missing: bool = False, with_key: bool = False) -> list[str]:
        """CREATE TABLE, with the functions that it needs and with its comments."""
        bare = self._description.table
        columns = tuple(
            replace(each, default=None) if each.name in self._own_defaults else each
            for each in self._table.columns
            if each.name not in self._absent
        )
        description = replace(self._description, table=replace(bare, columns=columns))
        ddl = PostgresTable(description, self._facts, with_indexes=False)
        create = ddl.create(table, if_missing=if_missing, with_key=with_key, clauses=self._clauses)
        statements = [*self._functions.create_for([create]), create]
        if bare.comment:
            statements.append(f"COMMENT ON TABLE {table} IS {quote_text(bare.comment)}")
        for column in columns:
            if column.comment:
                name = f"{table}.{self._quoted(column.name)}"
                statements.append(f"COMMENT ON COLUMN {name} IS {quote_text(column.comment)}")
        return statements

    def add(self, table: str, indexes: Mapping[str, IndexRule]) -> list[str]:
        """The statements for a table that has its rows. `indexes` has each one's name for now."""
        statements = [self._add_checks(table)] if self.checks else []
        statements += [self._create_index(table, name, each) for name, each in indexes.items()]
        statements += self._create_triggers(table)
        return [*self._functions.create_for(statements), *statements]

    def _add_checks(self, table: str) -> str:
        """One statement adds them all, in one pass over the rows. If it fails, each is tried."""
        clauses = {
            check: f"ADD CONSTRAINT {quote_name(check.name)} CHECK ({check.condition})"
            for check in self.checks
        }
        lines = ["BEGIN", f"  ALTER TABLE {table}", "    " + ",\n    ".join(clauses.values()) + ";"]
        lines += [f"  {_mark_check(table, check.name)};" for check in self.checks]
        lines.append(f"EXCEPTION WHEN {_BROKEN} OR {_UNFIT} THEN")
        for check, clause in clauses.items():
            lines += [
                f"  BEGIN ALTER TABLE {table} {clause} NOT VALID;",
                f"    {_mark_check(table, check.name)};",
                f"    {_validate_check(table, check.name)};",
                f"  EXCEPTION WHEN {_BROKEN} OR {_UNFIT} THEN {_warn_left_out(check.name)} END;",
            ]
        return do_block("\n".join([*lines, "END"]))

    def _create_index(self, table: str, name: str, index: IndexRule) -> str:
        kind = "UNIQUE INDEX" if index.unique else "INDEX"
        return do_block(f"""BEGIN
  CREATE {kind} {quote_name(name)} ON {table} ({index.parts});
  COMMENT ON INDEX {self._prefix}{quote_name(name)} IS '{MARK}';
EXCEPTION WHEN {_BROKEN} OR {_UNFIT} OR program_limit_exceeded THEN {_warn_left_out(index.name)}
END""")

    def _create_triggers(self, table: str) -> list[str]:
        """Triggers fire in the order of their names, so the one that stamps comes last."""
        if not self._stamped:
            return []
        triggers = [
            (f"_{number}", f" OF {self._quoted(column.name)}", "'assigned'")
            for number, column in enumerate(self._stamped, 1)
        ]
        units = ", ".join(map(_time_unit, self._stamped))
        triggers.append(("_stamp", "", f"'stamp', {units}"))
        return [
            f"CREATE TRIGGER {ON_UPDATE.name}{suffix} BEFORE UPDATE{of_column} ON {table} "
            f"FOR EACH ROW EXECUTE FUNCTION {self._functions.call(ON_UPDATE, argument)}"
            for suffix, of_column, argument in triggers
        ]


def _time_unit(column: Column) -> str:
    """The finest unit of date_trunc that a column of times has room for, as a literal."""
    digits = column.type.size or 0
    if digits < 3:
        return "'second'"
    return "'millisecond'" if digits < 6 else "'microsecond'"


def _most_bytes(index: Index | ExpressionIndex, table: Table) -> int:
    """How long the strings in one entry of an index can be, in UTF-8."""
    total = 0
    for part in index.parts:
        if isinstance(part, IndexPart) and (declared := table[part.column].type).is_string:
            length = part.prefix or declared.length
            total += length * 4 if declared.has_charset else length
    return total


def _warn_left_out(name: str) -> str:
    return f"RAISE WARNING '% is left out: %', {quote_text(name)}, SQLERRM;"


def _mark_check(table: str, name: str) -> str:
    """The statement that marks a constraint as ours."""
    return f"COMMENT ON CONSTRAINT {quote_name(name)} ON {table} IS '{MARK}'"


def _validate_check(table: str, name: str) -> str:
    """PL/pgSQL that validates a constraint, or warns that it stays NOT VALID."""
    return (
        f"BEGIN ALTER TABLE {table} VALIDATE CONSTRAINT {quote_name(name)}; "
        f"EXCEPTION WHEN {_BROKEN} THEN "
        f"RAISE WARNING '% is NOT VALID: %', {quote_text(name)}, SQLERRM; END"
    )
