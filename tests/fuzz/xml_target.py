"""One fuzzing input through the XML scanner.

An input is two bytes that choose a chunk size and a batch size, and then the XML. Besides the
sanitizer's checks, the values must not depend on the chunks or the batches. And if Expat accepts a
document that we accept, we must have read the same titles.
"""

from xml.etree import ElementTree

from sqlnorm.native.xml_scan import BadXml, Pause
from sqlnorm.sources.xml.elements import Scan, new_scanner
from tests.fuzz.target import exact_size

_DOCUMENTS = [
    b"<mediawiki xml:lang='en'><siteinfo><namespaces><namespace key=\"-1\">S</namespace></namespaces>"
    b"</siteinfo><page><title>&#x41;&#233;&amp;</title><id> 1 </id><redirect title='a&lt;>'/>"
    b"<revision><timestamp>2001-01-15T13:15:00Z</timestamp></revision><revision/></page></mediawiki>",
    b"<?xml version='1.0'?><!-- c --><a:mediawiki xmlns:a='a'><a:page><a:title>a<![CDATA[<]]]>b"
    b"</a:title><x y='1'>z<z/></x>t</a:page></a:mediawiki> <mediawiki/>",
    b"<mediawiki><page><revision><content><text bytes='1'>a</text></content><text>b<page><title>c"
    b"</title><upload><size>1</size></upload></page><logitem><id>-1</id></logitem></mediawiki>",
]
SEEDS = [bytes([7, 40]) + document for document in _DOCUMENTS]


def _closed_rows(scanner, rows):
    for kind, elements in zip(Scan._fields, Scan.take(scanner), strict=True):
        closed = elements.closed()
        for values in closed.columns.values():
            values.validate(full=True)
        columns = {path: values.to_pylist() for path, values in closed.columns.items()}
        rows[kind] += [{path: columns[path][row] for path in columns} for row in range(len(closed))]


def _scan(chunks, most):
    """Each kind's rows, what was passed over, and how the text ended."""
    scanner, unread, rows = new_scanner(), b"", {kind: [] for kind in Scan._fields}
    try:
        for chunk in chunks:
            window, at, pause = exact_size(unread + chunk), 0, None
            while pause is not Pause.NEEDS_TEXT:
                at, pause = scanner.scan(window, at, most)
                if pause is not Pause.NEEDS_TEXT:
                    _closed_rows(scanner, rows)
                if pause is Pause.REOPENED:
                    scanner.abandon()
            unread = window[at:].tobytes()
    except BadXml as bad:
        assert 0 <= bad.position <= len(window)
        return bad.fault
    _closed_rows(scanner, rows)
    return rows, scanner.take_unknown(), scanner.open_elements, unread


def exercise(data):
    if len(data) < 3:
        return None
    size, most, xml = data[0] + 1, data[1], data[2:]
    whole = _scan([xml], 1 << 30)
    assert _scan([xml[start : start + size] for start in range(0, len(xml), size)], most) == whole
    if isinstance(whole, str):
        return None
    rows = whole[0]
    if xml.startswith(b"<mediawiki>") and b"\r" not in xml and b"xmlns" not in xml:
        _compare_with_expat(xml, rows["pages"])
    return rows


def _compare_with_expat(xml, pages):
    try:
        expected = ElementTree.fromstring(xml).findall("page")
    except ElementTree.ParseError:
        return
    if not any(page.findall(".//page") for page in expected):
        titles = [None if page["title"] is None else page["title"].decode() for page in pages]
        assert titles == [page.findtext("title") for page in expected]
