"""What is particular to loading into a DuckDB file."""

import os
import resource
import stat

import pytest

import sqlnorm
from sqlnorm.databases.duckdb.target import DuckdbTarget
from tests.databases.targets import DuckdbFile
from tests.support.notes import bodies, notes
from tests.support.running import cli, write_sql


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_a_disk_that_fills_at_the_last_checkpoint_is_an_error(tmp_path):
    dump, file = write_sql(tmp_path, notes("a")), tmp_path / "full.duckdb"

    def limit_files():  # Room for the header and the log, but not for a block of 256 kB.
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = cli("load", dump, "--into", file, preexec_fn=limit_files)
    assert done.returncode == 1
    assert "only in full.duckdb.wal" in done.stderr
    assert "Loaded" not in done.stderr
    sqlnorm.load(dump, into=file)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dump.sql", "full.duckdb"]
    assert bodies(DuckdbFile(str(file))) == ["a"]


@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_a_new_file_and_its_log_are_as_private_as_the_sources(mode, tmp_path, monkeypatch):
    public = write_sql(tmp_path, notes("a", name="one"), "one.sql")
    private = write_sql(tmp_path, notes("b", name="two"), "two.sql")
    private.chmod(mode)
    log, logs, checkpoint = tmp_path / "new.duckdb.wal", [], DuckdbTarget._checkpoint

    def look_and_checkpoint(database):
        logs.append((mode_of(log), log.stat().st_size > 0))
        checkpoint(database)

    monkeypatch.setattr(DuckdbTarget, "_checkpoint", look_and_checkpoint)
    sqlnorm.load(public, private, into=tmp_path / "new.duckdb")
    assert mode_of(tmp_path / "new.duckdb") == mode
    assert logs == [(mode, True), (mode, True)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.duckdb", "one.sql", "two.sql"]


@pytest.mark.usefixtures("usual_umask")
def test_a_file_that_exists_keeps_its_mode(tmp_path):
    file, dump = tmp_path / "old.duckdb", write_sql(tmp_path, notes("a"))
    DuckdbFile(str(file)).query("CREATE TABLE mine (id int)")
    dump.chmod(0o600)
    sqlnorm.load(dump, into=file)
    assert mode_of(file) == 0o644


def test_names_that_differ_in_the_case_of_an_accent_are_two_tables(tmp_path):
    target = DuckdbFile(str(tmp_path / "two.duckdb"))
    for name in ("É", "é"):
        sqlnorm.load(write_sql(tmp_path, notes(name, name=name)), into=target.url)
    assert (bodies(target, "É"), bodies(target, "é")) == (["É"], ["é"])
    assert target.query("SELECT count(*) FROM sqlnorm_tables") == [(2,)]
