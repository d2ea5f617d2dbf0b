"""Rows laid out for a terminal."""

import pytest
from rich.cells import cell_len

from sqlnorm.querying.display import lay_out

NAMES = [f"column_{number}" for number in range(12)]
ROW = ["2006-02-15 05:03:42", *["2006"] * 11]


def test_a_few_wide_rows_get_a_block_each():
    layout = lay_out(NAMES, [ROW, ROW], 80)
    assert layout.lines[:3] == ["── row 1 ", "column_0   2006-02-15 05:03:42", "column_1   2006"]
    assert (len(layout.lines), layout.omissions) == (26, [])


def test_many_wide_rows_lose_columns_and_say_which():
    layout = lay_out(NAMES, [ROW] * 11, 80)
    assert layout.lines[2].split() == ["2006-02-15", "05:03:42", *["2006"] * 6]
    assert layout.omissions == ["5 columns not shown: column_7, column_8, column_9 and 2 more"]
    assert lay_out(NAMES, [ROW] * 11, 200).omissions == []


def test_text_is_shortened_and_numbers_are_not():
    layout = lay_out(["n", "t"], [["9" * 40, "x" * 100]], 80)
    assert layout.lines[2] == "9" * 40 + "  " + "x" * 37 + "…"
    assert layout.has_shortened_values


@pytest.mark.parametrize("width", [20, 41, 80, 200])
@pytest.mark.parametrize("count", [0, 1, 11])
def test_any_text_stays_on_its_line(width, count):
    row = ["東京" * 80, "a\nb\r\x1b[2J\u202e\t", "e\u0301🙂" * 50, "1" * 500, None]
    layout = lay_out(["名", "b\n", "c", "d", "e" * 300], [row] * count, width)
    assert all(line.isprintable() and cell_len(line) <= width for line in layout.lines)
