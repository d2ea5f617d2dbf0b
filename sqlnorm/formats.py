"""The file formats and compressions that sqlnorm knows, and how files in them are named.

The endings of data files, and titles, media types, readers and writers, are listed here and nowhere
else. Classes are given by name and imported on first use, so that --help does not wait for Arrow.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from sqlnorm.errors import UsageError


@dataclass(frozen=True)
class Format:
    """A file format that sqlnorm writes."""

    name: str  # What --to takes.
    title: str
    ending: str
    media_type: str
    writer: str  # MODULE:CLASS of a RowWriter, or for a script, of a Sink.
    reader: str | None = None  # MODULE:CLASS of a FileSource, if the format can be read back.
    is_text: bool = True  # Only text is compressed. Other formats compress their own contents.
    has_definition: bool = False  # Whether a reader gets the column types and the key from it.
    has_mysql_values: bool = False  # Whether it holds the MySQL form instead of the portable one.
    client: str | None = None  # For a script: the program that runs it.
    change_writer: str | None = None  # For a script: MODULE:CLASS of a ChangeWriter.

    @property
    def is_script(self) -> bool:
        """Whether it is SQL for a client to run. One script can hold many tables."""
        return self.client is not None

    @property
    def keys_name(self) -> str:
        """The format that a report gives for a script that has only foreign keys."""
        return f"{self.name}-keys"


_FORMATS = (
    Format(
        "csv",
        "CSV",
        ".csv",
        "text/csv",
        "sqlnorm.sinks.csv:CsvWriter",
        reader="sqlnorm.sources.own.csv:CsvSource",
    ),
    Format(
        "postgres",
        "Postgres",
        ".pg.sql",
        "application/sql",
        "sqlnorm.sinks.postgres:PostgresSink",
        client="psql",
        change_writer="sqlnorm.changes.postgres_script:PostgresChangeWriter",
    ),
    Format(
        "mysql",
        "MySQL",
        ".mysql.sql",
        "application/sql",
        "sqlnorm.sinks.mysql:MysqlSink",
        reader="sqlnorm.sources.sql.source:DumpSource",
        has_definition=True,
        has_mysql_values=True,
        client="mysql",
        change_writer="sqlnorm.changes.mysql_script:MysqlChangeWriter",
    ),
    Format(
        "parquet",
        "Parquet",
        ".parquet",
        "application/vnd.apache.parquet",
        "sqlnorm.sinks.parquet:ParquetWriter",
        reader="sqlnorm.sources.own.parquet:ParquetSource",
        is_text=False,
        has_definition=True,
    ),
    Format("jsonl", "JSONL", ".jsonl", "application/jsonl", "sqlnorm.sinks.jsonl:JsonlWriter"),
    Format("tsv", "TSV", ".tsv", "text/tab-separated-values", "sqlnorm.sinks.tsv:TsvWriter"),
)
FORMATS = {known.name: known for known in _FORMATS}
PARQUET = FORMATS["parquet"]
DEFAULT_FORMATS = ("csv", "postgres")

# MediaWiki's XML is not among the formats of a table. One file holds several tables, and only those
# that an XML dump gives. So only the commands that can be given all of them write it.
XML = Format("xml", "XML", ".xml", "application/xml", "sqlnorm.sinks.xml.document:Document")
FORMATS_WITH_XML = {**FORMATS, XML.name: XML}
MULTISTREAM_INDEX = "xml-index"  # The format that a report gives for the index of an XML file.
# The name of a script of foreign keys ends in this, so that it sorts after the tables' scripts.
KEYS_STEM = "zz_foreign_keys"
ONLY_CONVERT_WRITES_XML = "this command cannot write XML, but `sqlnorm convert` can."

# What `extract` writes, beside JSONL and Parquet.
HTML_ENDING = ".html"
ZIM_ENDING = ".zim"

# The ending of a dump that another tool wrote. It does not say which dialect the SQL is in.
DUMP_ENDING = ".sql"

# The usual endings of other programs' data files.
JSON_ENDINGS = (".json", ".ndjson")
XML_ENDINGS = (XML.ending,)
ARCHIVE_ENDINGS = (".zip", ".7z", ".rar", ".tar", ".tgz")
DUCKDB_ENDINGS = (".duckdb", ".ddb")
SQLITE_ENDINGS = (".sqlite", ".sqlite3", ".db")
_FOREIGN_ENDINGS = (
    *JSON_ENDINGS,
    *XML_ENDINGS,
    *ARCHIVE_ENDINGS,
    *DUCKDB_ENDINGS,
    *SQLITE_ENDINGS,
    *(".txt", ".xls", ".xlsx", ".ods"),
    *(".arrow", ".feather", ".avro", ".orc"),
)


@dataclass(frozen=True)
class Compression:
    """A compression that sqlnorm reads and, if it has levels, writes."""

    name: str  # What --compress takes, and the file ending without its dot.
    program: str
    media_type: str
    signatures: tuple[bytes, ...]  # Compressed data starts with one of these.
    levels: range | None

    @property
    def ending(self) -> str:
        """What it adds to a file name, such as .xz."""
        return f".{self.name}"

    @property
    def unpack_command(self) -> str:
        """The shell command that decompresses to standard output."""
        return f"{self.program} -dc"


XZ = Compression("xz", "xz", "application/x-xz", (b"\xfd7zXZ\0",), range(10))
GZIP = Compression("gz", "gzip", "application/gzip", (b"\x1f\x8b",), range(10))
ZSTD = Compression(
    "zst", "zstd", "application/zstd", (b"\x28\xb5\x2f\xfd", b"P*M\x18"), range(1, 23)
)
BZIP2 = Compression("bz2", "bzip2", "application/x-bzip2", (b"BZh",), range(1, 10))
# An archive, but Wikimedia and others use it to compress a single file.
SEVEN_ZIP = Compression(
    "7z", "7z", "application/x-7z-compressed", (b"7z\xbc\xaf\x27\x1c",), levels=None
)
COMPRESSIONS = {known.name: known for known in (XZ, GZIP, ZSTD, BZIP2, SEVEN_ZIP)}

NO_COMPRESSION = "none"
COMPRESS_CHOICES = (
    *(known.name for known in COMPRESSIONS.values() if known.levels),
    NO_COMPRESSION,
)


def readable_formats() -> list[Format]:
    """The formats that can be a source: first those with a definition, and then the faster."""
    readable = [known for known in FORMATS.values() if known.reader]
    return sorted(readable, key=lambda known: (not known.has_definition, known.is_text))


@dataclass(frozen=True)
class FileType:
    """A format and its compression: all that a file's ending says."""

    format: Format
    compression: Compression | None = None

    @property
    def ending(self) -> str:
        """The whole ending, such as .csv.xz."""
        if self.compression:
            return self.format.ending + self.compression.ending
        return self.format.ending


