"""`sqlnorm show`."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.cli.rows import row_lines
from sqlnorm.formats import FileName
from sqlnorm.messages import counted, format_size, listed

if TYPE_CHECKING:
    from sqlnorm.querying.overview import Overview, TableOverview

_UNKNOWN = "?"


@click.command(cls=SectionedCommand)
@options.sources
@click.option(
    "--rows",
    type=int,
    metavar="N",
    help="Show each table's columns and its first N rows.  [default: 5 with --table]",
)
@options.reading
@options.summary
def show(sources: tuple[str, ...], as_json: bool, quiet: bool, **keywords: Any) -> None:
    """List the tables in dumps, or show a table's first rows.

    The list gives each table's number of rows, size and key. With --table or --rows, you get the
    columns and the first rows instead. Of a large file with one table, only the start is read, so
    its rows are not counted.

    \b
    Examples:
      sqlnorm show dumps/
      sqlnorm show enwiki-20260101-page.sql.gz --table page
    """
    with progress_bars(quiet) as progress:
        overview = sqlnorm.show(*sources, progress=progress, **keywords)
    in_detail = bool(keywords["table"]) or keywords["rows"] is not None
    summary = _summary(overview, in_detail=in_detail)
    printing.show(overview, summary, as_json, quiet, to_stdout=True)


def _summary(overview: "Overview", *, in_detail: bool) -> Iterator[str]:
    if in_detail:
        for place, table in enumerate(overview.tables):
            if place:
                yield ""
            yield from _details(table)
    else:
        yield from _table_list(overview.tables)
    yield from printing.entries("note", overview.notes)


def _table_list(tables: Sequence["TableOverview"]) -> Iterator[str]:
    columns = {}
    sources = _short_source_names(tables)
    if len(set(sources)) > 1:
        columns["source"] = sources
    if len({table.database for table in tables if table.database}) > 1:
        columns["database"] = [table.database or "" for table in tables]
    columns["table"] = [table.name for table in tables]
    columns["rows"] = [_UNKNOWN if table.rows is None else f"{table.rows:,}" for table in tables]
    if any(table.size is not None for table in tables):
        columns["size"] = [_size(table.size) for table in tables]
    if any(table.size is None and table.size_in_memory is not None for table in tables):
        columns["in memory"] = [_size(table.size_in_memory) for table in tables]
    columns["key"] = [_UNKNOWN if table.key is None else ", ".join(table.key) for table in tables]
    remarks = [counted(len(tables), "table")]
    if any(table.rows is None for table in tables):
        remarks.append(f"{_UNKNOWN} is not counted: `sqlnorm check` reads all rows")
    rows = list(zip(*columns.values(), strict=True))
    yield from row_lines(list(columns), rows, remarks, allow_blocks=False)


def _short_source_names(tables: Sequence["TableOverview"]) -> list[str]:
    """Each table's source, without the folders that all share, its ending and the table's name."""
    paths = [PurePath(table.source) for table in tables]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names = []
    for table, path in zip(tables, paths, strict=True):
        stem = FileName.parse(path.name).stem
        stem = "" if stem == table.name else stem.removesuffix(f"-{table.name}")
        names.append(str(PurePath(*path.parent.parts[shared:], stem)))
    return names


def _size(size: int | None) -> str:
    return "" if size is None else format_size(size)


def _details(table: "TableOverview") -> Iterator[str]:
    facts = ["rows not counted" if table.rows is None else counted(table.rows, "row")]
    if table.size is not None:
        facts.append(format_size(table.size))
    if table.key is not None:
        facts.append(f"key {listed(table.key)}" if table.key else "no key")
    name = f"{table.database}.{table.name}" if table.database else table.name
    yield printing.headline(f"{name} in {table.source}: {', '.join(facts)}")
    yield ""
    columns = [(each.name, each.type, "yes" if each.nullable else "no") for each in table.columns]
    yield from row_lines(["column", "type", "nullable"], columns, allow_blocks=False)
    if table.first_rows:
        yield ""
        names = [column.name for column in table.columns]
        remark = f"the first {counted(len(table.first_rows), 'row')}"
        yield from row_lines(names, table.first_rows, [remark])
