"""The pages, in Chromium."""

import re
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import urldefrag

import duckdb
import pytest
import urllib3
from playwright.sync_api import expect

import sqlnorm
from harness import programs
from harness.browser import chromium
from harness.paths import FIXTURES
from tests.support import large_sites, oracle
from tests.support.imitation import Imitation
from tests.support.large_sites import HISTORY, LONG_NAME, WIKIS
from tests.support.running import rows_in
from tests.support.sites import fixture_dumps, published, put_dumps

PHONE = {"width": 360, "height": 740}
# What is wrong with a page's layout: sideways scrolling, hidden or cut-off facts, small targets.
LAYOUT_FAULTS = """() => {
  const width = document.documentElement.clientWidth, faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (const fact of all("td:not(:empty), pre, p:not(:empty, [hidden]), li")) {
    const box = fact.getBoundingClientRect();
    const isCut = box.right > width || fact.scrollWidth > fact.clientWidth + 1;
    if (isCut || !box.width) faults.push(`hidden or cut off: ${fact.textContent}`);
  }
  for (const target of all("a, button, summary, input, select")) {
    const box = target.getBoundingClientRect();
    if (box.width && Math.min(box.width, box.height) < 44) faults.push(`small: ${target.outerHTML}`);
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A server with a site of 300 wikis at /wikis/, and one of 36 runs at /runs/."""
    folder = tmp_path_factory.mktemp("large")
    dumps = put_dumps(folder / "dumps", "xxwiki", "20260101", fixture_dumps("page", "redirect"))
    published(dumps, folder / "one", base_url="https://example.org/dumps")
    manifest = folder / "one/xxwiki/20260101/manifest.json"
    large_sites.site_of_300_wikis(manifest, folder / "wikis")
    large_sites.site_of_36_runs(manifest, folder / "runs")
    server = Imitation(folder)
    yield server
    server.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport=PHONE, permissions=["clipboard-read", "clipboard-write"])
    page, surprises = context.new_page(), []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("request", lambda sent: sent.is_navigation_request() or surprises.append(sent.url))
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
            assert page.evaluate(LAYOUT_FAULTS) == [], url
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
    programs.require("curl", "xz", "sha256sum")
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
    exec(pandas, variables := {})
    assert len(variables["df"]) == len(rows)
    assert len(duckdb.sql(sql.replace("LIMIT 10", ""))) == len(rows)
    assert duckdb.sql(sql).df().iloc[:, 0].tolist() == [row[0] for row in rows[:10]]


def test_a_site_with_no_address_learns_it_and_shows_a_failure(page, serve, tmp_path):
    dumps = put_dumps(
        tmp_path / "in", "xxwiki", "20260101", fixture_dumps("page") | {"redirect": b"?"}
    )
    sqlnorm.publish(dumps, output=tmp_path / "site", jobs=1)
    server = serve(tmp_path / "site", "/under")
    page.goto(f"{server.url}/xxwiki/20260101/")
    assert page.locator("#redirect .status").inner_text() == "failed"
    assert page.locator(".lead .status").inner_text() == "partly failed"
    assert "text files are compressed with xz" in page.locator("#page").inner_text()
    page.get_by_text("Load it", exact=True).click()
    url = f"{server.url}/xxwiki/20260101/xxwiki-20260101-page.pg.sql.xz"
    assert f"curl -fsS --fail-early -O '{url}'" in copied(page, "Postgres")


def wikis_shown(page):
    return page.locator("tr[data-name]:visible td:first-child").all_inner_texts()


