"""The formats, the compressors, and which files are written."""

import json
import random
import re
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness import programs
from harness.compression import plain_bytes
from harness.paths import FIXTURES
from sqlnorm.native.encode import as_text
from tests.support.running import assert_every_output_holds, cli, converted, rows_in, write_sql
from tests.support.samples import EVERY_TYPE

PAGE = FIXTURES / "examplewiki-20150601-page.sql.gz"
TWO_TABLES = "CREATE TABLE a (x int); CREATE TABLE b (y int); INSERT INTO b VALUES (1);"


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_every_type_in_every_output(mariadb, second_mariadb, postgres, tmp_path):
    mariadb.restore(EVERY_TYPE)
    dump = write_sql(tmp_path, EVERY_TYPE)
    assert_every_output_holds(dump, mariadb, second_mariadb, postgres, tmp_path)


def test_jsonl_has_the_portable_values():
    lines = converted(EVERY_TYPE, "jsonl").decode().split("\n")[:-1]
    expected = [
        [f"\\x{value['hex']}" if isinstance(value, dict) else value for value in row]
        for row in rows_in(EVERY_TYPE)
    ]
    assert [list(json.loads(line).values()) for line in lines] == expected


def test_csv_tells_null_from_empty_and_quotes_only_where_it_must():
    dump = r"""CREATE TABLE t (`a,b` text, c blob);
        INSERT INTO t VALUES (NULL,NULL), ('',''), (' x ','A'), ('say "a\nb"',NULL), ('\\.',NULL);"""
    assert converted(dump, "csv") == b'"a,b",c\n,\n"",\\x\n x ,\\x41\n"say ""a\nb""",\n"\\.",\n'


def test_numbers_and_times_are_printed_as_python_prints_them():
    rng = random.Random(1)
    edges = [10**power + step for power in range(19) for step in (-1, 0)]
    integers = [-(2**63), *edges, *(rng.getrandbits(63) >> rng.randrange(63) for _ in range(9999))]
    assert as_text(pa.array(integers)).to_pylist() == list(map(str, integers))
    days = pa.array(range(-719162, 2932897, 29), pa.date32())
    assert as_text(days).to_pylist() == [day.isoformat() for day in days.to_pylist()]
    times = pa.array(
        [rng.randint(-6 * 10**16, 25 * 10**16) for _ in range(9999)], pa.timestamp("us")
    )
    assert as_text(times).to_pylist() == [time.isoformat() for time in times.to_pylist()]


def test_doubles_come_back_exactly_and_as_short_as_can_be():
    rng = random.Random(1)
    doubles = [
        round(rng.random(), rng.randrange(18)) * 10 ** rng.randint(-9, 24) for _ in range(20000)
    ]
    doubles += [-value for value in doubles if value]  # A server stores -0.0 as 0.
    doubles += [5e-324, 1.7976931348623157e308, 0.1 + 0.2, 1e21]
    values = ",".join(f"({value!r})" for value in doubles)
    lines = converted(f"CREATE TABLE t (x double); INSERT INTO t VALUES {values};", "csv").split()
    assert [float(line) for line in lines[1:]] == doubles
    assert [line.decode() for line in lines[1:]] == pa.array(doubles).cast(pa.string()).to_pylist()


def test_portable_types(tmp_path):
    sqlnorm.convert(write_sql(tmp_path, EVERY_TYPE), output=tmp_path / "t.parquet")
    schema = pq.read_schema(tmp_path / "t.parquet")
    assert [str(schema.field(name).type) for name in ("id", "tiny", "medium", "ratio", "took")] == [
        "uint64",
        "int16",
        "int32",
        "double",
        "duration[us]",
    ]


def test_a_mediawiki_id_past_63_bits_is_refused():
    dump = f"""CREATE TABLE linktarget (lt_id bigint unsigned, lt_namespace int, lt_title blob);
        INSERT INTO linktarget VALUES (1,0,'a'), ({2**63},0,'b');"""
    with pytest.raises(sqlnorm.DumpError, match=r"row 2 .*`lt_id`"):
        rows_in(dump)
    assert rows_in(dump, text="lt_id")[1][0] == str(2**63)


