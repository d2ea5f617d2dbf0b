"""The `sqlnorm` command, which gathers the others."""

import click

from sqlnorm import __version__
from sqlnorm.cli import (
    apply,
    cache,
    check,
    convert,
    diff,
    extract,
    fetch,
    load,
    publish,
    query,
    show,
    sync,
    verify,
)

_COMMANDS = [
    apply.apply,
    cache.cache,
    check.check,
    convert.convert,
    diff.diff,
    extract.extract,
    fetch.fetch,
    load.load,
    publish.publish,
    query.query,
    show.show,
    sync.sync,
    verify.verify,
]


@click.group(
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="sqlnorm %(version)s")
def sqlnorm_command() -> None:
    """Turn MySQL dumps, above all Wikimedia's, into checked, key-sorted, portable data.

    A SOURCE is a SQL or XML dump (plain, gz, bz2, xz, zst or 7z), a Parquet or CSV file that
    sqlnorm wrote, a folder, a zip, tar or 7z archive, a quoted pattern, - for standard input, a
    mysql:// or http(s):// address, or a WIKI:TABLE to download, such as enwiki:page.

    \b
    Example:
      sqlnorm convert enwiki-20260101-page.sql.gz

    \b
    For completion in bash:
      eval "$(_SQLNORM_COMPLETE=bash_source sqlnorm)"
    """
