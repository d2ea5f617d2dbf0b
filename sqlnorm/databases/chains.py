"""Which of a mirror's change sets lead from a loaded table to the newest run."""

from collections.abc import Callable

from sqlnorm.changes.records import Record
from sqlnorm.mirror.status import RemoteFile, RemoteRun


def chain_to(
    newest: RemoteRun, record: Record, run_of: Callable[[str], RemoteRun]
) -> list[RemoteFile] | None:
    """Oldest first, or None if there is a gap. It is walked backwards, as each names its base."""
    files: list[RemoteFile] = []
    run, leads_to = newest, None
    while (changes := run.changes.get(record.table_name)) and leads_to in (None, changes.result):
        files.insert(0, changes.file)
        if changes.base == record.fingerprint:
            return files
        if not (record.dump_date or "") < changes.since < run.date:
            break
        run, leads_to = run_of(changes.since), changes.base
    return None