def file_types(
    formats: Sequence[str], compress: str, allowed: Mapping[str, Format] = FORMATS
) -> list[FileType]:
    """The file types that --to and --compress ask for."""
    for name in formats:
        if name not in allowed:
            problem = ONLY_CONVERT_WRITES_XML if name == XML.name else f"unknown format {name!r}."
            raise UsageError(f"{problem} Choose from {', '.join(allowed)}.")
    if compress not in COMPRESS_CHOICES:
        raise UsageError(
            f"unknown compression {compress!r}. Choose from {', '.join(COMPRESS_CHOICES)}."
        )
    chosen = [allowed[name] for name in dict.fromkeys(formats)]
    return [FileType(each, COMPRESSIONS.get(compress) if each.is_text else None) for each in chosen]


def validate_level(level: int | None, types: Sequence[FileType]) -> None:
    """Raise UsageError if --level is out of range for any of these file types."""
    for file_type in types:
        compression = file_type.compression
        if level is None or not compression or not compression.levels:
            continue
        if level not in compression.levels:
            lowest, highest = compression.levels[0], compression.levels[-1]
            raise UsageError(f"--level must be from {lowest} to {highest} for {compression.name}.")


def _any_of(endings: Sequence[str]) -> str:
    return "|".join(map(re.escape, endings))


