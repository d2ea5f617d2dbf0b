"""The commands that `convert` suggests for loading and querying the files that it wrote."""

import glob
import os
import shlex
import string
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from sqlnorm.cli import printing
from sqlnorm.formats import (
    FORMATS,
    KEYS_STEM,
    PARQUET,
    XML,
    FileName,
    Format,
    xml_file_type,
)
from sqlnorm.reports import TableReport

_IMPORT_DUMP = "php maintenance/importDump.php"
_CSV = FORMATS["csv"]
_SCRIPTS = [each for each in FORMATS.values() if each.is_script]


def next_steps(
    tables: Sequence[TableReport],
    *,
    data_only: bool = False,
    is_incomplete: bool = False,
    csv_options: Sequence[str] = (),
) -> Iterator[str]:
    """Commands that load all the tables, and one that queries them all.

    `csv_options` are the arguments, other than --text, that give CSV files their column types.
    """
    if not tables:
        return
    largest = _largest(tables)
    if _paths([largest], PARQUET.name):
        yield _step("pandas", _pandas_call(largest))
    if documents := _paths([largest], XML.name):
        yield _step("import", _pipe_one_table(_IMPORT_DUMP, documents))
    read_options = ["--allow-incomplete"] if is_incomplete else []
    yield from _load_steps(tables, data_only, read_options)
    if readable := [table for table in tables if _query_format(table)]:
        yield _step("query", _query_command(readable, read_options, csv_options))


def _step(label: str, command: str) -> str:
    return printing.entry(label, command, wrap=False)


def _largest(tables: Sequence[TableReport]) -> TableReport:
    return max(tables, key=lambda table: (bool(table.files), table.rows or 0))


def _quote(text: str) -> str:
    r"""A word for the shell, which stays the same when it is printed and pasted.

    >>> print(_quote("a b"), _quote("it's\t"))
    'a b' $'it\x27s\x09'
    """
    if text.isprintable():
        return shlex.quote(text)
    pieces = []
    for char in text:
        if char.isprintable() and char not in "'\\!":
            pieces.append(char)
        else:
            pieces += [f"\\x{byte:02x}" for byte in os.fsencode(char)]
    return f"$'{''.join(pieces)}'"


def _join(words: Iterable[str]) -> str:
    return " ".join(map(_quote, words))


def _load_steps(
    tables: Sequence[TableReport], data_only: bool, read_options: Sequence[str]
) -> list[str]:
    """The commands that load the tables, into several databases if one cannot hold them all."""
    if data_only or len(set(map(_loaded_name, tables))) == len(tables):
        return _steps_for_database(tables, "DB", data_only, read_options)
    steps = []
    for number, group in enumerate(_without_namesakes(tables), 1):
        steps += _steps_for_database(group, f"DB{number}", data_only, read_options)
    if not steps:
        return []
    note = "some tables have the same name, so they go into separate databases"
    return [printing.entry("note", note), *steps]


def _loaded_name(table: TableReport) -> tuple[str | None, str]:
    """A table's schema and name. `sqlnorm load` makes a schema for each database of its files."""
    return (table.database if _is_only_parquet(table) else table.db_schema), table.name


def _is_only_parquet(table: TableReport) -> bool:
    """Whether a table has a Parquet file, and no script."""
    has_script = any(_paths([table], script.name) for script in _SCRIPTS)
    return bool(_paths([table], PARQUET.name)) and not has_script


def _without_namesakes(tables: Sequence[TableReport]) -> list[list[TableReport]]:
    """The tables of each dump. Files of one table each are grouped by folder, wiki and date."""
    from sqlnorm.sources.origin import origin_in_name

    tables_in = Counter(table.source for table in tables)
    namesakes: Counter[Hashable] = Counter()
    groups = defaultdict(list)
    for table in tables:
        path = Path(table.source)
        dump = path if tables_in[table.source] > 1 else (path.parent, origin_in_name(path.name))
        name = dump, _loaded_name(table)
        groups[dump, namesakes[name]].append(table)
        namesakes[name] += 1
    return list(groups.values())


