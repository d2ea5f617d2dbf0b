"""Changes to a site's files, each of which is atomic."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sqlnorm.mirror.layout import LATEST, WORK_FOLDER, WikiLayout
from sqlnorm.publishing.failures import naming_full_disk
from sqlnorm.runtime.files import sync_folder


class SiteFiles:
    """Writes, links and deletes a site's files. Paths start at the top of the site."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # One name is enough for one writer. A killed one leaves nothing among the public files.
        self._temporary = root / WORK_FOLDER / "next"

    def _clear_temporary(self) -> None:
        self._temporary.unlink(missing_ok=True)

    def _rename_temporary(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._temporary.replace(path)

    def write(self, name: str, content: bytes) -> None:
        """Write a file, unless it has this content already: copies of the site then skip it."""
        path = self._root / name
        with suppress(FileNotFoundError):
            if path.read_bytes() == content:
                return
        self._clear_temporary()
        with naming_full_disk(path):
            self._temporary.write_bytes(content)
            _sync(self._temporary)
            self._rename_temporary(path)

    def add_staged(self, files: Mapping[str, Path], folder: str) -> None:
        """Put staged files in a folder, each under its name in `files`.

        The staged files stay, so that a job is not lost if its manifest is never written.
        """
        for name, staged in files.items():
            self._clear_temporary()
            path = self._root / folder / name
            with naming_full_disk(path):
                try:
                    os.link(staged, self._temporary)
                except OSError:  # Not every file system has hard links.
                    shutil.copyfile(staged, self._temporary)
                _sync(self._temporary)
                self._rename_temporary(path)
        self._clear_temporary()  # Renaming onto another link to the same file leaves both.
        sync_folder(self._root / folder)

    def set_latest_links(self, wiki: str, links: Mapping[str, str]) -> None:
        """Make the links in a wiki's latest/, given as name and target, and delete old ones."""
        folder, layout = self._root / wiki / LATEST, WikiLayout(wiki)
        paths = folder.glob(f"{layout.latest_prefix}*")
        existing = {path.name: str(path.readlink()) for path in paths if path.is_symlink()}
        for name, target in links.items():
            if existing.get(name) != target:
                self._clear_temporary()
                self._temporary.symlink_to(target)
                self._rename_temporary(folder / name)
        for name, target in existing.items():
            if name not in links and layout.is_own_link(name, target):
                (folder / name).unlink()

    def remove(self, folder: str, names: Iterable[str]) -> None:
        """Delete files in a folder, and the folder too if that leaves it empty."""
        for name in names:
            (self._root / folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (self._root / folder).rmdir()


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
