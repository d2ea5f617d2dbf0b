"""Lists of articles, as people save them."""

import pytest

import sqlnorm
from sqlnorm.extracting import lists

EN, DE = "en.wikipedia.org", "de.wikipedia.org"


def read(reader, content, tmp_path):
    path = tmp_path / "list"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(each.host, each.title or each.page_id or each.item) for each in reader(path)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("https://en.wikipedia.org/wiki/A_b#C", [(EN, "A_b")]),
        ("http://EN.m.wikipedia.org/wiki/AC/DC?useskin=x", [(EN, "AC/DC")]),
        ("en.wikipedia.org/wiki/Who%3F", [(EN, "Who%3F")]),
        ("https://en.wikipedia.org/w/index.php?title=A+%26+b&oldid=1", [(EN, "A & b")]),
        ("https://en.wikipedia.org/w/index.php/A", [(EN, "A")]),
        ("https://en.wikipedia.org/?curid=12", [(EN, 12)]),
        ("https://zh.wikipedia.org/zh-tw/茶", [("zh.wikipedia.org", "茶")]),
        ("en:Steins;Gate; de: Tee;", [(EN, "Steins;Gate"), (DE, "Tee")]),
        ("de:https://en.wikipedia.org/wiki/A", [(EN, "A")]),
        ("Tea", [(None, None)]),
        ("https://[", [(None, None)]),
    ],
)
def test_addresses(line, expected, tmp_path):
    assert read(lists.read_urls, line, tmp_path) == expected


def test_titles_with_a_bom_crlf_blank_lines_and_comments(tmp_path):
    content = "\ufeffA &amp; b \r\n\r\n# not this\r\nAT&T\rIt: a film"
    titles = [title for _, title in read(lists.read_titles, content, tmp_path)]
    assert titles == ["A & b", "AT&T", "It: a film"]


def test_items(tmp_path):
    content = "q1\nQ2 ; Q3  # two\nhttp://www.wikidata.org/entity/Q4\nP5\n"
    assert [item for _, item in read(lists.read_items, content, tmp_path)] == [1, 2, 3, 4, None]


@pytest.mark.parametrize("separator", "\t,")
def test_osm_tags(separator, tmp_path):
    content = (
        "\ufeffname\tWikidata\twikipedia\twikipedia:de\r\n"
        '"Open\tQ1;q2\ten:A\t\r\n\r\n'
        'B\t\t"en:The ""B"""\tBe\r\nshort\r\n'
    )
    found = read(lists.read_osm_tags, content.replace("\t", separator), tmp_path)
    assert found == [(None, 1), (None, 2), (EN, "A"), (EN, 'The "B"'), (DE, "Be")]


@pytest.mark.parametrize(
    ("reader", "content", "problem"),
    [
        (lists.read_osm_tags, "Q1\ten:A\n", "has no column `wikidata` or `wikipedia`"),
        (lists.read_titles, "Tea".encode("utf-16"), "not text in UTF-8"),
        (lists.read_titles, "Café".encode("latin-1"), "not text in UTF-8"),
    ],
)
def test_a_list_that_cannot_be_read(reader, content, problem, tmp_path):
    with pytest.raises(sqlnorm.UsageError, match=problem):
        read(reader, content, tmp_path)
