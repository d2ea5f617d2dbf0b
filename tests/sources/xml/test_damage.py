"""XML that is cut, damaged or hostile, and the chunks that it comes in."""

import gzip
import itertools
import random

import pytest

import sqlnorm
from sqlnorm.sources import limits
from sqlnorm.sources.base import ReadRequest, SourceContents
from sqlnorm.sources.xml.reader import XmlReader
from sqlnorm.sources.xml.stream import XmlStream
from sqlnorm.table_filter import TableFilter
from tests.support.reading import in_chunks
from tests.support.xml_dumps import AUTHOR, TIME, convert_xml, document, page, revision, sha1

_SLOT = "<content><role>aux</role><text>é&#13;</text></content>"
EVERYTHING = document(
    page(
        1,
        "Talk:A & b",
        revision(1, text_element="<text>body</text>"),
        revision(2, text_element=f"<text>a<![CDATA[]]b<]]>&quot;字\r\n</text>{_SLOT}<!-- > -->"),
        f"<upload><timestamp>{TIME}</timestamp><src>s</src></upload>",
        revision(3, more="<extra a='>'>x<b/></extra>", text_element="<text/>"),
        namespace=1,
        more=f"<sha1>{sha1('body')}</sha1>",
    ),
    page(2, "Empty"),
    page(3, "C", revision(4), "<DiscussionThreading><ThreadID>1</ThreadID></DiscussionThreading>"),
    f"<logitem><id>1</id>{AUTHOR}<logtitle>A</logtitle></logitem>",
    namespaces={0: "", 1: "Talk"},
).encode()


def read(chunks, batch_bytes=1 << 20, allow_incomplete=False):
    """Each table's rows as the source gives them, and all that it reports."""
    request = ReadRequest(TableFilter(), lambda *_: None, allow_incomplete=allow_incomplete)
    contents, rows = SourceContents(), {}
    reader = XmlReader(request, contents)
    for found in reader.read(XmlStream("FILE", iter(chunks), batch_bytes)):
        rows.setdefault(found.table.definition.name, []).extend(found.batch.to_pylist())
    reader.finish()
    return rows, contents


def refusal(xml):
    with pytest.raises(sqlnorm.DumpError) as caught:
        convert_xml(xml)
    return str(caught.value)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_any_chunk_size_and_batch_size_give_the_same_rows(line_end):
    # The comment is long enough that the chunks after it are not joined to find the encoding.
    xml = EVERYTHING.replace(b"</siteinfo>", b"</siteinfo><!--" + b" " * 4096 + b"-->")
    xml = xml.replace(b"\n", line_end)
    whole = read([xml])
    assert [len(rows) for rows in whole[0].values()] == [4, 1, 1, 1, 1]
    assert whole[0] == read([EVERYTHING])[0]
    chance = random.Random(1)
    for size in [1, 2, 3, 5, 7, *chance.sample(range(8, 900), 10)]:
        assert read(in_chunks(xml, size), chance.choice([1, 200, 700])) == whole, size


def test_every_cut_is_refused():
    for size in range(len(EVERYTHING.rstrip())):
        with pytest.raises(sqlnorm.IncompleteDump, match="FILE is incomplete"):
            read([EVERYTHING[:size]])


def test_a_cut_file_keeps_its_whole_revisions_if_that_is_allowed():
    whole, _ = read([EVERYTHING])
    for size in range(0, len(EVERYTHING) - 2, 13):
        rows, contents = read([EVERYTHING[:size]], allow_incomplete=True)
        count = EVERYTHING[:size].count(b"</revision>")
        assert rows.get("revisions", []) == whole["revisions"][:count]
        assert ("revision_slots" in rows) == (count >= 2)
        assert contents.complete is False


