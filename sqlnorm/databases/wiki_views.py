"""Keeps MediaWiki's views in a database in step with its tables."""

from collections.abc import Callable, Collection, Iterable, Iterator

from sqlnorm.databases.base.target import Target, ViewStatus
from sqlnorm.model.database import Origin
from sqlnorm.wiki.views import View, ViewDialect, ViewInput, select_list, views_on

MARK = "Kept by sqlnorm."  # Our views' comments begin with this. Other objects are the user's.


def views_to_define(
    target: Target,
    changed_table: str,
    dialect: ViewDialect,
    *,
    columns: Iterable[tuple[str, str, str]],
    our_views: Collection[str],
    taken_names: Collection[str],
    has_title_index: Callable[[str], bool] = lambda table: False,
) -> Iterator[View]:
    """The views to create or update after a table has changed. It fills in `target.views`.

    `columns` has the table, name and type of each column in the schema.
    """
    for view in views_on(_available_tables(target, columns, has_title_index), dialect):
        # An existing view stays even without its tables, since others may be built on it.
        if view.name not in our_views:
            if not changed_table.endswith(view.tables):
                continue
            if view.lacks_table:
                if _seems_wanted(view):
                    target.views[view.name] = ViewStatus(works=False, note=view.problem or "")
                continue
            if view.name in taken_names:
                note = f"the view {view.name} was not created: its name is taken"
                target.views[view.name] = ViewStatus(works=False, note=note)
                continue
        note = view.problem or view.note or ""
        target.views[view.name] = ViewStatus(works=view.problem is None, note=note)
        yield view


def _seems_wanted(view: View) -> bool:
    """Whether a view has its own link table and `page`, and so lacks only a supporting table."""
    return "page" in view.tables[1:]  # The link table comes first, if it exists.


def _available_tables(
    target: Target, columns: Iterable[tuple[str, str, str]], has_title_index: Callable[[str], bool]
) -> dict[str, ViewInput]:
    types: dict[str, dict[str, str]] = {}
    for table, column, column_type in columns:
        types.setdefault(table, {})[column] = column_type
    records = {record.table_name: record for record in target.records.read()}
    tables = {}
    for name in types:
        record = records.get(name)
        tables[name] = ViewInput(
            target.quote_in_view(name),
            types[name],
            record.origin if record else Origin(),
            record.namespace_list if record else None,
            has_title_index=name.endswith("page") and has_title_index(name),
        )
    return tables


def create_view(target: Target, view: View, dialect: ViewDialect, raise_error: str) -> None:
    """Create or replace a view, and mark it as ours.

    A view that cannot give right answers passes the reason to the SQL function `raise_error`.
    """
    select = view.select
    if not select:
        columns = select_list(view.columns, {}, dialect)
        reason = dialect.quote_text(view.problem or "")
        # The LIMIT keeps the planner from dropping the call along with unused columns.
        select = f"SELECT * FROM (SELECT {columns} WHERE {raise_error}({reason}) LIMIT 1) refused"
    comment = MARK
    if note := view.problem or view.note:
        comment += f" {note}"
    name = target.quote_table(view.name)
    target.execute(f"CREATE OR REPLACE VIEW {name} AS {select}")
    target.execute(f"COMMENT ON VIEW {name} IS {dialect.quote_text(comment)}")
