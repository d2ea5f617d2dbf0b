"""Finds the change sets on a mirror that lead from a loaded table to the newest run."""

from collections.abc import Callable

from sqlnorm.changes.records import Record
from sqlnorm.mirror.status import RemoteFile, RemoteRun


def chain_to(
    newest: RemoteRun, record: Record, run_of: Callable[[str], RemoteRun]
) -> list[RemoteFile] | None:
    """The change sets from a record's content to the newest run, oldest first.

    Returns None if there is a gap. `run_of` fetches the run of a date. The search goes backwards,
    since each change set names the run that it starts from.
    """
    files: list[RemoteFile] = []
    run = newest
    needed_result = None  # The base of the change set that comes next.
    while changes := run.changes.get(record.table_name):
        if needed_result is not None and changes.result != needed_result:
            return None
        files.insert(0, changes.file)
        if changes.base == record.fingerprint:
            return files
        if not (record.dump_date or "") < changes.since < run.date:
            return None
        run = run_of(changes.since)
        needed_result = changes.base
    return None
