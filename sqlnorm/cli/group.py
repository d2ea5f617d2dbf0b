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
from sqlnorm.cli.help_layout import SectionedGroup

_SECTIONS = {
    "Look at dumps": [show.show, query.query, check.check],
    "Convert and load": [convert.convert, load.load, verify.verify, extract.extract],
    "Keep up to date": [diff.diff, apply.apply, sync.sync],
    "Download and publish": [fetch.fetch, cache.cache, publish.publish],
}


@click.group(
    cls=SectionedGroup,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="sqlnorm %(version)s")
def sqlnorm_command() -> None:
    """Convert, load and query MySQL dumps and Wikipedia's dumps, without a MySQL server.

    \b
    Examples:
      sqlnorm show backup.sql
      sqlnorm convert backup.sql --to parquet -o tables/
      sqlnorm load backup.sql --into postgresql:///shop
      sqlnorm query "SELECT count(*) FROM page" simplewiki:page

    \b
    Most commands read one or more SOURCEs. A SOURCE can be:
      - a SQL or XML dump, plain or compressed (gz, bz2, xz, zst or 7z)
      - a Parquet or CSV file that sqlnorm wrote
      - a folder, a zip, tar or 7z archive, or a quoted pattern
      - a mysql:// or http(s):// address, or - for standard input
      - a table to download from Wikimedia, such as enwiki:page

    Run `sqlnorm COMMAND --help` for a command's options and examples.
    """
