"""Converts TIMESTAMP values from a dump's time zone to UTC."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pyarrow as pa

from sqlnorm.errors import BadValue
from sqlnorm.messages import named
from sqlnorm.model.table import Column, Table
from sqlnorm.native import times
from sqlnorm.sources.sql.tokens import StatementError

_OFFSET = re.compile(r"([+-])(\d\d?):(\d\d)")
_DUMP_IN_UTC = "Dump it again in UTC, as mysqldump does by default."


def is_unknown(zone: str | None) -> bool:
    """Whether the time zone depends on the server that the dump is restored into."""
    return zone is None or zone.upper() == "SYSTEM"


def is_utc(zone: str) -> bool:
    """Whether this is one of the names of UTC."""
    return bool(re.fullmatch(r"[+-]0?0:00|(ETC/)?(UTC|GMT)", zone.upper()))


def _time_zone(zone: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(zone):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-size if offset[1] == "-" else size)
    return ZoneInfo(zone)


def clock_zone(zone: str | None) -> tzinfo:
    """The zone that NOW() is in. One that depends on the server is taken for UTC."""
    if zone is None or is_unknown(zone) or is_utc(zone):
        return UTC
    try:
        return _time_zone(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise StatementError(f"the time zone {zone!r} is unknown.") from None


def to_utc(values: pa.Array, zone: str, column: str) -> pa.Array:
    """Convert a column's times to UTC. Zero and impossible times stay as they are."""
    try:
        found = _time_zone(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        problem = f"is in the unknown time zone {zone!r}. {_DUMP_IN_UTC}"
        raise BadValue(0, column, problem) from None
    shifted = values.to_pylist()
    moments: list[datetime | None] = times.parse(values, pa.timestamp("us"))[0].to_pylist()
    for row, moment in enumerate(moments):
        if moment is None:
            continue
        local = moment.replace(tzinfo=found)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            problem = f"holds {moment}, which {zone} skipped or repeated when the clocks changed."
            raise BadValue(row, column, f"{problem} {_DUMP_IN_UTC}")
        if not 1969 <= moment.year <= 2106:
            raise BadValue(row, column, f"holds {moment}, which is out of range for TIMESTAMP.")
        shifted[row] = str(local.astimezone(UTC).replace(tzinfo=None)).encode()
    return pa.array(shifted, pa.binary())


def defaults_in_utc(table: Table, zone: str | None) -> Table:
    """The table with the defaults of its TIMESTAMP columns converted to UTC."""
    return replace(table, columns=tuple(default_in_utc(column, zone) for column in table.columns))


def default_in_utc(column: Column, zone: str | None) -> Column:
    """The column with its default converted to UTC, if it is a TIMESTAMP."""
    if column.type.name != "timestamp" or not isinstance(column.default, bytes):
        return column
    if zone is None or is_unknown(zone) or is_utc(zone):
        return column
    try:
        return replace(column, default=to_utc(pa.array([column.default]), zone, "")[0].as_py())
    except BadValue as bad:
        raise StatementError(f"the default of {named(column.name)} {bad.problem}") from None
