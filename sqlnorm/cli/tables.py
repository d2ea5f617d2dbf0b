"""The parts of a summary that are about tables. What several tables share is said once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlnorm.cli import printing
from sqlnorm.cli.left_out import left_out_lines
from sqlnorm.messages import counted, format_size, listed, printable
from sqlnorm.reports import Finding, FindingKind, Report, TableReport

_MOST_NAMES = 6  # More tables than this are counted, and only the first few are named.
_FIRST_NAMES = 3
_MOST_TABLE_LINES = 20  # With more tables than this, only the largest get a line.
_LARGEST_TABLES = 10
_MOST_FILES = 6  # More files than this are counted.
_MOST_OF_A_KIND = 3  # More findings of one kind than this, in several tables, become one line.

# That line, by the findings' kind and by whether they are drift. Findings that lose or add a
# column are not here: each of them is always shown.
_KIND_SUMMARIES: dict[tuple[FindingKind, bool], str] = {
    ("rejected-rows", True): "rows were rejected",
    ("row-order", True): "the rows were sorted by key",
    ("column-order", True): "the columns were put in the schema's order",
    ("column-type", True): "column types were widened to the schema's",
    ("column-type", False): "column types that differ from the schema's were kept",
    ("no-primary-key", True): "a unique index was made the primary key",
    ("index", True): "indexes were added, reordered or left out",
    ("index", False): "indexes differ from the schema's",
}

_TablesByText = dict[str, list[TableReport]]


def totals(tables: Sequence[TableReport]) -> str:
    """The number of tables, and of their rows if those were read."""
    table_count = counted(len(tables), "table")
    rows = [table.rows for table in tables if table.rows is not None]
    if not rows:
        return table_count
    return f"{table_count} with {counted(sum(rows), 'row')}"


def named_or_counted(names: Sequence[str]) -> str:
    """A few tables by name, or many by their number.

    >>> named_or_counted(["a", "b"]), named_or_counted("abcdefg")
    ('a, b', '7 tables (a, b, c, ...)')
    """
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    return f"{len(names):,} tables ({', '.join(names[:_FIRST_NAMES])}, ...)"


def about(some: Sequence[TableReport], tables: Sequence[TableReport], text: str) -> str:
    """A remark on some of a command's tables, led by which ones they are."""
    if len(tables) == 1:
        return text
    names = _display_names(tables)
    concerned = list(dict.fromkeys(id(table) for table in some))
    if len(concerned) == len(tables):
        return f"every table: {text}"
    return f"{named_or_counted([names[table_id] for table_id in concerned])}: {text}"


def _display_names(tables: Sequence[TableReport]) -> dict[int, str]:
    """Each table's schema and name, by its id(). Namesakes also get their database or source."""
    name_counts = Counter(table.name for table in tables)
    full_name_counts = Counter((table.database, table.name) for table in tables)
    names = {}
    for table in tables:
        if table.db_schema and full_name_counts[table.database, table.name] == 1:
            names[id(table)] = f"{table.db_schema}.{table.name}"
        elif name_counts[table.name] == 1:
            names[id(table)] = table.name
        elif table.database and full_name_counts[table.database, table.name] == 1:
            names[id(table)] = f"{table.database}.{table.name}"
        else:
            names[id(table)] = f"{table.name} of {Path(table.source).name}"
    return names


def source_notes(report: Report) -> Iterator[str]:
    """The notes on the sources, such as that one is incomplete, and what was left out of them."""
    notes = (note for source in report.sources for note in source.notes)
    yield from printing.entries("note", notes)
    yield from left_out_lines(report)


def changes_and_notes(tables: Sequence[TableReport]) -> Iterator[str]:
    """What conversion changed in these tables, and then the notes on them."""
    findings = [
        (table, finding)
        for table in tables
        for finding in table.findings
        if finding.kind != "no-column-list"  # True of nearly every dump, and changes no data.
    ]
    summaries = _summaries_of_common_kinds(findings)
    changes: _TablesByText = defaultdict(list)
    notes: _TablesByText = defaultdict(list)
    for table, finding in findings:
        text = summaries.get((finding.kind, finding.drift), finding.message)
        group = changes if finding.drift else notes
        group[text].append(table)
    yield from _remarks("fixed", changes, tables)
    yield from _remarks("note", notes, tables)
    yield from _table_notes(tables)
    if summaries:
        yield printing.entry("note", "`sqlnorm check` and --json give each finding in full")


