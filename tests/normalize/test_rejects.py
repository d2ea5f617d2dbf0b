"""--bad-dates null and --rejects: ways on from rows that would stop a run."""

import json
import random

import pytest

import sqlnorm
from harness.paths import ROOT
from sqlnorm.errors import BadValue
from sqlnorm.model.bad_rows import all_refused
from tests.support.running import checked, cli, converted, rows_in, write_sql

DATES = """CREATE TABLE t (id int PRIMARY KEY, day date NOT NULL);
INSERT INTO t VALUES (1,'2021-02-30'),(2,'2021-02-03'),(3,'0000-00-00'),(4,'1990-00-00');"""

MIXED = rb"""SET NAMES utf8mb4;
CREATE TABLE things (
  id int PRIMARY KEY, size tinyint NOT NULL, kind enum('a','b'), seen datetime, data blob
);
INSERT INTO things VALUES (1,1,'a',NULL,'first'), (2,300,'a',NULL,'it\'s, (so)'),
  (3,1,'c','2021-02-30 00:00:00',0xff00), (1,2,'b','0000-00-00 00:00:00','second\n'),
  (NULL,1,'a',NULL,NULL), (2,2,'b',NULL,NULL);
INSERT INTO things (size, id) VALUES (RAND(), 7), (8, 8);
"""


def run(sql, folder, **options):
    """The rows of the only table, and the lines of the rejects file after its header."""
    file = folder / "rejects.jsonl"
    rows = rows_in(sql, rejects=file, force=True, **options)
    return rows, lines_of(file)


def lines_of(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()[1:]]


def test_an_impossible_date_is_refused_with_the_ways_on():
    with pytest.raises(sqlnorm.DumpError, match=r"row 1 .*--text day.*--bad-dates null.*--rejects"):
        rows_in(DATES)


def test_impossible_dates_become_null_and_are_counted():
    assert rows_in(DATES, bad_dates="null") == [[1, None], [2, "2021-02-03"], [3, None], [4, None]]
    assert rows_in(DATES, bad_dates="null", where="day IS NOT NULL") == [[2, "2021-02-03"]]
    assert checked(DATES, bad_dates="null").notes == [
        "`day`: 1 zero or empty date became NULL",
        "`day`: 2 impossible dates became NULL",
    ]
    assert b"'2021-02-30'" in converted(DATES, "mysql", bad_dates="null")


def test_diff_and_apply_take_impossible_dates_as_null(tmp_path):
    old = write_sql(tmp_path, DATES)
    new = write_sql(tmp_path, DATES.replace("1990-00-00", "1990-01-01"), "new.sql")
    changes, result = tmp_path / "changes.parquet", tmp_path / "t.parquet"
    assert sqlnorm.diff(old, new, output=changes, bad_dates="null").updated == 1
    sqlnorm.apply(changes, onto=old, output=result, bad_dates="null")
    assert rows_in(result) == rows_in(new, bad_dates="null")


def test_an_impossible_date_in_a_key_does_not_become_null():
    dump = "CREATE TABLE t (day date PRIMARY KEY); INSERT INTO t VALUES ('2021-02-30');"
    with pytest.raises(sqlnorm.DumpError, match="would become NULL, and it is in the key"):
        rows_in(dump, bad_dates="null")


def test_parquet_knows_that_it_lost_a_date(tmp_path):
    dump = "CREATE TABLE t (day date); INSERT INTO t VALUES ('2021-02-30');"
    sqlnorm.convert(write_sql(tmp_path, dump), output=tmp_path / "t.parquet", bad_dates="null")
    with pytest.raises(sqlnorm.DumpError, match="cannot get its exact value back"):
        converted(tmp_path / "t.parquet", "mysql")


def test_the_file_is_as_stored_and_the_summary_counts_it(tmp_path):
    write_sql(tmp_path, MIXED).chmod(0o600)
    done = cli("convert", "dump.sql", "-o", "t.csv", "--rejects", "rejects.jsonl", cwd=tmp_path)
    assert "rejected 5 rows" in done.stderr
    file = tmp_path / "rejects.jsonl"
    assert file.read_bytes() == (ROOT / "tests/stored/rejects-1.jsonl").read_bytes()
    assert file.stat().st_mode & 0o777 == 0o600
    assert [line[:3] for line in (tmp_path / "t.csv").read_text().split()[1:]] == [
        "1,1",
        "2,2",
        "8,8",
    ]


