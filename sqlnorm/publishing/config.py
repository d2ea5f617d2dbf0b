"""The settings of `publish`: their types, their checks, and what they mean for each wiki."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, get_args, get_origin

from sqlnorm.errors import UsageError
from sqlnorm.formats import XZ, FileType, file_types, validate_level
from sqlnorm.mirror.names import TABLE_OR_DUMP, WIKI, require_name
from sqlnorm.mirror.xml_dumps import dump_of, requested_as, table_called
from sqlnorm.options import Resources, Size, parse_size_option
from sqlnorm.publishing.withdrawals import Withdrawal
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.sources.xml.tables import XML_TABLES

# An address goes into commands that readers paste, so it may hold nothing special to a shell.
_PLAIN_URL = re.compile(r"https?://[\w.:-]+(/[\w./%~+-]*)?", re.ASCII)
_DEFAULT_FORMATS = ("csv", "postgres", "mysql", "parquet")
_DEFAULT_XML_FORMATS = ("parquet",)  # Only it stores history in a tolerable size.
_TEXT_SETTINGS = ("from", "table_prefix")  # A section may have these, and the lists.
LIST_SETTINGS = ("tables", "extra_tables", "withdraw", "keep_columns", "drop_columns")


class BadSetting(UsageError):
    """A setting has a wrong value. `read_settings` adds where it was given."""

    def __init__(self, name: str, requirement: str) -> None:
        super().__init__(f"`{name}` must be {requirement}.")
        self.name, self.requirement = name, requirement


@dataclass(frozen=True)
class WikiSettings:
    """Which tables and columns of a wiki are published, and from where."""

    source: str
    table_prefix: str
    listed_tables: Sequence[str]  # Those that the settings ask for, even if they are withdrawn.
    named_tables: Sequence[str]  # Those that the settings name, and that may thus be private.
    keep_columns: Sequence[str]
    drop_columns: Sequence[str]
    withdrawals: Sequence[Withdrawal]

    @property
    def tables(self) -> list[str]:
        """The tables and XML dumps to publish."""
        return [table for table in self.listed_tables if not self.is_withdrawn(table)]

    def is_withdrawn(self, table: str) -> bool:
        """Whether the whole table is withdrawn."""
        return any(each.is_for_table(table) and not each.column for each in self.withdrawals)

    def withdrawn_from(self, table: str) -> list[str]:
        """The table's withdrawn columns, in lower case. It need not have them."""
        columns = {each.column for each in self.withdrawals if each.is_for_table(table)}
        return sorted(columns - {""})

    def kept_in(self, table: str) -> list[str]:
        """The table's columns that `keep_columns` names."""
        return _columns_of(table, self.keep_columns)

    def dropped_from(self, table: str) -> list[str]:
        """The table's dropped and withdrawn columns. DUMP.COLUMN is for all a dump's tables."""
        names = _columns_of(requested_as(table), self.drop_columns)
        names = sorted(names + [name for name in self.withdrawn_from(table) if name not in names])
        if not dump_of(table):
            return names
        description = XML_TABLES.get(table_called(table))  # A newer sqlnorm may know more tables.
        return [name for name in names if not description or description.table.find(name)]


def _columns_of(table: str, columns: Sequence[str]) -> list[str]:
    return sorted(name.partition(".")[2] for name in columns if name.startswith(f"{table}."))


