"""The XML of each table's rows, in schema 0.11, laid out as MediaWiki lays it out.

Whatever is NULL is left out, so that it is NULL again when it is read.
"""

import base64

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.database import SiteInfo, SiteNamespace
from sqlnorm.sinks.xml.markup import (
    MARKUP,
    Piece,
    Rows,
    as_buffer,
    attribute,
    concatenated,
    either,
    element,
    joined,
    line,
)
from sqlnorm.sources.xml.tables import THREAD_ELEMENTS

_SCHEMA = "http://www.mediawiki.org/xml/export-0.11"
_ROOT = (
    f'<mediawiki xmlns="{_SCHEMA}/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    f'xsi:schemaLocation="{_SCHEMA}/ {_SCHEMA}.xsd" version="0.11"'
)
_UNDETERMINED_LANGUAGE = "und"  # The schema requires one.
_DELETED = ' deleted="deleted"'

PAGE_END = line(1, "</page>")
DOCUMENT_END = b"</mediawiki>\n"


def document_start(site: SiteInfo, source: str) -> bytes:
    """The root's opening tag, and <siteinfo> if anything is known of the wiki."""
    fields = {
        "sitename": site.name,
        "dbname": site.database,
        "base": site.base,
        "generator": site.generator,
        "case": site.case,
    }
    values = fields | {"language": site.language or _UNDETERMINED_LANGUAGE}
    columns = {name: pa.array([value], pa.string()) for name, value in values.items()}
    rows = Rows(pa.record_batch(columns), source)
    pieces: list[Piece] = [_ROOT, attribute("xml:lang", rows.attribute("language")), ">\n"]
    if site.namespaces or any(fields.values()):
        pieces += [
            line(1, "<siteinfo>"),
            *(element(2, name, rows.text(name)) for name in fields),
            _namespaces(site, source),
            line(1, "</siteinfo>"),
        ]
    return bytes(as_buffer(concatenated(*pieces)))


def _namespaces(site: SiteInfo, source: str) -> str:
    if not site.namespaces:
        return ""
    schema = pa.schema(
        zip(SiteNamespace._fields, (pa.int64(), pa.string(), pa.string()), strict=True)
    )
    listed = [known._asdict() for known in site.namespaces]
    rows = Rows(pa.RecordBatch.from_pylist(listed, schema), source)
    lines = concatenated(
        "      <namespace",
        attribute("key", rows.attribute("id")),
        attribute("case", rows.attribute("case")),
        either(_is_empty(rows, "name"), " />\n", joined(">", rows.text("name"), "</namespace>\n")),
    )
    return "".join([line(2, "<namespaces>"), *lines.to_pylist(), line(2, "</namespaces>")])


def page_starts(rows: Rows) -> pa.Array:
    """What comes before a page's revisions, from one row of `revisions` for each page."""
    target = attribute("title", rows.attribute("page_redirect_title"))
    return concatenated(
        line(1, "<page>"),
        element(2, "title", rows.attribute("page_full_title")),  # As the index has it.
        element(2, "ns", rows.text("page_namespace")),
        element(2, "id", rows.text("page_id")),
        joined(
            "    <redirect", either(_is_empty(rows, "page_redirect_title"), "", target), " />\n"
        ),
        element(2, "restrictions", rows.text("page_restrictions")),
    )


def index_entries(rows: Rows) -> pa.Array:
    """The lines of a multistream index without their offsets, for the same rows."""
    return joined(":", rows.text("page_id"), ":", rows.attribute("page_full_title"), "\n")


def revision_pieces(rows: Rows, further_slots: Piece) -> list[Piece]:
    """The pieces of each <revision>. The caller joins them, so that the text is copied once."""
    return [
        line(2, "<revision>"),
        element(3, "id", rows.text("revision_id")),
        element(3, "parentid", rows.text("revision_parent_id")),
        element(3, "timestamp", rows.text("revision_timestamp")),
        _contributor(3, rows),
        either(rows.batch["revision_minor_edit"], line(3, "<minor />")),
        _comment(3, rows, "revision_comment"),
        *_content(3, rows, "revision"),
        further_slots,
        element(3, "sha1", rows.text("revision_sha1")).fill_null(line(3, "<sha1 />")),
        line(2, "</revision>"),
    ]


def slots(rows: Rows) -> pa.Array:
    """A <content> for each row of `revision_slots`."""
    return concatenated(
        line(3, "<content>"),
        element(4, "role", rows.text("slot_role")),
        *_content(4, rows, "slot"),
        line(3, "</content>"),
    )


