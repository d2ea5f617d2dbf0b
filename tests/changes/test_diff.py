"""What `diff` finds and writes, and rebuilding a file from a change set."""

import json

import pytest

import sqlnorm
from harness.paths import FIXTURES, ROOT
from sqlnorm.changes.stored_header import METADATA_KEY, header_from_json, header_to_json
from sqlnorm.sources.own.parquet import metadata_of
from tests.support.notes import notes
from tests.support.running import cli, converted, write_sql
from tests.support.samples import EVERY_TYPE

TABLE = "CREATE TABLE t (id int PRIMARY KEY, word varchar(9), raw blob, seen int);"
OLD = (
    TABLE
    + "INSERT INTO t VALUES (1,'a','',1), (2,NULL,0x00,1), (3,'c',NULL,1), (4,'d',0xff,1), (6,'A','',1);"
)
NEW = (
    TABLE
    + "INSERT INTO t VALUES (5,'e','',2), (2,'',0x00,2), (3,'c','',2), (4,'d',0xff,2), (6,'A','',1);"
)


@pytest.fixture
def pair(tmp_path):
    return write_sql(tmp_path, OLD, "old.sql"), write_sql(tmp_path, NEW, "new.sql")


def test_counts_and_csv(pair):
    done = cli("diff", *pair, "-o", "-")
    assert done.stdout == (
        b"op,id,word,raw,seen\ndelete,1,,,\n"
        b'update,2,"",\\x00,2\nupdate,3,c,\\x,2\nupdate,4,d,\\xff,2\ninsert,5,e,\\x,2\n'
    )
    assert "1 inserted, 3 updated, 1 deleted" in done.stderr
    summary = json.loads(cli("diff", *pair, "--json").stdout)
    assert summary["column_changes"] == {"seen": 3, "word": 1, "raw": 1}


def test_a_report_has_old_values_hides_noise_and_is_not_applied(pair, tmp_path):
    assert cli("diff", *pair, "-o", "-", "--old-values", "--ignore-columns", "seen,raw").stdout == (
        b"op,id,word,raw,seen,old_word,old_raw,old_seen\ndelete,1,,,,a,\\x,1\n"
        b'update,2,"",\\x00,2,,\\x00,1\ninsert,5,e,\\x,2,,,\n'
    )
    sqlnorm.diff(*pair, output=tmp_path / "report.parquet", ignore_columns="seen")
    with pytest.raises(sqlnorm.DumpError, match="is a report"):
        sqlnorm.apply(tmp_path / "report.parquet", onto=pair[0], output=tmp_path / "x.csv")


def test_a_column_called_op_keeps_its_name(tmp_path):
    dump = write_sql(tmp_path, notes("a", columns="id int PRIMARY KEY, op text"))
    assert cli("diff", dump, dump, "-o", "-").stdout == b"_op,id,op\n"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            "id int PRIMARY KEY, text text",
            "only the old table has `body`; only the new table has `text`.*in full",
        ),
        ("id bigint PRIMARY KEY, body text", "`id` was int and is bigint"),
        ("id int, body varchar(9) PRIMARY KEY", r"key was \(id\) and is \(body\)"),
        ("id int, body text", "it has no key"),
    ],
)
def test_other_differences_are_named(columns, message, tmp_path):
    old, new = (
        write_sql(tmp_path, notes("a")),
        write_sql(tmp_path, notes("a", columns=columns), "new.sql"),
    )
    with pytest.raises(sqlnorm.DumpError, match=message):
        sqlnorm.diff(old, new)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ("id bigint PRIMARY KEY, b int", []),
        ("id int PRIMARY KEY, b int", ["columns"]),
        ("id int NOT NULL, n int PRIMARY KEY", ["key"]),
    ],
)
def test_only_options_that_would_help_are_suggested(columns, options, tmp_path):
    old = write_sql(tmp_path, "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL);")
    new = write_sql(tmp_path, f"CREATE TABLE t ({columns});", "new.sql")
    with pytest.raises(sqlnorm.DumpError, match="have different definitions") as raised:
        sqlnorm.diff(old, new)
    assert list(raised.value.advice) == options


def test_unrelated_tables_are_not_compared(tmp_path):
    old = write_sql(tmp_path, "CREATE TABLE t (id int PRIMARY KEY);")
    new = write_sql(tmp_path, "CREATE TABLE u (n int PRIMARY KEY);", "new.sql")
    with pytest.raises(
        sqlnorm.DumpError, match=r"no column in common\. Pass two dumps of the same"
    ):
        sqlnorm.diff(old, new)


def test_a_chosen_key_must_be_one(pair):
    with pytest.raises(sqlnorm.DumpError, match="`word` is NULL"):
        sqlnorm.diff(*pair, key="word")
    with pytest.raises(sqlnorm.DumpError, match="same key"):
        sqlnorm.diff(*pair, key="seen")


