"""manifest.json: its schema, and the conversions to and from the classes in manifest.py."""

import json
import re
from pathlib import Path
from typing import Any, cast

import msgspec

from sqlnorm.errors import DumpError
from sqlnorm.mirror.names import DATE, FILE, SITE_TABLE, WIKI
from sqlnorm.model.stored import require_known_version
from sqlnorm.publishing.manifest import (
    PublishedChanges,
    PublishedColumn,
    PublishedFile,
    PublishedTable,
    RunManifest,
    Status,
)
from sqlnorm.reports import Finding, FindingKind

# Version 2 has the same fields as version 1. Its tables may also have the names of XML dumps.
MANIFEST_FORMAT = 2


class DamagedManifest(DumpError):
    """A manifest is not valid. One from a newer sqlnorm is not damaged."""


class _SiteVersion(msgspec.Struct):
    format: int


class _VersionedIndex(msgspec.Struct):
    sqlnorm: _SiteVersion


class _ManifestFile(msgspec.Struct):
    name: str
    size: int
    md5: str
    sha1: str
    sha256: str
    format: str | None = None
    rows: int | None = None
    first_key: list[Any] | None = None
    last_key: list[Any] | None = None


class _ManifestColumn(msgspec.Struct):
    name: str
    mysql: str
    arrow: str
    nullable: bool


class _ManifestFinding(msgspec.Struct):
    kind: str
    subject: str | None
    message: str
    drift: bool


class _ManifestChanges(msgspec.Struct):
    since: str
    file: _ManifestFile | None
    base: str
    result: str
    inserted: int
    updated: int
    deleted: int
    obstacle: str
    recipe: str


class _ManifestTable(msgspec.Struct):
    status: Status
    updated: str
    recipe: str
    rows: int
    reference: str | None
    key: list[str]
    columns: list[_ManifestColumn]
    findings: list[_ManifestFinding]
    notes: list[str]
    files: list[_ManifestFile]
    changes: _ManifestChanges | None


class _Manifest(_VersionedIndex):
    wiki: str
    date: str
    tables: dict[str, _ManifestTable]
    namespaces: _ManifestFile | None
    torrent: _ManifestFile | None
    web_seed: str
    withdrawn: list[str]
    is_retired: bool


def index_json(value: object, indent: int | None = 1) -> bytes:
    """The JSON of an index, which may hold schema objects."""
    return json.dumps(value, indent=indent, default=msgspec.structs.asdict).encode() + b"\n"


def manifest_to_json(run: RunManifest) -> bytes:
    """The content of a run's manifest.json."""
    stored = _Manifest(
        sqlnorm=_SiteVersion(MANIFEST_FORMAT),
        wiki=run.wiki,
        date=run.date,
        tables={name: _store_table(table) for name, table in sorted(run.tables.items())},
        namespaces=_store_file(run.namespaces) if run.namespaces else None,
        torrent=_store_file(run.torrent) if run.torrent else None,
        web_seed=run.web_seed,
        withdrawn=run.to_delete,
        is_retired=run.is_retired,
    )
    return index_json(stored)


def read_manifest(path: Path, name: str) -> RunManifest:
    """Read a manifest.json. `name` is what errors call it."""
    try:
        fields = json.loads(path.read_bytes())
        version = msgspec.convert(fields, _VersionedIndex).sqlnorm.format
        require_known_version(version, MANIFEST_FORMAT, name)
        stored = msgspec.convert(fields, _Manifest)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise DamagedManifest(f"{name} is damaged: it is not a valid manifest ({error}).") from None
    run = RunManifest(
        wiki=stored.wiki,
        date=stored.date,
        tables={table: _load_table(entry) for table, entry in stored.tables.items()},
        namespaces=_load_file(stored.namespaces) if stored.namespaces else None,
        torrent=_load_file(stored.torrent) if stored.torrent else None,
        web_seed=stored.web_seed,
        to_delete=stored.withdrawn,
        is_retired=stored.is_retired,
    )
    _require_safe_names(run, name)
    return run


