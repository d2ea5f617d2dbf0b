"""Reads a MySQL table's structure from SHOW CREATE TABLE, and builds its elements on another.

Only that statement is complete in both MySQL and MariaDB, and gives SQL that the server accepts.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sqlnorm.databases.structure import Element, ElementKind
from sqlnorm.dialects.mysql import quote_name
from sqlnorm.dialects.mysql_ddl import MysqlDdl
from sqlnorm.dialects.mysql_equivalents import Flavor

_NAME = r"`(?:[^`]|``)*`"
_TEXT = r"'(?:[^'\\]|\\.|'')*'"
_OPAQUE = re.compile(rf"{_NAME}|{_TEXT}|/\*.*?\*/|[()]", re.DOTALL)
_ATTRIBUTE = re.compile(
    r" (NOT NULL|DEFAULT NULL|NULL|DEFAULT|ON UPDATE|AUTO_INCREMENT|COMMENT|CHECK|INVISIBLE"
    r"|SRID|/\*!\d+ (?:INVISIBLE|SRID \d+) \*/)(?= |$)"
)
_ATTRIBUTE_KINDS = {
    "NOT NULL": ElementKind.NOT_NULL,
    "DEFAULT": ElementKind.DEFAULT,
    "AUTO_INCREMENT": ElementKind.COUNTER,
    "COMMENT": ElementKind.COLUMN_COMMENT,
    "CHECK": ElementKind.COLUMN_CHECK,
}
_OF_COLUMN = (ElementKind.COLUMN, *_ATTRIBUTE_KINDS.values(), ElementKind.COLUMN_SETTING)
_OPTION = re.compile(r"(?:DEFAULT )?(\S+?)=\S+|TABLESPACE \S+|/\*.*?\*/", re.DOTALL)
_PARTITIONING = re.compile(r"\s(?:/\*!\d+ )?PARTITION BY ")
# These follow from the rows, the engine or the columns' types.
_IMPLIED_OPTIONS = ("AUTO_INCREMENT", "PAGE_CHECKSUM", "TRANSACTIONAL", "CHARSET", "COLLATE")


def _masked(sql: str) -> str:
    """The SQL with underscores in place of what is in quotes or brackets."""
    pieces = []
    position = 0
    level = 0  # Of brackets.
    for found in _OPAQUE.finditer(sql):
        between, token = sql[position : found.start()], found[0]
        pieces.append(between if level == 0 else "_" * len(between))
        if token == ")":
            level -= 1
        is_shown = level == 0 and token[0] in "()/"
        pieces.append(token if is_shown else "_" * len(token))
        if token == "(":
            level += 1
        position = found.end()
    return "".join(pieces) + sql[position:]


def _names_in(sql: str) -> list[str]:
    """The names in backticks, without their quoting."""
    tokens = re.findall(f"{_NAME}|{_TEXT}", sql, re.DOTALL)
    return [token[1:-1].replace("``", "`") for token in tokens if token.startswith("`")]


def parse_structure(create_table: str) -> list[Element]:
    """The structure that SHOW CREATE TABLE describes."""
    outline = _masked(create_table)
    start, end = outline.index("("), outline.index(")")
    body = create_table[start + 1 : end]
    cuts = [-1, *(found.start() for found in re.finditer(",", _masked(body))), len(body)]
    elements: list[Element] = []
    for after, before in pairwise(cuts):
        line = body[after + 1 : before].strip()
        if line.startswith("`"):
            elements += _of_column(line)
        else:
            elements.append(_of_table(line))
    return elements + list(_options(create_table[end + 1 :]))


def _of_column(line: str) -> Iterator[Element]:
    """The type and the attributes in a column's definition."""
    name = _names_in(line)[0]
    line = line[len(quote_name(name)) :]
    attributes = list(_ATTRIBUTE.finditer(_masked(line)))
    cuts = [*(found.start() for found in attributes), len(line)]
    yield Element(ElementKind.COLUMN, name, line[: cuts[0]].strip(), (name,))
    for found, (start, end) in zip(attributes, pairwise(cuts), strict=True):
        if found[1] not in ("NULL", "DEFAULT NULL"):
            kind = _ATTRIBUTE_KINDS.get(found[1], ElementKind.COLUMN_SETTING)
            yield Element(kind, name, line[start:end].strip(), (name,))


def _of_table(line: str) -> Element:
    """An index or a constraint."""
    names = _names_in(line)
    if line.startswith("PRIMARY KEY"):
        return Element(ElementKind.PRIMARY_KEY, "", line, tuple(names))
    if not line.startswith("CONSTRAINT"):
        return Element(ElementKind.INDEX, names[0], line, tuple(names[1:]))
    definition = line.removeprefix(f"CONSTRAINT {quote_name(names[0])} ")
    if not definition.startswith("FOREIGN KEY"):
        return Element(ElementKind.CHECK, names[0], definition, tuple(names[1:]))
    own_columns = definition[: _masked(definition).index(")")]
    return Element(ElementKind.FOREIGN_KEY, names[0], definition, tuple(_names_in(own_columns)))