@pytest.mark.parametrize(
    "path",
    [
        "wikis/",
        "wikis/all-wikis/page.html",
        "runs/xxwiki/",
        "runs/xxwiki/20240601/",
        "runs/xxwiki/tables/redirect.html",
        f"runs/xxwiki/tables/{HISTORY}.html",
    ],
)
def test_a_large_site_fits_every_width(large, page, path):
    page.goto(f"{large.url}/{path}")
    unfold(page)
    for width in (320, 390, 810, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(LAYOUT_FAULTS) == [], width


def test_wikis_are_filtered_by_name_and_by_table(large, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{large.url}/wikis/")
    assert page.evaluate("document.documentElement.scrollHeight") < 3 * 800
    page.get_by_label("Find a wiki").fill(" OWikiB")
    named = [wiki for wiki in WIKIS if "owikib" in wiki]
    assert wikis_shown(page) == named
    page.get_by_label("That has the table").select_option("redirect")
    assert wikis_shown(page) == [wiki for wiki in named if wiki in WIKIS[::3]] != []
    page.get_by_label("Find a wiki").fill("")
    assert page.get_by_role("status").inner_text() == "100 of 300 wikis"
    page.get_by_label("That has the table").select_option("page")  # It failed in one wiki.
    assert page.get_by_role("status").inner_text() == "299 of 300 wikis"
    page.get_by_label("Find a wiki").fill("nowhere")
    assert page.get_by_role("status").inner_text() == "No wiki matches."
    page.get_by_label("Find a wiki").fill("")
    page.get_by_label("That has the table").select_option("")
    assert wikis_shown(page) == WIKIS[:20]


def test_without_javascript(large, browser):
    with browser.new_context(viewport=PHONE, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{large.url}/wikis/")
        assert not page.locator("form").is_visible()
        page.locator("summary", has_text=LONG_NAME).press("Enter")
        assert wikis_shown(page)[-1] == LONG_NAME
        page.get_by_role("link", name="redirect 100 wikis").press("Enter")
        expect(page.locator("td:first-child")).to_have_text(WIKIS[::3])

        page.goto(f"{large.url}/runs/xxwiki/")
        page.get_by_role("link", name="870 parts").press("Enter")
        page.wait_for_url(f"**/{HISTORY}.html#*")
        last_parts = page.locator("summary", has_text="851 to 870")
        expect(last_parts).to_be_visible()
        last_parts.press("Enter")
        assert page.locator("a[href$='.part-0870-of-0870.parquet']").is_visible()
        assert page.get_by_text("Replace SITE_URL with").is_visible()
        assert page.locator("button:visible").count() == 0


def test_runs_lead_to_each_other(large, page):
    wiki = f"{large.url}/runs/xxwiki"
    page.goto(f"{wiki}/20251101/")
    assert page.get_by_text("A newer run exists").is_visible()
    assert page.locator("[rel=prev]").get_attribute("href") == "../20251001/"
    assert "sqlnorm sync" not in page.locator("#page").text_content()
    page.get_by_role("link", name="Next run 2025-12-01").click()
    page.wait_for_url(f"{wiki}/20251201/")
    assert page.locator(".notice, [rel=next]").count() == 0
    assert "sqlnorm sync" in page.locator("#page").text_content()
    page.locator("#redirect").get_by_role("link", name="last good run").click()
    page.wait_for_url(f"{wiki}/20251101/#redirect")


def test_a_tables_page_starts_with_its_last_good_downloads(large, page):
    page.goto(f"{large.url}/runs/xxwiki/tables/redirect.html")
    assert "2025-12-01, this table could not be published" in page.locator(".notice").inner_text()
    links = {
        "Parquet": "xxwiki/20251101/xxwiki-20251101-redirect.parquet",
        "SHA-256 checksums": "xxwiki/20251101/xxwiki-20251101-sha256sums.txt",
        "Torrent": "xxwiki/20251101/xxwiki-20251101.torrent",
        "RSS feed": "xxwiki/latest/xxwiki-latest-redirect-rss.xml",
        "In other wikis": "all-wikis/redirect.html",
    }
    for name, path in links.items():
        link = page.get_by_role("link", name=name)
        assert link.get_attribute("href") == f"../../{path}"
        assert link.bounding_box()["y"] < PHONE["height"]
    text = page.locator("main").inner_text()
    assert "The rows may have changed since 2025-10-01" in text
    assert "The wiki itself may run another version" in text
    assert "replace DB" in text
    assert "SITE_URL" not in text


def test_a_refused_copy_says_so(large, page):
    page.goto(f"{large.url}/runs/xxwiki/tables/page.html")
    page.evaluate("""() => {
      navigator.clipboard.writeText = () => Promise.reject(new DOMException("", "NotAllowedError"));
      document.execCommand = () => false;
    }""")
    button = page.get_by_label("Copy the command for DuckDB")
    button.click()
    page.get_by_text("Not copied").wait_for()
    assert button.inner_text() == "Copy"
    assert page.evaluate("getSelection().toString()").startswith("SELECT * FROM read_parquet")


def pages_of(site):
    """Each page's inode and time, which change when it is written."""
    return {
        str(path.relative_to(site)): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in site.rglob("*.html")
    }


def dead_links(site):
    return [
        (str(page), link)
        for page in site.rglob("*.html")
        for link in re.findall(r'<a [^>]*href="([^"#]+)', page.read_text())
        if not (page.parent / link).exists()
    ]


def test_pages_stay_true_and_only_those_that_differ_are_written(tmp_path):
    site, dumps = tmp_path / "site", tmp_path / "dumps"
    settings = {"formats": ["jsonl"], "base_url": "https://example.org", "keep": 3}
    for date in ("20260101", "20260201", "20260301"):
        put_dumps(dumps, "xxwiki", date, fixture_dumps("redirect"))
    put_dumps(dumps, "yywiki", "20260101", fixture_dumps("redirect", "page"))
    published(dumps, site, **settings)
    before = pages_of(site)

    put_dumps(dumps, "xxwiki", "20260401", fixture_dumps("redirect"))
    published(dumps, site, **settings)
    written = {name for name, stamp in pages_of(site).items() if before.get(name) != stamp}
    runs = {f"xxwiki/{date}/index.html" for date in ("20260201", "20260301", "20260401")}
    others = {"xxwiki/index.html", "xxwiki/tables/redirect.html", "all-wikis/redirect.html"}
    assert written == {"index.html", *runs, *others}
    assert not (site / "xxwiki/20260101").exists()
    assert dead_links(site) == []
    assert "A newer run exists" in (site / "xxwiki/20260301/index.html").read_text()
    assert "xxwiki-20260401.torrent" in (site / "xxwiki/tables/redirect.html").read_text()

    (site / "all-wikis/about.html").write_text("The keeper's own page")
    published(dumps, site, tables=["redirect"], withdraw=["page"], **settings)
    assert {path.stem for path in site.glob("all-wikis/*")} == {"about", "redirect"}
    assert dead_links(site) == []


def test_a_site_of_the_first_release_gets_the_new_pages(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/site-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    site = tmp_path / "site"
    old_pages = pages_of(site)
    dumps = put_dumps(tmp_path / "dumps", "yywiki", "20260101", fixture_dumps("redirect"))
    sqlnorm.publish(dumps, output=site, formats=["jsonl"], jobs=1)
    assert set(old_pages) < set(pages_of(site))
    assert "A newer run exists" in (site / "xxwiki/20260101/index.html").read_text()
    assert "xxwiki/tables/things.html" in (site / "all-wikis/things.html").read_text()
    assert dead_links(site) == []
