"""All that an output lacks is named, and --left-out writes it as SQL."""

import json
import stat

import pytest
from click.testing import CliRunner

import sqlnorm
from sqlnorm.cli.group import sqlnorm_command
from sqlnorm.errors import DumpError, OutputError, UsageError
from tests.support.running import write_sql

PROGRAMS = """
CREATE SEQUENCE ticket START WITH 40 NOCACHE;
CREATE TABLE part (id int PRIMARY KEY, size int) PARTITION BY HASH (id) PARTITIONS 3;
INSERT INTO part VALUES (1, nextval(ticket));
CREATE VIEW big AS SELECT id FROM part WHERE size > 9;
CREATE FUNCTION twice (n int) RETURNS int DETERMINISTIC RETURN 2 * n;
CREATE EVENT tidy ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM part WHERE size = 0;
DELIMITER //
CREATE PROCEDURE greet () BEGIN SELECT 'a;;b'; SELECT 'é'; END //
CREATE TRIGGER grow BEFORE UPDATE ON part FOR EACH ROW BEGIN SET NEW.size = twice(NEW.size); END //
"""
NAMED = {
    ("partitioning", None, "part"),
    ("sequence", "ticket", None),
    ("view", "big", None),
    ("function", "twice", None),
    ("event", "tidy", None),
    ("procedure", "greet", None),
    ("trigger", "grow", "part"),
}
RULES = """
CREATE TABLE t (id int PRIMARY KEY, a text COMMENT 'it''s', b int DEFAULT (id + 1),
    CONSTRAINT low CHECK (id < 9), FULLTEXT KEY words (a));
INSERT INTO t VALUES (1, 'x', 2);
CREATE VIEW v AS SELECT 1;
"""


def names(report):
    return {(item.kind, item.name, item.table) for item in report.left_out}


@pytest.mark.parametrize("is_live", [False, True])
def test_the_file_restores_what_a_load_leaves_out(is_live, mariadb, second_mariadb, tmp_path):
    mariadb.restore(PROGRAMS.encode())
    dump = write_sql(tmp_path, mariadb.dump("--routines", "--events"))
    file = tmp_path / "rest.sql"
    report = sqlnorm.load(mariadb.url if is_live else dump, into=second_mariadb.url, left_out=file)
    assert names(report) == NAMED
    second_mariadb.restore(file.read_bytes().replace(f"`{mariadb.name}`.".encode(), b""))
    second_mariadb.query("UPDATE part SET size = 7")
    assert second_mariadb.query("SELECT id, size FROM big JOIN part USING (id)") == [(1, 14)]
    assert second_mariadb.query("SELECT nextval(ticket)") == [(41,)]
    assert "PARTITIONS 3" in second_mariadb.query("SHOW CREATE TABLE part")[0][1]
    assert "'a;;b'; SELECT 'é'" in second_mariadb.query("SHOW CREATE PROCEDURE greet")[0][2]


def test_a_load_that_skips_its_tables_writes_the_same_file(tmp_path):
    dump, into = write_sql(tmp_path, RULES), tmp_path / "a.duckdb"
    first = sqlnorm.load(dump, into=into, left_out=tmp_path / "1.sql")
    assert names(first) == {
        ("check", "low", "t"),
        ("comment", "a", "t"),
        ("default expression", "b", "t"),
        ("FULLTEXT index", "words", "t"),
        ("view", "v", None),
    }
    assert sqlnorm.load(dump, into=into, left_out=tmp_path / "2.sql").skipped == ["t"]
    assert (tmp_path / "1.sql").read_text() == (tmp_path / "2.sql").read_text()


def test_files_of_rows_get_one_note(tmp_path):
    report = sqlnorm.convert(write_sql(tmp_path, RULES), output=tmp_path, to=["csv", "parquet"])
    assert names(report) == {("view", "v", None)}
    assert report.tables[0].notes == [
        "CSV and Parquet files do not enforce rules such as checks or foreign keys"
    ]


