"""A table whose Parquet stays on a mirror, for a reader that fetches only the rows it needs."""

from pathlib import PurePosixPath

from sqlnorm.errors import IncompleteDump
from sqlnorm.formats import FileName
from sqlnorm.mirror.cache import RangedTable
from sqlnorm.runtime.input_files import Archive, ArchiveEntry, Member
from sqlnorm.sources.own.parquet import ParquetSource


class RemoteParquetSource(ParquetSource):
    """Its `paths` give the table's description. Only its `files` give the rows."""

    def __init__(self, table: RangedTable) -> None:
        self.files = table.files
        entries = {
            PurePosixPath(file.name): ArchiveEntry(file.stored_size, 0, file.read_outline)
            for file in self.files
        }
        names = list(entries)
        if table.namespaces:  # They are looked for beside the table.
            data = table.namespaces.read_bytes()
            entries[PurePosixPath(table.namespaces.name)] = ArchiveEntry(
                len(data), 0, lambda position, count: data[position : position + count]
            )
        folder = Archive(table.folder, entries)
        parts = [Member(folder, name) for name in names]
        super().__init__(parts, FileName.parse(parts[0].name).bare_stem)
        if not self.header.is_complete or self._lone_part:
            raise IncompleteDump(f"{self.name} holds only some of its table. Try another mirror.")

    @property
    def can_be_read_in_place(self) -> bool:
        return True
