"""Checks a site's files against what its indexes say about them."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sqlnorm.errors import DumpError
from sqlnorm.messages import name_of, parsing_problem, printable
from sqlnorm.mirror import layout
from sqlnorm.mirror.layout import CHECKSUM_ALGORITHMS, LATEST, MANIFEST, WikiLayout
from sqlnorm.mirror.names import date_problem
from sqlnorm.mirror.status import MALFORMED_JSON
from sqlnorm.publishing.manifest import PublishedFile, RunManifest
from sqlnorm.publishing.row_check import row_problem
from sqlnorm.publishing.site import manifests_in
from sqlnorm.publishing.stored_manifest import file_entry, read_manifest
from sqlnorm.reports import Problem, VerifyReport
from sqlnorm.runtime.workspace import Workspace

# The files that an index lists: each one's path from the index's folder, and its size or checksums.
Listing = Iterator[tuple[str, dict[str, Any]]]


def verify_folder(root: Path, deep: bool, workspace: Workspace) -> VerifyReport:
    """Check a site, a wiki or a run, whichever the folder is."""
    try:
        root.stat()
    except OSError as error:
        raise DumpError(f"cannot read {name_of(root)}: {error.strerror}.") from None
    verifier = _SiteChecker(deep, workspace)
    if (root / MANIFEST).is_file():
        verifier.check_run(root)
    elif manifests := sorted(root.glob(f"{layout.DATE_GLOB}/{MANIFEST}")):
        for manifest in manifests:
            verifier.check_run(manifest.parent)
        verifier.check_wiki(root)
    elif manifests_in(root) or (root / layout.CATALOG).is_file():
        verifier.check_site(root)
    else:
        raise DumpError(
            f"{name_of(root)} has no {MANIFEST}. Name a site's folder, or a wiki or run in it. "
            "To compare dumps with a database, name that with --against."
        )
    return verifier.report


class _SiteChecker:
    """Collects problems in a report. It reads each file once, however many indexes list it."""

    def __init__(self, deep: bool, workspace: Workspace) -> None:
        self._deep, self._workspace = deep, workspace
        self.report = VerifyReport()
        self._measured: dict[Path, PublishedFile | None] = {}  # None for a missing file.
        self._reported: set[Path] = set()

    def check_site(self, folder: Path) -> None:
        runs = [manifest.parent for manifest in manifests_in(folder)]
        for run in runs:
            self.check_run(run)
        for wiki in sorted({path.parent for path in (*runs, *folder.glob(f"*/{LATEST}"))}):
            self.check_wiki(wiki)
        self._check_index(folder / layout.INDEX, _site_listing)
        self._check_index(folder / layout.CATALOG, _catalog_listing)

    def check_wiki(self, folder: Path) -> None:
        self._check_index(folder / layout.INDEX, _wiki_listing)
        any_wiki = WikiLayout("*")  # The folder may be a copy with another name.
        for path in sorted(folder.glob(f"{LATEST}/{any_wiki.latest_prefix}*")):
            if not path.exists():
                self._report(path, "points to a missing file")
            elif path.match(any_wiki.latest_list("*")) and not path.is_symlink():
                self._check_index(path, _latest_listing)

    def check_run(self, folder: Path) -> None:
        self.report.runs += 1
        try:
            run = read_manifest(folder / MANIFEST, "the file")
        except DumpError as error:
            self._report(folder / MANIFEST, f"cannot be read: {error.message}")
            return
        if problem := date_problem(run.date):
            self._report(folder, f"is not a run: {problem}")
        for file in run.files_with_torrent:
            self._check_file(folder / file.name, file_entry(file), MANIFEST)
        if not run.files:  # Its other indexes may not be written yet, or be deleted already.
            return
        self._check_index(folder / layout.STATUS, _status_listing)
        self._check_index(folder / layout.DATA_PACKAGE, _data_package_listing)
        for algorithm in CHECKSUM_ALGORITHMS:
            path = folder / run.layout.checksums(algorithm)
            self._check_index(path, partial(_checksum_listing, algorithm))
        if self._deep:
            self._check_rows(run, folder)

    def _check_rows(self, run: RunManifest, folder: Path) -> None:
        for table in run.done.values():
            for files in table.files_by_format().values():
                paths = [folder / file.name for file in files]
                if any(_normalized(path) in self._reported for path in paths):
                    continue
                if problem := row_problem(table, files, paths, self._workspace):
                    self._report(paths[0], problem)

    def _check_index(self, path: Path, parse: Callable[[bytes], Listing]) -> None:
        try:
            listing = list(parse(path.read_bytes()))
        except OSError as error:
            self._report(path, f"cannot be read: {error.strerror}")
            return
        except MALFORMED_JSON as error:
            self._report(path, f"is damaged: {parsing_problem(error)}")
            return
        for name, expected in listing:
            if layout.is_listable_path(name):
                self._check_file(path.parent / name, expected, path.name)
            else:
                self._report(path, f"lists {name}, which cannot be a file of the site")

    def _check_file(self, path: Path, expected: dict[str, Any], index: str) -> None:
        path = _normalized(path)
        if path not in self._measured:
            self._measured[path] = self._measure(path)
        if not (file := self._measured[path]):
            self._report(path, f"is missing, though {index} lists it")
            return
        for key in ("size", *reversed(CHECKSUM_ALGORITHMS)):
            found = getattr(file, key)
            if key in expected and expected[key] != found:
                self._report(path, f"has {key} {found}, but {index} says {expected[key]}")

    def _measure(self, path: Path) -> PublishedFile | None:
        try:
            with self._workspace.progress.stage(path.name, None, "steps"):
                file = PublishedFile.measure(path)
        except FileNotFoundError:
            return None
        if path.name != MANIFEST:
            self.report.files += 1
            self.report.bytes += file.size
        return file

    def _report(self, path: Path, message: str) -> None:
        """Report only a file's first problem, since several indexes would show the same one."""
        path = _normalized(path)
        if path not in self._reported:
            self._reported.add(path)
            self.report.problems.append(Problem(printable(str(path)), printable(message)))


