"""An output is no more readable than its source, or than the file that it replaces."""

import os
import stat
import subprocess

import pytest

import sqlnorm
from tests.support.notes import notes
from tests.support.running import COMMAND, write_sql
from tests.support.stages import AtStage


@pytest.fixture(autouse=True)
def _usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes_in(folder):
    return {mode_of(path) for path in folder.iterdir()}


def dump_with_mode(folder, mode, name="dump.sql", body="x" * 40):
    path = write_sql(folder, notes(*[body] * 100), name)
    path.chmod(mode)
    return path


@pytest.mark.parametrize("part_size", [None, "1K"])
@pytest.mark.parametrize(
    ("source", "output"),
    [
        (0o600, 0o600),
        (0o400, 0o600),
        (0o640, 0o640),
        (0o604, 0o600),
        (0o444, 0o644),
        (0o777, 0o644),
    ],
    ids=oct,
)
def test_convert_follows_the_source(source, output, part_size, tmp_path):
    while_writing = []
    progress = AtStage("writing", lambda: while_writing.append(modes_in(tmp_path / "out")))
    dump = dump_with_mode(tmp_path, source)
    sqlnorm.convert(dump, output=tmp_path / "out", part_size=part_size, progress=progress)
    assert while_writing == [{output}]
    assert modes_in(tmp_path / "out") == {output}


def test_each_source_decides_for_its_own_outputs(tmp_path):
    dumps = dump_with_mode(tmp_path, 0o600, "a.sql"), dump_with_mode(tmp_path, 0o644, "b.sql")
    sqlnorm.convert(*dumps, output=tmp_path, to="parquet")
    assert [mode_of(path) for path in sorted(tmp_path.glob("*.parquet"))] == [0o600, 0o644]


@pytest.mark.parametrize("part_size", [None, "1K"])
def test_force_does_not_widen_a_file(part_size, tmp_path):
    dump, out = dump_with_mode(tmp_path, 0o644), tmp_path / "out"
    sqlnorm.convert(dump, output=out, part_size=part_size)
    for path in out.iterdir():
        path.chmod(0o600)
    sqlnorm.convert(dump, output=out, part_size=part_size, force=True)
    assert modes_in(out) == {0o600}


def test_query_diff_and_apply_follow_their_most_private_input(tmp_path):
    old, out = dump_with_mode(tmp_path, 0o644, "old.sql"), tmp_path / "out"
    new = dump_with_mode(tmp_path, 0o600, "new.sql", body="secret")
    sqlnorm.query("FROM notes", new, output=out / "answer.csv")
    sqlnorm.diff(old, new, output=out / "changes.parquet")
    sqlnorm.apply(out / "changes.parquet", onto=old, output=out / "new.csv")
    assert modes_in(out) == {0o600}


@pytest.mark.parametrize("arguments", [["convert", "-"]], ids=lambda arguments: arguments[0])
def test_a_file_on_standard_input_counts(arguments, tmp_path):
    with dump_with_mode(tmp_path, 0o600).open() as dump:
        subprocess.run([*COMMAND, *arguments, "-o", tmp_path / "out.csv"], stdin=dump, check=True)
    assert mode_of(tmp_path / "out.csv") == 0o600


def test_the_output_is_for_the_sources_group_alone(tmp_path):
    others = {*os.getgroups(), *([1] if os.geteuid() == 0 else [])} - {os.getegid()}
    if not others:
        pytest.skip("this user is in only one group")
    os.chown(dump := dump_with_mode(tmp_path, 0o640), -1, group := others.pop())
    sqlnorm.convert(dump, output=(output := tmp_path / "notes.csv"))
    assert (mode_of(output), output.stat().st_gid) == (0o640, group)
