"""Keeps MediaWiki's views in a database in step with its tables."""

from collections.abc import Callable, Collection, Iterable, Iterator

from sqlnorm.databases.base import Target, ViewStatus
from sqlnorm.model.database import Origin
from sqlnorm.wiki.views import View, ViewDialect, ViewInput, select_list, views_on

MARK = "Kept by sqlnorm."  # A view's comment begins so. Any other object of its name is the user's.


def due_views(
    database: Target,
    columns: Iterable[tuple[str, str, str]],
    changed: str,
    ours: Collection[str],
    taken: Collection[str],
    dialect: ViewDialect,
    has_title_index: Callable[[str], bool] = lambda table: False,
) -> Iterator[View]:
    """The views to define now that a table has changed. `columns` has table, column and type."""
    types: dict[str, dict[str, str]] = {}
    for table, column, kind in columns:
        types.setdefault(table, {})[column] = kind
    records = {record.table_name: record for record in database.records.read()}
    tables = {}
    for name in types:
        record = records.get(name)
        tables[name] = ViewInput(
            database.quote_in_view(name),
            types[name],
            record.origin if record else Origin(),
            record.namespace_list if record else None,
            has_title_index=name.endswith("page") and has_title_index(name),
        )
    for view in views_on(tables, dialect):
        is_new = view.name not in ours
        # One that no longer has its tables stays, to say so: other views may be built on it.
        if is_new and (view.lacks_table or not changed.endswith(view.tables)):
            continue
        if is_new and view.name in taken:
            note = f"the view {view.name} was not created: its name is taken"
            database.views[view.name] = ViewStatus(works=False, note=note)
            continue
        note = view.problem or view.note or ""
        database.views[view.name] = ViewStatus(works=view.problem is None, note=note)
        yield view


def definition(view: View, dialect: ViewDialect, refusal: str) -> str:
    """A view that cannot give right answers raises the reason, through the function `refusal`."""
    if view.select:
        return view.select
    columns = select_list(view.columns, {}, dialect)
    reason = dialect.quote_text(view.problem or "")
    # The LIMIT keeps the planner from dropping the call along with unused columns.
    return f"SELECT * FROM (SELECT {columns} WHERE {refusal}({reason}) LIMIT 1) refused"


def comment(view: View, dialect: ViewDialect) -> str:
    return dialect.quote_text(" ".join(filter(None, [MARK, view.problem or view.note])))
