"""Every index of a site, by its name, made from the manifests. Runs come the newest first."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlnorm.mirror.names import job_name
from sqlnorm.publishing.catalogs import data_package, dcat_catalog
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import ALGORITHMS, MARK, PublishedFile, RunManifest, as_json
from sqlnorm.publishing.pages import render

_WIKIMEDIA_STATUS_VERSION = "0.8"


def of_run(run: RunManifest, settings: PublishConfig) -> dict[str, bytes]:
    return {
        **{run.name_of(f"{name}sums.txt"): _checksums(run, name) for name in ALGORITHMS},
        run.name_of("drift.json"): as_json(_drift(run)),
        "datapackage.json": as_json(data_package(run, settings)),
        "dumpstatus.json": as_json(dump_status(run)),
        "index.html": render("run.html", settings, run.folder, run=run),
    }


def feed_path(wiki: str, table: str) -> str:
    return f"latest/{wiki}-latest-{table}-rss.xml"


def paths_of_table(wiki: str, table: str) -> tuple[str, str, str]:
    return f"tables/{table}.html", f"latest/{wiki}-latest-{table}.json", feed_path(wiki, table)


def of_table(table: str, runs: Sequence[RunManifest], settings: PublishConfig) -> dict[str, bytes]:
    wiki = runs[0].wiki
    timeline, latest, feed = paths_of_table(wiki, table)
    runs = [run for run in runs if table in run.tables]
    done = [run for run in runs if table in run.done]
    files = done[0].tables[table].files if done else []
    return {
        timeline: render(
            "table.html", settings, f"{wiki}/tables", wiki=wiki, name=table, runs=runs
        ),
        latest: as_json(MARK | {"date": done[0].date if done else None, "files": files}),
        feed: render("feed.xml", settings, f"{wiki}/latest", wiki=wiki, name=table, runs=done),
    }


def latest_links(runs: Sequence[RunManifest]) -> dict[str, str]:
    newest = {name: run for run in reversed(runs) for name in run.done}
    return {
        file.name.replace(run.name_of(""), f"{run.wiki}-latest-", 1): f"../{run.date}/{file.name}"
        for name, run in newest.items()
        for file in run.tables[name].files
    }


def of_wiki(wiki: str, runs: Sequence[RunManifest], settings: PublishConfig) -> dict[str, bytes]:
    states = {
        run.date: {
            "status": run.status,
            "tables": {n: t.status for n, t in sorted(run.tables.items())},
        }
        for run in runs
    }
    return {
        "index.json": as_json(MARK | {"runs": states}),
        "index.html": render("wiki.html", settings, wiki, wiki=wiki, runs=runs),
    }


def of_site(
    wikis: Mapping[str, Sequence[RunManifest]], settings: PublishConfig
) -> dict[str, bytes]:
    newest = {wiki: dump_status(runs[0]) for wiki, runs in wikis.items()}
    return {
        # These can be large, and indenting is slow.
        "index.json": as_json(MARK | {"wikis": newest}, indent=None),
        "catalog.jsonld": as_json(dcat_catalog(wikis, settings), indent=None),
        "index.html": render("site.html", settings, "", wikis=wikis),
    }


def dump_status(run: RunManifest) -> dict[str, Any]:
    """In Wikimedia's form, with more facts about each file."""

    def job(status: str, updated: str, files: Sequence[PublishedFile]) -> dict[str, Any]:
        listed = {"files": {file.name: facts(file) for file in files}} if files else {}
        return {"status": status, "updated": updated, **listed}

    def facts(file: PublishedFile) -> dict[str, Any]:
        known = {key: value for key, value in vars(file).items() if value is not None}
        return {"url": f"/{run.folder}/{known.pop('name')}", **known}

    jobs: dict[str, Any] = {}
    for name, table in sorted(run.tables.items()):
        # Tables a_b and ab would share a job's name.
        key = job_name(name) if job_name(name) not in jobs else f"{name}_table"
        jobs[key] = job(table.status, table.updated, table.files)
        # A job of its own, so that a client which takes all of a table's files gets no change set.
        if (changes := table.changes) and changes.file:
            ends = {"since": changes.since, "base": changes.base, "result": changes.result}
            listed = {changes.file.name: facts(changes.file) | ends}
            jobs[f"{key.removesuffix('table')}changes"] = job("done", table.updated, []) | {
                "files": listed
            }
    if run.namespaces:
        jobs["namespaces"] = job("done", run.updated, [run.namespaces])
    return {"jobs": jobs, "version": _WIKIMEDIA_STATUS_VERSION, **MARK}


def _checksums(run: RunManifest, algorithm: str) -> bytes:
    return "".join(f"{getattr(file, algorithm)}  {file.name}\n" for file in run.files).encode()


def _drift(run: RunManifest) -> dict[str, Any]:
    """As `check --json` prints it."""
    facts = ("rows", "reference", "key", "findings", "notes")
    tables = [
        {"name": name} | {fact: getattr(table, fact) for fact in facts}
        for name, table in run.done.items()
    ]
    return MARK | {"tables": tables}
