"""Reads a Postgres table's structure, and builds its elements on another table."""

from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.structure import Element, ElementKind
from sqlnorm.dialects.postgres import do_block, quote_name, quote_text
from sqlnorm.dialects.postgres_keys import MARK, is_ours

# Each row is a kind, a name, a definition and column names. An element comes after what it needs.
# Our foreign keys, checks and folded indexes are not among them: a comment shows whose they are.
_STRUCTURE = f"""
    WITH own AS (
        SELECT *, oid::regclass::text AS quoted FROM pg_class WHERE oid = %(table)s::regclass
    ), counters AS (
        SELECT refobjsubid AS attnum, deptype, nullif(concat_ws(' ',
            'SET INCREMENT BY ' || nullif(seqincrement, 1),
            'SET MINVALUE ' || nullif(seqmin, 1),
            CASE WHEN seqmax NOT IN (32767, 2147483647, 9223372036854775807)
                THEN 'SET MAXVALUE ' || seqmax END,
            'SET CACHE ' || nullif(seqcache, 1),
            CASE WHEN seqcycle THEN 'SET CYCLE' END), '') AS counter_settings
        FROM pg_depend d
        JOIN own ON (refclassid, refobjid) = ('pg_class'::regclass, own.oid)
        JOIN pg_sequence ON (d.classid, d.objid) = ('pg_class'::regclass, seqrelid)
    ), uses AS (
        SELECT classid, objid, array_agg(DISTINCT attname::text) AS columns FROM pg_depend
        JOIN own ON (refclassid, refobjid) = ('pg_class'::regclass, own.oid)
        JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid) GROUP BY 1, 2
    )
    SELECT kind, name, definition, coalesce(columns, '{{}}') FROM (
        SELECT 1 AS step, kind, attname::text AS name, definition, ARRAY[attname::text] AS columns
        FROM own JOIN pg_attribute a ON attrelid = own.oid AND attnum > 0 AND NOT attisdropped
        JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        LEFT JOIN counters USING (attnum), LATERAL (VALUES
            ('COLUMN', format_type(atttypid, atttypmod)
                || coalesce(' COLLATE ' || nullif(nullif(attcollation, 0), 100)::regcollation, '')),
            ('NOT_NULL', CASE WHEN attnotnull THEN '' END),
            ('COUNTER', deptype::text || attidentity::text),
            ('DEFAULT', CASE WHEN deptype IS NULL OR pg_get_expr(adbin, adrelid) !~ '^nextval\\('
                THEN pg_get_expr(adbin, adrelid) END),
            ('COLUMN_COMMENT', quote_literal(col_description(attrelid, attnum))),
            ('COLUMN_SETTING', counter_settings),
            ('COLUMN_SETTING', 'SET STATISTICS ' || nullif(attstattarget, -1)),
            -- Users can set only these. Some servers keep options of their own beside them.
            ('COLUMN_SETTING', (SELECT 'SET (' || string_agg(setting, ', ') || ')'
                FROM unnest(attoptions) AS setting WHERE starts_with(setting, 'n_distinct'))),
            ('COLUMN_SETTING', 'SET STORAGE ' || CASE nullif(attstorage, typstorage)
                WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN'
                WHEN 'x' THEN 'EXTENDED' END),
            -- Postgres 13 has no such column.
            ('COLUMN_SETTING', 'SET COMPRESSION ' || CASE to_jsonb(a) ->> 'attcompression'
                WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END)
        ) AS element (kind, definition)
    UNION ALL
        SELECT step, kind, conname::text, definition, columns
        FROM own JOIN pg_constraint c ON conrelid = own.oid AND contype IN ('p', 'u', 'x', 'c', 'f')
            AND NOT {is_ours("c.oid")}
        LEFT JOIN uses ON (classid, objid) = ('pg_constraint'::regclass, c.oid), LATERAL (VALUES
            (CASE contype WHEN 'f' THEN 3 ELSE 2 END,
                CASE contype WHEN 'p' THEN 'PRIMARY_KEY' WHEN 'c' THEN 'CHECK'
                    WHEN 'f' THEN 'FOREIGN_KEY' ELSE 'INDEXED_CONSTRAINT' END,
                pg_get_constraintdef(c.oid)),
            (4, 'CONSTRAINT_COMMENT', quote_literal(obj_description(c.oid, 'pg_constraint')))
        ) AS element (step, kind, definition)
    UNION ALL
        SELECT step, kind, i.relname::text, definition, CASE step WHEN 2 THEN columns END
        FROM own JOIN pg_index ON indrelid = own.oid JOIN pg_class i ON i.oid = indexrelid
            AND obj_description(i.oid, 'pg_class') IS DISTINCT FROM '{MARK}'
        LEFT JOIN pg_constraint c ON (conrelid, conindid) = (own.oid, i.oid) AND contype <> 'f'
        LEFT JOIN pg_tablespace s ON s.oid = i.reltablespace
        LEFT JOIN uses ON (classid, objid) = ('pg_class'::regclass, i.oid),
        concat(CASE WHEN indisunique THEN 'UNIQUE ' END) AS uniqueness,
        format('CREATE %%sINDEX %%I ON %%s ', uniqueness, i.relname, own.quoted) AS opening,
        LATERAL (VALUES
            (2, 'INDEX', CASE WHEN c.oid IS NULL
                THEN uniqueness || substr(pg_get_indexdef(i.oid), length(opening) + 1) END),
            (4, 'INDEX_COMMENT', quote_literal(obj_description(i.oid, 'pg_class'))),
            (4, 'INDEX_SETTING', 'SET TABLESPACE ' || quote_ident(spcname)),
            (4, 'INDEX_SETTING', CASE WHEN c.oid IS NOT NULL
                THEN 'SET (' || array_to_string(i.reloptions, ', ') || ')' END),
            (4, 'INDEX_SETTING', CASE WHEN indisclustered THEN 'CLUSTER ON' END),
            (4, 'INDEX_SETTING', CASE WHEN indisreplident THEN 'REPLICA IDENTITY USING INDEX' END)
        ) AS element (step, kind, definition)
    UNION ALL
        SELECT step, kind, name, definition, CASE step WHEN 2 THEN columns END
        FROM own JOIN pg_statistic_ext s ON stxrelid = own.oid
        LEFT JOIN uses ON (classid, objid) = ('pg_statistic_ext'::regclass, s.oid),
        format('%%s.%%I', stxnamespace::regnamespace, stxname) AS name, LATERAL (VALUES
            (2, 'STATISTICS', left(
                substr(pg_get_statisticsobjdef(s.oid), length('CREATE STATISTICS ' || name) + 2),
                -length(' FROM ' || own.quoted))),
            (4, 'STATISTICS_COMMENT', quote_literal(obj_description(s.oid, 'pg_statistic_ext'))),
            (4, 'STATISTICS_SETTING', 'SET STATISTICS ' || nullif(stxstattarget, -1))
        ) AS element (step, kind, definition)
    UNION ALL
        SELECT 0, kind, name, definition, NULL
        FROM own LEFT JOIN pg_tablespace s ON s.oid = own.reltablespace
        LEFT JOIN pg_class toast ON toast.oid = own.reltoastrelid
        LEFT JOIN pg_am ON pg_am.oid = own.relam, LATERAL (VALUES
            ('ENGINE', '', amname::text),
            ('TABLE_COMMENT', '', quote_literal(obj_description(own.oid, 'pg_class'))),
            ('TABLE_SETTING', 'storage parameters',
                'SET (' || array_to_string(own.reloptions, ', ') || ')'),
            ('TABLE_SETTING', 'storage parameters',
                'SET (toast.' || array_to_string(toast.reloptions, ', toast.') || ')'),
            ('TABLE_SETTING', 'TABLESPACE', 'SET TABLESPACE ' || quote_ident(spcname)),
            ('TABLE_SETTING', 'UNLOGGED', CASE own.relpersistence WHEN 'u' THEN 'SET UNLOGGED' END),
            ('TABLE_SETTING', 'REPLICA IDENTITY', 'REPLICA IDENTITY '
                || CASE own.relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' END),
            ('TABLE_SETTING', 'FORCE ROW LEVEL SECURITY',
                CASE WHEN own.relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END)
        ) AS element (kind, name, definition)
    ) elements WHERE definition IS NOT NULL ORDER BY step, name, kind, definition
"""

