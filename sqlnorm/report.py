"""What a command did: the closing summary, as data."""

from dataclasses import asdict, dataclass, field
from typing import Any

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


@dataclass
class Report:
    tables: list[TableReport] = field(default_factory=list)
    sources: list[SourceReport] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def has_drift(self) -> bool:
        return any(finding.drift for table in self.tables for finding in table.findings)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
