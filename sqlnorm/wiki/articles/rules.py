"""The rules for templates and sections. They are data, which docs/extracting.md describes."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from enum import Enum, auto
from fnmatch import translate
from importlib.resources import files
from pathlib import Path
from typing import Literal

import msgspec

from sqlnorm.errors import UsageError
from sqlnorm.messages import name_of, printable


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a template becomes."""

    text: str | tuple[str, ...] = "{*}"  # In a list, the first with all its arguments wins.
    join: str = ", "  # What stands between the arguments in {*}.
    skip: tuple[str, ...] = ()  # Arguments that {*} leaves out, since they are settings.
    space: str | None = None  # At the end of an argument, it stands for a space.
    # It gives the value of {*}.
    function: Literal["convert", "date", "coordinates", "value", "chemical"] | None = None
    block: Literal["quote", "paragraph", "list"] | None = None


class _RulesFile(msgspec.Struct, forbid_unknown_fields=True):
    templates: dict[str, str | tuple[str, ...] | Rule] = {}
    dropped: list[str] = []
    infoboxes: list[str] = []
    sections_of_links: list[str] = []
    months: list[str] = []
    units: dict[str, str] = {}
    ranges: dict[str, str] = {}


class Treatment(Enum):
    """What becomes of a template that gives no text."""

    DROP = auto()
    INFOBOX = auto()


def template_key(name: str) -> str:
    """The form of a template's name that rules are looked up by."""
    return " ".join(name.replace("_", " ").split()).casefold()


class Rules:
    """The built-in English rules, followed by those in a user's files. A later rule wins."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self.digest = ""  # It changes when any rule does.
        self.sections_of_links: set[str] = set()
        self.months: list[str] = []
        self.units: dict[str, str] = {}
        self.ranges: dict[str, str] = {}
        self._by_name: dict[str, Rule | Treatment] = {}
        self._by_group: dict[str, Rule | Treatment] = {}  # Those for names with a *.
        self._groups: list[str] = []  # A regular expression for each, the latest first.
        english = files(__package__) / "data" / "rules.toml"
        self._add(msgspec.convert(tomllib.loads(english.read_text("utf-8")), _RulesFile))
        for path in paths:
            self._add(_read(path))
        self._any_pattern = re.compile("|".join(self._groups))

    def _add(self, rules: _RulesFile) -> None:
        self.digest = hashlib.sha256(self.digest.encode() + msgspec.json.encode(rules)).hexdigest()
        self.sections_of_links.update(heading.casefold() for heading in rules.sections_of_links)
        self.months = rules.months or self.months
        self.units |= rules.units
        self.ranges |= rules.ranges
        named: dict[str, Rule | Treatment] = dict.fromkeys(rules.dropped, Treatment.DROP)
        named |= dict.fromkeys(rules.infoboxes, Treatment.INFOBOX)
        for names, written in rules.templates.items():
            whole = written if isinstance(written, Rule) else Rule(written)
            named |= dict.fromkeys(names.split("|"), whole)
        for name, rule in named.items():
            if "*" in name:
                group = f"rule{len(self._groups)}"
                self._groups.insert(0, f"(?P<{group}>{translate(template_key(name))})")
                self._by_group[group] = rule
            else:
                self._by_name[template_key(name)] = rule

    def rule_for(self, key: str) -> Rule | Treatment | None:
        """The rule for a `template_key`. An exact name wins over a pattern with a *."""
        if key in self._by_name:
            return self._by_name[key]
        found = self._any_pattern.match(key)
        return self._by_group[found.lastgroup] if found and found.lastgroup else None


def _read(path: Path) -> _RulesFile:
    try:
        rules = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _RulesFile)
    except OSError as error:
        raise UsageError(f"cannot read {name_of(path)}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{name_of(path)} is not in UTF-8. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UsageError(f"{name_of(path)} has a mistake: {printable(str(error))}.") from None
    if len(rules.months) not in (0, 12):
        raise UsageError(f"{name_of(path)} has {len(rules.months)} months, and needs 12.")
    return rules
