"""Reads the CSV files that sqlnorm wrote. Column types come from a reference or from the values."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import BadValue, DumpError
from sqlnorm.messages import excerpt, name_of, printable
from sqlnorm.model.bad_rows import first_refused
from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.description import Description, plain_type
from sqlnorm.model.table import Column, Table
from sqlnorm.native import times
from sqlnorm.native.encode import as_text
from sqlnorm.progress import Advance
from sqlnorm.runtime.decompression import compression_of_file
from sqlnorm.runtime.input_files import InputFile
from sqlnorm.sources.base import FileSource, ReadRequest
from sqlnorm.sources.own.base import PortableSource
from sqlnorm.sources.own.csv_text import read_csv_text

_PLAIN_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?"?\w+"?(?:,"?\w+"?)+\r?\n')
_BOOLEAN = ColumnType("tinyint", 1)
# The types that a column of an unknown table may get, in order of preference. Otherwise it is text.
_CANDIDATE_TYPES = (
    ColumnType("bigint"),
    ColumnType("bigint", unsigned=True),
    *(ColumnType("decimal", 38, scale) for scale in range(1, 11)),
    ColumnType("double"),
    ColumnType("date"),
    ColumnType("datetime", 6),
    ColumnType("timestamp", 6),
    ColumnType("time", 6),
    ColumnType("longblob"),
    _BOOLEAN,
)
_TEXT = ColumnType("longtext", charset="utf8mb4")


class CsvSource(FileSource, PortableSource):
    """A table in a CSV file, or in several parts."""

    names_its_tables = False

    def __init__(self, paths: Sequence[InputFile], stem: str) -> None:
        super().__init__(paths, stem)
        # Only compressed data has an end marker.
        self.is_complete = True if compression_of_file(paths[-1]) else None
        self.description: Description | None = None  # A caller that knows it may set it.

    @classmethod
    def recognizes(cls, head: bytes) -> bool:
        return bool(_PLAIN_HEADER.match(head))

    def describe(self, request: ReadRequest) -> Description:
        if not self.description:
            names, _ = read_csv_text(self.paths[0], lambda count: None)
            known = request.describe(self._table_name, names)
            self.description = known or self._infer(names, request)
        return self.description

    def batches(self, description: Description, request: ReadRequest) -> Iterator[pa.RecordBatch]:
        schema = description.schema
        rows_before = 0
        for batch in self._text_batches(schema.names, request.advance):
            try:
                arrays = [_parse_column(batch[field.name], field) for field in schema]
            except BadValue as bad:
                raise bad.located(self.name, description.table.name, rows_before) from None
            rows_before += batch.num_rows
            yield pa.RecordBatch.from_arrays(arrays, schema.names)

    @property
    def _table_name(self) -> str:
        return table_name_in(self.stem)

    def _text_batches(self, names: list[str], advance: Advance) -> Iterator[pa.RecordBatch]:
        for path in self.paths:
            header, batches = read_csv_text(path, advance)
            if list(map(str.lower, header)) != list(map(str.lower, names)):  # As in MySQL.
                raise DumpError(f"{name_of(path)} does not have the columns of {self.name}.")
            for batch in batches:
                yield batch.rename_columns(names)

    def _infer(self, names: list[str], request: ReadRequest) -> Description:
        """Read all rows, and give each column the first type that keeps all its text unchanged."""
        all_text = Table(self._table_name, tuple(Column(name, _TEXT) for name in names))
        # Only for the columns that must stay text, and for those that have had a value.
        candidates: dict[str, Sequence[ColumnType]] = dict.fromkeys(
            request.text_columns(all_text), ()
        )
        for batch in self._text_batches(names, lambda count: None):
            for name, text in zip(names, batch.columns, strict=True):
                if text.null_count == len(text):
                    continue
                candidates[name] = [
                    each
                    for each in candidates.get(name, _CANDIDATE_TYPES)
                    if _parse_exactly(text, _portable_type(each)) is not None
                ]
        columns = []
        for name in names:
            fitting = candidates.get(name)
            columns.append(Column(name, fitting[0] if fitting else _TEXT))
        booleans = frozenset(column.name for column in columns if column.type == _BOOLEAN)
        table = Table(self._table_name, tuple(columns), charset="utf8mb4")
        return Description(table, booleans=booleans)


def table_name_in(stem: str) -> str:
    """The name of the table in a CSV file, given the file's name without its ending."""
    name = unquote(stem.rpartition("-")[2])
    if not name or name.isdigit():  # As in sales-2024-01.
        return stem
    return name


def _portable_type(candidate: ColumnType) -> pa.DataType:
    return pa.bool_() if candidate == _BOOLEAN else plain_type(candidate)


def _parse_column(text: pa.Array, field: pa.Field) -> pa.Array:
    """A column's values in its portable type. Raises BadValue for text that is not of that type."""

    def parse(some_text: pa.Array) -> pa.Array | None:
        values = _parse_exactly(some_text, field.type)
        return _parse_other_spellings(some_text, field.type) if values is None else values

    values = parse(text)
    if values is not None:
        return values
    row = first_refused(text, parse)
    shown = excerpt(text[row].as_py().encode())
    advice = {"text": f"Pass --text {printable(field.name)} to keep the column as text."}
    if text[row].as_py() in ("true", "false"):
        advice = {"booleans": "If it was written with --booleans, pass that option again."}
    raise BadValue(
        row, field.name, f"holds '{shown}', which is not {field.type} as sqlnorm writes it.", advice
    )


def _parse_exactly(text: pa.Array, wanted: pa.DataType) -> pa.Array | None:
    """The values in a type, or None unless writing them again would give the same text."""
    if wanted == pa.string():
        return text
    try:
        if wanted == pa.binary():
            values = pa.array(map(_parse_hex, text.to_pylist()), wanted)
        elif pa.types.is_temporal(wanted):
            values, *_ = times.parse(pc.ascii_rtrim(text, "Z").view(pa.binary()), wanted)
        elif wanted == pa.float64():
            values = _parse_floats(text)
        else:
            values = text.cast(wanted)
    except ValueError:
        return None
    if values is None or not as_text(values).equals(text):
        return None
    return values


def _parse_other_spellings(text: pa.Array, wanted: pa.DataType) -> pa.Array | None:
    """The values in a type, or None unless they are spelled as other programs save them."""
    if wanted == pa.float64():
        return _parse_floats(text)
    if wanted == pa.bool_():  # pandas writes True, a spreadsheet TRUE, psql t, and MySQL 1.
        respelled = pc.replace_substring_regex(pc.ascii_lower(text), "^(t|1)$", "true")
        return _parse_exactly(pc.replace_substring_regex(respelled, "^(f|0)$", "false"), wanted)
    if pa.types.is_integer(wanted):  # With a NULL among them, pandas makes them floats.
        return _parse_exactly(pc.replace_substring_regex(text, r"^(-?\d{1,15})\.0$", r"\1"), wanted)
    if pa.types.is_timestamp(wanted):
        with_z = pc.replace_substring_regex(text, r"\+00(:00)?$", "Z")
        return _parse_exactly(pc.replace_substring(with_z, " ", "T"), wanted)
    return None


def _parse_floats(text: pa.Array) -> pa.Array | None:
    """The values as floats, or None unless all are finite numbers."""
    try:
        values = text.cast(pa.float64())
    except ValueError:
        return None
    return None if pc.is_finite(values).false_count else values


def _parse_hex(text: str | None) -> bytes | None:
    return None if text is None else bytes.fromhex(text.removeprefix("\\x"))
