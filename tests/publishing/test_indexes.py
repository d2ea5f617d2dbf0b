"""A site's indexes, read by the tools that they are for."""

import hashlib
import json
from dataclasses import asdict
from xml.etree import ElementTree

import frictionless
import pytest

import sqlnorm
from harness.compression import plain_bytes
from harness.paths import FIXTURES
from tests.support.sites import read_json, wait_until

RUN = "examplewiki/20261201"


def test_the_status_has_wikimedia_s_form(example):
    status = read_json(example.root / RUN / "dumpstatus.json")
    assert status["version"] == "0.8"
    assert read_json(example.root / "index.json")["wikis"]["examplewiki"] == status
    assert {"pagetable", "pagepropstable", "namespaces"} < set(status["jobs"])
    for job in status["jobs"].values():
        assert job["status"] == "done"
        for name, facts in job["files"].items():
            assert facts["url"] == f"/{RUN}/{name}"
            assert {"size", "md5", "sha1"} < set(facts)


def test_key_ranges_are_those_of_the_parts(example):
    table = read_json(example.root / RUN / "manifest.json")["tables"]["page"]
    parts = [file for file in table["files"] if file["format"] == "jsonl"]
    assert len(parts) > 1
    for part in parts:
        rows = map(json.loads, plain_bytes(example.root / RUN / part["name"]).splitlines())
        keys = [[row[name] for name in table["key"]] for row in rows]
        assert (keys[0], keys[-1], len(keys)) == (part["first_key"], part["last_key"], part["rows"])


def test_the_drift_report_is_that_of_check(example):
    drift = read_json(example.root / "examplewiki/20150601/examplewiki-20150601-drift.json")
    (checked,) = asdict(sqlnorm.check(FIXTURES / "examplewiki-20150601-page.sql.gz"))["tables"]
    (page,) = (table for table in drift["tables"] if table["name"] == "page")
    assert page["findings"]
    assert page == {fact: checked[fact] for fact in page}


@pytest.mark.parametrize("run", ["examplewiki/20150601", RUN, "oddwiki/20260101"])
def test_frictionless_validates_the_package(example, run):
    report = frictionless.validate(str(example.root / run / "datapackage.json"))
    assert report.flatten(["type", "note"]) == []
    rows = sum(
        t["rows"] for t in read_json(example.root / run / "manifest.json")["tables"].values()
    )
    assert sum(task.stats.get("rows") or 0 for task in report.tasks) == rows


def test_the_package_is_written_as_version_2_demands(example):
    package = read_json(example.root / RUN / "datapackage.json")
    assert package["$schema"] == "https://datapackage.org/profiles/2.0/datapackage.json"
    assert {resource.get("type") for resource in package["resources"]} == {"table", None}
    for resource in package["resources"]:
        if "dialect" in resource:
            assert resource["dialect"]["lineTerminator"] == "\n"


def test_the_catalogue_has_what_dcat_ap_demands(example):
    catalog = read_json(example.root / "catalog.jsonld")
    assert catalog["dct:publisher"]["foaf:name"]
    assert len(catalog["dcat:dataset"]) == 7
    for dataset in (catalog, *catalog["dcat:dataset"]):
        assert dataset["dct:title"] and dataset["dct:description"]
        for distribution in dataset.get("dcat:distribution", []):
            assert distribution["dcat:accessURL"]["@id"].startswith(example.url)


def test_each_table_has_a_feed_and_a_latest_name(example):
    latest = example.root / "examplewiki/latest"
    items = ElementTree.parse(latest / "examplewiki-latest-redirect-rss.xml").findall("*/item")
    links = [f"{example.url}/examplewiki/{date}/" for date in ("20261201", "20150601")]
    assert [item.findtext("link") for item in items] == links
    assert all(item.findtext("pubDate").endswith(" GMT") for item in items)
    newest = example.root / RUN / "examplewiki-20261201-redirect.parquet"
    assert (latest / "examplewiki-latest-redirect.parquet").samefile(newest)
    assert read_json(latest / "examplewiki-latest-page.json")["date"] == "20261201"


def test_libtorrent_gets_the_run_from_the_web_seed(example, tmp_path):
    libtorrent = pytest.importorskip("libtorrent")  # It has no wheel for the newest Python.
    torrent = libtorrent.load_torrent_file(str(example.root / RUN / "examplewiki-20261201.torrent"))
    torrent.save_path = str(tmp_path)
    off = dict.fromkeys(["enable_dht", "enable_lsd", "enable_upnp", "enable_natpmp"], False)
    on = {"listen_interfaces": "127.0.0.1:0", "always_send_user_agent": True}
    alerts = {"alert_mask": libtorrent.alert.category_t.storage_notification}
    session = libtorrent.session(on | off | alerts)
    handle = session.add_torrent(torrent)
    wait_until(lambda: handle.status().is_seeding)
    # It seeds once the pieces are checked in memory, which may be before they are on disk.
    handle.flush_cache()
    flushed = libtorrent.cache_flushed_alert
    wait_until(lambda: any(isinstance(alert, flushed) for alert in session.pop_alerts()))
    sums = (example.root / RUN / "examplewiki-20261201-sha1sums.txt").read_text()
    assert sorted(sums.splitlines()) == sorted(
        f"{hashlib.sha1(path.read_bytes()).hexdigest()}  {path.name}"
        for path in (tmp_path / "20261201").iterdir()
    )
