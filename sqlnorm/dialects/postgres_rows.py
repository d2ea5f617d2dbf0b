"""Gets rows into a Postgres table whose rules might refuse them, or change their values.

The rows wait in a temporary table while the server compares them with the rules. Each statement
looks those up, since a script cannot know them. Tables' names are quoted here; columns' are not.
"""

from collections.abc import Iterable, Mapping

from sqlnorm.dialects.postgres import PostgresTable, do_block, quote_name, quote_text
from sqlnorm.dialects.postgres_keys import MARK
from sqlnorm.dialects.postgres_rules import PostgresRules
from sqlnorm.model.description import Description

WAITING_ROWS = "pg_temp.sqlnorm_rows"
RELAXED = "01S01"  # The SQLSTATE of the warnings that a rule has been loosened.
_WARN = f"RAISE WARNING SQLSTATE '{RELAXED}' USING MESSAGE = format"
_OUR_CHECKS = f"""pg_constraint WHERE conrelid = {{table}}::regclass AND contype = 'c'
    AND obj_description(oid, 'pg_constraint') = '{MARK}'"""


def _names(columns: Iterable[str]) -> str:
    return f"ARRAY[{', '.join(map(quote_text, columns))}]::name[]"


def _attributes(table: str) -> str:
    return f"attrelid = {quote_text(table)}::regclass AND NOT attisdropped"


def _suspended(table: str) -> str:
    """SQL for the name of the setting that holds a table's suspended checks."""
    return f"'sqlnorm.checks_' || {quote_text(table)}::regclass::oid"


def has_rules(table: str, columns: Iterable[str]) -> str:
    """The condition that a table has checks of ours, or generates one of these columns."""
    return (
        f"EXISTS (SELECT FROM {_OUR_CHECKS.format(table=quote_text(table))}) OR EXISTS ("
        f"SELECT FROM pg_attribute WHERE {_attributes(table)} AND attgenerated <> '' "
        f"AND attname = ANY ({_names(columns)}))"
    )


def written_columns(table: str, columns: Iterable[str]) -> str:
    """A subquery for the list of these columns, without those that the table generates."""
    return (
        f"(SELECT string_agg(quote_ident(name), ', ') FROM unnest({_names(columns)}) AS name "
        f"WHERE name NOT IN (SELECT attname FROM pg_attribute WHERE {_attributes(table)} "
        "AND attgenerated <> ''))"
    )


def create_waiting_rows(table: str, columns: Iterable[str]) -> str:
    """The statement that creates WAITING_ROWS, with the types of the table's columns."""
    listed = ", ".join(map(quote_name, columns))
    return f"CREATE TABLE {WAITING_ROWS} AS SELECT {listed} FROM {table} WITH NO DATA"


def insert_waiting_rows(table: str, description: Description, *, is_ours: bool) -> list[str]:
    """The statements that move WAITING_ROWS into a table. `is_ours` is as for `loosen_rules`."""
    written = written_columns(table, PostgresTable(description).columns.values())
    insert = do_block(f"""DECLARE written text := {written}; BEGIN
  EXECUTE format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM {WAITING_ROWS}',
    {quote_text(table)}, written);
END""")
    before = loosen_rules(table, WAITING_ROWS, description, is_ours=is_ours)
    return [*before, insert, restore_checks(table), f"DROP TABLE {WAITING_ROWS}"]


def loosen_rules(table: str, rows: str, description: Description, *, is_ours: bool) -> list[str]:
    """The statements that let a table take `rows` unchanged. `restore_checks` follows the insert.

    Our checks are known by their mark. Columns are altered only if the table `is_ours`.
    """
    columns = list(PostgresTable(description).columns.values())
    zero_dates = zero_date_columns(description) if is_ours else []
    return [
        *(_allow_nulls(table, rows, column) for column in zero_dates),
        _keep_values(table, rows, columns, is_ours=is_ours),
        _suspend_checks(table, rows, PostgresRules(description).plain_conditions),
    ]


