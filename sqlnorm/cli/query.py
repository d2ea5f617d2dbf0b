"""`sqlnorm query`."""

import re
import sys
from typing import TYPE_CHECKING, Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.messages import counted, printable

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_SHOWN = 200
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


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
    sql: str, sources: tuple[str, ...], output: str | None, quiet: bool, **keywords: Any
) -> None:
    """Run a query in DuckDB's SQL on dumps.

    Each table is available under its name, and so are the views links, redirects, categories,
    templates, images, language_links, interwiki_links, external_links, namespaces and
    wikidata_items. The result is a table on a terminal, and CSV in a pipe. The first query on a
    file caches a sorted copy of it. A SOURCE may be a wiki's name, which fetches the tables that
    the query uses.

    \b
    Examples:
      sqlnorm query "SELECT count(*) FROM page" page.sql.gz
      sqlnorm query "DESCRIBE links" dumps/
      sqlnorm query "FROM links WHERE from_title = 'Malta'" dumps/ -o malta.csv
    """
    on_terminal = sys.stdout.isatty()
    if not output and not on_terminal:
        output = "-"
    bars_would_mix_with_rows = output == "-" and on_terminal
    with progress_bars(quiet or bars_would_mix_with_rows) as progress:
        answer = sqlnorm.query(
            sql, *sources, output=output, preview=_ROWS_SHOWN, progress=progress, **keywords
        )
    if answer.table is not None:
        _print_table(answer.table, answer.rows)
    if quiet:
        return
    for note in answer.notes:
        click.echo(printing.wrapped("note: ", printable(note)), err=True)
    if output and output != "-":
        click.echo(f"Wrote {counted(answer.rows, 'row')} to {printable(output)}.", err=True)


def _print_table(preview: "pa.Table", total_rows: int) -> None:
    """Print the first rows of an answer, whose values are all text, and the number of all."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: str | None) -> Text:
        return Text("NULL", "dim") if value is None else Text(printable(value))

    columns = [values.to_pylist() for values in preview.columns]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, values in zip(preview.column_names, columns, strict=True):
        is_numeric = all(value is None or _NUMBER.fullmatch(value) for value in values)
        table.add_column(cell(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in zip(*columns, strict=True):
        table.add_row(*map(cell, row))
    count = counted(total_rows, "row")
    if total_rows > _ROWS_SHOWN:
        count += f"; the first {_ROWS_SHOWN} are shown. For all of them, use a pipe or -o"
    console = Console(highlight=False)
    console.print(table)
    console.print(f"({count})", style="dim")
