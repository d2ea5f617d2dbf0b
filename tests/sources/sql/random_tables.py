"""Random tables of every column type, filled with the values that break readers."""

from datetime import datetime, timedelta
from decimal import Decimal

_PIECES = [
    *"'\"\\`,;()\n\r\t\0\x1a %_#é€😀\U0010fe41",
    *["\r\n", "),(", "NULL", "\\N", "\\.", "-- ", "/*", "*/", "''", "abcdefghi", "NaN"],
]
_NAME_PIECES = [*"a Bé`\"'\\;,.(-#%", "/*", "select"]
_INTEGER_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}


def _text(random, most=6):
    return "".join(random.choices(_PIECES, k=random.randint(0, most)))


def _bytes(random):
    return _text(random, 2).encode() + random.randbytes(random.randint(0, 9))


def _between(random, low, high):
    return random.choice([low, high, max(low, 0), random.randint(low, high)])


def _integer(random):
    name, bits = random.choice(list(_INTEGER_BITS.items()))
    sign = random.choice(["", " unsigned", " zerofill"])
    low = 0 if sign else -(1 << bits - 1)
    return name + sign, lambda: _between(random, low, low + (1 << bits) - 1)


def _bit(random):
    bits = random.choice([1, 7, 8, 9, 33, 63, 64])
    return f"bit({bits})", lambda: _between(random, 0, (1 << bits) - 1)


def _decimal(random):
    digits = random.choice([1, 9, 19, 21, 38, 39, 65])
    scale, most = random.randint(0, min(digits, 30)), 10**digits - 1
    return f"decimal({digits},{scale})", lambda: Decimal(
        f"{_between(random, -most, most)}e-{scale}"
    )


def _float(random):
    if random.random() < 0.5:  # A dump keeps six digits of a FLOAT.
        return "float", lambda: f"{random.randint(-999999, 999999)}e{random.randint(-30, 30)}"
    return "double", lambda: repr(random.uniform(-1, 1) * 10.0 ** random.randint(-320, 308))


def _string(random):
    declared = random.choice(["char(60)", "varchar(60)", "tinytext", "text", "longtext"])
    if random.random() < 0.7:
        return declared, lambda: _text(random)
    return (
        f"{declared} CHARSET latin1",
        lambda: _text(random).encode("cp1252", "ignore").decode("cp1252"),
    )


def _binary(random):
    declared = random.choice(["binary(30)", "varbinary(30)", "blob", "longblob"])
    return declared, lambda: _bytes(random)


def _label(random):
    members = "'b', 'a''', '\\\\', 'é\"', '1', 'NULL', ');'"
    if random.random() < 0.5:
        return f"enum({members}, '', 'x,y')", lambda: random.randint(1, 9)
    return f"set({members})", lambda: random.randrange(1 << 7)


def _time(random):
    name, digits = (
        random.choice(["date", "datetime", "timestamp", "time"]),
        random.choice([0, 3, 6]),
    )
    first, days = (datetime(1971, 1, 1), 24000) if name == "timestamp" else (datetime.min, 3652058)

    def value():
        if name == "time":
            return f"{random.choice('-0')}{random.randint(0, 837)}:59:07.{random.randrange(10**6)}"
        moment = first + timedelta(_between(random, 0, days), microseconds=random.randrange(10**10))
        return (
            "0000-00-00" if random.random() < 0.1 else str(moment)[: 10 if name == "date" else 26]
        )

    return name if name == "date" else f"{name}({digits})", value


def _other(random):
    return random.choice(
        [
            ("year", lambda: random.choice([0, 1901, 2155])),
            ("json", lambda: random.choice(['{"a": "\\"é\\\\"}', "[]", "null"])),
            ("uuid", lambda: f"123e4567-e89b-12d3-a456-{random.randbytes(6).hex()}"),
            ("inet6", lambda: random.choice(["::", "2001:db8::1"])),
            ("point", lambda: bytes(4) + b"\1\1\0\0\0" + random.randbytes(16)),
        ]
    )


_KINDS = [_integer, _bit, _decimal, _float, _string, _binary, _label, _time, _other]
_KEYS = [
    ("int", lambda random: random.randint(-99, 99)),
    ("bigint unsigned", lambda random: random.getrandbits(64)),
    ("varbinary(30)", _bytes),
    ("varchar(60) COLLATE utf8mb4_nopad_bin", _text),
]


def _name(random, number):
    name = "".join(random.choices(_NAME_PIECES, k=3)) + str(number)
    return "`" + name.replace("`", "``") + "`"


def add_random_table(mariadb, random, number, rows):
    keys = random.sample(_KEYS, random.randint(0, 2))
    columns = [(f"{declared} NOT NULL", lambda make=make: make(random)) for declared, make in keys]
    for kind in random.sample(_KINDS * 2, 12):
        declared, make = kind(random)
        columns.append(
            (f"{declared} NULL", lambda make=make: make() if random.random() < 0.9 else None)
        )
    names = [_name(random, place) for place in range(len(columns))]
    lines = [f"{name} {declared}" for name, (declared, _) in zip(names, columns, strict=True)]
    if keys:
        lines.append(f"PRIMARY KEY ({', '.join(names[: len(keys)])})")
    table = _name(random, number)
    # MyISAM keeps rows in the order they came, so the dump is not sorted.
    mariadb.query(f"CREATE TABLE {table} ({', '.join(lines)}) ENGINE=MyISAM")
    insert = f"INSERT IGNORE INTO {table.replace('%', '%%')} VALUES " + ", ".join(["%s"] * rows)
    mariadb.query(insert, [[make() for _, make in columns] for _ in range(rows)])
