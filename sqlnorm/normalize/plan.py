"""What one table becomes: its definition, its key, and each column's portable type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.model.description import Description
from sqlnorm.model.table import PRIMARY, Column, Index, IndexPart, Table
from sqlnorm.options import Shape
from sqlnorm.reports import Finding
from sqlnorm.schema.drift import DEAD_COLUMNS, Dead, DriftCheck
from sqlnorm.schema.recognition import has_time_type
from sqlnorm.schema.references import References


@dataclass(frozen=True)
class Plan:
    """How a source's table is normalized."""

    declared: Table
    full_table: Table  # Normalized, before --columns.
    description: Description
    findings: list[Finding]
    dead_columns: tuple[str, ...] = ()  # Dead columns, which go unless the rows have data in them.

    @classmethod
    def of(cls, description: Description) -> "Plan":
        """For a table that is normalized already."""
        return cls(description.table, description.table, description, [])

    @property
    def table(self) -> Table:
        return self.description.table

    @property
    def depends_on_rows(self) -> bool:
        """Whether reading the rows may still take columns away. It never adds one.

        That happens to a dead column with no data, and to a generated column with no values.
        """
        return bool(self.dead_columns) or any(column.generated for column in self.declared.columns)

    def without_dead_columns(self) -> "Plan":
        """The plan as it will be if no dead column holds data."""
        description = replace(self.description, table=self.table.without(self.dead_columns))
        whole = self.full_table.without(self.dead_columns)
        return replace(self, full_table=whole, description=description, dead_columns=())

    @property
    def sort_key(self) -> tuple[str, ...]:
        return self.full_table.key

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
    dump: Table,
    references: References,
    shape: Shape,
    columns: Sequence[str] = (),
    earlier: Description | None = None,
    in_use: Collection[str] | None = None,
) -> Plan:
    """`earlier` comes with a file that we wrote. Its choices stand unless others are asked for.

    `in_use` has the dead columns that hold data, and is None until all rows have been read.
    """
    if earlier and not (shape.release or shape.schema or shape.extra_columns):
        plan = Plan.of(earlier)
    else:
        plan = _reconciled(dump, references, shape, columns, earlier, in_use)
    whole = _with_key(plan.table, shape.key)
    as_text = plan.as_text | set(columns_called(shape.text, whole).values())
    table = _with_columns(whole, columns)
    description = replace(plan.description, table=table, as_text=as_text)
    return replace(plan, declared=dump, full_table=whole, description=description)


def _reconciled(
    dump: Table,
    references: References,
    shape: Shape,
    columns: Sequence[str],
    earlier: Description | None,
    in_use: Collection[str] | None,
) -> Plan:
    choice = references.choose(dump)
    reference = choice.reference
    dead = _dead_columns(dump, [*columns, *shape.key], in_use) if choice.is_mediawiki else {}
    settled = DriftCheck(dump, reference.table if reference else None, shape.extra_columns, dead)
    table, label = settled.table, reference.label if reference else None
    if earlier:
        description = replace(earlier, table=table, reference=label)
    else:
        if not table.charset:  # The server's own default might not hold the values.
            table = replace(table, charset="binary" if choice.is_mediawiki else "utf8mb4")
        # A reference may widen a type, but only a column that was 14 wide holds nothing but times.
        declared = {column.name: column for column in (*table.columns, *dump.columns)}.values()
        times = {c.name for c in declared if c.name.lower() in choice.times and has_time_type(c)}
        description = Description(table, label, choice.is_mediawiki, frozenset(times))
    return Plan(dump, table, description, settled.findings, tuple(settled.undecided))


def _dead_columns(
    dump: Table, chosen: Sequence[str], in_use: Collection[str] | None
) -> dict[str, Dead]:
    """What is known of each dead column. One that --columns or --key asks for is not dead."""
    asked = columns_called(chosen, dump).values()
    names = [n for n in dump.column_names if n.lower() in DEAD_COLUMNS and n not in asked]
    if in_use is None:
        return dict.fromkeys(names, Dead.UNREAD)
    return {name: Dead.IN_USE if name in in_use else Dead.EMPTY for name in names}


def _with_key(table: Table, names: Sequence[str]) -> Table:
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


def _with_columns(table: Table, names: Sequence[str]) -> Table:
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
