"""One JSON object a line."""

import json

import pyarrow as pa

from sqlnorm.native.encode import Dialect
from sqlnorm.normalize.table import Chunk
from sqlnorm.sinks.base import Sink, separated

_JSON = Dialect(
    null=b"null",
    escapes={bytes([byte]): json.dumps(chr(byte))[1:-1].encode() for byte in [*range(32), *b'"\\']},
    hex_prefix=rb"\\x",
    quote=b'"',
    quote_all=True,
    quote_decimals=True,  # Most readers would round a number to a double.
)


def jsonl_rows(batch: pa.RecordBatch) -> pa.Buffer:
    starts = separated(batch.num_columns, b",", first=b"{")
    keys = [json.dumps(name, ensure_ascii=False).encode() + b":" for name in batch.schema.names]
    return _JSON.encode(batch, [a + b for a, b in zip(starts, keys, strict=True)], b"}\n")


class JsonlSink(Sink):
    def encode(self, chunk: Chunk) -> pa.Buffer:
        return jsonl_rows(chunk.printable)
