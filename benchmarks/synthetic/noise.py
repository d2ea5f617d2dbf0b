"""Randomness without state: the same numbers and seed always give the same result."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

# SplitMix64's constants. All are odd, so multiplying by one loses no bit.
GOLDEN_RATIO = 0x9E3779B97F4A7C15
MULTIPLIERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


def noise(numbers: Numbers, seed: int) -> Numbers:
    """A random non-negative integer for each number."""
    return (_scrambled(numbers.view(np.uint64), 64, seed) >> 1).view(np.int64)


def shuffled(numbers: Numbers, count: int, seed: int) -> Numbers:
    """Where each number goes in one random permutation of `range(count)`."""
    bits = max(count.bit_length(), 2)
    places = _scrambled(numbers.view(np.uint64), bits, seed)
    # Scrambling again whatever lands outside the range keeps the mapping one to one.
    outside = np.flatnonzero(places >= count)
    while outside.size:
        places[outside] = _scrambled(places[outside], bits, seed)
        outside = outside[places[outside] >= count]
    return places.view(np.int64)


def pick_in_slice(index: Numbers, slices: Numbers | int, total: int, chance: Numbers) -> Numbers:
    """A number from the `index`th of equal slices of `range(total)`. Picks rise with `index`."""
    start, stop = index * total // slices, (index + 1) * total // slices
    return start + chance % (stop - start)


def _scrambled(values: NDArray[np.uint64], bits: int, seed: int) -> NDArray[np.uint64]:
    """A one-to-one mapping of the integers of `bits` bits."""
    mask = np.uint64(2**bits - 1)
    values = values + np.uint64(seed * GOLDEN_RATIO % 2**64)
    for multiplier in (GOLDEN_RATIO, *MULTIPLIERS):
        values *= np.uint64(multiplier)
        values &= mask
        values ^= values >> np.uint64(bits // 2)
    return values
