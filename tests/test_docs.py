"""The manual's examples run, and its pages are current."""

import doctest
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import sqlnorm
from harness.paths import FIXTURES, ROOT
from harness.terminal import after_the_bars, run_on_terminal, without_colours
from sqlnorm.cli.group import sqlnorm_command
from tests.support.running import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A command after its prompt, and then its output. Within quotes or after \\, a command goes on.
STEP = re.compile(r'^\$ ((?:"[^"]*"|\\\n|[^"\n])+)\n((?:(?!\$ ).*\n)*)', re.MULTILINE)
PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "PAGER": "cat"}


def examples(page):
    """A page's shell examples, as (language, text). In `console`, output follows each command."""
    return re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def shown(script, folder):
    """What a script leaves on a terminal of 100 columns."""
    sent = run_on_terminal(["bash", "-e", "-o", "pipefail", "-c", script], folder, 100, PATH)
    return without_colours(after_the_bars(sent))


def steady(output):
    """The words of an output, less those that vary: times, sizes and the tests' own addresses."""
    output = re.sub(r"\s+\([\d.]+\s+s\)", "", output)  # A quick command shows no time.
    return re.sub(r"[\d.]+\s+(s|[kM]?B)\b|(postgresql|mysql)://\S+", "", output).split()


# docs/csv.md has a test of its own.
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page.stem != "csv"],
    ids=lambda page: page.name,
)
def test_shell_examples_run_and_show_real_output(page, folder, postgres, mariadb):
    def on_our_servers(script):
        script = re.sub(r"postgresql:///\w+", postgres.url, script)
        return re.sub(r"mysql://me@localhost/\w+", mariadb.url, script)

    for language, text in examples(page):
        if language == "sh":
            shown(on_our_servers(text), folder)
            continue
        steps = re.findall(STEP, text)
        assert steps
        for command, output in steps:
            assert steady(shown(on_our_servers(command), folder)) == steady(output)


def test_python_examples(folder):
    results = [doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)]
    for path in (ROOT / "sqlnorm").rglob("*.py"):
        if ">>> " in path.read_text():
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            results.append(doctest.testmod(import_module(name)))
    assert all(result.attempted and not result.failed for result in results)


def test_the_commands_page_is_current():
    # click remembers a command's help option from its first use, which may be in another test.
    made = subprocess.check_output(
        [sys.executable, "-m", "tools.commands_page"], cwd=ROOT, text=True
    )
    assert (ROOT / "docs/commands.md").read_text() == made, "run `make docs`"


@pytest.mark.parametrize("name", sqlnorm_command.commands)
def test_each_command_has_an_example_and_a_function(name):
    assert re.search(rf"Examples?:\n\s+sqlnorm {name}", sqlnorm_command.commands[name].help)
    assert callable(getattr(sqlnorm, name))
    assert f"`{name}`" in (ROOT / "docs/python.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize(
    ("words", "offered"), [("sqlnorm con", "convert"), ("sqlnorm convert --to par", "parquet")]
)
def test_the_shell_completes(words, offered):
    asked = {
        "_SQLNORM_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    done = cli(env=os.environ | asked)
    assert (done.returncode, done.stdout.decode().strip()) == (0, f"plain,{offered}")


def test_the_architecture_page_names_real_files_and_every_package():
    page = (ROOT / "docs/architecture.md").read_text()
    # Names with capitals, such as cli/COMMAND.py, are patterns.
    paths = set(re.findall(r"`([a-z_/0-9]+(?:/|\.pyx?|\.sql))`", page)) - {"sqlnorm/"}
    places = [ROOT / "sqlnorm", ROOT]
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
    packages = {f"{path.parent.name}/" for path in (ROOT / "sqlnorm").glob("*/__init__.py")}
    assert packages - paths == set()
