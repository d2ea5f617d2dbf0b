"""What every format does. A sink formats; where the bytes go is its writer's business."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

import pyarrow as pa
from isal.isal_zlib import crc32

from sqlnorm.normalize.table import Chunk, NormalTable
from sqlnorm.options import Options
from sqlnorm.sources.part_links import PartLink
from sqlnorm.text import printable


class Writer(Protocol):
    def write(self, data: bytes | pa.Buffer, /) -> object: ...


class Sink(ABC):
    """The bytes written must not depend on where one chunk ends and the next begins."""

    def __init__(
        self, table: NormalTable, out: Writer, options: Options, *, is_first: bool = True
    ) -> None:
        self.table, self.out, self.options = table, out, options
        # Of a table's parts. Whether one is the last shows only just before `finish`.
        self.is_first, self.is_last = is_first, True
        self.part: PartLink | None = None  # Set at the same time, if there are several parts.
        self.notes: list[str] = []
        self.begin()

    def begin(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def encode(self, chunk: Chunk) -> Any:
        """The part of the work that any thread may do."""

    def write(self, encoded: Any) -> None:
        self.out.write(encoded)

    def measure(self, encoded: Any) -> int:
        """The bytes that encoded rows take before compression."""
        return len(encoded)

    def checksum(self, encoded: Any, earlier: int) -> int:
        """Extend the checksum of all earlier rows, wherever one chunk ends and the next begins."""
        return int(crc32(encoded, earlier))

    def finish(self) -> None:  # noqa: B027
        pass


def pour(table: NormalTable, sinks: Sequence[Sink], options: Options) -> None:
    """Fill all sinks in one pass over the rows."""

    def encode(chunk: Chunk) -> tuple[int, list[Any]]:
        return chunk.rows, [sink.encode(chunk) for sink in sinks]

    label = f"{'writing' if sinks else 'checking'} {printable(table.name)}"
    with options.progress.stage(label, table.rows, "rows") as advance:
        for rows, encoded in table.map(encode):
            for sink, piece in zip(sinks, encoded, strict=True):
                sink.write(piece)
            advance(rows)
        for sink in sinks:
            sink.finish()


def separated(count: int, separator: bytes, first: bytes = b"") -> list[bytes]:
    """The prefixes that an encoder puts before each of `count` values."""
    return [first, *[separator] * (count - 1)]
