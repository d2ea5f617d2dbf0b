"""What a command did: the closing summary, as data."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from sqlnorm.left_out import LeftOut

FindingKind = Literal[
    "column-order",
    "extra-column",
    "missing-column",
    "column-type",
    "index",
    "no-primary-key",
    "row-order",
    "no-column-list",
    "empty-table",
    "rejected-rows",
    "sha1-mismatch",
    "unknown-element",
]


@dataclass(frozen=True)
class Finding:
    """A way in which a table differs from its reference, or from what conversion writes."""

    kind: FindingKind
    subject: str | None  # The column or index concerned.
    message: str
    drift: bool  # Whether conversion changes anything for it. If not, it is a note.


@dataclass(frozen=True)
class ColumnReport:
    """A column, with its type in MySQL."""

    name: str
    type: str
    nullable: bool


@dataclass(frozen=True)
class FileReport:
    """A file that was written."""

    path: str  # "-" for standard output.
    format: str
    bytes: int


@dataclass
class TableReport:
    """A table that was checked, converted or loaded."""

    name: str
    source: str
    database: str | None
    rows: int | None  # None if they were not read.
    reference: str | None
    key: list[str]
    keys_unique: bool | None  # None if there is no key, or they were not compared.
    columns: list[ColumnReport]  # As the dump declares them.
    findings: list[Finding]
    notes: list[str]
    files: list[FileReport] = field(default_factory=list)
    rejected: int = 0  # Rows that went to the file of --rejects. They are not among `rows`.
    left_out: list[LeftOut] = field(default_factory=list)
    db_schema: str | None = None  # Its database's own schema, if the sources have several.
    as_text: list[str] = field(default_factory=list)  # The columns that --text has kept as text.


@dataclass(frozen=True)
class SourceReport:
    """A source that was read."""

    name: str
    complete: bool | None  # None if there is no way to tell.
    notes: list[str]
    left_out: list[LeftOut] = field(default_factory=list)  # All that no table's report has.


@dataclass(frozen=True)
class Applied:
    """A change set that was applied, and the numbers of rows that it changed."""

    table: str
    change_set: str
    inserted: int
    updated: int
    deleted: int


@dataclass
class Report:
    """What `convert`, `check`, `load`, `apply` or `sync` did."""

    tables: list[TableReport] = field(default_factory=list)
    sources: list[SourceReport] = field(default_factory=list)
    seconds: float = 0.0
    left_out_file: FileReport | None = None  # That of --left-out.
    # These are for the commands that change a database.
    into: str | None = None
    skipped: list[str] = field(default_factory=list)
    views: dict[str, str] = field(default_factory=dict)  # Each with its problem or note, or "".
    applied: list[Applied] = field(default_factory=list)
    working_views: list[str] = field(default_factory=list)  # Those that can be queried.

    @property
    def left_out(self) -> list[LeftOut]:
        """All that was left out of the tables, and then of the sources."""
        entries: list[TableReport | SourceReport] = [*self.tables, *self.sources]
        return [item for entry in entries for item in entry.left_out]

    @property
    def has_drift(self) -> bool:
        """Whether conversion changes anything in any table."""
        return any(finding.drift for table in self.tables for finding in table.findings)


@dataclass(frozen=True)
class DiffReport:
    """What `diff` found."""

    table: str
    key: list[str]
    rows: int  # In the new table.
    inserted: int
    updated: int
    deleted: int
    column_changes: dict[str, int]  # Among the updated rows.
    file: FileReport | None
    notes: list[str]
    seconds: float
    further_tables: list["DiffReport"] = field(default_factory=list)  # Of two XML dumps.


@dataclass(frozen=True)
class CacheEntry:
    """A download in the cache, or the copies of one source's tables."""

    kind: str
    name: str
    bytes: int
    last_used: str


@dataclass(frozen=True)
class CacheReport:
    """What the cache holds, or what was removed from it."""

    folder: str
    limit: int
    entries: list[CacheEntry]
    was_cleared: bool


@dataclass(frozen=True)
class FetchedFile:
    """A verified file from a mirror."""

    path: str
    bytes: int
    downloaded: bool  # If not, it was there already.


@dataclass(frozen=True)
class ListedRun:
    """A run on a mirror, with its tables."""

    date: str
    tables: dict[str, dict[str, int | None]]  # Bytes by format, where the run tells.
    unfinished: dict[str, str]  # Statuses, by table, or by job if its table is not known.


@dataclass
class FetchReport:
    """What `fetch` downloaded or listed."""

    wiki: str
    mirror: str
    date: str | None = None
    files: list[FetchedFile] = field(default_factory=list)
    runs: list[ListedRun] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Folders that were skipped, and why.


