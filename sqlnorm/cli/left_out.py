"""The lines of a summary that name what was left out."""

from collections.abc import Iterator, Sequence

from sqlnorm.cli import printing
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import abridged, counted, named
from sqlnorm.reports import Report

_MOST_NAMES = 12  # In one line.
_MOST_REASONS = 4  # With more than this for one kind, they all share a line.


def left_out_lines(report: Report) -> Iterator[str]:
    """A line for each kind of thing and each reason, and then where to find them in full."""
    everything = report.left_out
    has_several_databases = len({item.database for item in everything}) > 1
    kinds: dict[str, dict[str, list[LeftOut]]] = {}
    for item in everything:
        kinds.setdefault(item.kind, {}).setdefault(item.reason, []).append(item)
    for reasons in kinds.values():
        if len(reasons) > _MOST_REASONS:
            together = [item for items in reasons.values() for item in items]
            yield _line(together, "for various reasons", has_several_databases)
        else:
            for reason, items in reasons.items():
                yield _line(items, f"because {reason}", has_several_databases)
    if file := report.left_out_file:
        yield printing.file_entry("wrote", file.path, file.bytes)
    elif everything:
        advice = "convert and load write the SQL of all that is left out with --left-out FILE"
        yield printing.entry("note", advice)


def _line(items: Sequence[LeftOut], why: str, names_databases: bool) -> str:
    labels = [
        f"{item.label} in {named(item.database)}"
        if names_databases and item.database
        else item.label
        for item in items
    ]
    count = counted(len(items), items[0].kind)
    return printing.entry("note", f"left out {count}, {why}: {abridged(labels, _MOST_NAMES)}")
