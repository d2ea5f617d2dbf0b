"""sqlnorm.read."""

import os
import shutil

import duckdb
import polars
import pyarrow as pa
import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.normalize import survey
from tests.support.running import write_sql
from tests.support.samples import EVERY_TYPE

PAGE = FIXTURES / "examplewiki-20150601-page.sql.gz"
LINKS = FIXTURES / "examplewiki-20150601-pagelinks.sql.gz"


def test_definition_findings_and_rows():
    links = sqlnorm.read(LINKS)
    assert links.definition.key == ("pl_from", "pl_namespace", "pl_title")
    assert "row-order" in [finding.kind for finding in links.findings]
    rows = list(links)
    assert rows[0] == {"pl_from": 1, "pl_from_namespace": 0, "pl_namespace": 0, "pl_title": "Ferry"}
    assert (
        links.to_arrow().to_pylist() == rows == pa.Table.from_batches(links.batches()).to_pylist()
    )


@pytest.mark.parametrize("memory", [None, "2k"])
def test_every_pass_gives_every_row(memory):
    with sqlnorm.read(LINKS, memory=memory) as links:
        for _ in range(2):
            assert duckdb.sql("SELECT count(*) FROM links").fetchall() == [(69,)]
            assert polars.DataFrame(links).height == 69
        assert duckdb.sql("SELECT count(*) FROM links a, links b").fetchall() == [(69 * 69,)]
    with pytest.raises(sqlnorm.UsageError, match="closed"):
        list(links)


def test_rows_outlive_the_name_of_their_reader():
    assert (
        pa.RecordBatchReader.from_stream(sqlnorm.read(LINKS, memory="2k")).read_all().num_rows == 69
    )


def test_pandas_keeps_words_and_large_integers(tmp_path):
    titles = sqlnorm.read(PAGE).to_pandas()["page_title"]
    assert {"NaN", "NULL", "007"} <= set(titles) and not titles.isna().any()
    frame = sqlnorm.read(write_sql(tmp_path, EVERY_TYPE)).to_pandas()
    assert (str(frame["flags"].dtype), frame["flags"].max(), frame["flags"].isna().sum()) == (
        "UInt64",
        2**64 - 1,
        1,
    )
    assert (
        sqlnorm.query("SELECT page_lang::int AS n FROM page", PAGE).to_pandas()["n"].dtype
        == "Int64"
    )


def test_head_stops_early(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SMALL_SOURCE_BYTES", 0)
    rows = ",".join(f"({n})" for n in range(50_000, 0, -1))
    table = sqlnorm.read(
        write_sql(
            tmp_path, f"CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES {rows},(", "t.sql"
        )
    )
    assert table.head(2).to_pylist() == [{"id": 50_000}, {"id": 49_999}]
    for _ in range(2):
        with pytest.raises(sqlnorm.IncompleteDump):
            table.to_arrow()


def test_a_table_must_be_chosen_among_several(tmp_path):
    dump = write_sql(
        tmp_path,
        "CREATE TABLE a (x int); CREATE TABLE b (y int); INSERT INTO b VALUES (2),(1); ALTER TABLE b ADD PRIMARY KEY (y);",
    )
    with pytest.raises(sqlnorm.UsageError, match="`a`, `b`"):
        sqlnorm.read(dump)
    assert list(sqlnorm.read(dump, "b")) == [{"y": 1}, {"y": 2}]
    assert sqlnorm.read(dump, "a").to_arrow().schema.names == ["x"]


def test_head_has_no_rows_of_a_table_that_follows(tmp_path, monkeypatch):
    sql = "CREATE TABLE a (x int PRIMARY KEY); INSERT INTO a VALUES (1);"
    dump = write_sql(tmp_path, sql + "CREATE TABLE b (x int); INSERT INTO b VALUES (2);", "a.sql")
    with pytest.raises(sqlnorm.UsageError, match=r"`a`, `b`.*table="):
        sqlnorm.read(dump)
    monkeypatch.setattr(survey, "SMALL_SOURCE_BYTES", 0)
    assert sqlnorm.read(dump).head().to_pylist() == [{"x": 1}]


def test_a_table_is_chosen_from_a_folder(tmp_path):
    sqlnorm.convert(PAGE, LINKS, output=tmp_path, to="parquet")
    assert sqlnorm.read(tmp_path, "pagelinks").to_arrow().num_rows == 69
    with pytest.raises(sqlnorm.UsageError, match="no table `nope`"):
        sqlnorm.read(tmp_path, "nope")
    with pytest.raises(sqlnorm.UsageError, match=r"20150601-page\.sql.*20261201-page\.sql"):
        sqlnorm.read(FIXTURES, "page")


def test_closing_during_a_pass_is_an_error():
    with sqlnorm.read(LINKS, memory="2k") as links:
        next(batches := links.batches())
    with pytest.raises(sqlnorm.UsageError, match="closed"):
        next(batches)


def test_notes_name_the_files_of_a_folder_that_were_not_read(tmp_path):
    write_sql(tmp_path, "CREATE TABLE a (x int);", "a.sql")
    write_sql(tmp_path, "CREATE TABLE b (d date); INSERT INTO b VALUES ('0000-00-00');", "b.sql")
    (tmp_path / "c.jsonl").write_text("{}\n")
    notes = sqlnorm.read(tmp_path, "b").notes
    assert len([note for note in notes if "c.jsonl" in note]) == 1
    assert len([note for note in notes if "NULL" in note]) == 1


def test_a_folder_whose_newer_file_has_other_rows_is_refused(tmp_path):
    folder = tmp_path / "folder"
    dump = write_sql(tmp_path, "CREATE TABLE t (x int); INSERT INTO t VALUES (1);", "t.sql")
    sqlnorm.convert(dump, output=folder, to="parquet")
    (folder / "t.csv").write_text("x\n2\n")
    os.utime(folder / "t.parquet", (1e9, 1e9))
    with pytest.raises(sqlnorm.UsageError, match=r"t\.parquet.*t\.csv"):
        sqlnorm.read(folder)
    assert list(sqlnorm.read(folder / "t.parquet")) == [{"x": 1}]


@pytest.mark.parametrize("oldest", ["sql.gz", "parquet"])
@pytest.mark.parametrize("options", [{}, {"table": "page", "columns": "page_title,page_id"}])
def test_newer_files_with_the_same_rows_are_accepted(tmp_path, oldest, options):
    sqlnorm.convert(PAGE, output=tmp_path, to=["parquet", "mysql", "csv"], part_size="2K")
    if oldest == "sql.gz":
        shutil.copy(PAGE, tmp_path)
    for path in tmp_path.glob(f"*.{oldest}"):
        os.utime(path, (1e9, 1e9))
    assert sqlnorm.read(tmp_path, **options).to_arrow().num_rows == 48


def test_newer_files_of_every_type_and_of_other_tables_are_accepted(tmp_path):
    dump = write_sql(tmp_path, EVERY_TYPE + b"CREATE TABLE other (x int);")
    report = sqlnorm.convert(dump, output=tmp_path, to=["parquet", "mysql"])
    os.utime(dump, (1e9, 1e9))
    for table in report.tables:
        assert sqlnorm.read(tmp_path, table.name).to_arrow().num_rows == table.rows


def test_a_newer_csv_of_every_type_is_accepted(tmp_path):
    folder = tmp_path / "folder"
    (table,) = sqlnorm.convert(
        write_sql(tmp_path, EVERY_TYPE), output=folder, to=["parquet", "csv"]
    ).tables
    os.utime(table.files[0].path, (1e9, 1e9))
    assert sqlnorm.read(folder).to_arrow().num_rows == table.rows