def _keep_values(table: str, rows: str, columns: list[str], *, is_ours: bool) -> str:
    """A statement that keeps a table from generating other values than `rows` have.

    If the table is ours, such a column becomes a plain one, and a column that the rows lack is
    dropped if it cannot be computed. Otherwise the statement fails.
    """
    if is_ours:
        action = f"""EXECUTE format(CASE WHEN generated.has_values
      THEN 'ALTER TABLE %s ALTER %I DROP EXPRESSION' ELSE 'ALTER TABLE %s DROP %I' END,
      target, generated.attname);
    {_WARN}(
      'column %I is not generated, since Postgres would not compute the same values',
      generated.attname);"""
    else:
        action = """RAISE generated_always USING MESSAGE = format(
      'the table generates other values for column %I than the rows have', generated.attname);"""
    return do_block(f"""DECLARE
  target regclass := {quote_text(table)};
  generated record;
  differs boolean;
BEGIN
  FOR generated IN
    SELECT attname, attname = ANY ({_names(columns)}) AS has_values,
      format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)) AS value
    FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = target AND attgenerated <> '' ORDER BY attnum
  LOOP
    BEGIN
      EXECUTE format('SELECT bool_or(%s::text COLLATE "C" IS DISTINCT FROM %s::text) FROM %s',
        generated.value,
        CASE WHEN generated.has_values THEN quote_ident(generated.attname) ELSE generated.value END,
        {quote_text(rows)}) INTO differs;
    EXCEPTION WHEN data_exception THEN differs := true;
      WHEN undefined_column THEN differs := false;
    END;
    CONTINUE WHEN differs IS NOT TRUE;
    {action}
  END LOOP;
END""")


def _suspend_checks(table: str, rows: str, newer: Mapping[str, str]) -> str:
    """A statement that drops those of our checks which `rows` break, until `restore_checks`.

    `newer` has the conditions that some are to come back with, by name.
    """
    pairs = ", ".join(quote_text(text) for pair in newer.items() for text in pair)
    return do_block(f"""DECLARE
  ours record;
  is_broken boolean;
  suspended jsonb := '{{}}';
BEGIN
  FOR ours IN SELECT conname::text, pg_get_expr(conbin, conrelid) AS condition
    FROM {_OUR_CHECKS.format(table=quote_text(table))}
  LOOP
    BEGIN
      EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE NOT (%s))', {quote_text(rows)},
        ours.condition) INTO is_broken;
    EXCEPTION WHEN data_exception THEN is_broken := true;
      WHEN undefined_column OR undefined_function THEN is_broken := false;
    END;
    CONTINUE WHEN NOT is_broken;
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', {quote_text(table)}, ours.conname);
    suspended := suspended || jsonb_build_object(ours.conname,
      coalesce(jsonb_object(ARRAY[{pairs}]::text[]) ->> ours.conname, ours.condition));
  END LOOP;
  PERFORM set_config({_suspended(table)}, suspended::text, true);
END""")


def restore_checks(table: str) -> str:
    """A statement that adds the suspended checks again: NOT VALID, if the rows break them."""
    return do_block(f"""DECLARE
  target regclass := {quote_text(table)};
  ours record;
BEGIN
  FOR ours IN SELECT * FROM jsonb_each_text(current_setting({_suspended(table)})::jsonb)
  LOOP
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (%s) NOT VALID',
      target, ours.key, ours.value);
    EXECUTE format('COMMENT ON CONSTRAINT %I ON %s IS %L', ours.key, target, '{MARK}');
    BEGIN
      EXECUTE format('ALTER TABLE %s VALIDATE CONSTRAINT %I', target, ours.key);
    EXCEPTION WHEN check_violation OR data_exception THEN
      {_WARN}('constraint %I is NOT VALID, since some rows break it', ours.key);
    END;
  END LOOP;
END""")


def zero_date_columns(description: Description) -> list[str]:
    """The names in Postgres of the NOT NULL columns whose zero dates have become NULL."""
    names = PostgresTable(description).columns
    return [
        names[column.name]
        for column in description.table.columns
        if not column.nullable and column.name in description.had_zero_dates
    ]


def _allow_nulls(table: str, rows: str, column: str) -> str:
    """A statement that takes NOT NULL off a column, if zero dates in `rows` have become NULL."""
    return do_block(f"""BEGIN
  IF EXISTS (SELECT FROM {rows} WHERE {quote_name(column)} IS NULL) AND EXISTS (
    SELECT FROM pg_attribute WHERE {_attributes(table)} AND attname = {quote_text(column)}
      AND attnotnull)
  THEN
    ALTER TABLE {table} ALTER {quote_name(column)} DROP NOT NULL;
    {_WARN}('column %I now allows NULL, for its zero dates', {quote_text(column)});
  END IF;
END""")
