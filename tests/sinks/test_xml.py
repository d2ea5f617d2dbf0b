"""Writing MediaWiki's XML: what comes back from it, in sqlnorm and in MediaWiki."""

import bz2
import itertools
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.compression import plain_bytes
from harness.paths import FIXTURES, shared_files
from sqlnorm.cli.next_steps import next_steps
from sqlnorm.errors import DumpError, OutputError, UsageError
from sqlnorm.sinks.xml.revision_groups import revision_groups
from tests.support.running import cli, write_sql
from tests.support.xml_dumps import (
    AUTHOR,
    NAMESPACES,
    TIME,
    convert_xml,
    document,
    page,
    parsed_by_expat,
    revision,
    sha1,
)

PAGE_DUMP = FIXTURES / "examplewiki-20261201-page.sql.gz"
ODD_TEXT = " \ta\r\nb\rc\n<&>\"' ]]> &amp; \x7f\x85\u2028\ufeff \U0001f350 \U0010fe41 \n "


def with_slots(revision_id, *roles):
    slots = "".join(
        f"<content><role>{role}</role><origin>-1</origin><model>json</model>"
        f'<text bytes="2" sha1="{sha1("{}")}">{{}}</text></content>'
        for role in roles
    )
    return revision(revision_id, text_element=f'<text bytes="1">x</text>{slots}<sha1>abc</sha1>')


def upload(second, more=""):
    return (
        f"<upload><timestamp>2020-01-01T00:00:0{second}Z</timestamp>{AUTHOR}"
        f"<filename>A&amp;B.png</filename><src>/a.png</src><size>3</size>{more}</upload>"
    )


HIDDEN = '<contributor deleted="deleted"/><comment deleted="deleted"/>'
EVERYTHING = document(
    page(
        1,
        'Talk:"A" & B',
        revision(1, ODD_TEXT, more="<minor/><comment>a\r&lt;b</comment><origin>1</origin>"),
        revision(2, "", author="<contributor><ip>192.0.2.1</ip></contributor>"),
        revision(3, author=HIDDEN, text_element='<text bytes="-1" deleted="deleted"/><sha1/>'),
        revision(4, text_element='<text bytes="9" id="4" location="tt:4"/>'),
        revision(5, text_element='<text bytes="9"/>', more="<parentid>4</parentid>"),
        revision(6, author="<contributor><username/><id>0</id></contributor>"),
        revision(7, author="", text_element=""),
        namespace=1,
        more='<redirect title="C&#9;&quot;D&#10;"/><restrictions>sysop</restrictions>',
    ),
    page(
        2,
        "File:A&B.png",
        with_slots(8, "mediainfo", "extra"),
        revision(9),
        with_slots(10, "mediainfo"),
        upload(1, '<comment deleted="deleted"/><archivename>1!A</archivename><rel>a/b</rel>'),
        upload(2, '<contents encoding="base64">AP8K</contents><sha1base36>abc</sha1base36>'),
        upload(3, '<contents encoding="base64"></contents>'),
        namespace=6,
        more="<redirect/>",
    ),
    page(
        3,
        "Thread",
        "<DiscussionThreading><ThreadSubject>A&lt;</ThreadSubject><ThreadID>5</ThreadID>"
        "</DiscussionThreading>",
        revision(11),
    ),
    page(3, "Moved thread", revision(12)),
    f"<logitem><id>1</id><timestamp>{TIME}</timestamp>{AUTHOR}<comment>Why</comment>"
    "<type>move</type><action>move</action><logtitle>Benutzer:A b</logtitle>"
    '<params xml:space="preserve">a:1:{s:1:"&lt;";}\r\n</params></logitem>',
    f"<logitem><id>2</id><timestamp>{TIME}</timestamp>{HIDDEN}<type>delete</type>"
    '<action>delete</action><text deleted="deleted"/></logitem>',
    namespaces=NAMESPACES | {2: "Benutzer"},
)


def save(folder, xml, name="wiki.xml"):
    return write_sql(folder, xml, name)


def tables_of(xml):
    return convert_xml(xml)[0]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return save(tmp_path_factory.mktemp("xml"), EVERYTHING)


@pytest.fixture(scope="module")
def expected(everything):
    tables = tables_of(everything)
    assert len(tables) == 5
    return tables