def _require_safe_names(run: RunManifest, name: str) -> None:
    """Refuse names that are not safe in a path. A manifest may have come from anywhere."""
    files = [*run.to_delete, *(file.name for file in run.files_with_torrent)]
    by_pattern = {WIKI: [run.wiki], DATE: [run.date], SITE_TABLE: list(run.tables), FILE: files}
    for pattern, values in by_pattern.items():
        for value in values:
            if not re.fullmatch(pattern, value):
                raise DamagedManifest(f"{name} is damaged: {value!r} is not a valid name.")


def table_to_json(table: PublishedTable) -> bytes:
    """One table's entry in a manifest, for a task to hand to the publisher."""
    return index_json(_store_table(table))


def table_from_json(text: bytes) -> PublishedTable:
    """The inverse of `table_to_json`."""
    return _load_table(msgspec.convert(json.loads(text), _ManifestTable))


def file_entry(file: PublishedFile) -> dict[str, Any]:
    """A file's entry in a manifest. Other indexes have the same fields."""
    return msgspec.structs.asdict(_store_file(file))


def file_from_entry(entry: dict[str, Any]) -> PublishedFile:
    """The inverse of `file_entry`."""
    return _load_file(msgspec.convert(entry, _ManifestFile))


def finding_entry(finding: Finding) -> dict[str, Any]:
    """A finding's entry in a manifest. The drift report has the same fields."""
    return msgspec.structs.asdict(_store_finding(finding))


def _store_file(file: PublishedFile) -> _ManifestFile:
    return msgspec.convert(file, _ManifestFile, from_attributes=True)


def _load_file(stored: _ManifestFile) -> PublishedFile:
    return PublishedFile(**msgspec.structs.asdict(stored))


def _store_finding(finding: Finding) -> _ManifestFinding:
    return _ManifestFinding(finding.kind, finding.subject, finding.message, finding.drift)


def _load_finding(stored: _ManifestFinding) -> Finding:
    # A kind that this release does not know is only written back.
    return Finding(cast(FindingKind, stored.kind), stored.subject, stored.message, stored.drift)


def _store_changes(changes: PublishedChanges) -> _ManifestChanges:
    return _ManifestChanges(
        since=changes.since,
        file=_store_file(changes.file) if changes.file else None,
        base=changes.base,
        result=changes.result,
        inserted=changes.inserted,
        updated=changes.updated,
        deleted=changes.deleted,
        obstacle=changes.why_not_comparable,
        recipe=changes.input_digest,
    )


def _load_changes(stored: _ManifestChanges) -> PublishedChanges:
    return PublishedChanges(
        since=stored.since,
        file=_load_file(stored.file) if stored.file else None,
        base=stored.base,
        result=stored.result,
        inserted=stored.inserted,
        updated=stored.updated,
        deleted=stored.deleted,
        why_not_comparable=stored.obstacle,
        input_digest=stored.recipe,
    )


def _store_table(table: PublishedTable) -> _ManifestTable:
    return _ManifestTable(
        status=table.status,
        updated=table.updated,
        recipe=table.input_digest,
        rows=table.rows,
        reference=table.reference,
        key=table.key,
        columns=[
            _ManifestColumn(column.name, column.mysql_type, column.arrow_type, column.nullable)
            for column in table.columns
        ],
        findings=[_store_finding(finding) for finding in table.findings],
        notes=table.notes,
        files=[_store_file(file) for file in table.files],
        changes=_store_changes(table.changes) if table.changes else None,
    )


def _load_table(stored: _ManifestTable) -> PublishedTable:
    return PublishedTable(
        status=stored.status,
        updated=stored.updated,
        input_digest=stored.recipe,
        rows=stored.rows,
        reference=stored.reference,
        key=stored.key,
        columns=[
            PublishedColumn(column.name, column.mysql, column.arrow, column.nullable)
            for column in stored.columns
        ],
        findings=[_load_finding(finding) for finding in stored.findings],
        notes=stored.notes,
        files=[_load_file(file) for file in stored.files],
        changes=_load_changes(stored.changes) if stored.changes else None,
    )
