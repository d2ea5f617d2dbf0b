"""The site on disk. Whenever its writer dies, no index names a file that is not there, whole.

So files arrive in the order data, manifest, indexes, latest; and they leave in the order manifest,
indexes, latest, data. Only the publisher's main thread comes here.
"""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sqlnorm.errors import DumpError, OutputError
from sqlnorm.mirror.names import date_problem
from sqlnorm.mirror.status import require_site_format
from sqlnorm.publishing import indexes
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.disk import WORK, Disk
from sqlnorm.publishing.manifest import (
    MANIFEST,
    PublishedFile,
    PublishedTable,
    RunManifest,
    Status,
    now,
)
from sqlnorm.publishing.torrent import torrent_of

# The top indexes cover every wiki. Waiting this many times their cost keeps them a small share.
_TOP_PAUSE_FACTOR = 20


def manifests_in(site: Path) -> list[Path]:
    return sorted(site.glob(f"[a-z]*/{'[0-9]' * 8}/{MANIFEST}"))


@contextmanager
def locked_site(settings: PublishConfig) -> Iterator["Site"]:
    root = Path(settings.output).absolute()
    _require_ours(root)
    (root / WORK).mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / WORK / "lock")  # The system frees it when its process ends.
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise OutputError(f"another publisher is writing {root}.") from None
    try:
        yield Site(root, settings)
    finally:
        lock.release()


