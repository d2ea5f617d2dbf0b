"""Files that are joined must have the bytes that Arrow would have written as one."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sqlnorm.runtime.parquet_checksums import MAGIC
from sqlnorm.runtime.parquet_joining import ParquetJoiner

ROWS = pa.record_batch(
    {
        "id": range(-300, 300),
        "text": ["a" * 200, None, "b"] * 200,
        "flag": [True, False] * 300,
        "share": [0.5] * 600,
        **{f"column_{number}": [None] * 599 + [number] for number in range(16)},
    }
)


def written(groups):
    stream = pa.BufferOutputStream()
    order = [pq.SortingColumn(0)]
    with pq.ParquetWriter(
        stream, ROWS.schema, use_dictionary=["text"], sorting_columns=order
    ) as writer:
        for group in groups:
            writer.write_batch(group)
    return stream.getvalue()


@pytest.mark.parametrize("count", [0, 1, 14, 15, 200])
def test_joining_gives_the_bytes_of_one_writer(count):
    groups = [ROWS[3 * number : 3 * number + 3] for number in range(count)]
    joiner = ParquetJoiner()
    bodies = [joiner.add(written([group])) for group in groups]
    joined = b"".join([MAGIC, *bodies, joiner.ending(written([]))])
    assert joined == written(groups).to_pybytes()
