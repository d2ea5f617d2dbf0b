"""Finds the DuckDB sequences that give columns their defaults."""

import re
from collections.abc import Iterable, Iterator

from sqlnorm.databases.sequences import ColumnSequence
from sqlnorm.dialects.duckdb import quote_name, quote_text
from sqlnorm.runtime.duckdb import (
    Connection,
)

_NEXTVAL = re.compile(r"(?:CAST\()*nextval\('((?:[^']|'')*)'\)(?: AS \w+(?:\([\d, ]+\))?\))*")
_NUMERIC = re.compile(r"U?(?:TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(.*\)")
_NAME_PART = re.compile(r'"((?:[^"]|"")*)"|([^.]+)')
# Only a sequence's SQL tells the value that it gives next.
_SEQUENCE = """
    SELECT schema_name, sequence_name,
        regexp_extract(sql, 'START (-?\\d+) (NO )?CYCLE;$', 1)::BIGINT,
        increment_by, min_value, max_value
    FROM duckdb_sequences()
    WHERE database_name = current_database() AND lower(sequence_name) = lower($name)
        AND lower(schema_name) IN (lower($schema), 'main')
    ORDER BY schema_name = 'main' LIMIT 1
"""


def sequences_of(
    connection: Connection, db_schema: str, columns: Iterable[tuple[str, str, str | None]]
) -> Iterator[ColumnSequence]:
    """The sequences in the defaults of numeric columns. Each has a name, a type and a default."""
    for column, column_type, default in columns:
        found = _NEXTVAL.fullmatch(default or "")
        if not (found and _NUMERIC.fullmatch(column_type)):
            continue
        *qualifiers, name = _split_name(found[1].replace("''", "'"))
        values = {"name": name, "schema": qualifiers[-1] if qualifiers else db_schema}
        rows = connection.execute(_SEQUENCE, values).fetchall()
        for schema, sequence, start, increment, lowest, highest in rows:
            literal = quote_text(f"{quote_name(schema)}.{quote_name(sequence)}")
            yield ColumnSequence(quote_name(column), literal, start, increment, lowest, highest)


def _split_name(qualified: str) -> list[str]:
    """The parts of a name such as main."My ids", without their quoting."""
    return [quoted.replace('""', '"') or plain for quoted, plain in _NAME_PART.findall(qualified)]