_ADD_CONSTRAINT = "ALTER TABLE {table} ADD CONSTRAINT {name} {definition}"
_STATEMENTS = {
    ElementKind.ENGINE: "ALTER TABLE {table} SET ACCESS METHOD {definition}",
    ElementKind.NOT_NULL: "ALTER TABLE {table} ALTER {name} SET NOT NULL",
    ElementKind.DEFAULT: "ALTER TABLE {table} ALTER {name} SET DEFAULT {definition}",
    ElementKind.COLUMN_COMMENT: "COMMENT ON COLUMN {table}.{name} IS {definition}",
    ElementKind.COLUMN_SETTING: "ALTER TABLE {table} ALTER {name} {definition}",
    ElementKind.PRIMARY_KEY: _ADD_CONSTRAINT,
    ElementKind.INDEXED_CONSTRAINT: _ADD_CONSTRAINT,
    ElementKind.CHECK: _ADD_CONSTRAINT,
    ElementKind.FOREIGN_KEY: _ADD_CONSTRAINT,
    ElementKind.CONSTRAINT_COMMENT: "COMMENT ON CONSTRAINT {name} ON {table} IS {definition}",
    ElementKind.INDEX: "CREATE INDEX {name} ON {table} {definition}",
    ElementKind.INDEX_COMMENT: "COMMENT ON INDEX {schema}.{name} IS {definition}",
    ElementKind.INDEX_SETTING: "ALTER INDEX {schema}.{name} {definition}",
    ElementKind.STATISTICS: "CREATE STATISTICS {schema}.{name} {definition} FROM {table}",
    ElementKind.STATISTICS_COMMENT: "COMMENT ON STATISTICS {schema}.{name} IS {definition}",
    ElementKind.STATISTICS_SETTING: "ALTER STATISTICS {schema}.{name} {definition}",
    ElementKind.TABLE_COMMENT: "COMMENT ON TABLE {table} IS {definition}",
    ElementKind.TABLE_SETTING: "ALTER TABLE {table} {definition}",
}
_SET_THROUGH_TABLE = ("CLUSTER ON", "REPLICA IDENTITY USING INDEX")