@dataclass(frozen=True)
class PublishConfig:
    """All settings, validated. docs/publishing.md describes each one."""

    source: str = ""
    table_prefix: str = ""
    output: str = ""
    wikis: list[str] = field(default_factory=list)
    date: str = ""
    tables: list[str] = field(default_factory=list)
    extra_tables: list[str] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    keep_columns: list[str] = field(default_factory=list)
    drop_columns: list[str] = field(default_factory=list)
    wiki: dict[str, Any] = field(default_factory=dict)
    formats: list[str] = field(default_factory=lambda: list(_DEFAULT_FORMATS))
    xml_formats: list[str] = field(default_factory=lambda: list(_DEFAULT_XML_FORMATS))
    compress: str = XZ.name
    level: int | None = None
    part_size: Size = 5_000_000_000
    max_diff_size: Size = "50G"  # English Wikipedia's current text fits, and its history does not.
    keep: int | None = None
    base_url: str = ""
    title: str = "Normalized wiki tables"
    publisher: str = ""
    license: str = ""
    jobs: int | None = None
    scheduler: str = ""
    stall_seconds: int | float = 3600
    memory: Size | None = None
    temp_dir: str = ""
    threads: int | None = None
    # Not settings: the lists in the TOML file, even if arguments override them.
    file_tables: list[str] = field(default_factory=list)
    file_extra_tables: list[str] = field(default_factory=list)
    # Nor is this: the withdrawals in force, which the site remembers.
    withdrawals: Sequence[Withdrawal] = ()

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.name != "withdrawals":
                _require_type(setting.name, getattr(self, setting.name), setting.type)
        if not self.output:
            raise UsageError("name the site's folder with -o, or with `output` in the TOML file.")
        for name in ("keep", "jobs", "stall_seconds"):
            number = getattr(self, name)
            if number is not None and number <= 0:
                raise BadSetting(name, "more than 0")
        for name in ("base_url", "license"):
            url = getattr(self, name)
            if url and not _PLAIN_URL.fullmatch(url):
                raise BadSetting(name, "a plain address, like https://example.org/a")
        for name in ("formats", "xml_formats"):
            if not getattr(self, name):
                raise UsageError(f"`{name}` names no format.")
            validate_level(self.level, file_types(getattr(self, name), self.compress))
        _ = self.part_bytes, self.max_diff_bytes  # Each raises UsageError for a bad size.
        self._validate_sections()
        self._validate_sources_and_names()
        self.requested_withdrawals()

    def _validate_sections(self) -> None:
        for wiki, section in self.wiki.items():
            _require_type(f"wiki.{wiki}", section, dict)
            for name, value in section.items():
                if name not in (*_TEXT_SETTINGS, *LIST_SETTINGS):
                    allowed = ", ".join((*_TEXT_SETTINGS, *LIST_SETTINGS))
                    raise UsageError(f"[wiki.{wiki}] takes {allowed}; not {name}.")
                wanted = str if name in _TEXT_SETTINGS else list[str]
                _require_type(f"wiki.{wiki}.{name}", value, wanted)
            if section.get("tables") == []:  # It would mean all public tables.
                raise UsageError(f"`tables` in [wiki.{wiki}] is empty. Name some, or leave it out.")

    def _validate_sources_and_names(self) -> None:
        names = [require_name(wiki, WIKI) for wiki in (*self.wikis, *self.wiki)]
        general = self.for_wiki(None)
        wikis = [self.for_wiki(name) for name in names] or [general]
        if not all(wiki.source for wiki in wikis):
            raise UsageError("say what to publish with --from, or with `from` in the TOML file.")
        tables = {
            require_name(table, TABLE_OR_DUMP) for wiki in wikis for table in wiki.listed_tables
        }
        tables.update(general.listed_tables)
        for wiki in wikis:
            for column in (*wiki.keep_columns, *wiki.drop_columns):
                table, _, name = column.partition(".")
                if table not in tables or not name:
                    raise UsageError(f"{column!r} is not TABLE.COLUMN of a published table.")
        for name, section in self.wiki.items():
            for column in section.get("drop_columns", []):
                if column.partition(".")[0] not in self.for_wiki(name).listed_tables:
                    raise UsageError(
                        f"[wiki.{name}] drops {column!r}, but {name} does not publish that table."
                    )

    def requested_withdrawals(self) -> list[Withdrawal]:
        """What `withdraw` names, in the general settings and in the sections."""
        names = list(self.withdraw)
        for wiki, section in self.wiki.items():
            names += [f"{wiki}:{name}" for name in section.get("withdraw", [])]
        return list(dict.fromkeys(map(Withdrawal.parse, names)))

    @property
    def part_bytes(self) -> int:
        """`part_size` as a number."""
        return parse_size_option("--part-size", self.part_size)

    @property
    def max_diff_bytes(self) -> int:
        """`max_diff_size` as a number."""
        return parse_size_option("`max_diff_size`", self.max_diff_size)

    @property
    def resources(self) -> Resources:
        """What each job may use."""
        return Resources(self.memory, self.temp_dir or None, self.threads)

    def file_types_of(self, table: str) -> list[FileType]:
        """The file types in which a table is written."""
        return file_types(self.xml_formats if dump_of(table) else self.formats, self.compress)

    def for_wiki(self, wiki: str | None) -> WikiSettings:
        """The general settings combined with a wiki's section. For None, only the general ones."""
        section = self.wiki.get(wiki, {}) if wiki else {}
        chosen = section.get("tables", self.tables)
        named = [*chosen, *self.extra_tables, *section.get("extra_tables", [])]
        public = () if chosen else PUBLIC_TABLES
        return WikiSettings(
            source=section.get("from", self.source),
            table_prefix=section.get("table_prefix", self.table_prefix),
            listed_tables=sorted({*public, *named}),
            named_tables=named,
            keep_columns=[*self.keep_columns, *section.get("keep_columns", [])],
            drop_columns=[*self.drop_columns, *section.get("drop_columns", [])],
            withdrawals=[each for each in self.withdrawals if each.is_for_wiki(wiki)],
        )

    def tables_in_file(self, wiki: str) -> list[str]:
        """The tables that the TOML file names for a wiki. They may stay on the site."""
        section = self.wiki.get(wiki, {})
        return [*section.get("tables", self.file_tables), *self.file_extra_tables]

    def covers(self, wiki: str) -> bool:
        """Whether the `wikis` setting lets this wiki be changed."""
        return not self.wikis or wiki in self.wikis


def _require_type(name: str, value: object, annotation: Any) -> None:
    """Raise UsageError unless a setting's value has the type in its annotation."""
    if get_origin(annotation) is list:
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise BadSetting(name, 'a list of strings, like ["a", "b"]')
    elif dict in (annotation, get_origin(annotation)):
        if not isinstance(value, dict):
            raise BadSetting(name, "a [section], like [wiki.enwiki]. To choose wikis, use `wikis`")
    elif annotation is str:
        if not isinstance(value, str):
            raise BadSetting(name, "a string, in quotes")
    elif type(value) not in get_args(annotation):  # isinstance would take a bool for an int.
        raise BadSetting(name, "a number")
