"""A change set in each of its forms."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pkgutil import resolve_name

import pyarrow as pa

from sqlnorm.changes.header import METADATA_KEY, Header
from sqlnorm.changes.records import FORMAT_VERSION, RECORDS
from sqlnorm.formats import Format
from sqlnorm.runtime.files import Output
from sqlnorm.sinks.base import RowWriter, row_writer

NOT_LOADED = "sqlnorm: the table has no record. Load it with sqlnorm load"
APPLIED = "sqlnorm: these changes have been applied already"
OTHER_BASE = "sqlnorm: the table is not the content that these changes start from"
TAMPERED = "sqlnorm: rows of the table have been changed since it was loaded"
NOT_INSERTED = "sqlnorm: the new rows could not be inserted"
CASCADES = "sqlnorm: a foreign key would delete or clear rows of another table"
NO_ROLLBACK = "sqlnorm: the table is not InnoDB and could not roll back"


class ChangeWriter(ABC):
    """Writes a change set in one format."""

    def __init__(self, header: Header, out: Output) -> None:
        self.header, self.out = header, out
        self.begin()

    def begin(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def write(self, changes: pa.RecordBatch) -> None: ...

    def finish(self, header: Header) -> None:  # noqa: B027
        """Only this header has the fingerprints and the counts."""

    def write_statements(self, *statements: str) -> None:
        self.out.write("".join(f"{statement};\n" for statement in statements).encode())


class _RowChangeWriter(ChangeWriter):
    """Writes the changes as rows, in any format that is not a script."""

    def __init__(self, writer: type[RowWriter], header: Header, out: Output) -> None:
        super().__init__(header, out)
        self._writer = writer(out, header.file_schema, header.key)

    def write(self, changes: pa.RecordBatch) -> None:
        self._writer.write(self._writer.encode(changes))

    def finish(self, header: Header) -> None:
        self._writer.finish({METADATA_KEY: header.to_json()})


def open_change_writer(file_format: Format, header: Header, out: Output) -> ChangeWriter:
    """Begin to write a change set in any format."""
    if not file_format.change_writer:
        return _RowChangeWriter(row_writer(file_format), header, out)
    writer: type[ChangeWriter] = resolve_name(file_format.change_writer)
    return writer(header, out)


def record_statements(header: Header, quote: Callable[[str], str], marked: str) -> tuple[str, str]:
    """A query for the table's fingerprint, and the statement that moves its record on.

    `marked` is an expression for the record's options with allow_incomplete among them.
    """
    options = "options" if header.is_complete else marked
    where = f"table_name = {quote(header.table)} AND format_version <= {FORMAT_VERSION}"
    date = quote(header.date) if header.date else "NULL"
    return (
        f"(SELECT max(fingerprint) FROM {RECORDS} WHERE {where})",
        f"UPDATE {RECORDS} SET fingerprint = {quote(header.result)}, row_count = {header.rows}, "
        f"source = {quote(header.source)}, dump_date = {date}, checksum = NULL, "
        f"options = {options}, loaded_at = CURRENT_TIMESTAMP WHERE {where}",
    )
