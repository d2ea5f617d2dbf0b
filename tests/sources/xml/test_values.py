"""What the elements of an XML dump become."""

import base64
import gzip
import hashlib
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

import sqlnorm
from tests.support.xml_dumps import AUTHOR, TIME, convert_xml, document, page, revision, sha1

WHEN = datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)


def revisions_in(xml, *columns):
    rows = convert_xml(xml)[0]["revisions"]
    return [tuple(row[column] for column in columns) for row in rows]


def only_revision(**parts):
    (row,) = convert_xml(document(page(1, "A", revision(1, **parts))))[0]["revisions"]
    return row


def findings_on(xml):
    tables = convert_xml(xml)[1].tables
    return [(finding.kind, finding.message) for table in tables for finding in table.findings]


def test_every_column_of_a_revision():
    text = f'<text bytes="3" sha1="{sha1("a<b")}" xml:space="preserve">a&lt;b</text>'
    edit = revision(
        9,
        more="<parentid>8</parentid><minor/><comment>Why</comment><origin>5</origin>"
        "<model>wikitext</model><format>text/x-wiki</format>",
        text_element=f"{text}<sha1>{sha1('a<b')}</sha1>",
    )
    head = '<redirect title="Talk:B &amp; C" /><restrictions>sysop</restrictions>'
    tables, _ = convert_xml(document(page(4, "User talk:A b", edit, namespace=3, more=head)))
    assert tables == {
        "revisions": [
            {
                "page_id": 4,
                "revision_id": 9,
                "page_namespace": 3,
                "page_title": "A_b",
                "page_full_title": "User talk:A b",
                "page_redirect_title": "Talk:B & C",
                "page_restrictions": "sysop",
                "revision_parent_id": 8,
                "revision_timestamp": WHEN,
                "user_id": 7,
                "user_text": "Ann",
                "revision_minor_edit": True,
                "revision_comment": "Why",
                "revision_content_model": "wikitext",
                "revision_content_format": "text/x-wiki",
                "revision_text_bytes": 3,
                "revision_text_sha1": sha1("a<b"),
                "user_is_visible": True,
                "comment_is_visible": True,
                "content_is_visible": True,
                "revision_text": "a<b",
                "revision_origin": 5,
                "revision_text_id": None,
                "revision_text_location": None,
                "revision_sha1": sha1("a<b"),
                "revision_further_slots": 0,
            }
        ]
    }


@pytest.mark.parametrize(
    ("element", "text", "is_visible"),
    [
        ('<text bytes="0" />', "", True),
        ("<text></text>", "", True),
        ('<text bytes="12" />', None, True),
        ('<text bytes="0" id="4" />', None, True),
        ('<text location="tt:4" />', None, True),
        ('<text bytes="-1" deleted="deleted" />', None, False),
        ("", None, True),
        ("<text> a\r\nb\r&#13;\t</text>", " a\r\nb\r\r\t", True),
        ("<text>&#x1F600;&#233;&#x5B57;&apos;&#039;&quot;&amp;lt;</text>", "😀é字''\"&lt;", True),
        ("<text>a<![CDATA[<b>&amp;]]]]>c<!-- d --><?e f?>g</text>", "a<b>&amp;]]cg", True),
    ],
)
def test_text(element, text, is_visible):
    row = only_revision(text_element=element)
    assert (row["revision_text"], row["content_is_visible"]) == (text, is_visible)


@pytest.mark.parametrize(
    ("author", "expected"),
    [
        ("<contributor><ip>192.0.2.1</ip></contributor>", (None, "192.0.2.1", True)),
        ("<contributor><ip>Script</ip><id>0</id></contributor>", (None, "Script", True)),
        ("<contributor><username /><id>0</id></contributor>", (0, "", True)),
        ("<contributor><username>Bo</username></contributor>", (0, "Bo", True)),
        ('<contributor deleted="deleted" />', (None, None, False)),
    ],
)
def test_contributors(author, expected):
    row = only_revision(author=author)
    assert (row["user_id"], row["user_text"], row["user_is_visible"]) == expected


def test_a_comment_is_null_only_if_it_is_hidden():
    assert only_revision()["revision_comment"] == ""
    hidden = only_revision(more='<comment deleted="deleted" />')
    assert (hidden["revision_comment"], hidden["comment_is_visible"]) == (None, False)


