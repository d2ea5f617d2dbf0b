"""Changes to a site's files, each of which happens whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sqlnorm.runtime.files import sync_folder

WORK = ".sqlnorm"


class Disk:
    def __init__(self, root: Path) -> None:
        self._root = root
        # One name will do for one writer, and a killed one leaves nothing among the public files.
        self._temporary = root / WORK / "next"

    def _fresh(self) -> Path:
        self._temporary.unlink(missing_ok=True)
        return self._temporary

    def _rename_to(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._temporary.replace(path)

    def write(self, name: str, content: bytes) -> None:
        """A file that would not change is left alone, so that copies of the site skip it."""
        path = self._root / name
        with suppress(FileNotFoundError):
            if path.read_bytes() == content:
                return
        self._fresh().write_bytes(content)
        _sync(self._temporary)
        self._rename_to(path)

    def link(self, files: Mapping[str, Path], folder: str) -> None:
        """The staged files stay too, so that a job is not lost if its manifest is never written."""
        for name, staged in files.items():
            try:
                os.link(staged, self._fresh())
            except OSError:  # Not every file system has hard links.
                shutil.copyfile(staged, self._fresh())
            _sync(self._temporary)
            self._rename_to(self._root / folder / name)
        self._fresh()  # Renaming a link onto its twin leaves both.
        sync_folder(self._root / folder)

    def point(self, wiki: str, links: Mapping[str, str]) -> None:
        """Make these, each a name and its target, all of our links in the wiki's latest/."""
        folder = self._root / wiki / "latest"
        there = {
            p.name: str(p.readlink()) for p in folder.glob(f"{wiki}-latest-*") if p.is_symlink()
        }
        for name, target in links.items():
            if there.get(name) != target:
                self._fresh().symlink_to(target)
                self._rename_to(folder / name)
        for name, target in there.items():
            if name not in links and target == _our_target(name, target):
                (folder / name).unlink()

    def remove(self, folder: str, names: Iterable[str]) -> None:
        """The folder goes too if that leaves it empty."""
        for name in names:
            (self._root / folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (self._root / folder).rmdir()


def _our_target(name: str, target: str) -> str:
    date = Path(target).parent.name
    return f"../{date}/{name.replace('-latest-', f'-{date}-', 1)}"


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
