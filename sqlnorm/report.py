"""What a command did: the closing summary, as data."""

from dataclasses import dataclass, field

from sqlnorm.findings import Finding


@dataclass(frozen=True)
class ColumnReport:
    name: str
    type: str
    nullable: bool


@dataclass(frozen=True)
class FileReport:
    path: str  # "-" for standard output.
    format: str
    bytes: int


@dataclass
class TableReport:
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


@dataclass(frozen=True)
class SourceReport:
    name: str
    complete: bool | None  # None if there is no way to tell.
    notes: list[str]


@dataclass(frozen=True)
class Applied:
    table: str
    change_set: str
    inserted: int
    updated: int
    deleted: int


@dataclass
class Report:
    tables: list[TableReport] = field(default_factory=list)
    sources: list[SourceReport] = field(default_factory=list)
    seconds: float = 0.0
    # These are for the commands that change a database.
    into: str | None = None
    skipped: list[str] = field(default_factory=list)
    views: dict[str, str] = field(default_factory=dict)  # Each with what is amiss, if anything.
    applied: list[Applied] = field(default_factory=list)

    @property
    def has_drift(self) -> bool:
        return any(finding.drift for table in self.tables for finding in table.findings)


@dataclass(frozen=True)
class DiffReport:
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


@dataclass(frozen=True)
class CacheEntry:
    kind: str
    name: str
    bytes: int
    last_used: str


@dataclass(frozen=True)
class CacheReport:
    folder: str
    limit: int
    entries: list[CacheEntry]
    was_cleared: bool
