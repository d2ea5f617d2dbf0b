"""The tables that benchmarks use: each a definition, and a way to spell any of its rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.synthetic.links import Links, counting
from benchmarks.synthetic.literals import joined, quoted
from benchmarks.synthetic.noise import Numbers, noise, shuffled
from benchmarks.synthetic.titles import Titles

# By the last digit of a page's number: half of all pages are articles.
NAMESPACES = np.array([0, 0, 0, 0, 0, 1, 2, 3, 4, 10])
FIRST_TIME, LAST_TIME = np.array(["2005-01-01", "2015-06-01"], "datetime64[s]").astype(np.int64)


@dataclass
class Shape(ABC):
    """One table of one era: its definition, and a way to invent its rows."""

    TABLE: ClassVar[str]
    DATE: ClassVar[str]
    DEFINITION: ClassVar[str]

    rows: int
    seed: int = 1
    titles_file: Path | None = None
    id_offset: int = 0

    @abstractmethod
    def columns(self, numbers: Numbers) -> list[Any]:
        """The literals of the rows with these numbers, which count in a real dump's order."""

    def key_order(self, batch_size: int) -> Iterator[Numbers]:
        """The numbers of all rows, in the order of their keys."""
        return counting(self.rows, batch_size)

    def _draw(self, numbers: Numbers, what: str, below: int) -> Numbers:
        """For each number a random integer, independent of those drawn for anything else."""
        return noise(numbers, self.seed + int.from_bytes(what.encode(), "big")) % below

    def _times(self, numbers: Numbers) -> pa.Array:
        seconds = FIRST_TIME + self._draw(numbers, "time", LAST_TIME - FIRST_TIME)
        return pa.array(seconds, pa.timestamp("s")).cast(pa.string())


class LinkShape(Shape):
    """A table with a row for each link from a page."""

    LINKS_PER_TARGET = 12

    @cached_property
    def links(self) -> Links:
        return Links(self.rows, self.LINKS_PER_TARGET, self.seed)

    @cached_property
    def titles(self) -> Titles:
        return Titles(self.links.targets, self.seed, self.titles_file)

    def key_order(self, batch_size: int) -> Iterator[Numbers]:
        return self.links.by_source(batch_size)

    @staticmethod
    def _page_ids(sources: Numbers) -> Numbers:
        return 7 * (sources + 1)  # Real ids have gaps.


class Pagelinks2015(LinkShape):
    """Titles inline, drifted column order, no primary key; dumped in title order."""

    TABLE, DATE = "pagelinks", "2015-06-02"
    DEFINITION = """
  `pl_from` int(8) unsigned NOT NULL DEFAULT '0',
  `pl_namespace` int(11) NOT NULL DEFAULT '0',
  `pl_title` varbinary(255) NOT NULL DEFAULT '',
  `pl_from_namespace` int(11) NOT NULL DEFAULT '0',
  UNIQUE KEY `pl_from` (`pl_from`,`pl_namespace`,`pl_title`),
  KEY `pl_namespace` (`pl_namespace`,`pl_title`,`pl_from`),
  KEY `pl_backlinks_namespace` (`pl_namespace`,`pl_title`,`pl_from_namespace`,`pl_from`)
"""

    def columns(self, numbers: Numbers) -> list[Any]:
        source, target = self.links.ends(numbers)
        title = quoted(self.titles.take(target))
        return [self._page_ids(source), b"0", title, NAMESPACES[source % 10]]


class Pagelinks2024(LinkShape):
    """Three integers and a primary key; dumped in target order."""

    TABLE, DATE = "pagelinks", "2024-12-02"
    DEFINITION = """
  `pl_from` int(8) unsigned NOT NULL DEFAULT 0,
  `pl_from_namespace` int(11) NOT NULL DEFAULT 0,
  `pl_target_id` bigint(20) unsigned NOT NULL,
  PRIMARY KEY (`pl_from`,`pl_target_id`),
  KEY `pl_target_id` (`pl_target_id`,`pl_from`),
  KEY `pl_backlinks_namespace_target_id` (`pl_from_namespace`,`pl_target_id`,`pl_from`)
"""

    def columns(self, numbers: Numbers) -> list[Any]:
        source, target = self.links.ends(numbers)
        return [self._page_ids(source), NAMESPACES[source % 10], self.id_offset + 3 * (target + 1)]


