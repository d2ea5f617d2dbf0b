"""Peak memory under a small --memory, with many rows, long rows and many threads."""

import os
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.files import LINKS, TITLED_LINKS, converting
from benchmarks.measuring import Bench, Side, sqlnorm

_OPTIONS = ("--memory=256M", "--threads=64")
_TARGET_MB = 600
_TEXT_BYTES = 1_500_000_000
_PAGES = 2_000_000


def _long_rows(row_bytes: int) -> Iterator[str]:
    """The statements of a dump with 1.5 GB of random text, in rows of this length, unsorted."""
    chance = random.Random(1)
    text = chance.randbytes(4 * row_bytes).hex()
    ids = list(range(_TEXT_BYTES // row_bytes))
    chance.shuffle(ids)
    yield "CREATE TABLE texts (id int PRIMARY KEY, body longtext) CHARSET=utf8mb4;\n"
    for row_id in ids:
        start = chance.randrange(len(text) - row_bytes)
        yield f"INSERT INTO texts VALUES ({row_id},'{text[start : start + row_bytes]}');\n"


def _wiki(folder: Path) -> Path:
    """A folder with the three tables that the view `links` needs."""
    wiki = folder / "wiki"
    wiki.mkdir(exist_ok=True)
    for table, shape in [("page", ("page-2015", _PAGES)), ("pagelinks", TITLED_LINKS)]:
        shutil.copyfile(inputs.dump(folder, *shape), wiki / f"benchwiki-20150602-{table}.sql.gz")
    redirects = ",".join(f"({page},0,'Title_{page}','','')" for page in range(1, _PAGES, 4))
    (wiki / "benchwiki-20150602-redirect.sql").write_text(
        "CREATE TABLE redirect (rd_from int unsigned PRIMARY KEY, rd_namespace int NOT NULL, "
        "rd_title varbinary(255) NOT NULL, rd_interwiki varbinary(32), rd_fragment varbinary(255));"
        f"INSERT INTO redirect VALUES {redirects};"
    )
    return wiki


def _measure(bench: Bench, title: str, *sides: Side) -> None:
    bench.race(f"{title}, with {' '.join(_OPTIONS)}", *sides, most_runs=1)
    bench.at_most("peak memory in MB", max(side.peak_bytes for side in sides) / 1e6, _TARGET_MB)
    for side in sides:
        if side.output:
            side.output.unlink(missing_ok=True)


def _loading(bench: Bench, title: str, dump: Path) -> None:
    file = bench.folder / "ours.duckdb"
    command = sqlnorm("load", dump, "--into", file, "--quiet", *_OPTIONS)
    _measure(bench, title, Side("load", [command], file), Side("read back and skip", [command]))


def memory(bench: Bench) -> None:
    """Measure the peak memory of loading, converting, comparing and querying."""
    folder = bench.folder
    _loading(bench, "80M pagelinks into DuckDB", inputs.dump(folder, LINKS[0], 80_000_000))
    texts = inputs.written_once(folder / "long-1000000.sql", _long_rows(1_000_000))
    _loading(bench, "1.5 GB in rows of 1 MB into DuckDB", texts)

    endings = ("csv", "parquet", "jsonl.zst", "pg.sql", "mysql.sql")
    sides = [converting(f"to {end}", texts, folder / f"ours.{end}", *_OPTIONS) for end in endings]
    sides.append(Side("diff", [sqlnorm("diff", texts, texts, "--quiet", *_OPTIONS)]))
    for side in sides:
        _measure(bench, "1.5 GB in rows of 1 MB", side)

    os.environ["SQLNORM_CACHE_DIR"] = str(cache := folder / "cache")
    shutil.rmtree(cache, ignore_errors=True)
    out = folder / "ours.csv"
    command = sqlnorm("query", "FROM links", _wiki(folder), "-o", out, "--quiet", *_OPTIONS)
    first, again = Side("first", [command], out), Side("repeated", [command], out)
    _measure(bench, "the view `links` on 10M pagelinks", first, again)
