"""The closing summary, in words."""

import json
import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

import click

from sqlnorm.report import CacheReport, DiffReport, FileReport, Report, TableReport
from sqlnorm.text import counted, in_bytes, listed, printable

_UNPACK = {"xz": "xz -dc", "gz": "gzip -dc", "zst": "zstd -dc"}
_COLOURS = {"fixed": "green", "drift": "yellow", "failed": "red"}
_LABEL_WIDTH = 10


class Summary(Protocol):
    def as_dict(self) -> dict[str, Any]: ...


AnySummary = TypeVar("AnySummary", bound=Summary)


def show(
    report: AnySummary,
    in_words: Callable[[AnySummary], Iterable[str]],
    as_json: bool,
    quiet: bool,
    *,
    is_data: bool = False,
) -> None:
    """A summary goes to stderr, unless it is what the command is for."""
    if as_json:
        click.echo(json.dumps(report.as_dict(), indent=2))
    elif not quiet:
        for line in in_words(report):
            click.echo(line, err=not is_data)


def entry(label: str, text: str, *, wrap: bool = True) -> str:
    """An indented line with a label. On a terminal it is wrapped at words."""
    lines = [printable(text)]
    if wrap and sys.stderr.isatty() and sys.stdout.isatty():
        width = max(30, shutil.get_terminal_size().columns - _LABEL_WIDTH - 1)
        lines = textwrap.wrap(lines[0], width, break_long_words=False, break_on_hyphens=False)
    start = click.style(f"  {label}".ljust(_LABEL_WIDTH), fg=_COLOURS.get(label))
    return start + ("\n" + " " * _LABEL_WIDTH).join(lines)


def _bold(name: str) -> str:
    return click.style(printable(name), bold=True)


def heading(table: TableReport) -> str:
    facts = [] if table.rows is None else [counted(table.rows, "row")]
    facts.append(f"key {listed(table.key)}" if table.key else "no key")
    if reference := table.reference:
        facts.append(f"held to {'MediaWiki ' * reference[0].isdigit()}{printable(reference)}")
    name = f"{table.database}.{table.name}" if table.database else table.name
    return f"{_bold(name)}: {', '.join(facts)}"


def remarks(table: TableReport, drift_label: str) -> Iterator[str]:
    for finding in sorted(table.findings, key=lambda finding: not finding.drift):
        yield entry(drift_label if finding.drift else "note", finding.message)
    for note in table.notes:
        yield entry("note", note)


def closing(report: Report) -> Iterator[str]:
    for source in report.sources:
        for note in source.notes:
            yield f"note: {printable(note)}"
    rows = sum(table.rows or 0 for table in report.tables)
    tables = f" in {len(report.tables):,} tables" * (len(report.tables) > 1)
    yield f"Done: {counted(rows, 'row')}{tables}, {report.seconds:.1f} s."


def conversion(report: Report) -> Iterator[str]:
    for table in report.tables:
        yield heading(table)
        yield from remarks(table, "fixed")
        for file in table.files:
            if file.path != "-":
                yield entry("wrote", f"{file.path} ({in_bytes(file.bytes)})")
    yield from closing(report)
    files = {file.format: file for file in report.tables[0].files if file.path != "-"}
    for label, command in filter(None, map(_next_step, files.values())):
        yield entry(label, command, wrap=False)
    if files and "parquet" not in files and any(f.path.endswith(".xz") for f in files.values()):
        yield entry("query", "DuckDB cannot read .xz: convert with --to parquet for it.")


def _next_step(file: FileReport) -> tuple[str, str] | None:
    path = shlex.quote(f"./{file.path}" if file.path.startswith("-") else file.path)
    if file.format == "parquet":
        sql = "SELECT * FROM '{}' LIMIT 10".format(file.path.replace("'", "''"))
        is_plain = path == file.path
        return "query", f'duckdb -c "{sql}"' if is_plain else f"duckdb -c {shlex.quote(sql)}"
    if client := {"postgres": "psql", "mysql": "mysql"}.get(file.format):
        unpack = _UNPACK.get(file.path.rpartition(".")[2])
        return "load", f"{unpack} {path} | {client} DB" if unpack else f"{client} DB < {path}"
    return None


def loading(report: Report) -> Iterator[str]:
    for name in report.skipped:
        yield f"{_bold(name)}: skipped, as it holds this content already"
    for change in report.applied:
        counts = _change_counts(change.inserted, change.updated, change.deleted)
        yield f"{_bold(change.table)}: {counts}, from {change.change_set}"
    for table in report.tables:
        yield heading(table)
        yield from remarks(table, "fixed")
        for file in table.files:
            if file.path != "-":
                yield entry("wrote", f"{file.path} ({in_bytes(file.bytes)})")
    for note in [
        *filter(None, report.views.values()),
        *(n for s in report.sources for n in s.notes),
    ]:
        yield f"note: {printable(note)}"
    place = f" in {report.into}" if report.into else ""
    yield f"Done{place}, {report.seconds:.1f} s."
    if views := [name for name, note in report.views.items() if not note or "joins" in note]:
        yield entry("views", ", ".join(views))


def _change_counts(inserted: int, updated: int, deleted: int) -> str:
    return f"{inserted:,} inserted, {updated:,} updated, {deleted:,} deleted"


def difference(report: DiffReport) -> Iterator[str]:
    counts = _change_counts(report.inserted, report.updated, report.deleted)
    yield f"{_bold(report.table)}: {counts}; {counted(report.rows, 'row')} now"
    for column, count in report.column_changes.items():
        yield entry("changed", f"{column} in {counted(count, 'row')}")
    for note in report.notes:
        yield entry("note", note)
    if report.file:
        yield entry("wrote", f"{report.file.path} ({in_bytes(report.file.bytes)})")
    yield f"Done, {report.seconds:.1f} s."


def cache_contents(report: CacheReport) -> Iterator[str]:
    total = in_bytes(sum(held.bytes for held in report.entries))
    if report.was_cleared:
        yield f"Removed {total} from {printable(report.folder)}."
        return
    for held in report.entries:
        yield f"{held.last_used}  {in_bytes(held.bytes):>8}  {held.kind:8}  {printable(held.name)}"
    yield f"{total} of at most {in_bytes(report.limit)}, in {printable(report.folder)}."


def inspection(report: Report) -> Iterator[str]:
    for table in report.tables:
        yield heading(table)
        if table.rows is None:
            width = max(len(printable(column.name)) for column in table.columns)
            for column in table.columns:
                name, nullity = printable(column.name), "" if column.nullable else " NOT NULL"
                yield entry("column", f"{name:{width}}  {column.type}{nullity}", wrap=False)
        yield from remarks(table, "drift")
        if table.keys_unique:
            yield entry("ok", "every key is unique")
    for source in report.sources:
        for note in source.notes:
            yield f"note: {printable(note)}"
        if source.complete:
            yield f"{source.name} is whole."
    drift = sum(finding.drift for table in report.tables for finding in table.findings)
    yield f"Conversion would fix {counted(drift, 'thing')}." if drift else "No drift."