def test_both_scripts_make_tables_that_take_new_rows(mariadb, postgres):
    postgres.psql(converted(EVERY_TYPE, "postgres"))
    mariadb.restore(converted(EVERY_TYPE, "mysql"))
    new_row = (
        "SELECT id, tiny, price, word, raw, born, stamp IS NOT NULL FROM things WHERE era = 2000"
    )
    for database in (postgres, mariadb):
        database.query("INSERT INTO things (era) VALUES (2000)")
    assert postgres.query(new_row) == mariadb.query(new_row)
    assert postgres.query(new_row)[0][:4] == (50, -3, 1.5, "it's \\")
    postgres.psql(converted(PAGE, "postgres"))
    (highest,) = postgres.query("SELECT max(page_id) FROM page")[0]
    added = postgres.query("INSERT INTO page (page_restrictions) VALUES ('') RETURNING page_id")
    assert added[0][0] > highest


def test_the_postgres_script_stops_at_an_error_and_keeps_nothing(postgres):
    dump = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1),(1);"
    with pytest.raises(programs.ProgramFailedError, match="duplicated"):
        postgres.psql(converted(dump, "postgres", sort=False))
    assert postgres.query("SELECT to_regclass('t')") == [(None,)]


def test_no_indexes_leaves_the_key():
    for to in ("postgres", "mysql"):
        script = converted(PAGE, to, indexes=False)
        assert b"PRIMARY KEY" in script
        assert b"name_title" not in script


def test_original_bytes_reverses_the_escapes():
    raw = [b"\xff", b"a\0b", "\U0010fe41".encode(), b"\xed\xa0\x80", "é𝄞".encode(), b"\xc3"]
    values = ",".join(f"(0x{value.hex()})" for value in raw)
    rows = rows_in(f"CREATE TABLE t (x blob); INSERT INTO t VALUES {values};", text="x")
    assert [sqlnorm.original_bytes(text) for (text,) in rows] == raw
    assert rows[4] == ["é𝄞"]


def test_the_default_is_csv_and_postgres_in_xz_with_a_summary(tmp_path):
    done = cli("convert", PAGE, cwd=tmp_path)
    stem = "examplewiki-20150601-page"
    assert (done.returncode, done.stdout) == (0, b"")
    assert names_in(tmp_path) == [f"{stem}.csv.xz", f"{stem}.pg.sql.xz"]
    for words in (
        "48 rows",
        "`page_counter` is no longer used by MediaWiki",
        f"xz -dc {stem}.pg.sql.xz | psql",
        "sqlnorm query",
    ):
        assert words in done.stderr


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        (["--to", "mysql", "--compress", "zst"], ["shop-a.mysql.sql.zst", "shop-b.mysql.sql.zst"]),
        (
            ["--to", "parquet", "--to", "jsonl", "--table", "b"],
            ["shop-b.jsonl.xz", "shop-b.parquet"],
        ),
        (["--table", "b", "-o", "out/one.csv.gz"], ["one.csv.gz"]),
        (["--table", "b", "--to", "postgres", "-o", "out/one.sql"], ["one.sql"]),
    ],
)
def test_file_names(arguments, files, tmp_path):
    dump = write_sql(tmp_path, TWO_TABLES, "shop.sql")
    assert cli("convert", dump, "-o", "out", *arguments, cwd=tmp_path).returncode == 0
    assert names_in(tmp_path / "out") == files


