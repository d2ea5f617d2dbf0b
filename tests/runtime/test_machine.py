"""Cores, memory and disks."""

import shutil
from pathlib import Path

import pytest

import sqlnorm
from sqlnorm.normalize import forecast
from sqlnorm.runtime import machine
from tests.support.running import write_sql
from tests.support.stages import AtStage


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/jobs/one",
            {
                "jobs/memory.max": "300000000",
                "jobs/one/memory.max": "max",
                "jobs/one/cpu.max": "50000 100000",
            },
        ),
        ("0::/", {"memory.max": "300000000", "cpu.max": "100000 100000"}),
        (
            "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc",
            {
                "memory/memory.limit_in_bytes": "300000000",
                "cpu/cpu.cfs_quota_us": "100000",
                "cpu/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_a_containers_limits_are_respected(membership, files, tmp_path, monkeypatch):
    for name, content in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert (machine.default_memory(), machine.usable_cores()) == (100_000_000, 1)


def test_rows_do_not_spill_into_memory(tmp_path, monkeypatch):
    (ram := tmp_path / "ram").mkdir()
    (tmp_path / "mounts").write_text(f"/dev/sda / ext4 rw 0 0\ntmpfs {ram} tmpfs rw 0 0\n")
    monkeypatch.setattr(machine, "_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(machine.tempfile, "gettempdir", lambda: str(ram))
    assert machine.default_temp_dir(tmp_path) == tmp_path
    assert machine.default_temp_dir(ram) == Path("/var/tmp")


def test_a_disk_that_is_clearly_too_small_is_refused_early(tmp_path, monkeypatch):
    rows = ",".join(f"({number * 7919 % 1000003})" for number in range(400_000))
    dump = write_sql(tmp_path, f"CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES {rows};")
    usage, progress = shutil.disk_usage(tmp_path), AtStage("", None)
    monkeypatch.setattr(forecast, "_SAMPLE_BYTES", 400_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1_000_000))
    with pytest.raises(
        sqlnorm.OutputError,
        match=r"about 1\.\d MB to sort.* and 2\.\d MB for the output.* 1\.0 MB free",
    ):
        sqlnorm.convert(
            dump, output=tmp_path / "t.csv", memory="200k", threads=1, progress=progress
        )
    assert list(tmp_path.iterdir()) == [dump]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=5_000_000))
    assert sqlnorm.convert(dump, output=tmp_path / "t.csv", memory="200k").tables[0].rows == 400_000
