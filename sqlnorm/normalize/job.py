"""One command's run: its threads, its memory, and the reading of each source."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlnorm import machine
from sqlnorm.errors import UsageError
from sqlnorm.findings import Finding
from sqlnorm.model import Table
from sqlnorm.normalize.intake import Intake, Needs, Prepared
from sqlnorm.normalize.plan import Plan, columns_called, make_plan
from sqlnorm.normalize.spill import SpillFile
from sqlnorm.normalize.spool import Store
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Options, as_list, parse_size
from sqlnorm.progress import Advance
from sqlnorm.schema.references import References
from sqlnorm.sources.base import Contents, Request, Source, SourceTable, is_called
from sqlnorm.text import listed, named, printable
from sqlnorm.workers import Line, Workers

_MOST_NAMES_SHOWN = 30


@dataclass(frozen=True)
class Normalized:
    """A source that has been read to its end."""

    tables: list[NormalTable]
    complete: bool | None
    notes: list[str]


class Job:
    def __init__(self, options: Options, near: Path | None = None) -> None:
        """Rows spill to the folder `near`, if it is on a disk and no other was asked for."""
        if options.temp_dir and not Path(options.temp_dir).is_dir():
            raise UsageError(f"--temp-dir {options.temp_dir} is not a folder.")
        self.options = options
        self.references = References(options)
        self.budget = parse_size(options.memory) if options.memory else machine.default_memory()
        self.workers = Workers(options.threads or machine.usable_cores())
        self._near = near
        self._unmet_tables = dict.fromkeys(as_list(options.table))
        self._unmet_text = dict.fromkeys(as_list(options.text))
        self._tables_seen: dict[str, None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()

    @property
    def temp_dir(self) -> Path | None:
        chosen = self.options.temp_dir
        return Path(chosen) if chosen else machine.default_temp_dir(self._near)

    def plan(self, table: SourceTable) -> Plan:
        return make_plan(table.definition, self.references, self.options)

    def _request(self, batch_bytes: int, advance: Advance, peek: bool = False) -> Request:
        tables, allow_incomplete = as_list(self.options.table), self.options.allow_incomplete
        define = self.references.define
        return Request(tables, define, batch_bytes, advance, allow_incomplete, peek, peek)

    def peek(self, source: Source) -> Normalized:
        """The definitions alone, from no more of the source than they need."""
        contents = Contents()
        for _ in source.read(self._request(1 << 20, lambda _: None, peek=True), contents):
            pass
        tables = [self._table(source, table, None) for table in contents.tables]
        return self._account_for(contents, tables, contents.notes)

    @contextmanager
    def read(
        self, source: Source, needs: Needs, foresee: Callable[[Plan], None] = lambda plan: None
    ) -> Iterator[Normalized]:
        """Read a source to its end. `foresee` gets each table early, and may refuse it."""
        with closing(SpillFile(self.temp_dir)) as file:
            store = Store(self.budget, file, self.workers)
            contents = Contents()
            intakes = self._take_in(source, contents, store, needs, foresee)
            tables = [self._settled(source, table, intakes.get(table)) for table in contents.tables]
            notes = contents.notes
            if contents.complete is None:
                notes.append(
                    f"{source.name} has no ending of its own, "
                    "so a cut between two statements would not show"
                )
            try:
                yield self._account_for(contents, tables, notes)
            finally:
                for spool in list(store.spools):
                    spool.discard()

    def _take_in(
        self,
        source: Source,
        contents: Contents,
        store: Store,
        needs: Needs,
        foresee: Callable[[Plan], None],
    ) -> dict[SourceTable, Intake]:
        intakes: dict[SourceTable, Intake] = {}
        line: Line[Prepared] = Line(self.workers)
        label = f"reading {printable(source.stem) or source.name}"
        with (
            self.options.progress.stage(label, source.size, "bytes") as advance,
            closing(source.read(self._request(store.batch_bytes, advance), contents)) as batches,
        ):
            for rows in batches:
                if rows.table not in intakes:
                    foresee(plan := self.plan(rows.table))
                    intakes[rows.table] = Intake(plan, source.name, store, needs, self.options.sort)
                for prepared in line.add(intakes[rows.table].prepare, rows):
                    prepared.intake.add(prepared)
            for prepared in line.drain():
                prepared.intake.add(prepared)
        return intakes

    def _table(self, source: Source, table: SourceTable, intake: Intake | None) -> NormalTable:
        plan = intake.plan if intake and intake.plan.dump == table.definition else self.plan(table)
        findings, notes = list(plan.findings), list(table.notes)
        if not table.names_columns:
            message = "the INSERTs name no columns: named in every INSERT and COPY"
            findings.append(Finding("no-column-list", None, message, drift=True))
        if plan.table.left_out:
            notes.append(f"left out: {', '.join(plan.table.left_out)}")
        is_sorted = self.options.sort and bool(plan.table.key)
        return NormalTable(
            plan, source.name, table.database, table.rows, is_sorted, findings, notes
        )

    def _settled(self, source: Source, read: SourceTable, intake: Intake | None) -> NormalTable:
        table = self._table(source, read, intake)
        key = table.definition.key
        if not intake:
            message = "the table has no rows: its outputs are empty, with their types"
            table.findings.append(Finding("empty-table", None, message, drift=False))
            return table
        intake.settle(key)
        table.spool, table.tally = intake.spool, intake.tally
        if key and not self.options.sort:
            table.notes.append("--no-sort: rows stay in input order, and keys were not compared")
        elif key and not intake.spool.was_in_order:
            message = f"the rows are out of key order: sorted by {listed(key)}"
            table.findings.append(Finding("row-order", None, message, drift=True))
        return table

    def _account_for(
        self, contents: Contents, tables: list[NormalTable], notes: list[str]
    ) -> Normalized:
        self._tables_seen |= dict.fromkeys([*contents.passed_over, *(t.name for t in tables)])
        for table in tables:
            self.note_met(table.database, table.plan.dump)
        return Normalized(tables, contents.complete, notes)

    def note_met(self, database: str | None, table: Table) -> None:
        for wanted in list(self._unmet_tables):
            if is_called(wanted, database, table.name):
                del self._unmet_tables[wanted]
        for name in columns_called(self._unmet_text, table):
            del self._unmet_text[name]

    def require_all_met(self) -> None:
        """Once every source is read: a name that matched nothing was probably mistyped."""
        if self._unmet_tables:
            seen = list(self._tables_seen)
            there = ", ".join(map(named, seen[:_MOST_NAMES_SHOWN]))
            there += ", ..." * (len(seen) > _MOST_NAMES_SHOWN)
            missing = named(next(iter(self._unmet_tables)))
            raise UsageError(f"there is no table {missing}. The tables are: {there}.")
        if self._unmet_text:
            raise UsageError(
                f"--text: no table has a column {named(next(iter(self._unmet_text)))}."
            )
