"""The jobs that make each table's change set from the run before."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlnorm import __version__
from sqlnorm.formats import Format, readable_formats
from sqlnorm.messages import format_size
from sqlnorm.mirror.xml_dumps import dump_of
from sqlnorm.publishing.change_task import ChangeTask
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.exposure import columns_to_drop
from sqlnorm.publishing.jobs import Job, digest, lossless_formats
from sqlnorm.publishing.manifest import PublishedTable, RunManifest
from sqlnorm.publishing.site import Site


def change_jobs(site: Site, settings: PublishConfig, wiki: str) -> Iterator[Job]:
    """The jobs for a wiki's missing or outdated change sets. Its tables must be made first."""
    if not settings.covers(wiki):
        return
    previous: dict[str, RunManifest] = {}  # By table.
    for run in reversed(site.runs(wiki)):
        for name in run.done:
            if name in previous and (job := _change_job(site, settings, previous[name], run, name)):
                yield job
            previous[name] = run


def _change_job(
    site: Site, settings: PublishConfig, old: RunManifest, run: RunManifest, name: str
) -> Job | None:
    table = run.tables[name]
    if columns_to_drop(name, table, settings.for_wiki(run.wiki)):
        return None  # It would be one more file with those columns.
    input_digest = digest(old.date, old.tables[name].input_digest, table.input_digest)
    if why_not_compared := _why_too_large(name, table, settings.max_diff_bytes):
        input_digest = digest(input_digest, why_not_compared)
    if changes := table.changes:
        if changes.since > old.date:  # It stays, though the run that it starts from is gone.
            return None
        has_file = all(site.has(run, file) for file in table.change_files)
        if has_file and changes.input_digest == input_digest:
            return None
    formats = lossless_formats(name) if dump_of(name) else readable_formats()
    old_path = _first_part(site, old, name, formats)
    new_path = _first_part(site, run, name, formats)
    if not (old_path and new_path):
        return None
    folder = f"{run.layout.stem(name)}-changes-{digest(input_digest, __version__)}"
    task = ChangeTask(
        layout=run.layout,
        table=name,
        source=str(new_path),
        staging=site.staging / folder,
        resources=settings.resources,
        since=old.date,
        old_source=old_path,
        why_not_compared=why_not_compared,
    )
    return Job(run, task=task, input_digest=input_digest)


def _why_too_large(name: str, table: PublishedTable, limit: int) -> str:
    """Why an XML dump's table gets no change set, if it is too large.

    The parts of two runs end at different pages, so one job has to read all of both.
    """
    sizes = [sum(file.size for file in files) for files in table.files_by_format().values()]
    if dump_of(name) and min(sizes) > limit:
        return f"this site compares only tables of up to {format_size(limit)}"
    return ""


def _first_part(site: Site, run: RunManifest, name: str, formats: Sequence[Format]) -> Path | None:
    """The table's first part in the first of these formats that it has, if none is missing."""
    by_format = run.tables[name].files_by_format()
    for known in formats:
        if files := by_format.get(known.name):
            has_all_parts = all(site.has(run, file) for file in files)
            return site.path_of(run, files[0]) if has_all_parts else None
    return None
