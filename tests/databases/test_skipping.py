"""A table is skipped only when it is seen to hold the source's rows."""

import shutil

import pytest

import sqlnorm
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import peek
from sqlnorm.sources.registry import open_file
from tests.databases.targets import opened, unread
from tests.support.notes import bodies, notes
from tests.support.running import write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage, killed_at

EDITS = {
    "edited": ["UPDATE notes SET body = 'A' WHERE id = 1"],
    "deleted": ["DELETE FROM notes WHERE id = 2"],
    "appended": ["INSERT INTO notes VALUES (3, 'c')"],
    "made again": [
        "DROP TABLE notes",
        "CREATE TABLE notes (id int, body varchar(99))",
        "INSERT INTO notes VALUES (1, 'x'), (2, 'y')",
    ],
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_table_is_not_skipped(edit, target, tmp_path):
    dump = write_sql(tmp_path, notes("a", "b"))
    other = write_sql(tmp_path, notes("c", name="other"), "other.sql")
    sqlnorm.load(dump, into=target.url)
    for statement in EDITS[edit]:
        target.query(statement)
    with pytest.raises(sqlnorm.DatabaseError, match="`notes` exists"):
        sqlnorm.load(dump, into=target.url)
    assert sqlnorm.load(dump, other, into=target.url, replace=True).skipped == []
    assert bodies(target) == ["a", "b"]


def test_an_unchanged_table_is_skipped_with_or_without_replace(target, tmp_path):
    dump = write_sql(tmp_path, notes("a").encode() + b"\n" + EVERY_TYPE)
    sqlnorm.load(dump, into=target.url)
    target.query("ALTER TABLE notes ADD COLUMN mine int")
    for replace in (False, True):
        report = sqlnorm.load(dump, into=target.url, replace=replace, progress=unread())
        assert sorted(report.skipped) == ["notes", "things"]


def test_the_same_bytes_of_another_date_are_recorded_under_it(target, tmp_path):
    first = write_sql(tmp_path, notes("a"), "xxwiki-20260101-notes.sql")
    second = shutil.copy(first, tmp_path / "xxwiki-20260201-notes.sql")
    for dump in (first, second):
        sqlnorm.load(dump, into=target.url, replace=True)
    assert target.query("SELECT dump_date FROM sqlnorm_tables") == [("20260201",)]


def test_a_source_that_changes_after_its_checksum_is_not_loaded(target, tmp_path):
    dump = write_sql(tmp_path, notes("a"))
    progress = AtStage("checksumming later", lambda: write_sql(tmp_path, notes("b")))
    later = write_sql(tmp_path, notes("c", name="later"), "later.sql")
    with pytest.raises(sqlnorm.DumpError, match="changed while it was being read"):
        sqlnorm.load(dump, later, into=target.url, progress=progress)
    sqlnorm.load(write_sql(tmp_path, notes("a")), into=target.url)
    assert bodies(target) == ["a"]


def test_a_skipped_sources_notes_reach_the_report(target, tmp_path):
    (source := tmp_path / "dumps").mkdir()
    sqlnorm.convert(write_sql(source, notes("a"), "notes.sql"), to="csv", output=source)
    for _ in range(2):
        report = sqlnorm.load(source, into=target.url)
        assert any("notes.csv" in note for note in report.sources[0].notes)
    assert report.skipped == ["notes"]


KEYLESS = "id int, body varchar(50)"


def test_an_interrupted_append_goes_on_without_doubling_rows(target, tmp_path):
    for name in ("notes", "other"):
        target.query(f"CREATE TABLE {name} (id bigint, body text, mine int)")
    target.query("INSERT INTO notes VALUES (0, 'mine', 1)")
    first = write_sql(tmp_path, notes("a", "b", columns=KEYLESS), "first.sql")
    second = write_sql(tmp_path, notes("c", columns=KEYLESS, name="other"), "second.sql")
    killed_at("reading second", "load", first, second, into=target.url, data_only=True)
    target.query("INSERT INTO notes VALUES (9, 'since', 1)")
    report = sqlnorm.load(first, second, into=target.url, data_only=True)
    assert report.skipped == ["notes"]
    assert (bodies(target), bodies(target, "other")) == (["mine", "a", "b", "since"], ["c"])


@pytest.mark.parametrize(
    "edit", ["DELETE FROM notes WHERE id = 1", "UPDATE notes SET body = upper(body)"]
)
def test_an_append_whose_rows_have_changed_is_neither_skipped_nor_doubled(edit, target, tmp_path):
    target.query("CREATE TABLE notes (id int, body text)")
    dump = write_sql(tmp_path, notes("a", "b"))
    sqlnorm.load(dump, into=target.url, data_only=True)
    target.query(edit)
    before = bodies(target)
    with pytest.raises(sqlnorm.DatabaseError, match="could double rows"):
        sqlnorm.load(dump, into=target.url, data_only=True)
    assert bodies(target) == before


def test_an_append_whose_rows_are_all_gone_is_made_again(target, tmp_path):
    target.query("CREATE TABLE notes (id int, body text)")
    target.query("INSERT INTO notes VALUES (9, 'mine')")
    dump = write_sql(tmp_path, notes("a", "b"))
    sqlnorm.load(dump, into=target.url, data_only=True)
    target.query("DELETE FROM notes WHERE id < 9")
    assert sqlnorm.load(dump, into=target.url, data_only=True).skipped == []
    assert bodies(target) == ["a", "b", "mine"]


def test_appended_rows_of_every_type_are_found_again(target, tmp_path):
    dump = write_sql(tmp_path, EVERY_TYPE)
    sqlnorm.load(dump, into=target.url)
    target.query("DELETE FROM things")
    for skipped in ([], ["things"]):
        assert sqlnorm.load(dump, into=target.url, data_only=True).skipped == skipped


def test_appended_rows_are_found_whatever_the_engine_for_temporary_tables(mariadb, tmp_path):
    mariadb.query("CREATE TABLE notes (id int, body text)")
    dump = write_sql(tmp_path, notes("a"))
    sqlnorm.load(dump, into=mariadb.url, data_only=True)
    with opened(mariadb) as connected:
        connected.execute("SET SESSION default_tmp_storage_engine = MEMORY")
        (table,) = peek(open_file(dump), Planner()).tables
        with connected.temporary_copy(table) as copy:
            assert connected.execute(f"SELECT body FROM {copy}") == []
