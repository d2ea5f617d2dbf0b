"""A normalized table as Postgres's DDL, shaped so that no statement fails after the rows are in."""

from dataclasses import dataclass

import pyarrow as pa

from sqlnorm.errors import OutputError
from sqlnorm.model import Column, Computed, Index, IndexPart
from sqlnorm.native.encode import Dialect
from sqlnorm.normalize.table import NormalTable
from sqlnorm.text import named, shortened

NAME_BYTES = 63
_MOST_COLUMNS = 1600
_MOST_INDEX_COLUMNS = 32
_INDEX_ROW_BYTES = 2600  # A B-tree takes 2,704, with its own headers.
_FIXED_BYTES = 48  # Room in an index row for any number or time, or a string's header.
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_TYPES = {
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
_LITERAL = Dialect(
    null=b"NULL",
    escapes={b"'": b"''", b"\\": rb"\\", b"\n": rb"\n", b"\r": rb"\r"},
    hex_prefix=rb"\\x",
    quote=b"'",
    quote_all=True,
)


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: pa.Array) -> str:
    """The first value of a portable array. An E string means the same under any settings."""
    text: str = _LITERAL.encode(pa.record_batch([value], [""]), [b""], b"").to_pybytes().decode()
    return f"E{text}" if "\\" in text else text


def quote_text(text: str) -> str:
    return literal(pa.array([text]))


def fitted(name: str) -> str:
    """Postgres would cut a long name short, and two might then be one."""
    return shortened(name, NAME_BYTES)


@dataclass(frozen=True)
class PostgresIndex:
    name: str
    unique: bool
    parts: str

    def create(self, table: str, name: str) -> str:
        return f"CREATE {'UNIQUE ' * self.unique}INDEX {quote_name(name)} ON {table} ({self.parts})"


