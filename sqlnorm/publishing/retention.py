"""Decides which old runs the `keep` setting allows to be deleted."""

from collections.abc import Mapping, Sequence

from sqlnorm.mirror.xml_dumps import requested_as
from sqlnorm.publishing.manifest import RunManifest


def tables_not_replaced(
    has_rows: Mapping[str, bool], newer: Sequence[RunManifest], keep: int
) -> list[str]:
    """The tables of an older run that fewer than `keep` of the newer, complete runs replace.

    `has_rows` describes the older run. An empty table does not replace one that has rows. All
    tables of an XML dump go with its main one.
    """

    def replaces(run: RunManifest, name: str) -> bool:
        table = run.tables.get(name)
        return table is not None and (table.rows > 0 or not has_rows[name])

    def copies_of(name: str) -> int:
        return len([run for run in newer if replaces(run, name)])

    return [name for name in has_rows if requested_as(name) == name and copies_of(name) < keep]


def is_superseded(
    has_rows: Mapping[str, bool], newer: Sequence[RunManifest], keep: int | None
) -> bool:
    """Whether the newer, complete runs make an older run unnecessary."""
    if keep is None or len(newer) < keep:
        return False
    return not tables_not_replaced(has_rows, newer, keep)


def row_presence(run: RunManifest) -> dict[str, bool]:
    """For each published table of the run, whether it has rows."""
    return {name: table.rows > 0 for name, table in run.done.items()}