def _summaries_of_common_kinds(
    findings: Sequence[tuple[TableReport, Finding]],
) -> dict[tuple[FindingKind, bool], str]:
    """The summary of each kind of finding that would otherwise take many lines."""
    summaries = {}
    for kind, summary in _KIND_SUMMARIES.items():
        alike = [(table, found) for table, found in findings if (found.kind, found.drift) == kind]
        table_ids = {id(table) for table, _ in alike}
        messages = {found.message for _, found in alike}
        if len(table_ids) > 1 and len(messages) > _MOST_OF_A_KIND:
            summaries[kind] = summary
    return summaries


def all_findings_and_notes(tables: Sequence[TableReport]) -> Iterator[str]:
    """Every finding in full, drift first, and then the notes."""
    drift: _TablesByText = defaultdict(list)
    notes: _TablesByText = defaultdict(list)
    for table in tables:
        for finding in table.findings:
            group = drift if finding.drift else notes
            group[finding.message].append(table)
    yield from _remarks("drift", drift, tables)
    yield from _remarks("note", notes, tables)
    yield from _table_notes(tables)


def _table_notes(tables: Sequence[TableReport]) -> Iterator[str]:
    notes: _TablesByText = defaultdict(list)
    for table in tables:
        for note in table.notes:
            notes[note].append(table)
    return _remarks("note", notes, tables)


def _remarks(label: str, remarks: _TablesByText, tables: Sequence[TableReport]) -> Iterator[str]:
    for text, concerned in remarks.items():
        yield printing.entry(label, about(concerned, tables, text))


def references(tables: Sequence[TableReport], schema_file: str | None) -> Iterator[str]:
    """Which schema the tables were checked against. `schema_file` is the value of --schema."""
    checked = [table for table in tables if table.reference]
    if not checked:
        return
    if schema_file:
        schema = f"the schema in {schema_file}"
    else:
        releases = sorted({table.reference for table in checked if table.reference})
        if len(releases) == 1:
            schema = f"the schema of MediaWiki {releases[0]}"
        else:
            schema = f"the closest MediaWiki schema ({', '.join(releases)})"
    yield printing.entry("note", about(checked, tables, f"checked against {schema}"))


def table_list(tables: Sequence[TableReport]) -> Iterator[str]:
    """A line for each table, with its rows and its key."""
    names = [printable(name) for name in _display_names(tables).values()]
    counts = ["" if table.rows is None else f"{table.rows:,}" for table in tables]
    name_width = max(map(len, names), default=0)
    count_width = max(map(len, counts), default=0)
    for table, name, count in zip(tables, names, counts, strict=True):
        cells = [name.ljust(name_width)]
        if table.rows is not None:
            noun = "row " if table.rows == 1 else "rows"
            cells.append(f"{count:>{count_width}} {noun}")
        cells.append(f"key {listed(table.key)}" if table.key else "no key")
        yield printing.entry("table", "  ".join(cells))


def short_table_list(tables: Sequence[TableReport]) -> Iterator[str]:
    """Like `table_list`, but of many tables it gives only the largest, and counts the others."""
    if len(tables) <= _MOST_TABLE_LINES:
        yield from table_list(tables)
        return
    by_size = sorted(tables, key=lambda table: table.rows or 0, reverse=True)
    yield from table_list(by_size[:_LARGEST_TABLES])
    others = totals(by_size[_LARGEST_TABLES:])
    yield printing.entry("table", f"and another {others}, which --json lists")


def files_written(tables: Sequence[TableReport]) -> Iterator[str]:
    """The files that were written: a few by name, or many by their number and their folder."""
    files = [file for table in tables for file in table.files if file.path != "-"]
    if len(files) <= _MOST_FILES:
        for file in files:
            yield printing.file_entry("wrote", file.path, file.bytes)
        return
    size = format_size(sum(file.bytes for file in files))
    folder = Path(files[0].path).parent
    place = "the current folder (-o chooses another)" if folder == Path() else f"{folder}/"
    yield printing.entry("wrote", f"{len(files):,} files ({size}) in {place}")
