"""The part of a psql script that copies CSV into a table, with any psql and any server.

psql before 18 sends the line that ends a COPY, and Postgres 18 takes that for a row of CSV. With
such a pair, the script copies the lines into a temporary table as they are. It then drops that
last one, and has the server parse the others as values of a row type, whose syntax is nearly CSV.
"""

from sqlnorm.dialects.postgres import quote_text

# No value has these control characters: native/text.pyx counts them as fragile.
_WHOLE_LINES = r"DELIMITER E'\x01', QUOTE E'\x02', FORCE_NOT_NULL (line)"
_BEFORE = """\
-- Postgres 18 needs a slower way to read CSV from an older psql.
SELECT :VERSION_NUM < 180000 AND :SERVER_VERSION_NUM >= 180000 AS psql_is_older \\gset
\\if :psql_is_older
CREATE TABLE pg_temp.sqlnorm_lines (number bigint GENERATED ALWAYS AS IDENTITY, line text);
SELECT 'pg_temp.sqlnorm_lines (line)' AS copy_into, {whole_lines} AS copy_options \\gset
\\else
SELECT {into} AS copy_into, 'FREEZE {freeze}' AS copy_options \\gset
\\endif
COPY :copy_into FROM stdin WITH (FORMAT csv, :copy_options);
"""
# A line begins a row if an even number of quotes comes before it.
_AFTER = r"""\if :psql_is_older
CREATE TABLE pg_temp.sqlnorm_fields AS SELECT {columns} FROM {table} WITH NO DATA;
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
SELECT (fields).* FROM (
  SELECT ('(' || replace(replace(string_agg(line, E'\n' ORDER BY number), E'\\', E'\\\\'),
    ')', E'\\)') || ')')::pg_temp.sqlnorm_fields AS fields
  FROM (
    SELECT *, max(number) FILTER (WHERE quotes_before % 2 = 0) OVER (ORDER BY number) AS first_line
    FROM (
      SELECT number, line, sum(quotes) OVER (ORDER BY number) - quotes AS quotes_before
      FROM pg_temp.sqlnorm_lines,
        LATERAL (SELECT octet_length(line) - octet_length(replace(line, '"', '')) AS quotes) one
      WHERE line <> E'\\.') counted) grouped
  GROUP BY first_line ORDER BY first_line OFFSET 0) parsed;
DROP TABLE pg_temp.sqlnorm_lines, pg_temp.sqlnorm_fields;
\endif
"""


def before_rows(table: str, columns: str, *, freeze: bool) -> str:
    """The script up to the first row. `table` and `columns` are SQL."""
    return _BEFORE.format(
        whole_lines=quote_text(_WHOLE_LINES),
        into=quote_text(f"{table} ({columns})"),
        freeze="true" if freeze else "false",
    )


def after_rows(table: str, columns: str) -> str:
    """The script that follows the line which ends the rows."""
    return _AFTER.format(table=table, columns=columns)
