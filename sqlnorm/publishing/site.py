"""The site on disk. Even if its writer is killed, no index lists a missing or partial file.

So files are added in the order data, manifest, indexes, latest; and they are removed in the order
manifest, indexes, latest, data. Only the publisher's main thread changes the site.
"""

import filecmp
import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sqlnorm.errors import OutputError
from sqlnorm.mirror.layout import (
    ALL_WIKIS,
    DATE_GLOB,
    INDEX,
    MANIFEST,
    PAGE,
    WIKI_GLOB,
    WORK_FOLDER,
    RunLayout,
    WikiLayout,
    require_site_format,
    table_in_all_wikis,
)
from sqlnorm.mirror.names import date_problem
from sqlnorm.mirror.xml_dumps import requested_as
from sqlnorm.publishing import indexes
from sqlnorm.publishing.config import PublishConfig
from sqlnorm.publishing.manifest import (
    PublishedChanges,
    PublishedFile,
    PublishedTable,
    RunManifest,
    Status,
    now,
)
from sqlnorm.publishing.pages import is_generated_page
from sqlnorm.publishing.run_pages import RunPages
from sqlnorm.publishing.site_files import SiteFiles
from sqlnorm.publishing.stored_manifest import DamagedManifest, manifest_to_json, read_manifest
from sqlnorm.publishing.torrent import torrent_of
from sqlnorm.publishing.withdrawals import WITHDRAWN_LIST, Withdrawal, list_with, read_withdrawals

# The site's own indexes cover every wiki, and so are slow to write. Between two writes we wait
# this many times as long as one took.
_SITE_INDEX_PAUSE_FACTOR = 20
# A web server is not to read work in progress, but a cluster's workers may share the group.
_WORK_FOLDER_MODE = 0o770


def manifests_in(site: Path) -> list[Path]:
    """The paths of all manifests in a site."""
    return sorted(site.glob(f"{WIKI_GLOB}/{DATE_GLOB}/{MANIFEST}"))


@contextmanager
def locked_site(settings: PublishConfig) -> Iterator["Site"]:
    """Open the site, or create it, and keep other publishers out until the block ends."""
    root = Path(settings.output).absolute()
    require_site_or_empty(root)
    root.mkdir(parents=True, exist_ok=True)
    (root / WORK_FOLDER).mkdir(_WORK_FOLDER_MODE, exist_ok=True)
    lock = FileLock(root / WORK_FOLDER / "lock")  # The system frees it when its process ends.
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise OutputError(f"another publisher is writing {root}.") from None
    try:
        yield Site(root, settings, SiteFiles(root), root / WORK_FOLDER)
    finally:
        lock.release()


