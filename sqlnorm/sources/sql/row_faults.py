"""The words for each way in which a row of an INSERT cannot be read."""

from typing import NamedTuple

from sqlnorm.errors import Advice

RESTORE = "Restore the file into MySQL and dump that database."
_NAME_THE_SERVER = (
    'Put a line such as "-- Server version 8.4.0" or "-- Server version 11.8.0-MariaDB" '
    "at its start."
)


WRONG_LENGTH = frozenset(["too-few", "too-many"])
# The faults of one row, for which --rejects takes the row. The others are damage to the SQL, or
# something that the whole file leaves open.
REJECTABLE = WRONG_LENGTH | frozenset(
    ["expression", "wrong-type", "out-of-range", "null", "no-default", "geometry", "axis-order"]
)


class Fault(NamedTuple):
    """What is wrong with a row, in words that follow its number, and what to do about it."""

    problem: str
    remedy: str = ""
    advice: Advice | None = None


FAULTS = {  # By `BadRow.fault`.
    "malformed": Fault("is not well-formed, or has SQL that sqlnorm does not read"),
    "expression": Fault("gives {column} an expression that only a server can work out", RESTORE),
    "too-few": Fault("has fewer values than its {columns}"),
    "too-many": Fault("has more values than its {columns}"),
    "wrong-type": Fault("gives {column} a value that is not a valid {type}"),
    "out-of-range": Fault("gives {column} a number that is out of range for {type}"),
    "null": Fault("gives NULL to {column}, which is NOT NULL"),
    "no-default": Fault("gives no value to {column}, which has no constant default"),
    "no-time": Fault(
        "gives {column} the current time",
        "No SET timestamp in the file says what time that is.",
        {"now": "Pass --now with the time to use, such as --now 2026-01-31T12:00:00Z."},
    ),
    "fraction": Fault(
        "gives {column} more decimals of a second than {type} holds",
        "MySQL rounds them and MariaDB cuts them, and the file does not name its server. "
        + _NAME_THE_SERVER,
    ),
    "hex-string": Fault(
        "gives {column} a string in hex",
        "MySQL reads it as a number and MariaDB as text, and the file does not name its server. "
        + _NAME_THE_SERVER,
    ),
    "geometry": Fault("gives {column} a geometry that is not valid"),
    "axis-order": Fault(
        "gives {column} a geometry with an unknown SRID, for which MySQL may swap the coordinates",
        RESTORE,
    ),
    "id-after-gap": Fault(
        "leaves {column} to AUTO_INCREMENT",
        "Servers differ on its next value, because an earlier INSERT gave ids to only some of its "
        f"rows, or the increment has changed. {RESTORE}",
    ),
    "id-undetermined": Fault(
        "leaves {column} to AUTO_INCREMENT",
        "Its next value depends on other columns of its index, or on an insert_id, increment or "
        f"offset that only a server can apply. {RESTORE}",
    ),
}
