"""From two sources to a change set."""

from collections.abc import Sequence

from sqlnorm.changes.comparison import Comparison, require_comparable
from sqlnorm.changes.header import Header
from sqlnorm.changes.writers import WRITERS
from sqlnorm.errors import UsageError
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job, Normalized, is_all_of
from sqlnorm.normalize.plan import columns_called
from sqlnorm.normalize.table import NormalTable
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source
from sqlnorm.text import named


def only_table(source: Source, read: Normalized) -> NormalTable:
    if len(read.tables) != 1:
        names = ", ".join(
            named(name) for name in [*(t.name for t in read.tables), *read.passed_over]
        )
        raise UsageError(f"choose one table of {source.name} with --table. It has: {names}.")
    return read.tables[0]


def _ignored(names: Sequence[str], table: NormalTable) -> tuple[str, ...]:
    found = columns_called(names, table.definition)
    for name in names:
        if name not in found or found[name] in table.definition.key:
            raise UsageError(f"--ignore-columns: {named(name)} is no column outside the key.")
    return tuple(found.values())


def _refuse_early(job: Job, old: Source, new: Source, ignore_columns: Sequence[str]) -> None:
    if old.can_be_reread and new.can_be_reread:
        job.look_ahead([old, new])
        peeks = [(source, job.peek(source)) for source in (old, new)]
        if all(is_all_of(source, peek) for source, peek in peeks):
            tables = [only_table(source, peek) for source, peek in peeks]
            _ignored(ignore_columns, tables[1])
            # A peek that stopped at the rows has not seen a key that is added after them,
            # nor whether a dead column holds data.
            if all(table.plan.sort_key and not table.plan.depends_on_rows for table in tables):
                require_comparable(*tables)


def compare_sources(
    job: Job,
    old_source: Source,
    new_source: Source,
    output: SingleOutput | None,
    old_values: bool = False,
    ignore_columns: Sequence[str] = (),
) -> tuple[Comparison, list[str]]:
    """Return the finished comparison, and notes on the sources."""
    _refuse_early(job, old_source, new_source, ignore_columns)
    needs = Needs(exact=bool(output and output.target.format.is_exact))
    with (
        job.read(old_source, needs, share=2) as old_read,
        job.read(new_source, needs, share=2) as new_read,
    ):
        job.require_all_met()
        old, new = only_table(old_source, old_read), only_table(new_source, new_read)
        require_comparable(old, new)
        zero_dates = old.description.had_zero_dates | new.description.had_zero_dates
        nullable = {c.name for table in (old, new) for c in table.definition.columns if c.nullable}
        header = Header(
            new.description,
            new_source.short_name,
            new.run.wiki,
            new.run.date,
            has_old_values=old_values,
            ignored_columns=_ignored(ignore_columns, new),
            blurred_columns=tuple(sorted(zero_dates & nullable)),
            widened_columns=_widened(old, new),
            has_blank_enum=old.tally.has_blank_enum or new.tally.has_blank_enum,
            is_complete=new.is_complete,
        )
        if needs.exact:
            header.require_same_types(f"a script for {new.source}")
        comparison = Comparison(old, new, header, needs.exact)
        if output:
            with output.opened(job.workers) as out:
                writer = WRITERS[output.target.format.name](header, out)
                for changes in comparison.changes(job):
                    writer.write(changes)
                writer.finish(comparison.header)
        else:
            for _ in comparison.changes(job):
                pass
        notes = old_read.notes + new_read.notes
        if _shape(old) != _shape(new):
            notes.append("MySQL types, defaults or indexes differ too; a database keeps its own")
        return comparison, notes


def _widened(old: NormalTable, new: NormalTable) -> tuple[str, ...]:
    pairs = zip(old.definition.columns, new.definition.columns, strict=True)
    return tuple(
        now.name
        for was, now in pairs
        if not (now.type.same_as(was.type) or now.type.widened_to(was.type))
    )


def _shape(table: NormalTable) -> object:
    definition = table.description.table
    return definition.columns, definition.indexes
