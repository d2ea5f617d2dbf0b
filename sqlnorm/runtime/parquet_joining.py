"""Joins Parquet files of one row group each, so that the groups can be compressed side by side.

Arrow writes a file on one thread, and cannot append a group that is compressed already. A group's
bytes can be copied as they are, but the footer says where they lie, so its offsets must be moved.
Arrow has no call for that: `FileMetaData.append_row_groups` leaves the offsets as they are.
"""

import pyarrow as pa

from sqlnorm.runtime import thrift
from sqlnorm.runtime.parquet_checksums import MAGIC, TRAILER_BYTES

# The numbers of fields in parquet.thrift, with a line for each of its structs.
_FILE_ROWS, _FILE_GROUPS = 3, 4  # FileMetaData
_GROUP_COLUMNS, _GROUP_ROWS, _GROUP_OFFSET, _GROUP_NUMBER = 1, 3, 5, 7  # RowGroup
_COLUMN_OFFSET, _COLUMN_METADATA = 2, 3  # ColumnChunk
_DATA_OFFSET, _DICTIONARY_OFFSET = 9, 11  # ColumnMetaData


class ParquetJoiner:
    """Gathers the footers of files that have the same schema and settings."""

    def __init__(self) -> None:
        self._groups: list[thrift.Struct] = []
        self._body_bytes = 0

    def add(self, file: pa.Buffer) -> pa.Buffer:
        """Take a file of one row group, and return the bytes that come next in the joined file."""
        body, footer = _split(file)
        (group,) = footer.values[_FILE_GROUPS].items
        self._move(group, _GROUP_OFFSET)
        for column in group.values[_GROUP_COLUMNS].items:
            self._move(column, _COLUMN_OFFSET)
            self._move(column.values[_COLUMN_METADATA], _DATA_OFFSET)
            self._move(column.values[_COLUMN_METADATA], _DICTIONARY_OFFSET)
        if _GROUP_NUMBER in group.values:
            group.values[_GROUP_NUMBER] = len(self._groups)
        self._groups.append(group)
        self._body_bytes += len(body)
        return body

    def _move(self, struct: thrift.Struct, offset_field: int) -> None:
        """Move an offset past the row groups that have been added before."""
        if struct.values.get(offset_field):  # An offset of 0 means none.
            struct.values[offset_field] += self._body_bytes

    def ending(self, empty_file: pa.Buffer) -> bytes:
        """The bytes that end the joined file. It gets the metadata of a file with no rows."""
        _, footer = _split(empty_file)
        footer.values[_FILE_ROWS] = sum(group.values[_GROUP_ROWS] for group in self._groups)
        footer.values[_FILE_GROUPS] = thrift.List(thrift.STRUCT, self._groups)
        encoded = thrift.encode(footer)
        return encoded + len(encoded).to_bytes(4, "little") + MAGIC


def _split(file: pa.Buffer) -> tuple[pa.Buffer, thrift.Struct]:
    """A file's row groups, and its footer."""
    footer_end = len(file) - TRAILER_BYTES
    footer_start = footer_end - int.from_bytes(file[footer_end : footer_end + 4], "little")
    return file[len(MAGIC) : footer_start], thrift.decode(file[footer_start:].to_pybytes())
