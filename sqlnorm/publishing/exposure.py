"""Finds what a site still serves although its settings no longer allow it."""

from collections.abc import Iterator

from sqlnorm.messages import abridged, listed
from sqlnorm.mirror.xml_dumps import requested_as
from sqlnorm.publishing.config import PublishConfig, WikiSettings
from sqlnorm.publishing.manifest import PublishedTable
from sqlnorm.publishing.site import Site
from sqlnorm.reports import Failure
from sqlnorm.schema.public_tables import PUBLIC_TABLES

_MOST_FILES_NAMED = 20  # A history has hundreds.


def columns_to_drop(name: str, table: PublishedTable, settings: WikiSettings) -> list[str]:
    """The published columns of a table that are withdrawn, or that `drop_columns` names."""
    dropped = {column.lower() for column in settings.dropped_from(name)}
    return [column for column in table.column_names if column.lower() in dropped]


def unlisted_tables(site: Site, settings: PublishConfig) -> Iterator[str]:
    """WIKI:TABLE for each table that the site has, and that the settings no longer ask for."""
    for wiki in filter(settings.covers, sorted(site.wikis)):
        on_site = {requested_as(name) for run in site.all_runs(wiki) for name in run.done}
        wanted = {*settings.for_wiki(wiki).tables, *settings.tables_in_file(wiki)}
        yield from (f"{wiki}:{name}" for name in sorted(on_site - wanted))


def disallowed_tables(site: Site, settings: PublishConfig) -> Iterator[Failure]:
    """A failure for each table that has a dropped column, or must be named and no longer is."""
    for wiki in sorted(site.wikis):
        wiki_settings = settings.for_wiki(wiki)
        allowed = {*PUBLIC_TABLES, *wiki_settings.tables, *settings.tables_in_file(wiki)}
        for run in site.all_runs(wiki):
            for name, table in run.done.items():
                subject = f"{run.folder}:{name}"
                files = abridged([file.name for file in table.all_files], _MOST_FILES_NAMED)
                if columns := columns_to_drop(name, table, wiki_settings):
                    yield Failure(
                        subject,
                        f"{listed(columns)} must be left out, but the site still serves it in "
                        f"{files}. Publish this run again, or delete its folder.",
                    )
                if settings.covers(wiki) and requested_as(name) not in allowed:
                    yield Failure(
                        subject,
                        "this table is published only on request, and the settings no longer name "
                        f"it, but the site still serves {files}. To delete it, pass --withdraw "
                        f"{requested_as(name)}. To keep it, name it with --table, or under "
                        "`extra_tables` in the TOML file.",
                    )
