"""Where each file of a site is, and what it is called. Publishing and downloading both use this.

The layout extends Wikimedia's:

    index.json, index.html, catalog.jsonld, all-wikis/TABLE.html
    WIKI/index.json, index.html, tables/TABLE.html
    WIKI/latest/WIKI-latest-TABLE.EXT
    WIKI/DATE/manifest.json, dumpstatus.json, datapackage.json, index.html
    WIKI/DATE/WIKI-DATE-TABLE.EXT
    WIKI/DATE/WIKI-DATE-TABLE.changes-from-DATE.parquet
"""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from sqlnorm.errors import DumpError
from sqlnorm.formats import COMPRESSIONS, DUMP_ENDING, PARQUET, FileName
from sqlnorm.mirror.names import DATE, FILE, SITE_TABLE, TABLE, WIKI
from sqlnorm.mirror.xml_dumps import dump_of
from sqlnorm.model.stored import require_known_version

SITE_FORMAT = 1
VERSION_FIELD = {"sqlnorm": {"format": SITE_FORMAT}}  # Every JSON index of a site has it.

INDEX = "index.json"  # Of the site, and of each wiki.
PAGE = "index.html"  # Of the site, and of each wiki and run.
CATALOG = "catalog.jsonld"
MANIFEST = "manifest.json"
STATUS = "dumpstatus.json"
DATA_PACKAGE = "datapackage.json"
NAMESPACES = "siteinfo-namespaces.json.gz"
LATEST = "latest"
TABLE_PAGES = "tables"
ALL_WIKIS = "all-wikis"  # No wiki can have this name.
WORK_FOLDER = ".sqlnorm"  # The lock and work in progress. It is not to be served.

CHECKSUM_ALGORITHMS = ("md5", "sha1", "sha256")  # From the weakest to the strongest.
CHANGES_FORMAT = PARQUET  # The only one in which `apply` reads a change set.

WIKI_GLOB = "[a-z]*"
DATE_GLOB = "[0-9]" * 8

_TABLE_JOB_SUFFIX = "table"
_CHANGES = re.compile(rf"({SITE_TABLE})\.changes-from-({DATE}){re.escape(CHANGES_FORMAT.ending)}")
_TABLE_STEM = re.compile(rf"({WIKI})-({DATE})-({TABLE})")
_DUMP_ENDINGS = {DUMP_ENDING, *(DUMP_ENDING + known.ending for known in COMPRESSIONS.values())}
_LISTED_PATH = re.compile(rf"(?:(?:{WIKI}/|\.\./)?{DATE}/)?{FILE}")


def iso_date(date: str) -> str:
    """YYYYMMDD as YYYY-MM-DD."""
    return f"{date[:4]}-{date[4:6]}-{date[6:]}"


def require_site_format(index: dict[str, Any], name: str) -> None:
    """Raise DumpError for an index from a newer sqlnorm. Wikimedia's indexes have no version."""
    version = index.get("sqlnorm", {}).get("format", SITE_FORMAT)
    if not isinstance(version, int):
        raise DumpError(f"{name} is damaged: its format version is not a number.")
    require_known_version(version, SITE_FORMAT, name)


@dataclass(frozen=True)
class RunLayout:
    """The folder of one run, and the names of the files in it.

    >>> layout = RunLayout("enwiki", "20260201")
    >>> layout.path(layout.changes("page", since="20260101"))
    'enwiki/20260201/enwiki-20260201-page.changes-from-20260101.parquet'
    """

    wiki: str
    date: str

    @property
    def folder(self) -> str:
        """The run's folder, from the top of the site."""
        return f"{self.wiki}/{self.date}"

    def path(self, name: str) -> str:
        """The path of one of the run's files, from the top of the site."""
        return f"{self.folder}/{name}"

    @property
    def _prefix(self) -> str:
        return f"{self.wiki}-{self.date}-"

    def stem(self, table: str) -> str:
        """The name of a table's files, without part number and ending."""
        return self._prefix + table

    def changes(self, table: str, since: str) -> str:
        """The name of the change set that leads to this run from the run of `since`."""
        return f"{self.stem(table)}.changes-from-{since}{CHANGES_FORMAT.ending}"

    def checksums(self, algorithm: str) -> str:
        """The name of the list of checksums, as sha256sum and similar programs read it."""
        return f"{self._prefix}{algorithm}sums.txt"

    @property
    def namespaces(self) -> str:
        """The name of the file that lists the wiki's namespaces."""
        return self._prefix + NAMESPACES

    @property
    def drift(self) -> str:
        """The name of the report of findings."""
        return f"{self._prefix}drift.json"

    @property
    def torrent(self) -> str:
        """The name of the run's torrent."""
        return f"{self.wiki}-{self.date}.torrent"

    def is_own_file(self, name: str) -> bool:
        """Whether a name is that of a data file of this run, and is safe to use in a path."""
        return name.startswith(self._prefix) and bool(re.fullmatch(FILE, name))

    def parse_table_file(self, name: str) -> str | None:
        """The table that a file of this run holds, or holds a part of."""
        parsed = FileName.parse(name)
        table = parsed.stem.removeprefix(self._prefix)
        if parsed.ending and parsed.count > 0 and re.fullmatch(SITE_TABLE, table):
            return table
        return None

    def parse_changes_file(self, name: str) -> tuple[str, str] | None:
        """The table of a change set of this run, and the date that it starts from."""
        found = _CHANGES.fullmatch(name.removeprefix(self._prefix))
        return (found[1], found[2]) if found else None

    def latest_link(self, name: str) -> tuple[str, str]:
        """The name and the target of the link in latest/ to one of this run's files."""
        link = WikiLayout(self.wiki).latest_prefix + name.removeprefix(self._prefix)
        return link, path_from_latest(self.date, name)


