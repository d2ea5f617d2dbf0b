"""Decompresses a bzip2 file on several threads, with indexed_bzip2.

That library finds blocks by searching for their signature. So it passes over trailing garbage, and
even over a damaged stream between two sound ones. `parallel_chunks` therefore checks that the
blocks it found make up the whole file.
"""

import atexit
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from sqlnorm.progress import Advance
from sqlnorm.runtime.bzip2_container import END_BITS, HEADER_BYTES, TAIL_BYTES, end_padding

# A block can expand to 46 MB, and the library holds more than one for each thread.
MEMORY_PER_THREAD = 128 << 20

# Blocks are not aligned to bytes, so positions are in bits.
_HEADER_BITS = 8 * HEADER_BYTES


class IrregularBzip2(Exception):
    """A file is not just a series of sound bzip2 streams. It may be cut, damaged or padded."""


def parallel_chunks(
    path: Path, size: int, threads: int, advance: Advance
) -> Generator[bytes, None, None]:
    """Yield the decompressed content. IrregularBzip2 may be raised even after the last chunk."""
    file_bytes = path.stat().st_size
    if not _ends_with_a_stream(path, file_bytes):  # The library would print a warning.
        raise IrregularBzip2
    position = 0
    try:
        with _opened(path, threads) as file:
            while chunk := file.read(size):
                earlier, position = position, max(position, file.tell_compressed() // 8)
                advance(position - earlier)
                yield chunk
            offsets = file.block_offsets()
    except (RuntimeError, ValueError, OSError) as error:
        raise IrregularBzip2 from error
    if not _blocks_cover(offsets, file_bytes):
        raise IrregularBzip2


@contextmanager
def _opened(path: Path, threads: int) -> Iterator[Any]:
    import indexed_bzip2

    with indexed_bzip2.open(str(path), parallelization=threads) as file:
        # The library aborts the process if its threads are still running when Python ends.
        atexit.register(file.close)
        try:
            yield file
        finally:
            atexit.unregister(file.close)


def _ends_with_a_stream(path: Path, file_bytes: int) -> bool:
    """Whether the file ends with an end mark, a CRC, and up to seven bits of padding."""
    with path.open("rb") as file:
        file.seek(max(0, file_bytes - TAIL_BYTES))
        return end_padding(file.read()) is not None


def _blocks_cover(offsets: Mapping[int, int], file_bytes: int) -> bool:
    """Whether the streams begin the file, follow one another, and end it.

    `offsets` maps the position of each block, of each stream's end mark, and of the end of all
    streams, to the number of decompressed bytes before it. Within a stream, its CRC would show a
    missing block.
    """
    positions = sorted(offsets)
    if positions[0] != _HEADER_BITS or positions[-1] != 8 * file_bytes:
        return False
    for position, following in pairwise(positions[:-1]):
        is_end_mark = offsets[position] == offsets[following]
        stream_end = (position + END_BITS + 7) // 8 * 8
        if is_end_mark and following != stream_end + _HEADER_BITS:
            return False
    return True
