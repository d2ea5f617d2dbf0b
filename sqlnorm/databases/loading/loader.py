"""`Loader`: loads tables into one schema, and knows from its records which it holds already."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.base.append import Appender
from sqlnorm.databases.base.load_queue import LoadQueue
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.loading.repeated_append import is_appended_already
from sqlnorm.databases.read_back import holds_recorded_content
from sqlnorm.errors import DatabaseError, UsageError
from sqlnorm.messages import named
from sqlnorm.model.database import Database
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.stored_description import description_to_json
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import with_rejected_rows, with_source_table
from sqlnorm.sources.base import Source, TableId


class LoadResult(NamedTuple):
    """What happened to one table of a source that was read."""

    is_skipped: bool = False
    notes: Sequence[str] = ()


def records_of(source: Source, template: Record, records: Sequence[Record]) -> list[Record]:
    """The records of tables that came from a source's content, with whatever options."""
    return [
        record
        for record in records
        if record.checksum is not None
        and record.checksum == template.checksum
        and (source.names_its_tables or source.is_named_after(record.source_table))
    ]


def requires_keys(target: Target) -> bool:
    """Whether the target would refuse a table that has no primary key."""
    return bool(target.setting_that_requires_keys) and not target.ddl.data_only


class Loader:
    """Validates, and then loads, appends or skips, each table that goes to one schema."""

    def __init__(
        self,
        target: Target,
        queue: LoadQueue,
        appender: Appender,
        templates: dict[Source, Record],
        *,
        may_replace: bool,
        rejects_rows: bool,
    ) -> None:
        """`templates` has a record for each source, with all that its tables have in common."""
        self.target = target
        self.queue = queue
        self.created: list[NormalizedTable] = []  # Without their rows.
        self.skipped: list[str] = []
        records = []
        if target.records.exists() and target.may_write_records():
            records = target.records.read()
        self._appender = appender
        self._templates = templates
        self._may_replace = may_replace
        self._rejects_rows = rejects_rows
        # For each table name in this schema: its source, and its name in that source.
        self._owners: dict[str, tuple[Source, TableId]] = {}
        self._validated: set[tuple[Source, str]] = set()
        self._earlier = {source: self._earlier_loads(source, records) for source in templates}
        self._is_intact: dict[Record, bool] = {}

    def _earlier_loads(self, source: Source, records: list[Record]) -> list[Record]:
        """The records of tables that came from this content, with the same options."""
        return [
            record
            for record in records_of(source, self._templates[source], records)
            if record.options == self._options_for(source, record)
            or (self._rejects_rows and self.lacks_rejected_rows(source, record))
        ]

    def _options_for(self, source: Source, record: Record) -> str:
        options = self._templates[source].options
        return with_source_table(options, record.table_name, record.source_table)

    def lacks_rejected_rows(self, source: Source, record: Record) -> bool:
        """Whether a record is of a load like this one, in which some rows were rejected."""
        return record.options == with_rejected_rows(self._options_for(source, record))

    def _earlier_loads_of(self, source: Source, table: NormalizedTable) -> list[Record]:
        # One file may hold tables of one name from several databases.
        return [
            record
            for record in self._earlier[source]
            if record.table_name == table.name
            and record.source_table == table.plan.declared.name
            and table.database.name in (None, record.wiki)
        ]

    def _is_skippable(self, source: Source, record: Record) -> bool:
        """Whether an earlier load has a fingerprint, and the source's date and namespaces."""
        template = self._templates[source]
        if not record.fingerprint:
            return False
        # The views are made from these, and the checksum does not cover them.
        return (record.dump_date, record.namespaces) == (template.dump_date, template.namespaces)

    def earlier_loads(self, source: Source) -> list[Record]:
        """The records of a source's tables that were loaded with the same options."""
        return self._earlier[source]

    def is_unchanged(self, source: Source, record: Record) -> bool:
        """Whether an earlier load's table, read back, has the recorded fingerprint."""
        if not self._is_skippable(source, record):
            return False
        if record not in self._is_intact:
            description = record.loaded_description
            self._is_intact[record] = description is not None and holds_recorded_content(
                self.target, record, description
            )
        return self._is_intact[record]

    def _has_already(self, source: Source, table: NormalizedTable) -> bool:
        """Whether the target has this table already, as this load would make it."""
        records = self._earlier_loads_of(source, table)
        return any(self.is_unchanged(source, record) for record in records)

    def _version_1_load(self, source: Source, table: NormalizedTable) -> Record | None:
        """The record of version 1 for a table that may be skipped once the source has been read.

        sqlnorm 0.1.0 read some dumps differently, so its checksum alone proves nothing. With
        --replace the table is simply loaded again, which also upgrades the record.
        """
        if self._may_replace or self.target.columns_of(table.name) is None:
            return None
        for record in self._earlier_loads_of(source, table):
            if record.description is None and self._is_skippable(source, record):
                return record
        return None

    def has_reserved(self, name: str) -> bool:
        """Whether a table of this load has taken this name."""
        return self.target.table_key(name) in self._owners

    def reserve_name(self, name: str, source: Source, in_source: TableId) -> None:
        """Refuse a table whose name is taken by our records, or by another table of this load."""
        key = self.target.table_key(name)
        if key == RECORDS:
            raise UsageError(
                f"{source.name} has a table {named(RECORDS)}, a name that sqlnorm needs itself.",
                {"table": "Choose other tables with --table."},
            )
        first_source, first = self._owners.setdefault(key, (source, in_source))
        is_same_database = first[0] == in_source[0]
        if first_source is source and is_same_database:
            if first != in_source:
                raise UsageError(
                    f"{named(first[1])} and {named(in_source[1])} of {source.name} would be one "
                    f"table in {self.target.name}.",
                    {"exclude_table": "Leave out one of them with --exclude-table."},
                )
        elif not self.target.ddl.data_only:
            advice = {"table": "Choose one with --table DATABASE.NAME."}
            if is_same_database:
                advice = {"sources": "Or name only one of those files as a source."}
            places = f"{first_source.name} and in {source.name}"
            if first_source is source:
                places = f"two databases of {source.name}"
            raise UsageError(
                f"two tables are called {named(name)}, in {places}. "
                "Load each into a schema or a database of its own.",
                advice,
            )

    def validate(self, source: Source, table: NormalizedTable) -> None:
        """Refuse a table that cannot be loaded, unless it has been validated already."""
        self.reserve_name(table.name, source, (table.database.name, table.plan.declared.name))
        if (source, table.name) in self._validated or self._has_already(source, table):
            return
        plan = table.plan
        if plan.dead_columns:
            # It is validated again once the rows have shown which dead columns stay.
            plan = plan.without_dead_columns()
        else:
            self._validated.add((source, table.name))
        table = NormalizedTable(plan, source.name, Database(table.database.name))
        if self.target.ddl.data_only:
            self._require_appendable(table)
            self._appender.expect(self.target)
        elif self._may_replace or self.target.columns_of(table.name) is None:
            self._require_key(table)
            self.target.require_loadable(table)
        elif not self._version_1_load(source, table):
            raise self.target.exists_error(table.name)

    def _require_key(self, table: NormalizedTable) -> None:
        target = self.target
        if requires_keys(target) and not table.definition.key:
            raise DatabaseError(
                f"{named(table.name)} has no primary key, and {target.name} refuses such tables "
                f"({target.setting_that_requires_keys} is on).",
                {
                    "data_only": "To load it, create the table with an extra AUTO_INCREMENT "
                    "column as its primary key, and pass --data-only."
                },
            )

    def _require_appendable(self, table: NormalizedTable) -> None:
        target = self.target
        columns = target.columns_of(table.name)
        if columns is None:
            raise DatabaseError(
                f"there is no {named(table.name)} in {target.place} to append to. "
                "Create it, or load without --data-only."
            )
        present = {column.lower() for column in columns}
        for name in target.column_names(table):
            if name.lower() not in present:
                raise DatabaseError(
                    f"{named(table.name)} in {target.name} has no column {named(name)}. "
                    "To load that column, add it to the table.",
                    {"columns": "To leave it out, name the others with --columns."},
                )
        target.require_appendable(table)

    def load(self, source: Source, table: NormalizedTable, record: Record) -> LoadResult:
        """Load, append or skip a table that has been validated."""
        if self._has_already(source, table):
            return LoadResult(is_skipped=True)
        if self.target.ddl.data_only:
            return self._append(source, table, record)
        return self._create(source, table, record)

    def _create(self, source: Source, table: NormalizedTable, record: Record) -> LoadResult:
        if earlier := self._version_1_load(source, table):
            if not self._holds_same_rows(table, earlier):
                raise self.target.exists_error(table.name)
            return LoadResult(is_skipped=True)
        record = replace(record, description=description_to_json(table.description))
        self.queue.add(table, record, self._may_replace)
        self.created.append(replace(table, stored_rows=None))
        return LoadResult()

    def _holds_same_rows(self, table: NormalizedTable, record: Record) -> bool:
        """Whether both the source's table and the target's have the recorded fingerprint."""
        fingerprint = Fingerprint(table.schema)
        for measured in table.map(lambda batch: Fingerprint.measure(batch.portable_for_text)):
            fingerprint.add(measured)
        if str(fingerprint) != record.fingerprint:
            return False
        return holds_recorded_content(self.target, record, table.description)

    def _append(self, source: Source, table: NormalizedTable, record: Record) -> LoadResult:
        if self._earlier_loads_of(source, table) and is_appended_already(self.target, table):
            return LoadResult(is_skipped=True)
        with self.target.reporting_errors(f"append to {named(table.name)} in"):
            return LoadResult(notes=self._appender.add(self.target, table, record))
