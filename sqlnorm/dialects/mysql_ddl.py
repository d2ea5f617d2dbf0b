"""CREATE TABLE and the indexes for MySQL or MariaDB, with each rule that they can take."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from sqlnorm.dialects import left_out, mysql
from sqlnorm.dialects.expressions.mysql import MysqlExpression, for_mysql
from sqlnorm.dialects.expressions.parsing import UnsupportedExpression
from sqlnorm.dialects.mysql import LARGEST_ID, index_definition, quote_name, quote_value
from sqlnorm.dialects.mysql_equivalents import SUBSTITUTE_MARK, Flavor, Speller, Term
from sqlnorm.left_out import OPTION, LeftOut
from sqlnorm.model.portable_text import original_bytes
from sqlnorm.model.table import (
    Check,
    Column,
    Computed,
    ExpressionIndex,
    ExpressionPart,
    Index,
    IndexPart,
    SpecialIndex,
    Table,
)

# Only these engines allow an auto-increment column that does not begin an index.
_ENGINES_WITH_GROUPED_IDS = ("myisam", "aria")
# MariaDB numbers the checks of each table so. In MySQL, no two of a database may share a name.
_MARIADB_CHECK_NAME = re.compile(r"CONSTRAINT_\d+")
_VOLATILE = "its value depends on when it is computed"

Lacking = Mapping[Flavor, str]  # The servers that cannot take something, and why.


def options_left_out(table: Table, engine: str | None = None) -> list[LeftOut]:
    """The options of a table and its indexes, but for an engine that the table gets anyway."""
    given = f"ENGINE={engine}".upper()
    return [each for each in table.left_out if each.kind == OPTION and each.name != given]


class MysqlDdl:
    """The statements that create one table. It decides at once which rules they carry.

    A rule is identified by the LeftOut that would name it, with an empty reason.
    """

    def __init__(
        self,
        table: Table,
        speller: Speller,
        *,
        constraints: bool = True,
        refused: Mapping[LeftOut, str] | None = None,
    ) -> None:
        """`refused` has further rules to leave out, each with its reason."""
        self.speller = speller
        self.rules: list[LeftOut] = []  # Those that are carried.
        self.left_out: list[LeftOut] = []
        self.generated: dict[str, LeftOut] = {}  # The rule of each column that the server computes.
        self.conditions: dict[LeftOut, str] = {}  # The SQL of each check that is enforced.
        self._constraints, self._refused = constraints, refused or {}
        self._declared = self.table = table.with_valueless()
        self._generations: dict[str, str] = {}
        self._choose_generated(table.valueless_names)
        # The columns that INSERTs give values to.
        self.inserted = table.without(self.generated)
        self._checks: list[tuple[Check, list[Flavor]]] = []  # Those that follow the columns.
        self._column_checks: dict[str, str] = {}
        for check in self.table.checks:
            self._choose_check(check)
        self._columns = {column.name: self._define(column) for column in self.table.columns}
        self._comment = self._comment_on(None)
        self._further_indexes = [
            *map(self._special_index, self.table.special_indexes),
            *map(self._expression_index, self.table.expression_indexes),
        ]

    def _admit(self, rule: LeftOut, lacking: Lacking | None = None) -> list[Flavor]:
        """The servers that get a rule. If some do not, it is named as left out."""
        reason = self._refused.get(rule) if self._constraints else left_out.NO_CONSTRAINTS
        if reason:
            self._leave_out(rule, reason)
            return []
        lacking = lacking or {}
        flavors = [flavor for flavor in self.speller.flavors if flavor not in lacking]
        if reasons := [lacking[flavor] for flavor in self.speller.flavors if flavor in lacking]:
            only = f" (the script gives it only to {flavors[0].name})" if flavors else ""
            self._leave_out(rule, reasons[0] + only)
        if flavors:
            self.rules.append(rule)
        return flavors

    def _leave_out(self, rule: LeftOut, reason: str) -> None:
        self.left_out.append(replace(rule, reason=reason))

    def _expression(self, text: str, *, may_be_volatile: bool = False) -> MysqlExpression:
        """An expression. If it cannot be carried at all, every server lacks it."""
        try:
            expression = for_mysql(text, self.table)
        except UnsupportedExpression as error:
            return MysqlExpression(lacking=dict.fromkeys(Flavor, str(error)))
        if expression.is_volatile and not may_be_volatile:
            expression.lacking = dict.fromkeys(Flavor, _VOLATILE)
        return expression

    def _only(self, rule: LeftOut, lacking: Lacking, sql: str) -> str:
        """SQL for the servers that get a rule."""
        return self.speller.only(self._admit(rule, self._unless_in_comment(lacking, sql)), sql)

    def _unless_in_comment(self, lacking: Lacking, sql: str) -> Lacking:
        """In a script, SQL for one server is in a comment, which a name or a string could end."""
        if lacking and len(self.speller.flavors) > 1 and ("*/" in sql or "/*" in sql):
            return dict.fromkeys(Flavor, next(iter(lacking.values())))
        return lacking

    def _choose_generated(self, valueless: Collection[str]) -> None:
        """Any other generated column becomes a plain one, or is dropped if it has no values."""
        pending = [column for column in self.table.columns if column.generation]
        while pending:
            column = pending.pop(0)
            assert column.generation
            expression = self._expression(column.generation.expression)
            lacking = dict(expression.lacking)
            if column.name in self.table.key:
                lacking.setdefault(Flavor.MariaDB, "MariaDB takes none in a primary key")
            reasons = [lacking[flavor] for flavor in self.speller.flavors if flavor in lacking]
            if any(later.name in expression.columns for later in pending):
                reasons.append("it uses a generated column that comes after it")
            if len(self.generated) + 1 == len(self.table.columns):
                reasons.append("the table has no other column")
            rule = left_out.generation(self._declared, column, "")
            # Both servers get the same INSERTs from a script, so both must compute it or neither.
            if self._admit(rule, dict.fromkeys(Flavor, reasons[0]) if reasons else None):
                storage = "STORED" if column.generation.is_stored else "VIRTUAL"
                self._generations[column.name] = f"GENERATED ALWAYS AS ({expression.sql}) {storage}"
                self.generated[column.name] = rule
            elif column.name in valueless:
                self._drop(column)

    def _drop(self, column: Column) -> None:
        before, self.table = self.table, self.table.without([column.name])
        reason = "it needs a generated column that is left out"
        indexes: list[Index | SpecialIndex | ExpressionIndex | None] = [before.primary_key]
        indexes += [*before.indexes, *before.special_indexes, *before.expression_indexes]
        for index in indexes:
            if index and column.name in index.columns:
                clause = f"ADD {index_definition(index)}"
                self.left_out.append(left_out.rule("index", index.name, before, reason, clause))
        for check in before.checks:
            if check not in self.table.checks:
                self.left_out.append(left_out.check(before, check, reason))

    def _choose_check(self, check: Check) -> None:
        expression = self._expression(check.expression)
        lacking = dict(expression.lacking)
        if not expression.is_condition:
            lacking.setdefault(Flavor.MySQL, "MySQL takes only a condition as a check")
        if not check.is_enforced:
            lacking.setdefault(Flavor.MariaDB, "MariaDB enforces every check")
        safe = replace(check, expression=expression.sql)
        rule = left_out.check(self._declared, check, "")
        flavors = self._admit(rule, self._unless_in_comment(lacking, mysql.check_definition(safe)))
        if not flavors:
            return
        if check.is_enforced:
            self.conditions[rule] = expression.sql
        # MariaDB takes one nameless check with a column, and MySQL any that uses only that column.
        is_on_column = set(expression.columns) <= {check.column} or flavors == [Flavor.MariaDB]
        if (
            check.column
            and is_on_column
            and not (check.name or check.column in self._column_checks)
        ):
            self._column_checks[check.column] = self.speller.only(
                flavors, mysql.check_definition(safe)
            )
        else:
            self._checks.append((safe, flavors))

    def _define(self, column: Column) -> str:
        """All of a column's definition that follows its type."""
        words = []
        srid = self._admit(self._rule("SRID", column)) if column.srid is not None else []
        if Flavor.MariaDB in srid:
            words.append(self.speller.only([Flavor.MariaDB], f"REF_SYSTEM_ID={column.srid}"))
        if column.name in self._generations:
            words.append(self._generations[column.name])
            if not column.nullable:
                lacking = {Flavor.MariaDB: "MariaDB takes none on a generated column"}
                words.append(self._only(self._rule("NOT NULL", column), lacking, "NOT NULL"))
        else:
            words += [mysql.attributes(column), self._default(column)]
        if Flavor.MySQL in srid:
            words.append(self.speller.only([Flavor.MySQL], f"SRID {column.srid}"))
        if column.invisible:
            words.append(self._invisible(column))
        words += [self._comment_on(column), self._column_checks.get(column.name, "")]
        return " ".join(filter(None, words))

    def _rule(self, kind: str, column: Column) -> LeftOut:
        return left_out.column_rule(kind, self._declared, column, "")

    def _default(self, column: Column) -> str:
        if not column.default_expression:
            return ""
        expression = self._expression(column.default_expression, may_be_volatile=True)
        rule = left_out.default(self._declared, column, "")
        return self._only(rule, expression.lacking, f"DEFAULT ({expression.sql})")

    def _invisible(self, column: Column) -> str:
        has_default = column.default is not None
        if column.default is Computed.EXPRESSION:
            has_default = left_out.default(self._declared, column, "") in self.rules
        is_filled = column.auto_increment or column.name in self.generated
        lacking = {}
        if all(other.invisible for other in self.table.columns):
            lacking = dict.fromkeys(Flavor, "the table has no visible column")
        elif not (column.nullable or has_default or is_filled):
            lacking = {Flavor.MariaDB: "MariaDB hides only a column that has a default"}
        return self._only(self._rule("INVISIBLE attribute", column), lacking, "INVISIBLE")

    def _comment_on(self, column: Column | None) -> str:
        text = column.comment if column else self.table.comment
        if not text:
            return ""
        quoted = quote_value(original_bytes(text))
        lacking = {} if quoted.startswith("'") else dict.fromkeys(Flavor, "it is not UTF-8")
        return self._only(
            left_out.comment(self._declared, column, ""), lacking, f"COMMENT {quoted}"
        )

    def _special_index(self, index: SpecialIndex) -> tuple[str, list[Flavor]]:
        definition = index_definition(replace(index, parser=None))
        flavors = self._admit(left_out.index(self._declared, index, ""))
        if index.parser and flavors:
            clause = f"ADD {index_definition(index)}"
            rule = left_out.rule("FULLTEXT parser", index.name, self.table, "", clause)
            lacking = {Flavor.MariaDB: f"MariaDB lacks {index.parser}, and splits text at words"}
            if index.parser != "ngram":
                lacking = dict.fromkeys(Flavor, f"{index.parser} is a plugin")
            definition += " " + self._only(rule, lacking, "WITH PARSER ngram")
        return definition.rstrip(), flavors

    def _expression_index(self, index: ExpressionIndex) -> tuple[str, list[Flavor]]:
        lacking = {Flavor.MariaDB: "MariaDB has no indexes on expressions"}
        parts: list[IndexPart | ExpressionPart] = []
        for part in index.parts:
            if isinstance(part, ExpressionPart):
                expression = self._expression(part.expression)
                lacking = {**expression.lacking, **lacking}
                parts.append(replace(part, expression=expression.sql))
            else:
                parts.append(part)
        definition = index_definition(replace(index, parts=tuple(parts)))
        rule = left_out.index(self._declared, index, "")
        statement = f"{quote_name(self.table.name)} {definition}"
        return definition, self._admit(rule, self._unless_in_comment(lacking, statement))

    def column(self, name: str) -> str:
        """A column as CREATE TABLE declares it."""
        column = self.table[name]
        return (
            f"{mysql.name_and_type(column, self.table, self.speller)} {self._columns[column.name]}"
        )

    @property
    def computed_rules(self) -> list[LeftOut]:
        """The rules that make the server compute an expression for each row that it is given."""
        kinds = ("check", "expression index", "generation expression")
        return [rule for rule in self.rules if rule.kind in kinds]

    @property
    def check_names(self) -> list[str]:
        """The names of the checks that MySQL would get under their own."""
        names = [check.name for check, flavors in self._checks if Flavor.MySQL in flavors]
        return [name for name in names if name and not _MARIADB_CHECK_NAME.fullmatch(name)]

    def create_table(
        self,
        name: str,
        engine: str | None = None,
        *,
        if_missing: bool = False,
        check_names: Mapping[str, str | None] | None = None,
    ) -> str:
        """CREATE TABLE with the primary key. `add_indexes` adds the other indexes after the rows.

        `check_names` gives some checks another name in MySQL, or None for one that it chooses.
        """
        table = self.table
        lines = [self.column(name) for name in table.column_names]
        if table.primary_key:
            lines.append(index_definition(table.primary_key))
        lines += map(index_definition, self._indexes_needed_at_once())
        counters = [column.name for column in table.columns if column.auto_increment]
        if (engine or "").lower() not in _ENGINES_WITH_GROUPED_IDS:
            leading = {index.columns[0] for index in table.primary_key_and_indexes}
            lines += [f"KEY ({quote_name(each)})" for each in counters if each not in leading]
        body = ",\n  ".join(lines)
        for check, flavors in self._checks:
            body += self._check_line(check, flavors, check_names or {})
        options = []
        if engine:
            options.append(f"ENGINE={quote_name(engine)}")
        if counters:
            options.append(f"AUTO_INCREMENT={min(table.next_id or 1, LARGEST_ID)}")
        options.append(f"DEFAULT CHARSET={self.speller.spell(Term.CHARSET, str(table.charset))}")
        if table.collation:
            options.append(
                f"COLLATE={mysql.collation(table.collation, table.charset, self.speller)}"
            )
        if self._comment:
            options.append(self._comment)
        create = "CREATE TABLE IF NOT EXISTS" if if_missing else "CREATE TABLE"
        return f"{create} {quote_name(name)} (\n  {body}\n) {' '.join(options)}"

    def _check_line(
        self, check: Check, flavors: list[Flavor], renamed: Mapping[str, str | None]
    ) -> str:
        """A check with the comma before it, since one server may skip both."""
        in_mysql = None
        if check.name in self.check_names:
            in_mysql = renamed.get(check.name, check.name)
        if flavors == [Flavor.MySQL]:
            definition = mysql.check_definition(replace(check, name=in_mysql))
        elif flavors == [Flavor.MariaDB] or in_mysql == check.name:
            definition = mysql.check_definition(check)
        else:
            definition = mysql.check_definition(replace(check, name=None))
            if check.name and "*" not in check.name:
                label = self.speller.only([Flavor.MariaDB], f"CONSTRAINT {quote_name(check.name)}")
                definition = f"{label} {definition}"
        return self.speller.only(flavors, f",\n  {definition}")

    def restore_vectors(self) -> list[str]:
        """Statements that give a script's vectors their own type in MariaDB 11.7 and later.

        CREATE TABLE cannot do that, since no comment is executed only by older servers.
        """
        statements = []
        for column in self.table.columns:
            if column.type.name == "vector":
                typed = mysql.name_and_type(column, self.table, Speller())
                name = quote_name(self.table.name)
                alter = f"ALTER TABLE {name} MODIFY {typed} {self._columns[column.name]}"
                if "*" not in alter:  # A name could end the comment.
                    statements.append(f"{SUBSTITUTE_MARK} /*M!110700 {alter} */")
        return statements

    def add_indexes(self, name: str) -> list[str]:
        """Statements for the remaining indexes. The plain ones share a pass over the rows."""
        alter = f"ALTER TABLE {quote_name(name)}\n  ADD "
        created = self._indexes_needed_at_once()
        plain = [index_definition(index) for index in self.table.indexes if index not in created]
        statements = [alter + ",\n  ADD ".join(plain)] if plain else []
        for definition, flavors in self._further_indexes:  # InnoDB builds one FULLTEXT at a time.
            if flavors:
                statements.append(self.speller.only(flavors, alter + definition))
        return statements

    def _indexes_needed_at_once(self) -> list[Index]:
        """MySQL wants an index that begins with the auto-increment column from the start."""
        table = self.table
        if table.key and table[table.key[0]].auto_increment:
            return []
        return [index for index in table.indexes if table[index.columns[0]].auto_increment][:1]
