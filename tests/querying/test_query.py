"""`query`, its cache, and DuckDB files."""

import json
import os
import shutil
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.paths import FIXTURES
from tests.support.engines import rows_of
from tests.support.notes import notes
from tests.support.running import cli, converted, write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage, killed_at

PAGE = FIXTURES / "examplewiki-20261201-page.sql.gz"


def ask(sql, *sources, **options):
    return rows_of(sqlnorm.query(sql, *sources, **options))


def stages_of(sql, *sources):
    progress = AtStage("", None)
    sqlnorm.query(sql, *sources, progress=progress)
    return [label for label in progress.labels if label.startswith(("reading", "writing"))]


def test_only_the_tables_in_use_are_read_and_only_once(tmp_path):
    dump = write_sql(tmp_path, notes("a", name="one") + notes("b", name="two"))
    sql = "WITH page AS (FROM one) SELECT body AS two FROM page"
    assert stages_of(sql, dump, PAGE) == ["reading dump", "writing one"]
    assert stages_of(sql, dump, PAGE) == []
    assert stages_of("DESCRIBE two", dump) == []
    assert stages_of("FROM one, two", dump) == ["reading dump", "writing two"]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("PIVOT notes ON body USING sum(id)", [(1, 2)]),
        ("CREATE TABLE t AS FROM notes; DELETE FROM t WHERE id = 1; FROM t", [(2, "b")]),
        ("SELECT count(*) FROM query_table('notes')", [(2,)]),
        ("SHOW TABLES", [("notes",)]),
        ("SELECT max(id) FROM NOTES -- a comment", [(2,)]),
    ],
)
def test_other_kinds_of_statement(sql, rows, tmp_path):
    assert ask(sql, write_sql(tmp_path, notes("a", "b"))) == rows


