"""How the files of an XML dump are named, whole or in parts."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from sqlnorm.formats import COMPRESSIONS, SEVEN_ZIP
from sqlnorm.mirror.xml_dumps import EXPORT_CHECKSUMS
from sqlnorm.runtime.input_files import StoredFile

PARTS_LIST_ENDING = ".parts"

_LISTED_NAME = re.compile(r"[\w.-]+", re.ASCII)
_PACKING = "|".join(COMPRESSIONS)
_ENDING = rf"(?P<packing>(?:\.(?:{_PACKING}))*)"
_WIKI = r"(?P<wiki>[a-z][a-z0-9_]*)"
_PAGES = r"-p(?P<first_page>\d{1,18})p(?P<last_page>\d{1,18})"

# As in enwiki-20240801-pages-articles10.xml-p4045403p5399366.bz2.
_LEGACY = re.compile(
    rf"(?P<stem>{_WIKI}-(?P<date>\d{{8}}|latest)-(?P<kind>(?:pages|stubs?)-[a-z-]*[a-z]))"
    rf"(?P<number>\d{{1,9}})?\.xml(?:{_PAGES})?{_ENDING}",
    re.ASCII,
)
# As in enwiki-2026-09-01-p10p1130124.xml.bz2, or for some revisions of one page, -p12r18201r99000.
# Both exports use the same names, so a download is called enwiki-20260901-content-history-p10p...
_CONTENT_EXPORT = re.compile(
    rf"(?P<stem>{_WIKI}-(?P<date>\d{{4}}-\d\d-\d\d|\d{{8}})(?:-(?P<kind>content-[a-z]+))?)"
    r"-p(?P<first_page>\d{1,18})"
    rf"(?:p(?P<last_page>\d{{1,18}})|r(?P<first_revision>\d{{1,18}})r\d{{1,18}})\.xml{_ENDING}",
    re.ASCII,
)


@dataclass(frozen=True)
class XmlName:
    """The name of one of Wikimedia's XML files, taken apart.

    >>> name = XmlName.parse("enwiki-20240801-pages-articles10.xml-p4045403p5399366.bz2")
    >>> name.stem, name.kind, name.number, name.first_page, name.packing
    ('enwiki-20240801-pages-articles', 'pages-articles', 10, 4045403, '.bz2')
    """

    stem: str  # What all parts of the dump share.
    wiki: str
    date: str | None  # YYYYMMDD, or None for "latest".
    kind: str | None  # None for a Content File Export under its original name.
    packing: str  # The endings after .xml and any page range, such as .bz2.
    number: int | None = None
    first_page: int | None = None
    last_page: int | None = None
    first_revision: int | None = None  # In a file that holds some revisions of one page.

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """Take a name apart, if Wikimedia would give it to an XML file."""
        found = _LEGACY.fullmatch(name) or _CONTENT_EXPORT.fullmatch(name)
        if not found:
            return None
        pieces = found.groupdict()

        def number(piece: str) -> int | None:
            return int(pieces[piece]) if pieces.get(piece) else None

        return cls(
            stem=found["stem"],
            wiki=found["wiki"],
            date=None if found["date"] == "latest" else found["date"].replace("-", ""),
            kind=pieces.get("kind"),
            packing=found["packing"],
            number=number("number"),
            first_page=number("first_page"),
            last_page=number("last_page") or number("first_page"),
            first_revision=number("first_revision"),
        )

    @property
    def is_part(self) -> bool:
        """Whether the file holds only some of its dump."""
        return self.number is not None or self.first_page is not None

    @property
    def place(self) -> tuple[int, int, int]:
        """What puts the parts of a dump in page order."""
        return self.first_page or 0, self.first_revision or 0, self.number or 0

    @property
    def pages(self) -> Hashable:
        """What is the same for one part in all its forms."""
        return self.place, self.last_page

    @property
    def form(self) -> Hashable:
        """What is the same for all parts of a dump in one form, such as multistream or 7z."""
        return self.stem, self.packing

    @property
    def parts_list(self) -> str:
        """The name of the file in which `fetch` lists all parts, before it downloads any."""
        return f"{self.stem}.xml{self.packing}{PARTS_LIST_ENDING}"

    @property
    def listings(self) -> list[str]:
        """The names of the files that list all parts, if they were downloaded beside this one."""
        checksums = [f"{self.wiki}-{self.date}-{name}sums.txt" for name in ("md5", "sha1")]
        return [self.parts_list, EXPORT_CHECKSUMS, "dumpstatus.json", *checksums]


def place_of(name: str) -> tuple[tuple[int, ...], str]:
    """What sorts the parts of an XML dump by their pages, and any other files by name."""
    xml = XmlName.parse(name)
    return (xml.place if xml else ()), name


def without_shared_pages(names: Sequence[str]) -> list[list[str]]:
    """Group a dump's files, which are in page order, so that no page is in two groups.

    >>> names = [f"xx-2026-01-01-{pages}.xml" for pages in ("p1p6", "p7r1r9", "p7r4r20", "p8p9")]
    >>> [len(group) for group in without_shared_pages(names)]
    [1, 2, 1]
    """
    groups: list[list[str]] = []
    last_page = 0
    for name in names:
        xml = XmlName.parse(name)
        assert xml
        if xml.first_page and xml.first_page <= last_page:
            groups[-1].append(name)
        else:
            groups.append([name])
        last_page = max(last_page, xml.last_page or 0)
    return groups


def copy_rank(names: Sequence[str]) -> tuple[bool, int]:
    """Of the sets of files that each hold a whole dump, the one with the lowest rank is the best.

    7z has a sixth of the size. Parts are there sooner, and can be worked on side by side.
    """
    return not names[0].endswith(SEVEN_ZIP.ending), -len(names)


def multistream_index_of(name: str) -> str | None:
    """The name of a multistream file's index. Other files have none.

    >>> multistream_index_of("enwiki-20240801-pages-articles-multistream1.xml-p1p41242.bz2")
    'enwiki-20240801-pages-articles-multistream-index1.txt-p1p41242.bz2'
    """
    index = re.sub(r"-multistream(\d*)\.xml", r"-multistream-index\1.txt", name)
    return index if index != name else None


def listed_parts(paths: Sequence[StoredFile]) -> dict[str, XmlName]:
    """All parts of a dump by their names, in page order, if a file beside these lists them."""
    parts = {path: xml for path in paths if (xml := XmlName.parse(path.name)) and xml.is_part}
    forms = {xml.form for xml in parts.values()}
    listed = {}
    for listing in {path.with_name(name) for path, xml in parts.items() for name in xml.listings}:
        text = listing.read_bytes().decode("latin-1") if listing.is_file() else ""
        words = set(_LISTED_NAME.findall(text))
        if words.isdisjoint(path.name for path in parts):  # It is the list of another dump.
            continue
        for word in words:
            if (xml := XmlName.parse(word)) and xml.is_part and xml.form in forms:
                listed[word] = xml
    return {name: listed[name] for name in sorted(listed, key=place_of)}


def missing_parts(paths: Sequence[StoredFile]) -> list[str]:
    """The names of the listed parts whose pages these files lack."""
    present = {xml.pages for path in paths if (xml := XmlName.parse(path.name))}
    return [name for name, xml in listed_parts(paths).items() if xml.pages not in present]
