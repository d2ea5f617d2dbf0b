"""An old table and its change sets, as a source of the new table."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.changes.align import aligned
from sqlnorm.changes.change_set import ChangeSet, new_rows, require_base
from sqlnorm.errors import DumpError
from sqlnorm.fingerprint import Fingerprint
from sqlnorm.native.compare import differences
from sqlnorm.native.order import Keyed
from sqlnorm.normalize.table import NormalTable
from sqlnorm.portable import Description
from sqlnorm.progress import Progress
from sqlnorm.sources.base import Request, Source
from sqlnorm.sources.portable_rows import PortableSource
from sqlnorm.sources.runs import Run
from sqlnorm.text import safe_name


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

    def __init__(self, old: NormalTable, origin: Source, chain: Sequence[ChangeSet]) -> None:
        self._old, self._chain = old, chain
        self.name = chain[-1].name
        self.stem = safe_name(old.name)
        self.paths = [*origin.paths, *(changes.path for changes in chain)]
        self.is_whole = chain[-1].header.is_complete
        base = Fingerprint(old.schema)
        for measured in old.map(lambda chunk: Fingerprint.measure(chunk.printable)):
            base.add(measured)
        require_base(chain, str(base), old.source)

    @property
    def run(self) -> Run:
        header = self._chain[-1].header
        return Run(header.wiki, header.date)

    def describe(self, request: Request) -> Description:
        return self._chain[-1].header.description

    def batches(self, description: Description, request: Request) -> Iterator[pa.RecordBatch]:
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
