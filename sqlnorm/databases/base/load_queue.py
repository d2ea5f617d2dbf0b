"""`LoadQueue`: puts the tables of one load into a target, in their order."""

from typing import Self

from sqlnorm.changes.records import Record
from sqlnorm.databases.base.target import Target
from sqlnorm.normalize.table import NormalizedTable


class LoadQueue:
    """Loads tables in order. Use it as a context manager, at whose end all are in place.

    This class finishes each table at once. A subclass may leave work for later, but an error still
    leaves the tables before it loaded, and those after it untouched.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self.notes: dict[str, list[str]] = {}  # For the summary, by finished table.

    def add(self, table: NormalizedTable, record: Record, may_replace: bool) -> None:
        """Begin to load a table. Its rows are not needed after this call."""
        self.notes[table.name] = self._target.load(table, record, may_replace)

    def finish(self) -> None:
        """Put all tables in place."""

    def finish_before_error(self) -> None:
        """Put the tables in place that came before a failure, if that is still possible."""

    def abandon(self) -> None:
        """Stop the work on unfinished tables, and drop what there is of them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if error is None:
                self.finish()
            elif isinstance(error, Exception):  # Ctrl-C does not wait.
                self.finish_before_error()
        except BaseException:
            self.abandon()
            raise
        if error:
            self.abandon()
