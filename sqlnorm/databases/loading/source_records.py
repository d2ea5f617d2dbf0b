"""Makes the records that say which source a table came from, and with which options."""

import hashlib
from dataclasses import replace

from sqlnorm.changes.records import Record, namespaces_to_json
from sqlnorm.messages import printable
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import with_rejected_rows, with_source_table
from sqlnorm.progress import Progress
from sqlnorm.sources.base import Source
from sqlnorm.sources.siteinfo import namespaces_beside

_BLOCK_BYTES = 1 << 20


def checksum_of(source: Source, progress: Progress) -> str | None:
    """The SHA-1 of a source's files, as Wikimedia lists it. None for a pipe or a live source."""
    if source.size is None:
        return None
    digest = hashlib.sha1(usedforsecurity=False)
    with progress.stage(f"checksumming {printable(source.stem)}", source.size, "bytes") as advance:
        for path in source.paths:
            with path.open("rb") as file:
                while block := file.read(_BLOCK_BYTES):
                    digest.update(block)
                    advance(len(block))
    return f"sha1:{digest.hexdigest()}"


def record_template(source: Source, options: str, checksum: str | None) -> Record:
    """A record with all that a source's tables have in common."""
    origin = source.origin
    namespaces = namespaces_beside(source, origin)
    return Record(
        table_name="",
        source=source.short_name,
        wiki=origin.wiki,
        dump_date=origin.date,
        checksum=checksum,
        options=options,
        source_tables=0,
        namespaces=namespaces_to_json(namespaces) if namespaces else None,
    )


def record_for(table: NormalizedTable, template: Record) -> Record:
    """The record of one table, from the template of its source."""
    options = with_source_table(template.options, table.name, table.plan.declared.name)
    return replace(
        template,
        table_name=table.name,
        wiki=table.database.name or template.wiki,
        options=with_rejected_rows(options) if table.rejected else options,
    )
