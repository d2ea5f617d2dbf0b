"""Triggers that exist before the rows. MariaDB judges which tables they leave alone."""

import re

import pytest

from tests.support import oracle
from tests.support.reading import assert_reads_as_mariadb_does, refusal
from tests.support.running import tables_in

TABLES = """
CREATE TABLE film (id int PRIMARY KEY, title varchar(9));
CREATE TABLE words (id int PRIMARY KEY, title varchar(9));
CREATE TABLE total (n int PRIMARY KEY);
CREATE TABLE note (word int, FOREIGN KEY (word) REFERENCES words (id) ON DELETE CASCADE);
INSERT INTO total VALUES (0);
INSERT INTO words VALUES (9, 'old');
INSERT INTO note VALUES (9);
DELIMITER //
"""
ROWS = "//\nDELIMITER ;\nINSERT INTO film VALUES (1, 'a'), (2, 'b');"
AFTER = "CREATE TRIGGER g AFTER INSERT ON film FOR EACH ROW "
BEFORE = "CREATE TRIGGER g BEFORE INSERT ON `film` FOR EACH ROW "
COPY = "INSERT IGNORE INTO `words` (id, title) VALUES (new.id, REPLACE(new.title, 'a', 'x'))"
COUNT = "UPDATE total AS t SET t.n = n + (SELECT count(*) FROM film)"


@pytest.mark.parametrize(
    ("programs", "changed"),
    [
        (f"{AFTER}BEGIN {COPY}; END", ["words"]),
        (AFTER + COUNT, ["total"]),
        (f"{AFTER}DELETE FROM words WHERE id > new.id", ["words", "note"]),
        (f"{BEFORE}SET @a = 1, NEW.title = 'x'", ["film"]),
        (f"CREATE PROCEDURE p() {COUNT}//{AFTER}CALL p()", ["total"]),
        (
            f"CREATE FUNCTION f() RETURNS int DETERMINISTIC BEGIN {COUNT}; RETURN 1; END//"
            f"{AFTER}SET @a = f()",
            ["total"],
        ),
        (
            f"{AFTER}{COPY}//CREATE TRIGGER h AFTER INSERT ON words FOR EACH ROW {COUNT}",
            ["words", "total"],
        ),
    ],
)
def test_the_refusal_names_the_tables_to_exclude(mariadb, programs, changed):
    sql = TABLES + programs + ROWS
    assert re.findall(r"--exclude-table (\w+)", refusal(sql)) == changed
    mariadb.restore(sql.encode())
    found = tables_in(sql, exclude_table=changed)
    assert len(found) == 4 - len(changed)
    for name, (columns, rows) in found.items():
        assert rows == oracle.portable_rows(mariadb, name, columns)


@pytest.mark.parametrize(
    "programs",
    [
        f"{AFTER}{COPY}//DROP TRIGGER g",
        f"CREATE TRIGGER g AFTER UPDATE ON film FOR EACH ROW {COPY}",
        f"{BEFORE}IF NEW.title = 'UPDATE total' THEN SIGNAL SQLSTATE '45000'; END IF",
    ],
)
def test_a_trigger_that_changes_no_row_is_no_reason_to_refuse(mariadb, programs):
    assert_reads_as_mariadb_does(mariadb, TABLES + programs + ROWS)


@pytest.mark.parametrize(
    "programs",
    [
        f"{AFTER}CALL elsewhere()",
        f"CREATE VIEW v AS SELECT * FROM total//{AFTER}UPDATE v SET n = 1",
        f"CREATE VIEW v AS SELECT * FROM total//{AFTER}INSERT INTO v VALUES (new.id)",
    ],
)
def test_a_trigger_whose_tables_are_not_known_is_refused(programs):
    assert "fires `g`, which can change rows" in refusal(TABLES + programs + ROWS)


@pytest.mark.parametrize("call", ["SELECT f()", "SET @a = 1 + `f`()"])
def test_a_call_of_a_function_that_changes_rows_is_refused(call):
    function = "CREATE FUNCTION f() RETURNS int BEGIN {}; RETURN 1; END//"
    assert "--exclude-table total." in refusal(TABLES + function.format(COUNT) + call + ROWS)
    assert len(tables_in(TABLES + function.format("SET @b = 1") + call + ROWS)) == 4
