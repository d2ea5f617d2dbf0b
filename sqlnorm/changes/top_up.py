"""Turns Wikimedia's adds-changes files into the change sets that top up a table of revisions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import pyarrow as pa

from sqlnorm.changes.change_set import CHANGE_SET_FORMAT, ChangeSet
from sqlnorm.changes.comparison import Comparison
from sqlnorm.changes.definitions import header_between
from sqlnorm.changes.diffing import write_changes
from sqlnorm.changes.top_up_rows import TopUpRows
from sqlnorm.errors import DumpError, UsageError
from sqlnorm.messages import counted, listed, name_of, named, printable
from sqlnorm.model.database import Origin
from sqlnorm.model.description import Description
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.reader import SourceReader
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import Selection
from sqlnorm.reports import Report, SourceReport
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source
from sqlnorm.sources.registry import kind_in_content, open_file
from sqlnorm.sources.xml.source import XmlSource
from sqlnorm.sources.xml.tables import REVISION_SLOTS, REVISIONS

Result = TypeVar("Result")

_WHAT_THEY_LACK = (
    "adds-changes files lack moves and deletions, and what was restored or hidden later. "
    "Only a full dump, or a change set between two, has those"
)


def top_up_sources(paths: Sequence[Path]) -> list[Source]:
    """The files as sources if they are XML, and no sources if none of them is."""
    of_xml = [path for path in paths if path.is_file() and kind_in_content(path) is XmlSource]
    if not of_xml:
        return []
    for path in paths:
        if not path.is_file():
            raise DumpError(f"cannot read {name_of(path)}: there is no such file.")
        if path not in of_xml:
            raise UsageError(
                f"{name_of(of_xml[0])} is XML, and {name_of(path)} is not. Apply change sets "
                "first, and then the adds-changes files with a command of their own."
            )
    return [open_file(path) for path in paths]


@contextmanager
def top_up_chains(
    tables: Sequence[NormalizedTable],
    sources: Sequence[Source],
    planner: Planner,
    workspace: Workspace,
    report: Report,
) -> Iterator[dict[str, list[ChangeSet]]]:
    """Make temporary change sets for the revisions among `tables`, and for their slots.

    `planner` is the one that the tables were read with. The report gets the counts and notes.
    """
    revisions, slots = _table_like(REVISIONS, tables), _table_like(REVISION_SLOTS, tables)
    if revisions is None:
        raise UsageError(
            f"{sources[0].name} is XML, which can only top up a table of revisions that has the "
            f"key {listed(REVISIONS.table.key)}. For any other, make a change set with "
            "`sqlnorm diff`."
        )
    for source in sources:
        _require_same_wiki(revisions, source)
    name = sources[0].name
    if len(sources) > 1:
        name += f" and {counted(len(sources) - 1, 'more file')}"
    with TemporaryDirectory(prefix="sqlnorm-", dir=workspace.temp_dir) as folder:
        with ExitStack() as cleanup:
            added = _read_all(sources, planner, workspace, report, cleanup)
            added_revisions, added_slots = (
                [table for table in added if table.name == description.table.name]
                for description in (REVISIONS, REVISION_SLOTS)
            )
            rows = TopUpRows(revisions, added_revisions)
            results = {revisions: partial(rows.revisions, revisions, added_revisions)}
            notes = [_WHAT_THEY_LACK, *rows.notes]
            if slots:
                results[slots] = partial(rows.slots, slots, added_slots)
            elif added_slots:
                notes.append(
                    f"left out the further slots: {revisions.source} has no "
                    f"{named(REVISION_SLOTS.table.name)}"
                )
            is_complete = all(table.is_complete for table in (revisions, *added))
            chains: dict[str, list[ChangeSet]] = {}
            for old, read_rows in results.items():
                new = replace(old, stored_rows=_Rows(read_rows), is_complete=is_complete)
                path = Path(folder, f"{len(chains)}{CHANGE_SET_FORMAT.ending}")
                comparison = Comparison(old, new, header_between(old, new, name), for_mysql=False)
                with path.open("wb") as out:
                    write_changes(comparison, CHANGE_SET_FORMAT, out, workspace)
                chains[old.name] = [ChangeSet(path, top_up=name)]
        yield chains
    report.sources.append(SourceReport(name, is_complete, notes))
    report.applied += [changes.report() for (changes,) in chains.values()]


def _table_like(
    description: Description, tables: Sequence[NormalizedTable]
) -> NormalizedTable | None:
    """The table that has this description's key. Names will not do: a CSV file's is its own."""
    return next((table for table in tables if table.definition.key == description.table.key), None)


def _require_same_wiki(base: NormalizedTable, source: Source) -> None:
    of_table, of_file = _wiki_names(base.database.origin), _wiki_names(source.origin)
    if not (of_table and of_file):
        return
    if len(of_table) == len(of_file) == 2:  # Both state their wiki, so file names do not count.
        of_table, of_file = of_table[:1], of_file[:1]
    if set(of_table).isdisjoint(of_file):
        raise DumpError(
            f"{source.name} is from {printable(of_file[0])}, and {named(base.name)} in "
            f"{base.source} is from {printable(of_table[0])}. Nothing was changed."
        )


def _wiki_names(origin: Origin) -> list[str]:
    """The wiki's name as the dump states it, and then the less reliable one in its file name."""
    stated = origin.site.database if origin.site else None
    return [name for name in (stated, origin.wiki) if name]


def _read_all(
    sources: Sequence[Source],
    planner: Planner,
    workspace: Workspace,
    report: Report,
    cleanup: ExitStack,
) -> list[NormalizedTable]:
    """The files' tables, which last as long as `cleanup`."""
    chosen = planner.selection
    all_columns = Selection(where=chosen.where, allow_incomplete=chosen.allow_incomplete)
    reader = SourceReader(sources, Planner(all_columns, planner.shape), workspace)
    memory = workspace.memory // (2 * len(sources))
    tables = []
    for source in sources:
        read = cleanup.enter_context(reader.read(source, memory=memory))
        if not _table_like(REVISIONS, read.tables):
            raise UsageError(f"{source.name} has no revisions, so it is not an adds-changes file.")
        tables += read.tables
        report.sources.append(read.report())
    return tables


@dataclass(frozen=True)
class _Rows:
    """A table's rows, which are computed again for each pass."""

    read: Callable[[], Iterator[pa.RecordBatch]]

    def map(self, work: Callable[[pa.RecordBatch], Result]) -> Iterator[Result]:
        return map(work, self.read())
