"""A full disk, a signal or a closed pipe leaves no temporary file and no half of a result."""

import errno
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from random import Random

import pytest

import sqlnorm
from harness.compression import plain_bytes
from sqlnorm.runtime.files import PendingFiles
from sqlnorm.runtime.interrupts import on_interrupt
from tests.support.reading import TABLE
from tests.support.running import COMMAND, cli, write_sql

ROWS = 1500
OPEN_PIPE = "-"  # As a last source, it keeps the command from finishing before it is stopped.
SLOWLY = ["--to", "csv", "--level", "9", "--threads", "1"]


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    """1.5 MB that keep xz busy for long enough to be interrupted."""
    random = Random(0)
    rows = ",".join(f"({-n},'{random.randbytes(500).hex()}')" for n in range(ROWS))
    return write_sql(tmp_path_factory.mktemp("in"), f"{TABLE}INSERT INTO t VALUES {rows};", "t.sql")


@pytest.fixture
def start(tmp_path):
    started = []

    def listen_to_signals():  # A shell starts background jobs with SIGINT ignored.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def start(*arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*COMMAND, "convert", *arguments]
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, env=environment, preexec_fn=listen_to_signals, **pipes
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def wait_until_writing(process, folder):
    process.stdin.write(b"-- The start of OPEN_PIPE shows that it holds SQL.\n" * 100)
    process.stdin.flush()
    while not list(folder.rglob("*.tmp")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def ending_of(process):
    return process.wait(timeout=60), process.stderr.read().decode().strip()


@pytest.mark.parametrize("names", ["SIGINT", "SIGTERM", "SIGHUP", "SIGINT SIGTERM SIGINT"])
def test_signals_while_writing(names, start, dump, tmp_path):
    process = start(dump, OPEN_PIPE, "-o", "new/folder", *SLOWLY)
    wait_until_writing(process, tmp_path)
    for name in names.split():
        process.send_signal(getattr(signal, name))
    assert ending_of(process) == (130, "interrupted")
    assert list(tmp_path.iterdir()) == []


def test_a_signal_while_waiting_for_input(start, dump, tmp_path):
    process = start("-", "--memory", "100K")
    process.stdin.write(dump.read_bytes()[:-100])
    process.stdin.flush()
    process.terminate()
    assert ending_of(process) == (130, "interrupted")
    assert list(tmp_path.iterdir()) == []


def test_an_interrupt_that_a_library_swallows_comes_again():
    program = """if True:
        import contextlib, os, signal, time
        from sqlnorm import cli

        def command(**_):
            with contextlib.suppress(KeyboardInterrupt):
                os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(30)
            time.sleep(30)

        cli.sqlnorm_command.main = command
        cli.main()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"interrupted\n")


def test_the_same_command_works_after_kill_9(start, dump, tmp_path):
    arguments = [dump, "--memory", "100K", *SLOWLY]
    process = start(*arguments, OPEN_PIPE)
    wait_until_writing(process, tmp_path)
    process.kill()
    process.wait()
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv.xz.tmp"]
    assert ending_of(start(*arguments))[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv.xz"]
    assert plain_bytes(tmp_path / "t.csv.xz").count(b"\n") == ROWS + 1


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_a_closed_pipe(to, start, dump, tmp_path):
    process = start(dump, "-o", "-", "--to", to)
    assert process.stdout.read(4)
    process.stdout.close()
    assert ending_of(process) == (141, "")
    assert list(tmp_path.iterdir()) == []


def test_a_closed_pipe_for_messages_keeps_the_status(start):
    process = start("-")
    process.stderr.close()
    process.stdin.close()
    assert process.wait(timeout=60) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--to", "csv", "--compress", "zst"], "cannot write t.csv.zst"),
        (["--to", "parquet"], "cannot write t.parquet"),
        (["--memory", "100K"], "cannot spill rows"),
    ],
)
def test_no_more_room(options, cause, dump, tmp_path):
    def limit_files():  # Writing fails as it does on a full disk, and this needs no mount.
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = cli("convert", dump, *options, cwd=tmp_path, preexec_fn=limit_files)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_disk_that_is_found_full_only_at_the_end_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    source, old = write_sql(tmp_path, TABLE, "t.sql"), write_sql(tmp_path, "old", "t.csv")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(sqlnorm.OutputError, match="No space left"):
        sqlnorm.convert(source, output=old, force=True)
    assert (sorted(tmp_path.iterdir()), old.read_text()) == ([old, source], "old")


def test_an_interrupt_as_a_file_is_opened(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), PendingFiles() as files, monkeypatch.context() as patch:
        patch.setattr(os, "fstat", interrupt)
        files.create(tmp_path / "t.csv")
    assert list(tmp_path.iterdir()) == []


def test_a_later_fault_takes_the_earlier_tables_with_it(tmp_path):
    good, bad = write_sql(tmp_path, TABLE, "a.sql"), write_sql(tmp_path, TABLE[:-5], "b.sql")
    with pytest.raises(sqlnorm.IncompleteDump):
        sqlnorm.convert(good, bad, output=tmp_path)
    assert sorted(tmp_path.iterdir()) == [good, bad]


@pytest.mark.parametrize("condition", ["true", "hash(i, j) = i + j"])
def test_a_signal_stops_a_join_that_would_take_days(dump, condition):
    program = """if True:
        import os, signal, threading
        from sqlnorm import cli
        from sqlnorm.querying import engine

        def execute(self, *arguments, original=engine.QueryEngine._execute):
            relation = original(self, *arguments)
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGTERM]).start()
            return relation

        engine.QueryEngine._execute = execute
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # As in a script's background job.
        cli.main()
    """
    sql = f"SELECT sum(hash(i, j)) FROM range(9_000_000) a(i), range(1_000_000) b(j) WHERE {condition}"
    done = subprocess.run(
        [sys.executable, "-c", program, "query", sql, dump, "--threads", "1"],
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr.strip()) == (130, b"interrupted")


@pytest.mark.parametrize(
    ("handler", "is_cancelled"), [(signal.default_int_handler, True), (lambda *_: None, False)]
)
def test_a_programs_own_signal_handler_cancels_nothing(handler, is_cancelled):
    calls = []
    previous = signal.signal(signal.SIGINT, handler)
    try:
        with suppress(KeyboardInterrupt), on_interrupt(lambda: calls.append("cancel")):
            signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert bool(calls) == is_cancelled
