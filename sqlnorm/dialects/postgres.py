"""Postgres's SQL: names, values, COPY rows and DDL."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa

from sqlnorm.dialects.common import RowFacts, separators
from sqlnorm.dialects.common import quote_name as quote_name
from sqlnorm.errors import OutputError
from sqlnorm.messages import named
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column, Computed, Index, IndexPart
from sqlnorm.native.encode import RowEncoder
from sqlnorm.runtime.names import shortened

SCRIPT_OPENING = """\
-- Written by sqlnorm. Run it with psql.
\\set ON_ERROR_STOP on
SET client_encoding = 'UTF8';
BEGIN;
SET LOCAL statement_timeout = 0;
DO $$ BEGIN  -- Older servers have no transaction_timeout.
  PERFORM set_config(name, '0', true) FROM pg_settings
  WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout');
END $$;
SET LOCAL IntervalStyle = postgres;
-- If this script is cut off, psql misses the endif and fails, even with --single-transaction.
\\if true

"""
SCRIPT_ENDING = "\\endif\nCOMMIT;\n"
END_OF_COPY = b"\\.\n\n"

_NAME_BYTES = 63
_MOST_COLUMNS = 1600
_MOST_INDEX_COLUMNS = 32
_INDEX_ROW_BYTES = 2600  # A B-tree takes 2,704, with its own headers.
_FIXED_BYTES = 48  # Room in an index row for any number or time, or a string's header.
_LONGEST_CHARACTER = 4
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_TYPES = {
    pa.bool_(): "boolean",
    pa.int16(): "smallint",
    pa.int32(): "integer",
    pa.int64(): "bigint",
    pa.uint64(): "numeric(20)",
    pa.float64(): "double precision",
    pa.string(): "text",
    pa.binary(): "bytea",
    pa.date32(): "date",
    pa.timestamp("us"): "timestamp",
    pa.timestamp("us", "UTC"): "timestamptz",
    pa.duration("us"): "interval",
}
_LITERAL = RowEncoder(
    null=b"NULL",
    escapes={b"'": b"''", b"\\": rb"\\", b"\n": rb"\n", b"\r": rb"\r"},
    hex_prefix=rb"\\x",
    quote=b"'",
    quote_all=True,
)
_COPY_TEXT = RowEncoder(
    null=rb"\N",
    escapes={b"\\": rb"\\", b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r"},
    hex_prefix=rb"\\x",
    quote_all=True,
)


def literal(value: pa.Array) -> str:
    """The value of a portable array of length one, as SQL."""
    text: str = _LITERAL.encode(pa.record_batch([value], [""]), [b""], b"").to_pybytes().decode()
    # Backslashes in an E string mean the same whatever the server's settings.
    return f"E{text}" if "\\" in text else text


def quote_text(text: str) -> str:
    """Text as a string literal."""
    return literal(pa.array([text]))


def fit_name(name: str) -> str:
    """A name within Postgres's limit. The server would cut it, and two names might become one."""
    return shortened(name, _NAME_BYTES)


def do_block(body: str) -> str:
    """A statement that runs PL/pgSQL. The body is quoted so that no name in it can end it."""
    tag = "$sqlnorm$"
    while tag in body:
        tag = f"{tag[:-1]}_$"
    return f"DO {tag}{body} {tag}"


def copy_rows(batch: pa.RecordBatch) -> pa.Buffer:
    """Portable rows in COPY's text format."""
    return _COPY_TEXT.encode(batch, separators(batch.num_columns, b"\t"), b"\n")


@dataclass(frozen=True)
class PostgresIndex:
    """An index other than the primary key."""

    name: str
    unique: bool
    parts: str

    def create(self, table: str, name: str) -> str:
        """CREATE INDEX under `name`, on a table whose name is quoted already."""
        kind = "UNIQUE INDEX" if self.unique else "INDEX"
        return f"CREATE {kind} {quote_name(name)} ON {table} ({self.parts})"


