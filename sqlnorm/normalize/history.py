"""Measures whether a table's texts are a wiki's history, which Parquet stores in its own way."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.sources.xml.tables import PAGE_COLUMN, text_column_in

_LEAST_SHARE = 0.75  # About four revisions a page. With fewer, the usual layout does as well.


@dataclass
class HistoryShare:
    """How much of some rows' text follows a row of the same page, and so nearly repeats it.

    The sum of these for a table does not depend on where its batches end.
    """

    column: str | None = None  # That of the texts. None until there is a row.
    all_bytes: int = 0
    following_bytes: int = 0
    first_page: object = None
    first_bytes: int = 0
    last_page: object = None

    @classmethod
    def of(cls, rows: pa.RecordBatch) -> "HistoryShare":
        """Measure portable rows. Those of any other table than an XML dump's have no share."""
        column = text_column_in(rows.schema)
        if not (column and rows.num_rows and PAGE_COLUMN in rows.schema.names):
            return cls()
        pages, sizes = rows[PAGE_COLUMN], pc.binary_length(rows[column]).fill_null(0)
        following = sizes[1:].filter(pc.equal(pages[1:], pages[:-1]))
        return cls(
            column,
            all_bytes=pc.sum(sizes).as_py(),
            following_bytes=pc.sum(following, min_count=0).as_py(),
            first_page=pages[0].as_py(),
            first_bytes=sizes[0].as_py(),
            last_page=pages[-1].as_py(),
        )

    def add(self, later: "HistoryShare") -> None:
        """Add the measure of the rows that come next."""
        if not later.column:
            return
        if self.last_page is not None and later.first_page == self.last_page:
            self.following_bytes += later.first_bytes
        self.all_bytes += later.all_bytes
        self.following_bytes += later.following_bytes
        self.column, self.last_page = later.column, later.last_page

    @property
    def history_column(self) -> str | None:
        """The column of the texts, if they are mostly history."""
        return self.column if self.following_bytes > _LEAST_SHARE * self.all_bytes else None
