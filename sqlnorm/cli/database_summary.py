"""What the summaries of `load`, `apply` and `sync` have in common."""

from collections.abc import Iterator

from sqlnorm.cli import printing, tables
from sqlnorm.reports import Report


def database_changes(report: Report, schema_file: str | None = None) -> Iterator[str]:
    """What was done in a database, after the headline. `schema_file` is the value of --schema."""
    if report.skipped:
        skipped = tables.named_or_counted(report.skipped)
        yield printing.entry("skipped", f"{skipped}: the database already has this content")
    yield from applied_changes(report)
    yield from tables.source_notes(report)
    yield from tables.references(report.tables, schema_file)
    yield from tables.changes_and_notes(report.tables)
    yield from printing.entries("note", (note for note in report.views.values() if note))
    yield from tables.short_table_list(report.tables)
    if report.working_views:
        yield printing.entry("views", ", ".join(sorted(report.working_views)))


def applied_changes(report: Report) -> Iterator[str]:
    """A line for each change set that was applied."""
    for change in report.applied:
        counts = change_counts(change.inserted, change.updated, change.deleted)
        yield printing.entry("applied", f"{change.table}: {counts}, from {change.change_set}")


def change_counts(inserted: int, updated: int, deleted: int) -> str:
    """The numbers of changed rows, in words."""
    return f"{inserted:,} inserted, {updated:,} updated, {deleted:,} deleted"
