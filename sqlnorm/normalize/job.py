"""One command's run: its threads, its memory, and the reading of each source."""

import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pyarrow as pa

from sqlnorm import machine
from sqlnorm.errors import DumpError, SourceLost, UsageError
from sqlnorm.model import Index
from sqlnorm.normalize.collisions import CollisionCheck, indexes_to_check
from sqlnorm.normalize.forecast import Forecast, Weigh
from sqlnorm.normalize.intake import Intake, Needs, Prepared
from sqlnorm.normalize.outcome import outlined, settle
from sqlnorm.normalize.plan import Plan, describe_header, make_plan
from sqlnorm.normalize.spill import SpillFile
from sqlnorm.normalize.spool import Store
from sqlnorm.normalize.table import Chunk, NormalTable
from sqlnorm.normalize.unmet import Unmet
from sqlnorm.options import Options, as_list, parse_size
from sqlnorm.schema.references import References
from sqlnorm.sources.base import Contents, Request, Rows, SilentInserts, Source, SourceTable
from sqlnorm.sources.runs import run_in_name
from sqlnorm.text import named, printable
from sqlnorm.workers import Workers

if TYPE_CHECKING:
    from sqlnorm.normalize.where import Condition

RETRY_SECONDS = (0.5, 1, 2, 4, 8, 16, 32)  # Long enough for a server to restart.
SMALL_SOURCE_BYTES = 4 << 20  # Passing over this much, even compressed, is hardly felt.


@dataclass(frozen=True)
class Normalized:
    """A source that has been read."""

    tables: list[NormalTable]
    complete: bool | None
    notes: list[str]
    passed_over: list[str]


