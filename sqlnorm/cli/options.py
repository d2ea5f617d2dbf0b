"""Each option that several commands take, declared once."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from sqlnorm.errors import UsageError
from sqlnorm.formats import COMPRESS_CHOICES, FORMATS_WITH_XML

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FOLDER = click.Path(file_okay=False)


def _together(*decorators: Decorator) -> Decorator:
    """One decorator that adds several options, which --help lists in this order."""

    def add_options(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add_options


def _switch_off(name: str, help: str) -> Decorator:
    """The option --no-NAME, which sets the keyword NAME to False."""
    return click.option(f"--no-{name}", name, flag_value=False, default=True, help=help)


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
force = click.option("-f", "--force", is_flag=True, help="Overwrite existing files.")

level = click.option(
    "--level",
    type=int,
    metavar="N",
    help="Compression level: 0-9 for xz and gz, 1-9 for bz2, 1-22 for zst.",
)
db_schema = click.option(
    "--db-schema", metavar="NAME", help="The schema in Postgres or DuckDB. Created if missing."
)
engine = click.option("--engine", metavar="NAME", help="MySQL's storage engine, such as Aria.")
jobs = click.option(
    "--jobs",
    type=int,
    metavar="N",
    help="Connections that load tables and build indexes at once, in Postgres.  [default: 2]",
)


def into(*, required: bool) -> Decorator:
    """The option --into."""
    help = "postgresql://..., mysql://..., FILE.duckdb or FILE.sqlite."
    # As a path, it has the shell complete a file's name.
    return click.option(
        "--into", required=required, type=click.Path(), metavar="DATABASE", help=help
    )


def file_types(keyword: str = "to", formats: Iterable[str] = FORMATS_WITH_XML) -> Decorator:
    """The options --to, --compress and --level. `keyword` is the one that takes --to's values."""
    return _together(
        click.option(
            "--to",
            keyword,
            multiple=True,
            type=click.Choice(list(formats)),
            help="A format to write. Repeat it to write several in one pass.",
        ),
        click.option(
            "--compress",
            type=click.Choice(COMPRESS_CHOICES),
            help="The compression of text formats.  [default: xz]",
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
        help="Only this table: NAME, DATABASE.NAME or a pattern such as 'log_*'. Repeatable.",
    ),
    click.option(
        "--exclude-table",
        multiple=True,
        metavar="NAME",
        help="Leave out this table, written as for --table. Repeatable.",
    ),
    click.option(
        "--database",
        multiple=True,
        metavar="NAME",
        help="Only this database. Repeatable.  [default: all but the server's own, such as mysql]",
    ),
    click.option(
        "--release",
        metavar="1.NN",
        help="Check against the schema of this MediaWiki release.  [default: the closest]",
    ),
    click.option(
        "--schema",
        type=click.Path(dir_okay=False),
        help="Check against the schema in this tables.sql, tables.json or dump.",
    ),
    _switch_off("reference", "Do not check any table against MediaWiki's schema."),
    click.option(
        "--extra-columns",
        type=click.Choice(["keep", "drop"]),
        help="What to do with columns that are not in the schema.  "
        "[default: keep all but MediaWiki's obsolete ones, if those are empty]",
    ),
    click.option(
        "--text", multiple=True, metavar="COLUMN", help="Treat this column as text. Repeatable."
    ),
    click.option(
        "--booleans",
        is_flag=True,
        help="Make TINYINT(1) and BIT(1) columns boolean. Their values must be 0, 1 or NULL.",
    ),
    click.option(
        "--bad-dates",
        type=click.Choice(["refuse", "null"]),
        default="refuse",
        help="What to do with impossible dates, such as 2018-09-00.  [default: refuse]",
    ),
    click.option(
        "--allow-incomplete",
        is_flag=True,
        help="Accept a truncated dump, and keep its complete rows.",
    ),
    click.option(
        "--now",
        metavar="TIME",
        help="The time that NOW() gives in a dump, such as 2026-01-31T12:00Z.",
    ),
    mirror,
)

rejects = click.option(
    "--rejects",
    type=click.Path(dir_okay=False),
    help="Write rows with a bad value or a repeated key to this file, as JSONL, and go on.",
)
force_rejects = click.option(
    "-f", "--force", is_flag=True, help="Overwrite existing files, such as that of --rejects."
)
left_out = click.option(
    "--left-out",
    type=click.Path(dir_okay=False),
    help="Write the SQL of the views, triggers, routines and rules that are left out to this file.",
)

selecting = _together(
    click.option(
        "--columns", multiple=True, metavar="A,B", help="Only these columns, in this order."
    ),
    click.option(
        "--where", metavar="SQL", help="Only rows that meet this condition, in DuckDB's SQL."
    ),
)

lowercase = click.option(
    "--lowercase",
    is_flag=True,
    help="Put the names of schemas, tables, columns, indexes and constraints in lower case.",
)

no_sort = _switch_off("sort", "Keep the input's row order, and do not look for repeated keys.")

no_indexes = _switch_off("indexes", "Create no indexes other than the primary key.")
no_constraints = _switch_off(
    "constraints", "Create bare tables, without foreign keys, checks and other rules."
)
table_shape = _together(
    no_indexes,
    click.option(
        "--data-only", is_flag=True, help="Only append rows, to a table that already exists."
    ),
)

resources = _together(
    click.option(
        "--memory",
        metavar="SIZE",
        help="The memory to use for rows, such as 1G. The rest go to temporary files.  "
        "[default: a third of RAM, at most 4G]",
    ),
    click.option("--temp-dir", type=FOLDER, help="The folder for rows that do not fit in memory."),
    click.option(
        "--threads",
        type=int,
        metavar="N",
        help="Threads to use.  [default: one per core, as far as --memory allows]",
    ),
)

quiet = click.option("-q", "--quiet", is_flag=True, help="Print nothing unless the command fails.")
summary = _together(
    click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON on stdout."),
    quiet,
)


def require_one_use_of_stdout(as_json: bool, output: str | None) -> None:
    """Raise UsageError if both the summary and the data would go to standard output."""
    if as_json and output == "-":
        raise UsageError("--json and -o - both write to standard output. Pass only one.")
