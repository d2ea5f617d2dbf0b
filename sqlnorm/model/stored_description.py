"""A table's description as Parquet files, change sets and `sqlnorm_tables` store it.

Version 2 only adds fields to version 1. Each has a default, which is what version 1 means.
"""

from dataclasses import asdict
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, structs

from sqlnorm.model import stored
from sqlnorm.model.column_types import FAMILIES, ColumnType
from sqlnorm.model.description import Description
from sqlnorm.model.table import (
    Check,
    Column,
    Computed,
    ExpressionIndex,
    ExpressionPart,
    ForeignKey,
    Generation,
    Index,
    IndexPart,
    ReferentialAction,
    SpecialIndex,
    SpecialKind,
    Table,
)

# A character set or a collation goes into SQL unquoted, and a file may come from anywhere.
_Word = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_]+\Z")]
_Count = Annotated[int, Meta(ge=0)]
_Names = Annotated[tuple[str, ...], Meta(min_length=1)]


class _Bytes(Struct):
    hex: Annotated[str, Meta(pattern=r"\A(?:[0-9a-fA-F]{2})*\Z")]


class _Type(Struct):
    name: str
    size: _Count | None
    scale: _Count | None
    members: list[_Bytes]
    unsigned: bool
    zerofill: bool
    charset: _Word | None
    collation: _Word | None
    binary_collation: bool

    def __post_init__(self) -> None:
        if self.name not in FAMILIES:
            raise ValueError("unknown column type")


class _Generation(Struct):
    expression: str
    is_stored: bool


class _Column(Struct, omit_defaults=True):
    name: str
    type: _Type
    nullable: bool
    default: _Bytes | Literal["NOW", "EXPRESSION"] | None
    now_on_update: bool
    auto_increment: bool
    generated: bool
    invisible: bool
    # Since version 2.
    default_expression: str | None = None
    generation: _Generation | None = None
    srid: _Count | None = None
    comment: str | None = None


class _IndexPart(Struct):
    column: str
    prefix: _Count | None
    descending: bool


class _Index(Struct):
    name: str
    parts: Annotated[list[_IndexPart], Meta(min_length=1)]
    unique: bool


class _SpecialIndex(Struct):
    name: str
    kind: SpecialKind
    columns: _Names
    parser: _Word | None


class _ExpressionPart(Struct):
    text: str  # An expression, or else the name of a column.
    is_expression: bool
    prefix: _Count | None
    descending: bool


class _ExpressionIndex(Struct):
    name: str
    parts: Annotated[list[_ExpressionPart], Meta(min_length=1)]
    unique: bool


class _Check(Struct):
    expression: str
    name: str | None
    column: str | None
    is_enforced: bool


class _ForeignKey(Struct):
    columns: _Names
    parent_table: str
    parent_columns: tuple[str, ...]
    parent_database: str | None
    name: str
    on_delete: ReferentialAction
    on_update: ReferentialAction


class _Table(Struct, omit_defaults=True):
    name: str
    columns: list[_Column]
    primary_key: _Index | None
    indexes: list[_Index]
    next_id: _Count | None
    charset: _Word | None
    collation: _Word | None
    left_out: list[str]  # Always empty.
    # Since version 2.
    foreign_keys: list[_ForeignKey] = []
    special_indexes: list[_SpecialIndex] = []
    expression_indexes: list[_ExpressionIndex] = []
    checks: list[_Check] = []
    comment: str | None = None
    valueless: list[str] = []  # Those of `columns` that the rows lack.

    def __post_init__(self) -> None:
        indexes = filter(None, (self.primary_key, *self.indexes))
        used = {part.column for index in indexes for part in index.parts}
        used.update(*(key.columns for key in self.foreign_keys))
        used.update(*(index.columns for index in self.special_indexes))
        for index in self.expression_indexes:
            used.update(part.text for part in index.parts if not part.is_expression)
        used.update(check.column for check in self.checks if check.column)
        if not used <= {column.name for column in self.columns}:
            raise ValueError("an index names a column that the table does not have")


class StoredDescription(Struct):
    """A description of version 1 or 2. Other stored formats hold it as a field."""

    format: Literal[1, 2]
    table: _Table
    reference: str | None
    is_mediawiki: bool
    packed_times: list[str]
    as_text: list[str]
    had_zero_dates: list[str]
    # Since version 2.
    booleans: list[str] = []
    as_bytes: list[str] | None = None  # In version 1, only cl_sortkey was.

    @classmethod
    def of(cls, description: Description) -> Self:
        """The stored form of a description."""
        return cls(
            format=2,
            table=_store_table(description.table),
            reference=description.reference,
            is_mediawiki=description.is_mediawiki,
            packed_times=sorted(description.packed_times),
            as_text=sorted(description.as_text),
            had_zero_dates=sorted(description.had_zero_dates),
            booleans=sorted(description.booleans),
            as_bytes=sorted(description.as_bytes),
        )

    def load(self) -> Description:
        """The description that was stored."""
        return Description(
            table=_load_table(self.table),
            reference=self.reference,
            is_mediawiki=self.is_mediawiki,
            packed_times=frozenset(self.packed_times),
            as_text=frozenset(self.as_text),
            had_zero_dates=frozenset(self.had_zero_dates),
            booleans=frozenset(self.booleans),
            as_bytes=self._bytes_columns(),
        )

    def _bytes_columns(self) -> frozenset[str]:
        if self.as_bytes is not None:
            return frozenset(self.as_bytes)
        names = [column.name for column in self.table.columns]
        return frozenset(
            name for name in names if self.is_mediawiki and name.lower() == "cl_sortkey"
        )


