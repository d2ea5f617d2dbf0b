"""From two sources to a change set."""

from collections.abc import Sequence

from sqlnorm.changes.comparison import Comparison, require_comparable
from sqlnorm.changes.header import Header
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


def _ignored(names: Sequence[str], table: NormalizedTable) -> tuple[str, ...]:
    found = columns_called(names, table.definition)
    for name in names:
        if name not in found or found[name] in table.definition.key:
            raise UsageError(f"--ignore-columns: {named(name)} is no column outside the key.")
    return tuple(found.values())


def _refuse_early(
    planner: Planner, old: Source, new: Source, ignore_columns: Sequence[str]
) -> None:
    if old.can_be_reread and new.can_be_reread:
        peeks = [peek(source, planner) for source in (old, new)]
        if all(found.complete or is_named_after_table(found.source, found) for found in peeks):
            tables = [found.only_table() for found in peeks]
            _ignored(ignore_columns, tables[1])
            # A peek that stopped at the rows has not seen a key that is added after them,
            # nor whether a dead column holds data.
            if all(table.plan.sort_key and not table.plan.depends_on_rows for table in tables):
                require_comparable(*tables)


def compare_sources(
    old_source: Source,
    new_source: Source,
    planner: Planner,
    workspace: Workspace,
    output: SingleOutput | None,
    old_values: bool = False,
    ignore_columns: Sequence[str] = (),
) -> tuple[Comparison, list[str]]:
    """Return the finished comparison, and notes on the sources."""
    reader = SourceReader([old_source, new_source], planner, workspace)
    _refuse_early(planner, old_source, new_source, ignore_columns)
    forms = ValueForms(mysql=bool(output and output.type.format.has_mysql_values))
    with (
        reader.read(old_source, forms, memory=workspace.memory // 2) as old_read,
        reader.read(new_source, forms, memory=workspace.memory // 2) as new_read,
    ):
        old, new = old_read.only_table(), new_read.only_table()
        require_comparable(old, new)
        zero_dates = old.description.had_zero_dates | new.description.had_zero_dates
        nullable = {c.name for table in (old, new) for c in table.definition.columns if c.nullable}
        header = Header(
            new.description,
            new_source.short_name,
            new.database.origin.wiki,
            new.database.origin.date,
            has_old_values=old_values,
            ignored_columns=_ignored(ignore_columns, new),
            blurred_columns=tuple(sorted(zero_dates & nullable)),
            widened_columns=_widened(old, new),
            has_blank_enum=old.stats.has_blank_enum or new.stats.has_blank_enum,
            is_complete=new.is_complete,
        )
        if forms.mysql:
            header.require_same_types(f"a script for {new.source}")
        comparison = Comparison(old, new, header, forms.mysql)
        if output:
            with output.opened(workspace.workers) as out:
                writer = open_change_writer(output.type.format, header, out)
                for changes in comparison.changes(workspace):
                    writer.write(changes)
                writer.finish(comparison.header)
        else:
            for _ in comparison.changes(workspace):
                pass
        notes = old_read.notes + new_read.notes
        if _shape(old) != _shape(new):
            notes.append("MySQL types, defaults or indexes differ too; a database keeps its own")
        return comparison, notes


def _widened(old: NormalizedTable, new: NormalizedTable) -> tuple[str, ...]:
    pairs = zip(old.definition.columns, new.definition.columns, strict=True)
    return tuple(
        now.name
        for was, now in pairs
        if not (now.type.same_as(was.type) or now.type.widened_to(was.type))
    )


def _shape(table: NormalizedTable) -> object:
    definition = table.description.table
    return definition.columns, definition.indexes