def test_a_changed_file_or_option_gets_no_stale_answer(tmp_path):
    dump = write_sql(tmp_path, notes("a"))
    assert ask("FROM notes", dump) == [(1, "a")]
    before = dump.stat()
    dump.write_text(notes("b"))
    os.utime(dump, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ask("FROM notes", dump) == [(1, "b")]
    assert ask("FROM notes", dump, text="id") == [("1", "b")]


def test_a_cut_dump_is_refused_and_with_consent_noted_every_time(tmp_path):
    dump = write_sql(tmp_path, notes("a", "b")[:-4], "notes.sql")
    for _ in range(2):
        with pytest.raises(sqlnorm.IncompleteDump):
            ask("FROM notes", dump)
        answer = sqlnorm.query("FROM notes", dump, allow_incomplete=True)
        assert answer.rows == 1 and "incomplete" in answer.notes[0]


def test_the_cache_is_shown_bounded_and_cleared(tmp_path, monkeypatch):
    dumps = [write_sql(tmp_path, notes(name), f"{name}.sql") for name in "abc"]
    ask("FROM notes", dumps[0])
    (first,) = sqlnorm.cache().entries
    monkeypatch.setenv("SQLNORM_CACHE_SIZE", str(first.bytes * 5 // 2))
    for dump in (dumps[1], dumps[0], dumps[2]):
        ask("FROM notes", dump)
    assert [entry.name for entry in sqlnorm.cache().entries] == [str(dumps[2]), str(dumps[0])]
    assert b"c.sql" in cli("cache").stdout
    downloads = Path(sqlnorm.cache().folder) / "downloads/some"
    downloads.mkdir(parents=True)
    for name in ("mine.txt", "xxwiki-20260101-page.sql.gz"):
        write_sql(downloads, "x", name)
    assert cli("cache", "--clear").returncode == 0
    assert [path.name for path in downloads.iterdir()] == ["mine.txt"]
    assert sqlnorm.cache().entries == []


@pytest.mark.parametrize("to", ["parquet", "csv"])
def test_our_own_files_give_the_same_answers(to, tmp_path):
    folder = tmp_path / "a=b [1]*"
    sqlnorm.convert(PAGE, output=folder, to=to)
    assert ask("FROM page", folder) == ask("FROM page", PAGE)


def test_two_sources_of_one_table_are_never_mixed(tmp_path):
    sources = [PAGE, FIXTURES / "examplewiki-20150601-page.sql.gz"]
    with pytest.raises(sqlnorm.QueryError) as raised:
        ask("SELECT count(*) FROM page", *sources)
    assert str(raised.value).splitlines()[1:] == [
        f"  examplewiki_20261201.page (in {sources[0]})",
        f"  examplewiki_20150601.page (in {sources[1]})",
    ]
    sql = "SELECT count(*) FROM examplewiki_20150601.page JOIN examplewiki_20261201.page USING (page_id)"
    assert ask(sql, *sources) == [(48,)]
    assert ask("SELECT count(*) FROM examplewiki_20150601.links", FIXTURES) == [(69,)]


def test_a_dumps_header_tells_its_wiki(tmp_path):
    page = shutil.copy(PAGE, tmp_path / "page.sql.gz")
    other = shutil.copy(
        FIXTURES / "examplewiki-20261201-redirect.sql.gz", tmp_path / "x-latest-redirect.sql.gz"
    )
    with pytest.raises(sqlnorm.QueryError, match="different wikis"):
        ask("FROM redirects", page, other)


@pytest.mark.parametrize(
    "sql", ["SELECT nope FROM page", "FROM pages", "SELEC 1", "SELECT page_title::int FROM page"]
)
def test_a_wrong_query_gets_duckdbs_message_and_the_tables(sql):
    done = cli("query", sql, PAGE)
    assert (done.returncode, done.stdout) == (1, b"")
    assert "Error: " in done.stderr and "Tables: page" in done.stderr


@pytest.mark.parametrize(
    ("sql", "has_hint"),
    [('FROM page WHERE page_title = "Malta"', True), ('SELECT "page_id", nope FROM page', False)],
)
def test_a_string_in_double_quotes_gets_a_hint(sql, has_hint):
    with pytest.raises(sqlnorm.QueryError) as raised:
        ask(sql, PAGE)
    assert ("single quotes" in str(raised.value)) == has_hint


def test_a_wrong_query_fails_before_any_reading():
    progress = AtStage("reading", lambda: pytest.fail("the dump was read"))
    with pytest.raises(sqlnorm.QueryError, match="nope"):
        ask("SELECT nope FROM page", PAGE, progress=progress)


def test_a_pipe_gets_the_csv_that_convert_writes(tmp_path):
    done = cli("query", "FROM things", "-", stdin=EVERY_TYPE, env=os.environ | {"TZ": "Asia/Tokyo"})
    without_times = "SELECT * EXCLUDE (took) FROM things"
    ours = converted(
        EVERY_TYPE,
        "csv",
        columns=",".join(done.stdout.decode().split("\n")[0].replace("took,", "").split(",")),
    )
    assert cli("query", without_times, write_sql(tmp_path, EVERY_TYPE)).stdout == ours
    assert b",-838:59:59," in done.stdout and b"1970-01-01T00:00:01Z" in done.stdout


def test_outputs(tmp_path):
    sql = "SELECT sum(page_id) AS s, true AS b, [1] AS l, 'inf'::double AS d, NULL AS n, INTERVAL 1 DAY AS i FROM page WHERE page_id < 3"
    sqlnorm.query(sql, PAGE, output=tmp_path / "a.jsonl")
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {
        "s": 3,
        "b": True,
        "l": [1],
        "d": "inf",
        "n": None,
        "i": "1 day",
    }
    sqlnorm.query(sql, PAGE, output=tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet")["l"].to_pylist() == [[1]]
    assert (
        sqlnorm.query("SELECT 1 AS a, 2 AS a WHERE false", PAGE, output=tmp_path / "a.csv").rows
        == 0
    )
    assert (tmp_path / "a.csv").read_text() == "a,a\n"
    with pytest.raises(sqlnorm.OutputError, match="--force"):
        sqlnorm.query(sql, PAGE, output=tmp_path / "a.csv")


def test_a_live_database_is_queried_but_not_cached(mariadb):
    mariadb.restore(notes("a").encode())
    assert ask("FROM notes", mariadb.url) == [(1, "a")]
    assert sqlnorm.cache().entries == []


def in_file(path, sql):
    with duckdb.connect(path, read_only=True) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        return connection.sql(sql).to_arrow_table().to_pylist()


def test_a_duckdb_file_holds_what_a_query_sees(tmp_path):
    dump = write_sql(tmp_path, EVERY_TYPE)
    sqlnorm.load(dump, into=tmp_path / "things.duckdb")
    rows = in_file(tmp_path / "things.duckdb", "FROM things")
    assert rows == sqlnorm.query("FROM things", dump).table.to_pylist()
    assert rows[-1]["huge"] == "-" + "9" * 35 + "." + "9" * 30


def test_a_duckdb_file_is_loaded_all_or_nothing(tmp_path):
    file = tmp_path / "wiki.duckdb"
    repeated = write_sql(
        tmp_path, notes(*"x" * 3000) + "INSERT INTO notes VALUES (2999, 'y');", "bad.sql"
    )
    with pytest.raises(sqlnorm.DumpError):
        sqlnorm.load(repeated, into=file, memory="100k")
    assert not file.exists()
    old = write_sql(tmp_path, notes("old"))
    sqlnorm.load(old, into=file)
    assert sqlnorm.load(old, into=file).skipped == ["notes"]
    with pytest.raises(sqlnorm.DatabaseError, match="--replace"):
        sqlnorm.load(repeated, into=file)
    with pytest.raises(sqlnorm.DumpError):
        sqlnorm.load(repeated, into=file, replace=True, memory="100k")
    new = write_sql(tmp_path, notes("new"), "new.sql")
    killed_at("loading", "load", new, into=str(file), replace=True)
    assert in_file(file, "SELECT body FROM notes") == [{"body": "old"}]
    sqlnorm.load(new, into=file, data_only=True)
    assert in_file(file, "SELECT body FROM notes") == [{"body": "old"}, {"body": "new"}]


def test_a_file_named_after_its_first_table_may_hold_more(tmp_path):
    more = "CREATE TABLE days (day date); INSERT INTO days VALUES ('2020-00-01');"
    dump = write_sql(tmp_path, notes("a") + more, "notes.sql")
    assert ask("FROM notes", dump) == [(1, "a")]
    assert ask("FROM days", dump, text="day") == [("2020-00-01",)]


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, monkeypatch):
    dump = write_sql(tmp_path, notes("a"))
    monkeypatch.setenv("SQLNORM_CACHE_DIR", str(tmp_path / "cache"))
    ask("FROM notes", dump)
    (listing,) = tmp_path.glob("cache/tables/*/listing.json")
    listing.write_text("{")
    assert ask("FROM notes", dump) == [(1, "a")]
    monkeypatch.setenv("SQLNORM_CACHE_DIR", str(dump / "cache"))
    assert ask("FROM notes", dump) == [(1, "a")]


@pytest.mark.parametrize(
    "option", [{"columns": "typo"}, {"where": "typo = 1"}, {"text": "typo"}, {"schema": "typo"}]
)
def test_a_mistyped_option_is_refused(option):
    for _ in range(2):
        with pytest.raises(sqlnorm.SqlnormError, match="typo"):
            ask("FROM page", PAGE, **option)


def test_columns_of_one_name_are_both_kept(tmp_path):
    for name in ("both.jsonl", "both.parquet"):
        sqlnorm.query("SELECT 1 AS id, 2 AS id", PAGE, output=tmp_path / name)
    assert json.loads((tmp_path / "both.jsonl").read_text()) == {"id": 1, "id_1": 2}
    assert pq.read_table(tmp_path / "both.parquet").to_pylist() == [{"id": 1, "id_1": 2}]


def test_a_type_that_parquet_lacks_is_refused(tmp_path):
    done = cli("query", "SELECT union_value(a := 1)", PAGE, "-o", tmp_path / "union.parquet")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "Cast it to VARCHAR" in done.stderr


@pytest.fixture
def large_sources(monkeypatch):
    """Treat every file as too large to look through unless that is needed."""
    monkeypatch.setattr("sqlnorm.normalize.survey.SMALL_SOURCE_BYTES", 0)


def joined(folder, *tables, name):
    dumps = (FIXTURES / f"examplewiki-20261201-{table}.sql.gz" for table in tables)
    return write_sql(folder, b"".join(dump.read_bytes() for dump in dumps), name)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM redirect",
        "SELECT count(*) FROM redirects",
        "SELECT count(*) FROM page, redirect",
        "SHOW TABLES",
        "DESCRIBE redirect",
    ],
)
def test_a_second_table_is_looked_for(sql, large_sources, tmp_path):
    dump = joined(tmp_path, "page", "redirect", name="examplewiki-20261201-page.sql.gz")
    assert ask(sql, dump) == ask(sql, PAGE, FIXTURES / "examplewiki-20261201-redirect.sql.gz")


def test_a_second_table_of_the_same_name_is_seen(large_sources, tmp_path):
    dump = joined(tmp_path, "redirect", "page", name="redirect.sql.gz")
    for _ in range(2):
        with pytest.raises(sqlnorm.QueryError, match="several sources have a table page"):
            ask("SELECT count(*) FROM page", PAGE, dump)


def test_each_source_is_passed_over_only_once(large_sources):
    def labels():
        progress = AtStage("", None)
        redirect = FIXTURES / "examplewiki-20261201-redirect.sql.gz"
        sqlnorm.query("FROM page", PAGE, redirect, progress=progress)
        return [label for label in progress.labels if label.startswith(("reading", "listing"))]

    assert labels() == [
        "reading examplewiki-20261201-page",
        "listing the tables of examplewiki-20261201-redirect",
    ]
    assert labels() == []


@pytest.mark.parametrize("pattern", ["*.parquet", "listing.json"])
def test_a_damaged_copy_is_made_again(pattern, tmp_path):
    dump = write_sql(tmp_path, notes("a", "b"))
    ask("FROM notes", dump)
    (path,) = Path(sqlnorm.cache().folder).glob(f"tables/*/{pattern}")
    whole = path.read_bytes()
    for position in range(0, len(whole), len(whole) // 40):
        damaged = bytearray(whole)
        damaged[position] ^= 1
        path.write_bytes(damaged)
        assert ask("SELECT id, body FROM notes", dump) == [(1, "a"), (2, "b")]
        assert path.read_bytes() == whole


@pytest.mark.parametrize("stage", ["reading", "writing", "querying"])
@pytest.mark.parametrize("other_command", ["clear", "trim"])
def test_a_copy_in_use_is_not_removed(other_command, stage, tmp_path):
    def interfere():
        arguments = {"clear": ["cache", "--clear"], "trim": ["query", "FROM page", PAGE]}
        done = cli(*arguments[other_command], env=os.environ | {"SQLNORM_CACHE_SIZE": "1"})
        assert done.returncode == 0

    dump = write_sql(tmp_path, notes("a"))
    assert ask("FROM notes", dump, progress=AtStage(stage, interfere)) == [(1, "a")]
    assert [entry.name for entry in sqlnorm.cache(clear=True).entries] == [str(dump)]


def test_a_killed_query_holds_nothing_in_the_cache(tmp_path):
    killed_at("writing", "query", "FROM notes", write_sql(tmp_path, notes("a")))
    assert len(sqlnorm.cache(clear=True).entries) == 1
    assert list(Path(sqlnorm.cache().folder).glob("*/*")) == []


GENERATED = "CREATE TABLE t (a int, b int AS (a + 1)); INSERT INTO t (a) VALUES (1);"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT column_name FROM (DESCRIBE {})",
        "SELECT column_name FROM (DESC SELECT * FROM {})",
        "SELECT name FROM pragma_table_info('{}')",
        "SELECT column_name FROM information_schema.columns WHERE table_name = '{}' AND table_schema = 'main'",
    ],
)
@pytest.mark.parametrize("table", ["t", "page"])
def test_columns_that_the_rows_decide_are_described_truthfully(table, sql, tmp_path):
    old_page = FIXTURES / "examplewiki-20150601-page.sql.gz"
    dump = old_page if table == "page" else write_sql(tmp_path, GENERATED)
    columns = sqlnorm.read(dump).to_arrow().column_names
    assert [name for (name,) in ask(sql.format(table), dump)] == columns
    sqlnorm.cache(clear=True)
    assert sqlnorm.query(f"FROM {table} LIMIT 0", dump).table.column_names == columns


def test_parquet_without_a_date_has_a_schema_named_after_its_file(tmp_path):
    header = "-- Host: localhost    Database: shop\n"
    for month in ("jan", "feb"):
        dump = write_sql(tmp_path, header + notes(month), f"{month}.sql")
        sqlnorm.convert(dump, output=tmp_path / f"{month}.parquet")
    files = tmp_path / "feb.parquet", tmp_path / "jan.parquet"
    assert ask("SELECT j.body, f.body AS b FROM jan.notes j, feb.notes f", *files) == [
        ("jan", "feb")
    ]
