"""Reads the rows of a command's sources into normalized tables."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from sqlnorm.errors import DumpError, SourceLost
from sqlnorm.messages import counted, name_of, named, printable
from sqlnorm.model.database import Database
from sqlnorm.model.table import Index
from sqlnorm.normalize.collector import PreparedBatch, RowCollector, ValueForms
from sqlnorm.normalize.collisions import CollisionCheck, indexes_to_check
from sqlnorm.normalize.forecast import DiskForecast, OutputSpace
from sqlnorm.normalize.name_check import NameCheck
from sqlnorm.normalize.outcome import (
    NormalizedSource,
    normalized_source,
    table_with_rows,
    with_final_names,
)
from sqlnorm.normalize.placement import Placement
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.rejects import RejectLog, RejectsFile
from sqlnorm.normalize.screening import Screen
from sqlnorm.normalize.sort.spill import SpillFile
from sqlnorm.normalize.sort.spool import SortSpace
from sqlnorm.normalize.survey import is_wiki_table_file, peek, quick_survey, survey
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.reports import Finding
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import (
    IgnoreOrReplaceInserts,
    ReadRequest,
    Source,
    SourceBatch,
    SourceContents,
    SourceTable,
    TableId,
)

RETRY_SECONDS = (0.5, 1, 2, 4, 8, 16, 32)  # Together, long enough for a server to restart.

Validate = Callable[[NormalizedTable], None]


class SourceReader:
    """Reads each of a command's sources, and refuses a name in the options that none of them has.

    A mistyped name is refused at once, by a survey. A pipe cannot be surveyed, so with one among
    the sources that happens as soon as it has been read.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        planner: Planner,
        workspace: Workspace,
        rejects: RejectsFile | None = None,
    ) -> None:
        """With `rejects`, a row that would stop the read goes there."""
        self.rejects = rejects
        self.sources = sources
        self.planner = planner
        self.workspace = workspace
        self._names = NameCheck(planner)
        self._unread_pipes = {source for source in sources if not source.can_be_reread}
        self._unread = set(sources)
        self.placement = Placement(sources, planner)
        self._check_names()

    def separate_databases(self) -> None:
        """Have `read` give each table its `db_schema`, if the sources have several databases."""
        self.placement.is_enabled = True

    def _check_names(self) -> None:
        """Look into the sources as far as it takes to match every name, or raise UsageError."""
        if self._unread_pipes:
            return
        may_hold_more = []
        for source in self.sources:
            if source.can_be_reread and not self._names.is_satisfied:
                found = peek(source, self.planner)
                self._names.add(found)
                if not (found.complete or is_wiki_table_file(source, found)):
                    may_hold_more.append(source)
        for source in may_hold_more:
            if not self._names.is_satisfied:
                self._names.add(survey(source, self.planner, self._names.needless_tables(source)))
        self._names.raise_for_unmatched()

    def sources_with_tables(self) -> list[Source]:
        """The sources that hold any of the selected tables."""
        surveys = [quick_survey(source, self.planner) for source in self.sources]
        for found in surveys:
            self._record_names(found)
        return [found.source for found in surveys if found.tables]

    def peek(self, source: Source) -> NormalizedSource:
        """The tables at the start of a source, without their rows. This uses a pipe up."""
        found = peek(source, self.planner)
        self._record_names(found)
        return found

    @contextmanager
    def read(
        self,
        source: Source,
        forms: ValueForms | None = None,
        validate: Validate = lambda table: None,
        *,
        skip: Collection[str | TableId] = (),
        skip_small: Collection[str] = (),
        memory: int | None = None,
        output_space: OutputSpace | None = None,
    ) -> Iterator[NormalizedSource]:
        """Read a source to its end. Its rows stay available until the block ends.

        `validate` gets each table before its rows are read, and may raise an error. The
        tables in `skip` are passed over, and so are those in `skip_small`, which are too small to
        mislead the forecast of disk space. `memory` is for a caller that holds two sources at once.
        If a live source is lost, it is read again from its start, so that all its tables come from
        one snapshot.
        """
        forms = forms or ValueForms()
        unwanted = {*skip, *skip_small}
        request = replace(self.planner.request(source), for_mysql=forms.mysql, unwanted=unwanted)
        takes_all = request.tables.is_default and not (skip or self.planner.condition)
        workspace = self.workspace
        for attempt, pause in enumerate([*RETRY_SECONDS, None], start=1):
            with ExitStack() as cleanup:
                spill = cleanup.enter_context(closing(SpillFile(workspace.temp_dir)))
                space = SortSpace(memory or workspace.memory, spill, workspace.workers)
                cleanup.callback(space.close)
                log = None
                if self.rejects:
                    log = cleanup.enter_context(closing(RejectLog(source.name, workspace)))
                reading = _ReadAttempt(
                    source, request, self.planner, workspace, space, forms, validate, log
                )
                try:
                    read = reading.run(output_space, takes_all=takes_all)
                except SourceLost as lost:
                    if pause is None:
                        message = f"{lost.message} (tried {attempt} times)"
                        raise SourceLost(message, lost.advice) from None
                else:
                    if attempt > 1:
                        read.notes.append(
                            f"the connection to {source.name} was lost, so it was read again"
                        )
                    self._record_names(read)
                    self.placement.place(read)
                    if self.rejects and log:
                        _write_rejects(log, self.rejects, read)
                    yield read
                    return
            with workspace.progress.stage(f"waiting for {source.name}", None, "steps"):
                time.sleep(pause)

    def _record_names(self, read: NormalizedSource) -> None:
        self._names.add(read)
        if read.source in self._unread_pipes:
            self._unread_pipes.remove(read.source)
            self._check_names()
        self._unread.discard(read.source)
        if not self._unread:
            self._names.require_a_table()


