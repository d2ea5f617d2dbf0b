"""Converting and querying."""

import os
import shutil
from pathlib import Path

from benchmarks import inputs
from benchmarks.agreement import count_lost_lines, require_same_rows
from benchmarks.measuring import Bench, Side, rival, sqlnorm
from harness.paths import FIXTURES

LINKS = ("pagelinks-2024", 20_000_000)
TITLED_LINKS = ("pagelinks-2015", 10_000_000)
AGAINST_CLICKHOUSE = [
    (*LINKS, "csv", 0.35),
    (*LINKS, "parquet", 0.45),
    (*TITLED_LINKS, "csv", 0.45),
    ("categorylinks-2015", 4_000_000, "csv", 0.6),
    ("page-2015", 2_000_000, "csv", 0.75),
]


def converting(name: str, dump: Path, out: Path, *options: str) -> Side:
    """A side that runs `sqlnorm convert`."""
    return Side(name, [sqlnorm("convert", dump, "-o", out, "--quiet", *options)], out)


def _against_clickhouse(bench: Bench, title: str, dump: Path, key: str, ending: str) -> list[Side]:
    ours, theirs = bench.folder / f"ours.{ending}", bench.folder / f"theirs.{ending}"
    sides = [
        converting("sqlnorm", dump, ours),
        Side("ClickHouse", [rival("clickhouse", dump, key, theirs)], theirs),
        Side("inflating alone", [rival("inflate", dump)]),
    ]
    bench.race(title, *sides)
    require_same_rows(ours, theirs)
    return sides


def convert(bench: Bench) -> None:
    """Compare `convert` with ClickHouse, on each shape of table."""
    for shape, rows, ending, target in AGAINST_CLICKHOUSE:
        dump = inputs.dump(bench.folder, shape, rows)
        title = f"{shape}, {rows // 10**6}M rows, to {'CSV' if ending == 'csv' else 'Parquet'}"
        ours, theirs, _ = _against_clickhouse(bench, title, dump, inputs.KEYS[shape], ending)
        bench.at_most("time against ClickHouse's", ours.seconds / theirs.seconds, target)
        if ending == "parquet":
            bench.at_most("size against the source's", ours.size / dump.stat().st_size, 0.7)


def mwsql(bench: Bench) -> None:
    """Compare `convert` with mwsql."""
    dump, out = inputs.dump(bench.folder, *TITLED_LINKS), bench.folder / "theirs.csv"
    ours = converting("sqlnorm, sorted", dump, bench.folder / "ours.csv")
    theirs = Side("mwsql, unsorted", [rival("mwsql", dump, out)], out)
    bench.race("pagelinks-2015, 10M rows, to CSV, against mwsql", ours, theirs, most_runs=3)
    count_lost_lines(bench.folder / "ours.csv", out)
    bench.at_least("times faster", theirs.seconds / ours.seconds, 6)


def variations(bench: Bench) -> None:
    """Inputs that the code was not tuned on."""
    folder, links, titled = bench.folder, inputs.KEYS[LINKS[0]], inputs.KEYS[TITLED_LINKS[0]]
    cases = [
        ("pagelinks-2024 in random order", inputs.dump(folder, *LINKS, "random"), links),
        ("pagelinks-2024 in key order", inputs.dump(folder, *LINKS, "key"), links),
        ("pagelinks-2024 with ids past 2^40", inputs.with_far_ids(folder, LINKS[1]), links),
        ("pagelinks-2015 in random order", inputs.dump(folder, *TITLED_LINKS, "random"), titled),
    ]
    if inputs.REAL_PAGELINKS.exists():
        real = inputs.with_real_titles(folder, TITLED_LINKS[1])
        cases.append(("pagelinks-2015 with real titles", real, titled))
    for title, dump, key in cases:
        ours, theirs, floor = _against_clickhouse(bench, title, dump, key, "csv")
        print(f"  time against ClickHouse's: {ours.seconds / theirs.seconds:.3f}")
        print(f"  time against inflating alone: {ours.seconds / floor.seconds:.3f}")


def scale(bench: Bench) -> None:
    """Measure time and memory on a table that is far larger than the memory budget."""
    out = bench.folder / "ours.csv"
    small, large = (
        converting(
            f"{rows // 10**6}M rows", inputs.dump(bench.folder, LINKS[0], rows), out, "--memory=1G"
        )
        for rows in (LINKS[1], 10 * LINKS[1])
    )
    small.output, small.before = None, lambda: out.unlink(missing_ok=True)
    bench.race("pagelinks-2024 to CSV with --memory 1G", small, large, most_runs=3)
    bench.at_most("peak memory in GB", large.peak_bytes / 1e9, 1.5)
    bench.at_most("time a row, against 20M rows", large.seconds / small.seconds / 10, 1.4)
    out.unlink()


def start(bench: Bench) -> None:
    """Measure how long the command takes to start."""
    helping = Side("--help", [sqlnorm("--help")])
    dump, out = FIXTURES / "examplewiki-20150601-page.sql.gz", bench.folder / "small"
    small = Side("a small dump", [sqlnorm("convert", dump, "-o", out, "--force", "--quiet")])
    bench.race("starting", helping, small)
    bench.at_most("--help, in seconds", helping.seconds, 0.15)
    bench.at_most("a small dump, in seconds", small.seconds, 0.8)


def query(bench: Bench) -> None:
    """Compare a first query on a dump with a repeated one, which uses the cache."""
    os.environ["SQLNORM_CACHE_DIR"] = str(cache := bench.folder / "cache")
    sql = "SELECT count(*) FROM pagelinks WHERE pl_from = 700007"
    command = sqlnorm("query", sql, inputs.dump(bench.folder, *LINKS))
    first = Side("first", [command], before=lambda: shutil.rmtree(cache, ignore_errors=True))
    again = Side("repeated", [command])
    bench.race("a query for one page's links in 20M rows", first, again)
    bench.at_most("repeated against first", again.seconds / first.seconds, 0.2)
