"""`convert` with no options, the xz compressor that takes most of its time, and bzip2 input."""

import bz2
import gzip
import lzma
import shutil
from pathlib import Path

from benchmarks import inputs
from benchmarks.files import LINKS, TITLED_LINKS, converting
from benchmarks.measuring import Bench, Side, rival, sqlnorm
from harness import programs

_SAMPLE_BYTES = 4 << 20
_XZ_DEFAULT_LEVEL = 6


def _level_of_equal_size(bench: Bench, csv: Path) -> int:
    """xz's fastest level, up to its default, that packs a sample within 2% of sqlnorm's size."""
    sample, packed = bench.folder / "sample.csv", bench.folder / "sample.xz"
    with csv.open("rb") as file:
        file.seek(csv.stat().st_size // 2)
        sample.write_bytes(data := file.read(_SAMPLE_BYTES))
    ours = Side("", [rival("our_xz", sample, packed, "1")], packed)
    ours.run()
    for level in range(_XZ_DEFAULT_LEVEL):
        if len(lzma.compress(data, preset=level)) <= 1.02 * ours.size:
            return level
    return _XZ_DEFAULT_LEVEL


def bare(bench: Bench) -> None:
    """The README's first command, beside what a user would run instead for the CSV alone."""
    folder, csv = bench.folder / "bare", bench.folder / "theirs.csv"
    for shape, rows in [("page-2015", 2_000_000), LINKS]:
        dump = inputs.dump(bench.folder, shape, rows)
        converting("", dump, csv).run()
        level = _level_of_equal_size(bench, csv)
        ours = Side(
            "sqlnorm: CSV and script",
            [sqlnorm("convert", dump, "-o", f"{folder}/", "--quiet")],
            folder / dump.name.replace(".sql.gz", ".csv.xz"),
            before=lambda: shutil.rmtree(folder, ignore_errors=True),
        )
        theirs = Side(
            f"ClickHouse, xz -{level} -T0: CSV",
            [rival("clickhouse", dump, inputs.KEYS[shape], csv), ["xz", f"-{level}", "-T0", csv]],
            csv.with_suffix(".csv.xz"),
            before=lambda: csv.unlink(missing_ok=True),
        )
        bench.race(f"{shape}, {rows // 10**6}M rows, with no options", ours, theirs, most_runs=3)
        print(f"  size of the CSV against theirs: {ours.size / theirs.size:.3f}")
        bench.at_most("time against theirs", ours.seconds / theirs.seconds, 0.5)


def _compressors(bench: Bench, title: str, dump: Path) -> list[Side]:
    plain = bench.folder / "plain.csv"
    converting("", dump, plain).run()
    outs = [bench.folder / f"{name}.xz" for name in ("one", "two", "six", "plain.csv")]
    sides = [
        Side("sqlnorm, 1 thread", [rival("our_xz", plain, outs[0], "1")], outs[0]),
        Side("sqlnorm, 2 threads", [rival("our_xz", plain, outs[1], "2")], outs[1]),
        Side("sqlnorm --level 6", [rival("our_xz", plain, outs[2], "2", "6")], outs[2]),
        Side("xz -6 -T2", [["xz", "-6", "-T2", "--keep", plain]], outs[3]),
    ]
    bench.race(title, *sides, most_runs=1)
    for out in outs[:3]:
        programs.run("sh", "-c", 'xz -dc -T2 "$0" | cmp - "$1"', str(out), str(plain))
    bench.at_most("size at --level 6, against xz's", sides[2].size / sides[3].size, 1.001)
    return sides


def xz(bench: Bench) -> None:
    """Compare sqlnorm's xz compressor with the xz program, in speed and size."""
    dump = inputs.dump(bench.folder, *LINKS)
    one, two, _, theirs = _compressors(bench, "xz of pagelinks-2024's CSV, 20M rows", dump)
    bench.at_least("two threads against one", one.seconds / two.seconds, 1.8)
    bench.at_least("times faster than xz", theirs.seconds / two.seconds, 5)
    bench.at_most("size against xz's", two.size / theirs.size, 1.1)
    if inputs.REAL_PAGELINKS.exists():
        _, two, _, theirs = _compressors(bench, "xz of mtwiki's pagelinks", inputs.REAL_PAGELINKS)
        bench.at_most("size against xz's", two.size / theirs.size, 1.25)


def bzip2(bench: Bench) -> None:
    """Compare a whole conversion from bzip2 with Python's decompression alone."""
    gzipped = inputs.dump(bench.folder, TITLED_LINKS[0], 2_000_000)
    dump = gzipped.with_suffix(".bz2")
    if not dump.exists():
        dump.write_bytes(bz2.compress(gzip.decompress(gzipped.read_bytes())))
    out = bench.folder / "ours.csv"
    ours = converting("sqlnorm, to sorted CSV", dump, out)
    standard = Side("Python's bz2, decoding alone", [rival("standard_bzip2", dump)])
    bench.race("pagelinks-2015, 2M rows, from bzip2", ours, standard, most_runs=3)
    bench.at_most("time against decoding alone", ours.seconds / standard.seconds, 1)