@pytest.fixture(scope="module")
def parquet(everything, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    sqlnorm.convert(everything, output=folder)
    return folder


def test_a_bare_convert_writes_parquet_for_xml_only(everything, tmp_path):
    done = cli("convert", everything, PAGE_DUMP, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "examplewiki-20261201-page.csv.xz",
        "examplewiki-20261201-page.pg.sql.xz",
        *(
            f"wiki-{table}.parquet"
            for table in ("log_items", "revision_slots", "revisions", "threads", "uploads")
        ),
    ]
    assert "| psql DB" in done.stderr


def test_the_hint_reads_only_some_pages_into_pandas(everything, tmp_path):
    report = sqlnorm.convert(everything, output=tmp_path)
    call = re.search(r"pd\..*", next(next_steps(report.tables)))[0]
    assert "filters=" in call
    assert len(eval(call, {"pd": pytest.importorskip("pandas")})) == 12


def test_everything_comes_back_from_a_folder_of_parquet(parquet, expected, tmp_path):
    report = sqlnorm.convert(parquet, output=tmp_path, to="xml")
    assert list(tmp_path.iterdir()) == [tmp_path / "wiki.xml.xz"]
    assert tables_of(tmp_path / "wiki.xml.xz") == expected
    (note,) = [note for table in report.tables for note in table.notes if "XML" in note]
    assert note.startswith("the XML has no text for 4 revisions")

    root = ElementTree.fromstring(plain_bytes(tmp_path / "wiki.xml.xz"))
    assert root.get("version") == "0.11"
    assert root.findtext("{*}page/{*}revision/{*}text") == ODD_TEXT
    assert root.find("{*}page/{*}redirect").get("title") == 'C\t"D\n'
    assert root.findtext("{*}siteinfo/{*}base") == "https://wiki.example/wiki/Main_Page"
    assert [each.text for each in root.iterfind(".//{*}namespace")][-1] == "File"


@pytest.mark.parametrize(
    "options",
    [{"to": "parquet", "part_size": "1K"}, {"to": "csv"}, {"to": "mysql", "compress": "none"}],
    ids=lambda options: options["to"],
)
def test_from_our_other_files(options, everything, expected, tmp_path):
    sqlnorm.convert(everything, output=tmp_path / "files", **options)
    sqlnorm.convert(tmp_path / "files", output=tmp_path / "again.xml.gz")
    assert tables_of(tmp_path / "again.xml.gz") == expected


def test_from_a_mysql_database_that_we_loaded(everything, expected, mariadb, tmp_path):
    sqlnorm.load(everything, into=mariadb.url)
    sqlnorm.convert(mariadb.url, output=tmp_path / "again.xml")
    assert tables_of(tmp_path / "again.xml") == expected


def test_beside_another_format(everything, parquet, expected, tmp_path):
    sqlnorm.convert(everything, output=tmp_path, to=["xml", "parquet"], compress="none")
    assert tables_of(tmp_path / "wiki.xml") == expected
    for path in parquet.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_standard_output_and_the_hint(parquet, tmp_path):
    done = cli("convert", parquet, "--to", "xml", "--compress", "bz2", cwd=tmp_path)
    assert "bzip2 -dc wiki.xml.bz2 | php maintenance/importDump.php" in done.stderr
    piped = cli("convert", parquet, "--to", "xml", "-o", "-").stdout
    assert piped == plain_bytes(tmp_path / "wiki.xml.bz2")


REAL_FILES = [
    path for path in shared_files("corpus/xml/*.xml*") if "Anarchism-history" not in path.name
]


@pytest.mark.parametrize("path", REAL_FILES, ids=lambda path: path.name)
def test_real_files_come_back(path, tmp_path):
    sqlnorm.convert(path, output=tmp_path / "first")
    sqlnorm.convert(tmp_path / "first", output=tmp_path / "again.xml")
    report = sqlnorm.convert(tmp_path / "again.xml", output=tmp_path / "second")
    first = sorted((tmp_path / "first").iterdir())
    second = sorted(table.files[0].path for table in report.tables)
    assert list(map(pq.read_table, first)) == list(map(pq.read_table, second))


def test_where_chooses_revisions_and_the_rest_follows(parquet, expected, tmp_path):
    where = "page_id = 2 AND revision_id > 8 AND NOT revision_minor_edit"
    report = sqlnorm.convert(
        parquet, output=tmp_path / "some.xml", where=where, exclude_table="log_items"
    )
    assert tables_of(tmp_path / "some.xml") == {
        "revisions": expected["revisions"][8:10],
        "revision_slots": expected["revision_slots"][2:],
        "uploads": expected["uploads"],
    }
    notes = " ".join(note for table in report.tables for note in table.notes)
    assert "leaves out 2 rows of `revision_slots`" in notes
    assert "leaves out 1 row of `threads`" in notes


def test_no_revision_at_all(everything, tmp_path):
    output = tmp_path / "none.xml.bz2"
    sqlnorm.convert(everything, output=output, table="revisions", where="page_id < 0")
    assert tables_of(output) == {"revisions": []}
    assert plain_bytes(tmp_path / "none-index.txt.bz2") == b""


def test_revisions_without_their_slots_are_refused(parquet, tmp_path):
    revisions = parquet / "wiki-revisions.parquet"
    with pytest.raises(
        DumpError, match=r"revision_id 8: the revision has 2 further slots, but .* 0"
    ):
        sqlnorm.convert(revisions, output=tmp_path / "x.xml")
    assert list(tmp_path.iterdir()) == []
    sqlnorm.convert(revisions, output=tmp_path / "x.xml", where="revision_further_slots = 0")
    assert len(tables_of(tmp_path / "x.xml")["revisions"]) == 10


def test_hidden_values_are_not_written(parquet, tmp_path):
    sqlnorm.convert(
        parquet / "wiki-revisions.parquet", output=tmp_path / "r.csv", where="revision_id = 1"
    )
    csv = (tmp_path / "r.csv").read_bytes()
    (tmp_path / "r.csv").write_bytes(csv.replace(b"true,true,true", b"false,false,false"))
    sqlnorm.convert(tmp_path / "r.csv", output=tmp_path / "r.xml")
    xml = (tmp_path / "r.xml").read_text()
    assert xml.count('deleted="deleted"') == 3
    assert not re.search("Ann|<id>7|&#13;", xml)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (b"a\x0bb", "the character U\\+000B"),
        (b"\0", "the character U\\+0000"),
        (b"\xff", "bytes that"),
    ],
)
def test_what_xml_cannot_hold_is_refused(text, problem, tmp_path):
    good = save(tmp_path, document(page(1, "A", revision(1), revision(2, "HERE"), revision(3))))
    sqlnorm.convert(good, output=tmp_path / "r.mysql.sql")
    script = (tmp_path / "r.mysql.sql").read_bytes().replace(b"'HERE'", b"0x" + text.hex().encode())
    with pytest.raises(DumpError, match=f"revision_id 2: `revision_text` holds {problem}"):
        sqlnorm.convert(write_sql(tmp_path, script), output=tmp_path / "r.xml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "uploads"}, "only together with `revisions`"),
        ({"table": "revisions", "columns": "page_id,revision_id"}, "without the columns"),
        ({"text": "revision_timestamp"}, "`revision_timestamp` is string"),
        ({"sort": False}, "--no-sort"),
        ({"part_size": "1M"}, "--part-size"),
    ],
)
def test_options_that_cannot_give_xml(options, message, everything, tmp_path):
    with pytest.raises(UsageError, match=message):
        sqlnorm.convert(everything, output=tmp_path, to="xml", **options)
    assert list(tmp_path.iterdir()) == []


