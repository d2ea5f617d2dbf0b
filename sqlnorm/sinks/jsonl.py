"""JSON Lines: one object for each row."""

import json

import pyarrow as pa

from sqlnorm.dialects.common import separators
from sqlnorm.native.encode import RowEncoder
from sqlnorm.sinks.base import RowWriter

_JSON = RowEncoder(
    null=b"null",
    escapes={bytes([byte]): json.dumps(chr(byte))[1:-1].encode() for byte in [*range(32), *b'"\\']},
    hex_prefix=rb"\\x",
    quote=b'"',
    quote_all=True,
    quote_decimals=True,  # Most readers would round a number to a double.
)


def jsonl_rows(batch: pa.RecordBatch) -> pa.Buffer:
    """Portable rows as lines of JSON."""
    starts = separators(batch.num_columns, b",", first=b"{")
    keys = [json.dumps(name, ensure_ascii=False).encode() + b":" for name in batch.schema.names]
    prefixes = [start + key for start, key in zip(starts, keys, strict=True)]
    return _JSON.encode(batch, prefixes, b"}\n")


class JsonlWriter(RowWriter):
    """Writes each row as an object whose keys are the column names."""

    takes_json = True

    def encode(self, batch: pa.RecordBatch) -> pa.Buffer:
        return jsonl_rows(batch)
