"""Chooses the runs of an upstream that a site is brought up to date with."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sqlnorm.mirror.xml_dumps import dump_of
from sqlnorm.publishing.upstream import UpstreamRun

_SQL_TABLES = ""  # They count together, and each XML dump under its own name.


def newest_runs(
    runs: Iterator[UpstreamRun], tables: Sequence[str], count: int | None
) -> tuple[list[UpstreamRun], Iterator[UpstreamRun]]:
    """Take runs until the tables are finished in `count` of them, or for None, take all.

    Each XML dump is counted apart, as it is finished weeks later, and is not in every run.
    Returns the runs that were taken, and the others.
    """
    taken: list[UpstreamRun] = []
    passed_over: list[UpstreamRun] = []
    finished: Counter[str] = Counter()
    needed = _groups(tables)
    for run in runs:
        present, waiting = _groups(run.tables), _groups(run.waiting)
        if (present | waiting) & needed:
            taken.append(run)
        else:
            passed_over.append(run)
        finished.update(present - waiting)
        needed = {group for group in needed if finished[group] != count}
        if not needed:
            break
    return taken, chain(passed_over, runs)


def _groups(tables: Iterable[str]) -> set[str]:
    return {dump.name if (dump := dump_of(name)) else _SQL_TABLES for name in tables}
