"""`sqlnorm query`."""

import re
import sys
from typing import TYPE_CHECKING, Any

import click

import sqlnorm
from sqlnorm.cli import options, printing
from sqlnorm.cli.bars import progress_bars
from sqlnorm.cli.help_layout import SectionedCommand
from sqlnorm.cli.rows import row_lines
from sqlnorm.messages import counted, printable

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_SHOWN = 200
_STARTS_WITH_COMMENT = re.compile(r"--(?![\w-]+=).*\n")


class _QueryCommand(SectionedCommand):
    """A command that does not take SQL for an option when it starts with a comment."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = [f" {arg}" if _STARTS_WITH_COMMENT.match(arg) else arg for arg in args]
        return super().parse_args(ctx, args)


@click.command(cls=_QueryCommand)
@click.argument("sql")
@options.sources
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    help="A .csv, .tsv, .jsonl or .parquet file, or - for CSV on stdout.",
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

    Use each table of the sources by its name. The result is a table on a terminal, and CSV in a
    pipe. The first query on a table caches a copy of it, so that later ones are quick.

    A wiki's dumps also get the views links, redirects, categories, templates, images,
    language_links, interwiki_links, external_links, namespaces and wikidata_items. If a SOURCE is
    a wiki's name, such as simplewiki, the tables that the query uses are downloaded.

    SQL may be @FILE to read it from a file, or - for standard input. If it has several statements,
    the last gives the result.

    \b
    Examples:
      sqlnorm query "SELECT count(*) FROM page" page.sql.gz
      sqlnorm query "SHOW TABLES" dumps/
      sqlnorm query "DESCRIBE links" dumps/
      sqlnorm query @orphans.sql dumps/ -o orphans.tsv
      sqlnorm query "FROM links WHERE from_title = 'Malta'" dumps/ -o malta.csv
    """
    if not output and not sys.stdout.isatty():
        output = "-"
    with progress_bars(quiet, output) as progress:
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
    rows = list(zip(*(values.to_pylist() for values in preview.columns), strict=True))
    remarks = [counted(total_rows, "row")]
    is_partial = total_rows > len(rows)
    if is_partial:
        remarks.append(f"the first {len(rows)} are shown")
    advice = "For everything, use a pipe or -o"
    for line in row_lines(
        preview.column_names, rows, remarks, is_partial=is_partial, advice=advice
    ):
        click.echo(line)
