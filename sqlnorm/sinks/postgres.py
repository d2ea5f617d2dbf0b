"""A script for psql: one transaction, which stops at the first error.

For a large table, its COPY takes the very lines of the CSV file, so that the two can share their
compressed blocks. But psql takes a line of only `\\.` for the end of the data even inside quotes,
on Windows it turns CRLF into LF, and dialects/postgres_csv.py reserves two control characters. A
line with any of those is called fragile. A table that has one gets COPY's text format, which
escapes line ends. So does a small table, since that script is simpler and is fast with every psql.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import pyarrow as pa

from sqlnorm.dialects import postgres, postgres_csv, postgres_rows
from sqlnorm.dialects.postgres_rules import PostgresRules
from sqlnorm.dialects.postgres_sequences import advance_sequences, require_sequence_rights
from sqlnorm.dialects.script_schemas import enter_postgres_schema
from sqlnorm.left_out import LeftOut
from sqlnorm.normalize.table import TableBatch
from sqlnorm.sinks.base import Sink
from sqlnorm.sinks.csv import csv_rows
from sqlnorm.sources.part_links import PartLink

# A script up to its rows. Names and strings are skipped, as they may hold anything.
_UP_TO_ROWS = re.compile(rb"""(?:"[^"]*"|'[^']*'|[^"'])*? FROM stdin(?P<options>[^"'\n]*);(?=\n)""")
_COPY_END = b"\n\\.\n"
_FEWEST_VALUES_AS_CSV = 5_000_000  # Compressing fewer a second time takes a few seconds at most.


class PostgresSink(Sink):
    """Writes CREATE TABLE, one COPY, and then the key, the indexes and the rules."""

    @cached_property
    def _rules(self) -> PostgresRules | None:
        if not self.ddl.constraints:
            return None
        table = self.table
        return PostgresRules(table.description, table.row_facts, with_indexes=self.ddl.indexes)

    @cached_property
    def _rows_must_wait(self) -> bool:
        """Whether the rows go through a temporary table, as the table's rules may affect them."""
        if not self._rules:
            return False
        may_break_checks = self.table.definition.checks or self.table.stats.has_blank_enum
        return bool(self._rules.generated or (self.ddl.data_only and may_break_checks))

    def rules_left_out(self) -> list[LeftOut]:
        return self._rules.left_out if self._rules else []

    def begin(self) -> None:
        self._table = table = postgres.PostgresTable(
            self.table.description,
            self.table.row_facts,
            with_indexes=self.ddl.indexes,
            with_rules=self.ddl.constraints,
        )
        name = postgres.quote_name(table.name)
        if schema := self.table.db_schema:
            name = f"{postgres.quote_name(postgres.fit_name(schema))}.{name}"
        self._name = name
        self.notes += table.notes
        self.out.write(postgres.SCRIPT_OPENING.encode())
        if schema:
            self._write(*enter_postgres_schema(schema, data_only=self.ddl.data_only))
        fragile = self.table.stats.columns_with_fragile_lines
        is_large = self.table.rows * len(table.columns) >= _FEWEST_VALUES_AS_CSV
        self._is_csv = is_large and fragile.isdisjoint(self.table.schema.names)
        if self.ddl.data_only:
            self._write(require_sequence_rights(name, table.columns.values()))
        elif self.is_first_part:
            self._write(*self._create(is_later_part=False))
        else:
            # A later part may follow the others, or be run alone. Its key stops a second run.
            self._write(
                "SET LOCAL client_min_messages = warning", *self._create(is_later_part=True)
            )
        self._begin_copy(freeze=self.is_first_part and not self.ddl.data_only)

    def _create(self, *, is_later_part: bool) -> list[str]:
        """The statements that create the table, and the sequence if it needs one."""
        table, name = self._table, self._name
        if self._rules:
            statements = self._rules.create(name, if_missing=is_later_part, with_key=is_later_part)
        else:
            statements = [table.create(name, if_missing=is_later_part, with_key=is_later_part)]
        if table.sequence:
            sequence = postgres.quote_name(table.sequence)
            statements += table.create_sequence(name, sequence, if_missing=is_later_part)
        return statements

    @property
    def _copy_target(self) -> str:
        return postgres_rows.WAITING_ROWS if self._rows_must_wait else self._name

    def _begin_copy(self, *, freeze: bool) -> None:
        table, into = self._table, self._copy_target
        if self._rows_must_wait:
            self._write(postgres_rows.create_waiting_rows(self._name, table.columns.values()))
        if self._is_csv:
            start = postgres_csv.before_rows(into, table.column_list, freeze=freeze)
            self.out.write(start.encode())
        else:
            options = " WITH (FREEZE)" if freeze else ""
            self._write(f"COPY {into} ({table.column_list}) FROM stdin{options}")

    def _write(self, *statements: str) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode())

    def encode(self, batch: TableBatch) -> pa.Buffer:
        encode = csv_rows if self._is_csv else postgres.copy_rows
        return encode(batch.portable_for_text)

    def finish(self, part: PartLink | None) -> None:
        table, name = self._table, self._name
        self.out.write(postgres.END_OF_COPY)
        if self._is_csv:
            self.out.write(postgres_csv.after_rows(self._copy_target, table.column_list).encode())
        if self._rows_must_wait:
            description, is_ours = self.table.description, not self.ddl.data_only
            self._write(*postgres_rows.insert_waiting_rows(name, description, is_ours=is_ours))
        if self.ddl.data_only:
            self._write(advance_sequences(name, table.columns.values()))
        else:
            if table.key and self.is_first_part:
                self._write(table.add_key(name))
            if part is None or part.is_last:
                self._write(*(index.create(name, index.name) for index in table.indexes))
                if rules := self._rules:
                    self._write(*rules.add(name, {index.name: index for index in rules.indexes}))
        self._write(f"ANALYZE {name}")
        self.out.write(postgres.SCRIPT_ENDING.encode())

    @classmethod
    def count_rows(cls, content: Iterator[bytes]) -> int:
        text = b""
        for chunk in content:
            text += chunk
            if start := _UP_TO_ROWS.match(text):
                rest = chain([text[start.end() :]], content)
                return _count_copied_rows(rest, is_csv=b"FORMAT csv" in start["options"])
        raise EOFError("it has no COPY")


def _count_copied_rows(content: Iterator[bytes], *, is_csv: bool) -> int:
    """The content starts with the line end of the COPY statement, and one follows each row."""
    rows, text, is_in_quotes = 0, b"", False
    for chunk in content:
        text += chunk
        end = text.find(_COPY_END)
        # The end marker may lie across two chunks, so the last bytes wait for the next one.
        stop = end if end >= 0 else max(0, len(text) - len(_COPY_END))
        counted, text = text[:stop], text[stop:]
        pieces = counted.split(b'"') if is_csv else [counted]
        outside_quotes = pieces[1::2] if is_in_quotes else pieces[::2]
        rows += b"".join(outside_quotes).count(b"\n")
        if len(pieces) % 2 == 0:
            is_in_quotes = not is_in_quotes
        if end >= 0:
            return rows
    raise EOFError("its COPY does not end")
