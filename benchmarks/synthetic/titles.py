"""Any number of distinct page titles, invented or recombined from real ones."""

import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.synthetic.literals import joined
from benchmarks.synthetic.noise import Numbers, noise, pick_in_slice

SYLLABLES = [
    *(consonant + vowel for consonant in "bcdfghklmnprstv" for vowel in "aeio"),
    *("al", "an", "el", "en", "or", "us", "ford", "ham", "ing", "stad", "ville"),
]
# What may follow a title's first word, and its share of titles.
ODDITIES = {
    ",": 0.055,
    "é": 0.035,
    "'s": 0.03,
    "\N{EN DASH}": 0.025,
    "ü": 0.018,
    "š": 0.01,
    "東": 0.004,
    "я": 0.004,
    '"': 0.002,
    "\\": 0.0001,
    "),(": 0.0001,
}
VOCABULARY = 60_000
# More titles than this are recombined, not held in memory.
MOST_INVENTED = 4_000_000
# These keep a recombined title within MediaWiki's 255 bytes.
STEM_BYTES, WORD_BYTES, MOST_ADDED_WORDS = 150, 20, 5


class Titles:
    """`count` titles, numbered in byte order.

    When there are too few stems, each gives a run of titles, which differ in the words added.
    """

    def __init__(self, count: int, seed: int, file: Path | None = None) -> None:
        self._count = count
        self._seed = seed
        self._stems = _read(file) if file else _invent(min(count, MOST_INVENTED), seed)
        self._added_words = 0
        if len(self._stems) < count:
            self._prepare_to_recombine()

    def take(self, numbers: Numbers) -> pa.Array:
        chance = noise(numbers, self._seed)
        if not self._added_words:
            return self._stems.take(pick_in_slice(numbers, self._count, len(self._stems), chance))
        stem, place = np.divmod(numbers * len(self._stems), self._count)
        shape = (len(self._words),) * self._added_words
        longest_run = math.ceil(self._count / len(self._stems))
        ending = pick_in_slice(place // len(self._stems), longest_run, math.prod(shape), chance)
        words = [self._words.take(digit) for digit in np.unravel_index(ending, shape)]
        return joined(self._stems.take(stem), *words, separator=b"_")

    def _prepare_to_recombine(self) -> None:
        words = pc.split_pattern(self._stems, "_").flatten()
        self._words = _extensible(_sorted_set(words), WORD_BYTES)
        self._stems = _extensible(self._stems, STEM_BYTES)
        for added in range(1, MOST_ADDED_WORDS + 1):
            if len(self._stems) * len(self._words) ** added >= self._count:
                self._added_words = added
                return
        raise ValueError(f"too few titles to make {self._count:,} from")


def _read(file: Path) -> pa.Array:
    lines = file.read_bytes().replace(b" ", b"_").splitlines()
    return _sorted_set(pa.array([line for line in lines if 0 < len(line) < 256], pa.binary()))


def _invent(count: int, seed: int) -> pa.Array:
    """At least `count` titles of one to four words, some words far more common than others."""
    random = np.random.default_rng(seed)

    def draw(choices: pa.Array, size: int, share: float = 1, skew: int = 1) -> pa.Array:
        picks = (len(choices) * random.random(size) ** skew).astype(np.int64)
        return choices.take(pa.array(picks, mask=random.random(size) >= share))

    syllables = [draw(pa.array(SYLLABLES), VOCABULARY, share) for share in (1, 1, 0.5, 0.5)]
    lower_case = joined(*syllables).cast(pa.string())
    words = pc.utf8_capitalize(lower_case)
    qualifiers = joined(b"(", lower_case[:300], b")")
    oddities, shares = pa.array([*ODDITIES, ""]), [*ODDITIES.values(), 1 - sum(ODDITIES.values())]

    titles = pa.array([], pa.binary())
    while len(titles) < max(count, 1):
        size = (count - len(titles)) * 5 // 4 + 1000  # Some will be repeats.
        oddity = oddities.take(random.choice(len(oddities), size, p=shares))
        first = joined(draw(words, size, skew=3), oddity)
        others = [draw(words, size, share, skew=3) for share in (0.7, 0.5, 0.3)]
        more = joined(first, *others, draw(qualifiers, size, 0.12), separator=b"_")
        titles = pa.concat_arrays([titles, more]).unique()
    return titles.sort()


def _sorted_set(values: pa.Array) -> pa.Array:
    return values.unique().sort()


def _extensible(ordered: pa.Array, most_bytes: int) -> pa.Array:
    """The short values that begin no other, which stay distinct and in order whatever follows."""
    short = ordered.filter(pc.less_equal(pc.binary_length(ordered), most_bytes))
    if len(short) < 2:
        return short
    # Only a value that begins the next can be lifted past it by an ending.
    stays_below = pc.less(joined(short[:-1], b"\xff"), short[1:])
    return short.filter(pa.concat_arrays([stays_below, pa.array([True])]))
