"""Reads one column of a CREATE TABLE."""

import re
from copy import copy
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlnorm.errors import BadValue
from sqlnorm.messages import named
from sqlnorm.model.column_types import BYTES_TWIN, FAMILIES, NUMERIC, ColumnType, Family
from sqlnorm.model.table import Check, Column, Computed, Generation
from sqlnorm.native.scan import BadRow, Written
from sqlnorm.sources.sql import charsets
from sqlnorm.sources.sql.row_faults import FAULTS
from sqlnorm.sources.sql.stored_values import StoredValues
from sqlnorm.sources.sql.tokens import StatementError, Tokens
from sqlnorm.sources.sql.variables import SessionSettings

# The first match wins, so a phrase comes before any shorter one that it begins with.
_SYNONYMS = {
    "INTEGER": "int",
    "INT1": "tinyint",
    "INT2": "smallint",
    "INT3": "mediumint",
    "MIDDLEINT": "mediumint",
    "INT4": "int",
    "INT8": "bigint",
    "BOOL": "tinyint",
    "BOOLEAN": "tinyint",
    "SERIAL": "bigint",
    "NUMERIC": "decimal",
    "DEC": "decimal",
    "FIXED": "decimal",
    "DOUBLE PRECISION": "double",
    "REAL": "double",
    "FLOAT4": "float",
    "FLOAT8": "double",
    "CHARACTER VARYING": "varchar",
    "CHAR VARYING": "varchar",
    "NCHAR VARYING": "varchar",
    "NCHAR VARCHAR": "varchar",
    "NVARCHAR": "varchar",
    "CHARACTER": "char",
    "NCHAR": "char",
    "LONG VARBINARY": "mediumblob",
    "LONG VARCHAR": "mediumtext",
    "LONG CHAR VARYING": "mediumtext",
    "LONG": "mediumtext",
    "GEOMCOLLECTION": "geometrycollection",
}
# A number that MySQL would print unchanged.
_AS_PRINTED = re.compile(rb"(?:-(?=.*[1-9]))?(?:0|[1-9]\d*)(?:\.\d+)?")
_NOW = ("CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP")
_IGNORED_ATTRIBUTES = (
    "VISIBLE",
    "NOT SECONDARY",
    "WITH SYSTEM VERSIONING",
    "WITHOUT SYSTEM VERSIONING",
)
_IGNORED_SETTINGS = ("COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE")
_LARGEST_SIZES = {"decimal": 65, "bit": 64, "char": 255, "binary": 255, "datetime": 6, "time": 6}


def setting_name(tokens: Tokens) -> str:
    """Read the name of a character set or collation, which must be safe to write unquoted."""
    tokens.accept("=")
    name = tokens.name().lower()
    if not re.fullmatch(r"[a-z0-9_]+", name):
        raise StatementError(f"{name!r} is not a valid name for a character set or collation.")
    return name


def _read_type(tokens: Tokens) -> ColumnType:
    national = tokens.accept("NATIONAL") or tokens.word() in ("NCHAR", "NVARCHAR")
    synonym = tokens.accept(*_SYNONYMS)
    name = _SYNONYMS[synonym] if synonym else tokens.take().text.lower()
    if name not in FAMILIES:
        raise StatementError(f"{name!r} is not a MySQL column type.")
    declared = ColumnType(name, charset="utf8" if national else None)
    if declared.family is Family.LABEL:
        return replace(declared, members=tuple(item.string() for item in tokens.brackets().items()))
    sizes = [item.integer() for item in tokens.brackets().items()] if tokens.word() == "(" else []
    size = sizes[0] if sizes else None
    scale = sizes[1] if len(sizes) > 1 else None
    if size is not None and size > _LARGEST_SIZES.get(name, size):
        raise StatementError(f"{name}({size}) is larger than MySQL allows.")
    if name == "decimal":
        size, scale = size or 10, scale or 0
        if scale > size:
            raise StatementError(f"decimal({size},{scale}) has more decimals than digits.")
    elif name == "float" and size is not None and scale is None:
        if size > 24:  # The size is in bits of precision.
            name = "double"
        size = None
    elif name in ("char", "binary", "bit") and size is None:
        size = 1
    elif name == "timestamp" and size is not None and size > 6:
        size = None  # A display width, in MySQL 4.0.
    elif synonym.startswith("BOOL"):
        size = 1
    return replace(declared, name=name, size=size, scale=scale)


