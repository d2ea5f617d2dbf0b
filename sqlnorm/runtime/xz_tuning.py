"""Chooses LZMA2's settings for the data in hand, by trying them on samples of it.

Numbers and titles want different settings, and for sorted ids even the number of digits matters.
Only sizes are compared, never times, so the same data always gives the same bytes.
docs/performance.md has the figures.
"""

import lzma
from functools import lru_cache
from typing import NamedTuple

DICTIONARY_BYTES = 2 << 20
_SAMPLE_BYTES = 512 << 10  # In less, titles would find too few of their distant matches.
_SMALLEST_TUNED_BLOCK = 4 * _SAMPLE_BYTES  # For less, the trials would cost more than they save.
_MOST_BLOCKS_PER_SAMPLE = 64  # Trials then take under 1% of the time.
# How much larger than with THOROUGH the samples may get, on average. The aim for a file is a tenth,
# and a block loses a little more than its sample.
_AVERAGE_GROWTH = 0.085
# The same for one sample. This keeps out settings that miss distant matches, and so lose far more
# on a block than on its sample.
_MOST_GROWTH = 0.16


class XzSettings(NamedTuple):
    """The settings of LZMA2's encoder that trade size for speed."""

    mode: int
    match_finder: int
    depth: int
    nice_length: int  # A match this long is taken without looking for a better one.

    def as_filter(self) -> dict[str, int]:
        """The filter that the lzma module takes."""
        return {
            "id": lzma.FILTER_LZMA2,
            "mode": self.mode,
            "mf": self.match_finder,
            "depth": self.depth,
            "nice_len": self.nice_length,
            "dict_size": DICTIONARY_BYTES,
            "lc": 4,
            "pb": 0,  # Text has no alignment.
        }


# About as small as `xz -6` on link tables, whose short, similar lines gain little from deep search.
THOROUGH = XzSettings(lzma.MODE_NORMAL, lzma.MF_HC4, depth=2, nice_length=32)
_FASTEST_FIRST = (
    # Rows of numbers match the line just before them, which a hash of two bytes finds.
    XzSettings(lzma.MODE_NORMAL, lzma.MF_BT2, depth=1, nice_length=12),
    XzSettings(lzma.MODE_NORMAL, lzma.MF_BT2, depth=1, nice_length=16),
    # Titles match far back, and at length.
    XzSettings(lzma.MODE_FAST, lzma.MF_HC4, depth=4, nice_length=273),
    XzSettings(lzma.MODE_NORMAL, lzma.MF_HC4, depth=1, nice_length=16),
)


class Tuner:
    """Gives each block of a stream the fastest settings that the allowance for growth permits.

    Each block adds to the allowance, and what one block does not use is left for the next.
    """

    def __init__(self) -> None:
        self._blocks = 0
        self._next_sampled_block = 0
        self._sample = b""
        self._allowance = 0.0  # In compressed bytes, at the scale of a sample.

    def settings_for(self, block: bytes) -> XzSettings:
        """The settings for the stream's next block."""
        if self._blocks == self._next_sampled_block and len(block) >= _SMALLEST_TUNED_BLOCK:
            self._sample = block[-_SAMPLE_BYTES:]
            # Rows change fastest at the start of a table, where ids gain digits.
            self._next_sampled_block += min(2 + self._blocks // 2, _MOST_BLOCKS_PER_SAMPLE)
        self._blocks += 1
        if not self._sample:
            return THOROUGH
        smallest = _compressed_size(self._sample, THOROUGH)
        self._allowance += smallest * _AVERAGE_GROWTH
        for settings in _FASTEST_FIRST:
            growth = _compressed_size(self._sample, settings) - smallest
            if growth <= min(self._allowance, smallest * _MOST_GROWTH):
                self._allowance -= growth
                return settings
        return THOROUGH


@lru_cache(maxsize=32)  # A sample serves many blocks, and several files may get the same rows.
def _compressed_size(sample: bytes, settings: XzSettings) -> int:
    return len(lzma.compress(sample, lzma.FORMAT_RAW, filters=[settings.as_filter()]))