def test_bytes_that_are_not_utf8_are_kept():
    xml = document(page(1, "A", revision(1, text_element="<text>a?b</text>"))).encode()
    [(text,)] = revisions_in(xml.replace(b"a?b", b"a\xe9b"), "revision_text")
    assert sqlnorm.original_bytes(text) == b"a\xe9b"


@pytest.mark.parametrize(
    ("title", "given", "expected"),
    [
        ("Talk:A: b", 1, (1, "A:_b")),
        ("Talk:A: b", None, (1, "A:_b")),
        ("Talk", None, (0, "Talk")),
        ("Star Wars: A", None, (0, "Star_Wars:_A")),
        ("Talk:A", 0, (0, "Talk:A")),  # An article from before that namespace existed.
        ("Image:A.png", 6, (6, "A.png")),
        ("A: b", 90, (90, "A:_b")),  # The wiki no longer has this namespace.
    ],
)
def test_titles(title, given, expected):
    xml = document(page(1, title, revision(1), namespace=given))
    assert revisions_in(xml, "page_namespace", "page_title") == [expected]


def test_a_file_without_siteinfo_has_the_english_namespaces():
    pages = page(1, "Help talk:A", revision(1), namespace=None)
    pages += page(2, "Portal:B", revision(2), namespace=100)
    tables, report = convert_xml(f"<mediawiki>{pages}</mediawiki>")
    titles = [(row["page_namespace"], row["page_title"]) for row in tables["revisions"]]
    assert titles == [(13, "A"), (100, "B")]
    assert "English names" in report.sources[0].notes[0]


def test_a_hash_in_the_page_is_that_of_its_first_revision():
    edits = [revision(number, text_element=f"<text>{number}</text>") for number in (1, 2)]
    xml = document(page(1, "A", *edits, more=f"<sha1>{sha1('1')}</sha1>"))
    assert revisions_in(xml, "revision_text_sha1") == [(sha1("1"),), (None,)]


def test_the_hexadecimal_hashes_of_the_api_are_respelled():
    element = f"<text>a</text><sha1>{hashlib.sha1(b'a').hexdigest()}</sha1>"
    assert only_revision(text_element=element)["revision_text_sha1"] == sha1("a")


def test_mismatching_hashes_are_counted():
    edits = [
        revision(number, text_element=f"<text>a\nb</text><sha1>{stated}</sha1>")
        for number, stated in enumerate([sha1("a\nb"), sha1("a\r\nb"), sha1("c"), "?", ""], 1)
    ]
    [(kind, message)] = findings_on(document(page(1, "A", *edits)))
    assert kind == "sha1-mismatch"
    assert "3 of 4 sha1 values (revision ids: 2, 3, 4); 1 would match with CRLF" in message


def with_slots(whole_hash):
    slots = "".join(
        f'<content><role>{role}</role><model>json</model><text sha1="{sha1(role)}">{role}</text></content>'
        for role in ("aux", "mediainfo")
    )
    text = f'<text bytes="0" />{slots}<sha1>{whole_hash}</sha1>'
    return document(page(1, "A", revision(1), revision(2, text_element=text), revision(3)))


def test_further_slots():
    whole_hash = sha1(sha1(sha1("aux") + sha1("")) + sha1("mediainfo"))
    tables, report = convert_xml(with_slots(whole_hash))
    slots = [
        (row["revision_id"], row["slot_role"], row["slot_text"]) for row in tables["revision_slots"]
    ]
    assert slots == [(2, "aux", "aux"), (2, "mediainfo", "mediainfo")]
    assert [row["revision_further_slots"] for row in tables["revisions"]] == [0, 2, 0]
    assert [table.findings for table in report.tables] == [[], []]
    [(_, message)] = findings_on(with_slots(sha1("other")))
    assert "1 of 3 sha1 values (revision ids: 2)" in message


