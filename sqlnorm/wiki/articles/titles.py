"""Reads a title as a wiki does: its namespace, its first letter, and a #section."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import quote, unquote

from sqlnorm.model.database import SiteInfo
from sqlnorm.model.namespaces import CANONICAL
from sqlnorm.wiki.articles.languages import namespace_names

ARTICLE, FILE, TEMPLATE, CATEGORY = 0, 6, 10, 14

_PLAIN = re.compile(r"[A-Za-z0-9(),.-]++(?: [A-Za-z0-9(),.-]++)*+")  # Needs no decoding or quoting.
_SPACES = re.compile(r"[\s_\u180e]+")
_DIRECTION_MARKS = re.compile(r"[\u200e\u200f\u202a-\u202e]")


class Title(NamedTuple):
    """A title in the form that the wiki stores, but with spaces."""

    namespace: int
    name: str  # Without the namespace.
    full_name: str
    section: str = ""


class WikiTitles:
    """The rules for one wiki's titles."""

    def __init__(self, site: SiteInfo) -> None:
        self._site = site
        self._names = {known.id: known.name.replace("_", " ") for known in CANONICAL}
        self._numbers = {name.casefold(): number for number, name in self._names.items()}
        for code in ("en", site.language or ""):
            for name, number in namespace_names().get(code, {}).items():
                self._numbers[name.casefold()] = number
        for listed in site.namespaces:
            self._names[listed.id] = listed.name
            self._numbers[listed.name.casefold()] = listed.id
        self._address_prefix = _address_prefix_of(site.base or "")
        self._cases = {listed.id: listed.case for listed in site.namespaces}

    def parse(self, written: str) -> Title:
        """Normalize a title that is written as in a link, or by a user."""
        if _PLAIN.fullmatch(written):  # As most links are.
            name = self._capitalized(written, ARTICLE)
            return Title(ARTICLE, name, name)
        text = unquote(written)
        if not text.isascii():
            text = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", text))
        name, _, section = _SPACES.sub(" ", text).partition("#")
        name = name.strip().removeprefix(":").strip()
        prefix, colon, rest = name.partition(":")
        namespace = self._numbers.get(prefix.strip().casefold(), ARTICLE) if colon else ARTICLE
        if namespace != ARTICLE:
            name = rest.strip()
        name = self._capitalized(name, namespace)
        full_name = name if namespace == ARTICLE else f"{self._names[namespace]}:{name}"
        return Title(namespace, name, full_name, section.strip())

    def _capitalized(self, name: str, namespace: int) -> str:
        if (self._cases.get(namespace) or self._site.case) == "case-sensitive":
            return name
        return _with_capital(name)

    def is_in_other_language(self, written: str) -> bool:
        """Whether a link starts with a language's code, and so leads to another wiki."""
        prefix, colon, _ = written.partition(":")
        code = prefix.strip().lower()
        return bool(colon) and code in namespace_names() and code not in self._numbers

    def address_of(self, title: Title) -> str | None:
        """A page's address on the wiki, if the dump says where the wiki is."""
        if self._address_prefix is None:
            return None
        return self._address_prefix + as_path(title.full_name) + as_fragment(title.section)


def _address_prefix_of(base: str) -> str | None:
    """What comes before the title in the main page's address."""
    if not base.startswith(("https://", "http://")):
        return None
    if "title=" in base:
        return base[: base.rindex("title=")] + "title="
    return base[: base.rindex("/") + 1]


def _with_capital(name: str) -> str:
    capital = name[:1].upper()
    # MediaWiki leaves ß as it is, and Georgian, whose capitals are not used to begin a word.
    if len(capital) != 1 or "\u10d0" <= name[0] <= "\u10ff":
        return name
    return capital + name[1:]


def as_path(name: str) -> str:
    """A title as part of an address."""
    path = name.replace(" ", "_")
    return path if _PLAIN.fullmatch(name) else quote(path, safe="/:,()!*@$;")


def as_fragment(section: str) -> str:
    """The end of an address that leads to a section, if there is one."""
    return f"#{as_path(section)}" if section else ""
