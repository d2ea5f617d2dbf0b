"""The keywords that all the public functions which read sources have in common."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.planner import Planner
from sqlnorm.options import (
    BadDates,
    ExtraColumns,
    Location,
    Moment,
    Names,
    Selection,
    Shape,
    as_tuple,
    parse_now,
    split_commas,
)
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source
from sqlnorm.sources.locations import find_sources, only_source
from sqlnorm.table_filter import TableFilter


@dataclass(frozen=True)
class SourceOptions:
    """Where sources come from, what to take from them, and how to normalize it.

    Each field has the name, the type and the default of a keyword of the public functions.
    """

    table: Names = ()
    exclude_table: Names = ()
    database: Names = ()
    columns: Names = ()
    where: str | None = None
    allow_incomplete: bool = False
    now: Moment | None = None
    release: str | None = None
    schema: Location | None = None
    reference: bool = True
    extra_columns: ExtraColumns | None = None
    text: Names = ()
    key: Names = ()
    sort: bool = True
    booleans: bool = False
    lowercase: bool = False
    bad_dates: BadDates = "refuse"
    mirror: str | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick the options out of a function's arguments. Pass `locals()` on its first line."""
        names = [field.name for field in fields(cls) if field.name in arguments]
        return cls(**{name: arguments[name] for name in names})

    def given(self) -> dict[str, bool]:
        """Whether each option differs from its default, by its name on the command line."""
        given = {}
        for field in fields(self):
            value, name = getattr(self, field.name), field.name.replace("_", "-")
            if field.default is True:
                given[f"--no-{name}"] = not value
            else:
                given[f"--{name}"] = bool(value) and value != field.default
        return given

    def planner(self, is_exempt: Callable[[Plan], bool] = lambda plan: False) -> Planner:
        """A planner that follows these options. Raises UsageError if one of them is invalid."""
        tables = TableFilter(
            as_tuple(self.table), as_tuple(self.exclude_table), as_tuple(self.database)
        )
        selection = Selection(
            tables=tables,
            columns=split_commas(self.columns),
            where=self.where,
            allow_incomplete=self.allow_incomplete,
            now=None if self.now is None else parse_now(self.now),
        )
        shape = Shape(
            release=self.release,
            schema=self.schema,
            reference=self.reference,
            extra_columns=self.extra_columns,
            text=as_tuple(self.text),
            key=split_commas(self.key),
            sort=self.sort,
            booleans=self.booleans,
            bad_dates=self.bad_dates,
            lowercase=self.lowercase,
        )
        return Planner(selection, shape, is_exempt)

    def find_sources(
        self,
        locations: Iterable[Location],
        planner: Planner,
        workspace: Workspace,
        *,
        by_ranges: bool = False,
    ) -> list[Source]:
        """The sources at these locations. Those that are not local are downloaded."""
        return find_sources(
            locations,
            planner.references.define,
            self.mirror,
            workspace.progress,
            workspace.temp_dir,
            by_ranges=by_ranges,
        )

    def find_source(self, location: Location, planner: Planner, workspace: Workspace) -> Source:
        """The source at a location that must hold only one."""
        return only_source(location, self.find_sources([location], planner, workspace))