_COMPRESSED = rf"(?:{_any_of([known.ending for known in COMPRESSIONS.values()])})*"
_XML_NAME = re.compile(rf"(?:{_any_of(XML_ENDINGS)}){_COMPRESSED}\Z", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"(?P<stem>.*?)"
    r"(?:\.part-(?P<number>\d{4,9})-of-(?P<count>\d{4,9}))?"
    rf"(?P<format>{_any_of([DUMP_ENDING, *(known.ending for known in FORMATS.values())])})"
    rf"(?P<compression>{_COMPRESSED})",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


@dataclass(frozen=True)
class FileName:
    """A file's name, taken apart. A file that is not in parts is part 1 of 1.

    >>> name = FileName.parse("page.part-0002-of-0003.csv.xz")
    >>> name.stem, name.number, name.count, name.format.name, name.compression.name
    ('page', 2, 3, 'csv', 'xz')
    >>> str(name.as_part(1, 1))
    'page.csv.xz'
    """

    stem: str
    ending: str  # As it was written, with the compression's. Empty if it is not a known one.
    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, name: str) -> Self:
        """Take a name apart. One with no known ending is all stem."""
        if not (found := _FILE_NAME.fullmatch(name)):
            return cls(name, "")
        ending = found["format"] + found["compression"]
        return cls(found["stem"], ending, int(found["number"] or 1), int(found["count"] or 1))

    @property
    def format(self) -> Format | None:
        """The format that the ending names. A dump's plain .sql names none."""
        ending = self._ending_without_compression
        return next((known for known in FORMATS.values() if known.ending == ending), None)

    @property
    def is_dump(self) -> bool:
        """Whether it is named like a dump that another tool wrote."""
        return self._ending_without_compression == DUMP_ENDING

    @property
    def compression(self) -> Compression | None:
        """The compression that the ending names, if any."""
        return COMPRESSIONS.get(self.ending.lower().rpartition(".")[2])

    @property
    def _ending_without_compression(self) -> str:
        found = _FILE_NAME.fullmatch(self.ending)
        return found["format"].lower() if found else ""

    @property
    def bare_stem(self) -> str:
        """The name without its ending, even an unknown one: `shop` for shop.dump.gz."""
        if self.ending:
            return self.stem
        path = Path(_with_endings_last(self.stem))
        is_compressed = path.suffix[1:] in COMPRESSIONS
        return Path(path.stem).stem if is_compressed else path.stem

    def as_part(self, number: int, count: int) -> Self:
        """The name of another part of the same table."""
        return replace(self, number=number, count=count)

    def __str__(self) -> str:
        if self.count == 1:
            return self.stem + self.ending
        return f"{self.stem}.part-{self.number:04}-of-{self.count:04}{self.ending}"


def xml_file_type(path: Path) -> FileType | None:
    """The file type of a path that ends like XML that sqlnorm writes, such as .xml.bz2."""
    types = (file_types([XML.name], name, FORMATS_WITH_XML)[0] for name in COMPRESS_CHOICES)
    return next((each for each in types if path.name.lower().endswith(each.ending)), None)


def multistream_index_path(path: Path) -> Path:
    """Where the index of a multistream XML file is, as Wikimedia names it."""
    stem = path.name[: -len(FileType(XML, BZIP2).ending)]
    return path.with_name(f"{stem}-index.txt{BZIP2.ending}")


def _with_endings_last(name: str) -> str:
    """The name with any range of pages moved, which Wikimedia puts between its endings.

    >>> _with_endings_last("enwiki-20240801-pages-articles1.xml-p1p41242.bz2")
    'enwiki-20240801-pages-articles1-p1p41242.xml.bz2'
    """
    return re.sub(rf"({_any_of(XML_ENDINGS)})(-p\d+p\d+)", r"\2\1", name)


def is_named_like_xml(name: str) -> bool:
    """Whether a name ends like an XML file, which may be compressed."""
    return bool(_XML_NAME.search(_with_endings_last(name)))


def is_named_like_data(path: Path) -> bool:
    """Whether a path ends like a data file or a compressed file, ours or another program's."""
    if FileName.parse(path.name).ending or is_named_like_xml(path.name):
        return True
    ending = path.suffix.lower()
    return ending in _FOREIGN_ENDINGS or ending.removeprefix(".") in COMPRESSIONS


def part_path(path: Path, number: int, count: int) -> Path:
    """The path of a part of the table that `path` holds, or is another part of."""
    return path.with_name(str(FileName.parse(path.name).as_part(number, count)))
