"""Names in the options that no table has matched yet. Those left at the end were mistyped."""

from collections.abc import Iterable

from sqlnorm.errors import UsageError
from sqlnorm.normalize.plan import Plan, columns_called
from sqlnorm.options import Options, as_list, comma_list
from sqlnorm.sources.base import is_called
from sqlnorm.text import named

_MOST_NAMES_SHOWN = 30


def _some(names: Iterable[str]) -> str:
    shown = [named(name) for name in names]
    return ", ".join(shown[:_MOST_NAMES_SHOWN] + ["..."] * (len(shown) > _MOST_NAMES_SHOWN))


class Unmet:
    def __init__(self, options: Options) -> None:
        self._tables = dict.fromkeys(as_list(options.table))
        self._columns = {
            "--text": dict.fromkeys(as_list(options.text)),
            "--columns": dict.fromkeys(comma_list(options.columns)),
        }
        self._tables_seen: dict[str, None] = {}
        self._columns_seen: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._tables or any(self._columns.values()))

    def see_table(self, database: str | None, name: str) -> None:
        self._tables_seen[name] = None
        self._tables = {
            asked: None for asked in self._tables if not is_called(asked, database, name)
        }

    def see_plan(self, plan: Plan) -> None:
        self._columns_seen |= dict.fromkeys(plan.whole.column_names)
        for names in self._columns.values():
            for name in columns_called(names, plan.whole):
                del names[name]

    def refuse(self) -> None:
        for name in self._tables:
            there = _some(self._tables_seen)
            raise UsageError(f"there is no table {named(name)}. The tables are: {there}.")
        for option, names in self._columns.items():
            for name in names:
                there = _some(self._columns_seen)
                raise UsageError(f"{option}: there is no column {named(name)}, only: {there}.")
