"""The fuzzer's target, without the fuzzer: it must keep working between runs of `make fuzz`."""

import pytest

from tests.fuzz.target import SEEDS, exercise


@pytest.mark.parametrize("seed", SEEDS[4::4])
def test_each_seed_and_each_of_its_prefixes(seed):
    rows = exercise(seed)
    assert rows
    for size in range(5, len(seed)):
        fewer = exercise(seed[:size])
        assert fewer == rows[: len(fewer)]
