"""Reads the files that list which articles to take."""

import csv
import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from sqlnorm.errors import UsageError
from sqlnorm.messages import name_of

_ITEM = re.compile(r"(?:https?://[\w.]*wikidata\.org/\w+/)?Q([1-9]\d{0,17})", re.I | re.ASCII)
_URL = re.compile(r"https?://|(?:[\w-]+\.)+org/", re.IGNORECASE)
_LANGUAGE = r"[a-zA-Z]{2,3}(?:-[a-z]+)*|simple"
_WITH_LANGUAGE = re.compile(rf"({_LANGUAGE})\s*:\s*(.+)")
# A title may hold a semicolon, so only one before a language or an address separates two.
_BETWEEN_ARTICLES = re.compile(rf";\s*(?=(?:{_LANGUAGE}|https?):|$)")
_ENTITY = re.compile(r"&#?\w+;")
_OSM_COLUMN = re.compile(r"wikidata|wikipedia(?::[\w-]+)?")


class Request(NamedTuple):
    """A page, a Wikidata item or a category that the user asked for."""

    asked: str  # As the user wrote it.
    host: str | None = None  # The wiki to look in, or None for all of them.
    title: str | None = None
    page_id: int | None = None
    item: int | None = None  # The number in a Wikidata id.
    category: str | None = None

    @property
    def is_valid(self) -> bool:
        """Whether it could be understood."""
        return any((self.title, self.page_id, self.item, self.category))


def read_titles(path: Path) -> Iterator[Request]:
    """The requests in a file with a title on each line."""
    for line in _entries(path):
        yield _article(line) if _URL.match(line) else Request(line, title=_without_entities(line))


def read_urls(path: Path) -> Iterator[Request]:
    """The requests in a file with an article's address on each line."""
    for line in _entries(path):
        yield from _articles(line)


def read_items(path: Path) -> Iterator[Request]:
    """The requests in a file with a Wikidata id on each line."""
    for line in _entries(path):
        yield from _items(line.partition("#")[0])


def read_osm_tags(path: Path) -> Iterator[Request]:
    """The requests in a table of OpenStreetMap's tags, which has a column for each key."""
    lines = (line for line in _lines(path) if line.strip() and not line.startswith("#"))
    header = next(lines, "")
    for separator in "\t,;":
        keys = [key.lower() for key in _fields(header, separator)]
        if any(map(_OSM_COLUMN.fullmatch, keys)):
            break
    else:
        raise UsageError(
            f"{name_of(path)} has no column `wikidata` or `wikipedia`. Its first line must name "
            "its columns, with tabs between them."
        )
    for line in lines:
        values = _fields(line, separator)
        if any(values[len(keys) :]):
            yield Request(line.strip())
            continue
        for key, value in zip(keys, values, strict=False):
            if key == "wikidata":
                yield from _items(value)
            elif value and _OSM_COLUMN.fullmatch(key):
                language = key.partition(":")[2]
                yield from _articles(f"{language}:{value}" if language else value)


def host_of(url: str) -> str | None:
    """The host of a URL, without the `www.` or the `m.` of a mobile site."""
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return None
    return host and re.sub(r"^(?:www|m)\.|(?<=\.)m\.", "", host)


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from file
    except OSError as error:
        raise UsageError(
            f"cannot read {name_of(path)}: {error.strerror}. The option takes the name of a file "
            "that lists the articles, one on each line."
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{name_of(path)} is not text in UTF-8. Save it as UTF-8.") from None


def _entries(path: Path) -> Iterable[str]:
    return (line for line in map(str.strip, _lines(path)) if line and not line.startswith("#"))


def _fields(line: str, separator: str) -> list[str]:
    """A line's fields. Each line is split alone, so that a stray quote spoils only that line."""
    try:
        fields = next(csv.reader([line], delimiter=separator, strict=True), [])
    except csv.Error:
        fields = line.split(separator)
    return [field.strip() for field in fields]


def _items(values: str) -> Iterator[Request]:
    for value in filter(None, map(str.strip, values.split(";"))):
        found = _ITEM.fullmatch(value)
        yield Request(value, item=int(found[1]) if found else None)


def _articles(values: str) -> Iterator[Request]:
    return map(_article, filter(None, map(str.strip, _BETWEEN_ARTICLES.split(values))))


def _article(value: str) -> Request:
    """An address, or a Wikipedia's language and a title, as in en:Eiffel Tower."""
    if _URL.match(value):
        return _address(value, value)
    found = _WITH_LANGUAGE.fullmatch(value)
    if not found:
        return Request(value)
    if _URL.match(found[2]):
        return _address(value, found[2])
    return Request(value, f"{found[1].lower()}.wikipedia.org", _without_entities(found[2]))


def _address(asked: str, url: str) -> Request:
    if "://" not in url:
        url = f"https://{url}"
    if not (host := host_of(url)):
        return Request(asked)
    parts = urlsplit(url)
    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    if re.fullmatch(r"[0-9]{1,18}", query.get("curid", "")):
        return Request(asked, host, page_id=int(query["curid"]))
    if "title" in query or parts.path.endswith("/index.php"):
        return Request(asked, host, query.get("title"))
    # The title follows /wiki/, /index.php/ or a variant such as /zh-tw/, unless it stands alone.
    return Request(asked, host, re.sub(r"^/(?:w/(?=index\.php/))?(?:[^/]+/)?", "", parts.path))


def _without_entities(title: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), title)