class PostgresTable:
    """A table as Postgres has it: names that it accepts, column types, and the DDL.

    The methods take the table's quoted name, so that it can be built under another one first.
    """

    def __init__(
        self,
        description: Description,
        facts: RowFacts | None = None,
        *,
        with_indexes: bool = True,
        with_rules: bool = False,
    ) -> None:
        """`with_rules` says that PostgresRules will add to it."""
        self._has_unique_rules = with_rules and not (facts and facts.is_wiki_table)
        self._description, self._facts = description, facts or RowFacts()
        self._table = table = description.table
        self.notes: list[str] = []  # On whatever differs from the MySQL table.
        if len(table.columns) > _MOST_COLUMNS:
            raise OutputError(
                f"{named(table.name)} has {len(table.columns):,} columns, and Postgres allows "
                f"only {_MOST_COLUMNS:,}.",
                {"columns": "Choose fewer with --columns."},
            )
        self.name = self._renamed("table", table.name, fit_name(table.name))
        # Each column's name in Postgres, by its name in MySQL.
        self.columns = {name: self._column_name(name) for name in table.column_names}
        self.column_list = self._list(table.column_names)

        self.key: str | None = None  # The columns of the primary key, as SQL.
        indexes = list(table.indexes) if with_indexes else []
        if table.primary_key and self._fits_in_btree(table.primary_key):
            self.key = self._list(table.key)
        elif table.primary_key:
            indexes.insert(0, table.primary_key)
        self.indexes = [self._index(index) for index in indexes]

        counters = (c for c in table.columns if c.auto_increment and self._is_integer(c))
        self.counter = next(counters, None)
        # An identity cannot be numeric(20), so such a counter gets a sequence of its own.
        self.sequence: str | None = None
        if self.counter and self._arrow_type(self.counter) == pa.uint64():
            self.sequence = fit_name(f"{table.name}___seq")

    @property
    def next_id(self) -> int:
        """The counter's next value, as far as its sequence can go."""
        assert self.counter
        bits: int = self._arrow_type(self.counter).bit_width
        largest = (1 << (bits - 1)) - 1
        return min(self._table.next_id or 1, largest)

    def _list(self, columns: Iterable[str]) -> str:
        return ", ".join(quote_name(self.columns[name]) for name in columns)

    def _renamed(self, kind: str, name: str, new_name: str) -> str:
        if new_name != name:
            self.notes.append(f"in Postgres, {kind} {named(name)} is called {named(new_name)}")
        return new_name

    def _column_name(self, name: str) -> str:
        new_name = name
        if name in _SYSTEM_COLUMNS:
            new_name += "_"
            while self._table.find(new_name):
                new_name += "_"
        return self._renamed("column", name, fit_name(new_name))

    def _arrow_type(self, column: Column) -> pa.DataType:
        return self._description.schema.field(column.name).type

    def _is_integer(self, column: Column) -> bool:
        return bool(pa.types.is_integer(self._arrow_type(column)))

    def type_of(self, column: Column) -> str:
        """A column's type in Postgres."""
        arrow_type = self._arrow_type(column)
        if pa.types.is_decimal(arrow_type):
            return f"numeric({arrow_type.precision},{arrow_type.scale})"
        return _TYPES[arrow_type]

    def create(
        self,
        table: str,
        *,
        if_missing: bool = False,
        with_key: bool = False,
        clauses: Mapping[str, list[str]] | None = None,
    ) -> str:
        """CREATE TABLE. Loading is faster if the key is left for `add_key`.

        `clauses` has what to add to the definitions of columns.
        """
        lines = [
            " ".join([self._column_definition(column), *(clauses or {}).get(column.name, [])])
            for column in self._table.columns
        ]
        if with_key and self.key:
            lines.append(f"PRIMARY KEY ({self.key})")
        create = "CREATE TABLE IF NOT EXISTS" if if_missing else "CREATE TABLE"
        body = ",\n  ".join(lines)
        return f"{create} {table} (\n  {body}\n)"

    def _column_definition(self, column: Column) -> str:
        words = [quote_name(self.columns[column.name]), self.type_of(column)]
        is_text = self._arrow_type(column) == pa.string()
        if is_text and (self._description.is_mediawiki or column.name in self._table.key):
            words.append('COLLATE "C"')  # Byte order, which is the order that the rows come in.
        if not self._description.schema.field(column.name).nullable:
            words.append("NOT NULL")
        if column == self.counter and not self.sequence:
            words.append(f"GENERATED BY DEFAULT AS IDENTITY (START WITH {self.next_id})")
        elif column.default is Computed.NOW and not is_text:
            now = "LOCALTIME" if column.type.name == "time" else "CURRENT_TIMESTAMP"
            words.append(f"DEFAULT {now}")
        elif column.name in self._facts.defaults:
            words.append(f"DEFAULT {literal(self._facts.defaults[column.name])}")
        return " ".join(words)

    def create_sequence(self, table: str, sequence: str, *, if_missing: bool = False) -> list[str]:
        """The statements that give the counter a sequence. `sequence` is quoted, like `table`."""
        assert self.counter
        column = quote_name(self.columns[self.counter.name])
        create = "CREATE SEQUENCE IF NOT EXISTS" if if_missing else "CREATE SEQUENCE"
        return [
            f"{create} {sequence} START WITH {self.next_id} OWNED BY {table}.{column}",
            f"ALTER TABLE {table} ALTER {column} SET DEFAULT nextval({quote_text(sequence)})",
        ]

    def add_key(self, table: str) -> str:
        """The statement that adds the primary key."""
        return f"ALTER TABLE {table} ADD PRIMARY KEY ({self.key})"

    def _fits_in_btree(self, index: Index) -> bool:
        """Whether every row's entry in the index is short enough."""
        sizes = [self._facts.longest[name] + _FIXED_BYTES for name in index.columns]
        return sum(sizes) <= _INDEX_ROW_BYTES and len(sizes) <= _MOST_INDEX_COLUMNS

    def _index(self, index: Index) -> PostgresIndex:
        parts, fits = index.parts[:_MOST_INDEX_COLUMNS], self._fits_in_btree(index)
        prefixes = self._prefix_lengths(parts, fits)
        is_whole = fits and not prefixes
        if not is_whole:
            note = f"in Postgres, index {named(index.name)} holds only the start of each value"
            is_lost = index.unique and not self._has_unique_rules
            self.notes.append(f"{note}, and is not unique" if is_lost else note)
        return PostgresIndex(
            # Indexes share one namespace with all tables of the schema.
            name=fit_name(f"{self._table.name}__{index.name}"),
            # A prefix of escaped text may hold less of a value than MySQL's prefix did.
            unique=index.unique and is_whole,
            parts=", ".join(self._index_part(part, prefixes.get(part)) for part in parts),
        )

    def _prefix_lengths(self, parts: tuple[IndexPart, ...], fits: bool) -> dict[IndexPart, int]:
        """The parts that must be cut short, and how many characters each keeps."""

        def must_be_cut(part: IndexPart) -> bool:
            column = self._table[part.column]
            if self._arrow_type(column) not in (pa.string(), pa.binary()):
                return False
            # A TEXT or BLOB may get a long value later, so its prefix stays even if all values fit.
            return not fits or (bool(part.prefix) and column.type.is_blob)

        cut = [part for part in parts if must_be_cut(part)]
        if not cut:
            return {}
        whole_bytes = sum(self._facts.longest[part.column] for part in parts if part not in cut)
        room = _INDEX_ROW_BYTES - _FIXED_BYTES * len(parts) - whole_bytes
        share = max(1, room // (_LONGEST_CHARACTER * len(cut)))
        return {part: min(part.prefix or share, share) for part in cut}

    def _index_part(self, part: IndexPart, length: int | None) -> str:
        name = quote_name(self.columns[part.column])
        text = f"substr({name}, 1, {length})" if length else name
        return f"{text} DESC" if part.descending else text
