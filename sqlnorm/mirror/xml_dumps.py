"""The XML dumps that are known by name, and where a mirror keeps each.

The legacy dumps are jobs of a run. The Content File Exports, which replace them, have folders of
their own:

    other/mediawiki_content_history/WIKI/YYYY-MM-DD/xml/{7z,bzip2}/SHA256SUMS
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

EXPORT_CHECKSUMS = "SHA256SUMS"  # It appears only once an export is complete.
EXPORT_FOLDERS = ("xml/7z", "xml/bzip2")  # In an export's dated folder, the smaller first.


@dataclass(frozen=True)
class XmlDump:
    """One kind of XML dump."""

    name: str
    jobs: tuple[str, ...] = ()  # Those in dumpstatus.json that make it.
    successor: str | None = None  # The Content File Export that replaces it.
    export_folder: str | None = None  # The folder of all wikis, for a Content File Export.
    main_table: str = "revisions"

    def export_path(self, wiki: str) -> str:
        """The folder of a wiki's exports, from the top of a mirror."""
        return f"other/{self.export_folder}/{wiki}"

    def name_on_site(self, table: str) -> str:
        """What a published site calls one of this dump's tables."""
        return self.name if table == self.main_table else f"{self.name}-{table}"


_CURRENT, _HISTORY = "content-current", "content-history"
XML_DUMPS = {
    dump.name: dump
    for dump in (
        XmlDump("pages-articles", ("articlesdump",), _CURRENT),
        XmlDump("pages-articles-multistream", ("articlesmultistreamdump",), _CURRENT),
        XmlDump("pages-meta-current", ("metacurrentdump",), _CURRENT),
        XmlDump("pages-meta-history", ("metahistorybz2dump", "metahistory7zdump"), _HISTORY),
        XmlDump("stub-articles", ("xmlstubsdump",), _CURRENT),
        XmlDump("stub-meta-current", ("xmlstubsdump",), _CURRENT),
        XmlDump("stub-meta-history", ("xmlstubsdump",), _HISTORY),
        XmlDump("pages-logging", ("xmlpagelogsdump",), main_table="log_items"),
        XmlDump(_CURRENT, export_folder="mediawiki_content_current"),
        XmlDump(_HISTORY, export_folder="mediawiki_content_history"),
    )
}


def dump_of(name: str) -> XmlDump | None:
    """The XML dump of this name, or the one that a site's table of this name is from.

    >>> dump_of("content-history-revision_slots").name
    'content-history'
    """
    return XML_DUMPS.get(name) or XML_DUMPS.get(name.rpartition("-")[0])


def requested_as(name: str) -> str:
    """The name by which users ask for a site's table: its own, or that of its XML dump."""
    dump = dump_of(name)
    return dump.name if dump else name


def table_called(name: str) -> str:
    """The table that the files of a site's table hold.

    >>> [table_called(name) for name in ("page", "pages-logging", "stub-articles-revision_slots")]
    ['page', 'log_items', 'revision_slots']
    """
    if name in XML_DUMPS:
        return XML_DUMPS[name].main_table
    return name.rpartition("-")[2]


def exports_among(names: Iterable[str]) -> list[XmlDump]:
    """The Content File Exports that are among these names."""
    dumps = [XML_DUMPS[name] for name in dict.fromkeys(names) if name in XML_DUMPS]
    return [dump for dump in dumps if dump.export_folder]


def with_successors(problem: str, names: Collection[str]) -> str:
    """An error about missing tables, which says what replaces any legacy dump among them."""
    dumps = [XML_DUMPS[name] for name in names if name in XML_DUMPS]
    hints = [
        f"Wikimedia is replacing {dump.name} with {dump.successor}, so try that name."
        for dump in dumps
        if dump.successor and dump.successor not in names
    ]
    return " ".join([problem, *hints])