def _write_rejects(log: RejectLog, file: RejectsFile, read: NormalizedSource) -> None:
    file.add(log.chunks())
    for table in read.tables:
        if count := log.counts[table.database.name, table.plan.declared.name]:
            table.rejected = count
            message = f"rejected {counted(count, 'row')}"
            table.findings.append(Finding("rejected-rows", None, message, drift=True))
    if total := log.counts.total():
        read.notes.append(
            f"{name_of(file.path)} holds {counted(total, 'rejected row')} of {read.source.name}"
        )


def _size_of(rows: SourceBatch) -> int:
    return int(rows.batch.nbytes)


class _ReadAttempt:
    """One attempt to read a source from its start to its end."""

    def __init__(
        self,
        source: Source,
        request: ReadRequest,
        planner: Planner,
        workspace: Workspace,
        space: SortSpace,
        forms: ValueForms,
        validate: Validate,
        log: RejectLog | None,
    ) -> None:
        self._log = log
        self._source = source
        self._planner = planner
        self._workspace = workspace
        self._request = replace(
            request,
            batch_bytes=space.batch_bytes,
            threads=workspace.decompression_threads,
            rejects_rows=log is not None,
        )
        self._space = space
        self._forms = forms
        self._validate = validate
        self._collectors: dict[TableId, RowCollector] = {}

    def run(self, output_space: OutputSpace | None, *, takes_all: bool) -> NormalizedSource:
        """Read all rows, and return the finished tables."""
        source, request = self._source, self._request
        contents = SourceContents()
        # If only some rows are wanted, the first ones say nothing of the rest.
        size = source.size if takes_all else None
        forecast = DiskForecast(source.name, size, self._space, output_space)
        label = f"reading {printable(source.stem) or source.name}"
        with self._workspace.progress.stage(label, source.size, "bytes") as advance:
            request = replace(request, advance=forecast.counting(advance))
            with closing(source.read(request, contents)) as batches:
                work = self._with_collectors(batches)
                for prepared in self._workspace.workers.map(self._prepare, work, _size_of):
                    forecast.add(prepared.sorted_rows.batch, prepared.collector.is_compact)
                    prepared.collector.add(prepared)
        tables = [
            table_with_rows(table, self._collectors.get(table.id), source, self._planner)
            for table in contents.tables
        ]
        self._check_late_collisions(contents.tables)
        if contents.complete is None:
            contents.notes.append(
                f"{source.name} has no end marker, so sqlnorm cannot tell whether it is complete"
            )
        return normalized_source(source, contents, tables, self._planner)

    def _with_collectors(self, batches: Iterator[SourceBatch]) -> Iterator[SourceBatch]:
        """Pass the batches on, having made a collector for each table at its first batch."""
        for rows in batches:
            table = rows.table
            if table.id not in self._collectors:
                plan = self._planner.plan(table.definition, table.description)
                bare = NormalizedTable(plan, self._source.name, Database(table.database))
                self._validate(with_final_names(bare, self._planner))
                self._collectors[table.id] = RowCollector(
                    plan,
                    rows,
                    self._source.name,
                    self._space,
                    self._forms,
                    sort=self._planner.shape.sort,
                    condition=self._planner.condition_for(plan),
                    checks=self._collision_checks(plan, table.ignore_or_replace_inserts),
                    screen=Screen(table.id, self._log) if self._log else None,
                )
            yield rows

    def _prepare(self, rows: SourceBatch) -> PreparedBatch:
        return self._collectors[rows.table.id].prepare(rows)

    def _collision_checks(
        self, plan: Plan, inserts: IgnoreOrReplaceInserts | None, checked: Collection[Index] = ()
    ) -> list[CollisionCheck]:
        if not (inserts and self._planner.shape.sort):
            return []
        is_filtered = self._planner.condition_for(plan) is not None
        return [
            CollisionCheck(index, inserts, plan, self._source.name, self._space)
            for index in indexes_to_check(inserts, plan, is_filtered=is_filtered)
            if index not in checked
        ]

    def _check_late_collisions(self, tables: list[SourceTable]) -> None:
        """Read the source again if INSERT IGNORE, REPLACE or an index came after other rows.

        That is rare, so plain INSERTs do not pay for keeping what the check needs.
        """
        source = self._source
        late: dict[TableId, list[CollisionCheck]] = {}
        for table in tables:
            collector = self._collectors.get(table.id)
            if collector is None:
                continue
            checked = [check.index for check in collector.checks]
            if checks := self._collision_checks(
                collector.plan, table.ignore_or_replace_inserts, checked
            ):
                late[table.id] = checks
        if not late:
            return
        if not source.can_be_reread:
            _database, name = next(iter(late))
            raise DumpError(
                f"{source.name}: INSERT IGNORE or REPLACE follows other rows of {named(name)}, and "
                "finding the rows that a server would drop takes a second pass. "
                "Save the dump to a file, and pass that."
            )
        with closing(source.read(self._request, SourceContents())) as batches:
            for rows in batches:
                for check in late.get(rows.table.id, []):
                    check.add(check.prepare(rows))
        for checks in late.values():
            for check in checks:
                check.finish()