def test_real_pagelinks_changed_key_and_compare_on_what_they_share(shared, mariadb, second_mariadb):
    dumps = [
        shared / f"corpus/wikimedia/chwiki-2024{day}-pagelinks.sql.gz" for day in ("0120", "0501")
    ]
    with pytest.raises(
        sqlnorm.DumpError,
        match=r"key was \(pl_from, pl_namespace, pl_title\) and is \(pl_from, pl_target_id\)",
    ):
        sqlnorm.diff(*dumps)
    shared_columns = "pl_from,pl_namespace,pl_title"
    report = sqlnorm.diff(*dumps, columns=shared_columns, key=shared_columns)
    mariadb.restore(dumps[0])
    second_mariadb.restore(dumps[1])
    old, new = (
        set(db.query(f"SELECT {shared_columns} FROM pagelinks")) for db in (mariadb, second_mariadb)
    )
    assert (report.inserted, report.updated, report.deleted) == (len(new - old), 0, len(old - new))


# With times as mysqldump spells them.
DUMPED = EVERY_TYPE.replace(b"00:00:00'", b"00:00:00.000000'").replace(
    b"100:00:00.000000", b"100:00:00.000"
)
CHANGED = DUMPED.replace(b"(7,127,NULL", b"(99,126,5").replace(b"10000.01", b"10000.02")


@pytest.mark.parametrize("to", ["csv", "postgres", "mysql", "parquet", "jsonl"])
@pytest.mark.parametrize("old_format", ["dump", "parquet", "csv"])
def test_onto_gives_the_bytes_of_converting_the_new_dump(old_format, to, tmp_path):
    old, new = (
        write_sql(tmp_path, EVERY_TYPE, "things.sql"),
        write_sql(tmp_path, CHANGED, "new.sql"),
    )
    sqlnorm.diff(old, new, output=tmp_path / "changes.parquet", old_values=True)
    if old_format != "dump":
        old = sqlnorm.convert(old, output=tmp_path / "old", to=old_format).tables[0].files[0].path
    sqlnorm.apply(
        tmp_path / "changes.parquet", onto=old, output=tmp_path / "out", to=to, compress="none"
    )
    (rebuilt,) = (tmp_path / "out").iterdir()
    assert rebuilt.read_bytes() == converted(CHANGED, to)


def test_a_change_set_is_the_same_from_dumps_and_from_parquet(pair, tmp_path):
    copies = [
        sqlnorm.convert(dump, output=tmp_path, to="parquet").tables[0].files[0].path
        for dump in pair
    ]
    assert cli("diff", *copies, "-o", "-").stdout == cli("diff", *pair, "-o", "-").stdout
    sqlnorm.diff(*copies, output=tmp_path / "changes.parquet")
    assert (
        sqlnorm.apply(tmp_path / "changes.parquet", onto=pair[0], output=tmp_path / "t.csv")
        .tables[0]
        .rows
        == 5
    )


def test_onto_another_base_writes_nothing(pair, tmp_path):
    sqlnorm.diff(*pair, output=tmp_path / "changes.parquet")
    other = write_sql(tmp_path, OLD.replace("(6,'A'", "(6,'a'"), "other.sql")
    for base, message in [(other, "not the content"), (pair[1], "already")]:
        with pytest.raises(sqlnorm.DumpError, match=message):
            sqlnorm.apply(tmp_path / "changes.parquet", onto=base, output=tmp_path / "t.csv")
    assert not (tmp_path / "t.csv").exists()


def test_a_dump_with_a_dead_column_compares_with_its_parquet_file(tmp_path):
    dump, parquet = FIXTURES / "examplewiki-20150601-page.sql.gz", tmp_path / "page.parquet"
    sqlnorm.convert(dump, output=parquet)
    report = sqlnorm.diff(parquet, dump)
    assert report.rows and (report.inserted, report.updated, report.deleted) == (0, 0, 0)


def test_a_change_set_is_known_by_its_content(pair, tmp_path):
    changes, script, new = (tmp_path / name for name in ("a.parquet", "a.pg.sql", "t.csv"))
    sqlnorm.diff(*pair, output=changes)
    sqlnorm.apply(changes.rename(tmp_path / "download"), onto=pair[0], output=new)
    assert new.read_bytes() == converted(NEW, "csv")
    sqlnorm.diff(*pair, output=script)
    with pytest.raises(sqlnorm.UsageError, match="run it with the database's client"):
        sqlnorm.apply(script, into=tmp_path / "a.duckdb")


def test_a_header_is_stored_as_it_always_was():
    text = metadata_of(ROOT / "tests/stored/changes-2.parquet")[METADATA_KEY]
    assert header_to_json(header_from_json(text, "the sample")).encode() == text
