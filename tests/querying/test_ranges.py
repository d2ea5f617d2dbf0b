"""Queries on a published site, which read its Parquet by byte ranges."""

import gzip
import os
import shutil
import signal

import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.errors import DownloadError
from sqlnorm.progress import Progress
from sqlnorm.publishing.runners import LocalRunner
from sqlnorm.publishing.worker import attempt
from sqlnorm.runtime import cache
from sqlnorm.sinks import parquet
from tests.support.engines import rows_of
from tests.support.sites import links_dump, published, put_dumps
from tests.support.stages import AtStage

ROWS = 200_000
FILE = "xxwiki/20260101/xxwiki-20260101-pagelinks.parquet"
KEYS = "SELECT pl_from, pl_target_id FROM pagelinks WHERE pl_from IN (7, 80007, 160007) ORDER BY 1"
FOUND = sorted((n * 7919 % ROWS, n) for n in range(ROWS) if n * 7919 % ROWS % 80_000 == 7)
SUMS = "SELECT sum(pl_from)::BIGINT, sum(pl_target_id)::BIGINT FROM pagelinks"
TOTALS = [(sum(range(ROWS)), sum(range(ROWS)))]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranges")
    dumps = put_dumps(folder / "dumps", "xxwiki", "20260101", {"pagelinks": links_dump(ROWS)})
    namespaces = b'{"query": {"namespaces": {"1": {"id": 1, "*": "Diskussjoni"}}}}'
    (dumps / "xxwiki-20260101-siteinfo-namespaces.json.gz").write_bytes(gzip.compress(namespaces))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "GROUP_ROWS", 2500)
        patch.setattr(LocalRunner, "run", lambda _, task: attempt(task, Progress()))
        published(dumps, folder / "site", formats=["mysql", "parquet"])
    return folder / "site"


@pytest.fixture
def site(original, serve, tmp_path):
    return serve(shutil.copytree(original, tmp_path / "site"))


def ask(site, sql, **options):
    return rows_of(sqlnorm.query(sql, "xxwiki", mirror=site.url, **options))


def share_sent(site):
    """How much of the table's Parquet the server has sent since the last call."""
    assert not [path for path in site.sent if ".sql" in path]
    return site.sent.pop(f"/{FILE}", 0) / (site.root / FILE).stat().st_size


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_a_query_reads_only_what_it_needs_and_only_once(site):
    assert ask(site, KEYS) == FOUND
    first = share_sent(site)
    assert 0 < first < 0.1
    assert ask(site, KEYS) == FOUND
    assert share_sent(site) == 0
    assert ask(site, SUMS) == TOTALS
    assert first + share_sent(site) == pytest.approx(1, abs=0.001)


def test_the_runs_namespaces_come_along(site):
    answer = sqlnorm.query("SELECT name FROM namespaces", "xxwiki:pagelinks", mirror=site.url)
    assert rows_of(answer) == [("Diskussjoni",)]


def test_a_server_without_ranges_gets_a_plain_download(site):
    site.sends_ranges = False
    assert ask(site, KEYS) == FOUND
    assert share_sent(site) >= 1
    assert ask(site, SUMS) == TOTALS
    assert share_sent(site) == 0


def test_failed_requests_and_a_damaged_cache_are_mended(site):
    site.faults[".parquet"] = [(503, {}), "cut", "wrong range", None, None, "cut"]
    assert ask(site, KEYS) == FOUND
    share_sent(site)
    (entry,) = [entry for entry in cache.entries() if ".parquet" in entry.name]
    for piece in entry.path.iterdir():
        flip_a_bit(piece)
    assert ask(site, KEYS) == FOUND
    assert 0 < share_sent(site) < 0.1


@pytest.mark.parametrize("output", [None, "out.csv"])
def test_a_file_that_changes_during_a_query_is_noticed(site, output, tmp_path):
    progress = AtStage("querying", lambda: flip_a_bit(site.root / FILE))
    with pytest.raises(DownloadError, match=r"parquet is damaged, or has changed on the server"):
        ask(site, SUMS, progress=progress, output=output and tmp_path / output)
    assert not (tmp_path / "out.csv").exists()


def test_ctrl_c_ends_a_query_while_the_server_stalls(site):
    def stall_and_interrupt(path):
        del site.take_fault
        os.kill(os.getpid(), signal.SIGINT)
        return "silence"

    progress = AtStage("querying", lambda: setattr(site, "take_fault", stall_and_interrupt))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ask(site, SUMS, progress=progress, threads=1)
    finally:
        signal.signal(signal.SIGINT, previous)
    ranges = [headers["Range"] for headers in site.asked_for(".parquet")]
    assert len(ranges) == len(set(ranges))  # It did not wait to try again.


def test_options_that_change_values_take_the_script(site):
    assert ask(site, "SELECT count(*) FROM pagelinks", where="pl_from < 5") == [(5,)]
    assert f"/{FILE}" not in site.sent


def test_parts_and_every_type_read_as_their_dumps_do(example):
    dumps = example.root.parent / "dumps"
    things = sqlnorm.query("FROM things", "oddwiki", mirror=example.url).table
    assert things.equals(sqlnorm.query("FROM things", *dumps.glob("*-things.*")).table)
    sql = "FROM examplewiki_20150601.links ORDER BY ALL"
    links = sqlnorm.query(sql, "examplewiki/20150601", mirror=example.url)
    assert rows_of(links) == rows_of(sqlnorm.query(sql, FIXTURES))
