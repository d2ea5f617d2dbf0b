"""The benchmarks' dumps, generated once and kept."""

import bz2
import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import sqlnorm
from benchmarks.generate import write_dump
from benchmarks.synthetic.noise import Numbers
from benchmarks.synthetic.shapes import SHAPES, Pagelinks2024, Shape
from harness.paths import SHARED
from sqlnorm.runtime.decompression import zstd

KEYS = {
    "pagelinks-2024": "pl_from, pl_target_id",
    "pagelinks-2015": "pl_from, pl_namespace, pl_title",
    "categorylinks-2015": "cl_from, cl_to",
    "page-2015": "page_id",
}
REAL_PAGELINKS = SHARED / "corpus/wikimedia/mtwiki-20160111-pagelinks.sql.gz"
_OPENERS: dict[str, Any] = {".bz2": bz2.open, ".gz": gzip.open, ".zst": zstd.open, ".sql": open}


class ChangedPagelinks(Pagelinks2024):
    """One row in 300 is updated, and another moves, which is a delete and an insert: 1% in all."""

    def columns(self, numbers: Numbers) -> list[Any]:
        source, namespace, target = super().columns(numbers)
        lot = self._draw(numbers, "change", 300)
        return [source, np.where(lot == 0, 118, namespace), np.where(lot == 1, target + 1, target)]


def written_once(path: Path, texts: Iterable[str]) -> Path:
    """Write a file, compressed as its name says, unless an earlier run has written it."""
    if not path.exists():
        print(f"generating {path.name}", flush=True)
        unfinished = path.with_suffix(".tmp")
        with _OPENERS[path.suffix](unfinished, "wb") as file:
            for text in texts:
                file.write(text.encode())
        unfinished.replace(path)
    return path


def _sql_dump(folder: Path, label: str, shape: Shape, order: str = "dump") -> Path:
    path = folder / f"{label}-{shape.rows}-{order}-{shape.TABLE}.sql.gz"
    if not path.exists():
        print(f"generating {path.name}", flush=True)
        write_dump(shape, path, order)
    return path


def dump(folder: Path, shape: str, rows: int, order: str = "dump") -> Path:
    """A generated SQL dump in one of the SHAPES."""
    return _sql_dump(folder, shape[-4:], SHAPES[shape](rows), order)


def with_far_ids(folder: Path, rows: int) -> Path:
    """A dump of pagelinks whose target ids are above 2^40."""
    return _sql_dump(folder, "far", Pagelinks2024(rows, id_offset=2**40))


def with_changes(folder: Path, rows: int) -> Path:
    """A later dump of pagelinks, in which 1% of the rows have changed."""
    return _sql_dump(folder, "changed", ChangedPagelinks(rows))


def with_real_titles(folder: Path, rows: int) -> Path:
    """A dump of pagelinks whose titles come from a real wiki."""
    titles = sqlnorm.read(REAL_PAGELINKS).to_arrow()["pl_title"].unique().to_pylist()
    (listing := folder / "titles.txt").write_text("\n".join(titles), "utf-8")
    return _sql_dump(folder, "real", SHAPES["pagelinks-2015"](rows, titles_file=listing))