def test_one_file_for_two_sources_does_not_suggest_choosing_a_table(tmp_path):
    dumps = [write_sql(tmp_path, TWO_TABLES, name) for name in ("x.sql", "y.sql")]
    with pytest.raises(sqlnorm.UsageError, match=r"more\. Give -o a folder, or convert one source"):
        sqlnorm.convert(*dumps, table="a", output=tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "one.csv"], "can hold only one table"),
        (["-o", "-"], "can hold only one table"),
        (["-o", "-", "--to", "csv", "--to", "mysql"], "one format"),
        (["-o", "one.csv", "--to", "mysql"], "names CSV, but --to is mysql"),
        (["-o", "one.csv", "--compress", "xz"], "compression none, but --compress is xz"),
        (["-o", "one.ndjson", "--to", "jsonl"], "names no format"),
        (["-o", "one.AVRO"], "names no format"),
        (["-o", "one.XML"], "`b` cannot be written as XML"),
        (["-o", "one.xlsx"], "names no format"),
        (["-o", "-", "--json"], "standard output"),
        (["--table", "c"], "no table `c`. The tables are: `a`, `b`"),
        (["--text", "z"], "no column `z`"),
        (["--level", "10"], "0 to 9"),
        (["--memory", "lots"], "--memory lots is not a size"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(arguments, message, tmp_path):
    done = cli("convert", write_sql(tmp_path, TWO_TABLES), *arguments, cwd=tmp_path)
    assert (done.returncode, names_in(tmp_path)) == (2, ["dump.sql"])
    assert message in done.stderr


@pytest.mark.parametrize("folder", ["some.name", "v1.2", "tables.xml/"])
def test_a_new_folder_may_have_a_dot_in_its_name(folder, tmp_path):
    sqlnorm.convert(write_sql(tmp_path, TWO_TABLES), output=f"{tmp_path}/{folder}", to="parquet")
    assert names_in(tmp_path / folder) == ["dump-a.parquet", "dump-b.parquet"]


def test_pipes_json_and_quiet(tmp_path):
    piped = cli("convert", "-", "--table", "b", "-o", "-", "--quiet", stdin=TWO_TABLES.encode())
    assert (piped.stdout, piped.stderr) == (b"y\n1\n", "")
    summary = json.loads(cli("convert", PAGE, "--json", "--to", "parquet", cwd=tmp_path).stdout)
    (file,) = summary["tables"][0]["files"]
    assert (tmp_path / file["path"]).stat().st_size == file["bytes"]


def test_only_force_overwrites_and_never_a_source(tmp_path):
    (kept := tmp_path / "page.mysql.sql").write_text("mine")
    assert "--force" in cli("convert", PAGE, "-o", kept).stderr
    assert kept.read_text() == "mine"
    assert cli("convert", PAGE, "-o", kept, "--force").returncode == 0
    before = kept.read_bytes()
    assert "never overwritten" in cli("convert", kept, "-o", kept, "--force").stderr
    assert kept.read_bytes() == before


def test_check_prints_the_documented_json():
    done = cli("check", PAGE, "--json")
    (table,) = json.loads(done.stdout)["tables"]
    assert done.returncode == 3
    assert (table["name"], table["rows"], table["key"]) == ("page", 48, ["page_id"])
    assert (table["reference"], table["keys_unique"]) == ("1.25", True)
    assert ("missing-column", "page_lang") in [(f["kind"], f["subject"]) for f in table["findings"]]


def test_schema_only_does_not_read_the_rows(tmp_path):
    sql = plain_bytes(PAGE)
    broken = write_sql(tmp_path, sql[: sql.index(b"VALUES") + 99] + b"!" * 99, "wiki-page.sql")
    assert cli("check", broken).returncode == 1
    done = cli("check", broken, "--schema-only")
    assert done.returncode == 3
    assert re.search(rb"page_counter +bigint", done.stdout)


def test_schema_only_says_when_it_may_have_missed_tables(tmp_path):
    sql = "CREATE TABLE a (x int); INSERT INTO a VALUES (1); CREATE TABLE b (y int);"
    (source,) = sqlnorm.check(write_sql(tmp_path, sql, "a.sql"), schema_only=True).sources
    assert "--table NAME" in source.notes[0]
    assert sqlnorm.check(PAGE, schema_only=True).sources[0].notes == []


def test_help_loads_nothing_heavy():
    code = "import sys, sqlnorm.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "click" in loaded.stdout.split()
    assert not {"pyarrow", "numpy", "sqlglot", "duckdb", "rich"} & set(loaded.stdout.split())
