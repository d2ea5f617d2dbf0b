"""Postgres's SQL for foreign keys. A comment on the constraint marks those that sqlnorm made."""

from collections.abc import Iterable

from sqlnorm.dialects.foreign_keys import Link, referenced_columns
from sqlnorm.dialects.postgres import PostgresTable, do_block, fit_name, quote_name, quote_text
from sqlnorm.model.description import Description
from sqlnorm.model.table import ForeignKey, Table

MARK = "Made by sqlnorm, which keeps it across loads. Remove this comment to make it your own."
NOT_UNIQUE = "Postgres needs a unique index on the columns that it refers to"
OTHER_TYPES = "Postgres cannot compare its columns with those that it refers to"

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


def link_for(
    key: ForeignKey, child: Description, parent: Description | None, quoted: tuple[str, str]
) -> Link:
    """A key under Postgres's names. `quoted` has those of the child and of the parent."""
    own_names = PostgresTable(child).columns
    parent_names = PostgresTable(parent).columns if parent else {}
    referenced = referenced_columns(key, parent.table if parent else None)
    # MariaDB lets a CHECK have the name of a foreign key.
    is_taken = any(check.name == key.name for check in child.table.checks)
    return Link(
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


def add_key(link: Link) -> list[str]:
    """The statements that add a key for new rows, without a look at the old ones."""
    name, definition = quote_name(link.name), link.definition("NO ACTION")
    return [
        f"ALTER TABLE {link.child} ADD CONSTRAINT {name} {definition} NOT VALID",
        f"COMMENT ON CONSTRAINT {name} ON {link.child} IS '{MARK}'",
    ]


def index_parent(link: Link, key: ForeignKey, parent: Table) -> list[str]:
    """The index that a key needs if it refers to a unique key and more, as InnoDB allows."""
    referenced = referenced_columns(key, parent)
    unique = unique_sets(parent)
    if set(referenced) in unique or not any(each < set(referenced) for each in unique):
        return []
    name = quote_name(fit_name(f"{parent.name}__{'_'.join(referenced)}_key"))
    columns = ", ".join(link.parent_columns)
    return [f"CREATE UNIQUE INDEX IF NOT EXISTS {name} ON {link.parent} ({columns})"]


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
