"""The definitions that ship with sqlnorm.

tables.sql is the newest release, whole. Each older file holds the tables that changed in its
release. Only the tables that a dump names are parsed.
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib import resources

from sqlnorm.errors import UsageError
from sqlnorm.model.table import Table
from sqlnorm.sources.sql import ddl
from sqlnorm.sources.sql.tokens import tokenize

_RELEASE = re.compile(r"\A-- MediaWiki (\d+\.\d+)")
_DEFINITION = re.compile(r"^CREATE TABLE `(\w+)` (\(.*?^\));", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Reference:
    """A definition that tables are checked against, and where it comes from."""

    label: str  # A release, or a file's name.
    table: Table


def _as_numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


@cache
def _files() -> dict[str, dict[str, str]]:
    """Each release's DDL by table, oldest first."""
    found = {}
    for file in resources.files("sqlnorm.schema.files").iterdir():
        if file.name.endswith(".sql"):
            text = file.read_text("utf-8")
            found[_RELEASE.findall(text)[0]] = dict(_DEFINITION.findall(text))
    return {release: found[release] for release in sorted(found, key=_as_numbers)}


@cache
def table_names() -> list[str]:
    """The names of the tables in any release, sorted."""
    return sorted({name for tables in _files().values() for name in tables})


@cache
def history(name: str) -> list[Reference]:
    """Every definition that a table has had, oldest first."""
    first_seen: dict[str, str] = {}
    for release, tables in _files().items():
        if name in tables:
            first_seen.setdefault(tables[name], release)
    return [
        Reference(release, ddl.create_table(name, tokenize(sql)))
        for sql, release in first_seen.items()
    ]


def known_release(release: str) -> str:
    """The supported release that --release means. Patch releases share a schema."""
    short = ".".join(release.split(".")[:2])
    if short not in _files():
        oldest, *_, newest = _files()
        raise UsageError(
            f"--release must be from {oldest} to {newest}.",
            {"schema": "For another release, pass its tables.sql as --schema."},
        )
    return short


def as_of(release: str, name: str) -> Reference:
    """A table's definition in a release, or its first one if the table was added later."""
    versions = history(name)
    existing = [known for known in versions if _as_numbers(known.label) <= _as_numbers(release)]
    if not existing:
        return versions[0]
    return Reference(release, existing[-1].table)