class Page2015(Shape):
    """Dead and missing columns, doubles and NULLs; dumped in key order."""

    TABLE, DATE = "page", "2015-06-02"
    DEFINITION = """
  `page_id` int(8) unsigned NOT NULL AUTO_INCREMENT,
  `page_namespace` int(11) NOT NULL DEFAULT '0',
  `page_title` varbinary(255) NOT NULL DEFAULT '',
  `page_restrictions` tinyblob NOT NULL,
  `page_counter` bigint(20) unsigned NOT NULL DEFAULT '0',
  `page_is_redirect` tinyint(1) unsigned NOT NULL DEFAULT '0',
  `page_is_new` tinyint(1) unsigned NOT NULL DEFAULT '0',
  `page_random` double unsigned NOT NULL DEFAULT '0',
  `page_touched` varbinary(14) NOT NULL DEFAULT '',
  `page_links_updated` varbinary(14) DEFAULT NULL,
  `page_latest` int(8) unsigned NOT NULL DEFAULT '0',
  `page_len` int(8) unsigned NOT NULL DEFAULT '0',
  `page_no_title_convert` tinyint(1) NOT NULL DEFAULT '0',
  `page_content_model` varbinary(32) DEFAULT NULL,
  PRIMARY KEY (`page_id`),
  UNIQUE KEY `name_title` (`page_namespace`,`page_title`),
  KEY `page_random` (`page_random`),
  KEY `page_len` (`page_len`),
  KEY `page_redirect_namespace_len` (`page_is_redirect`,`page_namespace`,`page_len`)
"""

    @cached_property
    def titles(self) -> Titles:
        return Titles(self.rows, self.seed, self.titles_file)

    def columns(self, numbers: Numbers) -> list[Any]:
        def chance(what: str, percent: int, value: Any, otherwise: bytes) -> pa.Array:
            return pc.if_else(self._draw(numbers, what, 100) < percent, value, otherwise)

        digits = self._times(numbers)
        for punctuation in "- :":
            digits = pc.replace_substring(digits, punctuation, "")
        touched = quoted(digits)
        return [
            numbers + 1,
            NAMESPACES[numbers % 10],
            quoted(self.titles.take(shuffled(numbers, self.rows, self.seed + 1))),
            b"''",
            self._draw(numbers, "counter", 50),
            chance("redirect", 40, b"1", b"0"),
            chance("new", 20, b"1", b"0"),
            self._draw(numbers, "random", 10**12) / 10**12,
            touched,
            chance("updated", 70, touched, b"NULL"),
            self._draw(numbers, "latest", 670_000_000) + 1,
            self._draw(numbers, "len", 90_000),
            b"0",
            chance("model", 50, b"'wikitext'", b"NULL"),
        ]


class Categorylinks2015(LinkShape):
    """Binary sort keys, an enum and a timestamp; dumped in category order."""

    TABLE, DATE = "categorylinks", "2015-06-02"
    DEFINITION = """
  `cl_from` int(8) unsigned NOT NULL DEFAULT '0',
  `cl_to` varbinary(255) NOT NULL DEFAULT '',
  `cl_sortkey` varbinary(230) NOT NULL DEFAULT '',
  `cl_timestamp` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  `cl_sortkey_prefix` varbinary(255) NOT NULL DEFAULT '',
  `cl_collation` varbinary(32) NOT NULL DEFAULT '',
  `cl_type` enum('page','subcat','file') NOT NULL DEFAULT 'page',
  UNIQUE KEY `cl_from` (`cl_from`,`cl_to`),
  KEY `cl_timestamp` (`cl_to`,`cl_timestamp`),
  KEY `cl_collation` (`cl_collation`),
  KEY `cl_sortkey` (`cl_to`,`cl_type`,`cl_sortkey`,`cl_from`)
"""
    LINKS_PER_TARGET = 40
    SORT_KEYS = 50_000
    TYPES = pa.array([b"'page'"] * 3 + [b"'subcat'", b"'file'"])

    @cached_property
    def sort_keys(self) -> tuple[pa.Array, pa.Array]:
        """Quoted keys and their prefixes. Some keys hold a NUL and end inside a character."""
        titles = Titles(self.SORT_KEYS, self.seed + 1, self.titles_file)
        keys, prefixes = [], []
        for number, title in enumerate(titles.take(np.arange(self.SORT_KEYS)).to_pylist()):
            key, prefix = title.upper(), b""
            if number % 5 == 0:
                prefix = key[:6].decode(errors="ignore").encode()
                key = prefix + b"\n" + key
            if number % 97 == 0:
                key += b"\x01\x09\0\xe6\x9d"
            keys.append(key[:230])
            prefixes.append(prefix)
        return quoted(pa.array(keys)), quoted(pa.array(prefixes))

    def columns(self, numbers: Numbers) -> list[Any]:
        source, target = self.links.ends(numbers)
        key, prefix = (column.take(source % self.SORT_KEYS) for column in self.sort_keys)
        return [
            self._page_ids(source),
            quoted(self.titles.take(target)),
            key,
            joined(b"'", self._times(numbers), b"'"),
            prefix,
            b"'uppercase'",
            self.TYPES.take(source % len(self.TYPES)),
        ]


SHAPES: dict[str, type[Shape]] = {
    "pagelinks-2015": Pagelinks2015,
    "pagelinks-2024": Pagelinks2024,
    "page-2015": Page2015,
    "categorylinks-2015": Categorylinks2015,
}