def test_tables_that_do_not_belong_in_one_document(everything, parquet, tmp_path):
    output = tmp_path / "x.xml"
    with pytest.raises(UsageError, match="`page` cannot be written as XML"):
        sqlnorm.convert(PAGE_DUMP, output=output)
    with pytest.raises(UsageError, match="only one table of `revisions`"):
        sqlnorm.convert(everything, parquet / "wiki-revisions.parquet", output=output)
    other = save(tmp_path, document(page(1, "A", revision(1)), wiki="otherwiki"))
    with pytest.raises(UsageError, match="only one wiki"):
        sqlnorm.convert(other, parquet / "wiki-log_items.parquet", output=output)


def test_other_commands_refuse_xml(everything, tmp_path):
    for command in (
        lambda: sqlnorm.query("FROM revisions", everything, output=tmp_path / "x.xml"),
        lambda: sqlnorm.diff(PAGE_DUMP, PAGE_DUMP, output=tmp_path / "x.xml.gz"),
        lambda: sqlnorm.publish(FIXTURES, output=tmp_path / "site", formats="xml"),
    ):
        with pytest.raises(UsageError, match="cannot write XML"):
            command()


def test_a_private_table_makes_the_document_private(everything, tmp_path):
    sqlnorm.convert(everything, output=tmp_path / "files")
    (tmp_path / "files/wiki-log_items.parquet").chmod(0o600)
    report = sqlnorm.convert(tmp_path / "files", output=tmp_path / "x.xml.bz2")
    files = [Path(file.path) for table in report.tables for file in table.files]
    assert [path.stat().st_mode & 0o077 for path in files] == [0, 0]


def streams_in(data):
    """Each bzip2 stream's content, by its offset."""
    streams, offset = {}, 0
    while offset < len(data):
        decompressor = bz2.BZ2Decompressor()
        streams[offset] = decompressor.decompress(data[offset:]).decode()
        offset = len(data) - len(decompressor.unused_data)
    return streams