def _read_default(
    tokens: Tokens, column: Column, settings: SessionSettings
) -> bytes | Computed | None:
    declared = column.type
    if tokens.word() == "(":  # MySQL 8 brackets every default of a TEXT column.
        inside = tokens.brackets()
        default = _read_default(inside, column, settings)
        return Computed.EXPRESSION if inside else default
    if tokens.accept("NULL"):
        return None
    if truth := tokens.accept("TRUE", "FALSE"):
        return _number_as_default(b"1" if truth == "TRUE" else b"0", declared)
    if (number := tokens.number()) is not None:
        return _number_as_default(number, declared)
    if tokens.next_is_bits() and declared.family in NUMERIC and declared.family is not Family.BIT:
        return _bits_as_default(tokens, column, settings)
    if tokens.word().startswith("_") or tokens.word() in ("DATE", "TIME", "TIMESTAMP"):
        tokens.take()  # An introducer, or the name of a function.
        if not tokens.next_is_string() and not tokens.next_is_bits():
            return _skip_arguments(tokens)
    if tokens.next_is_string() or tokens.next_is_bits():
        value = tokens.string()
        if declared.family is Family.BIT:  # Nine bytes are enough to be out of range.
            return b"%d" % int.from_bytes(value[-9:])
        return value
    if tokens.accept(*_NOW):
        _skip_arguments(tokens)
        return Computed.NOW if declared.family is Family.TIME else Computed.EXPRESSION
    tokens.take()
    return _skip_arguments(tokens)


def _charset_of_literal(tokens: Tokens) -> str:
    """The character set of the bytes that `_read_default` gives for the literal that comes next."""
    while tokens.word() == "(":
        tokens = tokens.brackets()
    introducer = None
    if tokens.word().startswith("_"):
        introducer = tokens.take().text.removeprefix("_").lower()
    if tokens.next_is_bits():
        return introducer or charsets.BINARY
    return charsets.UTF8  # Quoted text was decoded with its statement.


def _number_as_default(number: bytes, declared: ColumnType) -> bytes:
    if declared.family is Family.LABEL:  # MySQL counts members with it, and MariaDB does not.
        raise StatementError("the default of an ENUM or a SET needs quotes.")
    if declared.family is Family.TIME and number == b"0":
        return b"00:00:00" if declared.name == "time" else b"0000-00-00"
    if declared.name == "year" and number == b"0":
        return b"0000"
    if declared.family in (Family.TEXT, Family.BYTES) and not _AS_PRINTED.fullmatch(number):
        raise StatementError(
            f"the default {number[:40].decode()} needs quotes, since MySQL would reformat it."
        )
    return number


def _bits_as_default(tokens: Tokens, column: Column, settings: SessionSettings) -> bytes | None:
    """The number that a hex or binary literal is, as it would be in a row."""
    written = Written.AS_HEX_STRING if tokens.next_is_quoted_hex() else Written.AS_BITS
    values = StoredValues()
    values.use(settings)
    try:
        return values.convert(column, written, tokens.string())
    except BadRow as bad:
        fault = FAULTS[bad.fault]
        problem = fault.problem.format(column=named(column.name), type=column.type)
        raise StatementError(f"a default {problem}. {fault.remedy}".rstrip()) from None


def _skip_arguments(tokens: Tokens) -> Computed:
    if tokens.word() == "(":
        tokens.take()
    return Computed.EXPRESSION


def read_check(tokens: Tokens, name: str | None, column: str | None = None) -> Check:
    """Read what follows the word CHECK."""
    expression = tokens.expression()
    is_enforced = tokens.accept("NOT ENFORCED", "ENFORCED") != "NOT ENFORCED"
    return Check(expression, name, column, is_enforced)


