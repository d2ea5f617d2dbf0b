"""MediaWiki's views in SQLite."""

from sqlnorm.databases import wiki_views
from sqlnorm.databases.base.target import Target
from sqlnorm.dialects.sqlite import quote_name, quote_text
from sqlnorm.runtime.names import fold_ascii_case
from sqlnorm.wiki.views import View, ViewDialect, select_list

_DIALECT = ViewDialect(quote_text, casts_columns=False)
_MARK = f"/* {wiki_views.MARK} */"  # SQLite has no COMMENT, but it keeps a view's text.
# A virtual table has no page of its own, and its columns need a module that we may lack.
_COLUMNS = """
    SELECT tables.name, columns.name, columns.type
    FROM (SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage LIMIT -1) tables,
        pragma_table_info(tables.name, 'main') columns
"""
_HAS_TITLE_INDEX = """
    SELECT 1 FROM pragma_index_list(?) list, pragma_index_info(list.name) part
    WHERE NOT list.partial AND part.seqno < 2 AND part.name IN ('page_namespace', 'page_title')
    GROUP BY list.name HAVING count(*) = 2
"""


def define_views(target: Target, changed_table: str) -> None:
    """Create or update MediaWiki's views after a table has changed."""
    objects = target.execute("SELECT name, sql FROM sqlite_master WHERE type <> 'trigger'")
    our_views = {name: sql for name, sql in objects if sql and sql.startswith(_opening(name))}
    views = wiki_views.views_to_define(
        target,
        changed_table,
        _DIALECT,
        columns=target.execute(_COLUMNS),
        our_views=our_views,
        taken_names={fold_ascii_case(name) for name, _ in objects},
        has_title_index=lambda table: bool(target.execute(_HAS_TITLE_INDEX, [table])),
    )
    for view in views:
        create = _opening(view.name) + (view.select or _refusal(view))
        if create != our_views.get(view.name):
            _replace_view(target, view.name, create)


def _opening(name: str) -> str:
    return f"CREATE VIEW {quote_name(name)} AS {_MARK}\n"


def _refusal(view: View) -> str:
    """A SELECT that fails with the view's problem.

    Only a trigger can raise an error, but the error for a bad JSON path quotes that path.
    """
    columns = select_list(view.columns, {}, _DIALECT)
    return f"SELECT {columns} WHERE json_extract('{{}}', {quote_text(view.problem or '')})"


def _replace_view(target: Target, name: str, create: str) -> None:
    """Dropping a view drops the user's triggers on it, so those are made again."""
    triggers = target.execute(
        "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
        [name],
    )
    target.execute(f"DROP VIEW IF EXISTS {target.quote_table(name)}")
    target.execute(create)
    for (trigger,) in triggers:
        target.execute(trigger)
