"""The base classes of output formats, and the loop that writes a table through them.

A format whose files hold only rows, such as CSV, is a `RowWriter`. It then serves for tables, query
results and change sets alike. A script, which also creates its table, is a `Sink`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, TypeVar

import pyarrow as pa
from isal.isal_zlib import crc32

from sqlnorm.dialects.left_out import NO_CONSTRAINTS, all_rules
from sqlnorm.formats import Format
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import printable
from sqlnorm.model.description import METADATA_KEY
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.options import DdlOptions
from sqlnorm.progress import Progress
from sqlnorm.runtime.files import Output
from sqlnorm.runtime.workers import Workers
from sqlnorm.sources.own.parquet_header import ParquetHeader
from sqlnorm.sources.part_links import PartLink

Batch = TypeVar("Batch")


class BatchWriter(ABC, Generic[Batch]):
    """Writes rows in two steps: `encode` runs on any thread, and `write` gets its results in order.

    The bytes written must not depend on where one batch ends and the next begins.
    """

    out: Output

    @abstractmethod
    def encode(self, batch: Batch) -> Any:
        """Turn rows into what `write` takes, which by default is bytes."""

    def write(self, encoded: Any) -> None:
        """Write rows that `encode` has prepared."""
        self.out.write(encoded)

    def measure(self, encoded: Any) -> int:
        """The bytes that encoded rows take before compression."""
        return len(encoded)

    def checksum(self, encoded: Any, earlier: int) -> int:
        """Extend the checksum of all earlier rows with these."""
        return int(crc32(encoded, earlier))


class RowWriter(BatchWriter[pa.RecordBatch]):
    """Writes portable rows in one format. A text format needs only `encode`, and maybe `begin`."""

    header_lines: ClassVar[int] = 0
    keeps_types: ClassVar[bool] = False  # If not, integers may come narrower than in the schema.
    takes_json: ClassVar[bool] = False  # Whether a query's lists and structs should come as JSON.

    def __init__(
        self,
        out: Output,
        schema: pa.Schema,
        sorted_by: Sequence[str] = (),
        history_column: str | None = None,
        workers: Workers | None = None,
    ) -> None:
        """`history_column` is one whose texts are known to nearly repeat each other.

        `workers` are for a format that compresses its own contents.
        """
        self.out, self.schema, self.sorted_by = out, schema, sorted_by
        self.history_column, self.workers = history_column, workers
        self.begin()

    def begin(self) -> None:
        """Write whatever comes before the rows."""

    def finish(self, metadata: Mapping[bytes, str]) -> None:
        """Write whatever comes after the rows. A format with no place for metadata ignores it."""

    @classmethod
    def write_all(cls, out: Output, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Write a whole file on this thread, as for the result of a query."""
        writer = cls(out, schema)
        for batch in batches:
            writer.write(writer.encode(batch))
        writer.finish({})

    @classmethod
    def count_rows(cls, content: Iterator[bytes]) -> int:
        """Count the rows in a file, for a format that has no reader. By default a row is a line."""
        return sum(bytes(chunk).count(b"\n") for chunk in content) - cls.header_lines


class Sink(BatchWriter[TableBatch]):
    """Writes one table, or one part of it, in one format."""

    def __init__(
        self, table: NormalizedTable, out: Output, ddl: DdlOptions, *, is_first_part: bool = True
    ) -> None:
        self.table, self.out, self.ddl, self.is_first_part = table, out, ddl, is_first_part
        self.notes: list[str] = []  # For the summary.
        self.begin()

    @abstractmethod
    def begin(self) -> None:
        """Write whatever comes before the rows."""

    def rules_left_out(self) -> list[LeftOut]:
        """The table's rules that a script cannot carry, unless --no-constraints leaves out all."""
        return all_rules(self.table.definition, "this kind of script does not carry it")

    @abstractmethod
    def finish(self, part: PartLink | None) -> None:
        """Write whatever comes after the rows. `part` is None if the file has the whole table."""

    @classmethod
    def count_rows(cls, content: Iterator[bytes]) -> int:
        """Count the rows in a file. A script needs this if its format has no reader."""
        raise NotImplementedError


class _RowSink(Sink):
    """Writes a table through a RowWriter."""

    def __init__(
        self, writer: type[RowWriter], table: NormalizedTable, out: Output, workers: Workers | None
    ) -> None:
        self._writer_class, self._workers = writer, workers
        super().__init__(table, out, DdlOptions())

    def begin(self) -> None:
        sorted_by = self.table.definition.key if self.table.is_sorted else ()
        history_column = self.table.stats.history.history_column
        self._writer = self._writer_class(
            self.out, self.table.schema, sorted_by, history_column, self._workers
        )

    def encode(self, batch: TableBatch) -> Any:
        return self._writer.encode(
            batch.portable if self._writer.keeps_types else batch.portable_for_text
        )

    def write(self, encoded: Any) -> None:
        self._writer.write(encoded)

    def finish(self, part: PartLink | None) -> None:
        table, database = self.table, self.table.database
        header = ParquetHeader(
            table.description,
            database.origin,
            table.is_complete,
            part,
            database=database.final_name,
        )
        self._writer.finish({METADATA_KEY: header.to_json()})

    def measure(self, encoded: Any) -> int:
        return self._writer.measure(encoded)

    def checksum(self, encoded: Any, earlier: int) -> int:
        return self._writer.checksum(encoded, earlier)


def row_writer(file_format: Format) -> type[RowWriter]:
    """The writer of a format that is not a script."""
    writer: type[RowWriter] = resolve_name(file_format.writer)
    return writer


def open_sink(
    file_format: Format,
    table: NormalizedTable,
    out: Output,
    ddl: DdlOptions,
    *,
    is_first_part: bool = True,
    workers: Workers | None = None,
) -> Sink:
    """Begin to write a table in any format."""
    if not file_format.is_script:
        return _RowSink(row_writer(file_format), table, out, workers)
    sink_class: type[Sink] = resolve_name(file_format.writer)
    sink = sink_class(table, out, ddl, is_first_part=is_first_part)
    if not ddl.data_only:
        table.leave_out(
            sink.rules_left_out()
            if ddl.constraints
            else all_rules(table.definition, NO_CONSTRAINTS)
        )
    return sink


def count_rows(file_format: Format, content: Iterator[bytes]) -> int:
    """Count the rows in the decompressed content of a file whose format has no reader."""
    writer: type[Sink] | type[RowWriter] = resolve_name(file_format.writer)
    return writer.count_rows(content)


def write_rows(
    table: NormalizedTable,
    sinks: Sequence[Sink],
    progress: Progress,
    on_written: Callable[[TableBatch], None] = lambda batch: None,
) -> None:
    """Write all of a table's rows to the sinks, in one pass. The caller then finishes them."""

    def encode(batch: TableBatch) -> tuple[TableBatch, list[Any]]:
        return batch, [sink.encode(batch) for sink in sinks]

    with progress.stage(f"writing {printable(table.name)}", table.rows, "rows") as advance:
        for batch, encoded in table.map(encode):
            for sink, piece in zip(sinks, encoded, strict=True):
                sink.write(piece)
            on_written(batch)
            advance(batch.rows)
