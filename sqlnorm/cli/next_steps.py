"""The commands that `convert` suggests for loading and querying the files that it wrote."""

import glob
import os
import shlex
import string
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlnorm.cli import printing
from sqlnorm.formats import (
    FORMATS,
    KEYS_STEM,
    XML,
    FileName,
    Format,
    readable_formats,
    xml_file_type,
)
from sqlnorm.reports import TableReport

_IMPORT_DUMP = "php maintenance/importDump.php"
_PARQUET = FORMATS["parquet"]


def next_steps(
    tables: Sequence[TableReport], *, data_only: bool = False, read_options: Sequence[str] = ()
) -> Iterator[str]:
    """A command that loads all the tables, and one that queries them all.

    `read_options` are the arguments that sqlnorm needs in order to read the files back.
    """
    if not tables:
        return
    largest = max(tables, key=lambda table: (bool(table.files), table.rows or 0))
    if _paths([largest], _PARQUET.name):
        yield _step("pandas", _pandas_call(largest))
    if documents := _paths([largest], XML.name):
        yield _step("import", _pipe_one_table(_IMPORT_DUMP, documents))

    has_namesakes = len({(table.db_schema, table.name) for table in tables}) < len(tables)
    loads_only_one = has_namesakes and not data_only
    commands = _load_commands([largest] if loads_only_one else tables, data_only, read_options)
    if commands and loads_only_one:
        yield printing.entry("note", "some tables have the same name, so load them separately")
    for command in commands:
        yield _step("load", command)

    for source in readable_formats():  # The first of these keeps the most.
        if not source.is_script and (paths := _paths(tables, source.name)):
            sql = shlex.quote(_first_query(tables, largest, source))
            yield _step("query", f"sqlnorm query {sql} {_source_arguments(paths, read_options)}")
            break


def _step(label: str, command: str) -> str:
    return printing.entry(label, command, wrap=False)


def _load_commands(
    tables: Sequence[TableReport], data_only: bool, read_options: Sequence[str]
) -> list[str]:
    """A command for each kind of script that was written, or else one for the Parquet files."""
    scripts = [each for each in FORMATS.values() if each.is_script and _paths(tables, each.name)]
    if not scripts and (paths := _paths(tables, _PARQUET.name)):
        return [f"sqlnorm load {_source_arguments(paths, read_options)} --into postgresql:///DB"]
    return [_script_command(tables, script, data_only=data_only) for script in scripts]


def _paths(tables: Sequence[TableReport], format_name: str) -> list[str]:
    """The paths of the tables' files in one format, spelled so that none looks like an option."""
    files = (file for table in tables for file in table.files if file.format == format_name)
    paths = [file.path for file in files if file.path != "-"]
    return [f"./{path}" if path.startswith("-") else path for path in paths]


def _shell_pattern(paths: Sequence[str]) -> str | None:
    """A pattern that matches these files and no others, if a simple one does."""
    ending = FileName.parse(Path(paths[0]).name).ending
    common = os.path.commonprefix([path.removesuffix(ending) for path in paths])  # noqa: RUF071
    whole_words = common.rstrip(string.ascii_letters + string.digits + "_")
    for start in (whole_words, common):
        matches = glob.glob(f"{glob.escape(start)}*{ending}")  # noqa: PTH207
        if sorted(matches) == sorted(paths):
            return f"{shlex.quote(start or './')}*{ending}"
    return None


def _source_arguments(paths: Sequence[str], read_options: Sequence[str]) -> str:
    """The arguments with which sqlnorm reads these files. It finds a table's other parts itself."""
    pattern = _shell_pattern(paths) if len(paths) > 1 else None
    files = pattern or shlex.join(path for path in paths if FileName.parse(path).number == 1)
    return " ".join([files, *map(shlex.quote, read_options)])


def _first_query(tables: Sequence[TableReport], table: TableReport, source: Format) -> str:
    """A query for a table's first rows, or for the tables' names if another has the same one."""
    # These import Arrow, which --help must not.
    from sqlnorm.dialects.duckdb import quote_name
    from sqlnorm.sources.own.csv import table_name_in

    def name_in_queries(table: TableReport) -> str:
        paths = _paths([table], source.name)
        if source.has_definition or not paths:
            return table.name
        return table_name_in(FileName.parse(Path(paths[0]).name).stem)

    name = name_in_queries(table)
    if [name_in_queries(each).lower() for each in tables].count(name.lower()) > 1:
        return "SHOW ALL TABLES"
    return f"SELECT * FROM {quote_name(name)} LIMIT 10"


def _script_command(tables: Sequence[TableReport], script: Format, *, data_only: bool) -> str:
    """A shell command that runs the scripts of these tables, and then those of their keys."""
    client = f"{script.client} DB"
    paths = _paths(tables, script.name) + _paths(tables, script.keys_name)
    if len(paths) == 1 or paths == _paths(tables[:1], script.name):
        return _pipe_one_table(client, paths)

    # A pattern would silently pass over a missing part.
    is_in_parts = any(FileName.parse(path).count > 1 for path in paths)
    # The keys must come last, whether or not the shell sorts by letter case.
    keys = {path for path in paths if FileName.parse(path).stem.endswith(KEYS_STEM)}
    sorts_keys_last = not keys or keys == {max(paths)} == {max(paths, key=str.casefold)}
    pattern = None
    if sorts_keys_last and not is_in_parts and not data_only:  # Rows alone go parents first.
        pattern = _shell_pattern(paths)
    compression = FileName.parse(paths[0]).compression
    unpack = compression.unpack_command if compression else "cat"
    return f"{unpack} {pattern or shlex.join(paths)} | {client}"


def _pipe_one_table(client: str, paths: Sequence[str]) -> str:
    """A shell command that gives a client a file, or each of its parts until one fails."""
    first = paths[0]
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


def _around_part_number(first_part: str) -> tuple[str, str]:
    """What comes before and after the number, in the path of every part of a table.

    >>> _around_part_number("page.part-0001-of-0003.csv")
    ('page.part-', '-of-0003.csv')
    """
    before, _, after = first_part.rpartition("0001-of-")
    return before, f"-of-{after}"


def _pandas_call(table: TableReport) -> str:
    first, *others = _paths([table], _PARQUET.name)
    files = repr(first)
    if others:
        pattern = "*".join(map(glob.escape, _around_part_number(first)))
        files = f"sorted(glob.glob({pattern!r}))"
    if table.key[:2] == ["page_id", "revision_id"]:  # A wiki's text seldom fits in memory.
        return f"pd.read_parquet({files}, filters=[('page_id', '<', 1000)])"
    return f"pd.read_parquet({files})"
