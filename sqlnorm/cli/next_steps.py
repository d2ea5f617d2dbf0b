"""The commands that `convert` suggests for using its files."""

import glob
import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlnorm.cli import printing
from sqlnorm.formats import FORMATS, KEYS_STEM, XML, XZ, FileName, Format, xml_file_type
from sqlnorm.reports import TableReport

_IMPORT_DUMP = "php maintenance/importDump.php"


def next_steps(tables: Sequence[TableReport], *, data_only: bool = False) -> Iterator[str]:
    """Commands that load all the tables, and that query the largest."""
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
            scripts = _scripts_of_all(tables, FORMATS[name])
            if len(scripts) > len(paths):
                command = _load_all_command(f"{client} DB", scripts, keeps_order=data_only)
            else:
                command = _load_command(f"{client} DB", paths)
            yield printing.entry("load", command, wrap=False)
    if parquet := paths_by_format.get("parquet"):
        yield printing.entry("query", _duckdb_command(parquet), wrap=False)
        yield printing.entry("pandas", _pandas_call(parquet, largest), wrap=False)
    elif any(FileName.parse(paths[0]).compression == XZ for paths in paths_by_format.values()):
        yield printing.entry("query", "To query it with DuckDB, convert with --to parquet.")


def _scripts_of_all(tables: Sequence[TableReport], script: Format) -> list[str]:
    """All scripts in an order to run them in, or none if two would create the same table."""
    if len({(table.db_schema, table.name) for table in tables}) < len(tables):
        return []
    files = [file for table in tables for file in table.files]
    names = (script.name, script.keys_name)
    return [file.path for name in names for file in files if file.format == name]


def _load_all_command(client: str, paths: Sequence[str], *, keeps_order: bool) -> str:
    """A shell command that gives a client many scripts, with a pattern if one serves."""
    paths = [f"./{path}" if path.startswith("-") else path for path in paths]
    name = FileName.parse(Path(paths[0]).name)
    stems = [path.removesuffix(name.ending) for path in paths]
    start = os.path.commonprefix(stems)  # noqa: RUF071
    matches = glob.glob(f"{glob.escape(start)}*{name.ending}")  # noqa: PTH207
    # A pattern would silently pass over a missing part.
    is_in_parts = any(FileName.parse(path).count > 1 for path in paths)
    # The keys must come last, whether or not the shell sorts by letter case.
    keys = {path for path in paths if FileName.parse(path).stem.endswith(KEYS_STEM)}
    if keys and not keys == {max(paths)} == {max(paths, key=str.casefold)}:
        keeps_order = True
    if keeps_order or is_in_parts or sorted(matches) != sorted(paths):
        files = shlex.join(paths)
    else:
        files = f"{shlex.quote(start or './')}*{name.ending}"
    return f"{name.compression.unpack_command if name.compression else 'cat'} {files} | {client}"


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