def _our_index(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        index: dict[str, Any] = json.loads(path.read_bytes())
        if isinstance(index["sqlnorm"], dict):
            return index
    return None


def _require_ours(root: Path) -> None:
    """Our indexes have common names, and must not replace anyone else's."""
    if index := _our_index(root / "index.json"):
        return require_site_format(index, str(root))
    is_empty = all(p.name.startswith((".", "lost+found")) for p in root.glob("*"))
    if not is_empty and not (root / WORK).is_dir():
        raise OutputError(f"{root} holds other files. A new site needs a folder of its own.")
    return None


class Site:
    def __init__(self, root: Path, settings: PublishConfig) -> None:
        self._root, self._settings = root, settings
        self._disk = Disk(root)
        self.staging = root / WORK / "staging"
        self.empty_sources = root / WORK / "empty"  # A marker for each dump found to have no rows.
        self._top_is_due = 0.0
        self.wikis: defaultdict[str, dict[str, RunManifest]] = defaultdict(dict)
        for path in manifests_in(root):
            run = RunManifest.read(path)
            if root / run.folder != path.parent:
                raise DumpError(f"{path} is the manifest of {run.folder}. Move it back, or away.")
            self.wikis[run.wiki][run.date] = run
        for path in root.glob("[a-z]*/index.json"):  # All of its runs may have been deleted.
            if _our_index(path):
                self.wikis.setdefault(path.parent.name, {})

    def runs(self, wiki: str) -> list[RunManifest]:
        """The runs that the indexes list, the newest first."""
        return [run for run in self.all_runs(wiki) if not date_problem(run.date)]

    def all_runs(self, wiki: str) -> list[RunManifest]:
        """The same, with any whose date is impossible. Their files are served too."""
        runs = sorted(self.wikis.get(wiki, {}).items(), reverse=True)
        return [run for _, run in runs if not run.is_retired]

    def complete_after(self, wiki: str, date: str) -> list[RunManifest]:
        """The newer runs in which every job is done and no table lacks a file."""
        done = [run for run in self.runs(wiki) if run.date > date and run.status == "done"]
        return [run for run in done if all(self.has(run, file) for file in run.table_files)]

    def damaged(self, run: RunManifest) -> list[PublishedFile]:
        """The files of the run's tables whose checksum is wrong. This reads them all."""
        return [file for file in run.table_files if not file.is_intact_in(self._root / run.folder)]

    def path_of(self, run: RunManifest, file: PublishedFile) -> Path:
        return self._root / run.folder / file.name

    def has(self, run: RunManifest, file: PublishedFile) -> bool:
        return file.is_in(self._root / run.folder)

    def lost(self, run: RunManifest) -> list[PublishedFile]:
        return [file for file in run.files if not self.has(run, file)]

    def recover(self) -> None:
        """Finish what a killed publisher left half done, and bring the pages up to date."""
        for wiki, runs in list(self.wikis.items()):
            for run in runs.values():
                self._write_run(run)
            self._write_wiki(wiki)
        self.write_top()

    def expect(self, wiki: str, date: str, tables: Collection[str]) -> RunManifest:
        """The run, with a waiting job for each of these tables that is not done."""
        run = self.wikis[wiki].setdefault(date, RunManifest(wiki, date))
        expected = {name: PublishedTable() for name in tables} | run.done
        if expected != run.tables:
            run.tables = expected
            self._save(run)
        return run

    def mark(self, run: RunManifest, table: str, status: Status) -> None:
        """A table that is being redone stays on offer until its new files are ready."""
        if table not in run.done:
            run.tables[table] = PublishedTable(status, now())
            self._save(run, [table])

    def land(
        self, run: RunManifest, name: str, table: PublishedTable, staged: Callable[[str], Path]
    ) -> None:
        if earlier := run.tables[name].all_files:
            run.tables[name] = PublishedTable("in-progress", now())
            self._withdraw(run, earlier)
        self._add(run, {file.name: staged(file.name) for file in table.files})
        run.tables[name] = table
        self._save(run, [name])

    def land_changes(
        self, run: RunManifest, name: str, made: PublishedTable, staged: Callable[[str], Path]
    ) -> None:
        table = run.tables[name]
        if earlier := table.change_files:
            table.changes = None
            self._withdraw(run, earlier)
        self._add(run, {file.name: staged(file.name) for file in made.change_files})
        table.changes = made.changes
        self._save(run, [name])

    def forget_lost_changes(self, run: RunManifest) -> None:
        """The run that one starts from may be gone, and then nothing can make it again."""
        for table in run.done.values():
            if lost := [file for file in table.change_files if not self.has(run, file)]:
                table.changes = None
                self._withdraw(run, lost)

    def land_namespaces(self, run: RunManifest, staged: Path) -> None:
        if earlier := run.namespaces:
            run.namespaces = None
            self._withdraw(run, [earlier])
        self._add(run, {staged.name: staged})
        run.namespaces = PublishedFile.at(staged)
        self._save(run, [])

    def settle(self, run: RunManifest) -> None:
        """For when a run's jobs have ended. Its torrent takes a read of all its files."""
        base = self._settings.base_url.rstrip("/")
        seed = f"{base}/{run.wiki}/" if base and run.status == "done" else ""
        if seed == run.web_seed and (not run.torrent or self.has(run, run.torrent)):
            return
        if run.torrent:
            self._withdraw(run, [])
        if seed:
            path = f"{run.folder}/{run.wiki}-{run.date}.torrent"
            self._disk.write(path, torrent_of(run, self._root / run.folder, seed))
            run.torrent, run.web_seed = PublishedFile.at(self._root / path), seed
            self._save(run, [])

    def remove_table(self, run: RunManifest, name: str) -> None:
        """Delete a table's files and change set; and the run, if it has no other table."""
        if set(run.tables) == {name}:
            self.retire(run)
        else:
            self._withdraw(run, run.tables.pop(name).all_files)

    def retire(self, run: RunManifest) -> None:
        files = run.files
        run.tables, run.namespaces, run.is_retired = {}, None, True
        self._withdraw(run, files, at_once=False)

    def _add(self, run: RunManifest, files: Mapping[str, Path]) -> None:
        if run.torrent:  # It would lack them.
            self._withdraw(run, [])
        self._disk.link(files, run.folder)

    def _withdraw(
        self, run: RunManifest, files: list[PublishedFile], *, at_once: bool = True
    ) -> None:
        """The files go once the top indexes have been written without them."""
        run.withdrawn += [file.name for file in (*files, run.torrent) if file]
        run.torrent, run.web_seed = None, ""
        self._save(run)
        if at_once and run.withdrawn:
            self.write_top()

    def _sweep(self, run: RunManifest) -> None:
        if run.is_retired:
            run_indexes = indexes.of_run(run, self._settings)
            self._disk.remove(run.folder, [*run_indexes, *run.withdrawn, MANIFEST])
            del self.wikis[run.wiki][run.date]
        elif run.withdrawn:
            self._disk.remove(run.folder, run.withdrawn)
            run.withdrawn = []
            self._write_run(run)

    def _save(self, run: RunManifest, tables: Collection[str] | None = None) -> None:
        """`tables` are all that changed, if that is known."""
        self._write_run(run)
        self._write_wiki(run.wiki, tables)
        if time.monotonic() >= self._top_is_due:
            self.write_top()

    def _write_run(self, run: RunManifest) -> None:
        self._disk.write(f"{run.folder}/{MANIFEST}", run.to_json())
        for name, content in indexes.of_run(run, self._settings).items():
            self._disk.write(f"{run.folder}/{name}", content)

    def _write_wiki(self, wiki: str, tables: Collection[str] | None = None) -> None:
        runs = self.runs(wiki)
        there = sorted({name for run in runs for name in run.tables})
        for table in there if tables is None else tables:
            for name, content in indexes.of_table(table, runs, self._settings).items():
                self._disk.write(f"{wiki}/{name}", content)
        for name, content in indexes.of_wiki(wiki, runs, self._settings).items():
            self._disk.write(f"{wiki}/{name}", content)
        self._disk.point(wiki, indexes.latest_links(runs))
        for feed in (self._root / wiki).glob(indexes.feed_path(wiki, "*")):
            table = feed.name.split("-")[2]
            if table not in there:
                self._disk.remove(wiki, indexes.paths_of_table(wiki, table))

    def write_top(self) -> None:
        start = time.monotonic()
        wikis = {wiki: runs for wiki in sorted(self.wikis) if (runs := self.runs(wiki))}
        for name, content in indexes.of_site(wikis, self._settings).items():
            self._disk.write(name, content)
        self._top_is_due = start + (time.monotonic() - start) * _TOP_PAUSE_FACTOR
        for run in [run for runs in self.wikis.values() for run in runs.values()]:
            self._sweep(run)

    def clear_staging(self, but: Collection[Path]) -> None:
        for folder in self.staging.glob("*"):
            if folder not in but:
                shutil.rmtree(folder, ignore_errors=True)
