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
    """The published columns of a table that `drop_columns` names."""
    dropped = {column.lower() for column in settings.dropped_from(name)}
    return [column for column in table.column_names if column.lower() in dropped]


def exposures(site: Site, settings: PublishConfig) -> Iterator[Failure]:
    """A failure for each table that has a dropped column, or is private and no longer named."""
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
                        f"drop_columns names {listed(columns)}, but the site still serves it in "
                        f"{files}. Publish this run again from its dump, or delete its folder.",
                    )
                if settings.covers(wiki) and requested_as(name) not in allowed:
                    yield Failure(
                        subject,
                        f"this table is neither public nor named in the settings, but the site "
                        f"still serves {files}. To delete them, pass --remove-table "
                        f"{requested_as(name)}. To keep them, name the table again.",
                    )
