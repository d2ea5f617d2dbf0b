"""What to publish, from a TOML file and from arguments, which win."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_origin

from sqlnorm.errors import UsageError
from sqlnorm.formats import FileType, file_types, validate_level
from sqlnorm.mirror.names import TABLE, WIKI, require_date, require_name
from sqlnorm.options import Location, parse_size_option
from sqlnorm.schema.public_tables import PUBLIC_TABLES

# It goes into commands that readers paste into a shell, so it holds nothing that one would act on.
_PLAIN_URL = re.compile(r"https?://[\w.:-]+(/[\w./%~+-]*)?", re.ASCII)
_LISTS = ("tables", "extra_tables", "remove_tables", "keep_columns", "drop_columns")


@dataclass(frozen=True)
class Choice:
    """Which tables and columns of a wiki are published, and from where."""

    source: str
    tables: Sequence[str]
    named: Sequence[str]  # Those of them that the publisher named, and so vouches for.
    keep_columns: Sequence[str]
    drop_columns: Sequence[str]
    remove_tables: Sequence[str]

    def kept_in(self, table: str) -> list[str]:
        """The table's columns that `keep_columns` names."""
        return _columns_of(table, self.keep_columns)

    def dropped_from(self, table: str) -> list[str]:
        """The table's columns that `drop_columns` names."""
        return _columns_of(table, self.drop_columns)


def _columns_of(table: str, columns: Sequence[str]) -> list[str]:
    return sorted(name.partition(".")[2] for name in columns if name.startswith(f"{table}."))


@dataclass(frozen=True)
class PublishConfig:
    """docs/publishing.md describes each."""

    source: str = ""
    output: str = ""
    wikis: list[str] = field(default_factory=list)
    date: str = ""
    tables: list[str] = field(default_factory=list)
    extra_tables: list[str] = field(default_factory=list)
    remove_tables: list[str] = field(default_factory=list)
    keep_columns: list[str] = field(default_factory=list)
    drop_columns: list[str] = field(default_factory=list)
    wiki: dict[str, Any] = field(default_factory=dict)
    formats: list[str] = field(default_factory=lambda: ["csv", "postgres", "mysql", "parquet"])
    compress: str = "xz"
    level: int | None = None
    part_size: int | str = 5_000_000_000
    keep: int | None = None
    base_url: str = ""
    title: str = "Normalized wiki tables"
    publisher: str = ""
    license: str = ""
    jobs: int | None = None
    scheduler: str = ""
    stall_seconds: int | float = 3600
    memory: int | str | None = None
    temp_dir: str = ""
    threads: int | None = None

    def __post_init__(self) -> None:
        for setting in fields(self):
            _require_type(setting.name, getattr(self, setting.name), setting.type)
        if not self.output:
            raise UsageError("name the site's folder with -o, or with `output` in the TOML file.")
        if self.date:
            require_date(self.date)
        for name in ("keep", "jobs", "stall_seconds"):
            if getattr(self, name) is not None and getattr(self, name) <= 0:
                raise UsageError(f"`{name}` must be more than 0.")
        for name in ("base_url", "license"):
            if getattr(self, name) and not _PLAIN_URL.fullmatch(getattr(self, name)):
                raise UsageError(f"`{name}` must be a plain address, like https://example.org/a.")
        if not self.formats:
            raise UsageError("`formats` names no format.")
        validate_level(self.level, self.targets)
        parse_size_option("--part-size", self.part_size)
        self._require_sound_choices()

    def _require_sound_choices(self) -> None:
        for wiki, section in self.wiki.items():
            _require_type(f"wiki.{wiki}", section, dict)
            for name, value in section.items():
                if name not in ("from", *_LISTS):
                    raise UsageError(f"[wiki.{wiki}] takes from, {', '.join(_LISTS)}; not {name}.")
                _require_type(name, value, str if name == "from" else list[str])
            if section.get("tables") == []:  # It would mean all public tables.
                raise UsageError(f"`tables` in [wiki.{wiki}] is empty. Name some, or leave it out.")
        wikis = [require_name(wiki, WIKI) for wiki in (*self.wikis, *self.wiki)]
        choices = [self.choice_for(wiki) for wiki in wikis or [""]]
        if not all(choice.source for choice in choices):
            raise UsageError("say what to publish with --from, or with `from` in the TOML file.")
        tables = {require_name(table, TABLE) for choice in choices for table in choice.tables}
        tables |= set(self.choice_for("").tables)
        for choice in choices:
            for column in (*choice.keep_columns, *choice.drop_columns):
                table, _, name = column.partition(".")
                if table not in tables or not name:
                    raise UsageError(f"{column!r} is not TABLE.COLUMN of a published table.")
        for wiki, section in self.wiki.items():
            for column in section.get("drop_columns", []):
                if column.partition(".")[0] not in self.choice_for(wiki).tables:
                    raise UsageError(
                        f"[wiki.{wiki}] drops {column!r}, but {wiki} does not publish that table."
                    )
        for wiki in ("", *self.wiki):
            choice = self.choice_for(wiki)
            for table in choice.remove_tables:
                if require_name(table, TABLE) in choice.tables:
                    raise UsageError(
                        f"cannot remove {table!r} while it is among the tables to publish. "
                        "Set `tables` and `extra_tables` so that they leave it out."
                    )

    @property
    def targets(self) -> list[FileType]:
        return file_types(self.formats, self.compress)

    def choice_for(self, wiki: str) -> Choice:
        own = self.wiki.get(wiki, {})
        listed = own.get("tables", self.tables)
        named = [*listed, *self.extra_tables, *own.get("extra_tables", [])]
        public = () if listed else PUBLIC_TABLES
        return Choice(
            own.get("from", self.source),
            sorted({*public, *named}),
            named,
            [*self.keep_columns, *own.get("keep_columns", [])],
            [*self.drop_columns, *own.get("drop_columns", [])],
            [*self.remove_tables, *own.get("remove_tables", [])],
        )

    def covers(self, wiki: str) -> bool:
        """Whether `wikis` lets this wiki be changed."""
        return not self.wikis or wiki in self.wikis


