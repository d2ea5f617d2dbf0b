"""Turns the elements of an XML dump into the rows of its tables, in the MySQL form."""

import base64
import binascii
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.errors import DumpError
from sqlnorm.messages import excerpt, format_size
from sqlnorm.model.bad_rows import first_null
from sqlnorm.model.description import Description
from sqlnorm.sources import limits
from sqlnorm.sources.sql.slots import mysql_form_type
from sqlnorm.sources.xml import tables
from sqlnorm.sources.xml.elements import Elements, Scan
from sqlnorm.sources.xml.hashes import stated_hashes
from sqlnorm.sources.xml.titles import TitleSplitter

_Columns = dict[str, pa.Array]


class ScanRows:
    """The rows in one scan. Only a closed element gives a row, even if its page is open."""

    def __init__(
        self, scan: Scan, titles: TitleSplitter, file: str, *, page_continues: bool
    ) -> None:
        """`page_continues` is true if the first page has had a revision in an earlier scan."""
        self._scan, self._titles, self._file = scan, titles, file
        self._page_continues = page_continues
        self._revisions = scan.revisions.closed()
        in_closed_revision = pc.less(scan.slots.parents, len(self._revisions))
        self._slots = scan.slots.first(in_closed_revision.true_count)

    @property
    def revisions_of_slots(self) -> pa.Array:
        """For each row of `revision_slots`, the position of its row in `revisions`."""
        return self._slots.parents

    def of(self, description: Description) -> pa.RecordBatch | None:
        """The rows of one table, if the scan has any."""
        scan = self._scan
        elements, make_columns = {
            tables.REVISIONS.table.name: (self._revisions, self._revision_columns),
            tables.REVISION_SLOTS.table.name: (self._slots, self._slot_columns),
            tables.LOG_ITEMS.table.name: (scan.log_items.closed(), self._log_columns),
            tables.UPLOADS.table.name: (scan.uploads.closed(), self._upload_columns),
            tables.THREADS.table.name: (scan.threads.closed(), self._thread_columns),
        }[description.table.name]
        if not len(elements):
            return None
        columns = make_columns(elements)
        try:
            arrays = [
                columns[column.name].cast(mysql_form_type(column.type))
                for column in description.table.columns
            ]
        except pa.ArrowInvalid:
            raise DumpError(f"{self._file}: a namespace's number is out of range.") from None
        return pa.record_batch(arrays, description.table.column_names)

    def _revision_columns(self, revisions: Elements) -> _Columns:
        pages = {name: values.take(revisions.parents) for name, values in self._pages.items()}
        self._require(pages["page_full_title"], "a page has no <title>")
        self._require(pages["page_id"], "there is no <id>", revisions.parents)
        self._require(revisions["id"], "a revision has no <id>", revisions.parents)
        slot_counts = _counts(self._slots.parents, len(revisions))
        whole_hashes = stated_hashes(pc.coalesce(revisions["sha1"], self._page_level_hashes()))
        columns = _slot(revisions, "revision")
        # Before schema 0.11 a text has no hash of its own.
        only_hashes = pc.if_else(pc.equal(slot_counts, 0), whole_hashes, None)
        columns["revision_text_sha1"] = pc.coalesce(columns["revision_text_sha1"], only_hashes)
        return columns | pages | self._author(revisions, "revision") | {
            "revision_id": revisions["id"],
            "revision_parent_id": revisions["parentid"],
            "revision_minor_edit": revisions["minor"].is_valid(),
            "revision_sha1": whole_hashes,
            "revision_further_slots": slot_counts,
        }  # fmt: skip

    @cached_property
    def _pages(self) -> _Columns:
        pages = self._scan.pages
        for path in ("title", "redirect@title", "restrictions"):
            # Each revision gets a copy of these, so a long one would take all memory.
            if (pc.max(pc.binary_length(pages[path])).as_py() or 0) > limits.TITLE_BYTES:
                raise DumpError(
                    f"{self._file}: a page's title, redirect or restrictions are longer than "
                    f"{format_size(limits.TITLE_BYTES)}. MediaWiki allows 255 bytes."
                )
        namespaces, titles = self._titles.split(pages["title"], pages["ns"])
        return {
            "page_id": pages["id"],
            "page_namespace": namespaces,
            "page_title": titles,
            "page_full_title": pages["title"],
            "page_redirect_title": pc.coalesce(pages["redirect@title"], pages["redirect"]),
            "page_restrictions": pages["restrictions"],
        }

    def _page_level_hashes(self) -> pa.Array:
        """For each revision, the hash that schema 0.6 puts in <page>. It is the first one's."""
        pages = self._revisions.parents
        hashes = self._scan.pages["sha1"].take(pages)
        if hashes.null_count == len(hashes):
            return hashes
        before_first = pa.array([0 if self._page_continues else -1], pa.int32())
        is_first = pc.not_equal(pages, pa.concat_arrays([before_first, pages[:-1]]))
        return pc.if_else(is_first, hashes, None)

    def _slot_columns(self, slots: Elements) -> _Columns:
        pages = self._revisions.parents.take(slots.parents)
        self._require(slots["role"], "a revision's <content> has no <role>", pages)
        return _slot(slots, "slot") | {
            "page_id": self._scan.pages["id"].take(pages),
            "revision_id": self._revisions["id"].take(slots.parents),
            "slot_role": slots["role"],
        }

    def _log_columns(self, items: Elements) -> _Columns:
        self._require(items["id"], "a <logitem> has no <id>")
        namespaces, titles = self._titles.split(items["logtitle"], pa.nulls(len(items), pa.int64()))
        return self._author(items, "log") | {
            "log_id": items["id"],
            "log_type": items["type"],
            "log_action": items["action"],
            "log_namespace": namespaces,
            "log_title": titles,
            "log_full_title": items["logtitle"],
            "log_params": items["params"],
            "action_is_visible": items["text@deleted"].is_null(),
        }

    def _upload_columns(self, uploads: Elements) -> _Columns:
        self._require(uploads["timestamp"], "an <upload> has no <timestamp>", uploads.parents)
        return self._author(uploads, "upload") | {
            "page_id": self._page_ids(uploads),
            "upload_src": uploads["src"].fill_null(b""),
            "upload_filename": uploads["filename"],
            "upload_archive_name": uploads["archivename"],
            "upload_rel": uploads["rel"],
            "upload_size": uploads["size"],
            "upload_sha1": stated_hashes(uploads["sha1base36"]),
            "upload_contents": self._decoded(uploads["contents"]),
        }

    def _decoded(self, encoded: pa.Array) -> pa.Array:
        try:
            contents = [
                None if text is None else base64.b64decode(b"".join(text.split()), validate=True)
                for text in encoded.to_pylist()
            ]
        except binascii.Error:
            raise DumpError(f"{self._file}: an upload's <contents> is not base 64.") from None
        return pa.array(contents, pa.binary())

    def _thread_columns(self, threads: Elements) -> _Columns:
        columns = {column: threads[element] for column, element in tables.THREAD_ELEMENTS.items()}
        return columns | {"page_id": self._page_ids(threads)}

    def _page_ids(self, children: Elements) -> pa.Array:
        ids = self._scan.pages["id"].take(children.parents)
        self._require(ids, "there is no <id>", children.parents)
        return ids

    def _author(self, elements: Elements, prefix: str) -> _Columns:
        """Who made a revision, an upload or a log item, when, and why."""
        user_is_visible = elements["contributor@deleted"].is_null()
        comment_is_visible = elements["comment@deleted"].is_null()
        names, addresses = elements["contributor/username"], elements["contributor/ip"]
        if pc.and_(names.is_valid(), addresses.is_valid()).true_count:
            raise DumpError(f"{self._file}: a <contributor> has both a <username> and an <ip>.")
        # A name without an account has the id 0, and an address has none.
        ids = elements["contributor/id"]
        other_ids = pc.if_else(pc.equal(ids, 0), None, ids)
        user_ids = pc.if_else(names.is_valid(), ids.fill_null(0), other_ids)
        return {
            f"{prefix}_timestamp": elements["timestamp"],
            "user_id": _null_unless(user_is_visible, user_ids),
            "user_text": _null_unless(user_is_visible, pc.coalesce(names, addresses)),
            f"{prefix}_comment": _null_unless(
                comment_is_visible, elements["comment"].fill_null(b"")
            ),
            "user_is_visible": user_is_visible,
            "comment_is_visible": comment_is_visible,
        }

    def _require(self, values: pa.Array, problem: str, pages: pa.Array | None = None) -> None:
        """Refuse a NULL. `pages` has the number of each value's page, for the message."""
        if not values.null_count:
            return
        if pages is not None:
            title = self._scan.pages["title"][pages[first_null(values)].as_py()].as_py()
            problem = f"in the page '{excerpt(title or b'')}', {problem}"
        raise DumpError(
            f"{self._file}: {problem}. MediaWiki always writes one, so export the pages from the "
            "wiki again."
        )


