"""Which of a table's columns may be published."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlnorm.errors import DumpError
from sqlnorm.messages import listed, named
from sqlnorm.normalize.plan import Plan
from sqlnorm.schema import releases
from sqlnorm.schema.drift import DEAD_COLUMNS
from sqlnorm.schema.references import mediawiki_name


@dataclass(frozen=True)
class Privacy:
    is_live: bool  # A dump was made to be handed out. A database may hold anything.
    was_named: bool
    kept: Sequence[str]
    dropped: Sequence[str]

    def drops(self, column: str | None) -> bool:
        return column is not None and column.lower() in map(str.lower, self.dropped)

    def columns_to_publish(self, plan: Plan) -> list[str]:
        table = plan.full_table
        for name in self.dropped:
            if not (
                plan.declared.find(name) or table.find(name)
            ):  # A slip would publish the real one.
                raise DumpError(
                    f"drop_columns names {named(name)}, and {named(table.name)} has only "
                    f"{listed(plan.declared.column_names)}."
                )
        if not (columns := [name for name in table.column_names if not self.drops(name)]):
            raise DumpError(f"drop_columns leaves nothing of {named(table.name)}.")
        return columns

    def require(self, plan: Plan) -> None:
        """Refuse to write more than was allowed."""
        table = plan.table
        if not (self.was_named or plan.description.is_mediawiki):
            raise DumpError(
                f"{named(table.name)} has the name of a public table, but not its columns. "
                f'To publish it, write extra_tables = ["{table.name}"] in the TOML file.'
            )
        if still_there := list(filter(self.drops, table.column_names)):
            raise DumpError(f"cannot drop {listed(still_there)} from {named(table.name)}.")
        allowed = {name.lower() for name in (*self.kept, *_known_columns(plan))}
        unknown = [name for name in table.column_names if name.lower() not in allowed]
        if self.is_live and unknown:
            names = json.dumps([f"{table.name}.{name}" for name in unknown], ensure_ascii=False)
            raise DumpError(
                f"no reference knows {listed(unknown)} in {named(table.name)}, so it may be "
                f"private. In the TOML file, write keep_columns = {names} to publish it, "
                f"or drop_columns = {names} to leave it out."
            )


def _known_columns(plan: Plan) -> list[str]:
    known = mediawiki_name(plan.declared.name, plan.declared.column_names)
    history = releases.history(known) if known else []
    return [*DEAD_COLUMNS, *(name for each in history for name in each.table.column_names)]
