"""Reads two sources of a table, and writes the change set between them."""

from collections.abc import Sequence

from sqlnorm.changes.comparison import Comparison, require_comparable
from sqlnorm.changes.header import ChangeSetHeader
from sqlnorm.changes.writers import open_change_writer
from sqlnorm.errors import UsageError
from sqlnorm.messages import named
from sqlnorm.normalize.collector import ValueForms
from sqlnorm.normalize.plan import columns_called
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.survey import is_named_after_table, peek
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source


def compare_sources(
    old_source: Source,
    new_source: Source,
    planner: Planner,
    workspace: Workspace,
    output: SingleOutput | None,
    old_values: bool = False,
    ignore_columns: Sequence[str] = (),
) -> tuple[Comparison, list[str]]:
    """Compare two sources, and write the changes to `output` if there is one.

    Returns the finished comparison, and notes on the sources.
    """
    reader = SourceReader([old_source, new_source], planner, workspace)
    _validate_definitions(planner, old_source, new_source, ignore_columns)
    for_mysql = output is not None and output.type.format.has_mysql_values
    forms = ValueForms(mysql=for_mysql)
    with (
        reader.read(old_source, forms, memory=workspace.memory // 2) as old_read,
        reader.read(new_source, forms, memory=workspace.memory // 2) as new_read,
    ):
        old, new = old_read.only_table(), new_read.only_table()
        require_comparable(old, new)
        header = ChangeSetHeader(
            description=new.description,
            source=new_source.short_name,
            wiki=new.database.origin.wiki,
            date=new.database.origin.date,
            has_old_values=old_values,
            ignored_columns=_ignored_columns(ignore_columns, new),
            zero_date_columns=_zero_date_columns(old, new),
            widened_columns=_widened_columns(old, new),
            has_blank_enum=old.stats.has_blank_enum or new.stats.has_blank_enum,
            is_complete=new.is_complete,
        )
        if for_mysql:
            header.require_no_wider_types(f"a script for {new.source}")
        comparison = Comparison(old, new, header, for_mysql=for_mysql)
        if output:
            _write_changes(comparison, output, workspace)
        else:
            for _ in comparison.changes(workspace):  # Only the counts are wanted.
                pass
        return comparison, old_read.notes + new_read.notes + _definition_notes(old, new)


def _write_changes(comparison: Comparison, output: SingleOutput, workspace: Workspace) -> None:
    with output.opened(workspace.workers) as out:
        writer = open_change_writer(output.type.format, comparison.header, out)
        for changes in comparison.changes(workspace):
            writer.write(changes)
        writer.finish(comparison.header)


def _validate_definitions(
    planner: Planner, old_source: Source, new_source: Source, ignore_columns: Sequence[str]
) -> None:
    """Fail before any rows are read, if a peek at the sources is enough to tell."""
    if not (old_source.can_be_reread and new_source.can_be_reread):
        return
    peeks = [peek(old_source, planner), peek(new_source, planner)]
    if not all(found.complete or is_named_after_table(found.source, found) for found in peeks):
        return  # More tables may follow.
    old, new = (found.only_table() for found in peeks)
    _ignored_columns(ignore_columns, new)
    # A peek that stopped at the rows has not seen a key that is added after them,
    # nor whether a dead column holds data.
    if all(table.plan.sort_key and not table.plan.depends_on_rows for table in (old, new)):
        require_comparable(old, new)


def _ignored_columns(names: Sequence[str], table: NormalizedTable) -> tuple[str, ...]:
    """The columns that --ignore-columns names, as the table spells them."""
    found = columns_called(names, table.definition)
    for name in names:
        if name not in found:
            raise UsageError(f"--ignore-columns: {named(table.name)} has no column {named(name)}.")
        if found[name] in table.definition.key:
            raise UsageError(f"--ignore-columns: {named(name)} is in the key. Leave it out.")
    return tuple(found.values())


def _zero_date_columns(old: NormalizedTable, new: NormalizedTable) -> tuple[str, ...]:
    """The columns in which a NULL may be a real NULL or a zero date."""
    with_zero_dates = old.description.had_zero_dates | new.description.had_zero_dates
    columns = (*old.definition.columns, *new.definition.columns)
    nullable = {column.name for column in columns if column.nullable}
    return tuple(sorted(with_zero_dates & nullable))


def _widened_columns(old: NormalizedTable, new: NormalizedTable) -> tuple[str, ...]:
    """The columns whose old MySQL type cannot hold every value of the new type."""
    widened = []
    for before, after in zip(old.definition.columns, new.definition.columns, strict=True):
        if not after.type.same_as(before.type) and not after.type.widened_to(before.type):
            widened.append(after.name)
    return tuple(widened)


def _definition_notes(old: NormalizedTable, new: NormalizedTable) -> list[str]:
    before, after = old.description.table, new.description.table
    if before.columns == after.columns and before.indexes == after.indexes:
        return []
    return ["MySQL types, defaults or indexes differ too; applying the changes does not alter them"]
