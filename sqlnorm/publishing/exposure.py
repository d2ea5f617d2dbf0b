"""Finds what a site still serves although its settings no longer allow it."""

from collections.abc import Iterator

from sqlnorm.messages import listed
from sqlnorm.publishing.config import Choice, PublishConfig
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.site import Site
from sqlnorm.reports import Failure
from sqlnorm.schema.public_tables import PUBLIC_TABLES


def columns_to_drop(run: RunManifest, table: str, choice: Choice) -> list[str]:
    """The published columns of the table that `drop_columns` names."""
    dropped = {name.lower() for name in choice.dropped_from(table)}
    return [c["name"] for c in run.tables[table].columns if c["name"].lower() in dropped]


def exposures(site: Site, settings: PublishConfig) -> Iterator[Failure]:
    """A failure for each table that has a dropped column, or is private and no longer named."""
    for wiki in sorted(site.wikis):
        choice = settings.choice_for(wiki)
        for run in site.all_runs(wiki):
            for name, table in run.done.items():
                subject = f"{run.folder}:{name}"
                files = ", ".join(file.name for file in table.all_files)
                if columns := columns_to_drop(run, name, choice):
                    yield Failure(
                        subject,
                        f"drop_columns names {listed(columns)}, but the site still serves it in "
                        f"{files}. Publish this run again from its dump, or delete its folder.",
                    )
                if settings.covers(wiki) and name not in (*choice.tables, *PUBLIC_TABLES):
                    yield Failure(
                        subject,
                        f"this table is neither public nor named in the settings, but the site "
                        f"still serves {files}. To delete them, pass --remove-table {name}. "
                        "To keep them, name the table again.",
                    )