class ColumnReader:
    """Reads a column, and the keys and other things that its attributes declare."""

    def __init__(self, tokens: Tokens, settings: SessionSettings) -> None:
        self._tokens, self._settings = tokens, settings
        self._default_charset = charsets.UTF8
        self.is_primary_key = False
        self.checks: list[Check] = []
        self.references: Tokens | None = None  # What follows REFERENCES.
        self.constraint_name: str | None = None  # That of the CHECK or the key that comes next.
        name = tokens.name()
        self.is_unique = tokens.word() == "SERIAL"
        self.column = Column(name, _read_type(tokens))
        if self.is_unique:
            self._set_type(unsigned=True)
            self.column = replace(self.column, nullable=False, auto_increment=True)
        while tokens:
            if not (self._type_attribute() or self._value_attribute() or self._other_attribute()):
                raise tokens.unexpected()

    def finish(self, charset: str | None, collation: str | None) -> Column:
        """The column, given its table's character set and collation."""
        column = with_charset(self.column, charset, collation)
        if not column.type.has_charset or not isinstance(column.default, bytes):
            return column
        written = self._default_charset
        if written == charsets.BINARY:
            written = column.type.charset or charsets.UTF8
        if not charsets.needs_recoding(written):
            return column
        try:
            default = charsets.to_utf8(pa.array([column.default]), written, column.name)
        except BadValue as bad:
            raise StatementError(f"the default of {named(column.name)} {bad.problem}") from None
        return replace(column, default=default[0].as_py())

    def _set_type(self, **changes: Any) -> None:
        self.column = replace(self.column, type=replace(self.column.type, **changes))

    def _type_attribute(self) -> bool:
        tokens = self._tokens
        if sign := tokens.accept("UNSIGNED", "SIGNED"):
            self._set_type(unsigned=sign == "UNSIGNED")
        elif tokens.accept("ZEROFILL"):
            self._set_type(unsigned=True, zerofill=True)
        elif tokens.accept("BINARY"):
            self._set_type(binary_collation=True)
        elif tokens.accept("CHARACTER SET", "CHAR SET", "CHARSET"):
            self._set_type(charset=setting_name(tokens))
        elif word := tokens.accept("BYTE", "ASCII", "UNICODE"):
            self._set_type(charset={"BYTE": "binary", "ASCII": "latin1", "UNICODE": "ucs2"}[word])
        elif tokens.accept("COLLATE"):
            self._set_type(collation=setting_name(tokens))
        else:
            return False
        return True

    def _value_attribute(self) -> bool:
        tokens, column = self._tokens, self.column
        if nullity := tokens.accept("NOT NULL", "NULL"):
            self.column = replace(column, nullable=nullity == "NULL")
        elif tokens.accept("DEFAULT"):
            start = copy(tokens)
            self._default_charset = _charset_of_literal(copy(tokens))
            self.column = replace(column, default=_read_default(tokens, column, self._settings))
            if self.column.default is Computed.EXPRESSION:
                expression = tokens.expression_since(start)
                self.column = replace(self.column, default_expression=expression)
        elif tokens.accept("ON UPDATE"):
            is_now = _read_default(tokens, column, self._settings) is Computed.NOW
            self.column = replace(column, now_on_update=is_now)
        elif phrase := tokens.accept("AUTO_INCREMENT", "SERIAL DEFAULT VALUE"):
            if phrase == "SERIAL DEFAULT VALUE":
                self.is_unique = True
            self.column = replace(column, auto_increment=True, nullable=False)
        elif tokens.accept("INVISIBLE"):
            self.column = replace(column, invisible=True)
        elif tokens.accept("GENERATED ALWAYS AS", "AS"):
            generation = None
            if not tokens.accept("ROW START", "ROW END"):
                expression = tokens.expression()
                storage = tokens.accept("VIRTUAL", "STORED", "PERSISTENT")
                generation = Generation(expression, is_stored=storage in ("STORED", "PERSISTENT"))
            self.column = replace(column, generated=True, generation=generation)
        else:
            return False
        return True

    def _other_attribute(self) -> bool:
        tokens = self._tokens
        if tokens.accept("PRIMARY KEY", "KEY"):
            self.is_primary_key = True
        elif tokens.accept("UNIQUE KEY", "UNIQUE"):
            self.is_unique = True
        elif tokens.accept("COMMENT"):
            self.column = replace(self.column, comment=tokens.text() or None)
        elif tokens.accept("CONSTRAINT"):
            if tokens.word() != "CHECK":
                self.constraint_name = tokens.name()
        elif tokens.accept("SRID", "REF_SYSTEM_ID =", "REF_SYSTEM_ID"):
            self.column = replace(self.column, srid=tokens.integer())
        elif tokens.accept("CHECK"):
            self.checks.append(read_check(tokens, self.constraint_name, self.column.name))
            self.constraint_name = None
        elif tokens.accept("REFERENCES"):
            self.references = copy(tokens)
            while tokens:
                tokens.take()
        elif tokens.accept("COMPRESSED"):
            if tokens.accept("="):
                tokens.take()
        elif tokens.accept(*_IGNORED_SETTINGS):
            tokens.accept("=")
            tokens.take()
        else:
            return bool(tokens.accept(*_IGNORED_ATTRIBUTES))
        return True


def with_charset(column: Column, charset: str | None, collation: str | None) -> Column:
    """The column with its character set and collation resolved, given those of its table."""
    declared = column.type
    if not declared.has_charset:
        without_charset = replace(declared, charset=None, collation=None, binary_collation=False)
        return replace(column, type=without_charset)
    if declared.charset or declared.collation:
        collation = unless_default(declared.collation)
        charset = declared.charset or charset_of(collation) or charset
    if charset == "binary" and declared.name in BYTES_TWIN:
        return replace(column, type=ColumnType(BYTES_TWIN[declared.name], declared.size))
    if declared.binary_collation and not declared.collation:
        collation = None
    if declared.members and charset != "binary":  # MySQL trims them.
        trimmed = tuple(member.rstrip(b" ") for member in declared.members)
        declared = replace(declared, members=trimmed)
    return replace(column, type=replace(declared, charset=charset, collation=collation))


def unless_default(name: str | None) -> str | None:
    """The name of a character set or collation, or None for the keyword DEFAULT."""
    return None if name == "default" else name


def charset_of(collation: str | None) -> str | None:
    """The character set that a collation belongs to, if its name tells."""
    # MariaDB's uca1400 collations serve several character sets.
    if collation is None or collation.startswith("uca1400"):
        return None
    return collation.partition("_")[0]