def read_structure(connection: Connection, table: str) -> list[Element]:
    """The structure of a table, whose name is quoted."""
    rows = connection.execute(_STRUCTURE, {"table": table}).fetchall()
    return [
        Element(ElementKind[kind], name, text, tuple(columns)) for kind, name, text, columns in rows
    ]


def statement_for(element: Element, schema: str, table: str, name: str) -> str:
    """The SQL that gives a table this element, under `name`. `schema` and `table` are quoted."""
    if element.kind is ElementKind.COLUMN:
        return _change_type(table, name, element.definition)
    template, definition = _STATEMENTS[element.kind], element.definition
    if element.kind is ElementKind.INDEX and definition.startswith("UNIQUE "):
        template = "CREATE UNIQUE INDEX {name} ON {table} {definition}"
        definition = definition.removeprefix("UNIQUE ")
    elif element.kind is ElementKind.INDEX_SETTING and definition in _SET_THROUGH_TABLE:
        template = "ALTER TABLE {table} {definition} {name}"
    elif element.kind is ElementKind.ENGINE:
        definition = quote_name(definition)
    return template.format(schema=schema, table=table, name=quote_name(name), definition=definition)


def _change_type(table: str, column: str, new_type: str) -> str:
    """A statement that changes a column's type, and casts its default if Postgres will not."""
    alter = f"ALTER TABLE {table} ALTER {quote_name(column)}"
    change = f"{alter} TYPE {new_type} USING {quote_name(column)}::{new_type}"
    return do_block(f"""DECLARE sqlnorm_default text := (
  SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
  JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
  WHERE adrelid = {quote_text(table)}::regclass AND attname = {quote_text(column)});
BEGIN
  {change};
EXCEPTION WHEN datatype_mismatch THEN
  IF sqlnorm_default IS NULL THEN RAISE; END IF;
  {alter} DROP DEFAULT;
  {change};
  EXECUTE format('%s SET DEFAULT (%s)::%s',
    {quote_text(alter)}, sqlnorm_default, {quote_text(new_type)});
END""")
