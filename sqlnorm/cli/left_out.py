"""The lines of a summary that name what was left out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sqlnorm.cli import printing
from sqlnorm.left_out import LeftOut
from sqlnorm.messages import abridged, counted, printable
from sqlnorm.reports import Report

_MOST_LINES = 5  # If there are more reasons than this, the rarest share the last line.
_MOST_NAMES = 4  # In one line.


def left_out_lines(report: Report) -> Iterator[str]:
    """A line for each reason, the most common first, and then where to find the full list."""
    everything = report.left_out
    by_reason: dict[str, list[LeftOut]] = defaultdict(list)
    for item in everything:
        by_reason[f"because {item.reason}"].append(item)
    groups = sorted(by_reason.items(), key=lambda group: len(group[1]), reverse=True)
    if len(groups) > _MOST_LINES:
        rarest = [item for _, items in groups[_MOST_LINES - 1 :] for item in items]
        groups[_MOST_LINES - 1 :] = [("for other reasons", rarest)]

    has_several_databases = len({item.database for item in everything}) > 1
    for why, items in groups:
        names = [_dotted_name(item, with_database=has_several_databases) for item in items]
        shown = abridged(list(dict.fromkeys(names)), _MOST_NAMES)
        yield printing.entry("note", f"left out {_counts(items)} ({shown}), {why}")

    if file := report.left_out_file:
        yield printing.file_entry("wrote", file.path, file.bytes)
    elif everything:
        yield printing.entry(
            "note", "to save the left-out SQL, convert or load with --left-out FILE"
        )


def _counts(items: Sequence[LeftOut]) -> str:
    """How many there are of each kind, such as "2 views, 1 trigger"."""
    kinds = Counter(item.kind for item in items)
    return ", ".join(counted(count, kind) for kind, count in kinds.items())


def _dotted_name(item: LeftOut, *, with_database: bool) -> str:
    database = item.database if with_database else None
    return printable(".".join(filter(None, (database, item.table, item.name))))
