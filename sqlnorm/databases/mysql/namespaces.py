"""The view `namespaces` beside the tables of an XML dump. MySQL gets none of the other views."""

import pymysql

from sqlnorm.changes.records import Record
from sqlnorm.databases.base.target import Target, ViewStatus
from sqlnorm.databases.wiki_views import MARK
from sqlnorm.dialects.mysql import quote_text
from sqlnorm.model.database import Namespace

_NAME = "namespaces"
# A view has no comment here, so the mark that makes it ours is in its SELECT.
_IS_OURS = """
    SELECT 1 FROM information_schema.views
    WHERE table_schema = database() AND table_name = %s AND locate(%s, view_definition)
"""


def define_namespaces(target: Target, record: Record) -> None:
    """Create or update the view, if the record lists namespaces. It fills in `target.views`."""
    if not record.namespace_list:
        return
    if target.columns_of(_NAME) is not None and not target.execute(_IS_OURS, [_NAME, MARK]):
        problem = "its name is taken"
    else:
        rows = " UNION ALL ".join(map(_select, record.namespace_list))
        try:
            target.execute(
                f"CREATE OR REPLACE SQL SECURITY INVOKER VIEW {_NAME} AS "
                f"{rows} FROM dual WHERE {quote_text(MARK)} <> ''"
            )
        except pymysql.OperationalError as error:  # It needs privileges that a load does not.
            problem = target.explain(error)
        else:
            target.views[_NAME] = ViewStatus(works=True)
            return
    target.views[_NAME] = ViewStatus(
        works=False, note=f"the view {_NAME} was not created: {problem}"
    )


def _select(namespace: Namespace) -> str:
    def text(value: str) -> str:
        return f"CONVERT(x'{value.encode().hex()}' USING utf8mb4) COLLATE utf8mb4_bin"

    return (
        f"SELECT {namespace.id} AS id, {text(namespace.name)} AS name, "
        f"{text(namespace.canonical_name)} AS canonical_name"
    )
