"""The `sqlnorm` command, which gathers the others."""

import click

from sqlnorm import __version__
from sqlnorm.cli import changing, converting, loading, publishing, querying


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="sqlnorm %(version)s")
def sqlnorm_command() -> None:
    """Turn MySQL dumps, above all Wikimedia's, into checked, key-sorted, portable data.

    A SOURCE is a dump (plain, gz, bz2, xz or zst), a folder of dumps, - for standard input, a
    mysql:// address, our own Parquet or CSV, or WIKI:TABLE to download, as in enwiki:page.

    \b
    Example:
      sqlnorm convert enwiki-20260101-page.sql.gz

    \b
    For completion in bash:
      eval "$(_SQLNORM_COMPLETE=bash_source sqlnorm)"
    """


for module in (converting, loading, querying, publishing, changing):
    for command in module.COMMANDS:
        sqlnorm_command.add_command(command)