@dataclass(frozen=True)
class WikiLayout:
    """The files that follow a wiki's tables from run to run. Paths start at the wiki's folder."""

    wiki: str

    @property
    def latest_prefix(self) -> str:
        """What the name of each file and link in latest/ starts with."""
        return f"{self.wiki}-{LATEST}-"

    def table_page(self, table: str) -> str:
        """The page that lists a table's runs."""
        return f"{TABLE_PAGES}/{table}.html"

    def latest_list(self, table: str) -> str:
        """The JSON list of a table's newest files."""
        return f"{LATEST}/{self.latest_prefix}{table}.json"

    def feed(self, table: str) -> str:
        """A table's RSS feed."""
        return f"{LATEST}/{self.latest_prefix}{table}-rss.xml"

    def table_indexes(self, table: str) -> list[str]:
        """A table's page, list and feed."""
        return [self.table_page(table), self.latest_list(table), self.feed(table)]

    def table_of_feed(self, name: str) -> str:
        """The table whose feed has this file name."""
        return name.removeprefix(self.latest_prefix).rpartition("-")[0]

    def is_own_link(self, name: str, target: str) -> bool:
        """Whether a link in latest/ is one that publishing makes."""
        path = PurePosixPath(target)
        run = RunLayout(self.wiki, path.parent.name)
        return run.is_own_file(path.name) and run.latest_link(path.name) == (name, target)


def table_in_all_wikis(table: str) -> str:
    """The page that lists the wikis that have a table, from the top of the site."""
    return f"{ALL_WIKIS}/{table}.html"


def path_from_latest(date: str, name: str) -> str:
    """The path of a run's file, from its wiki's latest/."""
    return f"../{date}/{name}"


def is_latest_name(name: str) -> bool:
    """Whether a file is named like those in latest/."""
    return f"-{LATEST}-" in name


def is_listable_path(path: str) -> bool:
    """Whether an index may list this path, which starts at the index's own folder."""
    return bool(_LISTED_PATH.fullmatch(path))


def parse_dump_name(name: str) -> tuple[RunLayout, str] | None:
    """The run and the table of a file that is named like enwiki-20260101-page.sql.gz."""
    stem, dot, ending = name.partition(".")
    found = _TABLE_STEM.fullmatch(stem)
    if not found or dot + ending not in _DUMP_ENDINGS:
        return None
    return RunLayout(found[1], found[2]), found[3]


def job_name(table: str) -> str:
    """The name of a table's job in dumpstatus.json.

    >>> job_name("page_props")
    'pagepropstable'
    """
    if dump_of(table):  # A client that waits for all table jobs is not to wait for these.
        return table
    if table == "change_tag":  # Wikimedia's name has an "s".
        return "changetagstable"
    return table.replace("_", "") + _TABLE_JOB_SUFFIX


def is_table_job(job: str) -> bool:
    """Whether a job in dumpstatus.json makes a table."""
    return job.endswith(_TABLE_JOB_SUFFIX)


def changes_job_name(table_job: str) -> str:
    """The name of the job that holds a table's change set, given the table's own job."""
    return f"{table_job.removesuffix(_TABLE_JOB_SUFFIX)}changes"
