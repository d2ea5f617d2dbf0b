"""Reads a published table back, to count its rows and to see that they are in key order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from sqlnorm.errors import SqlnormError
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job
from sqlnorm.options import Options
from sqlnorm.publishing.manifest import File, Table
from sqlnorm.sinks.base import pour
from sqlnorm.sources.files import CHUNK_BYTES, chunks_of
from sqlnorm.sources.parts import file_source

_COPY_START = re.compile(rb"^COPY .* FROM stdin.*;(?=\n)", re.MULTILINE)
_COPY_END = b"\n\\.\n"


def faults_in_rows(
    table: Table, files: Sequence[File], paths: Sequence[Path], options: Options
) -> Iterator[str]:
    """For all the parts of one format."""
    try:
        if files[0].format in ("postgres", "jsonl"):  # No source reads these: a row is a line.
            count = _copied_rows if files[0].format == "postgres" else _lines
            rows, is_in_order = sum(map(count, paths)), True
        else:
            rows, is_in_order = _read(table, files[0], paths[0], options)
    except (SqlnormError, EOFError) as error:
        yield f"cannot be read: {error}"
        return
    if not rows == table.rows == sum(file.rows or 0 for file in files):
        yield f"has {rows:,} rows, and the manifest says {table.rows:,}"
    if not is_in_order:
        yield "is not in key order"


def _read(table: Table, file: File, path: Path, options: Options) -> tuple[int, bool]:
    if file.format == "csv":  # It declares no key, and text in it may look like numbers.
        texts = [column["name"] for column in table.columns if column["arrow"] == "string"]
        options = replace(options, key=table.key, text=texts, sort=bool(table.key))
    with Job(options) as job, job.read(file_source(path), Needs()) as found:
        for read in found.tables:
            pour(read, [], job.options)  # Only the merge shows all repeated keys.
        kinds = [finding.kind for read in found.tables for finding in read.findings]
        return sum(read.rows for read in found.tables), not table.key or "row-order" not in kinds


def _lines(path: Path) -> int:
    with closing(chunks_of(path, CHUNK_BYTES, lambda _: None)) as chunks:
        return sum(bytes(chunk).count(b"\n") for chunk in chunks)


def _copied_rows(path: Path) -> int:
    rows, text, is_inside = 0, b"", False
    with closing(chunks_of(path, CHUNK_BYTES, lambda _: None)) as chunks:
        for chunk in chunks:
            text += chunk
            if not is_inside:
                if not (start := _COPY_START.search(text)):
                    continue
                text, is_inside = text[start.end() :], True
            # The text starts at the line end before a row, and a line end follows each row.
            if (end := text.find(_COPY_END)) >= 0:
                return rows + text.count(b"\n", 0, end)
            counted, text = text[: -len(_COPY_END)], text[-len(_COPY_END) :]
            rows += counted.count(b"\n")
    raise EOFError("its COPY does not end")
