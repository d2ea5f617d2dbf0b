"""Reads two sources of a table, and writes the change set between them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from sqlnorm.changes.change_set import CHANGE_SET_FORMAT
from sqlnorm.changes.comparison import Comparison
from sqlnorm.changes.definitions import definition_notes, header_between, require_comparable
from sqlnorm.changes.deltas import text_column_of
from sqlnorm.changes.writers import open_change_writer
from sqlnorm.errors import UsageError
from sqlnorm.formats import Format
from sqlnorm.messages import named
from sqlnorm.model.database import Database
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.outcome import NormalizedSource
from sqlnorm.normalize.plan import Plan, columns_called
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import is_named_after_table, peek
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source


class Differences(NamedTuple):
    """What comparing two sources found."""

    comparison: Comparison
    notes: list[str]
    further: list[Comparison]  # For the other tables of two XML dumps.


def compare_sources(
    old_source: Source,
    new_source: Source,
    planner: Planner,
    workspace: Workspace,
    output: SingleOutput | None,
    old_values: bool = False,
    ignore_columns: Sequence[str] = (),
    *,
    further_output: Callable[[str], SingleOutput] | None = None,
    use_deltas: bool = True,
) -> Differences:
    """Compare two sources, and write the changes to `output` if there is one.

    Two XML dumps may have several tables. `further_output` gives the output for each after the
    first, by its name. Either all files appear, or none.
    """
    reader = SourceReader([old_source, new_source], planner, workspace)
    _validate_definitions(planner, old_source, new_source, ignore_columns)
    file_format = output.type.format if output else None
    for_mysql = file_format is not None and file_format.has_mysql_values
    keeps_whole_texts = file_format is not CHANGE_SET_FORMAT or old_values or ignore_columns
    forms = ValueForms(mysql=for_mysql)
    with (
        reader.read(old_source, forms, memory=workspace.memory // 2) as old_read,
        reader.read(new_source, forms, memory=workspace.memory // 2) as new_read,
        ExitStack() as files,
    ):
        pairs = _table_pairs(old_read, new_read)
        _require_columns(ignore_columns, [new for _, new in pairs])
        notes = old_read.notes + new_read.notes + _left_out_notes(pairs, old_read, new_read)
        outputs = [output] + [
            further_output(new.name) if further_output else None for _, new in pairs[1:]
        ]
        comparisons = []
        for (old, new), table_output in zip(pairs, outputs, strict=True):
            header = replace(
                header_between(old, new, new_source.short_name),
                has_old_values=old_values,
                ignored_columns=_ignored_columns(ignore_columns, new),
            )
            if use_deltas and not keeps_whole_texts:
                header = replace(header, text_column=text_column_of(new.description))
            if for_mysql:
                header.require_no_wider_types(f"a script for {new.source}")
            comparison = Comparison(old, new, header, for_mysql=for_mysql)
            if table_output:
                out = files.enter_context(table_output.opened(workspace.workers))
                write_changes(comparison, table_output.type.format, out, workspace)
            else:
                for _ in comparison.changes(workspace):  # Only the counts are wanted.
                    pass
            comparisons.append(comparison)
            notes += definition_notes(old, new)
        return Differences(comparisons[0], notes, comparisons[1:])


def write_changes(
    comparison: Comparison, file_format: Format, out: Output, workspace: Workspace
) -> None:
    """Run a comparison, and write its changes."""
    writer = open_change_writer(file_format, comparison.header, out, workspace.workers)
    for changes in comparison.changes(workspace):
        writer.write(changes)
    writer.finish(comparison.header)


def table_or_empty(read: NormalizedSource, name: str, plan: Plan) -> NormalizedTable:
    """One of an XML dump's tables. If the dump has no rows for it, it is made from `plan`."""
    for table in read.tables:
        if table.name == name:
            return table
    database = Database(None, read.source.origin, (plan.table,))
    is_complete = read.complete is not False
    return NormalizedTable(plan, read.source.name, database, is_complete=is_complete)


_TablePair = tuple[NormalizedTable, NormalizedTable]


def _table_pairs(old: NormalizedSource, new: NormalizedSource) -> list[_TablePair]:
    """The tables to compare: all of two XML dumps, and otherwise one."""
    of_xml = [read for read in (old, new) if read.source.possible_tables]
    plans = {}
    if len(of_xml) == 2:
        plans = {table.name: table.plan for table in (*old.tables, *new.tables)}
    elif of_xml and len(of_xml[0].tables) > 1:
        other = (new if of_xml[0] is old else old).only_table()
        if other.name in [table.name for table in of_xml[0].tables]:
            plans = {other.name: other.plan}
    if not plans:
        return [(old.only_table(), new.only_table())]
    return [
        (table_or_empty(old, name, plans[name]), table_or_empty(new, name, plans[name]))
        for name in of_xml[0].source.possible_tables or ()
        if name in plans
    ]


def _left_out_notes(pairs: Sequence[_TablePair], *reads: NormalizedSource) -> list[str]:
    compared = [table for pair in pairs for table in pair]
    return [
        f"{named(table.name)} of {table.source} was not compared: the other source lacks it"
        for read in reads
        for table in read.tables
        if table not in compared
    ]


def _validate_definitions(
    planner: Planner, old_source: Source, new_source: Source, ignore_columns: Sequence[str]
) -> None:
    """Fail before any rows are read, if a peek at the sources is enough to tell."""
    if not (old_source.can_be_reread and new_source.can_be_reread):
        return
    peeks = [peek(old_source, planner), peek(new_source, planner)]
    if not all(found.complete or is_named_after_table(found.source, found) for found in peeks):
        return  # More tables may follow.
    pairs = _table_pairs(*peeks)
    _require_columns(ignore_columns, [new for _, new in pairs])
    old, new = pairs[0]
    # A peek that stopped at the rows has not seen a key that is added after them,
    # nor whether a dead column holds data.
    if all(table.plan.sort_key and not table.plan.depends_on_rows for table in (old, new)):
        require_comparable(old, new)


def _require_columns(ignored: Sequence[str], tables: Sequence[NormalizedTable]) -> None:
    """Raise UsageError unless --ignore-columns names columns of these tables, outside the key."""
    for name in ignored:
        matches = [
            (table, column) for table in tables for column in _ignored_columns([name], table)
        ]
        if not matches:
            table_name = named(tables[0].name)
            raise UsageError(f"--ignore-columns: {table_name} has no column {named(name)}.")
        if any(column in table.definition.key for table, column in matches):
            raise UsageError(f"--ignore-columns: {named(name)} is in the key. Leave it out.")


def _ignored_columns(names: Sequence[str], table: NormalizedTable) -> tuple[str, ...]:
    """The columns that --ignore-columns names, as the table spells them."""
    return tuple(columns_called(names, table.definition).values())
