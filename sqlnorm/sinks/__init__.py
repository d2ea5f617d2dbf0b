"""Where rows go. A new format is one module here and one line in FORMATS."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlnorm.sinks.base import Sink


@dataclass(frozen=True)
class Format:
    name: str  # Also its module's.
    ending: str
    sink_name: str
    is_text: bool = True  # Other formats compress inside.
    is_script: bool = False  # Then one stream can hold many tables.
    is_exact: bool = False  # Then it takes the values as they came.

    @property
    def sink(self) -> "type[Sink]":
        # Imported late, because --help needs the names and should not wait for Arrow.
        sink: type[Sink] = getattr(import_module(f"{__name__}.{self.name}"), self.sink_name)
        return sink


FORMATS = {
    known.name: known
    for known in (
        Format("csv", ".csv", "CsvSink"),
        Format("postgres", ".pg.sql", "PostgresSink", is_script=True),
        Format("mysql", ".mysql.sql", "MysqlSink", is_script=True, is_exact=True),
        Format("parquet", ".parquet", "ParquetSink", is_text=False),
        Format("jsonl", ".jsonl", "JsonlSink"),
    )
}
UNPACK_COMMANDS = {"xz": "xz -dc", "gz": "gzip -dc", "zst": "zstd -dc"}
COMPRESSIONS = (*UNPACK_COMMANDS, "none")