def _slot(elements: Elements, prefix: str) -> _Columns:
    """The content of a revision's main slot, or of a further one."""
    texts = elements["text"]
    is_visible = elements["text@deleted"].is_null()
    is_stub = pc.or_(elements["text@id"].is_valid(), elements["text@location"].is_valid())
    should_have_text = pc.or_(is_stub, pc.greater(elements["text@bytes"].fill_null(0), 0))
    is_missing = pc.and_(should_have_text, pc.equal(pc.binary_length(texts), 0))
    return {
        f"{prefix}_content_model": elements["model"],
        f"{prefix}_content_format": elements["format"],
        f"{prefix}_text_bytes": elements["text@bytes"],
        f"{prefix}_text_sha1": stated_hashes(elements["text@sha1"]),
        f"{prefix}_text": _null_unless(pc.and_not(is_visible, is_missing), texts),
        f"{prefix}_origin": elements["origin"],
        f"{prefix}_text_id": elements["text@id"],
        f"{prefix}_text_location": elements["text@location"],
        "content_is_visible": is_visible,
    }


def _null_unless(is_kept: pa.Array, values: pa.Array) -> pa.Array:
    """The values, with NULL for those that are not kept. Usually all are, and nothing is copied."""
    return values if is_kept.true_count == len(values) else pc.if_else(is_kept, values, None)


def _counts(parents: pa.Array, size: int) -> pa.Array:
    """How many children each of `size` parents has."""
    counts = parents.value_counts()
    places = pc.index_in(pa.arange(0, size), counts.field("values").cast(pa.int64()))
    return counts.field("counts").take(places).fill_null(0)
