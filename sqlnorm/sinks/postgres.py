"""A script for psql: one transaction, which stops at the first error."""

import re

import pyarrow as pa

from sqlnorm.native.encode import Dialect
from sqlnorm.normalize.table import Chunk
from sqlnorm.sinks import postgres_sequences
from sqlnorm.sinks.base import Sink, separated
from sqlnorm.sinks.postgres_ddl import PostgresTable, quote_name

_COPY_TEXT = Dialect(
    null=rb"\N",
    escapes={b"\\": rb"\\", b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r"},
    hex_prefix=rb"\\x",
    quote_all=True,
)
_CREATE = re.compile(r"\ACREATE \w+ ")
OPENING = """\
-- Written by sqlnorm. Run it with psql.
\\set ON_ERROR_STOP on
SET client_encoding = 'UTF8';
BEGIN;
SET LOCAL statement_timeout = 0;
SET LOCAL IntervalStyle = postgres;

"""


def copy_rows(batch: pa.RecordBatch) -> pa.Buffer:
    return _COPY_TEXT.encode(batch, separated(batch.num_columns, b"\t"), b"\n")


class PostgresSink(Sink):
    def begin(self) -> None:
        self._ddl = ddl = PostgresTable(self.table, self.options.indexes)
        self._name = name = quote_name(ddl.name)
        self.notes += ddl.notes
        self.out.write(OPENING.encode())
        copy = f"COPY {name} ({ddl.column_list}) FROM stdin"
        if self.options.data_only:
            rights = postgres_sequences.require_rights(name, ddl.columns.values())
            self._write_statements([rights, copy])
            return
        sequence = ddl.create_sequence(name, quote_name(ddl.sequence)) if ddl.sequence else []
        if self.is_first:
            self._write_statements([ddl.create(name), *sequence, f"{copy} WITH (FREEZE)"])
            return
        # A later part may follow the others, or stand alone. The key stops it from loading twice.
        create = ddl.create(name).removesuffix("\n)")
        create += f",\n  PRIMARY KEY ({ddl.key})" * bool(ddl.key) + "\n)"
        optional = [_CREATE.sub(r"\g<0>IF NOT EXISTS ", sql) for sql in (create, *sequence)]
        self._write_statements(["SET LOCAL client_min_messages = warning", *optional, copy])

    def _write_statements(self, statements: list[str]) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode())

    def encode(self, chunk: Chunk) -> pa.Buffer:
        return copy_rows(chunk.printable)

    def finish(self) -> None:
        ddl, name = self._ddl, self._name
        self.out.write(b"\\.\n\n")
        if self.options.data_only:
            self._write_statements([postgres_sequences.advance(name, ddl.columns.values())])
        else:
            if ddl.key and self.is_first:
                self._write_statements([ddl.add_key(name)])
            if self.is_last:
                self._write_statements([index.create(name, index.name) for index in ddl.indexes])
        self._write_statements([f"ANALYZE {name}", "COMMIT"])
