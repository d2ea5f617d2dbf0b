"""The compiled loops take Arrow's booleans, wherever in a byte their array begins."""

import random

import pyarrow as pa

from sqlnorm.native import copy_binary
from sqlnorm.native.compare import differences
from sqlnorm.native.digest import sum_of_rows
from sqlnorm.native.encode import as_text
from sqlnorm.native.order import Keyed, join
from sqlnorm.sinks.csv import csv_rows
from sqlnorm.sinks.jsonl import jsonl_rows

THREE = pa.record_batch({"flag": [False, True, None, False]})[1:]


def random_batch(rows):
    chance = random.Random(rows)
    columns = {
        "key": [chance.random() < 0.5 for _ in range(rows)],
        "id": chance.sample(range(rows), rows),
        "flag": [chance.choice([True, False, None]) for _ in range(rows)],
    }
    return pa.record_batch(columns)[3:]


def test_sorting_and_joining():
    batch = random_batch(200)
    in_order, tie = Keyed(batch, [0, 1]).sort()
    assert tie is None
    assert in_order.equals(batch.sort_by([("key", "ascending"), ("id", "ascending")]))
    joined = join([(Keyed(batch), 5, 18), (Keyed(in_order), 1, 70)])
    assert joined.equals(pa.concat_batches([batch[5:18], in_order[1:70]]))


def test_comparing():
    old = pa.record_batch({"key": [False, False, True], "flag": [True, None, True]})[1:]
    new = pa.record_batch({"key": [False, True], "flag": [False, True]})
    old_rows, new_rows, changes = differences(old, new, ["key"], ["flag"])
    assert (old_rows.to_pylist(), new_rows.to_pylist(), changes) == ([0], [0], [1])


def test_a_boolean_hashes_as_its_number():
    assert sum_of_rows(THREE) == sum_of_rows(pa.record_batch({"flag": [1, None, 0]}))


def test_spellings():
    assert as_text(THREE["flag"]).to_pylist() == ["true", None, "false"]
    assert csv_rows(THREE).to_pybytes() == b"true\n\nfalse\n"
    assert jsonl_rows(THREE).to_pybytes() == b'{"flag":true}\n{"flag":null}\n{"flag":false}\n'
    copied = bytes.fromhex("0001 00000001 01  0001 ffffffff  0001 00000001 00")
    assert copy_binary.encode(THREE).to_pybytes() == copied
