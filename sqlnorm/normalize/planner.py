"""Applies the user's selection and shape to each table that a source turns out to have."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.description import Description
from sqlnorm.model.table import Table
from sqlnorm.normalize.plan import Plan, columns_called, make_plan
from sqlnorm.options import Selection, Shape
from sqlnorm.schema.references import References
from sqlnorm.schema.xml_tables import with_xml_types, xml_table_like
from sqlnorm.sources.base import ReadRequest, Source
from sqlnorm.sources.origin import origin_in_name
from sqlnorm.sources.xml.tables import REVISIONS

if TYPE_CHECKING:
    from sqlnorm.normalize.where import Condition


class Planner:
    """Makes the plan for each table, and the request that a source is read with."""

    def __init__(
        self,
        selection: Selection | None = None,
        shape: Shape | None = None,
        is_exempt: Callable[[Plan], bool] = lambda plan: False,
    ) -> None:
        """`is_exempt` tells the tables that --where is not for, whatever their columns."""
        self.is_exempt = is_exempt
        self.selection = selection or Selection()
        self.shape = shape or Shape()
        self.references = References(self.shape)
        self.condition: Condition | None = None
        if self.selection.where is not None:
            from sqlnorm.normalize import where  # It imports DuckDB, which is slow.

            self.condition = where.Condition(self.selection.where)

    def plan(
        self,
        definition: Table,
        earlier: Description | None = None,
        dead_with_data: Collection[str] | None = None,
    ) -> Plan:
        """The plan for a table. `make_plan` explains the arguments."""
        columns = self.selection.columns
        plan = make_plan(definition, self.references, self.shape, columns, earlier, dead_with_data)
        if earlier or not self.shape.reference:
            return plan
        return replace(plan, description=with_xml_types(plan.description, definition))

    def condition_for(self, plan: Plan) -> "Condition | None":
        """The --where condition, if there is one and it applies to this table."""
        if self.condition and not self.is_exempt(plan) and self.condition.applies_to(plan):
            return self.condition
        return None

    def request(self, source: Source) -> ReadRequest:
        """What to ask of a source for the selected tables."""
        is_wiki_file = origin_in_name(source.stem) is not None
        tables = self.selection.tables
        return ReadRequest(
            tables,
            self.references.define,
            allow_incomplete=self.selection.allow_incomplete,
            now=self.selection.now,
            assumed_database=None if tables.is_default else source.origin.wiki,
            describe=partial(self._describe_header, is_wiki_file),
            text_columns=lambda table: columns_called(self.shape.text, table).values(),
            match_revisions=self._match_revisions,
        )

    @cached_property
    def _filtered_revisions(self) -> Plan | None:
        """The plan for an XML dump's revisions, if --where applies to them."""
        if not self.condition:
            return None
        plan = self.plan(REVISIONS.table, REVISIONS)
        return plan if self.condition_for(plan) else None

    def _match_revisions(self, revisions: pa.RecordBatch) -> pa.Array | None:
        plan = self._filtered_revisions
        if not (self.condition and plan):
            return None
        kept = self.condition.matching_rows(plan, revisions, stored_as=None)
        return pc.is_in(pa.arange(0, revisions.num_rows), kept)

    def _describe_header(
        self, is_wiki_file: bool, name: str, columns: Sequence[str]
    ) -> Description | None:
        """The description of rows that have only a header, if a reference knows their columns."""
        of_xml = xml_table_like(columns) if self.shape.reference else None
        if of_xml and set(columns) <= set(of_xml.table.column_names):
            renamed = replace(of_xml, table=replace(of_xml.table, name=name))
            shape = Shape(text=self.shape.text)
            return make_plan(renamed.table, self.references, shape, columns, renamed).description
        known = self.references.define_header(name, columns, is_wiki_file)
        if not known or not all(map(known.find, columns)):
            return None
        # The rows may lack the key. Then its index is gone, and another may take its place.
        present = {known[column].name for column in columns}
        table = known.without(set(known.column_names) - present)
        keep_all_columns = Shape(
            text=self.shape.text, extra_columns="keep", booleans=self.shape.booleans
        )
        return make_plan(table, self.references, keep_all_columns, tuple(columns)).description
