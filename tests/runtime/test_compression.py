"""Compression on threads: whole, repeatable, tuned to the data, and shared between files."""

import bz2
import io
import random
import re
import subprocess
from contextlib import closing

import pytest

from harness import programs
from harness.compression import plain_bytes
from sqlnorm.formats import COMPRESSIONS, XZ
from sqlnorm.runtime import xz_tuning
from sqlnorm.runtime.compression import Compressor
from sqlnorm.runtime.workers import Workers
from sqlnorm.runtime.xz import XzContainer
from tests.support.reading import in_chunks


def compressed(data, compression, level, threads, piece=777_777):
    class Collected(list):
        write = list.append

    out, workers = Collected(), Workers(threads)
    compressor = Compressor(out, COMPRESSIONS[compression], level, workers)
    for start in range(0, len(data), piece):
        compressor.write(data[start : start + piece])
    compressor.finish()
    workers.close()
    return b"".join(out)


LINES = b"".join(b"%d,Some_title_of_a_page_%d\n" % (n // 9, n % 9) for n in range(330_000))


@pytest.mark.parametrize("compression", ["xz", "gz", "zst"])
@pytest.mark.parametrize("data", [b"", b"x", LINES], ids=len)
def test_compressed_bytes_are_whole_and_repeatable(compression, data):
    packed = compressed(data, compression, 1, threads=2)
    assert plain_bytes(packed) == data
    assert packed == compressed(data, compression, 1, threads=1, piece=99_999)


@pytest.mark.parametrize("level", [None, 0])
def test_xz_is_one_stream_of_blocks_with_their_sizes(level, tmp_path):
    (path := tmp_path / "lines.xz").write_bytes(compressed(LINES, "xz", level, threads=2))
    xz = programs.find("xz")
    listing = subprocess.run([xz, "--robot", "-lvv", path], capture_output=True, text=True).stdout
    streams, blocks = re.search(r"^file\t(\d+)\t(\d+)", listing, re.MULTILINE).groups()
    assert int(streams) == 1 < int(blocks)
    assert re.search(r"^summary\t\d+\tyes", listing, re.MULTILINE)
    assert programs.run("xz", "-dc", "-T2", str(path)) == LINES


@pytest.mark.parametrize("runs", [0, 1, 300_000])
def test_bzip2_is_one_repeatable_stream(runs):
    # Runs of four bytes are what bzip2's first step makes longer.
    data = b"".join(bytes([byte]) * 4 for byte in random.Random(1).randbytes(runs))
    packed = compressed(data, "bz2", 1, threads=2)
    assert packed == compressed(data, "bz2", 1, threads=1, piece=9_999)
    decompressor = bz2.BZ2Decompressor()
    assert decompressor.decompress(packed) == data
    assert (decompressor.eof, decompressor.unused_data) == (True, b"")


@pytest.mark.parametrize("level", range(10))
def test_every_xz_level_decodes(level):
    assert plain_bytes(compressed(LINES[:9999], "xz", level, threads=1)) == LINES[:9999]


def lines_of_numbers(count):
    rng = random.Random(1)
    return b"".join(b"%d,0,%d\n" % (10**7 + n // 9, rng.randrange(10**7)) for n in range(count))


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of 64 KiB, so that a little data is tuned several times."""
    original = XzContainer.__init__

    def with_small_blocks(container, level):
        original(container, level)
        container.block_bytes = 64 << 10

    monkeypatch.setattr(XzContainer, "__init__", with_small_blocks)
    monkeypatch.setattr(xz_tuning, "_SAMPLE_BYTES", 16 << 10)
    monkeypatch.setattr(xz_tuning, "_SMALLEST_TUNED_BLOCK", 64 << 10)


def side_by_side(contents, piece, threads=2):
    """Compress several files at once, as a FileSet does. Each is a header, rows and a footer."""
    outs, compressors = [io.BytesIO() for _ in contents], []
    with closing(Workers(threads)) as workers:
        for out in outs:
            compressors.append(Compressor(out, XZ, None, workers, list(compressors)))
        for sections in zip(*contents, strict=True):
            for start in range(0, max(map(len, sections)), piece):
                for compressor, section in zip(compressors, sections, strict=True):
                    compressor.write(section[start : start + piece])
            for compressor in compressors:
                compressor.end_section()
        for compressor in compressors:
            compressor.finish()
    return [out.getvalue() for out in outs]


NUMBERS = lines_of_numbers(20_000)
MIXED = LINES[:100_000] + NUMBERS + LINES[:400_000]


@pytest.mark.parametrize("piece", [1000, 200_000])
@pytest.mark.parametrize(
    "other_rows",
    [MIXED, NUMBERS[:100_000] + MIXED[100_000:], MIXED[:-1], MIXED + b"more"],
    ids=["equal", "other start", "shorter", "longer"],
)
def test_a_file_has_the_same_bytes_alone_as_beside_another(other_rows, piece, small_blocks):
    csv, script = (b"a,b\n", MIXED, b""), (b"COPY t;\n", other_rows, b"\\.\n")
    together = side_by_side([csv, script], piece)
    assert list(map(plain_bytes, together)) == [b"".join(csv), b"".join(script)]
    assert together == [side_by_side([each], 7777, threads=1)[0] for each in (csv, script)]


def test_equal_rows_are_compressed_once(small_blocks, monkeypatch):
    sizes, original = [], XzContainer._block

    def counted(data, settings):
        sizes.append(len(data))
        return original(data, settings)

    monkeypatch.setattr(XzContainer, "_block", staticmethod(counted))
    side_by_side([(b"a,b\n", MIXED, b""), (b"COPY t;\n", MIXED, b"\\.\n")], piece=50_000)
    assert sum(sizes) == len(b"a,b\nCOPY t;\n\\.\n") + len(MIXED)


def test_tuning_finds_faster_settings_that_lose_little(small_blocks):
    data, tuner, used = lines_of_numbers(60_000), xz_tuning.Tuner(), set()
    smallest = tuned = 0
    for block in in_chunks(data, 64 << 10):
        used.add(settings := tuner.settings_for(block))
        smallest += xz_tuning._compressed_size(block, xz_tuning.THOROUGH)
        tuned += xz_tuning._compressed_size(block, settings)
    assert xz_tuning.THOROUGH not in used
    assert tuned <= 1.1 * smallest
