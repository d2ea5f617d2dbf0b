"""An old table and its change sets, as a source of the new table."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import aligned
from sqlnorm.changes.change_set import ChangeSet, new_rows, require_base
from sqlnorm.errors import DumpError
from sqlnorm.model.database import Origin
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.native.compare import differences
from sqlnorm.native.order import Keyed
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.progress import Progress
from sqlnorm.reports import Report, TableReport
from sqlnorm.runtime.names import safe_name
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sinks.conversion import Conversion
from sqlnorm.sinks.destination import Destination
from sqlnorm.sinks.file_set import WriteOptions
from sqlnorm.sources.base import ReadRequest, Source
from sqlnorm.sources.own.base import PortableSource
from sqlnorm.sources.own.csv import CsvSource


def _patched(old: Iterator[pa.RecordBatch], changes: ChangeSet) -> Iterator[pa.RecordBatch]:
    key, schema = changes.header.key, changes.header.description.schema
    for rows, changed in aligned(old, changes.batches(Progress()), key):
        if changed is None:
            yield rows
            continue
        pieces = [new_rows(changed)]
        if rows is not None:
            old_rows, change_rows, _ = differences(rows, changed, key, [])
            pieces.append(rows.take(old_rows.filter(pc.less(change_rows, 0))))
        batch = pa.concat_batches(
            [pa.record_batch(piece.columns, schema=schema) for piece in pieces]
        )
        in_order, _ = Keyed(batch, [schema.names.index(name) for name in key]).sort()
        yield batch if in_order is None else in_order


class Patched(PortableSource):
    """The table that a chain of change sets makes of an old one."""

    def __init__(self, old: NormalizedTable, origin: Source, chain: Sequence[ChangeSet]) -> None:
        self._old, self._chain = old, chain
        self.name = chain[-1].name
        self.stem = safe_name(old.name)
        self.paths = [*origin.paths, *(changes.path for changes in chain)]
        self.is_complete = chain[-1].header.is_complete
        base = Fingerprint(old.schema)
        for measured in old.map(lambda chunk: Fingerprint.measure(chunk.portable_for_text)):
            base.add(measured)
        require_base(chain, str(base), old.source)

    @property
    def origin(self) -> Origin:
        header = self._chain[-1].header
        return Origin(header.wiki, header.date)

    def describe(self, request: ReadRequest) -> Description:
        return self._chain[-1].header.description

    def batches(self, description: Description, request: ReadRequest) -> Iterator[pa.RecordBatch]:
        batches, result = self._old.batches(), Fingerprint(description.schema)
        for changes in self._chain:
            batches = _patched(batches, changes)
        for batch in batches:
            result.add(Fingerprint.measure(batch))
            request.advance(batch.nbytes)
            yield batch
        if str(result) != self._chain[-1].header.result:
            raise DumpError(
                f"{self.name} is damaged: it does not lead to the content that it names."
            )


def rebuild(
    old: Source,
    chain: Sequence[ChangeSet],
    planner: Planner,
    workspace: Workspace,
    destination: Destination,
    options: WriteOptions,
) -> TableReport:
    """Write the table that a chain of change sets makes of an old source."""
    if isinstance(old, CsvSource):  # It has no types of its own.
        old.description = chain[0].header.description
    with SourceReader([old], planner, workspace).read(old, memory=workspace.memory // 2) as read:
        patched, report = Patched(read.only_table(), old, chain), Report()
        with Conversion(destination, options, workspace, patched.paths) as conversion:
            conversion.convert(SourceReader([patched], Planner(), workspace), patched, report)
    return report.tables[0]
