"""Run the benchmarks. Leave the machine otherwise idle."""

import argparse
import compileall
from pathlib import Path

from benchmarks import articles, chart, compression, files, memory, servers, sqlite_files, xml_dumps
from benchmarks.measuring import Bench
from harness.paths import ROOT

SUITES = {
    suite.__name__: suite
    for suite in (
        compression.bare,
        files.convert,
        files.variations,
        files.mwsql,
        files.scale,
        memory.memory,
        files.start,
        compression.xz,
        compression.bzip2,
        files.query,
        servers.load,
        servers.load_without_indexes,
        servers.load_side_by_side,
        servers.changes,
        sqlite_files.sqlite,
        xml_dumps.xml,
        xml_dumps.history,
        xml_dumps.xml_changes,
        articles.extract,
    )
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; or all")
parser.add_argument("--runs", type=int, default=5, help="of each side; slow jobs get fewer")
parser.add_argument("--folder", type=Path, default=ROOT / "build/bench", help="needs 15 GB")
parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the convert suite")
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"there is no suite {unknown.pop()}")

compileall.compile_dir(ROOT / "sqlnorm", quiet=1)  # As installing a wheel does.
options.folder.mkdir(parents=True, exist_ok=True)
bench = Bench(options.folder.absolute(), options.runs)
for name in options.suites or SUITES:
    bench.races.clear()
    SUITES[name](bench)
    if options.chart and name == "convert":
        options.chart.write_text(chart.draw(bench.races))
print(f"\nTargets missed: {bench.missed}")