@pytest.mark.parametrize("late_key", [False, True])
@pytest.mark.parametrize("memory", ["100k", "1G"])
def test_the_first_good_row_of_each_key_stays(late_key, memory, tmp_path):
    rng = random.Random(3)
    faults = ["", "", "", "size", "day", "id"]
    rows = [(rng.randrange(200), number, rng.choice(faults)) for number in range(1, 401)]
    values = ",".join(
        f"({'NULL' if fault == 'id' else key},{number},{999 if fault == 'size' else 1},"
        f"'2021-02-{30 if fault == 'day' else 10}','{'x' * 400}')"
        for key, number, fault in rows
    )
    dump = f"""CREATE TABLE t (id int {"" if late_key else "PRIMARY KEY"}, n int, size tinyint,
        day date, padding text);
        INSERT INTO t VALUES {values}; {"ALTER TABLE t ADD PRIMARY KEY (id);" if late_key else ""}"""
    first, rejected = {}, []
    for key, number, fault in rows:
        if fault or first.setdefault(key, number) != number:
            rejected.append((number, fault or None))
    kept, lines = run(dump, tmp_path, memory=memory, columns="id,n,day")
    assert [row[:2] for row in kept] == [[key, first[key]] for key in sorted(first)]
    assert [(line["row"], line["column"]) for line in lines] == rejected
    assert all(line["values"]["n"] == line["row"] for line in lines if "sql" not in line)


def test_text_and_times_that_cannot_be_converted_are_kept_as_written(tmp_path):
    dump = b"""SET NAMES sjis; SET time_zone = 'Europe/Paris';
        CREATE TABLE t (id int PRIMARY KEY, word text, seen timestamp NULL, twice int AS (id * 2));
        INSERT INTO t (id, word, seen) VALUES (1,'\x83\x5c',NULL), ('x','\x83\x5c',NULL),
        (3,'\xff',NULL), (4,'d','2021-03-28 02:30:00'), (5,'e',NULL);"""
    kept, lines = run(dump, tmp_path)
    assert kept == [[1, "ソ", None], [5, "e", None]]
    assert [(line["row"], line["column"]) for line in lines] == [
        (2, "id"),
        (3, "word"),
        (4, "seen"),
    ]
    assert lines[0]["sql"] == {"hex": b"('x','\x83\x5c',NULL)".hex()}
    assert (lines[1]["values"]["word"], lines[1]["charset"]) == ({"hex": "ff"}, "sjis")
    assert lines[2]["time_zone"] == "Europe/Paris"


def test_a_row_that_where_leaves_out_is_not_rejected(tmp_path):
    assert [line["row"] for line in run(DATES, tmp_path, where="id > 1")[1]] == [4]
    kept, lines = run(DATES, tmp_path, where="day IS NOT NULL", columns="id")
    assert (kept, [line["row"] for line in lines]) == ([[2]], [1, 4])


def test_a_zero_date_in_a_key_that_comes_late_is_rejected_without_a_sort(tmp_path):
    dump = DATES.replace("PRIMARY KEY", "") + "ALTER TABLE t ADD PRIMARY KEY (day);"
    kept, lines = run(dump, tmp_path, sort=False, bad_dates="null")
    assert (kept, [line["row"] for line in lines]) == ([[2, "2021-02-03"]], [1, 3, 4])


def test_our_own_files_have_their_rejects_in_the_portable_form(tmp_path):
    dump = """CREATE TABLE t (id int PRIMARY KEY, seen timestamp, price decimal(5,2));
        INSERT INTO t VALUES (1,'2021-01-01 00:00:00',1), (1,'2021-01-02 03:04:05',2.5);"""
    sqlnorm.convert(write_sql(tmp_path, dump), output=tmp_path / "t.parquet", sort=False)
    _, (line,) = run(tmp_path / "t.parquet", tmp_path)
    assert line["values"] == {"id": 1, "seen": "2021-01-02T03:04:05Z", "price": "2.50"}


