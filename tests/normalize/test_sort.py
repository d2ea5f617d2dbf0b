"""The sort, held to DuckDB's ORDER BY, in memory and spilled."""

import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlnorm
from sqlnorm.errors import DumpError
from sqlnorm.normalize.sort.spill import SpillFile
from sqlnorm.normalize.sort.spool import SortSpace, Spool
from sqlnorm.normalize.sort.ties import Refuse
from sqlnorm.runtime.workers import Workers
from tests.support.running import converted, rows_in, write_sql


def _text(rng):
    return "x" * rng.choice([0, 0, 6, 7, 14, 40]) + "".join(
        rng.choices("ab\1é", k=rng.randrange(5))
    )


KINDS = {
    "few": (pa.int8(), lambda rng: rng.randint(-2, 1)),
    "ids": (pa.uint32(), lambda rng: rng.randrange(300)),
    "far ids": (pa.int64(), lambda rng: 2**40 + rng.randrange(5000)),
    "clusters": (pa.int64(), lambda rng: rng.choice([-(2**63), 0, 2**63 - 99]) + rng.randrange(99)),
    "any unsigned": (pa.uint64(), lambda rng: rng.getrandbits(rng.choice([3, 33, 64]))),
    "doubles": (
        pa.float64(),
        lambda rng: rng.choice([0.0, 1e-300, 1e300, 1.0]) * rng.randint(-9, 9),
    ),
    "decimals": (
        pa.decimal128(38, 2),
        lambda rng: Decimal(rng.randint(-9, 9) * 10 ** rng.randrange(25)),
    ),
    "days": (pa.date32(), lambda rng: rng.randint(-500, 500)),
    "text": (pa.string(), _text),
    "bytes": (pa.binary(), lambda rng: bytes(rng.choices([0, 255], k=rng.randrange(18)))),
}


def spooled(table, key, budget, batch_rows, folder):
    workers, file = Workers(2), SpillFile(folder)
    try:
        ties = Refuse(lambda *_: DumpError("repeated"))
        spool = Spool(SortSpace(budget, file, workers), key, ties)
        for batch in table.combine_chunks().to_batches(batch_rows):
            spool.add(spool.sort(batch))
        return pa.Table.from_batches(spool.map(lambda batch: batch), table.schema), spool
    finally:
        workers.close()
        file.close()


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    kinds=st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=3),
    rows=st.sampled_from([1, 2, 50, 700, 4000]),
    order=st.sampled_from(["random", "sorted", "reversed", "by last column"]),
    budget=st.sampled_from([20_000, 200_000, 1 << 30]),
    batch_rows=st.sampled_from([37, 500, 5000]),
    seed=st.integers(0, 10**6),
)
def test_any_key_in_any_order(kinds, rows, order, budget, batch_rows, seed, tmp_path_factory):
    rng = random.Random(seed)
    keys = list(dict.fromkeys(tuple(KINDS[kind][1](rng) for kind in kinds) for _ in range(rows)))
    if order != "random":
        keys.sort(key=lambda key: key[-1] if order == "by last column" else key)
        keys = keys[::-1] if order == "reversed" else keys
    columns = {
        f"k{n}": pa.array([key[n] for key in keys], KINDS[k][0]) for n, k in enumerate(kinds)
    }
    table = pa.table(
        {"payload": [None if n % 5 == 3 else str(n) for n in range(len(keys))], **columns}
    )
    places, folder = list(range(1, len(kinds) + 1)), tmp_path_factory.getbasetemp()

    ours, spool = spooled(table, places, budget, batch_rows, folder)
    expected = duckdb.from_arrow(table).order(", ".join(columns)).to_arrow_table()
    assert ours.to_pydict() == expected.to_pydict()
    assert spool.was_in_order == (table.to_pydict() == expected.to_pydict())

    twice = pa.concat_tables([table, table.slice(rng.randrange(len(table)), 1)])
    with pytest.raises(DumpError, match="repeated"):
        spooled(twice, places, budget, batch_rows, folder)


def test_one_page_with_millions_of_links(tmp_path):
    links = duckdb.sql(
        "SELECT if(range % 500 = 0, range, 7) AS page, hash(range) AS target FROM range(2000000)"
    ).to_arrow_table()
    ours, _ = spooled(links, [0, 1], 8 << 20, 50_000, tmp_path)
    assert ours.equals(duckdb.from_arrow(links).order("page, target").to_arrow_table())


def test_text_sorts_by_its_portable_form_and_enums_by_their_text():
    dump = rb"""CREATE TABLE t (kind enum('b','a'), word varchar(9), PRIMARY KEY (kind, word));
        INSERT INTO t VALUES ('b','a'), ('a','\0'), ('a','z'), ('a','Z');"""
    assert rows_in(dump) == [["a", "Z"], ["a", "z"], ["a", "\U0010fe00"], ["b", "a"]]


def shuffled_dump(rows):
    rng = random.Random(1)
    values = ",".join(f"({n},'{_text(rng)}')" for n in rng.sample(range(rows), rows))
    return f"CREATE TABLE t (id int PRIMARY KEY, word text); INSERT INTO t VALUES {values};"


@pytest.mark.parametrize("to", ["csv", "postgres", "mysql", "parquet", "jsonl"])
def test_the_bytes_depend_on_neither_threads_nor_memory(to):
    dump = shuffled_dump(90_000)
    assert converted(dump, to, memory="600k", threads=3) == converted(dump, to, threads=1)


def test_a_key_repeated_across_spilled_runs_is_shown_and_leaves_nothing(tmp_path):
    dump = write_sql(tmp_path, shuffled_dump(20_000) + "INSERT INTO t VALUES (4711, 'again');")
    with pytest.raises(DumpError, match=r"same key, id=4711.*'again'"):
        sqlnorm.convert(dump, output=tmp_path, memory="200k")
    assert list(tmp_path.iterdir()) == [dump]
    with pytest.raises(DumpError, match="id=4711"):
        sqlnorm.check(dump, memory="200k")


def test_no_sort_keeps_the_order_and_repeated_keys():
    dump = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2),(1),(2);"
    assert rows_in(dump, sort=False) == [[2], [1], [2]]
