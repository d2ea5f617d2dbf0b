"""Groups the sources by wiki, and separates those with text from those with SQL tables."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlnorm.errors import UsageError
from sqlnorm.extracting.lists import host_of
from sqlnorm.extracting.pages import COLUMNS
from sqlnorm.messages import abridged, printable
from sqlnorm.model.database import SiteInfo
from sqlnorm.sources.base import Source
from sqlnorm.sources.own.parquet import ParquetSource
from sqlnorm.sources.xml.source import XmlSource
from sqlnorm.sources.xml.tables import REVISIONS
from sqlnorm.wiki.articles.titles import WikiTitles

# Wikimedia's projects whose text is all under one licence. That of Wikinews is not.
_WIKIMEDIA_HOST = re.compile(
    r"([a-z-]+)\.(?:wik(?:ipedia|tionary|ibooks|iquote|isource|iversity|ivoyage))\.org"
)


@dataclass(eq=False)
class Wiki:
    """One wiki, and its sources."""

    name: str  # Such as enwiki.
    site: SiteInfo
    date: str | None
    text_sources: list[Source] = field(default_factory=list)
    table_sources: list[Source] = field(default_factory=list)

    @cached_property
    def titles(self) -> WikiTitles:
        """The rules for its titles."""
        return WikiTitles(self.site)

    @cached_property
    def host(self) -> str | None:
        """The host of its address, if its dump gives that."""
        return host_of(self.site.base or "")

    @property
    def has_wikimedia_licence(self) -> bool:
        """Whether it is a Wikipedia, or a sister project with the same licence."""
        return bool(_WIKIMEDIA_HOST.fullmatch(self.host or ""))

    @property
    def language_code(self) -> str:
        """The code in its pages' file names. For Simple English that is `simple`, not `en`."""
        found = _WIKIMEDIA_HOST.fullmatch(self.host or "")
        return found[1] if found else self.site.language or "und"

    def is_at(self, host: str) -> bool:
        """Whether this is its host, according to its dump or to a name such as enwiki."""
        language, _, project = host.partition(".")
        name_matches = project == "wikipedia.org" and self.name == f"{language}wiki"
        return host == self.host or name_matches


def wikis_in(sources: Sequence[Source], notes: list[str]) -> list[Wiki]:
    """The wikis that the sources have text of. `notes` gets the sources that belong to none."""
    wikis: dict[str, Wiki] = {}
    names: dict[Hashable, str] = {}
    others = []
    for source in sources:
        notes += source.notes
        if not _has_text(source):
            others.append(source)
            continue
        if isinstance(source, XmlSource) and not source.can_be_reread:
            source.peek_into_pipe()
        origin = source.origin
        site = origin.site or SiteInfo()
        host = host_of(site.base or "")
        name = origin.wiki or host or site.name or source.stem or "wiki"
        if name in wikis:  # Unrelated wikis may share a host, or a database name such as my_wiki.
            name = f"{name}-{len(wikis) + 1}"
        name = names.setdefault((origin.wiki or site.name or source.stem, host), name)
        wikis.setdefault(name, Wiki(name, site, origin.date)).text_sources.append(source)
    if not wikis:
        raise UsageError(
            f"there is no article text in {abridged([source.name for source in sources])}. Add an "
            "XML dump such as pages-articles, or the Parquet file of its table `revisions`."
        )
    for source in others:
        owner = source.origin.wiki
        if owner is None and len(wikis) == 1:
            (owner,) = wikis
        if owner in wikis:
            wikis[owner].table_sources.append(source)
        else:
            owners = abridged(list(wikis))
            notes.append(f"not read: {source.name}: it is not known to be from {owners}")
    return list(wikis.values())


def _has_text(source: Source) -> bool:
    if not isinstance(source, ParquetSource):
        return isinstance(source, XmlSource)
    table = source.header.description.table
    if table.name != REVISIONS.table.name:
        return False
    if missing := [name for name in COLUMNS if not table.find(name)]:
        raise UsageError(
            f"{source.name} lacks the column {printable(missing[0])}. "
            "Convert the XML dump again, with all its columns."
        )
    return True