class PostgresTable:
    """The statements take the table's quoted name, so that it can be built under another."""

    def __init__(self, table: NormalTable, with_indexes: bool = True) -> None:
        self._table = table
        self.notes: list[str] = []
        definition = table.definition
        if len(definition.columns) > _MOST_COLUMNS:
            raise OutputError(
                f"{named(table.name)} has {len(definition.columns):,} columns, and Postgres takes "
                f"{_MOST_COLUMNS:,}. Choose another format, or pass --columns."
            )
        self.name = self._renamed("table", table.name, fitted(table.name))
        self.columns = {name: self._column_name(name) for name in definition.column_names}
        self.column_list = ", ".join(map(quote_name, self.columns.values()))
        key, indexes = definition.primary_key, list(definition.indexes) * with_indexes
        if key and not self._fits(key):
            indexes.insert(0, key)
            key = None
        self.key = key and ", ".join(quote_name(self.columns[name]) for name in key.columns)
        self.indexes = [self._index(index) for index in indexes]
        # An identity must be an integer, so a numeric(20) counts with a sequence of its own.
        counter = next((column for column in definition.columns if column.auto_increment), None)
        self.counter = counter if counter and self._is_integer(counter) else None
        has_sequence = self.counter and self._arrow_type(self.counter) == pa.uint64()
        self.sequence = fitted(f"{table.name}___seq") if has_sequence else None

    @property
    def next_id(self) -> int:
        """As far as the counter's sequence can go."""
        assert self.counter
        bits: int = self._arrow_type(self.counter).bit_width
        return min(self._table.next_id, (1 << bits - 1) - 1)

    def own_name(self, suffix: str) -> str:
        """Indexes and sequences share one namespace with every table of the schema."""
        return fitted(f"{self._table.name}__{suffix}")

    def _renamed(self, kind: str, name: str, new_name: str) -> str:
        if new_name != name:
            self.notes.append(f"in Postgres, {kind} {named(name)} is called {named(new_name)}")
        return new_name

    def _column_name(self, name: str) -> str:
        new_name = name
        while new_name in _SYSTEM_COLUMNS or (
            new_name != name and self._table.definition.find(new_name)
        ):
            new_name += "_"
        return self._renamed("column", name, fitted(new_name))

    def _arrow_type(self, column: Column) -> pa.DataType:
        return self._table.schema.field(column.name).type

    def _is_integer(self, column: Column) -> bool:
        return bool(pa.types.is_integer(self._arrow_type(column)))

    def type_of(self, column: Column) -> str:
        arrow_type = self._arrow_type(column)
        if pa.types.is_decimal(arrow_type):
            return f"numeric({arrow_type.precision},{arrow_type.scale})"
        return _TYPES[arrow_type]

    def create(self, table: str) -> str:
        lines = ",\n  ".join(map(self._column, self._table.definition.columns))
        return f"CREATE TABLE {table} (\n  {lines}\n)"

    def _column(self, column: Column) -> str:
        words = [quote_name(self.columns[column.name]), self.type_of(column)]
        # Byte order, as in MySQL's binary columns, and the order that the rows come in.
        if words[1] == "text" and (
            self._table.plan.description.is_mediawiki or column.name in self._table.definition.key
        ):
            words.append('COLLATE "C"')
        words += ["NOT NULL"] * (not self._table.schema.field(column.name).nullable)
        if column == self.counter and not self.sequence:
            words.append(f"GENERATED BY DEFAULT AS IDENTITY (START WITH {self.next_id})")
        elif column.default is Computed.NOW and words[1] != "text":
            words.append("DEFAULT CURRENT_TIMESTAMP")
        elif (default := self._table.portable_default(column)) is not None:
            words.append(f"DEFAULT {literal(default)}")
        return " ".join(words)

    def create_sequence(self, table: str, sequence: str) -> list[str]:
        """`sequence` is quoted, like `table`."""
        assert self.counter
        column = quote_name(self.columns[self.counter.name])
        name = quote_text(sequence)
        return [
            f"CREATE SEQUENCE {sequence} START WITH {self.next_id} OWNED BY {table}.{column}",
            f"ALTER TABLE {table} ALTER {column} SET DEFAULT nextval({name})",
        ]

    def add_key(self, table: str) -> str:
        return f"ALTER TABLE {table} ADD PRIMARY KEY ({self.key})"

    def _fits(self, index: Index) -> bool:
        """Whether every row that is there has a short enough entry."""
        sizes = [self._table.tally.longest[name] + _FIXED_BYTES for name in index.columns]
        return sum(sizes) <= _INDEX_ROW_BYTES and len(sizes) <= _MOST_INDEX_COLUMNS

    def _index(self, index: Index) -> PostgresIndex:
        parts, fits = index.parts[:_MOST_INDEX_COLUMNS], self._fits(index)
        definition = self._table.definition
        # A TEXT or BLOB may get a long value later, so its prefix stays even if all values fit.
        cut = [
            part
            for part in parts
            if self.type_of(definition[part.column]) in ("text", "bytea")
            and (not fits or (part.prefix and definition[part.column].type.is_blob))
        ]
        whole = sum(self._table.tally.longest[part.column] for part in parts if part not in cut)
        room = _INDEX_ROW_BYTES - _FIXED_BYTES * len(parts) - whole
        share = max(1, room // (4 * len(cut) or 1))  # In characters, of up to four bytes.
        lengths = {part: min(part.prefix or share, share) for part in cut}
        # A prefix of escaped text may hold less of a value than MySQL's did.
        unique = index.unique and fits and not cut
        if lengths or not fits:
            self.notes.append(
                f"in Postgres, index {named(index.name)} holds only the start of each value"
                + ", and is not unique" * index.unique
            )
        spelled = ", ".join(self._part(part, lengths.get(part)) for part in parts)
        return PostgresIndex(self.own_name(index.name), unique, spelled)

    def _part(self, part: IndexPart, length: int | None) -> str:
        name = quote_name(self.columns[part.column])
        return (f"substr({name}, 1, {length})" if length else name) + " DESC" * part.descending
