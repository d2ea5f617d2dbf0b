"""query and cache."""

import sys
from typing import TYPE_CHECKING, Any

import click

import sqlnorm
from sqlnorm.cli import options, summary
from sqlnorm.cli.bars import progress_bars
from sqlnorm.messages import counted, printable

if TYPE_CHECKING:
    from sqlnorm.querying.answer import Answer

_ROWS_SHOWN = 200


@click.command()
@click.argument("sql")
@options.sources
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    help="A .csv, .jsonl or .parquet file, or - for CSV on stdout.",
)
@options.force
@options.reading
@options.no_sort
@options.resources
@options.quiet
def query(
    sql: str, sources: tuple[str, ...], output: str | None, quiet: bool, **given: Any
) -> None:
    """Ask dumps a question in DuckDB's SQL.

    Each table is there under its name, and so are the views links, redirects, categories,
    templates, images, language_links, interwiki_links, namespaces and wikidata_items. Results are a
    table on a terminal and CSV in a pipe. The first query on a file keeps a sorted copy of it.

    \b
    Examples:
      sqlnorm query "SELECT count(*) FROM page" page.sql.gz
      sqlnorm query "DESCRIBE links" dumps/
      sqlnorm query "FROM links WHERE from_title = 'Malta'" dumps/ -o malta.csv
    """
    output = output or (None if sys.stdout.isatty() else "-")
    with progress_bars(quiet or (output == "-" and sys.stdout.isatty())) as progress:
        answer = sqlnorm.query(
            sql, *sources, output=output, preview=_ROWS_SHOWN, progress=progress, **given
        )
    _print_table(answer)
    if not quiet:
        for note in answer.notes:
            click.echo(summary.note(note), err=True)
        if output not in (None, "-"):
            click.echo(f"Wrote {counted(answer.rows, 'row')} to {printable(output)}.", err=True)


def _print_table(answer: "Answer") -> None:
    if answer.table is None:
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    columns = [values.to_pylist() for values in answer.table.columns]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, values in zip(answer.table.column_names, columns, strict=True):
        is_numeric = all(v is None or v.lstrip("-").replace(".", "", 1).isdigit() for v in values)
        table.add_column(
            Text(printable(name)), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in zip(*columns, strict=True):
        table.add_row(*(Text("NULL", "dim") if v is None else Text(printable(v)) for v in row))
    console = Console(highlight=False)
    console.print(table)
    count = counted(answer.rows, "row")
    if answer.rows > _ROWS_SHOWN:
        count += f"; the first {_ROWS_SHOWN} are shown. Pipe them, or pass -o, for all"
    console.print(f"({count})", style="dim")


@click.command()
@click.option("--clear", is_flag=True, help="Remove everything that no command is using.")
@options.printing
def cache(clear: bool, as_json: bool, quiet: bool) -> None:
    """Show or clear the sorted copies and downloads that are kept.

    SQLNORM_CACHE_DIR moves the folder, and SQLNORM_CACHE_SIZE (such as 10G) sets its limit.

    \b
    Example:
      sqlnorm cache --clear
    """
    summary.show(sqlnorm.cache(clear=clear), summary.cache_contents, as_json, quiet, is_data=True)


COMMANDS = (query, cache)