def _steps_for_database(
    tables: Sequence[TableReport], database: str, data_only: bool, read_options: Sequence[str]
) -> list[str]:
    """A command for each kind of script, and one for the tables that have only Parquet files."""
    commands = [
        _script_command(tables, script, database, data_only=data_only)
        for script in _SCRIPTS
        if _paths(tables, script.name)
    ]
    if paths := _paths([table for table in tables if _is_only_parquet(table)], PARQUET.name):
        arguments = [*read_options, "--into", f"postgresql:///{database}"]
        commands.append(f"sqlnorm load {_as_sources(paths)} {_join(arguments)}")
    return [_step("load", command) for command in commands]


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
            return f"{_quote(start or './')}*{ending}"
    return None


def _as_sources(paths: Sequence[str]) -> str:
    """The arguments with which sqlnorm reads these files. It finds a table's other parts itself."""
    pattern = _shell_pattern(paths) if len(paths) > 1 else None
    return pattern or _join(path for path in paths if FileName.parse(path).number == 1)


def _query_format(table: TableReport) -> Format | None:
    """The format to query a table in, if it has one that can be read back."""
    return next((each for each in (PARQUET, _CSV) if _paths([table], each.name)), None)


def _query_command(
    tables: Sequence[TableReport], read_options: Sequence[str], csv_options: Sequence[str]
) -> str:
    in_parquet = [table for table in tables if _query_format(table) is PARQUET]
    in_csv = [table for table in tables if _query_format(table) is _CSV]
    words = ["sqlnorm query", _quote(_first_query(tables))]
    if in_parquet:
        words.append(_as_sources(_paths(in_parquet, PARQUET.name)))
    if in_csv:
        words.append(_as_sources(_paths(in_csv, _CSV.name)))
        words += map(_quote, [*csv_options, *_text_options(tables)])
    return " ".join([*words, *read_options])


def _text_options(tables: Sequence[TableReport]) -> list[str]:
    """--text for each column that was written as text, with its table if others differ."""
    not_text: set[str] = set()
    for table in tables:
        declared = {column.name.lower() for column in table.columns}
        not_text |= declared.difference(map(str.lower, table.as_text))
    columns = []
    for table in tables:
        for name in table.as_text:
            columns.append(
                f"{_name_in_queries(table)}.{name}" if name.lower() in not_text else name
            )
    return [word for column in dict.fromkeys(columns) for word in ("--text", column)]


def _name_in_queries(table: TableReport) -> str:
    """A CSV file does not state its table's name, so that comes from the file's."""
    from sqlnorm.sources.own.csv import table_name_in  # It imports Arrow, which --help must not.

    if _query_format(table) is PARQUET:
        return table.name
    return table_name_in(FileName.parse(Path(_paths([table], _CSV.name)[0]).name).stem)


def _first_query(tables: Sequence[TableReport]) -> str:
    """A query for the largest table's first rows, or for all names if another has the same one."""
    from sqlnorm.dialects.duckdb import quote_name

    name = _name_in_queries(_largest(tables))
    if [_name_in_queries(each).lower() for each in tables].count(name.lower()) > 1:
        return "SHOW ALL TABLES"
    return f"SELECT * FROM {quote_name(name)} LIMIT 10"


def _script_command(
    tables: Sequence[TableReport], script: Format, database: str, *, data_only: bool
) -> str:
    """A shell command that runs the scripts of these tables, and then those of their keys."""
    client = f"{script.client} {database}"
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
    return f"{unpack} {pattern or _join(paths)} | {client}"


def _pipe_one_table(client: str, paths: Sequence[str]) -> str:
    """A shell command that gives a client a file, or each of its parts until one fails."""
    first = paths[0]
    if len(paths) == 1:
        path = _quote(first)
    else:
        before, after = _around_part_number(first)
        path = f"{_quote(before)}$n{_quote(after)}"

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
    first, *others = _paths([table], PARQUET.name)
    files = repr(first)
    if others:
        pattern = "*".join(map(glob.escape, _around_part_number(first)))
        files = f"sorted(glob.glob({pattern!r}))"
    if table.key[:2] == ["page_id", "revision_id"]:  # A wiki's text seldom fits in memory.
        return f"pd.read_parquet({files}, filters=[('page_id', '<', 1000)])"
    return f"pd.read_parquet({files})"
