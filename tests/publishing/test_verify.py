import json
import lzma
import shutil
from pathlib import Path

import pytest

import sqlnorm
from sqlnorm.publishing.manifest import PublishedFile
from tests.support.running import cli
from tests.support.sites import read_json

RUN = "examplewiki/20261201"
STEM = f"{RUN}/examplewiki-20261201"


@pytest.fixture
def site(example, tmp_path):
    return Path(shutil.copytree(example.root, tmp_path / "site", symlinks=True))


def problems(folder, **options):
    return [f"{Path(p.path).name} {p.message}" for p in sqlnorm.verify(folder, **options).problems]


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(("folder", "runs"), [("", 3), ("examplewiki", 2), (RUN, 1)])
def test_a_site_a_wiki_and_a_run_are_sound(example, folder, runs):
    report = sqlnorm.verify(example.root / folder, deep=True)
    assert (report.problems, report.runs) == ([], runs)


@pytest.mark.parametrize(
    "name",
    [
        f"{STEM}-redirect.parquet",
        f"{STEM}-siteinfo-namespaces.json.gz",
        f"{STEM}.torrent",
        f"{STEM}-sha256sums.txt",
        *(f"{RUN}/{name}.json" for name in ("manifest", "dumpstatus", "datapackage")),
        "index.json",
        "catalog.jsonld",
    ],
)
def test_one_flipped_byte_fails(site, name):
    flip(site / name, 0)
    assert len(problems(site)) == 1


def test_the_command_names_each_faulty_file(site):
    flip(site / f"{STEM}-redirect.csv.xz", 99)
    (site / f"{STEM}-redirect.pg.sql.xz").write_bytes(b"short")
    (site / f"{STEM}-redirect.parquet").unlink()
    done = cli("verify", site / RUN)
    assert done.returncode == 1
    for words in ("csv.xz has sha256", "pg.sql.xz has size 5,", "parquet is missing", "3 problems"):
        assert words in done.stderr


def rewrite(site, ending, change):
    """Change a file's lines, and have every index agree with it."""
    path = site / f"{STEM}-redirect.{ending}.xz"
    old = PublishedFile.measure(path)
    lines = lzma.decompress(path.read_bytes()).splitlines(keepends=True)
    change(lines)
    path.write_bytes(lzma.compress(b"".join(lines)))
    new = PublishedFile.measure(path)
    manifest = read_json(site / RUN / "manifest.json")
    for file in manifest["tables"]["redirect"]["files"]:
        if file["sha1"] == old.sha1:
            file.update(size=new.size, md5=new.md5, sha1=new.sha1, sha256=new.sha256)
    (site / RUN / "manifest.json").write_text(json.dumps(manifest))
    (nothing := site.parent / "nothing").mkdir()
    with pytest.raises(sqlnorm.DumpError):  # A publisher first makes the other indexes anew.
        sqlnorm.publish(nothing, output=site)


def swap(place):
    return lambda lines: lines.insert(place, lines.pop(place - 1))


@pytest.mark.parametrize(
    ("ending", "change", "message"),
    [
        ("csv", lambda lines: lines.pop(), "rows, but the manifest says"),
        ("jsonl", lambda lines: lines.pop(), "rows, but the manifest says"),
        ("pg.sql", lambda lines: lines.pop(lines.index(b"\\.\n") - 1), "rows, but the manifest"),
        ("pg.sql", lambda lines: lines.remove(b"\\.\n"), "does not end"),
        ("csv", swap(2), "not in key order"),
        ("csv", lambda lines: lines.append(lines[-1]), "same key"),
        (
            "mysql.sql",
            lambda lines: swap([x[:1] for x in lines].index(b"(") + 1)(lines),
            "key order",
        ),
    ],
)
def test_deep_reads_the_rows(site, ending, change, message):
    rewrite(site, ending, change)
    assert problems(site / RUN) == []
    (problem,) = problems(site / RUN, deep=True)
    assert message in problem


def test_a_manifest_cannot_lead_out_of_its_folder(site):
    path = site / RUN / "manifest.json"
    path.write_text(path.read_text().replace('"withdrawn": []', '"withdrawn": ["../index.html"]'))
    assert "is damaged" in problems(site)[0]
    assert "is damaged" in sqlnorm.publish(site, output=site).failures[0].message
    assert (site / "examplewiki/index.html").exists()


def test_a_manifest_may_have_unknown_fields_but_not_a_newer_version(site):
    path = site / RUN / "manifest.json"
    manifest = read_json(path)
    table = manifest["tables"]["redirect"]
    for entry in (manifest, manifest["sqlnorm"], table, table["files"][0], table["changes"]):
        entry["added_later"] = 1
    path.write_text(json.dumps(manifest))
    assert problems(site) == []
    path.write_text(json.dumps(manifest | {"sqlnorm": {"format": 3}}))
    (problem,) = problems(site)
    assert "from a newer sqlnorm" in problem


def test_a_folder_that_is_no_site_is_not_called_sound(tmp_path):
    with pytest.raises(sqlnorm.DumpError, match=r"has no manifest\.json"):
        sqlnorm.verify(tmp_path)


def test_an_address_is_not_taken_for_a_folder(example):
    with pytest.raises(sqlnorm.UsageError, match="not at its address"):
        sqlnorm.verify(example.url)
