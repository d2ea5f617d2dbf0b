"""The closing summary, in words."""

import json
import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, TypeVar

import click

from sqlnorm.formats import FORMATS, FileName
from sqlnorm.messages import counted, format_size, listed, printable
from sqlnorm.reports import CacheReport, DiffReport, FileReport, Report, TableReport

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_COLOURS = {"fixed": "green", "drift": "yellow", "failed": "red"}
_LABEL_WIDTH = 10
_PART_NUMBER = re.compile(r"(?<=\.part-)\d+(?=-of-\d+\.[^/]*$)")


AnySummary = TypeVar("AnySummary", bound="DataclassInstance")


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
        click.echo(json.dumps(asdict(report), indent=2))
    elif not quiet:
        for line in in_words(report):
            click.echo(line, err=not is_data)


def hanging(start: str, text: str) -> str:
    """The text after a start that may be styled. On a terminal it is wrapped at words."""
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        return start + text
    taken = len(click.unstyle(start))
    wrapper = textwrap.TextWrapper(
        max(40, shutil.get_terminal_size().columns - 1),
        initial_indent=" " * taken,
        subsequent_indent=" " * _LABEL_WIDTH,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return start + wrapper.fill(text)[taken:]


def entry(label: str, text: str, *, wrap: bool = True) -> str:
    """An indented line with a label."""
    start = click.style(f"  {label}".ljust(_LABEL_WIDTH), fg=_COLOURS.get(label))
    return hanging(start, printable(text)) if wrap else start + printable(text)


def note(text: str) -> str:
    return hanging("note: ", printable(text))


def _about(table: str, text: str) -> str:
    return hanging(f"{click.style(printable(table), bold=True)}: ", text)


def heading(table: TableReport) -> str:
    facts = [] if table.rows is None else [counted(table.rows, "row")]
    facts.append(f"key {listed(table.key)}" if table.key else "no key")
    if reference := table.reference:
        facts.append(f"held to {'MediaWiki ' * reference[0].isdigit()}{printable(reference)}")
    name = f"{table.database}.{table.name}" if table.database else table.name
    return _about(name, ", ".join(facts))


def remarks(table: TableReport, drift_label: str) -> Iterator[str]:
    for finding in sorted(table.findings, key=lambda finding: not finding.drift):
        yield entry(drift_label if finding.drift else "note", finding.message)
    yield from (entry("note", text) for text in table.notes)


def _outcome(table: TableReport) -> Iterator[str]:
    # Nearly every dump has this finding, and it means something only to one who gets a script.
    if not any(FORMATS[file.format].is_script for file in table.files):
        table = replace(table, findings=[f for f in table.findings if f.kind != "no-column-list"])
    yield heading(table)
    yield from remarks(table, "fixed")
    for file in table.files:
        if file.path != "-":
            yield entry("wrote", f"{file.path} ({format_size(file.bytes)})")


def closing(report: Report) -> Iterator[str]:
    for source in report.sources:
        yield from map(note, source.notes)
    rows = sum(table.rows or 0 for table in report.tables)
    tables = f" in {len(report.tables):,} tables" * (len(report.tables) > 1)
    yield f"Done: {counted(rows, 'row')}{tables}, {report.seconds:.1f} s."


def conversion(report: Report) -> Iterator[str]:
    for table in report.tables:
        yield from _outcome(table)
    yield from closing(report)
    largest = max(report.tables, key=lambda table: table.rows or 0)
    files = {file.format: file for file in largest.files if file.path != "-"}
    for label, command in filter(None, map(_next_step, files.values())):
        yield entry(label, command, wrap=False)
    if "parquet" in files:
        path = files["parquet"].path
        every = _PART_NUMBER.sub("*", path)
        read = repr(path) if every == path else f"sorted(glob.glob({every!r}))"
        yield entry("pandas", f"pd.read_parquet({read})", wrap=False)
    elif any(file.path.endswith(".xz") for file in files.values()):
        yield entry("query", "DuckDB cannot read .xz: convert with --to parquet for it.")


def _next_step(file: FileReport) -> tuple[str, str] | None:
    pieces = _PART_NUMBER.split(f"./{file.path}" if file.path.startswith("-") else file.path)
    path, pattern = "*".join(map(shlex.quote, pieces)), "*".join(pieces)
    if file.format == "parquet":
        sql = "SELECT * FROM '{}' LIMIT 10".format(pattern.replace("'", "''"))
        is_plain = path == pattern
        return "query", f'duckdb -c "{sql}"' if is_plain else f"duckdb -c {shlex.quote(sql)}"
    if client := FORMATS[file.format].client:
        compression = FileName.parse(file.path).compression
        unpack = compression.unpack_command if compression else "cat" if pieces[1:] else None
        return "load", f"{unpack} {path} | {client} DB" if unpack else f"{client} DB < {path}"
    return None


def loading(report: Report) -> Iterator[str]:
    for name in report.skipped:
        yield _about(name, "skipped, as it holds this content already")
    for change in report.applied:
        counts = _change_counts(change.inserted, change.updated, change.deleted)
        yield _about(change.table, f"{counts}, from {printable(change.change_set)}")
    for table in report.tables:
        yield from _outcome(table)
    yield from map(note, filter(None, report.views.values()))
    for source in report.sources:
        yield from map(note, source.notes)
    place = f" in {report.into}" if report.into else ""
    yield f"Done{place}, {report.seconds:.1f} s."
    if views := [name for name, amiss in report.views.items() if not amiss or "joins" in amiss]:
        yield entry("views", ", ".join(sorted(views)))


def _change_counts(inserted: int, updated: int, deleted: int) -> str:
    return f"{inserted:,} inserted, {updated:,} updated, {deleted:,} deleted"


def difference(report: DiffReport) -> Iterator[str]:
    counts = _change_counts(report.inserted, report.updated, report.deleted)
    yield _about(report.table, f"{counts}; {counted(report.rows, 'row')} now")
    for column, count in report.column_changes.items():
        yield entry("changed", f"{column} in {counted(count, 'row')}")
    yield from (entry("note", text) for text in report.notes)
    if report.file:
        yield entry("wrote", f"{report.file.path} ({format_size(report.file.bytes)})")
    yield f"Done, {report.seconds:.1f} s."


def _end_of(path: str, taken: int) -> str:
    """On a terminal, as much of its end as the line has room for."""
    room = max(20, shutil.get_terminal_size().columns - taken)
    return f"…{path[1 - room :]}" if sys.stdout.isatty() and len(path) > room else path


def cache_contents(report: CacheReport) -> Iterator[str]:
    total = format_size(sum(held.bytes for held in report.entries))
    if report.was_cleared:
        yield f"Removed {total} from {printable(report.folder)}."
        return
    for held in report.entries:
        facts = f"{held.last_used}  {format_size(held.bytes):>8}  {held.kind:8}  "
        yield facts + _end_of(printable(held.name), len(facts))
    yield f"{total} of at most {format_size(report.limit)}, in {printable(report.folder)}."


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
        yield from map(note, source.notes)
        if source.complete:
            yield f"{source.name} is whole."
    drift = sum(finding.drift for table in report.tables for finding in table.findings)
    yield f"Conversion would fix {counted(drift, 'thing')}." if drift else "No drift."
