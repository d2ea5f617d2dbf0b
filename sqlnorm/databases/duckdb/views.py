"""MediaWiki's views in DuckDB."""

from sqlnorm.databases import wiki_views
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.duckdb.catalog import IN_SCHEMA
from sqlnorm.dialects.duckdb import quote_text
from sqlnorm.wiki.views import ViewDialect

_DIALECT = ViewDialect(quote_text)


def view_comments(target: Target) -> dict[str, str | None]:
    """Each view's comment, by the view's name in lower case."""
    sql = f"SELECT lower(view_name), comment FROM duckdb_views() WHERE {IN_SCHEMA} AND NOT internal"
    return dict(target.execute(sql, [target.db_schema]))


def define_views(target: Target, changed_table: str) -> None:
    """Create or update MediaWiki's views after a table has changed."""
    our_views = [
        name
        for name, comment in view_comments(target).items()
        if comment and comment.startswith(wiki_views.MARK)
    ]
    columns = target.execute(
        f"SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE {IN_SCHEMA}",
        [target.db_schema],
    )
    views = wiki_views.views_to_define(
        target,
        changed_table,
        _DIALECT,
        columns=columns,
        our_views=our_views,
        taken_names={table.lower() for table, _, _ in columns},
    )
    for view in views:
        wiki_views.create_view(target, view, _DIALECT, raise_error="error")
