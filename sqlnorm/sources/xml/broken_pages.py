"""Checks that nothing is lost where an export breaks off within a page, and then repeats it."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.messages import excerpt
from sqlnorm.sources.xml.elements import Scan


class BrokenPages:
    """Watches a file's scans. A broken page must be repeated, with its unfinished revision."""

    def __init__(self) -> None:
        self.count = 0
        self._expected_title: bytes | None = None
        self._expected_revisions: set[int] = set()
        self._loss: str | None = None

    def add(self, scan: Scan, *, has_broken_off: bool) -> None:
        """Look at the next scan. With `has_broken_off`, its open page will never be closed."""
        if self._expected_title is not None and len(scan.pages):
            # The break may have come within the title.
            if not (scan.pages["title"][0].as_py() or b"").startswith(self._expected_title):
                self._note_loss(f"the page '{excerpt(self._expected_title)}'")
            self._expected_title = None
        if self._expected_revisions:
            ids = scan.revisions.closed()["id"]
            found = ids.filter(pc.is_in(ids, pa.array(self._expected_revisions, pa.int64())))
            self._expected_revisions.difference_update(found.to_pylist())
        if not has_broken_off:
            return
        self.count += 1
        if not scan.pages.last_is_open:
            self._note_loss("an element that is not a page")
            return
        self._expected_title = (scan.pages["title"][-1].as_py() or b"").rstrip()
        if scan.revisions.last_is_open and (revision_id := scan.revisions["id"][-1].as_py()):
            self._expected_revisions.add(revision_id)

    def _note_loss(self, what: str) -> None:
        self._loss = self._loss or f"it breaks off in {what}, which is not repeated later"

    def finish_file(self) -> str | None:
        """Describe what first broke off and was not repeated. Call it at the end of each file."""
        if self._expected_revisions:
            self._note_loss(f"revision {min(self._expected_revisions)}")
        loss, self._loss, self._expected_revisions = self._loss, None, set()
        return loss
