"""Postgres's SQL for foreign keys. A comment on the constraint marks those that sqlnorm made."""

from collections.abc import Iterable

import pyarrow as pa

from sqlnorm.dialects.foreign_keys import Constraint, referenced_columns
from sqlnorm.dialects.postgres import PostgresTable, do_block, fit_name, quote_name, quote_text
from sqlnorm.model.description import Description
from sqlnorm.model.table import ForeignKey, Table

MARK = "Made by sqlnorm, which keeps it across loads. Remove this comment to make it your own."
NOT_UNIQUE = "Postgres needs a unique index on the columns that it refers to"
OTHER_TYPES = "Postgres cannot compare its columns with those that it refers to"
RESTORE_KEYS = do_block(" BEGIN EXECUTE current_setting('sqlnorm.restore_keys'); END")

_COLUMNS = """ARRAY(
      SELECT '"' || replace(attname, '"', '""') || '"'
      FROM unnest({numbers}) WITH ORDINALITY AS part (attnum, place)
      JOIN pg_attribute USING (attnum) WHERE attrelid = {table} ORDER BY place)"""


def is_ours(constraint: str) -> str:
    """The condition that sqlnorm made the constraint of this oid."""
    return f"coalesce(obj_description({constraint}, 'pg_constraint') = '{MARK}', false)"


def keys_around(tables: Iterable[str]) -> str:
    """A query for the foreign keys from and to these tables, whose names are quoted."""
    oids = ", ".join(f"to_regclass({quote_text(table)})" for table in tables)
    return f"""SELECT conname::text AS name, conrelid::regclass AS child,
    confrelid::regclass AS parent, confdeltype, confupdtype, convalidated AS is_valid,
    {_COLUMNS.format(numbers="conkey", table="conrelid")} AS columns,
    {_COLUMNS.format(numbers="confkey", table="confrelid")} AS parent_columns,
    pg_get_constraintdef(oid) AS definition, {is_ours("oid")} AS is_ours
  FROM pg_constraint WHERE contype = 'f' AND ARRAY[conrelid, confrelid] && ARRAY[{oids}]::oid[]"""


def quote_table(schema: str | None, table: str) -> str:
    """A table's name as SQL, after its schema if one is given."""
    return ".".join(quote_name(fit_name(name)) for name in (schema, table) if name)


def constraint_for(
    key: ForeignKey, child: Description, parent: Description | None, quoted: tuple[str, str]
) -> Constraint:
    """A key under Postgres's names. `quoted` has those of the child and of the parent."""
    own_names = PostgresTable(child).columns
    parent_names = PostgresTable(parent).columns if parent else {}
    referenced = referenced_columns(key, parent.table if parent else None)
    # MariaDB lets a CHECK have the name of a foreign key.
    is_taken = any(check.name == key.name for check in child.table.checks)
    return Constraint(
        table=child.table.name,
        name=fit_name(f"{key.name}_fkey" if is_taken else key.name),
        child=quoted[0],
        columns=tuple(quote_name(own_names[name]) for name in key.columns),
        parent=quoted[1],
        parent_columns=tuple(quote_name(parent_names.get(name, name)) for name in referenced),
        on_delete=key.on_delete,
        on_update=key.on_update,
    )


def unique_sets(table: Table) -> list[set[str]]:
    """The columns of each of a table's unique indexes."""
    return [set(index.columns) for index in table.primary_key_and_indexes if index.unique]


def can_refer(own: pa.DataType, theirs: pa.DataType) -> bool:
    """Whether Postgres lets a column of one portable type refer to a column of another."""
    if pa.types.is_decimal(theirs) or theirs == pa.uint64():
        return bool(pa.types.is_decimal(own) or pa.types.is_integer(own))
    families = (pa.types.is_signed_integer, pa.types.is_timestamp)
    return own == theirs or any(is_in(own) and is_in(theirs) for is_in in families)


def add_key(constraint: Constraint) -> list[str]:
    """The statements that add a key for new rows, without checking the old ones."""
    name, definition = quote_name(constraint.name), constraint.definition("NO ACTION")
    return [
        f"ALTER TABLE {constraint.child} ADD CONSTRAINT {name} {definition} NOT VALID",
        f"COMMENT ON CONSTRAINT {name} ON {constraint.child} IS '{MARK}'",
    ]


def drop_key(constraint: Constraint) -> str:
    """The statement that drops a key."""
    return f"ALTER TABLE {constraint.child} DROP CONSTRAINT {quote_name(constraint.name)}"


def validate_key(constraint: Constraint) -> str:
    """The statement that checks the old rows against a key."""
    return f"ALTER TABLE {constraint.child} VALIDATE CONSTRAINT {quote_name(constraint.name)}"


def add_key_or_warn(constraint: Constraint, key: ForeignKey, parent: Table) -> str:
    """A script's statement that adds and validates a key, and only warns if either fails."""
    add = ";\n  ".join([*index_parent(constraint, key, parent), *add_key(constraint)])
    label = quote_text(f"sqlnorm: foreign key {constraint.name} of {constraint.table}")
    return do_block(f""" BEGIN
  {add};
  BEGIN
    {validate_key(constraint)};
  EXCEPTION WHEN foreign_key_violation THEN
    RAISE WARNING '% is NOT VALID. Orphan rows: %', {label},
      ({constraint.count_orphans()});
  END;
EXCEPTION WHEN undefined_table OR invalid_schema_name OR invalid_foreign_key
  OR duplicate_object THEN
  RAISE WARNING '% was not added: %', {label}, SQLERRM;
END""")


def index_parent(constraint: Constraint, key: ForeignKey, parent: Table) -> list[str]:
    """The index that a key needs if it refers to a unique key and more, as InnoDB allows."""
    referenced = referenced_columns(key, parent)
    unique = unique_sets(parent)
    if set(referenced) in unique or not any(each < set(referenced) for each in unique):
        return []
    name = quote_name(fit_name(f"{parent.name}__{'_'.join(referenced)}_key"))
    columns = ", ".join(constraint.parent_columns)
    return [f"CREATE UNIQUE INDEX IF NOT EXISTS {name} ON {constraint.parent} ({columns})"]


def validate_keys(tables: Iterable[str]) -> str:
    """A script's statement that validates our keys around these tables, or warns of orphans."""
    return do_block(f"""
DECLARE
  key record;
BEGIN
  FOR key IN SELECT * FROM ({keys_around(tables)}) keys WHERE is_ours AND NOT is_valid
  LOOP
    BEGIN
      EXECUTE format('ALTER TABLE %s VALIDATE CONSTRAINT %I', key.child, key.name);
    EXCEPTION WHEN foreign_key_violation OR insufficient_privilege THEN
      RAISE WARNING 'sqlnorm: foreign key % is NOT VALID: %', key.name, SQLERRM;
    END;
  END LOOP;
END""")


def suspend_keys(table: str, replaced_rows: str, new_rows: str) -> str:
    """Drop our keys that refer to a replaced row, or that a new row breaks. `table` is quoted.

    Only a superuser could keep a key from cascading otherwise. RESTORE_KEYS adds them again as NOT
    VALID, in the same transaction. Readers of a dropped key's tables wait until that ends, which is
    why the other keys stay.
    """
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
