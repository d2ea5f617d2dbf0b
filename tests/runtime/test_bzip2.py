"""bzip2 files, whose blocks are decompressed on several threads."""

import bz2
import random
import subprocess
import sys

import indexed_bzip2
import pytest

import sqlnorm
from sqlnorm.options import Resources
from sqlnorm.runtime.bzip2 import parallel_chunks
from sqlnorm.runtime.decompression import read_chunks
from sqlnorm.runtime.workspace import Workspace

_rng = random.Random(1)
TEXT = b"".join(b"%d,%d\n" % (number, _rng.getrandbits(40)) for number in range(20_000))
BLOCKS = bz2.compress(TEXT, 1)  # Level 1 has blocks of 100 kB, so there are four.
SMALL = [bz2.compress(part) for part in (b"first\n", b"second\n", b"third\n")]


@pytest.fixture
def read(tmp_path):
    def read(data, threads=2):
        (path := tmp_path / "file").write_bytes(data)
        return b"".join(read_chunks(path, 30_000, threads=threads))

    return read


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("streams", [1, 2])
def test_sound_files_are_read_in_parallel(streams, threads, tmp_path):
    (path := tmp_path / "file").write_bytes(BLOCKS * streams)
    progress = []
    assert b"".join(parallel_chunks(path, 30_000, threads, progress.append)) == TEXT * streams
    assert sum(progress) == len(BLOCKS) * streams


@pytest.mark.parametrize("padding", [bytes(1), bytes(512)], ids=len)
def test_padding_and_empty_streams(padding, read):
    assert read(BLOCKS + padding) == TEXT
    assert read(BLOCKS + padding + BLOCKS) == TEXT * 2
    assert read(bz2.compress(b"") + BLOCKS + bz2.compress(b"") + SMALL[0]) == TEXT + b"first\n"
    assert read(bz2.compress(b"")) == b""


@pytest.mark.parametrize(
    "data",
    [BLOCKS + b"garbage", BLOCKS + b"garbage" + SMALL[0], BLOCKS + b"garbage" + SMALL[0][-11:]],
    ids=["at the end", "between streams", "that ends like a stream"],
)
def test_garbage_is_refused(data, read):
    with pytest.raises(sqlnorm.DumpError, match="is damaged"):
        read(data)


def test_padding_at_the_end_prints_no_warning(read, capfd):
    read(BLOCKS + bytes(512))
    assert capfd.readouterr().err == ""


def test_every_cut_is_noticed(read):
    data = SMALL[0] + SMALL[1]
    for size in set(range(6, len(data))) - {len(SMALL[0])}:
        with pytest.raises(EOFError):
            read(data[:size])


def test_the_whole_blocks_of_a_cut_file_are_read(tmp_path):
    (path := tmp_path / "file").write_bytes(BLOCKS[:-1000])
    chunks = []
    with pytest.raises(EOFError):
        chunks.extend(read_chunks(path, threads=2))
    assert len(b"".join(chunks)) > 200_000
    assert TEXT.startswith(b"".join(chunks))


def test_no_damaged_byte_changes_the_text_unnoticed(read):
    data = b"".join(SMALL)
    for place in range(6, len(data)):
        damaged = data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]
        try:
            assert read(damaged) == b"first\nsecond\nthird\n"
        except (EOFError, sqlnorm.DumpError):
            continue


def test_a_block_whose_signature_is_damaged_is_not_passed_over(read, tmp_path):

    (path := tmp_path / "sound").write_bytes(BLOCKS)
    with indexed_bzip2.open(str(path)) as file:
        starts = sorted(file.block_offsets())[:-1]
    assert len(starts) == 5  # Four blocks, and the end mark.
    for start in starts:
        damaged = bytearray(BLOCKS + SMALL[0])
        damaged[start // 8 + 2] ^= 0x10
        with pytest.raises(sqlnorm.DumpError, match="is damaged"):
            read(damaged)


@pytest.mark.parametrize("ending", ["chunks.close()", "pass"])
def test_python_can_end_while_a_file_is_half_read(ending, tmp_path):
    (path := tmp_path / "file").write_bytes(BLOCKS * 50)
    program = (
        "import pathlib, sys; from sqlnorm.runtime.decompression import read_chunks;"
        f"chunks = read_chunks(pathlib.Path(sys.argv[1]), 100, threads=3); next(chunks); {ending}"
    )
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("memory", "threads"), [("64M", 1), ("256M", 2), ("4G", 16)])
def test_the_memory_budget_limits_the_threads(memory, threads):
    with Workspace(Resources(memory, threads=16)) as workspace:
        assert workspace.decompression_threads == threads
