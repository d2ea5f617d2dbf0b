"""A MediaWiki XML dump as a source: one file, the parts of a run's dump, or standard input."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import abridged, name_of
from sqlnorm.mirror.xml_names import XmlName
from sqlnorm.model.database import Origin, SiteInfo
from sqlnorm.runtime.decompression import CHUNK_BYTES, read_chunks, read_head
from sqlnorm.sources.base import FileSource, ReadRequest, SourceBatch, SourceContents
from sqlnorm.sources.origin import origin_in_name
from sqlnorm.sources.xml.encoding import is_mediawiki_xml
from sqlnorm.sources.xml.tables import XML_TABLES
from sqlnorm.table_filter import TableFilter

_PEEK_BYTES = 1 << 16
_PEEK = ReadRequest(TableFilter(), lambda *_: None, definitions_only=True, peek=True)


class XmlSource(FileSource):
    """XML in one or more files, which are read as one dump."""

    default_formats = ("parquet",)  # It compresses history well, and is quick to query.
    possible_tables = tuple(XML_TABLES)
    missing_parts: Sequence[str] = ()  # The dump's parts that its folder is known to lack.
    _site: SiteInfo | None = None  # Known once the start of the dump has been read.

    @classmethod
    def recognizes(cls, head: bytes) -> bool:
        return is_mediawiki_xml(head)

    @property
    def origin(self) -> Origin:
        site = self._site_info()
        if name := XmlName.parse(self.paths[0].name):
            return Origin(name.wiki, name.date, site)
        origin = origin_in_name(self.stem) or Origin(site.database if site else None)
        return replace(origin, site=site)

    def _site_info(self) -> SiteInfo | None:
        if self._site is None and self.can_be_reread:
            with suppress(DumpError):  # Reading the rows reports it.
                for _ in self.read(_PEEK, SourceContents()):
                    pass
        return self._site

    def peek_into_pipe(self) -> None:
        """Make `origin` known before a pipe is read. It waits for the first bytes."""
        from sqlnorm.sources.xml.reader import XmlReader
        from sqlnorm.sources.xml.stream import XmlStream

        reader = XmlReader(_PEEK, SourceContents())
        head = read_head(self.paths[0], _PEEK_BYTES)
        with suppress(DumpError):
            for _ in reader.read(XmlStream(self.name, iter([head]), _PEEK_BYTES)):
                pass
        self._site = reader.site

    def read(
        self, request: ReadRequest, contents: SourceContents
    ) -> Generator[SourceBatch, None, None]:
        # Imported late, since every command imports this module to tell XML from SQL.
        from sqlnorm.sources.xml.reader import XmlReader
        from sqlnorm.sources.xml.stream import XmlStream

        if self.missing_parts and any(request.wants(None, name) for name in XML_TABLES):
            self._note_missing_parts(request, contents)
        reader = XmlReader(request, contents)
        batch_bytes = _PEEK_BYTES if request.peek else request.batch_bytes
        chunk_bytes = min(CHUNK_BYTES, batch_bytes)
        for path in self.paths:
            with closing(
                read_chunks(path, chunk_bytes, request.advance, request.threads)
            ) as chunks:
                yield from reader.read(XmlStream(name_of(path), chunks, batch_bytes))
            if reader.has_seen_enough:
                break
        reader.finish()
        self._site = reader.site

    def _note_missing_parts(self, request: ReadRequest, contents: SourceContents) -> None:
        problem = f"the dump of {self.name} is incomplete: it lacks {abridged(self.missing_parts)}"
        if not (request.allow_incomplete or request.peek):
            raise IncompleteDump(
                f"{problem}. Download the rest, or name the parts to read instead of their folder.",
                {"allow_incomplete": "To read the parts that are there, pass --allow-incomplete."},
            )
        contents.complete = False
        contents.notes.append(problem)