def _require_type(name: str, value: object, wanted: Any) -> None:
    if get_origin(wanted) is list:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return
        raise UsageError(f'`{name}` takes a list of texts, like ["a", "b"].')
    kinds = (dict,) if get_origin(wanted) is dict else get_args(wanted) or (wanted,)
    if type(value) not in kinds:
        words = {str: "text in quotes", dict: "a [section]"}.get(kinds[0], "a number")
        raise UsageError(f"`{name}` takes {words}.")


def read_settings(config: Location | None, given: dict[str, Any]) -> PublishConfig:
    found = _read_toml(Path(config)) if config else {}
    for name, value in given.items():
        if value is not None and value != ():
            found[name] = _as_in_toml(name, value)
    if unknown := sorted(set(found) - {setting.name for setting in fields(PublishConfig)}):
        raise UsageError(f"there is no setting `{unknown[0]}`.")
    return PublishConfig(**found)


def _as_in_toml(name: str, value: object) -> object:
    if name in ("wikis", "formats", *_LISTS) and isinstance(value, str | tuple):
        return [value] if isinstance(value, str) else list(value)
    return str(value) if isinstance(value, Path) else value


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        found = tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    for name in ("tables", "wikis"):
        if found.get(name) == []:  # Leaving it out means all, which this surely does not.
            raise UsageError(f"`{name}` in {path} is empty. Name some, or leave the line out.")
    wikis = found.get("wiki")
    for section in (found, *(wikis.values() if isinstance(wikis, dict) else ())):
        for name in ("from", "output", "temp_dir"):
            # Cron's working folder is nobody's choice, so paths start at the file.
            place = section.get(name) if isinstance(section, dict) else None
            if isinstance(place, str) and place and "://" not in place:
                section[name] = str(path.parent / Path(place).expanduser())
    if "from" in found:
        found["source"] = found.pop("from")
    return found
