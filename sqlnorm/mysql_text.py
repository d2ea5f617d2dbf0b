"""Addresses, names and values as MySQL reads them."""

import re

MYSQL_SCHEMES = ("mysql://", "mariadb://")
ESCAPES = {
    b"\0": rb"\0",
    b"\n": rb"\n",
    b"\r": rb"\r",
    b"\x1a": rb"\Z",
    b"\\": rb"\\",
    b"'": rb"\'",
}
_SPECIAL = re.compile(b"[%b]" % re.escape(b"".join(ESCAPES)))


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def quote_value(value: bytes) -> str:
    try:
        return "'" + _SPECIAL.sub(lambda found: ESCAPES[found[0]], value).decode() + "'"
    except UnicodeDecodeError:
        return "0x" + value.hex()
