"""The tables that an XML dump gives. docs/xml.md describes their columns."""

import pyarrow as pa

from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.description import Description
from sqlnorm.model.table import PRIMARY, Column, Index, IndexPart, Table

PAGE_COLUMN = "page_id"
_TEXT_COLUMNS = ("revision_text", "slot_text")  # In these, each edit nearly repeats a text.

_ID = ColumnType("bigint")
_NUMBER = ColumnType("int")
_FLAG = ColumnType("tinyint", 1)
_TIME = ColumnType("binary", 14)  # As MediaWiki has it. MySQL's TIMESTAMP would end in 2038.
_BYTES = ColumnType("longblob")
_CHARSET, _COLLATION = "utf8mb4", "utf8mb4_bin"


def _text(name: str, size: int | None = None) -> ColumnType:
    return ColumnType(name, size, charset=_CHARSET, collation=_COLLATION)


_LINE = _text("text")
_INDEXED = _text("varchar", 700)  # As much as MySQL takes in an index, beside a number or two.
_COMMENT = _text("mediumtext")
_CONTENT = _text("longtext")


def _required(name: str, column_type: ColumnType) -> Column:
    return Column(name, column_type, nullable=False)


def _describe(
    name: str, columns: list[Column], key: list[str], indexes: tuple[Index, ...] = ()
) -> Description:
    primary_key = Index(PRIMARY, tuple(map(IndexPart, key)), unique=True)
    table = Table(
        name, tuple(columns), primary_key, indexes, charset=_CHARSET, collation=_COLLATION
    )
    times = frozenset(column.name for column in columns if column.type == _TIME)
    flags = frozenset(column.name for column in columns if column.type == _FLAG)
    return Description(table, packed_times=times, booleans=flags)


REVISIONS = _describe(
    "revisions",
    [
        _required("page_id", _ID),
        _required("revision_id", _ID),
        _required("page_namespace", _NUMBER),
        _required("page_title", _INDEXED),
        _required("page_full_title", _LINE),
        Column("page_redirect_title", _LINE),
        Column("page_restrictions", _LINE),
        Column("revision_parent_id", _ID),
        Column("revision_timestamp", _TIME),
        Column("user_id", _ID),
        Column("user_text", _LINE),
        _required("revision_minor_edit", _FLAG),
        Column("revision_comment", _COMMENT),
        Column("revision_content_model", _LINE),
        Column("revision_content_format", _LINE),
        Column("revision_text_bytes", _ID),
        Column("revision_text_sha1", _LINE),
        _required("user_is_visible", _FLAG),
        _required("comment_is_visible", _FLAG),
        _required("content_is_visible", _FLAG),
        Column("revision_text", _CONTENT),
        Column("revision_origin", _ID),
        Column("revision_text_id", _ID),
        Column("revision_text_location", _LINE),
        Column("revision_sha1", _LINE),
        _required("revision_further_slots", _NUMBER),
    ],
    key=["page_id", "revision_id"],
    indexes=(
        Index("revision_id", (IndexPart("revision_id"),)),
        Index("page_title", (IndexPart("page_namespace"), IndexPart("page_title"))),
    ),
)

REVISION_SLOTS = _describe(
    "revision_slots",
    [
        _required("page_id", _ID),
        _required("revision_id", _ID),
        _required("slot_role", _text("varchar", 255)),
        Column("slot_content_model", _LINE),
        Column("slot_content_format", _LINE),
        Column("slot_text_bytes", _ID),
        Column("slot_text_sha1", _LINE),
        _required("content_is_visible", _FLAG),
        Column("slot_text", _CONTENT),
        Column("slot_origin", _ID),
        Column("slot_text_id", _ID),
        Column("slot_text_location", _LINE),
    ],
    key=["page_id", "revision_id", "slot_role"],
)

LOG_ITEMS = _describe(
    "log_items",
    [
        _required("log_id", _ID),
        Column("log_timestamp", _TIME),
        Column("log_type", _LINE),
        Column("log_action", _LINE),
        Column("log_namespace", _NUMBER),
        Column("log_title", _LINE),
        Column("log_full_title", _LINE),
        Column("user_id", _ID),
        Column("user_text", _LINE),
        Column("log_comment", _COMMENT),
        Column("log_params", _COMMENT),
        _required("user_is_visible", _FLAG),
        _required("comment_is_visible", _FLAG),
        _required("action_is_visible", _FLAG),
    ],
    key=["log_id"],
)

UPLOADS = _describe(
    "uploads",
    [
        _required("page_id", _ID),
        _required("upload_timestamp", _TIME),
        _required("upload_src", _INDEXED),
        Column("upload_filename", _LINE),
        Column("upload_archive_name", _LINE),
        Column("upload_rel", _LINE),
        Column("upload_size", _ID),
        Column("upload_sha1", _LINE),
        Column("user_id", _ID),
        Column("user_text", _LINE),
        Column("upload_comment", _COMMENT),
        _required("user_is_visible", _FLAG),
        _required("comment_is_visible", _FLAG),
        Column("upload_contents", _BYTES),
    ],
    key=["page_id", "upload_timestamp", "upload_src"],
)

# The elements of a LiquidThreads page's <DiscussionThreading>, by their columns in `threads`.
THREAD_ELEMENTS = {
    "thread_subject": "ThreadSubject",
    "thread_parent": "ThreadParent",
    "thread_ancestor": "ThreadAncestor",
    "thread_page": "ThreadPage",
    "thread_id": "ThreadID",
    "thread_summary_page": "ThreadSummaryPage",
    "thread_author": "ThreadAuthor",
    "thread_edit_status": "ThreadEditStatus",
    "thread_type": "ThreadType",
    "thread_signature": "ThreadSignature",
}
_THREAD_IDS = ("thread_parent", "thread_ancestor", "thread_id")

THREADS = _describe(
    "threads",
    [
        _required("page_id", _ID),
        *(Column(name, _ID if name in _THREAD_IDS else _LINE) for name in THREAD_ELEMENTS),
    ],
    key=["page_id"],
)

XML_TABLES = {
    description.table.name: description
    for description in (REVISIONS, REVISION_SLOTS, LOG_ITEMS, UPLOADS, THREADS)
}


def text_column_in(schema: pa.Schema) -> str | None:
    """The column that holds the texts of revisions or slots, if some portable rows have one."""
    texts = [field.name for field in schema if field.type == pa.string()]
    return next((name for name in _TEXT_COLUMNS if name in texts), None)
