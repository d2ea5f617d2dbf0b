"""A 7z archive of one file, read like any other compression."""

import gzip
import random
import tracemalloc

import py7zr
import pytest

import sqlnorm
from sqlnorm.runtime.decompression import decompressed, read_chunks, read_head

TEXT = b"".join(b"line %d of the text\n" % number**2 for number in range(20_000))
LZMA2 = [{"id": py7zr.FILTER_LZMA2, "preset": 0}]
METHODS = {
    "lzma2": LZMA2,
    "lzma": [{"id": py7zr.FILTER_LZMA, "preset": 0}],
    "x86 and lzma2": [{"id": py7zr.FILTER_X86}, *LZMA2],
    "x86 and lzma": [{"id": py7zr.FILTER_X86}, {"id": py7zr.FILTER_LZMA, "preset": 0}],
    "bzip2": [{"id": py7zr.FILTER_BZIP2}],
    "deflate": [{"id": py7zr.FILTER_DEFLATE}],
    "ppmd": [{"id": py7zr.FILTER_PPMD, "order": 6, "mem": 20}],
    "copy": [{"id": py7zr.FILTER_COPY}],
}


@pytest.fixture
def packed(tmp_path):
    def pack(*contents, filters=LZMA2, **options):
        path = tmp_path / "file.7z"
        with py7zr.SevenZipFile(path, "w", filters=filters, **options) as archive:
            for number, content in enumerate(contents):
                archive.writestr(content, f"member{number}")
        return path

    return pack


def content_of(path):
    return b"".join(read_chunks(path))


@pytest.mark.parametrize("filters", METHODS.values(), ids=METHODS)
def test_each_method_gives_small_chunks_and_full_progress(packed, filters):
    path, progress = packed(TEXT, filters=filters), []
    chunks = list(read_chunks(path, 5000, progress.append))
    assert b"".join(chunks) == TEXT
    assert max(map(len, chunks)) <= 5000
    assert sum(progress) == path.stat().st_size
    assert read_head(path, 100) == TEXT[:100]


def test_the_file_inside_may_be_empty_or_compressed(packed):
    assert content_of(packed(b"")) == b""
    assert content_of(packed(gzip.compress(TEXT, 1))) == TEXT


def test_neither_input_nor_output_piles_up(packed):
    noise = random.Random(1).randbytes
    path = packed(b"".join(noise(1000) + bytes(3000) for _ in range(2000)))
    chunks = read_chunks(path, 4096)
    first = next(chunks)  # The decoder has its dictionary by now.
    tracemalloc.start()
    try:
        assert len(first) + sum(map(len, chunks)) == 8_000_000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 2


def test_the_head_is_read_without_the_rest(packed):
    path = packed(TEXT, filters=METHODS["copy"])
    path.write_bytes(path.read_bytes().replace(TEXT[-20:], bytes(20)))
    assert read_head(path, 4096) == TEXT[:4096]
    with pytest.raises(sqlnorm.DumpError, match=r"is damaged.*CRC"):
        content_of(path)


def test_every_cut_is_incomplete(packed):
    path = packed(TEXT[:300])
    whole = path.read_bytes()
    for size in range(6, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(sqlnorm.IncompleteDump, match="without its end"):
            content_of(path)


def test_no_damaged_byte_changes_the_text_unnoticed(packed):
    path = packed(TEXT[:300])
    whole = path.read_bytes()
    for place in range(6, len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert content_of(path) == TEXT[:300]
        except sqlnorm.DumpError:
            continue


@pytest.mark.parametrize("header_encryption", [False, True])
def test_an_encrypted_archive(packed, header_encryption):
    path = packed(b"text", filters=None, password="x", header_encryption=header_encryption)
    with pytest.raises(sqlnorm.DumpError, match="is encrypted"):
        content_of(path)


def test_several_files_are_not_joined(packed):
    with pytest.raises(sqlnorm.DumpError, match="archive of 2 files"):
        content_of(packed(b"one", b"two"))


def test_a_stream_is_refused(packed):
    with pytest.raises(sqlnorm.DumpError, match="cannot be read as a stream"):
        list(decompressed(iter([packed(TEXT).read_bytes()]), "standard input", 4096))
