"""How `query` keeps within --memory."""

import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.querying import results
from sqlnorm.runtime import machine
from tests.support.notes import notes
from tests.support.running import write_sql


@pytest.fixture
def dump(tmp_path):
    return write_sql(tmp_path, notes("a"))


@pytest.mark.parametrize(
    ("options", "limit", "threads"),
    [
        ({"threads": 3}, "1.0 GiB", 3),
        ({"threads": 16, "memory": "256M"}, "256.0 MiB", 2),
        ({"threads": 16, "memory": "4GiB"}, "4.0 GiB", 16),
    ],
)
def test_the_budget_reaches_duckdb(options, limit, threads, dump, monkeypatch):
    monkeypatch.setattr(machine, "default_memory", lambda: 1 << 30)
    sql = "SELECT current_setting('memory_limit') AS memory, current_setting('threads') AS threads"
    answer = sqlnorm.query(sql, dump, **options)
    assert answer.table.to_pylist() == [{"memory": limit, "threads": threads}]


@pytest.mark.parametrize("output", [None, "out.csv"])
def test_a_query_that_runs_out_of_memory_names_our_option(output, dump, tmp_path):
    sql = "SET memory_limit = '4MB'; SELECT len(list(range)) FROM range(10000000)"
    with pytest.raises(sqlnorm.QueryError, match=r"^Out of Memory.* Pass a larger --memory\.$"):
        sqlnorm.query(sql, dump, output=output and tmp_path / output)


def test_long_rows_are_fetched_a_few_at_a_time(tmp_path, monkeypatch):
    rows = ["a" * (1 << 20)] * 80
    dump = write_sql(tmp_path, notes(*rows, columns="id int PRIMARY KEY, body longtext"))
    sizes, fetched = [], results._fetched

    def measuring(reader):
        for batch in fetched(reader):
            sizes.append(batch.num_rows)
            yield batch

    monkeypatch.setattr(results, "_fetched", measuring)
    sqlnorm.query("FROM notes", dump, output=tmp_path / "out.parquet")
    assert sizes == [8] * 10  # Sixteen would be just over 16 MiB.
    written = pq.read_metadata(tmp_path / "out.parquet")
    assert [written.row_group(n).num_rows for n in range(written.num_row_groups)] == [32, 32, 16]
