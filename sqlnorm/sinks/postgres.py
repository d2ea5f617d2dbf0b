"""A script for psql: one transaction, which stops at the first error."""

import re
from collections.abc import Iterator

import pyarrow as pa

from sqlnorm.dialects import postgres
from sqlnorm.normalize.table import TableBatch
from sqlnorm.sinks.base import Sink
from sqlnorm.sources.part_links import PartLink

_COPY_START = re.compile(rb"^COPY .* FROM stdin.*;(?=\n)", re.MULTILINE)
_COPY_END = b"\n\\.\n"


class PostgresSink(Sink):
    """Writes CREATE TABLE, one COPY, and then the key and the indexes."""

    def begin(self) -> None:
        self._table = table = postgres.PostgresTable(
            self.table.description, self.table.row_facts, with_indexes=self.ddl.indexes
        )
        self._name = name = postgres.quote_name(table.name)
        self.notes += table.notes
        self.out.write(postgres.SCRIPT_OPENING.encode())
        copy = f"COPY {name} ({table.column_list}) FROM stdin"
        if self.ddl.data_only:
            self._write(postgres.require_sequence_rights(name, table.columns.values()), copy)
        elif self.is_first_part:
            sequence = self._create_sequence(if_missing=False)
            self._write(table.create(name), *sequence, f"{copy} WITH (FREEZE)")
        else:
            # A later part may follow the others, or be run alone. Its key stops a second run.
            self._write(
                "SET LOCAL client_min_messages = warning",
                table.create(name, if_missing=True, with_key=True),
                *self._create_sequence(if_missing=True),
                copy,
            )

    def _create_sequence(self, *, if_missing: bool) -> list[str]:
        if not self._table.sequence:
            return []
        sequence = postgres.quote_name(self._table.sequence)
        return self._table.create_sequence(self._name, sequence, if_missing=if_missing)

    def _write(self, *statements: str) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode())

    def encode(self, batch: TableBatch) -> pa.Buffer:
        return postgres.copy_rows(batch.portable_for_text)

    def finish(self, part: PartLink | None) -> None:
        table, name = self._table, self._name
        self.out.write(postgres.END_OF_COPY)
        if self.ddl.data_only:
            self._write(postgres.advance_sequences(name, table.columns.values()))
        else:
            if table.key and self.is_first_part:
                self._write(table.add_key(name))
            if part is None or part.is_last:
                self._write(*(index.create(name, index.name) for index in table.indexes))
        self._write(f"ANALYZE {name}", "COMMIT")

    @classmethod
    def count_rows(cls, content: Iterator[bytes]) -> int:
        rows, text, is_inside_copy = 0, b"", False
        for chunk in content:
            text += chunk
            if not is_inside_copy:
                if not (start := _COPY_START.search(text)):
                    continue
                text, is_inside_copy = text[start.end() :], True
            # The text starts at the line end before a row, and a line end follows each row.
            if (end := text.find(_COPY_END)) >= 0:
                return rows + text.count(b"\n", 0, end)
            counted, text = text[: -len(_COPY_END)], text[-len(_COPY_END) :]
            rows += counted.count(b"\n")
        raise EOFError("its COPY does not end")
