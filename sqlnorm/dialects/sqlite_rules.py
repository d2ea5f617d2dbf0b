"""A table's rules in SQLite: its checks, and the indexes that compare text as MySQL does."""

from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from sqlnorm.dialects import left_out, rules
from sqlnorm.dialects.common import quote_name, quote_text
from sqlnorm.dialects.rules import CheckRule, Limit, Naming
from sqlnorm.dialects.sqlite_text import folded, json_valid
from sqlnorm.left_out import LeftOut
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.description import Description
from sqlnorm.model.portable_text import portable_text
from sqlnorm.model.table import Check, Column, Index, IndexPart


@dataclass(frozen=True)
class FoldedIndex:
    """A unique index that ignores what MySQL's did: case, trailing spaces, or all but a prefix."""

    index: Index
    parts: str
    left_out: Naming


class SqliteRules:
    """The checks and folded indexes of one table."""

    def __init__(self, description: Description, *, is_wiki_table: bool) -> None:
        """A wiki's types only say how MediaWiki stores its values, so they give no rules."""
        self._description = description
        self._table = description.table
        self.checks: list[CheckRule] = []  # Those that the table declares.
        self.limits: dict[str, CheckRule] = {}  # The check for each column's type.
        self.indexes: list[FoldedIndex] = []
        self.left_out: list[LeftOut] = []  # As far as the definition shows.
        for check in self._table.with_valueless().checks:
            self._plan_check(check)
        if not is_wiki_table:
            for column in self._table.columns:
                self._plan_limit(column)
            for index in self._table.primary_key_and_indexes:
                if index.unique:
                    self._plan_index(index)

    @property
    def all_checks(self) -> list[CheckRule]:
        """The limits of the columns' types, and then the table's own checks."""
        return [*self.limits.values(), *self.checks]

    def _plan_check(self, check: Check) -> None:
        # These import sqlglot, which is slow, and most tables have no checks.
        from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
        from sqlnorm.dialects.expressions.sqlite import translate_check

        naming = partial(left_out.check, self._table, check)
        if not check.is_enforced:
            self.left_out.append(naming(rules.NOT_ENFORCED))
            return
        try:
            condition = translate_check(check.expression, self._description)
        except UnsupportedExpression as error:
            self.left_out.append(naming(str(error)))
        else:
            self.checks.append(CheckRule(rules.check_name(self._table, check), condition, naming))

    def _plan_limit(self, column: Column) -> None:
        if column.name in self._description.as_text:
            return
        portable = self._description.portable_type(column)
        if limit := _limit_of(quote_name(column.name), column.type, portable):
            name = f"{self._table.name}_{column.name}_{limit.noun}"
            naming = partial(left_out.column_rule, f"{limit.noun} check", self._table, column)
            self.limits[column.name] = CheckRule(name, limit.condition, naming)

    def _plan_index(self, index: Index) -> None:
        parts = [self._unique_part(part) for part in index.parts]
        if parts != list(map(quote_name, index.columns)):
            naming = partial(left_out.index, self._table, index)
            renamed = replace(index, name=f"{index.name}_folded")
            self.indexes.append(FoldedIndex(renamed, ", ".join(parts), naming))

    def _unique_part(self, part: IndexPart) -> str:
        column, sql = self._table[part.column], quote_name(part.column)
        if not column.type.is_string:
            return sql
        if part.prefix:
            sql = f"substr({sql}, 1, {part.prefix})"
        collation = rules.text_collation(column, self._description)
        return folded(sql, collation) if collation else sql


def _limit_of(name: str, declared: ColumnType, portable: pa.DataType) -> Limit | None:
    """The limit of a column's type. `name` is quoted."""
    if declared.family is Family.LABEL:
        return Limit("labels", _has_labels(name, declared))
    if rules.has_length_limit(declared):
        measured = f"CAST({name} AS BLOB)" if rules.is_length_in_bytes(declared, portable) else name
        return Limit("length", f"length({measured}) <= {declared.length}")
    if portable == pa.uint64():  # Its largest values are blobs, which are above all numbers.
        return Limit("range", f"{name} >= 0")
    if pa.types.is_integer(portable):
        return rules.integer_range(name, declared)
    if declared.name == "json":
        return Limit("syntax", json_valid(name))
    return rules.sign_limit(name, declared)


def _has_labels(name: str, declared: ColumnType) -> str:
    labels = list(map(portable_text, declared.members))
    if declared.name == "enum":
        return f"{name} IN ({', '.join(map(quote_text, labels))})"
    # A SET must have as many of the labels as it has members.
    found = " + ".join(
        f"(instr(',' || {name} || ',', {quote_text(f',{label},')}) > 0)" for label in labels
    )
    return f"{name} = '' OR {found} = length({name}) - length(replace({name}, ',', '')) + 1"
