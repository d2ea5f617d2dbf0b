"""What one table becomes: its definition, its key, and each column's portable type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.findings import Finding
from sqlnorm.model import PRIMARY, Column, Index, IndexPart, Table
from sqlnorm.options import Options, as_list, comma_list
from sqlnorm.portable import Description, holds_mediawiki_time
from sqlnorm.schema.drift import Reconciliation
from sqlnorm.schema.references import References
from sqlnorm.text import named


@dataclass(frozen=True)
class Plan:
    dump: Table
    whole: Table  # Normalized, before --columns.
    description: Description
    findings: list[Finding]

    @classmethod
    def of(cls, description: Description) -> "Plan":
        """For a table that is normalized already."""
        return cls(description.table, description.table, description, [])

    @property
    def table(self) -> Table:
        return self.description.table

    @property
    def sort_key(self) -> tuple[str, ...]:
        return self.whole.key

    @property
    def as_text(self) -> frozenset[str]:
        return self.description.as_text

    def portable_type(self, column: Column) -> pa.DataType:
        return self.description.portable_type(column)


def columns_called(names: Collection[str], table: Table) -> dict[str, str]:
    """Which of these names, each COLUMN or TABLE.COLUMN, mean which column of this table."""
    found = {}
    for name in names:
        if column := table.find(name) or table.find(name.removeprefix(f"{table.name}.")):
            found[name] = column.name
    return found


def make_plan(
    dump: Table, references: References, options: Options, earlier: Description | None = None
) -> Plan:
    """`earlier` comes with a file that we wrote. Its choices stand unless others are asked for."""
    findings: list[Finding] = []
    if earlier and not (options.release or options.schema or options.extra_columns):
        description = earlier
    else:
        description, findings = _reconciled(dump, references, options, earlier)
    whole = _with_key(description.table, comma_list(options.key))
    as_text = description.as_text | set(columns_called(as_list(options.text), whole).values())
    table = _with_columns(whole, comma_list(options.columns))
    return Plan(dump, whole, replace(description, table=table, as_text=as_text), findings)


def describe_header(
    references: References, options: Options, name: str, columns: Sequence[str]
) -> Description | None:
    """For portable rows with only a header, if a reference knows their columns."""
    known = references.define(name, columns)
    if not known or not all(map(known.find, columns)):
        return None
    # The rows may lack the key, but then its index is gone and another may take its place.
    table = known.without(set(known.column_names) - {known[column].name for column in columns})
    as_they_are = Options(text=options.text, columns=columns, extra_columns="keep")
    return make_plan(table, references, as_they_are).description


def _reconciled(
    dump: Table, references: References, options: Options, earlier: Description | None
) -> tuple[Description, list[Finding]]:
    reference, is_mediawiki = references.choose(dump)
    settled = Reconciliation(dump, reference.table if reference else None, options.extra_columns)
    table, label = settled.table, reference.label if reference else None
    if earlier:
        return replace(earlier, table=table, reference=label), settled.findings
    if not table.charset:  # The server's own default might not hold the values.
        table = replace(table, charset="binary" if is_mediawiki else "utf8mb4")
    # A reference may widen a type, but the dump's own says whether the values are times.
    columns = {column.name: column for column in (*table.columns, *dump.columns)}
    times = {name for name, column in columns.items() if holds_mediawiki_time(column)}
    description = Description(table, label, is_mediawiki, frozenset(times if is_mediawiki else ()))
    return description, settled.findings


def _with_key(table: Table, names: list[str]) -> Table:
    if not names:
        return table
    found = columns_called(names, table)
    if missing := [name for name in names if name not in found]:
        raise UsageError(f"--key: {named(table.name)} has no column {named(missing[0])}.")
    key = list(dict.fromkeys(found.values()))
    return replace(
        table,
        columns=tuple(replace(c, nullable=c.nullable and c.name not in key) for c in table.columns),
        primary_key=Index(PRIMARY, tuple(map(IndexPart, key)), unique=True),
    )


def _with_columns(table: Table, names: list[str]) -> Table:
    """A table that has none of the columns stays whole."""
    chosen = list(dict.fromkeys(columns_called(names, table).values()))
    if not chosen:
        return table
    narrow = table.without(set(table.column_names) - set(chosen))
    leading = {index.columns[0] for index in (narrow.primary_key, *narrow.indexes) if index}
    columns = [table[name] for name in chosen]
    # MySQL counts only in a column that begins an index.
    columns = [replace(c, auto_increment=c.auto_increment and c.name in leading) for c in columns]
    return replace(narrow, columns=tuple(columns))
