"""MediaWiki's views in Postgres."""

from functools import partial

from sqlnorm.databases import wiki_views
from sqlnorm.databases.base.target import Target
from sqlnorm.dialects.postgres import (
    quote_text,
)
from sqlnorm.wiki.views import VIEW_NAMES, ViewDialect

_DIALECT = ViewDialect(quote_text, ' COLLATE "C"')
_RAISE_ERROR = """
    CREATE FUNCTION {} (reason text) RETURNS boolean LANGUAGE plpgsql STABLE
    AS 'BEGIN RAISE EXCEPTION USING MESSAGE = reason; END'
"""
_RELATIONS = """
    SELECT relname::text, relkind = 'v' AND pg_has_role(relowner, 'USAGE')
        AND coalesce(starts_with(obj_description(c.oid, 'pg_class'), %s), false)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = %s AND relname = ANY (%s)
"""
_COLUMNS = """
    SELECT relname::text, attname::text, format_type(atttypid, NULL)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid
    WHERE nspname = %s AND relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped
        AND (relname ~ '(links|page|page_props|redirect|linktarget|wb_items_per_site)$'
            OR relname IN ('revisions', 'log_items'))
        AND relname !~ '^sqlnorm_'
"""
_HAS_FUNCTION = "SELECT WHERE to_regproc(%s) IS NOT NULL"
_TITLE_INDEX = """
    SELECT FROM pg_index WHERE indrelid = %s::regclass
        AND pg_get_indexdef(indexrelid) LIKE '%%(page_namespace, page_title)'
"""


def define_views(target: Target, changed_table: str) -> None:
    """Create or update MediaWiki's views after a table has changed."""
    relations = target.execute(_RELATIONS, [wiki_views.MARK, target.db_schema, list(VIEW_NAMES)])
    views = wiki_views.views_to_define(
        target,
        changed_table,
        _DIALECT,
        columns=target.execute(_COLUMNS, [target.db_schema]),
        our_views=[name for name, is_ours in relations if is_ours],
        taken_names=[name for name, _ in relations],
        has_title_index=partial(_has_title_index, target),
    )
    raise_error = target.quote_table("sqlnorm_refuse")
    for view in views:
        if view.problem and not target.execute(_HAS_FUNCTION, [raise_error]):
            target.execute(_RAISE_ERROR.format(raise_error))
        wiki_views.create_view(target, view, _DIALECT, raise_error)


def _has_title_index(target: Target, table: str) -> bool:
    return bool(target.execute(_TITLE_INDEX, [target.quote_table(table)]))
