"""A query's SQL, from wherever it is given, and the values of its parameters."""

import codecs
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import duckdb

from sqlnorm.errors import UsageError
from sqlnorm.messages import name_of
from sqlnorm.options import Location

Parameters = Sequence[object] | Mapping[str, object]


def sql_text(sql: Location, sources: Sequence[Location]) -> str:
    """The SQL itself, or that in a path, in @FILE, or on standard input for a dash."""
    if sql == "-":
        if "-" in sources:
            raise UsageError(
                "the SQL and a source cannot both come from standard input. "
                "Put the SQL into a file, and pass @FILE."
            )
        return _decoded(sys.stdin.buffer.read(), "standard input")
    if isinstance(sql, str):
        if not sql.startswith("@"):
            return sql
        sql = sql.removeprefix("@")
    path = Path(sql).expanduser()
    try:
        return _decoded(path.read_bytes(), name_of(path))
    except OSError as error:
        raise UsageError(f"cannot read the SQL in {name_of(path)}: {error.strerror}.") from None


def _decoded(raw: bytes, name: str) -> str:
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return raw.decode("utf-16" if is_utf16 else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise UsageError(f"the SQL in {name} is not UTF-8. Save it as UTF-8.") from None


def parameters_of(
    statements: Sequence[duckdb.Statement], params: Parameters | None
) -> list[dict[str, object]]:
    """The values that each statement uses, by name. DuckDB numbers question marks from 1."""
    if isinstance(params, str | bytes) or not isinstance(params, Iterable | None):
        raise UsageError("params must be a list or a dict. Put a single value into a list.")
    if isinstance(params, Mapping):
        values = {str(name).lower(): value for name, value in params.items()}
    else:
        values = {str(number): value for number, value in enumerate(params or (), 1)}
        if values and len([each for each in statements if each.named_parameters]) > 1:
            raise UsageError(
                "several statements have parameters. Write them as $name, and pass a dict."
            )
    used = {name.lower() for each in statements for name in each.named_parameters}
    if missing := sorted(used - values.keys()):
        raise UsageError(f"the SQL has a parameter ${missing[0]}, but no value is given for it.")
    if unused := sorted(values.keys() - used):
        raise UsageError(f"params has a value for ${unused[0]}, which the SQL does not use.")
    return [{name: values[name.lower()] for name in each.named_parameters} for each in statements]
