"""Changing a table's rows across our foreign keys in Postgres.

Nothing short of a superuser can keep a key from cascading. So a key that is in the way is dropped,
and added again as NOT VALID, within the transaction. Readers of its two tables wait until that
ends, which is why the other keys stay.
"""

from sqlnorm.dialects.postgres import do_block, quote_text
from sqlnorm.dialects.postgres_keys import MARK, keys_around

RESTORE_KEYS = do_block(" BEGIN EXECUTE current_setting('sqlnorm.restore_keys'); END")


def suspend_keys(table: str, replaced_rows: str, new_rows: str) -> str:
    """Drop our keys that refer to a replaced row, or that a new row breaks. `table` is quoted."""
    return do_block(f"""
DECLARE
  hash_joins text := current_setting('enable_hashjoin');
  restore text := '';
  key record;
  own text;
  theirs text;
  is_in_the_way boolean;
BEGIN
  SET LOCAL enable_hashjoin = on;
  FOR key IN SELECT * FROM ({keys_around([table])}) keys WHERE is_ours
  LOOP
    own := 'c.' || array_to_string(key.columns, ', c.');
    theirs := 'p.' || array_to_string(key.parent_columns, ', p.');
    IF key.child = key.parent THEN
      is_in_the_way := true;
    ELSIF key.parent = {quote_text(table)}::regclass THEN
      EXECUTE format('LOCK TABLE %s IN SHARE MODE', key.child);
      EXECUTE format('SELECT count(*) > 0 FROM %s c JOIN (%s) p ON (%s) = (%s)',
        key.child, {quote_text(replaced_rows)}, own, theirs) INTO is_in_the_way;
    ELSE
      EXECUTE format('SELECT count(*) > 0 FROM (%s) c WHERE (%s) IS NOT NULL '
        'AND NOT EXISTS (SELECT FROM %s p WHERE (%2$s) = (%4$s))',
        {quote_text(new_rows)}, own, key.parent, theirs) INTO is_in_the_way;
    END IF;
    IF is_in_the_way THEN
      EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', key.child, key.name);
      restore := restore || format(
        'ALTER TABLE %s ADD CONSTRAINT %I %s %s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %5$L;',
        key.child, key.name, key.definition, CASE WHEN key.is_valid THEN 'NOT VALID' END,
        '{MARK}');
    END IF;
  END LOOP;
  PERFORM set_config('sqlnorm.restore_keys', restore, true),
    set_config('enable_hashjoin', hash_joins, true);
END""")
