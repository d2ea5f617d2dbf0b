"""Change sets between XML dumps."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.mediawiki import MediaWiki
from harness.paths import ROOT
from tests.changes.test_patch import rewrite
from tests.databases.targets import target_of
from tests.support.xml_dumps import document, page, revision, sha1

WORDS = random.Random(1).randbytes(3000).hex(" ", 3)
SECRETS = ("secret text", "Secret user", "secret comment", "deleted text")


def saved(folder, name, *pages, **options):
    path = folder / name
    path.write_text(document(*pages, **options))
    return path


def parquet_of(dump, table="revisions"):
    path = dump.with_name(f"{dump.stem}-{table}.parquet")
    if not path.exists():
        sqlnorm.convert(dump, output=path, table=table)
    return path


def slot(text):
    return (
        "<content><role>extra</role><model>json</model><format>application/json</format>"
        f'<text bytes="{len(text)}" sha1="{sha1(text)}">{text}</text></content>'
    )


@pytest.fixture(scope="module")
def wiki_dumps(tmp_path_factory):
    """Three dumps of a real wiki, with every kind of change between them."""
    folder = tmp_path_factory.mktemp("wiki")
    secret_user = "<contributor><username>Secret user</username><id>9</id></contributor>"
    hidden = revision(
        2,
        f"{WORDS} secret text",
        time="2020-02-01T00:00:00Z",
        author=secret_user,
        more="<comment>secret comment</comment>",
    )
    last = revision(3, f"{WORDS} fine", time="2020-03-01T00:00:00Z")
    others = ["Edited", "Moved", "Restored", "Recreated"]
    start = document(
        page(1, "Hidden", revision(1, WORDS), hidden, last),
        page(2, "Deleted", revision(4, "deleted text")),
        *(page(n, title, revision(n, f"{title} {WORDS}")) for n, title in enumerate(others, 5)),
    )
    edit = f"""
        $edit = fn($title, $text) => $page($title)->doUserEditContent(
            new WikitextContent($text . ' {WORDS}'), $admin, 'An edit');"""
    prelude = """
        $s = MediaWiki\\MediaWikiServices::getInstance(); $admin = User::newFromName('Admin');
        $page = fn($title) => $s->getWikiPageFactory()->newFromTitle(Title::newFromText($title));
        $delete = fn($title) => $s->getDeletePageFactory()
            ->newDeletePage($page($title), $admin)->deleteUnsafe('');
        $restore = fn($title) => $s->getUndeletePageFactory()
            ->newUndeletePage($page($title), $admin)->undeleteUnsafe('');"""
    steps = [
        """$edit('Edited', 'one'); $edit('Edited', 'two'); $edit('Hidden', 'three');
        $s->getMovePageFactory()->newMovePage(Title::newFromText('Moved'),
            Title::newFromText('Talk:Elsewhere'))->move($admin, '', true);
        $delete('Deleted'); $delete('Restored'); $delete('Recreated'); $edit('Recreated', 'anew');
        $restore('Recreated');
        wfGetDB(DB_PRIMARY)->update('revision', ['rev_deleted' => 7],
            ['rev_timestamp' => '20200201000000']);""",
        "$restore('Restored'); $edit('Edited', 'four'); $edit('Restored', 'five');",
    ]
    with MediaWiki() as wiki:
        wiki.import_xml(start.encode())
        dumps = [wiki.dump()]
        for step in steps:
            (wiki.folder / "step.php").write_text(f"<?php {prelude} {edit} {step}")
            wiki.run("eval.php", stdin=b"require 'step.php';")
            dumps.append(wiki.dump())
    paths = [folder / f"testwiki-20260{n}01-pages-meta-history.xml" for n in (1, 2, 3)]
    for path, dump in zip(paths, dumps, strict=True):
        path.write_bytes(dump)
    return paths


def chain_of(dumps, folder, ending="parquet"):
    paths = [folder / f"changes{n}.{ending}" for n in range(len(dumps) - 1)]
    for old, new, path in zip(dumps, dumps[1:], paths, strict=False):
        sqlnorm.diff(old, new, output=path)
    return paths


def test_the_changes_of_a_real_wiki_are_found(wiki_dumps):
    first, second = (sqlnorm.diff(*wiki_dumps[n : n + 2]) for n in (0, 1))
    # Inserted: four edits, two revisions of the move, and one restored under a new page id.
    assert (first.inserted, first.updated, first.deleted) == (7, 2, 3)
    assert (second.inserted, second.updated, second.deleted) == (3, 0, 0)


@pytest.mark.parametrize("to", ["parquet", "xml", "csv"])
def test_onto_writes_what_converting_the_new_dump_does(to, wiki_dumps, tmp_path):
    ours, direct = tmp_path / f"ours.{to}", tmp_path / f"direct.{to}"
    sqlnorm.convert(wiki_dumps[-1], output=direct)
    for base in (wiki_dumps[0], parquet_of(wiki_dumps[0]))[to == "csv" :]:
        chain = sorted(tmp_path.glob("changes*")) or chain_of(wiki_dumps, tmp_path)
        sqlnorm.apply(*chain, onto=base, output=ours, force=True, memory="20k")
        assert ours.read_bytes() == direct.read_bytes()


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "duckdb"])
def test_a_database_follows_a_real_wiki(kind, wiki_dumps, request, tmp_path):
    target = target_of(kind, request)
    sqlnorm.load(wiki_dumps[0], into=target.url)
    sqlnorm.apply(*chain_of(wiki_dumps, tmp_path), into=target.url, memory="256M")
    assert_has_rows_of(target, wiki_dumps[-1])


@pytest.mark.parametrize(("kind", "ending"), [("postgres", "pg.sql"), ("mariadb", "mysql.sql")])
def test_a_script_follows_a_real_wiki(kind, ending, wiki_dumps, request, tmp_path):
    target = target_of(kind, request)
    sqlnorm.load(wiki_dumps[0], into=target.url)
    for script in chain_of(wiki_dumps, tmp_path, ending):
        (target.psql if kind == "postgres" else target.restore)(script)
    assert_has_rows_of(target, wiki_dumps[-1])


def assert_has_rows_of(target, dump):
    columns = ["page_id", "revision_id", "page_title", "user_text", "revision_text"]
    expected = pq.read_table(parquet_of(dump), columns=columns).to_pylist()
    found = target.query(f"SELECT {', '.join(columns)} FROM revisions ORDER BY 1, 2")
    assert list(map(tuple, found)) == [tuple(row.values()) for row in expected]


def test_what_became_hidden_is_only_among_old_values(wiki_dumps, tmp_path):
    def secrets_in(name, **options):
        sqlnorm.diff(*wiki_dumps[:2], output=tmp_path / name, **options)
        path = tmp_path / name
        text = str(pq.read_table(path).to_pylist()) if "parquet" in name else path.read_text()
        return tuple(secret for secret in SECRETS if secret in text)

    for name in ("a.parquet", "a.csv", "a.jsonl", "a.pg.sql", "a.mysql.sql"):
        assert secrets_in(name) == ()
    assert secrets_in("b.parquet", old_values=True) == SECRETS
    assert f"two {WORDS}" in (tmp_path / "a.csv").read_text()


def test_no_delta_depends_on_a_text_that_is_gone(tmp_path):
    hidden = revision(2, text_element='<text deleted="deleted"/>')
    new = saved(tmp_path, "new.xml", page(1, "A", hidden, revision(3, WORDS), revision(5, WORDS)))
    stored = []
    for secret in (WORDS, WORDS[::-1]):
        old = saved(tmp_path, "old.xml", page(1, "A", revision(2, secret), revision(4, secret)))
        sqlnorm.diff(old, new, output=tmp_path / "c.parquet", force=True)
        stored.append(pq.read_table(tmp_path / "c.parquet").to_pylist())
    assert stored[0] == stored[1]


def edited_pair(folder, text=WORDS):
    old = [revision(n, f"{text} {n}") for n in range(1, 4)]
    new = [*old, *(revision(n, f"{text} {n}") for n in range(4, 7))]
    return (
        saved(folder, "old.xml", page(1, "A", *old), page(2, "B", revision(9, text))),
        saved(folder, "new.xml", page(1, "A", *new), page(2, "C", revision(9, text))),
    )


@pytest.mark.parametrize("size", [3000, 900_000])
def test_an_edit_or_a_move_stores_no_whole_text(size, tmp_path):
    old, new = edited_pair(tmp_path, random.Random(2).randbytes(size).hex())
    changes, other, result = (tmp_path / f"{name}.parquet" for name in "cor")
    sqlnorm.diff(old, new, output=changes)
    rows = pq.read_table(changes).to_pydict()
    assert rows["revision_text"] == [None] * 4
    assert max(map(len, rows["text_delta"])) < 400
    sqlnorm.diff(old, new, output=other, memory="20k")
    assert other.read_bytes() == changes.read_bytes()
    sqlnorm.apply(changes, onto=old, output=result)
    assert result.read_bytes() == parquet_of(new).read_bytes()


def test_a_stored_change_set_with_deltas(tmp_path):
    old, new = edited_pair(tmp_path)
    sqlnorm.apply(ROOT / "tests/stored/deltas-2.parquet", onto=old, output=tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(parquet_of(new)))


def test_a_delta_that_does_not_fit_is_blamed_on_the_right_side(tmp_path):
    old, new = edited_pair(tmp_path)
    (changes,) = chain_of([old, new], tmp_path)
    other = saved(tmp_path, "other.xml", page(1, "A", revision(1, "short")))
    with pytest.raises(sqlnorm.DumpError, match="starts from"):
        sqlnorm.apply(changes, onto=other, output=tmp_path / "out.csv")

    def spoiled(rows):
        return rows.set_column(rows.num_columns - 1, "text_delta", pa.array([b"junk"] * 4))

    into = tmp_path / "wiki.duckdb"
    sqlnorm.load(old, into=into)
    rewrite(changes, spoiled)
    for place in ({"onto": old, "output": tmp_path / "out.csv"}, {"into": into}):
        with pytest.raises(sqlnorm.DumpError, match="is damaged"):
            sqlnorm.apply(changes, **place)


def test_a_delta_against_an_edited_table_is_refused(postgres, tmp_path):
    old, new = edited_pair(tmp_path)
    sqlnorm.load(old, into=postgres.url)
    postgres.query("UPDATE revisions SET revision_text = 'mine' WHERE revision_id = 3")
    with pytest.raises(sqlnorm.DatabaseError, match="changed since it was loaded"):
        sqlnorm.apply(*chain_of([old, new], tmp_path), into=postgres.url)


def with_slot(revision_id):
    text = f'<text bytes="1" sha1="{sha1("x")}">x</text>{slot(f"{WORDS} {revision_id}")}'
    return revision(revision_id, text_element=text)


@pytest.mark.parametrize(("before", "after"), [([2], [2, 3]), ([], [2, 3]), ([2], [])])
def test_further_slots_get_a_change_set_of_their_own(before, after, tmp_path):
    old, new = (
        saved(tmp_path, name, page(1, "A", revision(1), *map(with_slot, ids)))
        for name, ids in [("old.xml", before), ("new.xml", after)]
    )
    changes = [tmp_path / "c.parquet", tmp_path / "c-revision_slots.parquet"]
    report = sqlnorm.diff(old, new, output=changes[0])
    (slots,) = report.further_tables
    assert (slots.table, slots.rows, slots.file.path) == (
        "revision_slots",
        len(after),
        str(changes[1]),
    )
    sqlnorm.apply(*changes, onto=old, output=tmp_path / "ours.xml")
    sqlnorm.convert(new, output=tmp_path / "direct.xml")
    assert (tmp_path / "ours.xml").read_text() == (tmp_path / "direct.xml").read_text()
    with pytest.raises(sqlnorm.UsageError, match="several tables"):
        sqlnorm.diff(old, new, output="-")


def changes_with_slots(folder, before, after):
    """An old dump of one page, and the two change sets that lead to its later revisions."""
    old = saved(folder, "old.xml", page(1, "A", *before))
    new = saved(folder, "new.xml", page(1, "A", *after))
    sqlnorm.diff(old, new, output=folder / "c.parquet")
    return old, folder / "c.parquet", folder / "c-revision_slots.parquet"


@pytest.mark.parametrize("kind", ["postgres", "mariadb", "duckdb"])
def test_a_database_gets_the_table_that_the_old_dump_lacked(kind, request, tmp_path):
    target = target_of(kind, request)
    old, *changes = changes_with_slots(tmp_path, [revision(1)], [revision(1), with_slot(2)])
    sqlnorm.load(old, into=target.url)
    sqlnorm.apply(*changes, into=target.url)
    found = target.query("SELECT revision_id, slot_text FROM revision_slots")
    assert list(map(tuple, found)) == [(2, f"{WORDS} 2")]


@pytest.mark.parametrize("later", [[], [revision(2, text_element='<text deleted="deleted" />')]])
@pytest.mark.parametrize("at_once", [True, False])
def test_the_slots_of_a_withdrawn_revision_cannot_stay(later, at_once, request, tmp_path):
    target = target_of("duckdb", request)
    old, revisions, slots = changes_with_slots(
        tmp_path, [with_slot(1), with_slot(2)], [with_slot(1), *later]
    )
    sqlnorm.load(old, into=target.url)
    with pytest.raises(sqlnorm.UsageError, match="revision 2, whose text would stay"):
        sqlnorm.apply(revisions, into=target.url)
    for changes in [[revisions, slots]] if at_once else [[slots], [revisions]]:
        sqlnorm.apply(*changes, into=target.url)
    assert target.query("SELECT revision_id FROM revision_slots") == [(1,)]


@pytest.mark.parametrize("kind", ["postgres", "duckdb"])
def test_replacing_revisions_leaves_no_old_slots(kind, request, tmp_path):
    target = target_of(kind, request)
    sqlnorm.load(saved(tmp_path, "old.xml", page(1, "A", with_slot(1))), into=target.url)
    new = saved(tmp_path, "new.xml", page(1, "A", revision(2)))
    sqlnorm.load(new, into=target.url, replace=True, table="revisions")
    assert target.query("SELECT revision_id FROM revision_slots") == [(1,)]
    newer = saved(tmp_path, "newer.xml", page(1, "A", revision(3)))
    sqlnorm.load(newer, into=target.url, replace=True)
    assert target.query("SELECT revision_id FROM revision_slots") == []
    assert not sqlnorm.load(newer, into=target.url).tables


def test_two_dumps_of_one_run_are_told_apart_by_their_files(tmp_path):
    for kind in ("pages-articles", "stub-meta-history"):
        saved(tmp_path, f"testwiki-20260101-{kind}.xml", page(1, "A", revision(1)))
    with pytest.raises(sqlnorm.UsageError, match=r"Or name only one of those files as a source\.$"):
        sqlnorm.load(tmp_path, into=tmp_path / "wiki.duckdb")
    with pytest.raises(sqlnorm.QueryError, match=r"-pages-articles.xml\)\n.*-stub-"):
        sqlnorm.query("SELECT * FROM revisions", tmp_path)


def test_slots_that_are_left_out_are_named(tmp_path):
    dump = saved(tmp_path, "a.xml", page(1, "A", with_slot(1)))
    report = sqlnorm.diff(parquet_of(dump), dump, output=tmp_path / "c.parquet")
    assert "`revision_slots`" in report.notes[0]
    report = sqlnorm.apply(tmp_path / "c.parquet", onto=dump, output=tmp_path / "out.parquet")
    assert "`revision_slots`" in report.sources[0].notes[0]