def test_a_table_may_lose_all_its_rows(tmp_path):
    dump = "CREATE TABLE t (id tinyint PRIMARY KEY, word text); INSERT INTO t VALUES (999,'a');"
    kept, lines = run(dump, tmp_path)
    assert (kept, len(lines)) == ([], 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("(1,'a','b", "incomplete"),
        ("(999,'it's'),(2,'it's')", "not well-formed"),
        ("(1 2,'a')", "not well-formed"),
        ("(999,'a", "incomplete"),
        ("(1,'a'); REPLACE INTO t VALUES (1,'b')", "a server keeps the later one"),
    ],
)
def test_what_is_still_an_error_leaves_no_file(rows, message, tmp_path):
    dump = f"CREATE TABLE t (id tinyint PRIMARY KEY, word text); INSERT INTO t VALUES {rows};"
    with pytest.raises(sqlnorm.DumpError, match=message):
        run(dump, tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_unknown_time_zone_is_not_the_fault_of_a_row(tmp_path):
    dump = """SET time_zone = 'Mars/Olympus'; CREATE TABLE t (id tinyint, seen timestamp NULL);
        INSERT INTO t VALUES (999,'2021-01-01 00:00:00');"""
    with pytest.raises(sqlnorm.DumpError, match="`seen` is in the unknown time zone"):
        run(dump, tmp_path)


def test_the_file_overwrites_nothing_by_accident(tmp_path):
    dump, file = write_sql(tmp_path, DATES), write_sql(tmp_path, "mine", "rejects.jsonl")
    with pytest.raises(sqlnorm.OutputError, match="--force"):
        sqlnorm.check(dump, rejects=file)
    with pytest.raises(sqlnorm.OutputError, match="is a source"):
        sqlnorm.check(dump, rejects=dump, force=True)
    with pytest.raises(sqlnorm.UsageError, match="a file of its own"):
        sqlnorm.load(dump, into=tmp_path / "a.duckdb", rejects=tmp_path / "a.duckdb", force=True)
    assert file.read_text() == "mine"
    report = sqlnorm.check(dump, rejects=file, force=True)
    assert (report.tables[0].rows, report.tables[0].rejected, report.has_drift) == (2, 2, True)


def test_finding_many_bad_rows_does_not_take_quadratic_work():
    sizes = []

    def convert(rows):
        sizes.append(rows.stop - rows.start)
        raise BadValue(0, "c", "is bad.")

    assert len(all_refused(4096, convert)) == len(sizes) == 4096
    assert sum(sizes) <= 4096 * 12


def test_a_load_with_rejects_never_passes_for_one_without(postgres, tmp_path):
    file = tmp_path / "rejects.jsonl"
    dump = write_sql(tmp_path, DATES + "CREATE TABLE good (id int); INSERT INTO good VALUES (1);")
    other = write_sql(tmp_path, MIXED, "other.sql")
    sqlnorm.load(dump, other, into=postgres.url, rejects=file)
    assert postgres.query("SELECT id FROM t ORDER BY id") == [(2,), (3,)]
    assert [line["table"] for line in lines_of(file)] == ["t"] * 2 + ["things"] * 5
    written = file.read_bytes()

    again = sqlnorm.load(dump, other, into=postgres.url, rejects=file, force=True)
    assert sorted(again.skipped) == ["good", "t", "things"]
    assert file.read_bytes() == written
    with pytest.raises(sqlnorm.DatabaseError, match="`t`"):
        sqlnorm.load(dump, into=postgres.url)
    assert sqlnorm.load(dump, into=postgres.url, table="good").skipped == ["good"]


def test_a_load_that_fails_later_keeps_the_rejects_of_its_finished_tables(tmp_path):
    file = tmp_path / "rejects.jsonl"
    late = write_sql(tmp_path, "CREATE TABLE u (id int); INSERT INTO u VALUES (1),(", "late.sql")
    with pytest.raises(sqlnorm.IncompleteDump):
        sqlnorm.load(write_sql(tmp_path, DATES), late, into=tmp_path / "a.duckdb", rejects=file)
    assert len(lines_of(file)) == 2


def test_a_row_of_the_wrong_length_is_rejected(tmp_path):
    dump = """CREATE TABLE t (id tinyint PRIMARY KEY, word text);
        INSERT INTO t VALUES (1),(2,'b'),(3,'c',')'),(999,'d','e'),(5,'f');"""
    kept, lines = run(dump, tmp_path)
    assert kept == [[2, "b"], [5, "f"]]
    assert [(line["row"], line["cause"], line["sql"]) for line in lines] == [
        (1, "wrong-length", "(1)"),
        (3, "wrong-length", "(3,'c',')')"),
        (4, "bad-value", "(999,'d','e')"),
    ]


@pytest.mark.parametrize("memory", ["100k", "1G"])
def test_a_repeat_in_any_unique_index_is_rejected(mariadb, second_mariadb, memory, tmp_path):
    rng = random.Random(5)
    mails = ["NULL", *(f"'{letter}{number}'" for letter in "aAb" for number in range(60))]
    rows = ",".join(f"({id_},{rng.choice(mails)},'{'x' * 400}')" for id_ in range(400, 0, -1))
    dump = f"""CREATE TABLE t (id int PRIMARY KEY, mail varchar(9), padding text, UNIQUE (mail));
        INSERT INTO t VALUES {rows};"""
    second_mariadb.restore(dump.replace("INSERT", "INSERT IGNORE").encode())
    expected = second_mariadb.query("SELECT id, mail FROM t ORDER BY id")
    file = tmp_path / "rejects.jsonl"
    sqlnorm.load(write_sql(tmp_path, dump), into=mariadb.url, rejects=file, memory=memory)
    assert mariadb.query("SELECT id, mail FROM t ORDER BY id") == expected
    rejected = [line["values"]["id"] for line in lines_of(file)]
    assert sorted([*rejected, *(id_ for id_, _ in expected)]) == list(range(1, 401))
    assert "unique index `mail`" in lines_of(file)[0]["problem"]