def test_multistream(tmp_path):
    rng, ids = random.Random(1), itertools.count(1)
    pages = [
        page(
            number,
            f'A:"{number}" & B',
            *(revision(next(ids), rng.randbytes(300).hex()) for _ in range(1 + number % 3)),
        )
        for number in range(1, 251)
    ]
    source, output = save(tmp_path, document(*pages)), tmp_path / "w-multistream.xml.bz2"
    index = tmp_path / "w-multistream-index.txt.bz2"
    sqlnorm.convert(source, output=output, level=1)  # At this level a stream has several blocks.
    written = output.read_bytes(), index.read_bytes()

    streams = streams_in(written[0])
    header, *middle, footer = streams.values()
    assert header.endswith("</siteinfo>\n") and footer == "</mediawiki>\n"
    assert [len(ElementTree.fromstring(f"<a>{each}</a>")) for each in middle] == [100, 100, 50]
    assert plain_bytes(index).decode().splitlines() == [
        f"{offset}:{page_id}:{title}"
        for offset, stream in streams.items()
        for title, page_id in re.findall(r"<title>(.*)</title>\s*<ns>0</ns>\s*<id>(\d+)", stream)
    ]
    assert tables_of(output) == tables_of(source)

    output.unlink()
    with pytest.raises(OutputError, match=r"index\.txt\.bz2 exists"):
        sqlnorm.convert(source, output=output)
    sqlnorm.convert(source, output=output, level=1, force=True, memory="200K", threads=1)
    assert (output.read_bytes(), index.read_bytes()) == written


def test_the_bytes_do_not_depend_on_where_batches_end(everything, tmp_path, monkeypatch):
    sqlnorm.convert(everything, output=tmp_path / "whole.xml")
    for sizes in itertools.product((1, 2, 99), (1, 99)):

        def recut(revisions, *others, sizes=sizes):
            return revision_groups(
                cut(revisions, sizes[0]), *(cut(each, sizes[1]) for each in others)
            )

        monkeypatch.setattr("sqlnorm.sinks.xml.document.revision_groups", recut)
        sqlnorm.convert(everything, output=tmp_path / "cut.xml", force=True)
        assert (tmp_path / "cut.xml").read_bytes() == (tmp_path / "whole.xml").read_bytes()


def cut(batches, size):
    return (
        batch[start : start + size] for batch in batches for start in range(0, len(batch), size)
    )


def test_a_group_holds_about_one_batch_of_slots():
    def batches(ids, size):
        return cut([pa.record_batch({"page_id": [1] * len(ids), "revision_id": ids})], size)

    revisions, slots = batches([5, *range(500, 1000)], 1000), batches(list(range(1000)), 10)
    found = list(revision_groups(revisions, slots, iter(()), iter(())))
    assert sum(len(group.revisions) for group in found) == 501
    assert max(len(group.slots) for group in found) == 10


def test_mediawiki_imports_it(mediawiki, tmp_path):
    anonymous = "<contributor><ip>192.0.2.1</ip></contributor>"
    edits = [
        revision(1, ODD_TEXT, time="2020-01-03T00:00:00Z", more="<comment>&lt;&amp;</comment>"),
        revision(2, "Same second, so current", time="2020-01-03T00:00:00Z", more="<minor/>"),
        revision(3, " \r\n", time="2020-01-01T00:00:00Z", author=anonymous),
        revision(4, "", time="2020-01-02T00:00:00Z"),
    ]
    log_item = (
        f"<logitem><id>1</id><timestamp>{TIME}</timestamp>{AUTHOR}<type>delete</type>"
        "<action>delete</action><logtitle>Talk:Gone</logtitle><params>a&lt;</params></logitem>"
    )
    source = save(
        tmp_path,
        document(
            page(1, 'Talk:"A" & B', *edits, namespace=1),
            page(2, "File:A.png", with_slots(5, "extra"), upload(1), namespace=6),
            log_item,
        ),
    )
    sqlnorm.convert(source, output=tmp_path / "out.xml.bz2")
    mediawiki.import_xml(tmp_path / "out.xml.bz2")

    ours, theirs = tables_of(source), tables_of(mediawiki.dump())
    same = ("page_full_title", "revision_timestamp", "revision_minor_edit", "revision_comment")
    for table, columns in {
        "revisions": (*same, "revision_text", "revision_further_slots"),
        "revision_slots": ("slot_role", "slot_text"),
    }.items():
        assert values(theirs[table], columns) == values(ours[table], columns)
    assert theirs["revisions"][0]["revision_text_sha1"] == sha1(ODD_TEXT)
    assert values(theirs["revisions"][1:3], ["user_text"]) == [("imported>Ann",), ("192.0.2.1",)]

    current = parsed_by_expat(mediawiki.run("dumpBackup.php", "--quiet", "--current"))
    assert current["revisions"][0]["revision_text"] == "Same second, so current"
    logged = tables_of(mediawiki.dump_logs())["log_items"]
    assert values(logged, ["log_full_title", "log_params"]) == [("Talk:Gone", "a<")]


def values(rows, columns):
    return [tuple(row[name] for name in columns) for row in rows]
