"""Small dumps to publish, and ways to look at a site."""

import gzip
import json
import time

import sqlnorm
from harness.compression import plain_bytes
from harness.paths import FIXTURES


def fixture_dump(table, date="20261201"):
    return (FIXTURES / f"examplewiki-{date}-{table}.sql.gz").read_bytes()


def fixture_dumps(*tables):
    return {table: fixture_dump(table) for table in tables}


def put_dumps(folder, wiki, date, dumps):
    """Write a run's dumps. `dumps` has each table's gzip data or SQL."""
    folder.mkdir(exist_ok=True)
    for table, dump in dumps.items():
        packed = dump if dump[:1] == b"\x1f" else gzip.compress(dump, 1)
        (folder / f"{wiki}-{date}-{table}.sql.gz").write_bytes(packed)
    return folder


def links_dump(rows):
    """A dump of pagelinks whose rows are out of key order."""
    values = ",".join(f"({n * 7919 % rows},0,{n})" for n in range(rows))
    return f"""
        CREATE TABLE pagelinks (
          pl_from int unsigned NOT NULL, pl_from_namespace int NOT NULL,
          pl_target_id bigint unsigned NOT NULL, PRIMARY KEY (pl_from, pl_target_id)
        ) CHARSET=binary;
        INSERT INTO pagelinks VALUES {values};
    """.encode()


def no_links_dump():
    return links_dump(1).partition(b"INSERT")[0]


def runs_on(site, wiki="xxwiki"):
    return sorted(path.parent.name for path in site.glob(f"{wiki}/*/manifest.json"))


def everything_in(site):
    """The decompressed content of all files, joined."""
    return b"".join(plain_bytes(path) for path in site.rglob("*") if path.is_file())


def published(source, site, **settings):
    """Publish, and insist that nothing failed."""
    report = sqlnorm.publish(source, output=site, **{"jobs": 1} | settings)
    assert report.failures == []
    return report


def read_json(path):
    return json.loads(path.read_bytes())


def statuses(run):
    """The status of each job in a run's dumpstatus.json."""
    return {name: job["status"] for name, job in read_json(run / "dumpstatus.json")["jobs"].items()}


def data_files(site):
    """The content of the files that depend only on the dumps and the settings, by path."""
    patterns = ("*.xz", "*.parquet", "*.torrent", "*sums.txt")
    paths = [path for pattern in patterns for path in site.glob(f"[a-z]*/*/{pattern}")]
    return {str(path.relative_to(site)): path.read_bytes() for path in paths}


def wait_until(condition):
    """Wait for a condition's value to be true. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result
