"""A loaded table as a source, so that it can be compared with a dump."""

from collections.abc import Iterator
from contextlib import closing

import pyarrow as pa

from sqlnorm.databases import read_back
from sqlnorm.databases.base import Database
from sqlnorm.portable import Description
from sqlnorm.sources.base import Request
from sqlnorm.sources.portable_rows import PortableSource
from sqlnorm.text import safe_name


class LoadedTable(PortableSource):
    """The described columns of a table in a database."""

    def __init__(self, database: Database, description: Description) -> None:
        self._database, self._description = database, description
        self.name, self.stem = database.name, safe_name(description.table.name)

    @property
    def can_be_reread(self) -> bool:
        return True

    def describe(self, request: Request) -> Description:
        return self._description

    def batches(self, description: Description, request: Request) -> Iterator[pa.RecordBatch]:
        with closing(read_back.batches_in(self._database, description)) as batches:
            for batch in batches:
                request.advance(batch.nbytes)
                yield batch
