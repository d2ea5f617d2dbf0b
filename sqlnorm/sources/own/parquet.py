"""Reads the Parquet files that sqlnorm wrote. Bytes are verified before they are used."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import name_of
from sqlnorm.model.database import Origin
from sqlnorm.model.description import METADATA_KEY, Description
from sqlnorm.runtime.input_files import InputFile, read_error
from sqlnorm.runtime.parquet_checksums import MAGIC, ByteRange, Damaged, verify_footer
from sqlnorm.runtime.workers import Workers
from sqlnorm.sources.base import FileSource, ReadRequest, SourceBatch, SourceContents
from sqlnorm.sources.origin import origin_in_name
from sqlnorm.sources.own.base import PortableSource
from sqlnorm.sources.own.parquet_header import ParquetHeader
from sqlnorm.sources.part_links import PartLink, mixed_parts, require_linked

_WHAT_TO_DO = "Read it with DuckDB itself, or convert the dump again"


class NotATable(DumpError):
    """A Parquet file is valid, but `sqlnorm convert` did not write it."""

    def __init__(self, path: InputFile, reason: str) -> None:
        super().__init__(f"{name_of(path)} is {reason}.")
        self.reason = reason


@contextmanager
def _reporting_damage(path: InputFile) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise read_error(path, error) from None
    except (Damaged, pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DumpError(
            f"{name_of(path)} is damaged or incomplete: {str(error).strip().rstrip('.')}. "
            "Download or make it again."
        ) from None


@dataclass(frozen=True)
class _VerifiedFile:
    """An open Parquet file whose footer has been verified."""

    parquet: pq.ParquetFile
    raw: BinaryIO
    ranges: Sequence[ByteRange] | None  # None in a file of version 1, which has no checksums.

    def read_row_group(self, number: int) -> pa.Table:
        if self.ranges is not None:
            self.ranges[number].verify(self.raw)
        rows = self.parquet.read_row_group(number)
        if self.ranges is None:
            rows.validate(full=True)
            if rows.num_rows != self.parquet.metadata.row_group(number).num_rows:
                raise Damaged("a row group does not have the rows that the footer counts")
        return rows


@contextmanager
def _opened(path: InputFile) -> Iterator[_VerifiedFile]:
    with (
        _reporting_damage(path),
        path.open("rb") as raw,
        nullcontext(path) if isinstance(path, Path) else path.open("rb") as readable,
        pq.ParquetFile(readable, page_checksum_verification=True) as parquet,
    ):
        footer = parquet.metadata
        ranges = verify_footer(raw, footer.metadata or {})
        if ranges is not None and len(ranges) != footer.num_row_groups:
            raise Damaged("its checksums are not those of its row groups")
        counts = (footer.row_group(group).num_rows for group in range(footer.num_row_groups))
        if sum(counts) != footer.num_rows:
            raise Damaged("the row counts in its footer disagree")
        yield _VerifiedFile(parquet, raw, ranges)


def metadata_of(path: InputFile) -> dict[bytes, bytes]:
    """The keys and values in a file's footer."""
    with _opened(path) as file:
        return file.parquet.metadata.metadata or {}


def _require_columns(file: _VerifiedFile, schema: pa.Schema, path: InputFile) -> None:
    if not file.parquet.schema_arrow.equals(schema):
        raise DumpError(
            f"{name_of(path)} does not have the columns of its description. {_WHAT_TO_DO}."
        )


