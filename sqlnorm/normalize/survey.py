"""Looks into a source for its tables' definitions, without reading their rows."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

import pyarrow as pa

from sqlnorm.normalize.collector import RowCollector, ValueForms
from sqlnorm.normalize.outcome import NormalizedSource, normalized_source, table_without_rows
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.sort.spill import SpillFile
from sqlnorm.normalize.sort.spool import SortSpace
from sqlnorm.normalize.table import NormalizedTable, TableBatch
from sqlnorm.progress import Advance
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import ReadRequest, Source, SourceBatch, SourceContents

SMALL_SOURCE_BYTES = 4 << 20  # A pass over this much, even compressed, takes no noticeable time.
FIRST_BATCH_BYTES = 1 << 16


def peek(source: Source, planner: Planner) -> NormalizedSource:
    """The tables at the start of a source. It returns at once, so it may miss later ones."""
    return _survey(source, planner, replace(planner.request(source), peek=True))


def survey(
    source: Source,
    planner: Planner,
    unwanted: Sequence[str] = (),
    advance: Advance = lambda amount: None,
) -> NormalizedSource:
    """All tables of a source. For a dump, that takes a pass over the whole file.

    The pass over an XML dump ends once only `unwanted` tables can still come.
    """
    request = replace(planner.request(source), unwanted=unwanted, advance=advance)
    return _survey(source, planner, request)


def quick_survey(source: Source, planner: Planner) -> NormalizedSource:
    """Like `survey`, but a file that seldom holds more than its first tables is only peeked at.

    Use this only where reading the rows would reveal a mistake.
    """
    found = peek(source, planner)
    if found.complete:
        return found
    if is_wiki_table_file(source, found) or is_not_worth_a_survey(source, found):
        return found
    return survey(source, planner)


def is_named_after_table(source: Source, found: NormalizedSource) -> bool:
    """Whether a source is named after one of the tables that were found in it."""
    return any(source.is_named_after(table.plan.declared.name) for table in found.tables)


def is_not_worth_a_survey(source: Source, found: NormalizedSource) -> bool:
    """Whether a source is large, and seldom holds more than the tables that a peek has found.

    That is so if it is named after one of them, or is an XML dump.
    """
    if not found.tables or (source.size or 0) <= SMALL_SOURCE_BYTES:
        return False
    return is_named_after_table(source, found) or source.possible_tables is not None


def is_wiki_table_file(source: Source, found: NormalizedSource) -> bool:
    """Whether a source is named after a MediaWiki table in it. Wikimedia's files hold one each."""
    return any(
        table.plan.description.is_mediawiki and source.is_named_after(table.name)
        for table in found.tables
    )


def _survey(source: Source, planner: Planner, request: ReadRequest) -> NormalizedSource:
    contents = SourceContents()
    for _ in source.read(replace(request, definitions_only=True), contents):
        pass
    tables = []
    for table in contents.tables:
        plan = planner.plan(table.definition, table.description)
        tables.append(table_without_rows(plan, table, source, planner))
    return normalized_source(source, contents, tables, planner)


def first_batches(
    source: Source, table: NormalizedTable, planner: Planner, workspace: Workspace
) -> Generator[pa.RecordBatch, None, None]:
    """A table's portable rows in the source's own order, for a caller that will stop early."""
    request = replace(planner.request(source), batch_bytes=FIRST_BATCH_BYTES)
    with closing(source.read(request, SourceContents())) as batches:
        for rows in batches:
            if rows.table.definition.name == table.name:
                yield portable_rows(rows, table, planner, workspace)


def portable_rows(
    rows: SourceBatch, table: NormalizedTable, planner: Planner, workspace: Workspace
) -> pa.RecordBatch:
    """One batch of a table's rows in the portable form, in the source's own order."""
    space = SortSpace(workspace.memory, SpillFile(None), workspace.workers)
    plan = planner.plan(rows.table.definition, rows.table.description)
    condition = planner.condition_for(table.plan)
    collector = RowCollector(
        plan, rows, table.source, space, ValueForms(), sort=False, condition=condition
    )
    return TableBatch(table, collector.prepare(rows).sorted_rows.batch).portable
