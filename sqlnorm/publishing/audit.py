"""Holds a site's files to what its indexes say of them."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlnorm.errors import DumpError
from sqlnorm.messages import printable
from sqlnorm.mirror.names import DATE, FILE, WIKI, date_problem
from sqlnorm.mirror.status import require_site_format
from sqlnorm.publishing.contents import faults_in_rows
from sqlnorm.publishing.manifest import ALGORITHMS, MANIFEST, PublishedFile, RunManifest
from sqlnorm.publishing.site import manifests_in
from sqlnorm.reports import Problem, VerifyReport
from sqlnorm.runtime.workspace import Workspace

# A file's path from the index's folder, and the facts that the index gives about it.
Claims = Iterator[tuple[str, dict[str, Any]]]
_PLAIN_PATH = re.compile(rf"(?:(?:{WIKI}/|\.\./)?{DATE}/)?{FILE}")


def audit_folder(root: Path, deep: bool, workspace: Workspace) -> VerifyReport:
    """Check a site, a wiki or a run, whichever the folder is."""
    audit = Audit(deep, workspace)
    if (root / MANIFEST).is_file():
        audit.run(root)
        return audit.report
    of_wiki = sorted(root.glob(f"{'[0-9]' * 8}/{MANIFEST}"))
    runs = [path.parent for path in of_wiki or manifests_in(root)]
    is_site = not of_wiki and (bool(runs) or (root / "catalog.jsonld").is_file())
    if not runs and not is_site:
        raise DumpError(f"{root} is no site that sqlnorm published, and no wiki or run of one.")
    for run in runs:
        audit.run(run)
    for wiki in sorted({run.parent for run in runs} | {p.parent for p in root.glob("*/latest")}):
        audit.wiki(wiki)
    if is_site:
        audit.site(root)
    return audit.report


class Audit:
    def __init__(self, deep: bool, workspace: Workspace) -> None:
        self._deep, self._workspace = deep, workspace
        self.report = VerifyReport()
        self._measured: dict[Path, PublishedFile | None] = {}
        self._faulty: set[Path] = set()

    def site(self, folder: Path) -> None:
        self._index(folder / "index.json", _in_site_index)
        self._index(folder / "catalog.jsonld", _in_catalog)

    def wiki(self, folder: Path) -> None:
        self._index(folder / "index.json", _in_wiki_index)
        for path in sorted(folder.glob("latest/*-latest-*")):
            if not path.exists():
                self._fault(path, "points to a missing file")
            elif path.suffix == ".json":
                self._index(path, _in_latest)

    def run(self, folder: Path) -> None:
        self.report.runs += 1
        try:
            run = RunManifest.read(folder / MANIFEST)
        except DumpError as error:
            return self._fault(folder / MANIFEST, str(error).removeprefix(f"{folder / MANIFEST} "))
        if problem := date_problem(run.date):
            self._fault(folder, f"is not a run: {problem}")
        for file in filter(None, (*run.files, run.torrent)):
            self._compare(folder / file.name, vars(file), MANIFEST)
        if not run.files:  # Its other indexes may be yet to come, or gone already.
            return None
        self._index(folder / "dumpstatus.json", lambda text: _in_status(_parsed(text)))
        self._index(folder / "datapackage.json", _in_package)
        for algorithm in ALGORITHMS:
            self._index(folder / run.name_of(f"{algorithm}sums.txt"), _in_checksums(algorithm))
        for table in run.done.values() if self._deep else ():
            for files in table.files_by_format().values():
                paths = [folder / file.name for file in files]
                if not self._faulty.intersection(map(_plain, paths)):
                    for fault in faults_in_rows(table, files, paths, self._workspace):
                        self._fault(paths[0], fault)
        return None

    def _index(self, path: Path, claims_in: Callable[[bytes], Claims]) -> None:
        try:
            claims = list(claims_in(path.read_bytes()))
        except OSError as error:
            return self._fault(path, f"cannot be read: {error.strerror}")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            return self._fault(path, f"is damaged: {error!r}")
        for name, facts in claims:
            if _PLAIN_PATH.fullmatch(name):
                self._compare(path.parent / name, facts, path.name)
            else:
                self._fault(path, f"names {name}, which cannot be a file of the site")
        return None

    def _compare(self, path: Path, facts: dict[str, Any], index: str) -> None:
        if not (file := self._measure(path := _plain(path))):
            return self._fault(path, f"is missing, though {index} lists it")
        for fact in ("size", *reversed(ALGORITHMS)):
            if fact in facts and facts[fact] != (found := getattr(file, fact)):
                return self._fault(path, f"has {fact} {found}, and {index} says {facts[fact]}")
        return None

    def _measure(self, path: Path) -> PublishedFile | None:
        if path not in self._measured:
            self._measured[path] = None
            with (
                suppress(FileNotFoundError),
                self._workspace.progress.stage(path.name, None, "steps"),
            ):
                self._measured[path] = file = PublishedFile.at(path)
                self.report.files += path.name != MANIFEST
                self.report.bytes += file.size * (path.name != MANIFEST)
        return self._measured[path]

    def _fault(self, path: Path, message: str) -> None:
        """The first for each file: several indexes would say the same."""
        if (path := _plain(path)) not in self._faulty:
            self._faulty.add(path)
            self.report.problems.append(Problem(printable(str(path)), printable(message)))


def _plain(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _parsed(text: bytes) -> Any:
    index = json.loads(text)
    require_site_format(index, "this site")
    return index


def _in_status(status: dict[str, Any]) -> Claims:
    for job in status["jobs"].values():
        yield from job.get("files", {}).items()


def _in_site_index(text: bytes) -> Claims:
    for status in _parsed(text)["wikis"].values():
        yield from ((facts["url"].removeprefix("/"), facts) for _, facts in _in_status(status))


def _in_wiki_index(text: bytes) -> Claims:
    return ((f"{date}/{MANIFEST}", {}) for date in _parsed(text)["runs"])


def _in_latest(text: bytes) -> Claims:
    latest = _parsed(text)
    return ((f"../{latest['date']}/{facts['name']}", facts) for facts in latest["files"])


def _in_catalog(text: bytes) -> Claims:
    for dataset in json.loads(text)["dcat:dataset"]:
        for each in dataset["dcat:distribution"]:
            path = "/".join(each["dcat:downloadURL"]["@id"].split("/")[-3:])
            yield path, {"sha256": each["spdx:checksum"]["spdx:checksumValue"]["@value"]}


def _in_package(text: bytes) -> Claims:
    for each in _parsed(text)["resources"]:
        yield each["path"], {"size": each["bytes"], "sha256": each["hash"].removeprefix("sha256:")}


def _in_checksums(algorithm: str) -> Callable[[bytes], Claims]:
    def claims(text: bytes) -> Claims:
        for line in text.decode().splitlines():
            digits, name = line.split("  ")
            yield name, {algorithm: digits}

    return claims
