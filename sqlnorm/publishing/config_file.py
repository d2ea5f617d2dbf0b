"""Reads the settings of `publish` from a TOML file and from arguments, which override the file."""

import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from sqlnorm.errors import UsageError
from sqlnorm.messages import did_you_mean
from sqlnorm.mirror.names import require_date
from sqlnorm.options import Location, as_tuple
from sqlnorm.publishing.config import LIST_SETTINGS, BadSetting, PublishConfig

# The options of those settings that can be given a bad value on the command line.
_OPTIONS = {"keep": "--keep", "jobs": "--jobs", "base_url": "--base-url"}


def read_settings(config: Location | None, arguments: dict[str, Any]) -> PublishConfig:
    """The settings in a TOML file, if there is one, overridden by the arguments that are set."""
    in_file = _read_toml(Path(config)) if config else {}
    given: dict[str, Any] = {
        name: _as_in_toml(name, value)
        for name, value in arguments.items()
        if value is not None and value != ()
    }
    settings = in_file | given
    if isinstance(in_file.get("withdraw"), list) and isinstance(given.get("withdraw"), list):
        settings["withdraw"] = in_file["withdraw"] + given["withdraw"]
    if (date := settings.get("date")) and isinstance(date, str):
        settings["date"] = require_date(date)
    if "formats" in settings:
        settings.setdefault("xml_formats", settings["formats"])
    file_lists = {
        "file_tables": in_file.get("tables", []),
        "file_extra_tables": in_file.get("extra_tables", []),
    }
    known = {setting.name for setting in fields(PublishConfig)} - {*file_lists, "withdrawals"}
    if unknown := sorted(settings.keys() - known):
        hint = did_you_mean(unknown[0], {"from", *known} - {"source"})
        raise UsageError(f"{config} has an unknown setting, `{unknown[0]}`.{hint}")
    try:
        return PublishConfig(**settings, **file_lists)
    except BadSetting as bad:
        if bad.name.partition(".")[0] in given:
            setting = _OPTIONS.get(bad.name, f"`{bad.name}`")
        else:
            setting = f"`{bad.name.removeprefix('file_')}` in {config}"
        raise UsageError(f"{setting} must be {bad.requirement}.") from None


def _as_in_toml(name: str, value: object) -> object:
    """An argument's value in the type that the TOML file would give."""
    is_list = name in ("wikis", "formats", "xml_formats", *LIST_SETTINGS)
    if is_list and isinstance(value, str | tuple):
        return list(as_tuple(value))
    return str(value) if isinstance(value, Path) else value


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))  # Notepad may add a byte order mark.
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"cannot read {path}: it is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"cannot read {path} as TOML: {error}. Text needs straight quotes, single ones if it "
            "has a backslash, and spaces must be ordinary ones."
        ) from None
    for name in ("tables", "wikis"):
        if settings.get(name) == []:  # It would mean all of them, which is surely not intended.
            raise UsageError(f"`{name}` in {path} is empty. Name some, or leave the line out.")
    _resolve_paths(settings, path.parent)
    if isinstance(sections := settings.get("wiki"), dict):
        for section in sections.values():
            if isinstance(section, dict):
                _resolve_paths(section, path.parent)
    if "from" in settings:
        settings["source"] = settings.pop("from")
    return settings


def _resolve_paths(section: dict[str, Any], folder: Path) -> None:
    """Make relative paths start at the file's folder, since cron's working folder is arbitrary."""
    for name in ("from", "output", "temp_dir"):
        location = section.get(name)
        if isinstance(location, str) and location and "://" not in location:
            section[name] = str(folder / Path(location).expanduser())
