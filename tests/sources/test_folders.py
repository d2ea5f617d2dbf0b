"""A folder as a source: every data file in it is read, or named with the reason."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.sources.folders import sources_in
from tests.support.notes import notes
from tests.support.running import cli, converted, write_sql

SHOP = notes("a", name="orders") + notes("b", name="users")


def outcome(folder, **options):
    """The file and name of each table that is read, and the notes on the files that are not."""
    report = sqlnorm.check(folder, **options)
    said = [note for source in report.sources for note in source.notes if "not read" in note]
    return [(Path(t.source).name, t.name) for t in report.tables], "\n".join(said)


def test_outputs_beside_their_dump_are_named(tmp_path):
    write_sql(tmp_path, SHOP, "shop.sql")
    sqlnorm.convert(tmp_path, output=tmp_path, to=["csv", "parquet", "mysql", "postgres", "jsonl"])
    tables, said = outcome(tmp_path)
    assert tables == [("shop.sql", "orders"), ("shop.sql", "users")]
    outputs = [path.name for path in tmp_path.glob("shop-*")]
    assert len(outputs) == 10 and all(name in said for name in outputs)
    assert outcome(tmp_path, table="users") == ([("shop.sql", "users")], said)


def test_a_query_works_after_a_bare_convert_and_shows_the_notes(tmp_path):
    write_sql(tmp_path, SHOP, "shop.sql")
    assert cli("convert", "shop.sql", cwd=tmp_path).returncode == 0
    for _ in range(2):
        done = cli("query", "SELECT body FROM users", ".", cwd=tmp_path)
        assert done.stdout == b"body\nb\n"
        assert "shop-users.csv.xz" in done.stderr and "shop-users.pg.sql.xz" in done.stderr


@pytest.mark.parametrize("table", ["orders", "old"])
@pytest.mark.parametrize(("to", "ending"), [("mysql", "mysql.sql"), ("parquet", "parquet")])
def test_a_name_alone_does_not_make_a_file_a_copy(to, ending, table, tmp_path):
    write_sql(tmp_path, SHOP, "shop.sql")
    write_sql(tmp_path, converted(notes("c", name=table), to), f"shop-old.{ending}")
    tables, said = outcome(tmp_path)
    assert (f"shop-old.{ending}", table) in tables and not said


def test_two_tables_under_one_stem_are_both_read(tmp_path):
    write_sql(tmp_path, SHOP, "shop.sql")
    write_sql(tmp_path, converted(notes("c"), "parquet"), "shop.parquet")
    assert ("shop.parquet", "notes") in outcome(tmp_path)[0]


def test_parquet_does_not_win_silently_over_a_newer_csv(tmp_path):
    os.utime(write_sql(tmp_path, converted(notes("stale"), "parquet"), "notes.parquet"), (0, 0))
    write_sql(tmp_path, "id,body\n1,fresh\n", "notes.csv")
    assert "notes.csv: the older notes.parquet" in outcome(tmp_path)[1]
    assert "notes.csv: the older notes.parquet" in sqlnorm.query("FROM notes", tmp_path).notes[0]


def test_files_that_cannot_be_sources_are_named_with_the_reason(tmp_path):
    dump = write_sql(tmp_path, notes("a"), "blog.sql")
    sqlnorm.diff(dump, dump, output=tmp_path / "changes.parquet")
    pq.write_table(pa.table({"a": [1]}), tmp_path / "resaved.parquet")
    reasons = {
        "more.csv": "a CSV file beside dumps",
        "more.pg.sql": "Postgres output",
        "more.jsonl.gz": "JSON",
        "more.tar.gz": "an archive",
        "pages.xml.bz2": "XML",
        "more.tsv": "TSV output",
        "more.xlsx": "not in a format that sqlnorm reads",
    }
    for name in [*reasons, "README.md", "xxwiki-20260101-md5sums.txt", "._blog.sql"]:
        write_sql(tmp_path, "x", name)
    reasons |= {"changes.parquet": "a change set", "resaved.parquet": "not from `sqlnorm convert`"}
    tables, said = outcome(tmp_path)
    assert tables == [("blog.sql", "notes")]
    assert all(f"{name}: {reason}" in said for name, reason in reasons.items())
    assert len(said.splitlines()) == len(reasons) and "README" not in said


def test_a_folder_with_no_source_names_what_it_holds(tmp_path):
    write_sql(tmp_path, "x", "backup.zip")
    with pytest.raises(sqlnorm.DumpError, match=r"backup\.zip: an archive"):
        sqlnorm.check(tmp_path)


def test_a_long_list_of_files_is_abridged(tmp_path):
    write_sql(tmp_path, notes("a"), "blog.sql")
    for number in range(7):
        write_sql(tmp_path, "x", f"{number}.jsonl")
    assert ": 0.jsonl, 1.jsonl, 2.jsonl, 3.jsonl and 3 more: JSON" in outcome(tmp_path)[1]


def test_a_file_beside_mydumpers_is_named(tmp_path):
    write_sql(tmp_path, "CREATE TABLE t (a int);", "db.t-schema.sql")
    write_sql(tmp_path, "Finished dump at: 2026", "metadata")
    write_sql(tmp_path, "a\n1\n", "more.csv")
    assert outcome(tmp_path)[1].endswith(": more.csv: not part of mydumper's dump")


def test_a_subfolder_with_data_is_named(tmp_path):
    write_sql(tmp_path, notes("a"), "blog.sql")
    for folder, name in (("more", "shop.sql"), ("manual", "README.md")):
        (tmp_path / folder).mkdir()
        write_sql(tmp_path / folder, SHOP, name)
    tables, said = outcome(tmp_path)
    assert tables == [("blog.sql", "notes")]
    assert said.endswith(": more/: a subfolder is read only if you name it")


@pytest.mark.parametrize("name", ["blog.sql.bak", "blog.sql~", "blog.mysql.sql.tmp"])
def test_a_leftover_copy_is_named_and_not_read(name, tmp_path):
    write_sql(tmp_path, notes("a"), "blog.sql")
    write_sql(tmp_path, notes("b"), name)
    tables, said = outcome(tmp_path)
    assert tables == [("blog.sql", "notes")] and f"{name}: a backup" in said


def test_a_source_lists_the_newer_files_that_it_displaces(tmp_path):
    parquet = write_sql(tmp_path, converted(notes("stale"), "parquet"), "notes.parquet")
    csv = write_sql(tmp_path, "id,body\n1,fresh\n", "notes.csv")
    for csv_time, expected in ((2000, [csv]), (500, [])):
        os.utime(parquet, (1000, 1000))
        os.utime(csv, (csv_time, csv_time))
        (source,) = sources_in(tmp_path, lambda name, columns: None)
        assert source.newer_files_skipped == expected
