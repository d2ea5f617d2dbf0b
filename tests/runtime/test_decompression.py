"""Compressed files: joined, padded, cut and damaged."""

import bz2
import gzip
import lzma
from functools import partial

import pytest

import sqlnorm
from sqlnorm.runtime.decompression import decompressed, zstd
from tests.support.reading import TABLE, in_chunks, refusal
from tests.support.running import cli, rows_in

PACKERS = {
    "gzip": partial(gzip.compress, mtime=0),
    "bzip2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zstd": partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: 1}),
}
every_codec = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)

ROWS = [[number, f"row {number**3}"] for number in range(300)]
SQL = (TABLE + "".join(f"INSERT INTO t VALUES ({n},'{v}');\n" for n, v in ROWS)).encode()


def unpacked(data, size=1 << 20):
    return b"".join(decompressed(iter(in_chunks(data, size)), "file", size))


@every_codec
def test_the_content_says_how_a_file_is_compressed(pack):
    assert rows_in(pack(SQL)) == ROWS
    assert rows_in(gzip.compress(pack(SQL))) == ROWS


@every_codec
def test_standard_input_may_be_compressed(pack):
    done = cli("convert", "-", "-o", "-", stdin=pack(SQL))
    assert done.stdout.decode().splitlines()[1:] == [f"{n},{v}" for n, v in ROWS]


@every_codec
@pytest.mark.parametrize("padding", [b"", bytes(4), bytes(512)], ids=len)
def test_joined_streams_are_read_to_the_end(pack, padding):
    data = b"".join(pack(part) + padding for part in (SQL[:500], b"", SQL[500:501], SQL[501:]))
    for size in (*range(1, 20), 100, 1 << 20):
        assert unpacked(data, size) == SQL


def test_the_skippable_frames_of_pzstd():
    skippable = b"P*M\x18\4\0\0\0size"
    assert unpacked(b"".join(skippable + zstd.compress(SQL) for _ in range(2))) == SQL * 2


def test_zstd_with_a_window_of_two_gibibytes():
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert unpacked(compressor.compress(SQL) + compressor.flush()) == SQL


@every_codec
def test_every_cut_is_noticed(pack):
    first, second = pack(SQL[:300]), pack(SQL[300:600])
    for size in set(range(6, len(first + second))) - {len(first)}:
        with pytest.raises(EOFError):
            unpacked((first + second)[:size])


@every_codec
def test_a_cut_is_refused_although_the_sql_looks_whole(pack):
    assert "is incomplete" in refusal(pack(SQL)[:-1])


def test_whole_rows_of_a_cut_file_can_be_kept():
    data = gzip.compress(SQL)
    assert "--allow-incomplete" in refusal(data[: len(data) // 2])
    kept = rows_in(data[: len(data) // 2], allow_incomplete=True)
    assert len(kept) > 100
    assert kept == ROWS[: len(kept)]


@every_codec
def test_no_damaged_byte_changes_the_text_unnoticed(pack):
    data = pack(SQL[:300]) + pack(SQL[300:600])
    for place in range(6, len(data)):
        damaged = data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]
        try:
            assert unpacked(damaged) == SQL[:600]
        except (EOFError, sqlnorm.DumpError):
            continue


@every_codec
def test_other_data_after_the_stream_is_refused(pack):
    assert "is damaged" in refusal(pack(SQL) + b"INSERT INTO t VALUES (-1,'appended');\n")


def test_damage_is_named_rather_than_the_nonsense_it_makes():
    data = gzip.compress(SQL * 20, compresslevel=0).replace(b"(7,", b"(7?", 1)
    assert "is damaged" in refusal(data, memory="64K")


def test_a_cut_schema_file_is_refused(tmp_path):
    schema = tmp_path / "schema.sql.gz"
    schema.write_bytes(gzip.compress(TABLE.encode())[:12])
    assert "incomplete" in refusal(SQL, schema=schema)
