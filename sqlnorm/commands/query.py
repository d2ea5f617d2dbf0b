import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from sqlnorm import cache_folder, duck, machine
from sqlnorm.commands.sources import find_sources
from sqlnorm.normalize.job import Job
from sqlnorm.options import Location, Options
from sqlnorm.querying import results
from sqlnorm.querying.copies import Copies
from sqlnorm.querying.session import Session
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.sources.base import Source

if TYPE_CHECKING:
    import pandas


@dataclass
class Answer:
    """The result of a query."""

    rows: int = 0
    notes: list[str] = field(default_factory=list)
    table: pa.Table | None = None  # None if the rows went to an output, or the SQL gives none.

    def to_pandas(self) -> "pandas.DataFrame":
        from sqlnorm.frames import to_pandas

        return to_pandas(self._table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)

    @property
    def _table(self) -> pa.Table:
        if self.table is None:
            raise ValueError("this answer holds no rows")
        return self.table


def query(
    sql: str,
    *sources: Location | Source,
    output: Location | None = None,
    force: bool = False,
    preview: int | None = None,
    **options: Any,
) -> Answer:
    """Run DuckDB's SQL on the sources' tables, and on MediaWiki's views over them.

    With `preview`, the answer counts all rows but holds only that many, as text.
    """
    settings = Options(**options)
    found = find_sources(sources, settings)
    inputs = [path for source in found for path in source.paths]
    file = SingleOutput.at(output, results.FORMATS, inputs, force=force) if output else None
    with ExitStack() as cleanup, duck.interruptible():
        cleanup.callback(cache_folder.trim)
        job = cleanup.enter_context(Job(settings, near=cache_folder.folder()))
        parent = settings.temp_dir or machine.default_temp_dir()
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory("", "sqlnorm-", parent)))
        copies = [
            cleanup.enter_context(closing(Copies(source, job, scratch / str(number))))
            for number, source in enumerate(found)
        ]
        # Pipes have been read by now.
        job.look_ahead([source for source in found if source.can_be_reread])
        connection = duck.connect(settings, spill=scratch / "duckdb")
        session = Session(cleanup.enter_context(closing(connection)), copies, sql)
        relation = session.run()
        answer = Answer(notes=list(session.notes))
        if relation is None:
            return answer
        try:
            with settings.progress.stage("querying", None, "steps"):
                if file:
                    with file.opened(job.workers) as out:
                        answer.rows = results.write(relation, file.target.format.name, out)
                elif preview is not None:
                    answer.table, answer.rows = results.preview(relation, preview)
                else:
                    answer.table = relation.to_arrow_table()
                    answer.rows = answer.table.num_rows
        except duckdb.Error as error:
            raise session.failure(error) from None
        return answer
