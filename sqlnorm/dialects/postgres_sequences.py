"""Postgres's SQL for moving a table's sequences past the rows that were appended to it."""

from collections.abc import Iterable

from sqlnorm.dialects.postgres import do_block, quote_text

# The sequence of each numeric column that is an identity, or whose default (or its domain's) is
# a call of nextval with nothing but casts around it.
_FOR_EACH_SEQUENCE = """
DECLARE
  target regclass := {table};
  counter record;
BEGIN
  FOR counter IN
    SELECT attname, attnum, seqrelid::regclass AS name, seqincrement, seqmin, seqmax
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid AND typcategory = 'N'
    LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
    CROSS JOIN substring(pg_get_expr(coalesce(adbin, typdefaultbin), attrelid) FROM
      $re$^[(]*nextval[(]+'((?:[^']|'')*)'::(?:text[)]::)?regclass[)]$re$
      || $re$(?:[)]::[^()]+(?:[(][0-9,]+[)])?)*$$re$
    ) AS in_default
    JOIN pg_sequence ON seqrelid = CASE WHEN attidentity <> ''
      THEN pg_get_serial_sequence(target::text, attname)::regclass
      ELSE to_regclass(replace(in_default, '''''', '''')) END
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
    return do_block(body)


def require_sequence_rights(table: str, columns: Iterable[str]) -> str:
    """A statement that fails unless the user may move these columns' sequences.

    `table` is quoted, and `columns` are not.
    """
    return _for_each_sequence(table, columns, _REQUIRE_RIGHTS)


def advance_sequences(table: str, columns: Iterable[str]) -> str:
    """A statement that moves these columns' sequences past their values, and never back."""
    return _for_each_sequence(table, columns, _ADVANCE)
