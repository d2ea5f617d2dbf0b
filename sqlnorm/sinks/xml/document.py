"""One XML document: which tables go into it, and writing them."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from sqlnorm.errors import UsageError
from sqlnorm.messages import counted, listed, named, printable
from sqlnorm.model.database import SiteInfo
from sqlnorm.model.description import Description
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.schema.xml_tables import essential_columns, xml_table_like
from sqlnorm.sinks.xml import elements
from sqlnorm.sinks.xml.markup import Rows, as_buffer
from sqlnorm.sinks.xml.namespaces import namespaces_in_titles
from sqlnorm.sinks.xml.outputs import XmlOutput
from sqlnorm.sinks.xml.pages import EncodedGroup, GroupEncoder
from sqlnorm.sinks.xml.revision_groups import RevisionGroup, revision_groups
from sqlnorm.sources.xml import tables

_REVISIONS, _LOG_ITEMS = tables.REVISIONS.table.name, tables.LOG_ITEMS.table.name
# The tables whose rows are written inside a page or a revision, in the order of `revision_groups`.
_INNER_TABLES = tuple(
    known.table.name for known in (tables.REVISION_SLOTS, tables.THREADS, tables.UPLOADS)
)


def document_stem(stem: str) -> str:
    """The name of the document for a table's file, which the other tables of its dump share.

    >>> document_stem("enwiki-20260101-pages-articles-revision_slots")
    'enwiki-20260101-pages-articles'
    """
    start, _, last = stem.rpartition("-")
    if last not in tables.XML_TABLES:
        return stem
    return start or _REVISIONS


def follows_revisions(plan: Plan) -> bool:
    """Whether a table's rows are written with the revisions or the pages that they belong to."""
    known = xml_table_like(plan.full_table.column_names)
    return known is not None and known.table.name in _INNER_TABLES


def xml_table_for(plan: Plan, source: str) -> Description:
    """Which of an XML dump's tables this is. Raises UsageError if it is not usable as one."""
    table = plan.table
    problem = f"{source}: {named(table.name)} cannot be written as XML"
    known = xml_table_like(table.column_names)
    if not known and (same_name := tables.XML_TABLES.get(table.name)):
        missing = [name for name in essential_columns(same_name) if name not in table.column_names]
        raise UsageError(f"{problem} without the columns {listed(missing)}.")
    if not known:
        raise UsageError(
            f"{problem}, which holds only the tables of a MediaWiki XML dump: "
            f"{', '.join(tables.XML_TABLES)}.",
            {"exclude_table": "To leave it out, pass --exclude-table."},
        )
    for found in plan.description.schema:
        if found.name not in known.schema.names:
            continue
        wanted = known.schema.field(found.name)
        if found.type != wanted.type:
            raise UsageError(f"{problem}: {named(found.name)} is {found.type}, not {wanted.type}.")
        if found.nullable and not wanted.nullable:
            raise UsageError(f"{problem}: {named(found.name)} must be declared NOT NULL.")
    if plan.sort_key != known.table.key:
        raise UsageError(f"{problem}, since its key is not {listed(known.table.key)}.")
    return known


def repeated_table(name: str, first_source: str, second_source: str) -> UsageError:
    """The error for two tables of one kind that would go into one document."""
    return UsageError(
        f"an XML file can hold only one table of {named(name)}, but {first_source} and "
        f"{second_source} each have one. Convert them one at a time."
    )


