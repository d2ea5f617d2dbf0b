"""Our own CSV files. They carry no types, so those come from a reference or from the values."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sqlnorm.errors import BadValue, DumpError, IncompleteDump
from sqlnorm.messages import excerpt, name_of, printable
from sqlnorm.model.bad_rows import first_refused
from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column, Table
from sqlnorm.native import times
from sqlnorm.native.encode import as_text
from sqlnorm.progress import Advance
from sqlnorm.runtime.decompression import CHUNK_BYTES, SIGNATURE_BYTES, compression_of, read_chunks
from sqlnorm.sources.base import FileSource, ReadRequest
from sqlnorm.sources.limits import ROW_BYTES
from sqlnorm.sources.own.base import PortableSource
from sqlnorm.sources.own.csv_separators import refuse_other_separator

_FIRST_ROW = re.compile(rb'((?:[^"\n]++|"[^"]*+")*+\n)')
_PLAIN_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?"?\w+"?(?:,"?\w+"?)+\r?\n')
_TEXT = ColumnType("longtext", charset="utf8mb4")
_GUESSES = (
    ColumnType("bigint"),
    ColumnType("bigint", unsigned=True),
    *(ColumnType("decimal", 38, scale) for scale in range(1, 11)),
    ColumnType("double"),
    ColumnType("date"),
    ColumnType("datetime", 6),
    ColumnType("timestamp", 6),
    ColumnType("time", 6),
    ColumnType("longblob"),
)


def _last_row_end(chunk: bytes, quotes_before: int) -> int:
    """After the last line end that has an even number of quotes before it, or 0."""
    quotes, end = quotes_before + chunk.count(b'"'), len(chunk)
    while (line_end := chunk.rfind(b"\n", 0, end)) >= 0:
        quotes -= chunk.count(b'"', line_end, end)
        if quotes % 2 == 0:
            break
        end = line_end
    return line_end + 1


def _blocks(path: Path, advance: Advance) -> Iterator[bytes]:
    """Whole rows, many at a time."""
    pieces: list[bytes] = []
    quotes = size = 0
    with closing(read_chunks(path, CHUNK_BYTES, advance)) as chunks, suppress(EOFError):
        for chunk in chunks:
            if end := _last_row_end(chunk, quotes):
                yield b"".join([*pieces, chunk[:end]])
                pieces, quotes, size = [], 0, 0
            pieces.append(chunk[end:])
            quotes, size = quotes + pieces[-1].count(b'"'), size + len(pieces[-1])
            if size > 4 * ROW_BYTES:  # An escaped byte takes four.
                raise DumpError(f"{name_of(path)} has a row of over 1 GiB. Is a quote left open?")
        if pieces and not size:
            return
    lack = (
        "a quote is left open" if quotes % 2 else "it does not end with a whole row and a line end"
    )
    raise IncompleteDump(f"{name_of(path)} is incomplete: {lack}.")


def _header_and_rows(path: Path, advance: Advance) -> tuple[list[str], Iterator[bytes]]:
    blocks = _blocks(path, advance)
    first = next(blocks)
    _, header, rows = _FIRST_ROW.split(first, maxsplit=1)
    refuse_other_separator(first, name_of(path))
    return _header(header, path), filter(None, chain([rows], blocks))


def _parsing(columns: int) -> csv.ParseOptions:
    """A blank line is a NULL in a table of one column, and no row in any other."""
    return csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=columns > 1)


def _parse(block: bytes, names: list[str], path: Path) -> pa.Table:
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    # The line that is skipped keeps Arrow from taking a value's first character for a BOM.
    reading = csv.ReadOptions(
        column_names=names, use_threads=False, block_size=len(block) + 2, skip_rows=1
    )
    try:
        return csv.read_csv(io.BytesIO(b"-\n" + block), reading, _parsing(len(names)), converting)
    except pa.ArrowInvalid as error:
        raise DumpError(f"{name_of(path)} is not CSV as sqlnorm writes it: {error}") from None


def _header(block: bytes, path: Path) -> list[str]:
    try:
        names: list[str] = csv.read_csv(io.BytesIO(block), parse_options=_parsing(1)).column_names
    except (pa.ArrowInvalid, UnicodeDecodeError) as error:
        raise DumpError(f"{name_of(path)} is not CSV as sqlnorm writes it: {error}") from None
    if not all(names):
        raise DumpError(
            f"{name_of(path)} has a column with no name in its first line. Remove any title above "
            "the header, and any comma at its end. In pandas, pass index=False."
        )
    if len({name.lower() for name in names}) < len(names):
        raise DumpError(f"{name_of(path)} has no header of distinct column names.")
    return names


def _typed(values: pa.Array, wanted: pa.DataType) -> pa.Array | None:
    """The values in a type, if writing them again would give the same text."""
    if wanted == pa.string():
        return values
    try:
        if wanted == pa.binary():
            typed = pa.array(
                [text and bytes.fromhex(text[2:]) for text in values.to_pylist()], wanted
            )
        elif pa.types.is_temporal(wanted):
            typed = times.parse(pc.ascii_rtrim(values, "Z").view(pa.binary()), wanted)[0]
        else:
            typed = values.cast(wanted)
    except ValueError:
        return None
    is_finite = wanted != pa.float64() or pc.is_finite(typed).false_count == 0
    return typed if is_finite and as_text(typed).equals(values) else None


def _respelled(values: pa.Array, wanted: pa.DataType) -> pa.Array | None:
    """The values in a type, if they are spelled as pandas or DuckDB would save them again."""
    if wanted == pa.float64():
        with suppress(ValueError):
            typed = values.cast(wanted)
            return None if pc.is_finite(typed).false_count else typed
    elif pa.types.is_integer(wanted):  # With a NULL among them, pandas makes them floats.
        return _typed(pc.replace_substring_regex(values, r"^(-?\d{1,15})\.0$", r"\1"), wanted)
    elif pa.types.is_timestamp(wanted):
        values = pc.replace_substring_regex(values, r"\+00(:00)?$", "Z")
        return _typed(pc.replace_substring(values, " ", "T"), wanted)
    return None


def _column(values: pa.Array, field: pa.Field) -> pa.Array:
    def read(text: pa.Array) -> pa.Array | None:
        typed = _typed(text, field.type)
        return _respelled(text, field.type) if typed is None else typed

    if (typed := read(values)) is not None:
        return typed
    row = first_refused(values, read)
    problem = (
        f"holds '{excerpt(values[row].as_py().encode())}', which is not {field.type} as sqlnorm "
        f"writes it. Pass --text {printable(field.name)} to keep the column as text."
    )
    raise BadValue(row, field.name, problem)


class CsvSource(FileSource, PortableSource):
    """A file, or the parts of one."""

    def __init__(self, paths: Sequence[Path], stem: str) -> None:
        super().__init__(paths, stem)
        with paths[-1].open("rb") as file:  # Only compressed data has an end that shows a cut.
            self.is_complete = True if compression_of(file.read(SIGNATURE_BYTES)) else None
        self.description: Description | None = None

    @classmethod
    def recognizes(cls, head: bytes) -> bool:
        return bool(_PLAIN_HEADER.match(head))

    def _text_batches(self, names: list[str], advance: Advance) -> Iterator[pa.RecordBatch]:
        for path in self.paths:
            header, blocks = _header_and_rows(path, advance)
            if header != names:
                raise DumpError(f"{name_of(path)} does not have the columns of {self.name}.")
            for block in blocks:
                yield from _parse(block, names, path).to_batches()

    def describe(self, request: ReadRequest) -> Description:
        if not self.description:
            names, _ = _header_and_rows(self.paths[0], lambda _: None)
            table = unquote(self.stem.rpartition("-")[2])
            if not table or table.isdigit():  # As in sales-2024-01.
                table = self.stem
            self.description = request.describe(table, names) or self._guessed(table, names)
        return self.description

    def _guessed(self, table: str, names: list[str]) -> Description:
        """Each column gets the first type that gives all its text back unchanged."""
        blank = Description(Table(table, ()))
        open_guesses = {name: list(_GUESSES) for name in names}
        has_values = set()
        for batch in self._text_batches(names, lambda _: None):
            for name, values in zip(names, batch.columns, strict=True):
                if values.null_count < len(values):
                    has_values.add(name)
                    open_guesses[name] = [
                        guess
                        for guess in open_guesses[name]
                        if _typed(values, blank.portable_type(Column(name, guess))) is not None
                    ]
        types = [[*open_guesses[name] * (name in has_values), _TEXT][0] for name in names]
        return Description(Table(table, tuple(map(Column, names, types)), charset="utf8mb4"))

    def batches(self, description: Description, request: ReadRequest) -> Iterator[pa.RecordBatch]:
        schema, rows = description.schema, 0
        for batch in self._text_batches(schema.names, request.advance):
            try:
                arrays = [_column(batch[field.name], field) for field in schema]
            except BadValue as bad:
                raise bad.located(self.name, description.table.name, rows) from None
            rows += batch.num_rows
            yield pa.RecordBatch.from_arrays(arrays, schema.names)