def test_log_items():
    start = f"<logitem><timestamp>{TIME}</timestamp>{AUTHOR}<type>move</type><action>move</action>"
    tables, _ = convert_xml(
        document(
            f"{start}<id>1</id><logtitle>User:A b</logtitle><params>a:0:{{}}</params></logitem>",
            f'{start}<id>2</id><text deleted="deleted" /></logitem>',
        )
    )
    assert list(tables) == ["log_items"]
    columns = ("log_namespace", "log_title", "log_params", "action_is_visible")
    rows = [tuple(row[column] for column in columns) for row in tables["log_items"]]
    assert rows == [(2, "A_b", "a:0:{}", True), (None, None, None, False)]


def test_uploads_and_threads():
    content = bytes(range(256))
    upload = (
        f"<upload><timestamp>{TIME}</timestamp>{AUTHOR}<filename>A.png</filename><src>x</src>"
        f'<size>256</size><contents encoding="base64">{base64.encodebytes(content).decode()}</contents></upload>'
    )
    thread = "<DiscussionThreading><ThreadSubject>Hi</ThreadSubject><ThreadID>5</ThreadID></DiscussionThreading>"
    tables, _ = convert_xml(
        document(page(1, "A", revision(1), upload, more=thread), page(2, "B", revision(2), thread))
    )
    [row] = tables["uploads"]
    assert (row["page_id"], row["upload_size"], row["upload_contents"]) == (1, 256, content)
    threads = [
        (row["page_id"], row["thread_subject"], row["thread_id"]) for row in tables["threads"]
    ]
    assert threads == [(1, "Hi", 5), (2, "Hi", 5)]


def test_what_the_schema_lacks_is_named():
    more = "<rating stars='5'><id>3</id>Good</rating>"
    xml = document(page(1, "A", revision(1, more=more), revision(2, more=more), "Notice: oops"))
    xml = xml.replace("<page>", '<page arvcontinue="2">')
    assert revisions_in(xml, "revision_id") == [(1,), (2,)]
    left_out = "is not in MediaWiki's schema, and is left out"
    assert findings_on(xml) == [
        ("unknown-element", f"page@arvcontinue {left_out} (1 time)"),
        ("unknown-element", f"revision/rating {left_out} (2 times)"),
        ("unknown-element", f"page/text() {left_out} (1 time)"),
    ]


def test_a_dump_with_no_revisions():
    tables, report = convert_xml(document(page(1, "A")))
    assert tables == {"revisions": []}
    assert report.sources[0].notes == ["left out 1 page with no revision"]


CLEAN = document(
    page(1, "Café", revision(1, "a\nb é"), revision(2, "c")), page(2, "B", revision(3, ""))
)


def through_element_tree(xml):
    return ElementTree.tostring(ElementTree.fromstring(xml), xml_declaration=True)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        f'<?xml version="1.0" encoding="windows-1252"?>\n<!-- c -->\n{CLEAN}\n\n'.encode("cp1252"),
        CLEAN.replace('"', "'").replace(">\n    ", ">").encode(),
        through_element_tree(CLEAN),
        gzip.compress(CLEAN.encode()),
    ],
    ids=["BOM", "CRLF", "UTF-16", "big-endian", "declared", "compact", "prefixes", "gzip"],
)
def test_a_file_that_was_saved_again_gives_the_same_rows(saved):
    tables, report = convert_xml(saved)
    assert tables == convert_xml(CLEAN)[0]
    assert report.tables[0].findings == []


def test_documents_that_were_joined_are_one_dump_if_they_are_of_one_wiki():
    first, second = page(1, "A", revision(1)), page(1, "A", revision(2))
    assert revisions_in(document(first) + document(second), "revision_id") == [(1,), (2,)]
    with pytest.raises(
        sqlnorm.DumpError, match="from otherwiki, but the earlier pages are from testwiki"
    ):
        convert_xml(document(first) + document(second, wiki="otherwiki"))


def test_converting_again_removes_the_file_of_a_table_that_is_gone(tmp_path):
    dump, out = tmp_path / "wiki.xml", tmp_path / "out"
    dump.write_text(with_slots(""))
    sqlnorm.convert(dump, output=out)
    dump.write_text(CLEAN, "utf-8")
    sqlnorm.convert(dump, output=out, force=True, table="revisions")
    assert (out / "wiki-revision_slots.parquet").exists()
    sqlnorm.convert(dump, output=out, force=True)
    assert [path.name for path in out.iterdir()] == ["wiki-revisions.parquet"]
