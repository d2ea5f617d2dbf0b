"""Publishers and workers that die or hang."""

import os
import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import sqlnorm
from sqlnorm.publishing import site_files, task
from sqlnorm.publishing.runners import LocalRunner
from tests.support.imitation import add_run
from tests.support.running import COMMAND
from tests.support.sites import (
    data_files,
    fixture_dumps,
    links_dump,
    published,
    put_dumps,
    read_json,
    wait_until,
)

SETTINGS = {"part_size": "64K", "base_url": "https://example.org"}
ARGUMENTS = ["--part-size", "64K", "--base-url", "https://example.org"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The dumps, and the files that they give."""
    folder = tmp_path_factory.mktemp("undisturbed")
    for wiki in ("aawiki", "bbwiki"):
        tables = fixture_dumps("page", "redirect") | {"pagelinks": links_dump(40_000)}
        put_dumps(folder / "dumps", wiki, "20260101", tables)
    published(folder / "dumps", folder / "site", **SETTINGS)
    return folder / "dumps", data_files(folder / "site")


def finished_files(site):
    """With what would change if they were written again."""
    paths = [
        manifest.with_name(file["name"])
        for manifest in site.glob("*/*/manifest.json")
        for table in read_json(manifest)["tables"].values()
        for file in table["files"]
    ]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def staged_parts(site):
    try:
        return list(site.glob(".sqlnorm/staging/*pagelinks*/*.parquet"))
    except FileNotFoundError:  # A job has just ended.
        return []


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killing_the_publisher_at_random_moments(undisturbed, tmp_path):
    dumps, expected = undisturbed
    site, chance, finished = tmp_path / "site", random.Random(7), {}
    command = [*COMMAND, "publish", "--from", dumps, "-o", site, *ARGUMENTS]

    def signs_of_work():
        return len(staged_parts(site)), len(list(site.glob("*/*/*.parquet")))

    for _ in range(6):
        before = signs_of_work()
        with subprocess.Popen(command) as publisher:
            wait_until(lambda: publisher.poll() is not None or signs_of_work() != before)  # noqa: B023
            time.sleep(chance.uniform(0, 0.25))
            workers = psutil.Process(publisher.pid).children() if publisher.poll() is None else []
            publisher.kill()
        wait_until(lambda: all(map(is_gone, workers)))  # noqa: B023
        assert sqlnorm.verify(site).problems == []
        assert finished.items() <= (finished := finished_files(site)).items()
    published(dumps, site, **SETTINGS)
    assert finished.items() <= finished_files(site).items()
    assert data_files(site) == expected


class Killed(BaseException):
    pass


def test_dying_before_any_change_to_the_site(in_process, tmp_path, monkeypatch):
    """Each rename and deletion in turn, while one run is replaced and another expires."""
    dumps, start, site = (tmp_path / name for name in ("dumps", "start", "site"))
    settings = {"formats": "csv", "compress": "none", "base_url": "https://example.org"}
    for date in ("20260101", "20260201"):
        put_dumps(dumps, "xxwiki", date, fixture_dumps("redirect"))
    published(dumps, start, **settings)
    settings |= {"keep": 1, "compress": "xz"}
    monkeypatch.setattr(site_files, "_sync", lambda path: None)
    snapshots = []

    def with_snapshot(change):
        def changed(path, *arguments, **options):
            if ".sqlnorm" not in (arguments or [path])[0].parts:
                snapshots.append(copy := tmp_path / str(len(snapshots)))
                shutil.copytree(site, copy, symlinks=True)
            return change(path, *arguments, **options)

        return changed

    shutil.copytree(start, site, symlinks=True)
    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, with_snapshot(getattr(Path, name)))
        assert published(dumps, site, **settings).deleted == ["xxwiki/20260101"]

    def listing(folder):
        return sorted(path.relative_to(folder) for path in folder.glob("xxwiki/**/*"))

    assert len(snapshots) > 50
    for snapshot in snapshots:
        assert sqlnorm.verify(snapshot).problems == []
        published(dumps, snapshot, **settings)
        assert (listing(snapshot), data_files(snapshot)) == (listing(site), data_files(site))


def test_a_restarted_job_keeps_its_finished_parts(in_process, undisturbed, tmp_path, monkeypatch):
    dumps, expected = undisturbed
    site, finish = tmp_path / "site", task.finish_file

    def die_in_the_fourth(out, file_type, part, table):
        if part.number == 4 and file_type.format.name == "mysql":
            raise Killed
        return finish(out, file_type, part, table)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(task, "finish_file", die_in_the_fourth)
        published(dumps, site, **SETTINGS)
    kept = {(path.stat().st_ino, path.stat().st_mtime_ns) for path in staged_parts(site)}
    published(dumps, site, **SETTINGS)
    assert len(kept) == 3
    assert kept < set(finished_files(site).values())
    assert data_files(site) == expected


def test_a_worker_that_is_killed_is_replaced(undisturbed, tmp_path, monkeypatch):
    dumps, expected = undisturbed
    site, others = tmp_path / "site", psutil.Process().children()
    killed, run = threading.Event(), LocalRunner.run

    def run_and_wait(runner, task):
        """However slow the test is, the parts are still staged when it looks."""
        failure = run(runner, task)
        if task.table == "pagelinks":
            wait_until(killed.is_set)
        return failure

    monkeypatch.setattr(LocalRunner, "run", run_and_wait)
    with ThreadPoolExecutor() as pool:
        publishing = pool.submit(published, dumps, site, **SETTINGS)
        wait_until(lambda: staged_parts(site))
        (worker,) = set(psutil.Process().children()) - set(others)
        worker.kill()
        killed.set()
        publishing.result()
    assert data_files(site) == expected


def test_a_job_that_hangs_is_stopped(tmp_path):
    (dumps := tmp_path / "dumps").mkdir()
    os.mkfifo(dumps / "xxwiki-20260101-page.sql.gz")  # Opening it never ends.
    (failure,) = sqlnorm.publish(dumps, output=tmp_path / "site", stall_seconds=0.3).failures
    assert failure.message == "it made no progress for 0.3 s, and was stopped. (tried 3 times)"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and the processes of its two workers."""
    file = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as cleanup:

        def start(role, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *common, *arguments]
            process = cleanup.enter_context(subprocess.Popen([*command, "--scheduler-file", file]))
            cleanup.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        alone = ["--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
        workers = [start("worker", *alone) for _ in range(2)]
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = read_json(file)["address"]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_its_publisher_and_a_worker(undisturbed, cluster, mirror, tmp_path):
    (dumps, expected), (address, workers), site = undisturbed, cluster, tmp_path / "site"
    for wiki in ("aawiki", "bbwiki"):
        tables = {p.name.split("-")[2][:-7]: p.read_bytes() for p in dumps.glob(f"{wiki}-*")}
        add_run(mirror.root, wiki, "20260101", tables, namespaces=None)
    mirror.linger = 0.02
    command = [*COMMAND, "publish", "--from", mirror.url, "-o", site, "--scheduler", address]
    command += ["--wiki", "aawiki", "--wiki", "bbwiki", *ARGUMENTS]

    with subprocess.Popen(command) as publisher:
        wait_until(lambda: publisher.poll() is not None or staged_parts(site))
        publisher.kill()
    assert sqlnorm.verify(site).problems == []
    finished = finished_files(site)

    def busy_worker():
        return next((worker for worker in workers if psutil.Process(worker.pid).children()), None)

    with subprocess.Popen(command, stderr=subprocess.PIPE) as publisher:
        wait_until(lambda: publisher.poll() is not None or finished_files(site) != finished)
        wait_until(lambda: busy_worker() or (publisher.poll() is not None and workers[0])).kill()
        assert sqlnorm.verify(site).problems == []
        assert (publisher.communicate()[1], publisher.returncode) == (b"", 0)
    assert finished.items() <= finished_files(site).items()
    assert data_files(site) == expected
    assert mirror.most_busy <= 3