def description_to_json(description: Description) -> str:
    """A description as JSON, in the newest version."""
    return stored.to_json(StoredDescription.of(description))


def description_from_json(text: str | bytes, name: str) -> Description:
    """A description from JSON of any version. `name` says what holds it, for errors."""
    return stored.from_json(text, {1: StoredDescription, 2: StoredDescription}, name).load()


def _store_table(table: Table) -> _Table:
    valueless, table = table.valueless_names, table.with_valueless()
    return _Table(
        name=table.name,
        columns=[_store_column(column) for column in table.columns],
        primary_key=_store_index(table.primary_key) if table.primary_key else None,
        indexes=[_store_index(index) for index in table.indexes],
        next_id=table.next_id,
        charset=table.charset,
        collation=table.collation,
        left_out=[],
        foreign_keys=[_ForeignKey(**asdict(key)) for key in table.foreign_keys],
        special_indexes=[_SpecialIndex(**asdict(index)) for index in table.special_indexes],
        expression_indexes=[_store_expression_index(index) for index in table.expression_indexes],
        checks=[_Check(**asdict(check)) for check in table.checks],
        comment=table.comment,
        valueless=valueless,
    )


def _load_table(table: _Table) -> Table:
    return Table(
        name=table.name,
        columns=tuple(map(_load_column, table.columns)),
        primary_key=_load_index(table.primary_key) if table.primary_key else None,
        indexes=tuple(map(_load_index, table.indexes)),
        next_id=table.next_id,
        charset=table.charset,
        collation=table.collation,
        foreign_keys=tuple(ForeignKey(**structs.asdict(key)) for key in table.foreign_keys),
        special_indexes=tuple(
            SpecialIndex(**structs.asdict(index)) for index in table.special_indexes
        ),
        expression_indexes=tuple(map(_load_expression_index, table.expression_indexes)),
        checks=tuple(Check(**structs.asdict(check)) for check in table.checks),
        comment=table.comment,
    ).setting_aside(table.valueless)


def _store_column(column: Column) -> _Column:
    declared = column.type
    default: _Bytes | Literal["NOW", "EXPRESSION"] | None = None
    if isinstance(column.default, bytes):
        default = _Bytes(column.default.hex())
    elif column.default:
        default = "NOW" if column.default is Computed.NOW else "EXPRESSION"
    return _Column(
        name=column.name,
        type=_Type(
            name=declared.name,
            size=declared.size,
            scale=declared.scale,
            members=[_Bytes(member.hex()) for member in declared.members],
            unsigned=declared.unsigned,
            zerofill=declared.zerofill,
            charset=declared.charset,
            collation=declared.collation,
            binary_collation=declared.binary_collation,
        ),
        nullable=column.nullable,
        default=default,
        now_on_update=column.now_on_update,
        auto_increment=column.auto_increment,
        generated=column.generated,
        invisible=column.invisible,
        default_expression=column.default_expression,
        generation=_Generation(**asdict(column.generation)) if column.generation else None,
        srid=column.srid,
        comment=column.comment,
    )


def _load_column(column: _Column) -> Column:
    declared = column.type
    default: bytes | Computed | None = None
    if isinstance(column.default, _Bytes):
        default = bytes.fromhex(column.default.hex)
    elif column.default:
        default = Computed.NOW if column.default == "NOW" else Computed.EXPRESSION
    return Column(
        name=column.name,
        type=ColumnType(
            name=declared.name,
            size=declared.size,
            scale=declared.scale,
            members=tuple(bytes.fromhex(member.hex) for member in declared.members),
            unsigned=declared.unsigned,
            zerofill=declared.zerofill,
            charset=declared.charset,
            collation=declared.collation,
            binary_collation=declared.binary_collation,
        ),
        nullable=column.nullable,
        default=default,
        now_on_update=column.now_on_update,
        auto_increment=column.auto_increment,
        generated=column.generated,
        invisible=column.invisible,
        default_expression=column.default_expression,
        generation=Generation(**structs.asdict(column.generation)) if column.generation else None,
        srid=column.srid,
        comment=column.comment,
    )


def _store_index(index: Index) -> _Index:
    parts = [_IndexPart(part.column, part.prefix, part.descending) for part in index.parts]
    return _Index(index.name, parts, index.unique)


def _load_index(index: _Index) -> Index:
    parts = tuple(IndexPart(part.column, part.prefix, part.descending) for part in index.parts)
    return Index(index.name, parts, index.unique)


def _store_expression_index(index: ExpressionIndex) -> _ExpressionIndex:
    parts = [
        _ExpressionPart(part.column, False, part.prefix, part.descending)
        if isinstance(part, IndexPart)
        else _ExpressionPart(part.expression, True, None, part.descending)
        for part in index.parts
    ]
    return _ExpressionIndex(index.name, parts, index.unique)


def _load_expression_index(index: _ExpressionIndex) -> ExpressionIndex:
    parts = tuple(
        ExpressionPart(part.text, part.descending)
        if part.is_expression
        else IndexPart(part.text, part.prefix, part.descending)
        for part in index.parts
    )
    return ExpressionIndex(index.name, parts, index.unique)
