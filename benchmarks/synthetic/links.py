"""Which page links to which."""

from collections.abc import Iterator

import numpy as np

from benchmarks.synthetic.noise import Numbers, noise, pick_in_slice

LINKS_PER_PAGE = 25
# The popularity of targets repeats after this many, so that it fits in the processor's cache.
CYCLE_TARGETS = 2**16
# Key order takes one pass over all links for each such share of them, at 24 bytes a link.
LINKS_PER_PASS = 20_000_000


class Links:
    """Distinct links, numbered by target and then by source. A few targets get most of them."""

    def __init__(self, count: int, per_target: int, seed: int) -> None:
        self.count = count
        self._seed = seed
        self._pages = max(count // LINKS_PER_PAGE, 1000)
        targets = min(count // per_target + 1, CYCLE_TARGETS)
        weights = np.minimum(1 + np.random.default_rng(seed).pareto(1.1, targets), 5000)
        degrees = np.rint(weights * per_target / weights.mean()).astype(np.int64)
        self._degrees = degrees.clip(1, self._pages)
        self._first_link = self._degrees.cumsum() - self._degrees
        self._target_of_link = np.repeat(np.arange(targets), self._degrees)
        _, last_target = self.ends(np.array([max(count - 1, 0)]))
        self.targets = int(last_target[0]) + 1

    def ends(self, numbers: Numbers) -> tuple[Numbers, Numbers]:
        """The source and the target of each link, both counted from 0."""
        cycle, link = np.divmod(numbers, len(self._target_of_link))
        target = self._target_of_link[link]
        source = pick_in_slice(
            link - self._first_link[target],
            self._degrees[target],
            self._pages,
            noise(numbers, self._seed),
        )
        return source, cycle * len(self._degrees) + target

    def by_source(self, batch_size: int) -> Iterator[Numbers]:
        """The numbers of all links, ordered by source and then by target."""
        pages_per_pass = max(self._pages * LINKS_PER_PASS // max(self.count, 1), 1)
        for first_page in range(0, self._pages, pages_per_pass):
            found = []
            for numbers in counting(self.count, batch_size):
                page = self.ends(numbers)[0] - first_page
                wanted = (page >= 0) & (page < pages_per_pass)
                found.append(page[wanted] * self.count + numbers[wanted])
            if found:
                packed = np.concatenate(found)
                packed.sort()
                for start in range(0, len(packed), batch_size):
                    yield packed[start : start + batch_size] % self.count


def counting(count: int, batch_size: int) -> Iterator[Numbers]:
    """`range(count)`, a batch at a time."""
    for start in range(0, count, batch_size):
        yield np.arange(start, min(start + batch_size, count))