def _generated_index(path: Path) -> dict[str, Any] | None:
    """The content of a JSON index, if sqlnorm wrote it."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        index: dict[str, Any] = json.loads(path.read_bytes())
        if isinstance(index["sqlnorm"], dict):
            return index
    return None


def require_site_or_empty(root: Path) -> None:
    """Refuse a folder with other files, which index.html and the like might overwrite."""
    if index := _generated_index(root / INDEX):
        require_site_format(index, str(root))
        return
    is_empty = all(path.name.startswith((".", "lost+found")) for path in root.glob("*"))
    if not is_empty and not (root / WORK_FOLDER).is_dir():
        raise OutputError(f"{root} holds other files. A new site needs an empty or new folder.")


class Site:
    """The manifests of a site's runs, and all changes to them. Each change updates the indexes."""

    def __init__(self, root: Path, settings: PublishConfig, files: SiteFiles, work: Path) -> None:
        self._root, self._settings, self._files = root, settings, files
        self._run_pages = RunPages(self._files, settings)
        self.staging = work / "staging"
        self.empty_sources = work / "empty"  # A marker for each dump that has no rows.
        self._next_site_indexes_at = 0.0
        self.withdrawals = read_withdrawals(root)
        self.wikis: defaultdict[str, dict[str, RunManifest]] = defaultdict(dict)
        self.unreadable_runs: dict[str, str] = {}  # Why, by folder. These are never changed.
        for path in manifests_in(root):
            self._read_run(path)
        for path in root.glob(f"{WIKI_GLOB}/{INDEX}"):  # All of its runs may have been deleted.
            if _generated_index(path):
                self.wikis.setdefault(path.parent.name, {})

    def _read_run(self, manifest: Path) -> None:
        folder = manifest.parent.relative_to(self._root).as_posix()
        try:
            run = read_manifest(manifest, str(manifest))
        except DamagedManifest as error:
            problem = f"{error.message} Restore it, or delete the run's folder."
        except OSError as error:
            problem = f"cannot read {manifest}: {error.strerror}."
        else:
            if run.folder == folder:
                self.wikis[run.wiki][run.date] = run
                return
            problem = (
                f"{manifest} is the manifest of {run.folder}. Move it back, or out of the site."
            )
        self.unreadable_runs[folder] = problem

    def runs(self, wiki: str) -> list[RunManifest]:
        """The runs that the indexes list, the newest first."""
        return [run for run in self.all_runs(wiki) if not date_problem(run.date)]

    def all_runs(self, wiki: str) -> list[RunManifest]:
        """The runs on disk, the newest first. Those with an impossible date are included."""
        runs = sorted(self.wikis.get(wiki, {}).items(), reverse=True)
        return [run for _, run in runs if not run.is_retired]

    def every_run(self) -> list[RunManifest]:
        """`all_runs` of every wiki, in order of the wikis' names."""
        return [run for wiki in sorted(self.wikis) for run in self.all_runs(wiki)]

    def complete_after(self, wiki: str, date: str) -> list[RunManifest]:
        """The newer runs in which every job is done and no table lacks a file."""
        done = [run for run in self.runs(wiki) if run.date > date and run.status == "done"]
        return [run for run in done if all(self.has(run, file) for file in run.table_files)]

    def damaged_files(self, run: RunManifest) -> list[PublishedFile]:
        """The files of the run's tables whose checksum is wrong. This reads them all."""
        return [file for file in run.table_files if not self.is_intact(run, file)]

    def is_intact(self, run: RunManifest, file: PublishedFile) -> bool:
        """Whether a file is there with the right checksum. This reads the whole file."""
        return file.is_intact_in(self._root / run.folder)

    def path_of(self, run: RunManifest, file: PublishedFile) -> Path:
        """Where one of a run's files is on disk."""
        return self._root / run.folder / file.name

    def has(self, run: RunManifest, file: PublishedFile) -> bool:
        """Whether a file is there with the right size."""
        return file.is_in(self._root / run.folder)

    def missing_files(self, run: RunManifest) -> list[PublishedFile]:
        """The run's data files that are missing or have the wrong size."""
        return [file for file in run.files if not self.has(run, file)]

    def recover(self) -> None:
        """Finish what a killed publisher left half done, and bring the pages up to date."""
        for wiki, runs in list(self.wikis.items()):
            for run in runs.values():
                self._write_run(run)
            self._write_wiki(wiki)
        self.write_site_indexes()

    def register_run(self, wiki: str, date: str, tables: Collection[str]) -> RunManifest:
        """Return the run, with a waiting job added for each of these tables that is not done."""
        run = self.wikis[wiki].setdefault(date, RunManifest(wiki, date))
        expected = {name: PublishedTable() for name in tables} | run.done
        if expected != run.tables:
            run.tables = expected
            self._save(run)
        return run

    def set_status(self, run: RunManifest, table: str, status: Status) -> None:
        """Record the status of a table's job. A table that is being redone stays listed as done."""
        if table not in run.done and run.tables[table].status != status:
            run.tables[table] = PublishedTable(status, now())
            self._save(run, [table])

    def add_table(
        self, run: RunManifest, name: str, table: PublishedTable, staged: Callable[[str], Path]
    ) -> None:
        """Publish a table, replacing any earlier files. `staged` finds a file by its name."""
        if earlier := run.tables.get(name, PublishedTable()).all_files:
            run.tables[name] = PublishedTable("in-progress", now())
            self._unlist(run, earlier)
        self._add_files(run, {file.name: staged(file.name) for file in table.files})
        run.tables[name] = table
        self._save(run, [name])

    def restore_files(
        self, run: RunManifest, name: str, files: list[PublishedFile], staged: Callable[[str], Path]
    ) -> None:
        """Restore the files that a table has lost, from ones that were made again."""
        self._add_files(run, {file.name: staged(file.name) for file in files})
        table, by_name = run.tables[name], {file.name: file for file in files}
        table.files = [by_name.get(file.name, file) for file in table.files]
        self._save(run, [name])

    def add_changes(
        self, run: RunManifest, name: str, changes: PublishedChanges, staged: Callable[[str], Path]
    ) -> None:
        """Publish a table's change set, replacing any earlier one."""
        table = run.tables[name]
        if earlier := table.change_files:
            table.changes = None
            self._unlist(run, earlier)
        files = {changes.file.name: staged(changes.file.name)} if changes.file else {}
        self._add_files(run, files)
        table.changes = changes
        self._save(run, [name])

    def unlist_missing_changes(self, run: RunManifest) -> None:
        """Take missing change sets off the indexes. The run that one starts from may be gone."""
        for table in run.done.values():
            if missing := [file for file in table.change_files if not self.has(run, file)]:
                table.changes = None
                self._unlist(run, missing)

    def add_namespaces(self, run: RunManifest, staged: Path) -> None:
        """Publish a run's list of namespaces, replacing any earlier one."""
        if earlier := run.namespaces:
            run.namespaces = None
            self._unlist(run, [earlier])
        self._add_files(run, {staged.name: staged})
        run.namespaces = PublishedFile.measure(staged)
        self._save(run, [])

    def update_torrent(self, run: RunManifest) -> None:
        """Write or remove a run's torrent after its jobs end. Writing reads all its files."""
        base = self._settings.base_url.rstrip("/")
        seed = f"{base}/{run.wiki}/" if base and run.status == "done" else ""
        if seed == run.web_seed and (not run.torrent or self.has(run, run.torrent)):
            return
        if run.torrent:
            self._unlist(run, [])
        if seed:
            path = run.layout.path(run.layout.torrent)
            self._files.write(path, torrent_of(run, self._root / run.folder, seed))
            run.torrent, run.web_seed = PublishedFile.measure(self._root / path), seed
            self._save(run)  # The tables' pages link to it.

    def remove_table(self, run: RunManifest, name: str, *, at_once: bool = True) -> None:
        """Delete a table's files and change set; and the run, if it has no other table."""
        if set(run.tables) == {name}:
            self.retire(run)
        else:
            self._unlist(run, run.tables.pop(name).all_files, at_once=at_once)

    def add_withdrawals(self, withdrawals: list[Withdrawal]) -> None:
        """Put new withdrawals in force, and delete what unfinished jobs have staged of them."""
        for withdrawal in withdrawals:
            any_run = RunLayout(withdrawal.wiki or WIKI_GLOB, DATE_GLOB)
            for folder in self._staging_folders(any_run, withdrawal.table):
                shutil.rmtree(folder)
        self._files.write(WITHDRAWN_LIST, list_with(self._root, withdrawals))
        self.withdrawals += withdrawals

    def _staging_folders(self, run: RunLayout, table: str) -> list[Path]:
        return list(self.staging.glob(f"{run.stem(requested_as(table))}-*"))

    def clear_unlisted_files(self, run: RunManifest, is_chosen: Callable[[str], bool]) -> list[str]:
        """Delete the files of some tables that a killed publisher added, but never listed.

        Those are known by their copies in staging. Returns the other files with such names.
        """
        listed, others = {*run.to_delete, *(file.name for file in run.files)}, []
        for path in sorted((self._root / run.folder).glob(run.layout.stem("*"))):
            changes = run.layout.parse_changes_file(path.name)
            table = changes[0] if changes else run.layout.parse_table_file(path.name)
            if path.name in listed or not table or not is_chosen(table):
                continue
            folders = self._staging_folders(run.layout, table)
            staged = (file for folder in folders for file in folder.rglob("*"))
            if any(filecmp.cmp(path, file, shallow=False) for file in staged):
                self._files.remove(run.folder, [path.name])
            else:
                others.append(path.name)
        return others

    def retire(self, run: RunManifest) -> None:
        """Take a run off the indexes. The next `write_site_indexes` deletes it."""
        files = run.files
        run.tables, run.namespaces, run.is_retired = {}, None, True
        self._unlist(run, files, at_once=False)

    def _add_files(self, run: RunManifest, files: Mapping[str, Path]) -> None:
        if run.torrent:  # It would not list the new files.
            self._unlist(run, [])
        self._files.add_staged(files, run.folder)

    def _unlist(
        self, run: RunManifest, files: list[PublishedFile], *, at_once: bool = True
    ) -> None:
        """Mark files and the torrent for deletion. `write_site_indexes` deletes them."""
        run.to_delete += [file.name for file in files]
        if run.torrent:
            run.to_delete.append(run.torrent.name)
        run.torrent, run.web_seed = None, ""
        self._save(run)
        if at_once and run.to_delete:
            self.write_site_indexes()

    def _delete_unlisted(self, run: RunManifest) -> None:
        if run.is_retired:
            run_indexes = indexes.of_run(run, self._settings)
            self._files.remove(run.folder, [PAGE, *run_indexes, *run.to_delete, MANIFEST])
            del self.wikis[run.wiki][run.date]
        elif run.to_delete:
            self._files.remove(run.folder, run.to_delete)
            run.to_delete = []
            self._write_run(run)

    def _save(self, run: RunManifest, tables: Collection[str] | None = None) -> None:
        """Write a run's manifest and the indexes. If given, `tables` are all that changed."""
        self._write_run(run)
        self._write_wiki(run.wiki, tables)
        # The pages just written link to these, so a table that is new to the site cannot wait.
        linked = [self._root / table_in_all_wikis(name) for name in run.tables]
        if time.monotonic() >= self._next_site_indexes_at or not all(map(Path.exists, linked)):
            self.write_site_indexes()

    def _write_run(self, run: RunManifest) -> None:
        self._files.write(run.layout.path(MANIFEST), manifest_to_json(run))
        for name, content in indexes.of_run(run, self._settings).items():
            self._files.write(run.layout.path(name), content)
        self._run_pages.mark_changed(run)

    def _write_wiki(self, wiki: str, tables: Collection[str] | None = None) -> None:
        runs = self.runs(wiki)
        self._run_pages.update(self.wikis[wiki].values(), listed=runs)
        published = sorted({name for run in runs for name in run.tables})
        changed = [name for name in published if tables is None or name in tables]
        for table in changed:
            for name, content in indexes.of_table(table, runs, self._settings).items():
                self._files.write(f"{wiki}/{name}", content)
        for name, content in indexes.of_wiki(wiki, runs, self._settings).items():
            self._files.write(f"{wiki}/{name}", content)
        self._files.set_latest_links(wiki, indexes.latest_links(runs))
        layout = WikiLayout(wiki)
        for feed in (self._root / wiki).glob(layout.feed("*")):
            table = layout.table_of_feed(feed.name)
            if table not in published:
                self._files.remove(wiki, layout.table_indexes(table))

    def write_site_indexes(self) -> None:
        """Write the indexes at the top of the site, then delete the files that none lists now."""
        start = time.monotonic()
        wikis = {wiki: runs for wiki in sorted(self.wikis) if (runs := self.runs(wiki))}
        contents = indexes.of_site(wikis, self._settings)
        for name, content in contents.items():
            self._files.write(name, content)
        for page in list(self._root.glob(table_in_all_wikis("*"))):
            if table_in_all_wikis(page.stem) not in contents and is_generated_page(page):
                self._files.remove(ALL_WIKIS, [page.name])
        self._next_site_indexes_at = start + (time.monotonic() - start) * _SITE_INDEX_PAUSE_FACTOR
        for runs_by_date in self.wikis.values():
            for run in list(runs_by_date.values()):
                self._delete_unlisted(run)

    def clear_staging(self, keep: Collection[Path]) -> None:
        """Delete all staging folders except those to keep."""
        for folder in self.staging.glob("*"):
            if folder not in keep:
                shutil.rmtree(folder, ignore_errors=True)