def _normalized(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _parse_index(text: bytes) -> Any:
    index = json.loads(text)
    layout.require_site_format(index, "this site")
    return index


def _files_of_jobs(status: dict[str, Any]) -> Listing:
    for job in status["jobs"].values():
        yield from job.get("files", {}).items()


def _status_listing(text: bytes) -> Listing:
    return _files_of_jobs(_parse_index(text))


def _site_listing(text: bytes) -> Listing:
    for status in _parse_index(text)["wikis"].values():
        for _, entry in _files_of_jobs(status):
            yield entry["url"].removeprefix("/"), entry


def _wiki_listing(text: bytes) -> Listing:
    for date in _parse_index(text)["runs"]:
        yield f"{date}/{MANIFEST}", {}


def _latest_listing(text: bytes) -> Listing:
    latest = _parse_index(text)
    for entry in latest["files"]:
        yield layout.path_from_latest(latest["date"], entry["name"]), entry


def _catalog_listing(text: bytes) -> Listing:
    for dataset in json.loads(text)["dcat:dataset"]:
        for distribution in dataset["dcat:distribution"]:
            *_, wiki, date, name = distribution["dcat:downloadURL"]["@id"].split("/")
            sha256 = distribution["spdx:checksum"]["spdx:checksumValue"]["@value"]
            yield layout.RunLayout(wiki, date).path(name), {"sha256": sha256}


def _data_package_listing(text: bytes) -> Listing:
    for resource in _parse_index(text)["resources"]:
        sha256 = resource["hash"].removeprefix("sha256:")
        yield resource["path"], {"size": resource["bytes"], "sha256": sha256}


def _checksum_listing(algorithm: str, text: bytes) -> Listing:
    for line in text.decode().splitlines():
        digits, name = line.split("  ")
        yield name, {algorithm: digits}
