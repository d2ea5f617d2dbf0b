"""Which of a table's columns may be published."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlnorm.errors import DumpError
from sqlnorm.messages import listed, named
from sqlnorm.model.table import PRIMARY, ExpressionPart, Table
from sqlnorm.normalize.plan import Plan
from sqlnorm.reports import Finding
from sqlnorm.schema import releases
from sqlnorm.schema.public_tables import PUBLIC_TABLES
from sqlnorm.schema.references import is_public, mediawiki_name


@dataclass(frozen=True)
class Privacy:
    """What the settings allow to be published of one table."""

    is_live: bool  # A dump was made to be handed out, but a database may hold anything.
    was_named: bool  # Whether `tables` or `extra_tables` names it.
    kept: Sequence[str]  # Its columns in `keep_columns`.
    dropped: Sequence[str]  # Its columns in `drop_columns`, and its withdrawn ones.
    may_lack: Sequence[str] = ()  # The withdrawn ones. Their spelling was checked earlier.

    def drops(self, column: str | None) -> bool:
        """Whether this column is to be left out."""
        return column is not None and column.lower() in map(str.lower, self.dropped)

    def columns_to_publish(self, plan: Plan) -> list[str]:
        """The table's columns without the dropped ones. Those in `drop_columns` must exist."""
        table = plan.full_table
        for name in self.dropped:
            # After a typing mistake, the column that was meant would be published.
            if not (plan.declared.find(name) or table.find(name) or name in self.may_lack):
                raise DumpError(
                    f"drop_columns names {named(name)}, but {named(table.name)} has only "
                    f"{listed(plan.declared.column_names)}."
                )
        columns = [name for name in table.column_names if not self.drops(name)]
        if not columns:
            raise DumpError(f"every column of {named(table.name)} is dropped or withdrawn.")
        return columns

    def findings_to_publish(self, findings: Sequence[Finding], plan: Plan) -> list[Finding]:
        """The findings that say nothing about a dropped column, or about an index that uses one."""
        if not self.dropped:
            return list(findings)
        indexes = (*plan.declared.primary_key_and_indexes, *plan.full_table.primary_key_and_indexes)
        dropped_indexes = {index.name for index in indexes if any(map(self.drops, index.columns))}
        published = []
        for finding in findings:
            subject = PRIMARY if finding.kind == "no-primary-key" else finding.subject
            if finding.kind == "column-order":  # Its own message lists all columns.
                message = "the columns are rearranged to the reference's order"
                published.append(replace(finding, message=message))
            elif not self.drops(subject) and subject not in dropped_indexes:
                published.append(finding)
        return published

    def validate(self, plan: Plan) -> None:
        """Raise DumpError if the plan would publish more than is allowed.

        Dead columns pass until the rows show that they hold data. So call this again with the
        plan that a table has after it has been read.
        """
        table = plan.without_dead_columns().table
        # In a wiki whose tables have the prefix wbt_, wbt_text is the private table `text`.
        is_public_table = plan.description.is_mediawiki and is_public(plan.declared)
        if not (self.was_named or is_public_table):
            raise DumpError(
                f"{named(table.name)} has the name of a public table, but not its columns. "
                f'To publish it, write extra_tables = ["{table.name}"] in the TOML file.'
            )
        if not_dropped := [name for name in table.column_names if self.drops(name)]:
            raise DumpError(f"cannot drop {listed(not_dropped)} from {named(table.name)}.")
        allowed = {name.lower() for name in (*self.kept, *_public_columns(plan))}
        unknown = [name for name in table.column_names if name.lower() not in allowed]
        if self.is_live and unknown:
            names = json.dumps([f"{table.name}.{name}" for name in unknown], ensure_ascii=False)
            raise DumpError(
                f"Wikimedia's dumps do not have {listed(unknown)} in {named(table.name)}, so it "
                f"may be private. In the TOML file, write keep_columns = {names} to publish it, "
                f"or drop_columns = {names} to leave it out."
            )


def without_expressions_on(columns: Sequence[str], table: Table) -> Table:
    """A table without the checks, indexes, defaults and formulas that mention these columns.

    No server could run them, but a Parquet file would keep them in its description of the table.
    """
    if not columns:
        return table
    names = "|".join(map(re.escape, columns))
    has_name = re.compile(rf"(?<![\w$])(?:{names})(?![\w$])", re.IGNORECASE).search
    kept_columns = []
    for column in table.columns:
        if column.generation and has_name(column.generation.expression):
            column = replace(column, generated=False, generation=None)
        if column.default_expression and has_name(column.default_expression):
            column = replace(column, default=None, default_expression=None)
        kept_columns.append(column)
    indexes = [
        index
        for index in table.expression_indexes
        if not any(
            isinstance(part, ExpressionPart) and has_name(part.expression) for part in index.parts
        )
    ]
    checks = tuple(check for check in table.checks if not has_name(check.expression))
    return replace(
        table, columns=tuple(kept_columns), expression_indexes=tuple(indexes), checks=checks
    )


def _public_columns(plan: Plan) -> list[str]:
    """The columns that a public table has in any release. A private table has none to give."""
    table = mediawiki_name(plan.declared.name, plan.declared.column_names)
    history = releases.history(table) if table and table in PUBLIC_TABLES else []
    return [name for reference in history for name in reference.table.column_names]
