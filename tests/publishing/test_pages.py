"""The pages, in Chromium."""

import os
import shutil
import subprocess
from urllib.parse import urldefrag

import duckdb
import pandas as pd
import pytest
import urllib3
from playwright.sync_api import sync_playwright

import sqlnorm
from harness import programs
from harness.paths import FIXTURES
from tests.support import oracle
from tests.support.running import rows_in
from tests.support.sites import fixture_dumps, put_dumps

PHONE = {"width": 360, "height": 740}
# Without these, Chromium calls home.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("chromium is not installed (on Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport=PHONE, permissions=["clipboard-read", "clipboard-write"])
    page, surprises = context.new_page(), []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
    yield page
    context.close()
    assert surprises == []


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")


def copied(page, label):
    page.get_by_label(f"Copy the command for {label}").click()
    page.get_by_label(f"Copy the command for {label}").get_by_text("Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def test_every_link_works_and_every_page_fits_a_phone(example, page):
    waiting, seen = [f"{example.url}/"], set()
    while waiting:
        if (url := waiting.pop()) in seen:
            continue
        seen.add(url)
        if url.endswith(("/", ".html")):
            assert page.goto(url).status == 200
            unfold(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], url
            links = page.evaluate("[...document.links].map(link => link.href)")
            waiting += [urldefrag(link).url for link in links]
        else:
            assert urllib3.request("HEAD", url, headers={"User-Agent": "test"}).status == 200, url
    data = {path.name for path in example.root.glob("*/2*/*") if path.suffix != ".html"}
    assert {name for name in data if "md5" not in name} <= {url.split("/")[-1] for url in seen}


def test_text_from_a_dump_stays_text(example, page):
    page.goto(f"{example.url}/oddwiki/20260101/")
    unfold(page)
    text = page.locator("#odd").inner_text()
    for odd in ("<img src=x onerror=alert(1)>", "<script>alert(2)</script>", "</table>&"):
        assert odd in text
    assert page.locator("main img, main script").count() == 0


@pytest.mark.parametrize("table", ["redirect", "page"], ids=["whole", "in parts"])
def test_the_copied_commands_work(example, page, postgres, table):
    rows = rows_in(FIXTURES / f"examplewiki-20261201-{table}.sql.gz")
    page.goto(example.url + "/")
    page.get_by_role("link", name="examplewiki").click()
    page.get_by_role("link", name=table, exact=True).click()
    command = copied(page, "Postgres").replace(
        "psql DB", f"{programs.find('psql')} -X {postgres.url}"
    )
    subprocess.run(command, shell=True, check=True, capture_output=True)
    assert sorted(oracle.postgres_rows(postgres, table).rows) == rows
    # DuckDB would download an extension for HTTP, and the server turns Python's own agent away.
    pandas, sql = (
        copied(page, x).replace(example.url, str(example.root)) for x in ("pandas", "DuckDB")
    )
    assert len(eval(pandas, {"pd": pd})) == len(rows)
    assert duckdb.sql(sql).df().iloc[:, 0].tolist() == [row[0] for row in rows[:10]]


def test_a_site_with_no_address_learns_it_and_shows_a_failure(page, serve, tmp_path):
    dumps = put_dumps(
        tmp_path / "in", "xxwiki", "20260101", fixture_dumps("page") | {"redirect": b"?"}
    )
    sqlnorm.publish(dumps, output=tmp_path / "site", jobs=1)
    server = serve(tmp_path / "site", "/under")
    page.goto(f"{server.url}/xxwiki/20260101/")
    assert page.locator("#redirect .status").inner_text() == "failed"
    page.get_by_text("Load it").click()
    url = f"{server.url}/xxwiki/20260101/xxwiki-20260101-page.pg.sql.xz"
    assert f"curl -fsS --fail-early -O '{url}' && " in copied(page, "Postgres")