def test_a_cut_says_where_it_is():
    message = refusal(EVERYTHING[: EVERYTHING.index(b"CDATA")])
    assert (
        "ends in revision 2 of the page 'Talk:A & b', without the closing </mediawiki>" in message
    )
    assert "--allow-incomplete" in message
    assert "compressed data is cut short" in refusal(gzip.compress(EVERYTHING)[:-4])


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b"<mediawiki", b'<!DOCTYPE mediawiki [<!ENTITY a "b">]><mediawiki', "has a DOCTYPE"),
        (
            b"<mediawiki",
            b'<?xml version="1.0" encoding="utf-16"?><mediawiki',
            "the encoding utf-16",
        ),
        (b"<mediawiki", b'<?xml version="1.0" encoding="zlib"?><mediawiki', "the encoding zlib"),
        (b"body", b"&nbsp;", "in revision 1 of the page 'Talk:A & b', an & does not begin"),
        (b"body", b"a & b", "write it as &amp;. The text there is: & b</text>"),
        (b">\n", b">\r", "has line ends other than LF or CRLF"),
        (b"body", b"&#0;", "an & does not"),
        (b"body", b"&#xD800;", "an & does not"),
        (b"body", b"&#x110000;", "an & does not"),
        (b"body", b"a\0b", "NUL byte"),
        (b"body", b"<b>a</b>", "<text> holds a tag"),
        (b"body", b"a < b", "a tag is malformed"),
        (b"<text>", b"<text bytes=5>", "a tag is malformed"),
        (b"<text>", b"<text bytes='x'>", "<text> has a value that is not a whole number"),
        (b"<id>3</id>", b"<id>9223372036854775808</id>", "not a whole number"),
        (b"<ns>1", b"<ns>4294967296", "namespace's number is out of range"),
        (TIME.encode(), b"2020-01-02 03:04:05", "<timestamp> does not hold a time"),
        (TIME.encode(), b"2020-02-30T03:04:05Z", "impossible date"),
        (b"</text>", b"</texts>", "<text> is closed by another"),
        (b"<text>", b"<text/><text>", "<revision> has the same element or attribute twice"),
        (b"</page>", b"<redirect/></page>", "describes <page> comes after its first revision"),
        (b"</mediawiki>", b"</mediawiki>Fatal error", "outside of <mediawiki>"),
        (b"<b/>", b"<b>" * 70, "nested more than 64 deep"),
        (b"<id>1</id>", b"", "in the page 'Talk:A & b', there is no <id>"),
        (b"<id>4</id>", b"", "in the page 'C', a revision has no <id>"),
        (b"<title>C</title>", b"", "a page has no <title>"),
        (b"<title>C", b"<title>" + b"C" * 2000, "MediaWiki allows 255 bytes"),
        (b"<src>", b"<contents>?</contents><src>", "not base 64"),
        (b"</username>", b"</username><ip>a</ip>", "both a <username> and an <ip>"),
    ],
)
def test_damage_is_refused_with_its_cause(old, new, problem):
    assert problem in refusal(EVERYTHING.replace(old, new, 1))


@pytest.mark.parametrize(
    ("opening", "problem"), [(b"<text>", "<text> is longer"), (b"<!--", "a comment is longer")]
)
def test_an_element_without_an_end_is_refused_at_the_limit(monkeypatch, opening, problem):
    monkeypatch.setattr(limits, "ROW_BYTES", 1 << 20)
    start = EVERYTHING[: EVERYTHING.index(b"<text>")] + opening
    with pytest.raises(sqlnorm.DumpError, match=problem):
        read(itertools.chain([start], itertools.repeat(b"a" * (1 << 20))))


def test_a_page_that_breaks_off_and_comes_again_loses_nothing():
    repeated = page(1, "Abc", revision(1, "one"), revision(2, "two"))
    expected, _ = convert_xml(document(repeated))
    for end in ["Ab", "</revision>", "<id>2</id>", ">tw"]:
        broken = repeated[: repeated.index(end) + len(end)]
        tables, report = convert_xml(document(broken, repeated))
        assert tables == expected
        assert "breaks off in 1 page" in report.sources[0].notes[-1]


def test_a_page_that_breaks_off_for_good_is_incomplete():
    whole = page(1, "A", revision(1, "one"), revision(2, "two"))
    broken = whole[: whole.index("two")]
    other_page, shorter = page(2, "B", revision(3)), page(1, "A", revision(1, "one"))
    assert "breaks off in the page 'A'" in refusal(document(broken, other_page))
    assert "breaks off in revision 2, which is not repeated later" in refusal(
        document(broken, shorter)
    )
