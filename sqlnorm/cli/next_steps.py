"""The commands that `convert` suggests for using its files."""

import glob
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlnorm.cli import printing
from sqlnorm.formats import FORMATS, XML, XZ, FileName, xml_file_type
from sqlnorm.reports import TableReport

_IMPORT_DUMP = "php maintenance/importDump.php"


def next_steps(tables: Sequence[TableReport]) -> Iterator[str]:
    """Commands that load or query the largest table's files."""
    if not tables:
        return
    largest = max(tables, key=lambda table: (bool(table.files), table.rows or 0))
    paths_by_format: dict[str, list[str]] = defaultdict(list)
    for file in largest.files:
        if file.path != "-":
            paths_by_format[file.format].append(file.path)

    for name, paths in paths_by_format.items():
        if name == XML.name:
            yield printing.entry("import", _load_command(_IMPORT_DUMP, paths), wrap=False)
        elif name in FORMATS and (client := FORMATS[name].client):
            yield printing.entry("load", _load_command(f"{client} DB", paths), wrap=False)
    if parquet := paths_by_format.get("parquet"):
        yield printing.entry("query", _duckdb_command(parquet), wrap=False)
        yield printing.entry("pandas", _pandas_call(parquet, largest), wrap=False)
    elif any(FileName.parse(paths[0]).compression == XZ for paths in paths_by_format.values()):
        yield printing.entry("query", "To query it with DuckDB, convert with --to parquet.")


def _around_part_number(first_part: str) -> tuple[str, str]:
    """What comes before and after the number, in the path of every part of a table.

    >>> _around_part_number("page.part-0001-of-0003.csv")
    ('page.part-', '-of-0003.csv')
    """
    before, _, after = first_part.rpartition("0001-of-")
    return before, f"-of-{after}"


def _load_command(client: str, paths: Sequence[str]) -> str:
    """A shell command that gives a client a file, or each of its parts until one fails."""
    first = paths[0]
    if first.startswith("-"):  # It would be taken for an option.
        first = f"./{first}"
    if len(paths) == 1:
        path = shlex.quote(first)
    else:
        before, after = _around_part_number(first)
        path = f"{shlex.quote(before)}$n{shlex.quote(after)}"

    if compression := (xml_file_type(Path(first)) or FileName.parse(first)).compression:
        command = f"{compression.unpack_command} {path} | {client}"
    else:
        command = f"{client} < {path}"
    if len(paths) == 1:
        return command
    # The parts are counted out, since a shell pattern would silently pass over a missing one.
    loop = f"for n in $(seq -f %04g {len(paths)}); do {command} || exit; done"
    return f"(set -o pipefail; {loop})"


def _glob_pattern(paths: Sequence[str]) -> str:
    """A pattern that matches a table's file, or all of its parts."""
    if len(paths) == 1:
        return glob.escape(paths[0])
    before, after = _around_part_number(paths[0])
    return f"{glob.escape(before)}*{glob.escape(after)}"


def _duckdb_command(paths: Sequence[str]) -> str:
    from sqlnorm.dialects.duckdb import quote_text  # It imports Arrow, which --help must not.

    sql = f"SELECT * FROM {quote_text(_glob_pattern(paths))} LIMIT 10"
    if shlex.quote(paths[0]) == paths[0]:  # Then double quotes are safe, and easier to read.
        return f'duckdb -c "{sql}"'
    return f"duckdb -c {shlex.quote(sql)}"


def _pandas_call(paths: Sequence[str], table: TableReport) -> str:
    files = repr(paths[0]) if len(paths) == 1 else f"sorted(glob.glob({_glob_pattern(paths)!r}))"
    if table.key[:2] == ["page_id", "revision_id"]:  # A wiki's text seldom fits in memory.
        return f"pd.read_parquet({files}, filters=[('page_id', '<', 1000)])"
    return f"pd.read_parquet({files})"
