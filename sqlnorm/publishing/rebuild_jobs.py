"""The jobs that take withdrawn or dropped columns out of tables that are already on the site."""

from collections.abc import Iterator
from dataclasses import replace

from sqlnorm.formats import PARQUET, Format
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.exposure import columns_to_drop
from sqlnorm.publishing.jobs import Job, digest, lossless_formats, table_job
from sqlnorm.publishing.manifest import RunManifest
from sqlnorm.publishing.privacy import Privacy
from sqlnorm.publishing.rebuild_task import RebuildTask
from sqlnorm.publishing.site import Site
from sqlnorm.publishing.upstream import JobInput
from sqlnorm.sources.own.parquet import header_of

_REBUILT = "rebuilt"  # In the name of a rebuild's staging folder, before its digest.


def rebuild_jobs(site: Site, settings: PublishConfig) -> Iterator[Job]:
    """A job for each table that still has a dropped column, and that can be rebuilt."""
    for wiki in filter(settings.covers, sorted(site.wikis)):
        wiki_settings = settings.for_wiki(wiki)
        for run in site.runs(wiki):
            for name, table in run.done.items():
                if not columns_to_drop(name, table, wiki_settings):
                    continue
                if job := rebuild_job(site, settings, run, name):
                    yield job


def rebuild_job(site: Site, settings: PublishConfig, run: RunManifest, name: str) -> Job | None:
    """The job that writes a table again from the site's files, without its dropped columns.

    There is none if no column would be left, or if no intact files hold the table exactly.
    """
    table = run.tables[name]
    dropped = columns_to_drop(name, table, settings.for_wiki(run.wiki))
    if dropped == table.column_names:
        return None
    known = _most_exact_format(site, run, name)
    if not known:
        return None
    first_file = table.files_by_format()[known.name][0]
    source = JobInput(table.input_digest, str(site.path_of(run, first_file)))
    job = table_job(site, settings, run, name, source, _dropping(dropped))
    assert job.task
    folder = f"{run.layout.stem(name)}-{_REBUILT}-{digest(job.task.staging.name)}"
    task = RebuildTask(**vars(job.task), published=table)
    # A script is checked against a reference again. With fewer columns, another may be closer.
    release = table.reference if known.has_mysql_values else None
    return replace(job, task=replace(task, staging=site.staging / folder, release=release))


def _most_exact_format(site: Site, run: RunManifest, name: str) -> Format | None:
    """The format to read a table from, of those whose files are intact.

    Only a MySQL script has zero dates, and only Parquet has the values of generated columns.
    """
    files = run.tables[name].files_by_format()
    intact = [
        known
        for known in lossless_formats(name)
        if known.name in files and all(site.is_intact(run, file) for file in files[known.name])
    ]
    if PARQUET in intact:
        header = header_of(site.path_of(run, files[PARQUET.name][0]))
        if not header.description.had_zero_dates:
            return PARQUET
    return intact[0] if intact else None


def interrupted_rebuilds(site: Site, settings: PublishConfig) -> Iterator[Job]:
    """The rebuilds that were stopped while their files were replacing the old ones.

    The staging folder then has the only whole copy of the table.
    """
    for run in site.every_run():
        for name in sorted(run.tables.keys() - run.done.keys()):
            for folder in site.staging.glob(f"{run.layout.stem(name)}-{_REBUILT}-*"):
                job = table_job(site, settings, run, name, JobInput(folder.name), _dropping([]))
                assert job.task
                task = replace(job.task, staging=folder)
                if task.result():
                    yield replace(job, task=task)
                    break


def _dropping(columns: list[str]) -> Privacy:
    """The rules for a table that is public already, apart from these columns."""
    return Privacy(is_live=False, was_named=True, kept=[], dropped=columns)
