"""The fuzzer's target, without the fuzzer: it must keep working between runs of `make fuzz`."""

import pytest

from tests.fuzz import xml_target
from tests.fuzz.target import SEEDS, exercise

# By table and settings. Table 0's rows are only skipped, and table 1's first row needs backslashes.
WITHOUT_ROWS = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 3)]


@pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: f"table {seed[0]}, settings {seed[1]}")
def test_each_seed_and_each_of_its_prefixes(seed):
    rows = exercise(seed)
    assert (rows == []) == (tuple(seed[:2]) in WITHOUT_ROWS)
    for size in range(5, len(seed)):
        fewer = exercise(seed[:size])
        assert fewer == rows[: len(fewer)]


@pytest.mark.parametrize("seed", xml_target.SEEDS, ids=range(len(xml_target.SEEDS)))
def test_each_xml_seed_and_some_of_its_prefixes(seed):
    pages = xml_target.exercise(seed)["pages"]
    assert len(pages) == 1
    for size in range(3, len(seed), 5):
        assert xml_target.exercise(seed[:size])["pages"] in ([], pages)
