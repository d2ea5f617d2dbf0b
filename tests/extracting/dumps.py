"""Small wikis to extract from."""

import json
from xml.sax.saxutils import quoteattr

import sqlnorm
from fixtures import wiki as example
from harness.paths import FIXTURES
from tests.support.xml_dumps import document, page, revision


def article(page_id, title, text=None, revision_id=None):
    return page(page_id, title, revision(revision_id or page_id, text or f"About {page_id}."))


def redirect(page_id, title, target):
    stated = f"<redirect title={quoteattr(target)} />"
    return page(page_id, title, revision(page_id, f"#REDIRECT [[{target}]]"), more=stated)


def write_dump(path, *pages, wiki="enwiki", host="en.wikipedia.org", language="en"):
    xml = document(*pages, wiki=wiki).replace("wiki.example", host)
    path.write_text(xml.replace('xml:lang="en"', f'xml:lang="{language}"'))
    return path


def write_example(folder, date="20261201", *tables):
    """The articles of examplewiki as XML, and the paths of some of its SQL dumps."""
    pages = [
        redirect(each.id, each.title, each.redirect.title)
        if each.redirect
        else article(each.id, each.title, " ".join(f"[[{link}]]" for link in each.links))
        for each in example.PAGES
        if each.id < 48
    ]
    dump = write_dump(folder / f"examplewiki-{date}-pages-articles.xml", *pages, wiki="examplewiki")
    return [dump, *(FIXTURES / f"examplewiki-{date}-{table}.sql.gz" for table in tables)]


def write_list(folder, *lines, name="list.txt"):
    path = folder / name
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def extracted(folder, *sources, **options):
    """The rows, and the report."""
    out = folder / "out.jsonl"
    report = sqlnorm.extract(*sources, output=out, force=True, **{"threads": 1} | options)
    return [json.loads(line) for line in out.read_bytes().splitlines()], report


def titles_of(rows):
    return [row["title"] for row in rows]


def reasons(report):
    return {each.asked: each.reason for each in report.not_found}
