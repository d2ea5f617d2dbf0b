"""Splits a CSV file into its header and batches of rows, with every value as a string."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

import pyarrow as pa
from pyarrow import csv

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import counted, excerpt, name_of
from sqlnorm.progress import Advance
from sqlnorm.runtime.decompression import CHUNK_BYTES, read_chunks
from sqlnorm.runtime.input_files import InputFile
from sqlnorm.sources.limits import ROW_BYTES
from sqlnorm.sources.own.csv_separators import refuse_other_separator

_FIRST_ROW = re.compile(rb'((?:[^"\n]++|"[^"]*+")*+\n)')
_HEADER_WITH_BARE_CR = re.compile(rb'(?:[^"\r\n]++|"[^"]*+")*+\r[^\r\n]')
_SAVE_AS_UTF8 = 'Save it as UTF-8, which Excel calls "CSV UTF-8".'
_LONGEST_ROW = 4 * ROW_BYTES  # An escaped byte takes four.


def read_csv_text(path: InputFile, advance: Advance) -> tuple[list[str], Iterator[pa.RecordBatch]]:
    """A file's column names, and its rows, which are read as they are asked for."""
    chunks = _chunks_of_rows(path, advance)
    first_chunk = next(chunks)
    _, header, first_rows = _FIRST_ROW.split(first_chunk, maxsplit=1)
    refuse_other_separator(first_chunk, name_of(path))
    names = _column_names(header, path)

    def batches() -> Iterator[pa.RecordBatch]:
        for chunk in chain([first_rows], chunks):
            if chunk:
                yield from _parse(chunk, names, path).to_batches()

    return names, batches()


def _chunks_of_rows(path: InputFile, advance: Advance) -> Iterator[bytes]:
    """The content of a file, in chunks that each end with the end of a row."""
    unfinished: list[bytes] = []  # The pieces of a row whose end is still to come.
    quote_count = 0  # In those pieces, like the size.
    size = 0
    try:
        with closing(read_chunks(path, CHUNK_BYTES, advance)) as chunks:
            for number, chunk in enumerate(chunks):
                if number == 0:
                    _refuse_other_text(chunk, path)
                end = _last_row_end(chunk, quote_count)
                if end:
                    yield b"".join([*unfinished, chunk[:end]])
                    unfinished, quote_count, size = [], 0, 0
                rest = chunk[end:]
                unfinished.append(rest)
                quote_count += rest.count(b'"')
                size += len(rest)
                if size > _LONGEST_ROW:
                    raise DumpError(
                        f"{name_of(path)} has a row of over 1 GiB. Is a quote left open?"
                    )
    except EOFError:  # The compressed data stops early.
        raise _incomplete(path, quote_count) from None
    if not unfinished:
        raise IncompleteDump(f"{name_of(path)} is empty. Download or make it again.")
    if size and quote_count % 2 == 0:
        raise IncompleteDump(
            f"{name_of(path)} may be incomplete: its last row has no line end. "
            "If that row is whole, add one. Otherwise download or make the file again."
        )
    if size:
        raise _incomplete(path, quote_count)


def _refuse_other_text(head: bytes, path: InputFile) -> None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise DumpError(f"{name_of(path)} is in UTF-16. {_SAVE_AS_UTF8}")
    if _HEADER_WITH_BARE_CR.match(head):
        raise DumpError(f"{name_of(path)} ends its lines with a bare CR. Save it with LF or CRLF.")


def _incomplete(path: InputFile, quote_count: int) -> IncompleteDump:
    if quote_count % 2:
        problem = "a quote is left open"
    else:
        problem = "it does not end with a whole row and a line end"
    return IncompleteDump(f"{name_of(path)} is incomplete: {problem}. Download or make it again.")


def _last_row_end(chunk: bytes, quotes_before: int) -> int:
    """The position after the last line end that is outside quotes, or 0 if there is none."""
    quote_count = quotes_before + chunk.count(b'"')
    end = len(chunk)
    while (line_end := chunk.rfind(b"\n", 0, end)) >= 0:
        quote_count -= chunk.count(b'"', line_end, end)
        if quote_count % 2 == 0:
            return line_end + 1
        end = line_end
    return 0


def _parse_options(column_count: int) -> csv.ParseOptions:
    # A blank line is a NULL in a table of one column, and no row in any other.
    return csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=column_count > 1)


def _parse(chunk: bytes, names: list[str], path: InputFile) -> pa.Table:
    convert_options = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    # A line to skip keeps Arrow from taking the first value's first character for a BOM.
    content = b"-\n" + chunk
    read_options = csv.ReadOptions(
        column_names=names, use_threads=False, block_size=len(content), skip_rows=1
    )
    uneven_rows = []

    def keep_uneven_row(row: csv.InvalidRow) -> str:
        uneven_rows.append(row)
        return "error"

    parse_options = _parse_options(len(names))
    try:
        return csv.read_csv(io.BytesIO(content), read_options, parse_options, convert_options)
    except pa.ArrowInvalid as error:
        _require_utf8(chunk, path)
        # Only now, since Arrow prints a traceback if it has to pass on a row that is not UTF-8.
        parse_options.invalid_row_handler = keep_uneven_row
        with suppress(pa.ArrowInvalid):
            csv.read_csv(io.BytesIO(content), read_options, parse_options, convert_options)
        if uneven_rows:
            raise _uneven_row(path, uneven_rows[0]) from None
        raise _not_our_csv(path, error) from None


def _column_names(header: bytes, path: InputFile) -> list[str]:
    _require_utf8(header, path)
    try:
        parsed = csv.read_csv(io.BytesIO(header), parse_options=_parse_options(1))
    except pa.ArrowInvalid as error:
        raise _not_our_csv(path, error) from None
    names: list[str] = [name.rstrip(" ") for name in parsed.column_names]  # MySQL allows none.
    if len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
        raise DumpError(
            f"{name_of(path)} has a space after each comma, which would become part of its names "
            "and values. Save it without those spaces."
        )
    if not all(names):
        raise DumpError(
            f"{name_of(path)} has a column with no name in its first line. Remove any title above "
            "the header, and any comma at its end. In pandas, pass index=False."
        )
    if len({name.lower() for name in names}) < len(names):
        raise DumpError(
            f"{name_of(path)} repeats a column name in its first line. "
            "Start the file with a header of distinct column names."
        )
    return names


def _require_utf8(text: bytes, path: InputFile) -> None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        shown = excerpt(text[max(0, error.start - 20) : error.end + 20])
        raise DumpError(f'{name_of(path)} is not UTF-8, at "{shown}". {_SAVE_AS_UTF8}') from None


def _uneven_row(path: InputFile, row: csv.InvalidRow) -> DumpError:
    return DumpError(
        f"{name_of(path)} has {counted(row.expected_columns, 'column')} in its first line, but "
        f'{row.actual_columns} in the line "{excerpt(row.text.encode())}". '
        "Remove any line that is neither the header nor a row, such as a title or a note."
    )


def _not_our_csv(path: InputFile, error: Exception) -> DumpError:
    return DumpError(f"{name_of(path)} is not CSV as sqlnorm writes it: {error}")