@dataclass(frozen=True)
class Published:
    """A table that was published."""

    wiki: str
    date: str
    table: str
    rows: int
    bytes: int


@dataclass(frozen=True)
class Failure:
    """Something that could not be published, and why."""

    subject: str  # A job, a run, a wiki or a table.
    message: str


@dataclass
class PublishReport:
    """What `publish` did."""

    site: str
    published: list[Published] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # Each WIKI/DATE:TABLE that got a change set.
    not_compared: dict[str, str] = field(default_factory=dict)  # Each that got none, and why.
    failures: list[Failure] = field(default_factory=list)
    up_to_date: int = 0
    deleted: list[str] = field(default_factory=list)  # Each WIKI/DATE that `keep` let go.
    kept: list[str] = field(default_factory=list)  # Runs that stay beyond `keep`, and why.
    notes: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)  # Each WIKI/DATE:TABLE[.COLUMN] that went.
    warnings: list[str] = field(default_factory=list)  # On tables that had to go with a column.
    unlisted: list[str] = field(default_factory=list)  # Each WIKI:TABLE that is no longer wanted.
    dry_run: bool = False  # If so, nothing was done, and each table has 0 `rows` and `bytes`.


@dataclass(frozen=True)
class Problem:
    """A file or a table that failed verification, and why."""

    path: str  # Or the table's name.
    message: str


RowDifferenceKind = Literal["changed", "missing", "extra"]


@dataclass(frozen=True)
class RowDifference:
    """A row that a database lacks, has in addition, or has with other values.

    Values are text or None, and long ones are cut. A changed row has only those that differ.
    """

    kind: RowDifferenceKind
    key: dict[str, str | None]
    source: dict[str, str | None]
    database: dict[str, str | None]


@dataclass
class TableComparison:
    """How a source's table compares with the one in a database."""

    name: str
    source: str
    database: str | None
    rows: int  # In the source.
    found_as: str | None = None  # SCHEMA.TABLE in the database, or None if it is missing.
    is_equal: bool = False
    database_rows: int = 0
    key: list[str] = field(default_factory=list)  # What rows were matched by. If empty, by all.
    changed: int = 0
    missing: int = 0
    extra: int = 0
    column_changes: dict[str, int] = field(default_factory=dict)  # Among the changed rows.
    first_rows: list[RowDifference] = field(default_factory=list)
    missing_columns: list[str] = field(default_factory=list)
    uncompared_columns: dict[str, str] = field(default_factory=dict)  # With the database's type.
    extra_columns: list[str] = field(default_factory=list)  # They do not count as a difference.
    notes: list[str] = field(default_factory=list)


@dataclass
class VerifyReport:
    """What `verify` checked and found."""

    runs: int = 0
    files: int = 0
    bytes: int = 0
    problems: list[Problem] = field(default_factory=list)
    # These are for --against.
    against: str | None = None
    tables: list[TableComparison] = field(default_factory=list)
    sources: list[SourceReport] = field(default_factory=list)
    seconds: float | None = None


NotFoundReason = Literal[
    "not-understood",
    "no-wiki",
    "no-page",
    "no-item",
    "empty-category",
    "not-an-article",
    "broken-redirect",
    "redirect-loop",
    "not-searched",
]
SkipReason = Literal["hidden-text", "missing-text", "not-rendered", "in-the-way"]


@dataclass(frozen=True)
class NotFound:
    """Something that `extract` was asked for, and that no wiki has an article for."""

    asked: str
    reason: NotFoundReason
    message: str


@dataclass(frozen=True)
class SkippedArticle:
    """An article that `extract` found, and could not write."""

    wiki: str
    title: str
    reason: SkipReason
    message: str


@dataclass
class ExtractReport:
    """What `extract` wrote, and what it could not."""

    wikis: list[str] = field(default_factory=list)
    written: int = 0
    unchanged: int = 0  # These two are for a folder.
    removed: int = 0
    files: list[FileReport] = field(default_factory=list)
    folder: str | None = None
    contents: list[str] = field(default_factory=list)  # The folder's list of titles for each wiki.
    not_found: list[NotFound] = field(default_factory=list)
    skipped: list[SkippedArticle] = field(default_factory=list)
    templates_without_rule: dict[str, int] = field(default_factory=dict)  # The commonest first.
    notes: list[str] = field(default_factory=list)
    seconds: float | None = None


@contextmanager
def timed_report() -> Iterator[Report]:
    """A new report, whose `seconds` are set when the block ends."""
    report, start = Report(), time.monotonic()
    yield report
    report.seconds = round(time.monotonic() - start, 3)
