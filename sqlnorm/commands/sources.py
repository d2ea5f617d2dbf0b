"""From what a user names to sources."""

import re
from collections.abc import Iterable
from os import fspath
from pathlib import Path

from sqlnorm.errors import DumpError, UsageError
from sqlnorm.options import Location, Options
from sqlnorm.sources.base import Source
from sqlnorm.sources.files import DUMP_NAME, DumpFile, name_of, stem_of
from sqlnorm.sources.mydumper import MydumperFolder, is_mydumper_folder

# Our own files, in the order in which they are preferred when a folder has one table in several.
_OUR_ENDINGS = ("parquet", "mysql.sql", "csv")
_OUR_FILE = re.compile(r"(.+)\.(parquet|mysql\.sql|csv)(?:\.(?:xz|gz|zst|bz2))?", re.I | re.S)


def find_sources(locations: Iterable[Location | Source], options: Options) -> list[Source]:
    named = dict.fromkeys(
        location if isinstance(location, Source) else fspath(location) for location in locations
    )
    if not named:
        raise UsageError("name at least one source.")
    return [
        source
        for name in named
        for source in ([name] if isinstance(name, Source) else _sources_at(name, options))
    ]


def _sources_at(name: str, options: Options) -> list[Source]:
    if name == "-":
        return [DumpFile(None)]
    if name.startswith(("mysql://", "mariadb://")):
        from sqlnorm.sources.live import LiveDatabase

        return [LiveDatabase(name)]
    if re.match(r"\w+://", name):
        raise UsageError(f"{name} is no source: of addresses, only mysql:// ones are.")
    path = Path(name)
    try:
        path.stat()
        return _sources_in(path) if path.is_dir() else [_file_source(path)]
    except OSError as error:
        raise DumpError(f"cannot read {name_of(path)}: {error.strerror}.") from None


def _file_source(path: Path) -> Source:
    ours = _OUR_FILE.fullmatch(path.name)
    if ours and ours[2].lower() == "parquet":
        from sqlnorm.sources.parquet import ParquetFiles

        return ParquetFiles([path], ours[1])
    if ours and ours[2].lower() == "csv":
        from sqlnorm.sources.csv import CsvFiles

        return CsvFiles([path], ours[1])
    return DumpFile(path)


def _sources_in(folder: Path) -> list[Source]:
    """The dumps, and those of our files that were not made from them."""
    # macOS leaves a ._ file beside each real one.
    files = sorted(p for p in folder.iterdir() if not p.name.startswith(".") and not p.is_dir())
    dumps = [path for path in files if _is_dump(path)]
    if is_mydumper_folder(folder, dumps):
        return [MydumperFolder(folder, dumps)]
    made_from_dumps = tuple(f"{stem_of(dump)}-" for dump in dumps)
    ours: dict[str, Path] = {}
    for ending in _OUR_ENDINGS:
        for path in files:
            found = _OUR_FILE.fullmatch(path.name)
            if found and found[2].lower() == ending and _is_table(path, ending, bool(dumps)):
                ours.setdefault(found[1], path)
    others = [path for stem, path in ours.items() if not f"{stem}-".startswith(made_from_dumps)]
    if not dumps and not others:
        raise DumpError(f"{name_of(folder)} holds no dump, and no table that sqlnorm wrote.")
    return [_file_source(path) for path in sorted(dumps + others)]


def _is_dump(path: Path) -> bool:
    if not DUMP_NAME.fullmatch(path.name) or _OUR_FILE.fullmatch(path.name):
        return False
    return not stem_of(path).endswith(".pg")


def _is_table(path: Path, ending: str, is_among_dumps: bool) -> bool:
    if ending == "parquet":
        from sqlnorm.portable import METADATA_KEY
        from sqlnorm.sources.parquet import metadata_of

        return METADATA_KEY in metadata_of(path)
    # Nothing in a CSV file says that we wrote it.
    return not (ending == "csv" and is_among_dumps)