def _options(sql: str) -> Iterator[Element]:
    """The table options and the partitioning, which follow the columns."""
    if partitioning := _PARTITIONING.search(_masked(sql)):
        yield Element(ElementKind.PARTITIONING, "", sql[partitioning.start() :].strip())
        sql = sql[: partitioning.start()]
    for found in _OPTION.finditer(_masked(sql)):
        option = sql[found.start() : found.end()]
        if found[1] == "ENGINE":
            yield Element(ElementKind.ENGINE, "", option.removeprefix("ENGINE="))
        elif found[1] == "COMMENT":
            yield Element(ElementKind.TABLE_COMMENT, "", option)
        elif found[1] not in _IMPLIED_OPTIONS:
            yield Element(ElementKind.TABLE_SETTING, option.partition("=")[0], option)


def alter_table(
    ddl: MysqlDdl, staging: str, elements: Sequence[Element], displaced: Sequence[Element]
) -> list[str]:
    """The statements that drop the `displaced` indexes from a staging table and add `elements`."""
    table = ddl.table
    counters = [column.name for column in table.columns if column.auto_increment]
    statements = []
    attributes: dict[str, list[Element]] = {}
    clauses = []
    for index in displaced:
        if index.kind is ElementKind.PRIMARY_KEY or any(
            name in counters for name in index.columns[:1]
        ):
            clauses.append(_drop_index(index))  # A counter may not be left without an index.
        else:
            # In one statement, MariaDB would keep an index that differs only in IGNORED.
            statements.append(f"ALTER TABLE {staging} {_drop_index(index)}")
    partitioning = ""
    for element in elements:
        if element.kind in _OF_COLUMN:
            attributes.setdefault(element.name, []).append(element)
        elif element.kind is ElementKind.PARTITIONING:
            partitioning = element.definition
        elif element.kind is ElementKind.ENGINE:
            clauses.append(f"ENGINE={quote_name(element.definition)}")
        elif element.kind in (ElementKind.TABLE_COMMENT, ElementKind.TABLE_SETTING):
            clauses.append(element.definition)
        elif element.kind in (ElementKind.CHECK, ElementKind.FOREIGN_KEY):
            clauses.append(add_constraint(_referring_to(staging, table.name, element)))
        else:
            clauses.append(f"ADD {element.definition}")
    modified = [_modify(ddl, name, each) for name, each in attributes.items()]
    statements.append(f"ALTER TABLE {staging} {', '.join(modified + clauses)} {partitioning}")
    return statements


def _drop_index(index: Element) -> str:
    if index.kind is ElementKind.PRIMARY_KEY:
        return "DROP PRIMARY KEY"
    return f"DROP INDEX {quote_name(index.name)}"


def add_constraint(element: Element) -> str:
    """The clause of ALTER TABLE that adds a CHECK or a foreign key."""
    return f"ADD CONSTRAINT {quote_name(element.name)} {element.definition}"


def _referring_to(staging: str, table: str, element: Element) -> Element:
    """A foreign key from the table to itself has to refer to the new table."""
    if element.kind is not ElementKind.FOREIGN_KEY:
        return element
    old, new = f") REFERENCES {quote_name(table)} (", f") REFERENCES {staging} ("
    return replace(element, definition=element.definition.replace(old, new, 1))


def _modify(ddl: MysqlDdl, name: str, theirs: Sequence[Element]) -> str:
    """MODIFY restates a column, so it is the dump's definition with the user's elements."""
    overridden = {element.kind for element in theirs} - {ElementKind.COLUMN_SETTING}
    ours = [element for element in _of_column(ddl.column(name)) if element.kind not in overridden]
    if Flavor.MySQL in ddl.speller.flavors:  # There the check has become the table's, and stays.
        ours = [element for element in ours if element.kind is not ElementKind.COLUMN_CHECK]
    elements = sorted(
        [*ours, *theirs], key=lambda element: element.kind is ElementKind.COLUMN_CHECK
    )
    words = [element.definition for element in elements if element.kind is ElementKind.COLUMN]
    if any(element.kind is ElementKind.NOT_NULL for element in elements):
        words.append("NOT NULL")
    elif " GENERATED ALWAYS " not in _masked(words[0]):  # MariaDB takes no NULL there.
        words.append("NULL")
    words += [
        each.definition
        for each in elements
        if each.kind not in (ElementKind.COLUMN, ElementKind.NOT_NULL)
    ]
    return f"MODIFY {quote_name(ddl.table[name].name)} {' '.join(words)}"
