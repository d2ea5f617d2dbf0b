"""The manual's examples that need a mirror, against one on loopback."""

import bz2
import gzip
import re
import shlex
import textwrap
import zipfile

import pytest

import sqlnorm
from harness.paths import ROOT
from sqlnorm.mirror import client
from tests.support.imitation import add_export, add_run
from tests.support.running import cli
from tests.support.sites import fixture_dumps, links_dump, put_dumps
from tests.support.xml_dumps import document, page, revision

FETCHING, PUBLISHING = (
    (ROOT / f"docs/{name}.md").read_text() for name in ("fetching", "publishing")
)


@pytest.fixture
def upstream(mirror, tmp_path, monkeypatch):
    dumps = fixture_dumps("page", "redirect", "linktarget", "pagelinks")
    namespaces = gzip.compress(b'{"query": {"namespaces": {}}}')
    for wiki, date in (("chwiki", "20240501"), ("simplewiki", "20260101")):
        add_run(mirror.root, wiki, date, dumps, namespaces=namespaces)
    extra = gzip.compress(links_dump(3).replace(b"pagelinks", b"globalimagelinks"))
    add_run(mirror.root, "commonswiki", "20260101", dumps | {"globalimagelinks": extra})
    xml = bz2.compress(document(page(1, "A", revision(1)), wiki="simplewiki").encode())
    for kind in ("history", "current"):
        add_export(mirror.root, kind, "simplewiki", "2026-01-01", {"p1p1.xml.bz2": xml})
    monkeypatch.chdir(tmp_path)
    return mirror


def run_python_example(manual):
    code = re.search(r"## From Python\n(?:.*\n)*?((?:    .*\n)+)", manual)[1]
    exec(textwrap.dedent(code), names := {"sqlnorm": sqlnorm})
    return names["report"]


def test_the_commands_of_fetching(upstream, postgres, tmp_path):
    dump = fixture_dumps("page")["page"]
    (upstream.root / "backups").mkdir()
    (upstream.root / "backups/shop.sql.gz").write_bytes(dump)
    with zipfile.ZipFile(upstream.root / "shop.zip", "w") as archive:
        archive.writestr("shop.sql.gz", dump)
    for example in re.findall(r"^    sqlnorm (.*)", FETCHING, re.MULTILINE):
        line = re.sub(r"https?://[^/\s]+", upstream.url, re.sub(r"--mirror \S+", "", example))
        words = shlex.split(re.sub(r"postgresql://\S*", postgres.url, line), comments=True)
        done = cli(*words, "--mirror", upstream.url)
        assert done.returncode in (0, 3), done.stderr
    assert (tmp_path / "dumps/chwiki-20240501-redirect.sql.gz").exists()
    assert (tmp_path / "simplewiki-20260101-pagelinks.parquet").exists()


def test_the_python_of_fetching(upstream, monkeypatch):
    monkeypatch.setattr(client, "DEFAULT_MIRROR", upstream.url)
    assert run_python_example(FETCHING).date == "20260101"


def test_the_toml_file_of_publishing(upstream, tmp_path):
    toml = re.search(r"```toml\n(.*?)```", PUBLISHING, re.DOTALL)[1]
    toml = re.sub(r'(?m)^from = ".*"', f'from = "{upstream.url}"', toml)
    toml = re.sub(r'(?m)^output = ".*"', 'output = "site"', toml)
    (tmp_path / "mirror.toml").write_text(toml)
    done = cli("publish", "--config", "mirror.toml")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(list(tmp_path.glob("site/*/20260101/*.parquet"))) == 9


def test_the_python_of_publishing(tmp_path, monkeypatch):
    monkeypatch.chdir(
        put_dumps(tmp_path / "dumps", "xxwiki", "20260101", fixture_dumps("page")).parent
    )
    assert [job.table for job in run_python_example(PUBLISHING).published] == ["page"]


def test_advice_names_the_mirror_that_was_asked(upstream):
    done = cli("fetch", "simplewiki", "nothing", "--mirror", upstream.url)
    assert f"`sqlnorm fetch simplewiki --list --mirror {upstream.url}`" in done.stderr
