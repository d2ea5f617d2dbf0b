"""What one table becomes: its definition, its key, and each column's portable type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.model.description import Description
from sqlnorm.model.table import PRIMARY, Column, Index, IndexPart, Table
from sqlnorm.normalize.foreign_keys import with_keys_as_in_innodb
from sqlnorm.options import Shape
from sqlnorm.reports import Finding
from sqlnorm.schema.drift import DEAD_COLUMNS, Dead, DriftCheck
from sqlnorm.schema.recognition import bytes_columns, has_time_type
from sqlnorm.schema.references import References


@dataclass(frozen=True)
class Plan:
    """How a source's table is normalized."""

    declared: Table  # As the source defines it.
    full_table: Table  # Normalized, but before --columns.
    description: Description
    findings: list[Finding]
    dead_columns: tuple[str, ...] = ()  # They will be dropped unless the rows have data in them.
    nulls_bad_dates: bool = False  # Whether impossible dates become NULL.

    @classmethod
    def of(cls, description: Description) -> "Plan":
        """The plan for a table that is normalized already."""
        return cls(description.table, description.table, description, [])

    @property
    def table(self) -> Table:
        """The definition that the outputs get."""
        return self.description.table

    @property
    def sort_key(self) -> tuple[str, ...]:
        """The columns that the rows are sorted by, even if --columns leaves some out."""
        return self.full_table.key

    @property
    def as_text(self) -> frozenset[str]:
        """The columns that --text names."""
        return self.description.as_text

    @property
    def depends_on_rows(self) -> bool:
        """Whether reading the rows may still take columns away. It never adds one.

        That happens to a dead column with no data, and to a generated column with no values.
        """
        return bool(self.dead_columns) or any(column.generated for column in self.declared.columns)

    def without_dead_columns(self) -> "Plan":
        """The plan as it will be if no dead column holds data."""
        description = replace(self.description, table=self.table.without(self.dead_columns))
        full_table = self.full_table.without(self.dead_columns)
        return replace(self, full_table=full_table, description=description, dead_columns=())

    def portable_type(self, column: Column) -> pa.DataType:
        """A column's type in the portable form."""
        return self.description.portable_type(column)


def columns_called(names: Collection[str], table: Table) -> dict[str, str]:
    """Map each name, COLUMN or TABLE.COLUMN, to the column it means. Others are left out."""
    found = {}
    for name in names:
        if column := table.find(name) or table.find(name.removeprefix(f"{table.name}.")):
            found[name] = column.name
    return found


def make_plan(
    declared: Table,
    references: References,
    shape: Shape,
    columns: Sequence[str] = (),
    earlier: Description | None = None,
    dead_with_data: Collection[str] | None = None,
) -> Plan:
    """Plan the normalization of a table, keeping only `columns` if it has any of them.

    `earlier` comes with a file that sqlnorm wrote, and is kept unless the shape asks for another
    reference. `dead_with_data` has the dead columns that hold data, once all rows have been read.
    """
    if earlier and not (shape.release or shape.schema or shape.extra_columns):
        plan = Plan.of(earlier)
    else:
        plan = _reconciled(declared, references, shape, columns, earlier, dead_with_data)
    full_table = with_keys_as_in_innodb(_with_key(plan.table, shape.key))
    as_text = plan.as_text | set(columns_called(shape.text, full_table).values())
    table = _with_only(full_table, columns)
    booleans = plan.description.booleans
    if shape.booleans:
        booleans |= _flag_columns(declared, full_table)
    description = replace(
        plan.description, table=table, as_text=as_text, booleans=booleans - as_text
    )
    return replace(
        plan,
        declared=declared,
        full_table=full_table,
        description=description,
        nulls_bad_dates=shape.bad_dates == "null",
    )


def _reconciled(
    declared: Table,
    references: References,
    shape: Shape,
    columns: Sequence[str],
    earlier: Description | None,
    dead_with_data: Collection[str] | None,
) -> Plan:
    """The plan that comes from comparing a table with its reference."""
    choice = references.choose(declared)
    reference_table = choice.reference.table if choice.reference else None
    label = choice.reference.label if choice.reference else None
    dead = {}
    if choice.is_mediawiki:
        dead = _dead_columns(declared, [*columns, *shape.key], dead_with_data)
    drift = DriftCheck(declared, reference_table, shape.extra_columns, dead)
    table = drift.table
    if earlier:
        description = replace(earlier, table=table, reference=label)
    else:
        if not table.charset:  # The server's own default might not hold the values.
            table = replace(table, charset="binary" if choice.is_mediawiki else "utf8mb4")
        packed_times = _packed_times(declared, table, choice.times)
        as_bytes = bytes_columns(table) if choice.is_mediawiki else frozenset()
        description = Description(
            table, label, choice.is_mediawiki, packed_times, as_bytes=as_bytes
        )
    return Plan(declared, table, description, drift.findings, tuple(drift.undecided))


def _packed_times(declared: Table, table: Table, time_names: Collection[str]) -> frozenset[str]:
    """The string columns that hold MediaWiki's 14-digit times."""
    return frozenset(
        column.name
        for column in _with_own_types(declared, table)
        if column.name.lower() in time_names and has_time_type(column)
    )


def _flag_columns(declared: Table, table: Table) -> set[str]:
    """The columns that --booleans applies to."""
    columns = _with_own_types(declared, table)
    return {column.name for column in columns if column.type.is_flag and not column.auto_increment}


def _with_own_types(declared: Table, table: Table) -> list[Column]:
    """All columns, as the source has them if it does, since the reference may have widened them."""
    return list({column.name: column for column in (*table.columns, *declared.columns)}.values())


def _dead_columns(
    declared: Table, requested: Sequence[str], with_data: Collection[str] | None
) -> dict[str, Dead]:
    """What is known of each dead column. One that --columns or --key asks for is not dead."""
    wanted = columns_called(requested, declared).values()
    names = [
        name
        for name in declared.column_names
        if name.lower() in DEAD_COLUMNS and name not in wanted
    ]
    if with_data is None:
        return dict.fromkeys(names, Dead.UNREAD)
    return {name: Dead.IN_USE if name in with_data else Dead.EMPTY for name in names}


def _with_key(table: Table, names: Sequence[str]) -> Table:
    """The table with the primary key that --key names, if it names one."""
    if not names:
        return table
    found = columns_called(names, table)
    if missing := [name for name in names if name not in found]:
        raise UsageError(f"--key: {named(table.name)} has no column {named(missing[0])}.")
    key = list(dict.fromkeys(found.values()))
    columns = tuple(
        replace(column, nullable=False) if column.name in key else column
        for column in table.columns
    )
    primary_key = Index(PRIMARY, tuple(map(IndexPart, key)), unique=True)
    return replace(table, columns=columns, primary_key=primary_key)


def _with_only(table: Table, names: Sequence[str]) -> Table:
    """The table with only these columns, in this order. If it has none of them, it keeps all."""
    chosen = list(dict.fromkeys(columns_called(names, table).values()))
    if not chosen:
        return table
    narrow = table.without(set(table.column_names) - set(chosen))
    # MySQL allows AUTO_INCREMENT only on a column that begins an index.
    leading = {index.columns[0] for index in narrow.primary_key_and_indexes}
    columns = tuple(
        table[name] if name in leading else replace(table[name], auto_increment=False)
        for name in chosen
    )
    return replace(narrow, columns=columns, valueless=None)