def test_a_dropped_view_and_the_accounts_are_not_in_the_file(tmp_path):
    sql = f"CREATE USER ann IDENTIFIED BY PASSWORD '*{'A' * 40}'; {RULES} DROP VIEW v;"
    sqlnorm.convert(write_sql(tmp_path, sql), output=tmp_path, to="csv", left_out=tmp_path / "r")
    assert "CREATE" not in (tmp_path / "r").read_text()


def test_each_statement_goes_to_its_own_database(mariadb, second_mariadb, tmp_path):
    sql = f"""USE {mariadb.name}; {RULES} USE {second_mariadb.name}; CREATE VIEW w AS SELECT 1 x;"""
    sqlnorm.convert(write_sql(tmp_path, sql), output=tmp_path, to="csv", left_out=tmp_path / "r")
    mariadb.restore(tmp_path / "r")
    assert [each.query("SHOW TABLES") for each in (mariadb, second_mariadb)] == [[("v",)], [("w",)]]


def test_a_name_stays_in_its_comment(mariadb, tmp_path):
    sql = f"{RULES} CREATE VIEW `a\nDROP TABLE kept;\rz` AS SELECT 1 x;"
    sqlnorm.convert(write_sql(tmp_path, sql), output=tmp_path, to="csv", left_out=tmp_path / "r")
    mariadb.query("CREATE TABLE kept (a int)")
    mariadb.restore(tmp_path / "r")
    assert sorted(mariadb.query("SHOW TABLES")) == [("a\nDROP TABLE kept;\rz",), ("kept",), ("v",)]


def test_the_file_destroys_nothing_and_is_as_private_as_its_source(tmp_path):
    dump, file, into = write_sql(tmp_path, RULES), tmp_path / "r.sql", tmp_path / "a.duckdb"
    dump.chmod(0o600)
    with pytest.raises(OutputError, match="is a source"):
        sqlnorm.load(dump, into=into, left_out=dump, force=True)
    with pytest.raises(UsageError, match="a file of its own"):
        sqlnorm.load(dump, into=into, left_out=into, force=True)
    file.write_text("mine")
    with pytest.raises(OutputError, match="exists"):
        sqlnorm.load(dump, into=into, left_out=file)
    cut = tmp_path / "cut.sql"
    cut.write_text(RULES + "INSERT INTO t VALUES (2, 'y")
    with pytest.raises(DumpError):
        sqlnorm.convert(cut, output=tmp_path / "out", left_out=file, force=True)
    assert file.read_text() == "mine"
    assert not list(tmp_path.glob("*.tmp"))
    sqlnorm.load(dump, into=into, left_out=file, force=True)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_the_summary_is_brief_and_json_is_whole(tmp_path):
    views = "".join(f"CREATE VIEW w{number} AS SELECT 1;" for number in range(300))
    dump = str(write_sql(tmp_path, RULES + views))
    summary = CliRunner().invoke(sqlnorm_command, ["check", dump]).output
    assert "left out 301 views (v, w0, w1, w2 and 297 more), because sqlnorm carries" in summary
    report = json.loads(CliRunner().invoke(sqlnorm_command, ["check", dump, "--json"]).output)
    assert len(report["sources"][0]["left_out"]) == 301


def test_rare_reasons_share_the_last_line_of_the_summary(tmp_path):
    checks = ", ".join(f"CONSTRAINT c{n} CHECK (f{min(n, 6)}(a))" for n in range(8))
    dump = str(write_sql(tmp_path, f"CREATE TABLE t (a int, {checks});"))
    arguments = ["convert", dump, "-o", str(tmp_path / "t.pg.sql")]
    lines = CliRunner().invoke(sqlnorm_command, arguments).output.splitlines()
    first, *others, last = [line for line in lines if "left out" in line]
    assert "2 checks (t.c6, t.c7), because it calls f6()" in first
    assert len(others) == 3
    assert last.endswith("3 checks (t.c3, t.c4, t.c5), for other reasons")
