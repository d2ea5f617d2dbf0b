"""What the command shows on a terminal of 80 columns."""

import os

import pytest
from rich.progress import Task

from harness.paths import FIXTURES
from harness.terminal import (
    HIDE_CURSOR,
    SHOW_CURSOR,
    after_the_bars,
    run_on_terminal,
    without_colours,
)
from sqlnorm.cli import rich_bars
from sqlnorm.cli.group import sqlnorm_command
from tests.support.running import COMMAND, cli

COLUMNS = 80
PAGE = FIXTURES / "examplewiki-20261201-page.sql.gz"


@pytest.fixture
def terminal(tmp_path):
    """Runs the command, and gives all that it sent to the terminal."""

    def run(*arguments):
        variables = {"SQLNORM_CACHE_DIR": str(tmp_path / "cache")}
        return run_on_terminal([*COMMAND, *arguments], tmp_path, COLUMNS, variables)

    return run


def lines_left(sent):
    """What follows the bars, without colours."""
    return without_colours(after_the_bars(sent)).strip("\n").split("\n")


def test_bars_show_and_give_the_cursor_back(terminal):
    sent = terminal("convert", PAGE, "--to", "parquet")
    assert sent.index(HIDE_CURSOR) < sent.index("writing page") < sent.rindex(SHOW_CURSOR)
    assert lines_left(sent)[0].startswith("Converted 1 table with 48 rows")


def test_quiet_shows_nothing(terminal):
    assert terminal("convert", PAGE, "--quiet") == ""


def test_a_bar_that_stands_still_shows_a_falling_rate():
    def shown(now):
        fields = {"unit": "rows", "first": 100}
        task = Task(0, "", total=2100, completed=1100, _get_time=lambda: now, fields=fields)
        task.start_time = 0
        return [
            str(kind().render(task)) for kind in (rich_bars._AmountAndRate, rich_bars._TimeLeft)
        ]

    assert shown(2) == ["1.1k rows, 500 rows/s", "0:02 left"]
    assert shown(100) == ["1.1k rows, 10 rows/s", "1:40 left"]


def test_a_summary_wraps_at_words(terminal):
    dump = FIXTURES / "examplewiki-20150601-pagelinks.sql.gz"
    lines = lines_left(terminal("load", dump, "--into", "wiki.duckdb"))
    assert max(map(len, lines)) <= COLUMNS
    assert "checked against the schema of MediaWiki 1.26" in " ".join(" ".join(lines).split())
    assert not any("INSERT" in line for line in lines)


def test_a_query_is_a_table_that_fits(terminal):
    sql = "SELECT page_id, NULL AS nothing, repeat('x', 200) AS wide FROM page LIMIT 2"
    lines = lines_left(terminal("query", sql, PAGE))
    assert lines[0].split() == ["page_id", "nothing", "wide"]
    assert lines[2].split() == ["1", "NULL", "x" * 61 + "…"]
    assert lines[4:] == ["(2 rows; … ends a shortened value. For everything, use a pipe or -o)"]
    assert max(map(len, lines)) <= COLUMNS
    held = lines_left(terminal("cache"))[0]
    assert held.endswith(PAGE.name) and len(held) <= COLUMNS


def test_no_bar_is_drawn_among_rows(terminal):
    assert "━" not in terminal("diff", PAGE, PAGE, "-o", "-")


@pytest.mark.parametrize("name", sqlnorm_command.commands)
def test_help_fits(terminal, name):
    assert [line for line in lines_left(terminal(name, "--help")) if len(line) > COLUMNS] == []


@pytest.mark.parametrize("words", ["sqlnorm publish --from du", "sqlnorm load x --into du"])
def test_the_shell_completes_paths(words):
    asked = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    done = cli(env=os.environ | asked | {"_SQLNORM_COMPLETE": "bash_complete"})
    assert done.stdout.strip() == b"file,du"
