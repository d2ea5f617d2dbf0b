"""What is declared after the rows counts the same, however the rows fall into batches."""

import pytest

from tests.support.reading import refusal
from tests.support.running import converted

ROWS = ",".join(f"({n * 37 % 401 + 1},{n})" for n in range(400))
BUDGETS = [{"memory": memory, "threads": n} for memory in ("2k", "100k", None) for n in (1, 3)]


@pytest.mark.parametrize("budget", BUDGETS, ids=str)
@pytest.mark.parametrize(
    ("rows", "row"), [(f"(NULL,0),{ROWS}", 1), (f"{ROWS},(NULL,0)", 401)], ids=["first", "last"]
)
def test_null_in_a_late_key_is_refused(rows, row, budget):
    sql = f"CREATE TABLE t (id int, v int); INSERT INTO t VALUES {rows}; ALTER TABLE t ADD PRIMARY KEY (id);"
    assert f"in row {row} of `t`, column `id` is NULL" in refusal(sql, **budget)


@pytest.mark.parametrize(
    ("key", "late"),
    [
        (
            "",
            "ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE t MODIFY id int NOT NULL AUTO_INCREMENT;",
        ),
        ("PRIMARY KEY", "ALTER TABLE t MODIFY id int NOT NULL AUTO_INCREMENT;"),
        (
            "",
            "CREATE UNIQUE INDEX u ON t (id); ALTER TABLE t MODIFY id int NOT NULL AUTO_INCREMENT;",
        ),
    ],
)
def test_a_late_counter_goes_on_after_the_rows(key, late, mariadb, postgres):
    sql = f"CREATE TABLE t (id int NOT NULL {key}, v int); INSERT INTO t VALUES {ROWS}; {late}"
    (script,) = {converted(sql, "postgres", **budget) for budget in BUDGETS}
    postgres.psql(script)
    mariadb.restore(sql.encode())
    new_row = "INSERT INTO t (v) VALUES (0) RETURNING id"
    assert postgres.query(new_row) == mariadb.query(new_row) == [(402,)]
