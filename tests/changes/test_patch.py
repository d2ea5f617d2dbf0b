"""`apply --onto`: one spool, and nothing written from a change set that is wrong."""

import json

import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.normalize.sort.spool import Spool
from sqlnorm.sinks.parquet import ParquetWriter
from tests.support.running import converted, write_sql


def dump(ids, word):
    rows = ",".join(f"({n},'{word if n % 5 else n}','2020-01-02 03:04:05')" for n in ids)
    table = "CREATE TABLE t (id int PRIMARY KEY AUTO_INCREMENT, word varchar(9), at datetime);"
    return f"{table} INSERT INTO t VALUES {rows};" if rows else table


def change_set(folder, old, new, name="changes"):
    old, new = write_sql(folder, old, f"{name}-old.sql"), write_sql(folder, new, f"{name}-new.sql")
    sqlnorm.diff(old, new, output=folder / f"{name}.parquet")
    return old, folder / f"{name}.parquet"


@pytest.mark.parametrize("to", ["csv", "postgres", "mysql", "parquet", "jsonl"])
@pytest.mark.parametrize("last_ids", [range(500, 4000, 3), []], ids=["rows", "empty"])
def test_a_chain_is_applied_with_one_spool(last_ids, to, tmp_path, monkeypatch):
    first, second = dump(range(3000, 0, -2), "a"), dump(range(1, 2000), "b")
    last = dump(last_ids, "c\\0")
    old, one = change_set(tmp_path, first, second, "one")
    _, two = change_set(tmp_path, second, last, "two")
    expected = converted(last, to)
    spools, original = [], Spool.__init__

    def counted(spool, *arguments):
        spools.append(spool)
        original(spool, *arguments)

    monkeypatch.setattr(Spool, "__init__", counted)
    out = tmp_path / "out"
    report = sqlnorm.apply(one, two, onto=old, output=out, to=to, compress="none", memory="20k")
    assert len(spools) == 1
    assert report.tables[0].rows == len(last_ids)
    assert [path.read_bytes() for path in out.iterdir()] == [expected]


def test_a_tables_name_cannot_lead_out_of_the_folder(tmp_path):
    first, second = (dump(ids, "a").replace(" t ", " `../a b` ") for ids in ([1], [1, 2]))
    old, changes = change_set(tmp_path, first, second)
    out = tmp_path / "out"
    sqlnorm.apply(changes, onto=old, output=out, to="csv", compress="none")
    assert list(tmp_path.rglob("*.csv")) == [out / "%2E.%2Fa%20b.csv"]
    assert (out / "%2E.%2Fa%20b.csv").read_bytes() == converted(second, "csv")


def rewrite(path, change_rows=lambda rows: rows, **fields):
    """Write a change set again, with valid checksums."""
    rows = pq.read_table(path).replace_schema_metadata().combine_chunks().to_batches()[0]
    metadata = pq.read_metadata(path).metadata
    (key,) = [key for key, value in metadata.items() if b'"result"' in value]
    with path.open("wb") as file:
        writer = ParquetWriter(file, rows.schema)
        writer.write(change_rows(rows))
        writer.finish({key: json.dumps(json.loads(metadata[key]) | fields)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"result": "1:" + "0" * 32}, "does not give the table"),
        ({"change_rows": lambda rows: rows.take([0, 0])}, "repeat a key"),
    ],
)
def test_a_wrong_change_set_writes_nothing(damage, message, tmp_path, capfd):
    old, changes = change_set(tmp_path, dump([1], "a"), dump([1, 2, 3], "a"))
    rewrite(changes, **damage)
    for output in (tmp_path / "t.csv", "-"):
        with pytest.raises(sqlnorm.DumpError, match=message):
            sqlnorm.apply(changes, onto=old, output=output)
    assert not (tmp_path / "t.csv").exists()
    assert capfd.readouterr().out == ""


def test_a_base_with_other_columns_is_refused(tmp_path):
    _, changes = change_set(tmp_path, dump([1], "a"), dump([2], "a"))
    other = write_sql(tmp_path, "CREATE TABLE t (id text); INSERT INTO t VALUES ('x');")
    with pytest.raises(sqlnorm.DumpError, match="starts from"):
        sqlnorm.apply(changes, onto=other, output=tmp_path / "t.csv")
