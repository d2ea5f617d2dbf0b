"""Reading a loaded table back from MySQL or MariaDB."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.databases.base.read_back import TableScanner
from sqlnorm.databases.mysql.results import fetch_arrays
from sqlnorm.databases.mysql.target import MysqlTarget
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.errors import BadValue
from sqlnorm.model.column_types import FAMILIES, ColumnType, Family
from sqlnorm.model.description import Description
from sqlnorm.model.table import Column
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.sources.mysql_columns import as_in_a_dump, selected
from sqlnorm.sources.sql.slots import mysql_form_type

_TYPE = re.compile(
    r"(?P<name>\w+)(?:\((?P<size>\d+)(?:,(?P<scale>\d+))?\))?(?P<unsigned> unsigned)?"
)
_STRINGS = (Family.TEXT, Family.LABEL, Family.BYTES)


class MysqlScanner(TableScanner):
    """Reads a table's values in the MySQL form, and converts them as it would a dump's."""

    def __init__(self, target: MysqlTarget, description: Description) -> None:
        self._target = target
        self._description = description
        self._columns = description.table.columns
        shown = target.execute(f"SHOW FULL COLUMNS FROM {quote_name(description.table.name)}")
        self._found_types = {
            name: parse_type(type_, collation) for name, type_, collation, *_ in shown
        }

    def missing_columns(self) -> list[str]:
        return [column.name for column in self._columns if column.name not in self._found_types]

    def retyped_columns(self) -> list[str]:
        return [column.name for column in self._columns if self._is_retyped(column)]

    def _is_retyped(self, column: Column) -> bool:
        """Portable types decide, since a change set may have other MySQL types than its table."""
        found = self._found_types[column.name]
        is_string, was_string = found.family in _STRINGS, column.type.family in _STRINGS
        # A server may spell a string type its own way, as MariaDB makes JSON a LONGTEXT.
        if is_string or was_string:
            return is_string != was_string
        portable_type = self._description.portable_type
        return bool(portable_type(replace(column, type=found)) != portable_type(column))

    def rewritable_columns(self) -> list[str]:
        return [column.name for column in self._columns if self._is_rewritable(column)]

    def _is_rewritable(self, column: Column) -> bool:
        declared = column.type
        if column.name in self._description.as_text:  # It has the dump's spelling of each value.
            return True
        if declared.family is Family.FLOAT:
            return declared.name == "float" or declared.scale is not None
        return False

    def scan(self, source: str) -> Generator[list[pa.Array], None, None]:
        values = [selected(c.name, self._found_types[c.name]) for c in self._columns]
        query = f"SELECT {', '.join(values)} FROM {source}"
        with closing(fetch_arrays(self._target.session.connection, query)) as batches:
            for arrays in batches:
                try:
                    yield list(map(self._portable, self._columns, arrays))
                except BadValue:
                    for _ in batches:  # The connection is free only at the end of the result.
                        pass
                    raise

    def _portable(self, column: Column, values: pa.Array) -> pa.Array:
        found, is_retyped = self._found_types[column.name], self._is_retyped(column)
        values = as_in_a_dump(values, found)
        if is_retyped:
            values = _without_padding(values, found, column.type)
        # As in a load into MySQL, an impossible date counts as NULL. In a column that now takes
        # other text, that would hide an edit.
        converter = Converter(Plan.of(self._description), portable=is_retyped)
        mysql_type = mysql_form_type(column.type if is_retyped else found)
        try:
            if mysql_type != values.type:
                values = values.view(pa.string()).cast(mysql_type)
            converted = converter.convert_column(column, values)
            return converted.cast(self._description.portable_type(column))
        except pa.ArrowInvalid:
            raise BadValue(0, column.name, "does not fit the type it was loaded with.") from None


def _without_padding(values: pa.Array, found: ColumnType, described: ColumnType) -> pa.Array:
    """The values without the zeros that a wider type prints: 5 for 5.00, a date for midnight."""
    if found.family is Family.DECIMAL:
        return pc.replace_substring_regex(values, r"\.0+$", "")
    if found.family is Family.TIME and described.name == "date":
        return pc.replace_substring_regex(values, r" 00:00:00(\.0+)?$", "")
    return values


def parse_type(shown: str, collation: str | None) -> ColumnType:
    """A type as SHOW FULL COLUMNS spells it. One that we do not know is taken as bytes."""
    found = _TYPE.match(shown)
    if not found or found["name"] not in FAMILIES:
        return ColumnType("longblob")
    return ColumnType(
        found["name"],
        size=int(found["size"]) if found["size"] else None,
        scale=int(found["scale"]) if found["scale"] else None,
        unsigned=bool(found["unsigned"]),
        collation=collation,
    )
