"""Feeds one XML file to the scanner, and explains what is wrong with a file that it refuses."""

from collections import Counter
from collections.abc import Generator, Iterator

from sqlnorm.errors import DumpError
from sqlnorm.messages import excerpt, format_size
from sqlnorm.native.xml_scan import BadXml, Pause
from sqlnorm.sources import limits
from sqlnorm.sources.xml.elements import Elements, Scan, new_scanner
from sqlnorm.sources.xml.encoding import Utf8Text

_MOST_UNKNOWN_NAMES = 100

_AGAIN = "Download or export it again."
# The message for each of the scanner's faults. `{element}` is the innermost open element.
_PROBLEMS = {
    "tag": f"a tag is malformed. {_AGAIN}",
    "reference": "an & does not begin a valid entity. In text, write it as &amp;.",
    "number": "<{element}> has a value that is not a whole number.",
    "time": "<{element}> does not hold a time such as 2026-01-31T23:59:59Z.",
    "doctype": (
        "it has a DOCTYPE. MediaWiki never writes one, and its entities could change the text. "
        "Remove it."
    ),
    "end-tag": f"<{{element}}> is closed by another element's tag. {_AGAIN}",
    "outside-root": (
        "there is text outside of <mediawiki>. If it is an error message, the export may have "
        "failed. Otherwise remove it."
    ),
    "tag-in-value": "<{element}> holds a tag. In text, write < as &lt;.",
    "repeated-value": "<{element}> has the same element or attribute twice.",
    "late-value": "an element that describes <{element}> comes after its first revision or page.",
    "too-deep": f"elements are nested more than {limits.NESTING} deep.",
    "nul": f"it holds a NUL byte, which XML cannot. {_AGAIN}",
}


class XmlStream:
    """The scans of one file. It may hold several documents, as when `cat` has joined them."""

    def __init__(self, name: str, chunks: Iterator[bytes], batch_bytes: int) -> None:
        self.name = name
        self.unknown: Counter[str] = Counter()  # The skipped elements, such as page/extra.
        self.truncation: str | None = None  # How the file ends too soon. `scans` sets it.
        self._text = Utf8Text(chunks, name)
        self._batch_bytes = batch_bytes
        self._scanner = new_scanner()
        self._offset = 0  # Of the window in the XML.
        self._has_root = False

    @property
    def has_crlf(self) -> bool:
        """Whether the file was saved with CRLF line ends."""
        return self._text.has_crlf

    def scans(self) -> Iterator[tuple[Scan, Pause]]:
        """Yield the file's elements in batches, each with the reason why it ends there.

        After REOPENED or NEEDS_TEXT, the elements that are open will never be closed.
        """
        unread = b""
        try:
            for chunk in self._text:
                unread = yield from self._scan_window(unread + chunk, len(unread))
        except EOFError:
            self.truncation = "its compressed data is cut short"
        if self._scanner.open_elements:
            scan = self._take()
            self.truncation = f"it ends {_place(scan) or 'early'}, without the closing </mediawiki>"
            yield scan, Pause.NEEDS_TEXT
        elif unread or not self._has_root:
            self.truncation = self.truncation or "it ends inside a tag"

    def _scan_window(
        self, window: bytes, checked: int
    ) -> Generator[tuple[Scan, Pause], None, bytes]:
        """Scan some text, and return its end, which cannot be scanned until more text follows."""
        nul = window.find(b"\0", checked)
        text = window if nul < 0 else window[:nul]
        position = 0
        while True:
            try:
                position, pause = self._scanner.scan(text, position, self._batch_bytes)
            except BadXml as bad:
                raise self._error(_PROBLEMS[bad.fault], window, bad.position) from None
            if pause is Pause.NEEDS_TEXT:
                break
            self._has_root = True
            yield self._take(), pause
            if pause is Pause.REOPENED:
                self._scanner.abandon()
        if nul >= 0:
            raise self._error(_PROBLEMS["nul"], window, nul)
        self._check_limits(window, position)
        self._offset += position
        return window[position:]

    def _check_limits(self, window: bytes, position: int) -> None:
        if len(window) - position > limits.STATEMENT_BYTES:
            limit = format_size(limits.STATEMENT_BYTES)
            raise self._error(f"a tag or a comment is longer than {limit}.", window, position)
        if self._scanner.nbytes > self._batch_bytes + limits.ROW_BYTES:
            limit = format_size(limits.ROW_BYTES)
            raise self._error(f"<{{element}}> is longer than {limit}.", window, position)

    def _take(self) -> Scan:
        for raw_name, count in Counter(self._scanner.take_unknown()).items():
            name = excerpt(raw_name)
            if name not in self.unknown and len(self.unknown) >= _MOST_UNKNOWN_NAMES:
                name = "others"
            self.unknown[name] += count
        return Scan.take(self._scanner)

    def _error(self, problem: str, window: bytes, position: int) -> DumpError:
        element = excerpt(b"".join(self._scanner.open_elements[-1:]))
        place = f"at byte {self._offset + position:,} of the XML"
        if inside := _place(self._take()):
            place += f", {inside}"
        return DumpError(
            f"{self.name}: {place}, {problem.replace('{element}', element)} "
            f"The text there is: {excerpt(window[position : position + 100])}"
        )


def _place(scan: Scan) -> str:
    """Where a scan ends, such as "in revision 5 of the page 'A'", as far as that is known."""
    words = []
    if revision := _open_value(scan.revisions, "id"):
        words.append(f"revision {revision}")
    if isinstance(title := _open_value(scan.pages, "title"), bytes):
        words.append(f"the page '{excerpt(title)}'")
    if log_item := _open_value(scan.log_items, "id"):
        words.append(f"log item {log_item}")
    return f"in {' of '.join(words)}" if words else ""


def _open_value(elements: Elements, path: str) -> object:
    return elements[path][-1].as_py() if elements.last_is_open else None
