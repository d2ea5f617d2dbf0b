"""Real dumps, and those of a real MediaWiki, against the standard library's XML parser."""

import random
import unicodedata
from xml.sax.saxutils import escape

import pytest

from harness.paths import shared_files
from sqlnorm.runtime.decompression import read_chunks
from tests.support.xml_dumps import convert_xml, document, page, parsed_by_expat, revision, sha1

_LARGEST = 1_750_000  # Compressed. A larger file holds a gigabyte of history.
DUMPS = [
    path
    for path in shared_files("corpus/xml/*.xml*")
    if path.stat().st_size < _LARGEST and "index" not in path.name
]


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.name)
def test_a_real_file_has_what_an_xml_parser_reads(path):
    tables, report = convert_xml(path)
    assert tables == parsed_by_expat(b"".join(read_chunks(path)))
    findings = [finding for table in report.tables for finding in table.findings]
    assert "unknown-element" not in [finding.kind for finding in findings]

    checked = [
        row["revision_text_sha1"] != sha1(row["revision_text"])
        for row in tables.get("revisions", [])
        if row["revision_text"] is not None and row["revision_text_sha1"]
    ]
    expected = f"match {sum(checked):,} of {len(checked):,} sha1" if any(checked) else None
    messages = [finding.message for finding in findings if finding.kind == "sha1-mismatch"]
    assert [expected in message for message in messages] == ([True] if expected else [])


_PIECES = [
    *["a", "Word", " ", "  ", "\n", "\r", "\r\n", "\t", "\x7f", "\\", "é", "字", "😀", "\u2028"],
    *["<", ">", "&", '"', "'", "&amp;", "&#13;", "]]>", "<![CDATA[", "<!--", "</text>", "<page>"],
]


def _random_pages(chance):
    """Each revision's title, time, user, minor flag, comment and text."""
    edits = []
    for number in range(12):
        prefix = chance.choice(["", "", "Talk:", "User talk:"])
        title = f"{prefix}P{number} " + chance.choice(["a & b", "c:d", "é字", 'x"y', "z's"])
        for second in range(chance.randint(1, 4)):
            text = "".join(chance.choices(_PIECES, k=chance.choice([0, 1, 30])))
            comment = "".join(
                chance.choices(["a", "<", "&", '"', "é", "b c"], k=chance.randint(0, 3))
            )
            user = chance.choice(["Admin", "192.0.2.1"])
            time = f"2011-01-{number + 1:02}T00:00:{second:02}Z"
            minor = chance.random() < 0.5
            edits.append((title, time, user, minor, comment, unicodedata.normalize("NFC", text)))
    return edits


def _for_import(edits):
    pages = []
    for number, (title, time, user, minor, comment, text) in enumerate(edits, start=1):
        name = f"<username>{user}</username><id>1</id>" if user == "Admin" else f"<ip>{user}</ip>"
        more = f"{'<minor/>' if minor else ''}<comment>{escape(comment)}</comment>"
        element = f'<text xml:space="preserve">{escape(text, {chr(13): "&#13;"})}</text>'
        author = f"<contributor>{name}</contributor>"
        edit = revision(number, time=time, author=author, more=more, text_element=element)
        pages.append(page(number, title, edit, namespace=None))
    return document(*pages).encode()


def _edits_in(rows):
    return sorted(
        (
            row["page_full_title"],
            f"{row['revision_timestamp']:%Y-%m-%dT%H:%M:%SZ}",
            row["user_text"].removeprefix("imported>"),
            row["revision_minor_edit"],
            row["revision_comment"],
            row["revision_text"],
        )
        for row in rows
    )


@pytest.mark.parametrize("seed", range(2))
def test_random_pages_come_back_exact_through_mediawiki(mediawiki, seed):
    edits = _random_pages(random.Random(seed))
    mediawiki.import_xml(_for_import(edits))
    xml = mediawiki.dump()
    assert b"\r" in xml

    tables, report = convert_xml(xml)
    rows = tables["revisions"]
    assert _edits_in(rows) == sorted(edits)
    assert report.tables[0].findings == []  # So every sha1 matches.
    for row in rows:
        prefix = {0: "", 1: "Talk:", 3: "User talk:"}[row["page_namespace"]]
        assert prefix + row["page_title"].replace("_", " ") == row["page_full_title"]

    older, _ = convert_xml(mediawiki.dump("--schema-version=0.10"))
    assert older["revisions"] == [row | {"revision_origin": None} for row in rows]

    stubs, _ = convert_xml(mediawiki.dump_stubs())
    for stub, row in zip(stubs["revisions"], rows, strict=True):
        assert stub["revision_text"] is None
        assert stub["revision_text_location"] == f"tt:{stub['revision_text_id']}"
        assert stub["revision_text_sha1"] == sha1(row["revision_text"])