def threads(rows: Rows) -> pa.Array:
    """A <DiscussionThreading> for each row of `threads`, as LiquidThreads writes it."""
    return concatenated(
        line(2, "<DiscussionThreading>"),
        *(element(3, name, rows.text(column)) for column, name in THREAD_ELEMENTS.items()),
        line(2, "</DiscussionThreading>"),
    )


def uploads(rows: Rows) -> pa.Array:
    """An <upload> for each row of `uploads`."""
    files = rows.batch["upload_contents"].to_pylist()
    encoded = pa.array([file and base64.encodebytes(file) for file in files], MARKUP)
    return concatenated(
        line(2, "<upload>"),
        element(3, "timestamp", rows.text("upload_timestamp")),
        _contributor(3, rows),
        _comment(3, rows, "upload_comment").fill_null(line(3, "<comment />")),  # It is required.
        element(3, "filename", rows.text("upload_filename")),
        element(3, "archivename", rows.text("upload_archive_name")),
        element(3, "src", rows.text("upload_src")),
        element(3, "size", rows.text("upload_size")),
        element(3, "sha1base36", rows.text("upload_sha1")),
        element(3, "rel", rows.text("upload_rel")),
        joined('      <contents encoding="base64">', encoded, "</contents>\n"),
        line(2, "</upload>"),
    )


def log_items(rows: Rows) -> pa.Array:
    """A <logitem> for each row of `log_items`."""
    is_visible = rows.batch["action_is_visible"]
    params = rows.text("log_params", is_visible)
    return concatenated(
        line(1, "<logitem>"),
        element(2, "id", rows.text("log_id")),
        element(2, "timestamp", rows.text("log_timestamp")),
        _contributor(2, rows),
        _comment(2, rows, "log_comment"),
        element(2, "type", rows.text("log_type")),
        element(2, "action", rows.text("log_action")),
        either(is_visible, None, line(2, f"<text{_DELETED} />")),
        element(2, "logtitle", rows.text("log_full_title", is_visible)),
        joined('    <params xml:space="preserve">', params, "</params>\n"),
        line(1, "</logitem>"),
    )


def _is_empty(rows: Rows, column: str) -> pa.Array:
    return pc.equal(rows.batch[column], "").fill_null(False)


def _contributor(depth: int, rows: Rows) -> pa.Array:
    is_visible = rows.batch["user_is_visible"]
    names, ids = rows.text("user_text", is_visible), rows.text("user_id")
    shown = concatenated(
        line(depth, "<contributor>"),
        either(
            ids.is_null(), element(depth + 1, "ip", names), element(depth + 1, "username", names)
        ),
        element(depth + 1, "id", ids),
        line(depth, "</contributor>"),
    )
    return either(is_visible, shown, line(depth, f"<contributor{_DELETED} />"))


def _comment(depth: int, rows: Rows, column: str) -> pa.Array:
    is_visible = rows.batch["comment_is_visible"]
    comments = rows.text(column, pc.and_not(is_visible, _is_empty(rows, column)))
    hidden = line(depth, f"<comment{_DELETED} />")
    return either(is_visible, element(depth, "comment", comments), hidden)


def _content(depth: int, rows: Rows, prefix: str) -> list[Piece]:
    """The elements of a revision's main slot, or of a further one."""
    is_visible = rows.batch["content_is_visible"]
    texts = rows.text(f"{prefix}_text", is_visible)
    ids = attribute("id", rows.attribute(f"{prefix}_text_id"))
    locations = attribute("location", rows.attribute(f"{prefix}_text_location"))
    start_tags = concatenated(
        f"{'  ' * depth}<text",
        attribute("bytes", rows.attribute(f"{prefix}_text_bytes")),
        attribute("sha1", rows.attribute(f"{prefix}_text_sha1")),
        locations,
        ids,
        either(is_visible, None, _DELETED),
        either(texts.is_valid(), ' xml:space="preserve">', " />\n"),
    )
    # An empty <text> is an empty page, unless an attribute says why the text is not there.
    has_size = pc.greater_equal(rows.batch[f"{prefix}_text_bytes"], 0).fill_null(False)
    is_explained = pc.or_(has_size, pc.coalesce(ids, locations).is_valid())
    is_written = pc.or_(pc.or_(texts.is_valid(), is_explained), pc.invert(is_visible))
    return [
        element(depth, "origin", rows.text(f"{prefix}_origin")),
        element(depth, "model", rows.text(f"{prefix}_content_model")),
        element(depth, "format", rows.text(f"{prefix}_content_format")),
        either(is_written, start_tags),
        texts,
        either(texts.is_valid(), "</text>\n"),
    ]