class Document:
    """A wiki's revisions with their slots, threads and uploads, and its log items."""

    def __init__(self, members: Sequence[NormalizedTable]) -> None:
        """Raises UsageError unless the tables belong together."""
        self._tables: dict[str, NormalizedTable] = {}  # By their names in an XML dump.
        self._written: Counter[str] = Counter()
        self._without_text = 0
        for table in members:
            self._add(table)
        for name in _INNER_TABLES:
            if name in self._tables and not self.has_pages:
                raise UsageError(
                    f"{self._tables[name].source}: {named(name)} can be written as XML only "
                    f"together with {named(_REVISIONS)}. Give both as sources, and if their "
                    "names start differently, name one XML file with -o."
                )

    def _add(self, table: NormalizedTable) -> None:
        name = xml_table_for(table.plan, table.source).table.name
        if other := self._tables.get(name):
            raise repeated_table(name, other.source, table.source)
        for other in self._tables.values():
            wiki, other_wiki = _wiki_of(table), _wiki_of(other)
            if wiki and other_wiki and wiki != other_wiki:
                raise UsageError(
                    f"an XML file can hold only one wiki, but {other.source} is from "
                    f"{printable(other_wiki)} and {table.source} from {printable(wiki)}."
                )
        self._tables[name] = table

    @property
    def has_pages(self) -> bool:
        """Whether it has a table of revisions."""
        return _REVISIONS in self._tables

    @property
    def main_table(self) -> NormalizedTable:
        """The revisions, or else the log items."""
        return self._tables[_REVISIONS if self.has_pages else _LOG_ITEMS]

    def write(self, out: XmlOutput, workspace: Workspace) -> None:
        """Write the whole document."""
        out.write(elements.document_start(self._site(), self.main_table.source))
        out.end_section()
        if self.has_pages:
            self._write_pages(out, workspace)
            out.end_section()
        if _LOG_ITEMS in self._tables:
            self._write_log_items(out, workspace)
            out.end_section()
        out.write(elements.DOCUMENT_END)
        out.finish()

    def notes(self) -> Iterator[str]:
        """What the summary should say, once the document is written."""
        if self._without_text:
            yield (
                f"the XML has no text for {counted(self._without_text, 'revision')} (hidden, "
                "missing, or a stub), and importDump.php imports such a revision as empty"
            )
        for name in _INNER_TABLES:
            if name in self._tables and (count := self._tables[name].rows - self._written[name]):
                yield (
                    f"the XML leaves out {counted(count, 'row')} of {named(name)}, "
                    "because the revisions or pages that they belong to are not in it"
                )

    def _site(self) -> SiteInfo:
        """The siteinfo that came with a table, or else one with the namespaces in the titles."""
        for table in (self.main_table, *self._tables.values()):
            if site := table.database.origin.site:
                return site
        return SiteInfo(namespaces=namespaces_in_titles(self._tables.values()))

    def _write_pages(self, out: XmlOutput, workspace: Workspace) -> None:
        sources = {name: table.source for name, table in self._tables.items()}

        def encode(group: RevisionGroup) -> EncodedGroup:
            return GroupEncoder(group, sources).encode()

        work = revision_groups(self._batches(_REVISIONS), *map(self._batches, _INNER_TABLES))
        total = self._tables[_REVISIONS].rows
        with workspace.progress.stage(f"writing {_REVISIONS}", total, "rows") as advance:
            for encoded in workspace.workers.map(encode, work, lambda group: group.nbytes):
                out.write_pages(encoded)
                self._written += encoded.written
                self._without_text += encoded.without_text
                advance(len(encoded.xml))

    def _write_log_items(self, out: XmlOutput, workspace: Workspace) -> None:
        table = self._tables[_LOG_ITEMS]

        def encode(batch: pa.RecordBatch) -> pa.Array:
            return elements.log_items(Rows(batch, table.source, tables.LOG_ITEMS.table.key))

        work = self._batches(_LOG_ITEMS)
        with workspace.progress.stage(f"writing {_LOG_ITEMS}", table.rows, "rows") as advance:
            for xml in workspace.workers.map(encode, work, lambda batch: batch.nbytes):
                out.write(as_buffer(xml))
                advance(len(xml))

    def _batches(self, name: str) -> Iterator[pa.RecordBatch]:
        """A table's rows, with all the columns that an XML dump gives. No batch is empty."""
        if name not in self._tables:
            return iter(())
        schema = tables.XML_TABLES[name].schema
        return (_with_all_columns(batch, schema) for batch in self._tables[name].batches() if batch)


def _wiki_of(table: NormalizedTable) -> str | None:
    site = table.database.origin.site
    return site.database if site else None


def _with_all_columns(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The rows with every column of a schema. A missing column is filled with NULL."""
    present = dict(zip(batch.schema.names, batch.columns, strict=True))
    arrays = [
        present[wanted.name] if wanted.name in present else pa.nulls(batch.num_rows, wanted.type)
        for wanted in schema
    ]
    return pa.record_batch(arrays, schema.names)
