"""The benchmarks' dumps, generated once and kept."""

from pathlib import Path
from typing import Any

import numpy as np

import sqlnorm
from benchmarks.generate import write_dump
from benchmarks.synthetic.noise import Numbers
from benchmarks.synthetic.shapes import SHAPES, Pagelinks2024, Shape
from harness.paths import SHARED

KEYS = {
    "pagelinks-2024": "pl_from, pl_target_id",
    "pagelinks-2015": "pl_from, pl_namespace, pl_title",
    "categorylinks-2015": "cl_from, cl_to",
    "page-2015": "page_id",
}
REAL_PAGELINKS = SHARED / "corpus/wikimedia/mtwiki-20160111-pagelinks.sql.gz"


class ChangedPagelinks(Pagelinks2024):
    """One row in 300 is updated, and another moves, which is a delete and an insert: 1% in all."""

    def columns(self, numbers: Numbers) -> list[Any]:
        source, namespace, target = super().columns(numbers)
        lot = self._draw(numbers, "change", 300)
        return [source, np.where(lot == 0, 118, namespace), np.where(lot == 1, target + 1, target)]


def _kept(folder: Path, label: str, shape: Shape, order: str = "dump") -> Path:
    path = folder / f"{label}-{shape.rows}-{order}-{shape.TABLE}.sql.gz"
    if not path.exists():
        print(f"generating {path.name}", flush=True)
        write_dump(shape, path, order)
    return path


def dump(folder: Path, shape: str, rows: int, order: str = "dump") -> Path:
    return _kept(folder, shape[-4:], SHAPES[shape](rows), order)


def with_far_ids(folder: Path, rows: int) -> Path:
    return _kept(folder, "far", Pagelinks2024(rows, id_offset=2**40))


def with_changes(folder: Path, rows: int) -> Path:
    return _kept(folder, "changed", ChangedPagelinks(rows))


def with_real_titles(folder: Path, rows: int) -> Path:
    titles = sqlnorm.read(REAL_PAGELINKS).to_arrow()["pl_title"].unique().to_pylist()
    (listing := folder / "titles.txt").write_text("\n".join(titles), "utf-8")
    return _kept(folder, "real", SHAPES["pagelinks-2015"](rows, titles_file=listing))
