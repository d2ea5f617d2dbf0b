"""Reads the files of one XML dump into batches, and keeps track of what they hold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import counted, printable
from sqlnorm.model.database import SiteInfo, SiteNamespace
from sqlnorm.model.description import Description
from sqlnorm.native.xml_scan import Pause
from sqlnorm.reports import Finding
from sqlnorm.sources.base import ReadRequest, SourceBatch, SourceContents, SourceTable
from sqlnorm.sources.xml.broken_pages import BrokenPages
from sqlnorm.sources.xml.elements import Elements, Scan
from sqlnorm.sources.xml.hashes import HashCheck
from sqlnorm.sources.xml.rows import ScanRows
from sqlnorm.sources.xml.stream import XmlStream
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS, XML_TABLES
from sqlnorm.sources.xml.titles import TitleSplitter


def _source_table(description: Description) -> SourceTable:
    return SourceTable(description.table, description=description, may_repeat_rows=True)


class XmlReader:
    """Reads one dump's files in turn. `finish` then fills in the source's contents."""

    def __init__(self, request: ReadRequest, contents: SourceContents) -> None:
        self.site: SiteInfo | None = None  # That of the first document.
        self._request, self._contents = request, contents
        self._may_be_incomplete = request.allow_incomplete or request.peek
        self._rows: Counter[str] = Counter()  # By table.
        self._hashes = {REVISIONS.table.name: HashCheck(), REVISION_SLOTS.table.name: HashCheck()}
        self._unknown: Counter[str] = Counter()
        self._broken_pages = BrokenPages()
        self._titles: TitleSplitter | None = None  # For the open document.
        self._page_continues = False  # Whether the open page has had a revision.
        self._empty_pages = 0
        self._files_with_crlf: list[str] = []
        self._guessed_namespaces = False

    def read(self, stream: XmlStream) -> Iterator[SourceBatch]:
        """Yield the rows of the selected tables in one file."""
        for scan, pause in stream.scans():
            if pause is Pause.NEEDS_TEXT and not self._may_be_incomplete:
                break
            self._broken_pages.add(scan, has_broken_off=pause is Pause.REOPENED)
            yield from self._batches(scan, stream.name)
            self._count_empty_pages(scan, pause)
            if pause is Pause.ENDED:
                self._titles = None
            if self.has_seen_enough:
                return
        self._unknown += stream.unknown
        if stream.has_crlf:
            self._files_with_crlf.append(stream.name)
        if reason := stream.truncation or self._broken_pages.finish_file():
            self._note_incomplete(stream.name, reason)

    @property
    def has_seen_enough(self) -> bool:
        """Whether reading on cannot change the answer to the request."""
        request = self._request
        if not self._rows:
            return False
        wanted = [name for name in XML_TABLES if request.wants(None, name)]
        if not wanted or request.peek:
            return True
        return request.definitions_only and all(name in self._rows for name in wanted)

    def _batches(self, scan: Scan, file: str) -> Iterator[SourceBatch]:
        if not self._titles:
            self._titles = self._start_document(scan, file)
        if not self._titles.has_names and (scan.pages["ns"].null_count or len(scan.log_items)):
            self._guessed_namespaces = True
        rows = ScanRows(scan, self._titles, file, page_continues=self._page_continues)
        batches = {
            name: batch
            for name, description in XML_TABLES.items()
            if (batch := rows.of(description)) is not None
        }
        if not self._request.definitions_only:
            self._check_hashes(batches)
            matches = self._matches(batches, rows)
            for name, batch in batches.items():
                if self._request.wants(None, name):
                    table, rows_before = _source_table(XML_TABLES[name]), self._rows[name]
                    yield SourceBatch(table, batch, rows_before, file, matches=matches.get(name))
        for name, batch in batches.items():
            self._rows[name] += batch.num_rows

    def _matches(self, batches: dict[str, pa.RecordBatch], rows: ScanRows) -> dict[str, pa.Array]:
        """Which revisions and slots --where keeps, in a scan whose slots must follow revisions.

        One answer serves both tables, since a condition with random() would give two.
        """
        request, revisions, slots = self._request, REVISIONS.table.name, REVISION_SLOTS.table.name
        if slots not in batches or not request.wants(None, slots):
            return {}
        if not request.tables.selects(None, revisions, request.assumed_database):
            return {}
        matches = request.match_revisions(batches[revisions])
        if matches is None:
            return {}
        return {revisions: matches, slots: matches.take(rows.revisions_of_slots)}

    def _start_document(self, scan: Scan, file: str) -> TitleSplitter:
        site = _site_info(scan.root, scan.namespaces)
        self.site = self.site or site
        first, this = self.site.database or self.site.name, site.database or site.name
        if first and this and first != this:
            raise DumpError(
                f"{file} has pages from {printable(this)}, but the earlier pages are from "
                f"{printable(first)}. Their ids would be mixed up, so convert them separately."
            )
        return TitleSplitter(site)

    def _check_hashes(self, batches: dict[str, pa.RecordBatch]) -> None:
        revisions = batches.get(REVISIONS.table.name)
        slots = batches.get(REVISION_SLOTS.table.name)
        if revisions is not None:
            check = self._hashes[REVISIONS.table.name]
            check.check_texts(
                revisions["revision_id"],
                revisions["revision_text"],
                revisions["revision_text_sha1"],
            )
            check.check_revisions(revisions, slots)
        if slots is not None:
            check = self._hashes[REVISION_SLOTS.table.name]
            check.check_texts(slots["revision_id"], slots["slot_text"], slots["slot_text_sha1"])

    def _count_empty_pages(self, scan: Scan, pause: Pause) -> None:
        with_revisions = pc.unique(scan.revisions.parents)
        if self._page_continues:
            with_revisions = pc.unique(
                pa.concat_arrays([with_revisions, pa.array([0], pa.int32())])
            )
        closed_count = len(scan.pages.closed())
        closed_with_revisions = pc.less(with_revisions, closed_count).true_count
        self._empty_pages += closed_count - closed_with_revisions
        self._page_continues = pause is Pause.FULL and len(with_revisions) > closed_with_revisions

    def _note_incomplete(self, file: str, reason: str) -> None:
        problem = f"{file} is incomplete: {reason}"
        if not self._may_be_incomplete:
            advice = {
                "allow_incomplete": "To keep its complete revisions, pass --allow-incomplete."
            }
            raise IncompleteDump(f"{problem}. Download or export it again.", advice)
        self._contents.complete = False
        self._contents.notes.append(problem)

    def finish(self) -> None:
        """Fill in the source's contents."""
        contents = self._contents
        # An empty dump gives an empty table of revisions.
        names = [name for name in XML_TABLES if name in self._rows] or [REVISIONS.table.name]
        selected = [name for name in names if self._request.wants(None, name)]
        contents.unselected = [(None, name) for name in names if name not in selected]
        for name in selected:
            findings = self._hashes[name].findings() if name in self._hashes else []
            if name == selected[0]:
                findings += self._unknown_findings()
            table = _source_table(XML_TABLES[name])
            contents.tables.append(replace(table, rows=self._rows[name], findings=tuple(findings)))
        if contents.complete is None and not (self._request.peek and self.has_seen_enough):
            contents.complete = True
        contents.notes += self._notes()

    def _unknown_findings(self) -> list[Finding]:
        return [
            Finding(
                "unknown-element",
                name,
                f"{name} is not in MediaWiki's schema, and is left out ({counted(count, 'time')})",
                drift=False,
            )
            for name, count in self._unknown.items()
        ]

    def _notes(self) -> Iterator[str]:
        for file in self._files_with_crlf:
            yield f"{file} was saved with CRLF line ends, which are read as LF"
        if self._guessed_namespaces:
            yield "the file lists no namespaces, so titles were split by their English names"
        if self._empty_pages:
            yield f"left out {counted(self._empty_pages, 'page')} with no revision"
        if count := self._broken_pages.count:
            yield f"the XML breaks off in {counted(count, 'page')} and starts that page again"


def _site_info(root: Elements, namespaces: Elements) -> SiteInfo:
    def text(value: pa.Scalar) -> str | None:
        raw = value.as_py()
        return None if raw is None else raw.decode(errors="replace")

    listed = zip(namespaces["@key"], namespaces["."], namespaces["@case"], strict=True)
    return SiteInfo(
        name=text(root["siteinfo/sitename"][0]),
        database=text(root["siteinfo/dbname"][0]),
        base=text(root["siteinfo/base"][0]),
        generator=text(root["siteinfo/generator"][0]),
        case=text(root["siteinfo/case"][0]),
        language=text(root["@xml:lang"][0]),
        namespaces=tuple(
            SiteNamespace(key.as_py(), text(name) or "", text(case))
            for key, name, case in listed
            if key.is_valid
        ),
    )
