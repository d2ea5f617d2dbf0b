"""What a publisher did."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Published:
    wiki: str
    date: str
    table: str
    rows: int
    bytes: int


@dataclass(frozen=True)
class Failure:
    subject: str  # A job, a run, a wiki or a table.
    message: str


@dataclass
class PublishReport:
    site: str
    published: list[Published] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # Each WIKI/DATE:TABLE that got a change set.
    failures: list[Failure] = field(default_factory=list)
    up_to_date: int = 0
    deleted: list[str] = field(default_factory=list)  # Each WIKI/DATE, or WIKI/DATE:TABLE.
    kept: list[str] = field(default_factory=list)  # Runs that stay beyond `keep`, and why.
    notes: list[str] = field(default_factory=list)
