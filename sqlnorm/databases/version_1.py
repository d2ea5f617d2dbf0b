"""Works out which parts of a table are ours when its record, of version 1, does not say.

The fingerprint covers our columns' names, types and values, and added columns come last. So the
leading columns that have the recorded fingerprint are ours. Nothing tells who made an index or a
default. Where an earlier dump may have declared it, the new dump decides, and the summary says so.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from sqlnorm.changes.records import Record
from sqlnorm.databases import read_back
from sqlnorm.databases.base.read_back import NotAsLoaded
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.structure import Element, ElementKind, column_types, without_collation
from sqlnorm.messages import printable
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.description import Description
from sqlnorm.model.fingerprint import Fingerprint
from sqlnorm.model.table import Column, Table
from sqlnorm.normalize.plan import columns_called
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.schema import releases
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.schema.recognition import bytes_columns, has_time_type
from sqlnorm.sources.sql import ddl
from sqlnorm.sources.sql.tokens import StatementError, tokenize

# The column types that we create in Postgres and DuckDB, each with a MySQL type that leads to it.
_MYSQL_TYPES = {
    "smallint": "smallint",
    "integer": "int",
    "bigint": "bigint",
    "ubigint": "bigint unsigned",
    "numeric(20,0)": "bigint unsigned",
    "double": "double",
    "double precision": "double",
    "text": "longtext",
    "varchar": "longtext",
    "bytea": "longblob",
    "blob": "longblob",
    "date": "date",
    "timestamp": "datetime(6)",
    "timestamp without time zone": "datetime(6)",
    "timestamp with time zone": "timestamp(6)",
    "interval": "time(6)",
}
# We index only columns and their prefixes, in B-trees with no options.
_POSTGRES_PART = r"""(?:"(?:[^"]|"")*"|\w+|substr\((?:"(?:[^"]|"")*"|\w+), 1, \d+\))(?: DESC)?"""
_POSTGRES_INDEX = re.compile(
    rf"(?:UNIQUE )?USING btree \({_POSTGRES_PART}(?:, {_POSTGRES_PART})*\)"
)
_UNCUT_NAME_BYTES = 40  # However a long name is shortened for Postgres, this much of it stays.


class Version1Table:
    """A table with a record of version 1, whose structure `old` is to be replaced by `new`."""

    def __init__(
        self,
        target: Target,
        table: NormalizedTable,
        record: Record,
        old: Sequence[Element],
        new: Sequence[Element],
    ) -> None:
        self._target = target
        self._table = table
        self._record = record
        self._old_types = column_types(old)
        self._new = new
        self._releases = _mediawiki_definitions(table.name)
        present = target.columns_of(table.name) or []
        self._columns = [name for name in present if name in self._old_types]  # In their order.

    def our_columns(self) -> list[str]:
        """The columns that we made. This reads the table, once for each connection."""
        known = self._target.fingerprinted_columns
        key = (self._record, tuple(self._old_types.items()))
        if key not in known:
            with self._target.users_search_path():
                known[key] = self._count_fingerprinted_columns()
        if count := known[key]:
            return self._columns[:count]
        return self._columns_known_by_name()

    def _count_fingerprinted_columns(self) -> int:
        """How many leading columns have the recorded fingerprint. Zero if the rows have changed."""
        ((rows,),) = self._target.execute(
            f"SELECT count(*) FROM {self._target.quote_table(self._table.name)}"
        )
        if not self._record.fingerprint or rows != self._record.row_count:
            return 0
        candidates = list(self._possible_descriptions())
        for description in candidates:  # Usually no column was added, which is quicker to show.
            if read_back.holds_recorded_content(self._target, self._record, description):
                return len(description.table.columns)
        for description in candidates:
            if count := self._count_matching_prefix(description):
                return count
        return 0

    def _count_matching_prefix(self, description: Description) -> int:
        """How many columns a proper prefix with the recorded fingerprint has, or zero."""
        for longest in range(len(description.table.columns) - 1, 0, -1):
            # The last column may be one of the user's, with values that we cannot read.
            with suppress(NotAsLoaded):
                found = self._fingerprints_of_prefixes(_first_columns(description, longest))
                return found.get(self._record.fingerprint or "", 0)
        return 0

    def _fingerprints_of_prefixes(self, description: Description) -> dict[str, int]:
        """The fingerprint of the first column, of the first two and so on, with their number."""
        fingerprints = {
            count: Fingerprint(_first_columns(description, count).schema)
            for count in range(1, len(description.table.columns) + 1)
        }
        label = f"looking for added columns in {printable(self._table.name)}"
        with (
            self._target.progress.stage(label, self._record.row_count, "rows") as advance,
            closing(read_back.batches_in(self._target, description)) as batches,
        ):
            for batch in batches:
                for count, fingerprint in fingerprints.items():
                    fingerprint.add(Fingerprint.measure(batch.select(range(count))))
                advance(batch.num_rows)
        return {str(fingerprint): count for count, fingerprint in fingerprints.items()}

    def _possible_descriptions(self) -> Iterator[Description]:
        """What the table may have been loaded as, up to the first column of an unknown type."""
        names_in_dump = dict(
            zip(self._target.column_names(self._table), self._table.schema.names, strict=True)
        )
        columns = []
        for name in self._columns:
            name_in_dump = names_in_dump.get(name, name)
            column_type = self._mysql_type(name, name_in_dump)
            if column_type is None:
                break
            columns.append(Column(name_in_dump, column_type))
        if not columns:
            return
        table = Table(self._table.name, tuple(columns))
        if self._target.dialect != "mysql":
            yield Description(table)
            return
        # MySQL keeps the dump's types, whose portable types depend on how the dump was taken.
        as_text = frozenset(columns_called(self._record.load_options.text, table).values())
        if self._releases:
            times = frozenset(column.name for column in columns if has_time_type(column))
            yield Description(
                table,
                is_mediawiki=True,
                packed_times=times,
                as_text=as_text,
                as_bytes=bytes_columns(table),
            )
        yield Description(table, as_text=as_text)

    def _mysql_type(self, name: str, name_in_dump: str) -> ColumnType | None:
        """A MySQL type that loads as a column's present type, if there is one."""
        declared = self._old_types[name]
        in_dump = self._table.definition.find(name_in_dump)
        # A decimal may be stored as another type is, so there the new dump tells which it was.
        is_decimal = in_dump is not None and in_dump.type.family is Family.DECIMAL
        if in_dump and is_decimal and column_types(self._new).get(name) == declared:
            return in_dump.type
        if self._target.dialect != "mysql":
            declared = without_collation(declared).lower()
            if declared in _MYSQL_TYPES:
                declared = _MYSQL_TYPES[declared]
            elif not declared.startswith(("numeric(", "decimal(")):
                return None
        try:
            return ddl.create_table("t", tokenize(f"(c {declared})")).columns[0].type
        except StatementError:
            return None

    def _columns_known_by_name(self) -> list[str]:
        """The new dump's columns, and the leading ones that fit a single MediaWiki release."""
        in_dump = {name.lower() for name in column_types(self._new)}
        fitting = max((_count_fitting(self._columns, each) for each in self._releases), default=0)
        later = [name for name in self._columns[fitting:] if name.lower() in in_dump]
        return self._columns[:fitting] + later

    def may_be_ours(self, element: Element, our_columns: Collection[str]) -> bool:
        """Whether loading an earlier dump may have made an element."""
        dialect = self._target.dialect
        if any(name not in our_columns for name in element.columns):
            return False
        if dialect == "duckdb":  # There we declare only plain types and NOT NULL.
            is_plain_type = (
                element.kind is ElementKind.COLUMN and " COLLATE " not in element.definition
            )
            return is_plain_type or element.kind is ElementKind.NOT_NULL
        if element.kind is ElementKind.COLUMN_SETTING:
            return element.definition.startswith("ON UPDATE")
        if element.kind is ElementKind.PRIMARY_KEY:
            keys = [set(release.key) for release in self._releases]
            has_new_key = any(each.kind is ElementKind.PRIMARY_KEY for each in self._new)
            return has_new_key or set(element.columns) in keys
        if element.kind is ElementKind.INDEX:
            return self._may_be_our_index(element)
        return element.kind in (
            ElementKind.COLUMN,
            ElementKind.NOT_NULL,
            ElementKind.DEFAULT,
            ElementKind.COUNTER,
            ElementKind.ENGINE,
        )

    def _may_be_our_index(self, index: Element) -> bool:
        if self._record.load_options.no_indexes:
            return False
        if self._target.dialect == "postgres":
            prefix = f"{self._table.name}__".encode()[:_UNCUT_NAME_BYTES]
            has_our_name = index.name.encode().startswith(prefix)
            return has_our_name and _POSTGRES_INDEX.fullmatch(index.definition) is not None
        if any(each.name == index.name for each in self._table.definition.indexes):
            return True
        return any(
            each.name == index.name and set(each.columns) == set(index.columns)
            for release in self._releases
            for each in release.indexes
        )


def _first_columns(description: Description, count: int) -> Description:
    table = replace(description.table, columns=description.table.columns[:count])
    return replace(description, table=table)


def _count_fitting(columns: Sequence[str], release: Table) -> int:
    """How many leading columns a release's table has, in the same order."""
    positions = {name.lower(): number for number, name in enumerate(release.column_names)}
    previous = -1
    for count, name in enumerate(columns):
        position = positions.get(name.lower(), -1)
        if position <= previous:
            return count
        previous = position
    return len(columns)


def _mediawiki_definitions(table: str) -> list[Table]:
    """Every definition of the MediaWiki table that 0.1.0 may have taken this one for."""
    names = [name for name in PUBLIC_TABLES if table.lower().endswith(name)]
    if not names:
        return []
    return [reference.table for reference in releases.history(max(names, key=len))]