class Job:
    def __init__(self, options: Options, near: Path | None = None) -> None:
        """Rows spill to the folder `near`, if it is on a disk and no other was asked for."""
        if options.temp_dir and not Path(options.temp_dir).is_dir():
            raise UsageError(f"--temp-dir {options.temp_dir} is not a folder.")
        self.options = options
        self.references = References(options)
        self.budget = parse_size(options.memory) if options.memory else machine.default_memory()
        self.workers = Workers(options.threads or machine.usable_cores())
        self.output: tuple[Path, Weigh] | None = None  # For the forecast of disk space.
        self._near = near
        self._unmet = Unmet(options)
        self._condition: Condition | None = None
        self._condition_fitted = False
        if options.where is not None:
            from sqlnorm.normalize import where

            self._condition = where.Condition(options.where)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()

    @property
    def temp_dir(self) -> Path | None:
        chosen = self.options.temp_dir
        return Path(chosen) if chosen else machine.default_temp_dir(self._near)

    def _plan(self, table: SourceTable) -> Plan:
        """The plan by which all of a table's batches are handled."""
        return make_plan(table.start.definition, self.references, self.options, table.description)

    def _condition_for(self, plan: Plan) -> "Condition | None":
        fits = self._condition is not None and self._condition.fits(plan)
        self._condition_fitted |= fits
        return self._condition if fits else None

    def _request(self, source: Source) -> Request:
        tables, define = as_list(self.options.table), self.references.define
        request = Request(tables, define, 1 << 20, lambda _: None, self.options.allow_incomplete)
        is_of_run = run_in_name(source.stem) is not None
        describe = partial(describe_header, self.references, self.options, is_of_run)
        return replace(request, describe=describe)

    def peek(self, source: Source, *, to_the_end: bool = False) -> Normalized:
        """The definitions alone, from no more of the source than they need."""
        contents = Contents()
        request = replace(self._request(source), definitions_only=True, peek=not to_the_end)
        for _ in source.read(request, contents):
            pass
        tables = [self._peeked(source, table) for table in contents.tables]
        return self._account_for(source, contents, tables)

    def first_batches(
        self, source: Source, table: NormalTable
    ) -> Generator[pa.RecordBatch, None, None]:
        """A table's portable rows as they come, for a caller that will stop early."""
        store = Store(self.budget, SpillFile(None), self.workers)
        condition = self._condition_for(table.plan)
        request = replace(self._request(source), batch_bytes=1 << 16)
        with closing(source.read(request, Contents())) as read:
            for rows in read:
                if rows.table.definition.name != table.name:
                    continue
                plan = self._plan(rows.table)
                intake = Intake(plan, source.name, store, Needs(), False, condition)
                yield Chunk(table, intake.prepare(rows).ordered.rows.batch).portable

    def outline(self, source: Source) -> Normalized:
        """Every table's definition, even if that takes a pass over the whole source."""
        found = self.peek(source)
        # users.sql may go on after `users`. Wikimedia's files hold one table each.
        is_wiki = any(table.plan.description.is_mediawiki for table in found.tables)
        takes_name_on_trust = is_wiki or (source.size or 0) > SMALL_SOURCE_BYTES
        if found.complete or (takes_name_on_trust and is_all_of(source, found)):
            return found
        return self.peek(source, to_the_end=True)

    def look_ahead(self, sources: Sequence[Source]) -> None:
        """Refuse a mistyped name before the long work, unless a source can be read only once."""
        if all(source.can_be_reread for source in sources):
            for look in (self.peek, self.outline):
                for source in sources:
                    if self._unmet or (self._condition and not self._condition_fitted):
                        look(source)
            self.require_all_met()

    @contextmanager
    def read(
        self,
        source: Source,
        needs: Needs,
        foresee: Callable[[Plan], None] = lambda plan: None,
        *,
        unwanted: Collection[str] = (),
        share: int = 1,
    ) -> Iterator[Normalized]:
        """Read a source to its end, in one `share` of the memory budget.

        `foresee` gets each table early, and may refuse it. A live source that goes away is read
        again from its start, so that all its tables are of one snapshot.
        """
        request = replace(self._request(source), exact=needs.exact, unwanted=unwanted)
        for attempt, pause in enumerate((*RETRY_SECONDS, None), 1):
            with ExitStack() as cleanup:
                file = cleanup.enter_context(closing(SpillFile(self.temp_dir)))
                store = cleanup.enter_context(
                    closing(Store(self.budget // share, file, self.workers))
                )
                try:
                    read = self._read(source, request, store, needs, foresee)
                except SourceLost as lost:
                    if pause is None:
                        raise SourceLost(f"{lost} (tried {attempt} times)") from None
                else:
                    if attempt > 1:
                        read.notes.append(
                            f"{source.name} went away, and was read again from its start"
                        )
                    yield read
                    return
            with self.options.progress.stage(f"waiting for {source.name}", None, "steps"):
                time.sleep(pause)

    def _read(
        self,
        source: Source,
        request: Request,
        store: Store,
        needs: Needs,
        foresee: Callable[[Plan], None],
    ) -> Normalized:
        contents = Contents()
        intakes: dict[SourceTable, Intake] = {}
        # Where only some rows are wanted, the first ones say nothing of the rest.
        takes_all = not (request.tables or request.unwanted or self._condition)
        forecast = Forecast(source.name, (source.size or 0) * takes_all, store, self.output)

        def prepare(rows: Rows) -> Prepared:
            return intakes[rows.table].prepare(rows)

        def with_intakes(batches: Iterator[Rows]) -> Iterator[Rows]:
            for rows in batches:
                if rows.table not in intakes:
                    foresee(plan := self._plan(rows.table))
                    checks = self._checks(source, plan, rows.table.start.silent_inserts, store)
                    intakes[rows.table] = Intake(
                        plan,
                        source.name,
                        store,
                        needs,
                        self.options.sort,
                        self._condition_for(plan),
                        checks,
                    )
                yield rows

        label = f"reading {printable(source.stem) or source.name}"
        with self.options.progress.stage(label, source.size, "bytes") as advance:
            advance = forecast.counting(advance)
            request = replace(request, batch_bytes=store.batch_bytes, advance=advance)
            with closing(source.read(request, contents)) as batches:
                for prepared in self.workers.map(prepare, with_intakes(batches)):
                    forecast.see(prepared.ordered.rows.batch)
                    prepared.intake.add(prepared)
        tables = [self._finished(source, table, intakes.get(table)) for table in contents.tables]
        self._check_late_collisions(source, request, store, intakes)
        if contents.complete is None:
            contents.notes.append(
                f"{source.name} has no ending of its own, so a cut between rows might not show"
            )
        return self._account_for(source, contents, tables)

    def _peeked(self, source: Source, table: SourceTable) -> NormalTable:
        plan = make_plan(table.definition, self.references, self.options, table.description)
        is_filtered = self._condition_for(plan) is not None
        return outlined(plan, table, source.name, self.options, None, is_filtered)

    def _finished(self, source: Source, table: SourceTable, intake: Intake | None) -> NormalTable:
        """A table with its rows, and the plan that all of the source leads to."""
        plan = early = intake.plan if intake else self._plan(table)
        if early.undecided or early.dump != table.definition:
            in_use = intake.tally.dead_in_use if intake else set()
            plan = make_plan(
                table.definition, self.references, self.options, table.description, in_use
            )
        self._unmet.see_plan(early)
        condition = self._condition_for(early)
        if condition and intake:
            condition.require_same_columns(early, plan)
        finished = outlined(plan, table, source.name, self.options, intake, condition is not None)
        settle(finished, intake)
        return finished

    def _checks(
        self,
        source: Source,
        plan: Plan,
        inserts: SilentInserts | None,
        store: Store,
        done: Collection[Index] = (),
    ) -> list[CollisionCheck]:
        if not (inserts and self.options.sort):
            return []
        indexes = indexes_to_check(inserts, plan, self._condition_for(plan) is not None)
        return [
            CollisionCheck(index, inserts, plan, source.name, store)
            for index in indexes
            if index not in done
        ]

    def _check_late_collisions(
        self, source: Source, request: Request, store: Store, intakes: dict[SourceTable, Intake]
    ) -> None:
        """Read the source again if INSERT IGNORE, REPLACE or an index came after a table's first
        rows. That is rare, and so plain INSERTs need not keep anything for the check."""
        late: dict[tuple[str | None, str], list[CollisionCheck]] = {}
        for table, intake in intakes.items():
            done = [check.index for check in intake.checks]
            if checks := self._checks(source, intake.plan, table.silent_inserts, store, done):
                late[table.database, table.definition.name] = checks
        if not late:
            return
        if not source.can_be_reread:
            (_, name), *_ = late
            raise DumpError(
                f"{source.name}: INSERT IGNORE or REPLACE follows other rows of {named(name)}, and "
                "finding the rows that a server would drop takes a second pass. "
                "Save the dump to a file, and pass that."
            )
        with closing(source.read(replace(request, advance=lambda _: None), Contents())) as batches:
            for rows in batches:
                for check in late.get((rows.table.database, rows.table.definition.name), []):
                    check.add(check.prepare(rows))
        for check in chain.from_iterable(late.values()):
            check.finish()

    def _account_for(
        self, source: Source, contents: Contents, tables: list[NormalTable]
    ) -> Normalized:
        for name in contents.passed_over:
            self._unmet.see_table(None, name)
        for table in tables:
            self._unmet.see_table(table.database or source.database, table.name)
            self._unmet.see_plan(table.plan)
            table.run = replace(source.run, wiki=table.database or source.run.wiki)
            table.is_complete = contents.complete is not False
        notes = [*source.notes, *contents.notes]
        return Normalized(tables, contents.complete, notes, contents.passed_over)

    def require_all_met(self) -> None:
        """For when every source has been seen."""
        self._unmet.refuse()
        if self._condition and self._condition.misfit and not self._condition_fitted:
            raise self._condition.misfit


def is_all_of(source: Source, peek: Normalized) -> bool:
    """Whether a peek saw every table, as far as anything but reading on can tell."""
    return bool(peek.complete) or any(source.is_named_after(table.name) for table in peek.tables)
