"""A dump's views, triggers and routines. They are left out, but running one may change rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqlnorm.sources.sql.declared_tables import DeclaredTable, DeclaredTables
from sqlnorm.sources.sql.stream import QUOTED
from sqlnorm.sources.sql.variables import SessionSettings

_FLAGS = re.IGNORECASE | re.DOTALL
_ACCOUNT_PART = rb"(?:`[^`]*`|'[^']*'|\"[^\"]*\"|[^\s@`'\"])++"
_NAME = rb"(?:`[^`]*`|\"[^\"]*\"|\s*\.\s*|[^\s(`\"])+"
_KINDS = rb"VIEW|TRIGGER|PROCEDURE|FUNCTION|EVENT|SEQUENCE|PACKAGE|LIBRARY|MASKING\s+POLICY"
CREATE_PROGRAM = re.compile(
    rb"CREATE\s+(?:OR\s+REPLACE\s+)?(?:ALGORITHM\s*=\s*\w+\s+)?"
    rb"(?:DEFINER\s*=\s*%(part)b(?:\s*@\s*%(part)b|\s*\(\s*\))?\s*)?(?:SQL\s+SECURITY\s+\w+\s+)?"
    rb"(?:AGGREGATE\s+|JSON\s+(?:RELATIONAL\s+)?DUALITY\s+)?(?P<kind>%(kinds)b)\b\s*"
    rb"(?:IF\s+NOT\s+EXISTS\s+)?(?P<name>%(name)b)"
    rb"(?:\s*(?P<time>BEFORE|AFTER)\s+(?P<events>\w+(?:\s+OR\s+\w+)*)\s+ON\s*(?P<table>%(name)b))?"
    % {b"part": _ACCOUNT_PART, b"kinds": _KINDS, b"name": _NAME},
    _FLAGS,
)
DROP_PROGRAM = re.compile(
    rb"DROP\s+(?P<kind>%b)\b\s*(?:IF\s+EXISTS\s*)?(?P<name>%b)" % (_KINDS, _NAME), _FLAGS
)

_MODIFIERS = ("low_priority", "high_priority", "delayed", "ignore", "into")
_ENDS_TABLE_LIST = ("set", "where", ";")


@dataclass
class _Effects:
    """What a body of SQL may do, whichever way its conditions go. Names are in lower case."""

    filled: set[str] = field(default_factory=set)  # The tables that it inserts into.
    # The names in the table lists of its UPDATE, DELETE and REPLACE, with aliases and the like.
    altered: set[str] = field(default_factory=set)
    deletes: bool = False
    assigned: set[str] = field(default_factory=set)  # Columns and variables.
    sets_new_row: bool = False
    is_foreign_code: bool = False
    procedures: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)  # Any name before a bracket.


@dataclass(eq=False)
class Program:
    """A view, a trigger, a routine or the like."""

    kind: str
    name: str
    body: bytes
    settings: SessionSettings
    table: DeclaredTable | None = None  # Of a trigger, like the next two.
    events: list[str] = field(default_factory=list)
    is_before: bool = False

    @cached_property
    def effects(self) -> _Effects:
        """What running it may do."""
        return _effects_of(_words(self.body, self.settings))


def _words(sql: bytes, settings: SessionSettings) -> list[str]:
    """The words, signs and quoted texts of some SQL, in lower case."""
    pattern = rf"{QUOTED[settings.escapes].pattern.decode()}|[\w$]+|:=|\S"
    return re.findall(pattern, settings.decode(sql).lower(), re.DOTALL)


def _unquoted(word: str) -> str:
    return word.strip('`"')


def _effects_of(words: list[str]) -> _Effects:
    effects = _Effects()
    words = ["", *words, ";", ";", ";", ";"]  # So that every word has neighbours.
    is_in_table_list = False
    for place in range(1, len(words) - 4):
        before, word, after = words[place - 1 : place + 2]
        if word in _ENDS_TABLE_LIST:
            is_in_table_list = False
        elif is_in_table_list:
            effects.altered.add(_unquoted(word))
        if word in ("insert", "replace") and after != "(":
            table = _name_at(words, place + 1)
            effects.filled.add(table)
            if word == "replace":
                effects.altered.add(table)
                effects.deletes = True
        elif word == "delete" or (word == "update" and before not in ("key", "for")):
            is_in_table_list = True
            if word == "delete":
                effects.deletes = True
        elif word == "call":
            effects.procedures.add(_name_at(words, place + 1))
        elif (word, after) == ("language", "javascript"):
            effects.is_foreign_code = True
        elif after == "(":
            effects.functions.add(_unquoted(word))
        if before in ("set", ",", "update", ":") and (assigned := _assigned_at(words, place)):
            effects.assigned.add(assigned)
            if _unquoted(word) == "new":
                effects.sets_new_row = True
    return effects


def _name_at(words: list[str], place: int) -> str:
    """The name of a table or routine that starts here, without any modifiers or database."""
    while words[place] in _MODIFIERS:
        place += 1
    return _unquoted(words[place + 2] if words[place + 1] == "." else words[place])


def _assigned_at(words: list[str], place: int) -> str | None:
    """The column in `column =` or `table.column =`, if that starts here."""
    if words[place + 1] == ".":
        place += 2
    return _unquoted(words[place]) if words[place + 1] in ("=", ":=") else None


class UnknownEffects(Exception):
    """A program runs or fills something that the dump does not show."""


class Programs:
    """The programs that a dump has created so far."""

    def __init__(self, tables: DeclaredTables) -> None:
        self._tables = tables
        self._existing: dict[tuple[str, str], dict[str | None, Program]] = {}
        self._triggers: dict[DeclaredTable, list[Program]] = {}

    def add(self, database: str | None, program: Program) -> None:
        """Record a program, in place of any earlier one of its name."""
        self.drop(database, program.kind, program.name)
        self._existing.setdefault((program.kind, program.name.lower()), {})[database] = program
        if program.table:
            self._triggers.setdefault(program.table, []).append(program)

    def drop(self, database: str | None, kind: str, name: str) -> None:
        """Forget a program, if there is one of this name."""
        program = self._existing.get((kind, name.lower()), {}).pop(database, None)
        if program and program.table:
            self._triggers[program.table].remove(program)

    def fired_by_insert(self, table: DeclaredTable) -> list[Program]:
        """The triggers that an INSERT into a table fires."""
        return [each for each in self._triggers.get(table, []) if "insert" in each.events]

    def functions_in(self, sql: bytes, settings: SessionSettings) -> Iterator[Program]:
        """The dump's own functions that a statement calls."""
        for name in sorted(_effects_of(_words(sql, settings)).functions):
            yield from self._named("function", name)

    def changed_by(self, start: Program) -> list[DeclaredTable]:
        """The tables whose rows a program may change, itself or through other programs."""
        changed = []
        # A procedure can set a column of the new row through an OUT parameter.
        may_set_row = start.effects.sets_new_row or start.effects.procedures
        if start.table and start.is_before and may_set_row:
            changed.append(start.table)
        programs = [start]
        for program in programs:  # The list grows.
            if program.effects.is_foreign_code:
                raise UnknownEffects
            written = list(self._written_by(program.effects))
            changed += written
            reached = list(self._called_by(program.effects))
            for table in written:
                reached += self._triggers.get(table, [])
            programs += [each for each in dict.fromkeys(reached) if each not in programs]
        return list(dict.fromkeys(changed))

    def _named(self, kind: str, name: str) -> list[Program]:
        return list(self._existing.get((kind, name), {}).values())

    def _called_by(self, effects: _Effects) -> Iterator[Program]:
        for name in effects.procedures:
            if not (procedures := self._named("procedure", name)):
                raise UnknownEffects
            yield from procedures
        for name in effects.functions:
            yield from self._named("function", name)

    def _written_by(self, effects: _Effects) -> Iterator[DeclaredTable]:
        if not all(map(self._tables.called, effects.filled)):
            raise UnknownEffects
        if any(self._named("view", name) for name in effects.altered):
            raise UnknownEffects
        for name in sorted(effects.filled | effects.altered):
            yield from self._tables.called(name)
        if effects.altered:
            yield from (table for table in self._tables if _may_cascade_to(table, effects))


def _may_cascade_to(table: DeclaredTable, effects: _Effects) -> bool:
    """Whether a foreign key of a table refers to rows that are deleted, or given another key."""
    for key in table.state.definition.foreign_keys if table.state else ():
        is_key_set = any(column.lower() in effects.assigned for column in key.parent_columns)
        if key.parent_table.lower() in effects.altered and (effects.deletes or is_key_set):
            return True
    return False
