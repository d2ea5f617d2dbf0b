"""Each option that several commands take, declared once."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from sqlnorm.errors import UsageError
from sqlnorm.formats import COMPRESS_CHOICES, FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _switch_off(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--no-{name}", name, flag_value=False, default=True, help=help)


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
force = click.option("-f", "--force", is_flag=True, help="Overwrite existing files.")

level = click.option(
    "--level", type=int, metavar="N", help="Trade time for size: 0-9 for xz and gz, 1-22 for zst."
)
db_schema = click.option(
    "--db-schema", metavar="NAME", help="The schema in Postgres or DuckDB, made if missing."
)
engine = click.option("--engine", metavar="NAME", help="MySQL's storage engine, such as Aria.")


def into(*, required: bool) -> Callable[[Command], Command]:
    help = "postgresql://..., mysql://... or FILE.duckdb."
    # As a path, it has the shell complete a file's name.
    return click.option(
        "--into", required=required, type=click.Path(), metavar="DATABASE", help=help
    )


formats = _together(
    click.option(
        "--to",
        multiple=True,
        type=click.Choice(list(FORMATS)),
        help="A format to write. Repeat it for several from one read.",
    ),
    click.option(
        "--compress", type=click.Choice(COMPRESS_CHOICES), help="For text formats.  [default: xz]"
    ),
    level,
)

mirror = click.option(
    "--mirror", metavar="URL", help="The site to download from.  [default: dumps.wikimedia.org]"
)

reading = _together(
    click.option(
        "--table",
        multiple=True,
        metavar="NAME",
        help="Only this table, as NAME or DATABASE.NAME. Repeatable.",
    ),
    click.option(
        "--release",
        metavar="1.NN",
        help="Hold tables to this MediaWiki release.  [default: the closest]",
    ),
    click.option(
        "--schema",
        type=click.Path(dir_okay=False),
        help="Hold tables to this tables.sql, tables.json or dump.",
    ),
    _switch_off("reference", "Take no table for MediaWiki's: each keeps its own definition."),
    click.option(
        "--extra-columns",
        type=click.Choice(["keep", "drop"]),
        help="Columns that the reference lacks.  [default: drop only dead ones with no data]",
    ),
    click.option(
        "--text", multiple=True, metavar="COLUMN", help="Make this column text. Repeatable."
    ),
    click.option(
        "--allow-incomplete", is_flag=True, help="Keep the whole rows of a dump that was cut short."
    ),
    mirror,
)

selecting = _together(
    click.option(
        "--columns", multiple=True, metavar="A,B", help="Only these columns, in this order."
    ),
    click.option(
        "--where", metavar="SQL", help="Only rows that meet this condition, in DuckDB's SQL."
    ),
)

no_sort = _switch_off("sort", "Keep the input's row order, and do not look for repeated keys.")

no_indexes = _switch_off("indexes", "Declare the primary key, and no other index.")
table_shape = _together(
    no_indexes,
    click.option("--data-only", is_flag=True, help="Only rows, for a table that exists."),
)

resources = _together(
    click.option(
        "--memory",
        metavar="SIZE",
        help="Spill rows to disk past this, such as 1G.  [default: a third of RAM, at most 4G]",
    ),
    click.option("--temp-dir", type=click.Path(file_okay=False), help="Where to spill rows."),
    click.option("--threads", type=int, metavar="N", help="Threads to use.  [default: the cores]"),
)

quiet = click.option("-q", "--quiet", is_flag=True, help="Print nothing unless the run fails.")
printing = _together(
    click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON on stdout."),
    quiet,
)


def require_one_use_of_stdout(as_json: bool, output: str | None) -> None:
    if as_json and output == "-":
        raise UsageError("--json and -o - both want standard output. Pass one.")
