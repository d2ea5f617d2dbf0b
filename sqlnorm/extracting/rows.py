"""Writes a row for each article, as JSONL or Parquet."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pyarrow as pa

from sqlnorm.extracting.output import Article, ArticleOutput, Rendered
from sqlnorm.reports import ExtractReport, FileReport
from sqlnorm.runtime.workers import Workers
from sqlnorm.sinks.parquet import GROUP_BYTES, ParquetWriter
from sqlnorm.sinks.single import SingleOutput
from sqlnorm.wiki.articles.render import RenderedArticle

_INFOBOX = pa.struct({"name": pa.string(), "fields": pa.map_(pa.string(), pa.string())})
SCHEMA = pa.schema(
    {
        "wiki": pa.string(),
        "page_id": pa.int64(),
        "revision_id": pa.int64(),
        "title": pa.string(),
        "item": pa.string(),
        "text": pa.string(),
        "html": pa.string(),
        "infoboxes": pa.list_(_INFOBOX),
    }
)
_BYTES_PER_ROW = 500  # What a row's Python objects take, beyond its text and HTML.


class RowOutput(ArticleOutput):
    """A file, or standard output, with a row for each article."""

    def __init__(self, file: SingleOutput, workers: Workers, report: ExtractReport) -> None:
        self._file, self._workers, self._report = file, workers, report

    def write(self, rendered: Rendered) -> None:
        rows = (self._row(*each) for each in rendered)
        path, file_format = self._file.path, self._file.type.format
        with self._file.opened(self._workers) as out:
            if file_format.is_text:
                for row in rows:
                    out.write(msgspec.json.encode(row) + b"\n")
            else:
                ParquetWriter.write_all(out, SCHEMA, _batches(rows))
        if path:
            self._report.files.append(FileReport(str(path), file_format.name, path.stat().st_size))

    def _row(self, article: Article, body: RenderedArticle) -> dict[str, Any]:
        self._report.written += 1
        return {
            "wiki": article.wiki.name,
            "page_id": article.page.id,
            "revision_id": article.page.revision_id,
            "title": article.page.title,
            "item": article.item,
            "text": body.text,
            "html": body.html,
            "infoboxes": [{"name": box.name, "fields": box.fields} for box in body.infoboxes],
        }


def _batches(rows: Iterator[dict[str, Any]]) -> Iterator[pa.RecordBatch]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row["text"]) + len(row["html"]) + _BYTES_PER_ROW
        if size >= GROUP_BYTES:
            yield pa.RecordBatch.from_pylist(batch, SCHEMA)
            batch, size = [], 0
    if batch:
        yield pa.RecordBatch.from_pylist(batch, SCHEMA)
