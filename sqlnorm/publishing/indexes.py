"""Makes a site's indexes from its manifests. A list of runs always has the newest first."""

from collections.abc import Mapping
from typing import Any

from sqlnorm.mirror import layout
from sqlnorm.mirror.layout import VERSION_FIELD, WikiLayout
from sqlnorm.publishing.catalogs import data_package, dcat_catalog
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import PublishedFile, RunManifest, newest_run_of_each_table
from sqlnorm.publishing.pages import render
from sqlnorm.publishing.stored_manifest import file_entry, finding_entry, index_json

_WIKIMEDIA_STATUS_VERSION = "0.8"


def of_run(run: RunManifest, settings: PublishConfig) -> dict[str, bytes]:
    """The content of each of a run's indexes but its page, by its name in the run's folder."""
    checksums = {
        run.layout.checksums(algorithm): _checksum_list(run, algorithm)
        for algorithm in layout.CHECKSUM_ALGORITHMS
    }
    return {
        **checksums,
        run.layout.drift: index_json(_drift_report(run)),
        layout.DATA_PACKAGE: index_json(data_package(run, settings)),
        layout.STATUS: index_json(_dump_status(run)),
    }


def of_table(table: str, runs: list[RunManifest], settings: PublishConfig) -> dict[str, bytes]:
    """The content of a table's page, list and feed, by their paths in the wiki's folder."""
    wiki = runs[0].wiki
    with_table = [run for run in runs if table in run.tables]
    done = [run for run in runs if table in run.done]
    latest: dict[str, Any] = {"date": None, "files": []}
    if done:
        files = done[0].tables[table].files
        latest = {"date": done[0].date, "files": [file_entry(file) for file in files]}
    page_folder, feed_folder = f"{wiki}/{layout.TABLE_PAGES}", f"{wiki}/{layout.LATEST}"
    last_good = done[0] if done else None
    page = render(
        "table.html",
        settings,
        page_folder,
        wiki=wiki,
        name=table,
        runs=with_table,
        last_good=last_good,
    )
    feed = render("feed.xml", settings, feed_folder, wiki=wiki, name=table, runs=done)
    paths = WikiLayout(wiki)
    return {
        paths.table_page(table): page,
        paths.latest_list(table): index_json(VERSION_FIELD | latest),
        paths.feed(table): feed,
    }


def latest_links(runs: list[RunManifest]) -> dict[str, str]:
    """The target of each link in a wiki's latest/, by the link's name."""
    return dict(
        run.layout.latest_link(file.name)
        for table, run in newest_run_of_each_table(runs).items()
        for file in run.tables[table].files
    )


def of_wiki(wiki: str, runs: list[RunManifest], settings: PublishConfig) -> dict[str, bytes]:
    """The content of each of a wiki's own indexes, by its name in the wiki's folder."""
    statuses = {}
    for run in runs:
        tables = {name: table.status for name, table in sorted(run.tables.items())}
        statuses[run.date] = {"status": run.status, "tables": tables}
    return {
        layout.INDEX: index_json(VERSION_FIELD | {"runs": statuses}),
        layout.PAGE: render(
            "wiki.html", settings, wiki, wiki=wiki, runs=runs, tables=_last_good(runs)
        ),
    }


def of_site(wikis: Mapping[str, list[RunManifest]], settings: PublishConfig) -> dict[str, bytes]:
    """The content of each index that covers all wikis, by its path from the top of the site."""
    newest = {wiki: _dump_status(runs[0]) for wiki, runs in wikis.items()}
    by_table: dict[str, dict[str, RunManifest | None]] = {}
    for wiki, runs in wikis.items():
        for table, run in _last_good(runs).items():
            by_table.setdefault(table, {})[wiki] = run
    tables = dict(sorted(by_table.items()))
    table_pages = {
        layout.table_in_all_wikis(table): render(
            "all_wikis.html", settings, layout.ALL_WIKIS, name=table, by_wiki=by_wiki
        )
        for table, by_wiki in tables.items()
    }
    return {
        **table_pages,
        # These can be large, and indenting is slow.
        layout.INDEX: index_json(VERSION_FIELD | {"wikis": newest}, indent=None),
        layout.CATALOG: index_json(dcat_catalog(wikis, settings), indent=None),
        layout.PAGE: render("site.html", settings, "", wikis=wikis, tables=tables),
    }


def _last_good(runs: list[RunManifest]) -> dict[str, RunManifest | None]:
    """Each table of these runs, in order of name, with the newest run in which it is done."""
    newest = newest_run_of_each_table(runs)
    names = {name for run in runs for name in run.tables}
    return {name: newest.get(name) for name in sorted(names)}


def _dump_status(run: RunManifest) -> dict[str, Any]:
    """The run's jobs in Wikimedia's form, with more fields for each file."""
    jobs: dict[str, Any] = {}
    for name, table in sorted(run.tables.items()):
        job = layout.job_name(name)
        if job in jobs:  # Tables a_b and ab would share a job's name.
            job = f"{name}_table"
        files = {file.name: _status_entry(run, file) for file in table.files}
        jobs[job] = _job_entry(table.status, table.updated, files)
        # A change set is a job of its own, so that a client can take all files of a table's job.
        if (changes := table.changes) and changes.file:
            entry = _status_entry(run, changes.file)
            entry.update(since=changes.since, base=changes.base, result=changes.result)
            files = {changes.file.name: entry}
            jobs[layout.changes_job_name(job)] = _job_entry("done", table.updated, files)
    if run.namespaces:
        files = {run.namespaces.name: _status_entry(run, run.namespaces)}
        jobs["namespaces"] = _job_entry("done", run.updated, files)
    return {"jobs": jobs, "version": _WIKIMEDIA_STATUS_VERSION, **VERSION_FIELD}


def _job_entry(status: str, updated: str, files: dict[str, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {"status": status, "updated": updated}
    if files:
        entry["files"] = files
    return entry


def _status_entry(run: RunManifest, file: PublishedFile) -> dict[str, Any]:
    known = {key: value for key, value in file_entry(file).items() if value is not None}
    del known["name"]
    return {"url": f"/{run.layout.path(file.name)}", **known}


def _checksum_list(run: RunManifest, algorithm: str) -> bytes:
    return "".join(f"{getattr(file, algorithm)}  {file.name}\n" for file in run.files).encode()


def _drift_report(run: RunManifest) -> dict[str, Any]:
    """The tables' findings, as `check --json` prints them."""
    tables = [
        {
            "name": name,
            "rows": table.rows,
            "reference": table.reference,
            "key": table.key,
            "findings": [finding_entry(finding) for finding in table.findings],
            "notes": table.notes,
        }
        for name, table in run.done.items()
    ]
    return {**VERSION_FIELD, "tables": tables}
