"""MySQL's column types, and what each can hold."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Family(Enum):
    """A group of column types whose values are read in the same way."""

    INTEGER = auto()
    BIT = auto()
    DECIMAL = auto()
    FLOAT = auto()
    TEXT = auto()
    LABEL = auto()  # ENUM and SET.
    BYTES = auto()
    TIME = auto()


NUMERIC = (Family.INTEGER, Family.BIT, Family.DECIMAL, Family.FLOAT)
INTEGER_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
# Each text type, and the binary type that it becomes with CHARACTER SET binary.
BYTES_TWIN = {
    "char": "binary",
    "varchar": "varbinary",
    "tinytext": "tinyblob",
    "text": "blob",
    "mediumtext": "mediumblob",
    "longtext": "longblob",
}
_BLOB_BITS = {"tinyblob": 8, "blob": 16, "mediumblob": 24, "longblob": 32}
_SHAPES = ("point", "linestring", "polygon")
_SPATIAL = ("geometry", "geometrycollection", *_SHAPES, *(f"multi{shape}" for shape in _SHAPES))

FAMILIES = {
    **dict.fromkeys([*INTEGER_BITS, "year"], Family.INTEGER),
    "bit": Family.BIT,
    "decimal": Family.DECIMAL,
    **dict.fromkeys(["float", "double"], Family.FLOAT),
    **dict.fromkeys([*BYTES_TWIN, "json", "uuid", "inet4", "inet6"], Family.TEXT),
    **dict.fromkeys(["enum", "set"], Family.LABEL),
    **dict.fromkeys([*BYTES_TWIN.values(), *_SPATIAL, "vector"], Family.BYTES),
    **dict.fromkeys(["date", "datetime", "timestamp", "time"], Family.TIME),
}


@dataclass(frozen=True)
class ColumnType:
    """A MySQL column type, under its canonical name: `int`, never `integer`."""

    name: str
    size: int | None = None  # A length, a precision or a display width.
    scale: int | None = None
    members: tuple[bytes, ...] = ()  # Of an ENUM or a SET.
    unsigned: bool = False
    zerofill: bool = False
    charset: str | None = None
    collation: str | None = None
    binary_collation: bool = False  # The BINARY attribute, as in VARCHAR(10) BINARY.

    @property
    def family(self) -> Family:
        """The group of types that it belongs to."""
        return FAMILIES[self.name]

    @property
    def is_string(self) -> bool:
        """Whether it is CHAR, VARCHAR, a TEXT type, or the binary twin of one."""
        return self._bytes_name in BYTES_TWIN.values()

    @property
    def is_blob(self) -> bool:
        """Whether it is a BLOB or TEXT type, which MySQL indexes only by a prefix."""
        return self._bytes_name in _BLOB_BITS

    @property
    def is_flag(self) -> bool:
        """Whether it is TINYINT(1) or BIT(1), which MySQL's users declare for a boolean."""
        return (self.name, self.size) in (("tinyint", 1), ("bit", 1), ("bit", None))

    @property
    def has_charset(self) -> bool:
        """Whether it holds characters, and so has a character set and a collation."""
        return self.name in BYTES_TWIN or self.family is Family.LABEL

    @property
    def _bytes_name(self) -> str:
        return BYTES_TWIN.get(self.name, self.name)

    @property
    def limits(self) -> tuple[int, int]:
        """The lowest and the highest value of an integer or BIT type."""
        if self.name == "year":
            return 0, 2155
        if self.name == "bit":
            return 0, (1 << (self.size or 1)) - 1
        bits = INTEGER_BITS[self.name]
        if self.unsigned:
            return 0, 2**bits - 1
        return -(2 ** (bits - 1)), 2 ** (bits - 1) - 1

    @property
    def length(self) -> int:
        """The longest value of a string type: in characters for CHAR and VARCHAR, else in bytes."""
        return (1 << _BLOB_BITS[self._bytes_name]) - 1 if self.is_blob else self.size or 0

    @property
    def most_bytes(self) -> int:
        """The longest value of a string type, in bytes."""
        if self.name not in ("char", "varchar") or self.charset in ("latin1", "ascii"):
            return self.length
        return self.length * 4

    def label_numbered(self, number: int) -> bytes | None:
        """The ENUM's member at this place from 1, or the SET's for these bits, if there is one."""
        if self.name == "enum":
            return self.members[number - 1] if 1 <= number <= len(self.members) else None
        if number >> len(self.members):
            return None
        return b",".join(member for bit, member in enumerate(self.members) if number >> bit & 1)

    def same_as(self, other: "ColumnType") -> bool:
        """Whether two types are equal, ignoring display widths and character sets, binary too."""
        return self._comparison_key() == other._comparison_key()

    def _comparison_key(self) -> tuple[object, ...]:
        size = None if self.family is Family.INTEGER else self.size or None
        return self._bytes_name, size, self.scale, self.members, self.unsigned

    def widened_to(self, other: "ColumnType") -> "ColumnType | None":
        """`other` in this type's character set, or None if it would change any of its values."""
        if self.is_string and other.is_string:
            return self._widened_string(other)
        if self.family is not other.family:
            return None
        if self.name in INTEGER_BITS and other.name in INTEGER_BITS:
            wider = other.limits[0] <= self.limits[0] and self.limits[1] <= other.limits[1]
        elif self.family is Family.DECIMAL:
            more_scale = (other.scale or 0) - (self.scale or 0)
            wider = 0 <= more_scale <= (other.size or 0) - (self.size or 0)
        elif self.family is Family.FLOAT:
            wider = other.scale is None and other.name in (self.name, "double")
        elif self.family is Family.LABEL:
            # A SET prints its members in their declared order, so that order must stay.
            shared = tuple(member for member in other.members if member in self.members)
            wider = self.name == other.name and shared == self.members
            other = replace(self, members=other.members)
        else:
            wider = self.name == other.name and (self.size or 0) <= (other.size or 0)
        signed_enough = self.unsigned or not other.unsigned or self.family is Family.INTEGER
        return other if wider and signed_enough else None

    def _widened_string(self, other: "ColumnType") -> "ColumnType | None":
        # BINARY pads what is shorter, and CHAR trims it.
        if other._bytes_name == "binary":
            return None
        in_characters = self.name in ("char", "varchar")
        if other.length < (self.most_bytes if other.is_blob and in_characters else self.length):
            return None
        name = other._bytes_name
        if self.family is Family.TEXT:
            name = next(text for text, twin in BYTES_TWIN.items() if twin == name)
        return replace(self, name=name, size=other.size)

    def __str__(self) -> str:
        sizes = [str(number) for number in (self.size, self.scale) if number is not None]
        members = [repr(member.decode(errors="replace")) for member in self.members]
        arguments = ",".join(sizes + members)
        text = f"{self.name}({arguments})" if arguments else self.name
        return f"{text} unsigned" if self.unsigned else text
