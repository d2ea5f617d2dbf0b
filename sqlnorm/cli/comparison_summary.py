"""The summary of `verify --against`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from sqlnorm.cli import printing
from sqlnorm.cli.tables import named_or_counted
from sqlnorm.messages import counted, listed
from sqlnorm.reports import RowDifference, TableComparison, VerifyReport


def comparison_summary(report: VerifyReport) -> Iterator[str]:
    """The verdict, the first rows that differ in each table, and notes."""
    rows = counted(sum(table.rows for table in report.tables), "row")
    verdict = "every value is equal"
    if report.problems:
        verdict = f"problems in {counted(len(report.problems), 'table')}"
    compared = f"{counted(len(report.tables), 'table')} with {rows}"
    yield printing.headline(
        f"Compared {compared} against {report.against}: {verdict}", report.seconds
    )
    for table in report.tables:
        yield from _differences(table)
    yield from printing.entries("note", _notes(report))


def _differences(table: TableComparison) -> Iterator[str]:
    if not table.first_rows:
        return
    rows = f"{counted(table.rows, 'row')} in the source and {table.database_rows:,} in the database"
    yield printing.entry("table", f"{table.found_as}: {rows}")
    if table.column_changes:
        changes = (
            f"{name} differs in {counted(n, 'row')}" for name, n in table.column_changes.items()
        )
        yield printing.entry("columns", ", ".join(changes))
    for row in table.first_rows:
        yield printing.entry(row.kind, _row(row), wrap=False)


def _row(row: RowDifference) -> str:
    if row.kind != "changed":
        return _values(row.key | row.source | row.database)
    changes = (
        f"{name} is {_value(row.database[name])}, not {_value(expected)}"
        for name, expected in row.source.items()
    )
    return f"{_values(row.key)}: {'; '.join(changes)}"


def _values(values: Mapping[str, str | None]) -> str:
    return ", ".join(f"{name}={_value(value)}" for name, value in values.items())


def _value(value: str | None) -> str:
    return "NULL" if value is None else f"'{value}'"


def _notes(report: VerifyReport) -> Iterator[str]:
    """What several tables share is said once."""
    tables_by_note: dict[str, list[str]] = defaultdict(list)
    for table in report.tables:
        notes = list(table.notes)
        if table.extra_columns:
            notes.append(f"the source has no values to compare for {listed(table.extra_columns)}")
        for note in notes:
            tables_by_note[note].append(table.name)
    for note, names in tables_by_note.items():
        yield f"{named_or_counted(names)}: {note}"
    for source in report.sources:
        yield from source.notes
