"""Checks that nothing is lost where an export breaks off within a page, and then repeats it."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.messages import excerpt
from sqlnorm.sources.xml.elements import Scan


class BrokenPages:
    """Follows a file's scans. A broken page must come again, with its unfinished revision."""

    def __init__(self) -> None:
        self.count = 0
        self._awaited_title: bytes | None = None
        self._awaited_revisions: set[int] = set()
        self._loss: str | None = None

    def add(self, scan: Scan, *, has_broken_off: bool) -> None:
        """Look at the next scan. With `has_broken_off`, its open page will never be closed."""
        if self._awaited_title is not None and len(scan.pages):
            # The break may have come within the title.
            if not (scan.pages["title"][0].as_py() or b"").startswith(self._awaited_title):
                self._lose(f"the page '{excerpt(self._awaited_title)}'")
            self._awaited_title = None
        if self._awaited_revisions:
            ids = scan.revisions.closed()["id"]
            found = ids.filter(pc.is_in(ids, pa.array(self._awaited_revisions, pa.int64())))
            self._awaited_revisions.difference_update(found.to_pylist())
        if not has_broken_off:
            return
        self.count += 1
        if not scan.pages.last_is_open:
            self._lose("an element that is not a page")
            return
        self._awaited_title = (scan.pages["title"][-1].as_py() or b"").rstrip()
        if scan.revisions.last_is_open and (revision_id := scan.revisions["id"][-1].as_py()):
            self._awaited_revisions.add(revision_id)

    def _lose(self, what: str) -> None:
        self._loss = self._loss or f"it breaks off in {what}, which does not come again"

    def take_loss(self) -> str | None:
        """At the end of a file: the first thing that broke off and was not repeated, in words."""
        if self._awaited_revisions:
            self._lose(f"revision {min(self._awaited_revisions)}")
        loss, self._loss, self._awaited_revisions = self._loss, None, set()
        return loss