def row_groups(path: InputFile, schema: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
    """A file's rows, one row group at a time. With a `schema`, it must have those columns."""
    with _opened(path) as file:
        if schema:
            _require_columns(file, schema, path)
        for number in range(file.parquet.num_row_groups):
            yield from file.read_row_group(number).to_batches()


def row_groups_where(
    path: InputFile, columns: Sequence[str], is_wanted: Callable[[pa.RecordBatch], bool]
) -> Iterator[pa.RecordBatch]:
    """The row groups that are wanted, judging by `columns`. Of the others, only those are read."""
    with _opened(path) as file:
        for number in range(file.parquet.num_row_groups):
            batches = file.parquet.read_row_group(number, columns).to_batches()
            if any(map(is_wanted, batches)):
                yield from file.read_row_group(number).to_batches()


def verify_checksums(path: InputFile, workers: Workers) -> None:
    """Verify every byte of a file, for a reader that checks nothing itself."""

    def verify(byte_range: ByteRange) -> None:
        with path.open("rb") as raw:
            byte_range.verify(raw)

    with _opened(path) as file:
        if file.ranges is None:
            raise Damaged("its checksums are missing")
        list(workers.map(verify, file.ranges))


def header_of(path: InputFile) -> ParquetHeader:
    """What a file says about its table. Raises `NotATable` for any other Parquet file."""
    with _opened(path) as file:
        metadata = file.parquet.metadata.metadata or {}
        if METADATA_KEY not in metadata:
            if any(key.startswith(METADATA_KEY) for key in metadata):
                raise NotATable(path, "a change set, not a table. Pass it to `sqlnorm apply`")
            raise NotATable(
                path,
                "not from `sqlnorm convert`, or another program has saved it again without its "
                f"definition. {_WHAT_TO_DO}",
            )
        header = ParquetHeader.from_json(metadata[METADATA_KEY], name_of(path))
        _require_columns(file, header.description.schema, path)
        if header.has_checksums and file.ranges is None:
            raise Damaged("its checksums are missing")
        return header


class ParquetSource(FileSource, PortableSource):
    """A table in a Parquet file, or in several parts."""

    @classmethod
    def recognizes(cls, head: bytes) -> bool:
        return head.startswith(MAGIC)

    @cached_property
    def header(self) -> ParquetHeader:
        """The first part's header, once all parts are known to belong together."""
        headers = [header_of(path) for path in self.paths]
        # The parts of a published XML dump are made apart, so each knows only its own zero dates.
        zero_dates = frozenset[str]().union(*(each.description.had_zero_dates for each in headers))
        headers = [
            replace(each, description=replace(each.description, had_zero_dates=zero_dates))
            for each in headers
        ]
        first = headers[0]
        for path, header in zip(self.paths, headers, strict=True):
            if replace(header, part=first.part) != first:
                raise mixed_parts(self.paths[0], path)
        if len(headers) > 1 and first.has_checksums:
            require_linked(self.paths, [header.part for header in headers])
        return first

    @property
    def origin(self) -> Origin:
        """The origin that the file stores. Its name is used only for what the file leaves open."""
        stored = self.header.origin
        in_name = origin_in_name(self.stem)
        if in_name and not stored.date and stored.wiki in (None, in_name.wiki):
            return replace(in_name, site=stored.site)
        return stored

    @property
    def stored_database(self) -> str | None:
        return self.header.database

    @property
    def can_be_read_in_place(self) -> bool:
        """Whether `verify_checksums` is all that another reader of these files needs."""
        is_whole = self.header.is_complete and not self._lone_part
        return self.header.has_checksums and is_whole and self.disk_paths == self.paths

    @property
    def _lone_part(self) -> PartLink | None:
        """The link of a part that was renamed, so that the other parts were not found."""
        return self.header.part if len(self.paths) == 1 else None

    def describe(self, request: ReadRequest) -> Description:
        return self.header.description

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        advice = {"allow_incomplete": "To use only the rows that it has, pass --allow-incomplete."}
        if not self.header.is_complete:
            problem = f"{self.name} is incomplete: it was made from a source that was cut short"
            if not (request.allow_incomplete or request.peek):
                raise IncompleteDump(f"{problem}. Convert a complete dump.", advice)
            contents.notes.append(problem)
            self.is_complete = False
        if part := self._lone_part:
            problem = f"{self.name} is incomplete: it holds only part {part.number} of its table"
            if not (request.allow_incomplete or request.definitions_only):
                raise IncompleteDump(
                    f"{problem}. Put all parts in one folder, under their original names.", advice
                )
            contents.notes.append(problem)
            self.is_complete = False
        yield from super().read(request, contents)
        if not self.is_complete:  # This holds even if no rows were read.
            contents.complete = False

    def batches(self, description: Description, request: ReadRequest) -> Iterator[pa.RecordBatch]:
        if not self.header.has_checksums and len(self.paths) > 1:
            _require_ascending(self.paths)
        for path in self.paths:
            with _opened(path) as file:
                bytes_per_row = path.stat().st_size / max(1, file.parquet.metadata.num_rows)
            for batch in row_groups(path, description.schema):
                request.advance(round(batch.num_rows * bytes_per_row))
                yield batch


def _require_ascending(paths: Sequence[InputFile]) -> None:
    """Raise DumpError if the keys of sorted parts overlap. Parts of version 1 have no links."""
    previous_last = None
    for number, path in enumerate(paths):
        ids = _first_and_last_id(path)
        if ids is None:
            return
        first, last = ids
        if previous_last is not None and first < previous_last:
            raise mixed_parts(paths[number - 1], path)
        previous_last = last


def _first_and_last_id(path: InputFile) -> tuple[int, int] | None:
    """The first and last value of the leading sort column, if a file is sorted by an integer."""
    with _opened(path) as file:
        group_count = file.parquet.num_row_groups
        if not group_count:
            return None
        sorted_by = file.parquet.metadata.row_group(0).sorting_columns
        if not sorted_by or not 0 <= sorted_by[0].column_index < len(file.parquet.schema_arrow):
            return None
        first_group = file.read_row_group(0).column(sorted_by[0].column_index)
        last_group = file.read_row_group(group_count - 1).column(sorted_by[0].column_index)
    if not pa.types.is_integer(first_group.type) or first_group.null_count or last_group.null_count:
        return None
    return first_group[0].as_py(), last_group[-1].as_py()
