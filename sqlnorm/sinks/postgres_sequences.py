"""Statements that keep a Postgres table's sequences ahead of the rows appended to it."""

from collections.abc import Iterable

from sqlnorm.sinks.postgres_ddl import quote_text

# The sequence of each numeric column that is an identity, or has a plain nextval as its default.
_FOR_EACH_SEQUENCE = """
DECLARE
  target regclass := {table};
  counter record;
BEGIN
  FOR counter IN
    SELECT attname, attnum, seqrelid::regclass AS name, seqincrement, seqmin, seqmax
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid AND typcategory = 'N'
    LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
    JOIN pg_sequence ON CASE WHEN attidentity <> ''
      THEN seqrelid = pg_get_serial_sequence(target::text, attname)::regclass
      ELSE pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)' AND seqrelid IN (
        SELECT refobjid FROM pg_depend WHERE (classid, objid) = ('pg_attrdef'::regclass, d.oid)
      ) END
    WHERE attrelid = target AND attname IN ({columns})
  LOOP
    {action}
  END LOOP;
END"""
_REQUIRE_RIGHTS = """\
IF NOT (has_sequence_privilege(counter.name, 'SELECT')
      AND has_sequence_privilege(counter.name, 'UPDATE')
      AND has_column_privilege(target, counter.attnum, 'SELECT')) THEN
      RAISE insufficient_privilege USING MESSAGE = format(
        'the sequence %1$s must be moved past the appended rows, and this user may not do that. '
        'Its owner can run: GRANT SELECT, UPDATE ON SEQUENCE %1$s TO %2$I; '
        'GRANT SELECT (%3$I) ON %4$s TO %2$I', counter.name, current_user, counter.attname, target);
    END IF;"""
# It moves by whole steps, since several servers may share out the numbers by their remainder.
_ADVANCE = """\
EXECUTE format(
      'SELECT setval($1, (last_value + steps * $2)::bigint) FROM %s, '
      'floor(((SELECT %s(%3$I) FROM %s WHERE %3$I BETWEEN $3 AND $4)::numeric(40, 20) '
      '- last_value) / $2) AS steps WHERE steps > 0 OR steps = 0 AND NOT is_called',
      counter.name, CASE WHEN counter.seqincrement > 0 THEN 'max' ELSE 'min' END,
      counter.attname, target)
    USING counter.name, counter.seqincrement, counter.seqmin, counter.seqmax;"""


def _for_each_sequence(table: str, columns: Iterable[str], action: str) -> str:
    names = ", ".join(map(quote_text, columns))
    body = _FOR_EACH_SEQUENCE.format(table=quote_text(table), columns=names, action=action)
    tag = "$sqlnorm$"
    while tag in body:  # A name may hold anything.
        tag = f"{tag[:-1]}_$"
    return f"DO {tag}{body} {tag}"


def require_rights(table: str, columns: Iterable[str]) -> str:
    """A statement that fails unless the user may move these columns' sequences.

    `table` is quoted, and `columns` are not.
    """
    return _for_each_sequence(table, columns, _REQUIRE_RIGHTS)


def advance(table: str, columns: Iterable[str]) -> str:
    """A statement that moves these columns' sequences past their values, and never back."""
    return _for_each_sequence(table, columns, _ADVANCE)
