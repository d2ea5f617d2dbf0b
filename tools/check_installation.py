"""Checks that the sqlnorm installed beside this Python works, and has its data files.

It needs only the runtime dependencies. tools/smoke.sh runs it, and so does cibuildwheel.
"""

import csv
import json
import lzma
import os
import shutil
import subprocess
import sysconfig
import tempfile
from contextlib import chdir
from pathlib import Path

COMMAND = Path(sysconfig.get_path("scripts"), "sqlnorm")
SQL_DUMP = Path(__file__).resolve().parents[1] / "fixtures/examplewiki-20150601-page.sql.gz"
SQL_ROWS = 48
WIKITEXT = "Zürich [[is]] {{convert|5|km}}"
XML_DUMP = f"""<mediawiki><page><title>A</title><ns>0</ns><id>1</id>
<revision><id>2</id><timestamp>2020-01-02T03:04:05Z</timestamp><text>{WIKITEXT}</text></revision>
</page></mediawiki>"""


def sqlnorm(*arguments: str | Path) -> str:
    """Run the installed command, and return its standard output."""
    return subprocess.check_output([COMMAND, *arguments, "--quiet"], encoding="utf-8")


def csv_rows(path: str) -> list[dict[str, str]]:
    """The rows of a .csv.xz file."""
    with lzma.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def check_sql() -> None:
    """Convert a SQL dump, and query the Parquet file."""
    sqlnorm("convert", SQL_DUMP, "-o", "sql", "--to", "csv", "--to", "parquet")
    rows = csv_rows("sql/examplewiki-20150601-page.csv.xz")
    assert len(rows) == SQL_ROWS
    assert "page_lang" in rows[0]  # The dump lacks it, so it comes from the schema files.
    answer = sqlnorm("query", "SELECT count(*) FROM page", "sql/examplewiki-20150601-page.parquet")
    assert answer.split()[-1] == str(SQL_ROWS)


def check_xml() -> None:
    """Convert an XML dump, query the Parquet file, and extract the article."""
    Path("pages.xml").write_text(XML_DUMP, "utf-8")
    sqlnorm("convert", "pages.xml", "-o", "xml", "--to", "csv", "--to", "parquet")
    (revision,) = csv_rows("xml/pages-revisions.csv.xz")
    assert revision["revision_text"] == WIKITEXT
    answer = sqlnorm("query", "SELECT revision_id FROM revisions", "xml/pages-revisions.parquet")
    assert answer.split()[-1] == "2"
    sqlnorm("extract", "xml/pages-revisions.parquet", "-o", "articles.jsonl")
    article = json.loads(Path("articles.jsonl").read_bytes())
    assert article["text"] == "Zürich is 5 km"  # "5 km" comes from the rules for templates.


def check_site() -> None:
    """Publish a site, whose pages come from the HTML templates."""
    Path("dumps").mkdir()
    shutil.copy(SQL_DUMP, "dumps")
    sqlnorm("publish", "--from", "dumps", "-o", "site")
    assert "examplewiki" in Path("site/examplewiki/20150601/index.html").read_text("utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["SQLNORM_CACHE_DIR"] = str(Path(folder, "cache"))
        check_sql()
        check_xml()
        if os.name == "posix":  # A site has symbolic links, which Windows may not allow.
            check_site()
