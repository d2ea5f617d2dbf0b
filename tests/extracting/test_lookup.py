"""Chosen articles are found without reading the rest."""

import bz2
import shutil

import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.extracting import multistream
from sqlnorm.sinks import parquet
from tests.extracting.dumps import (
    article,
    extracted,
    reasons,
    redirect,
    titles_of,
    write_dump,
    write_list,
)

ODD_TITLE = 'A: "b" & c\'s &lt;'
DUMP = "enwiki-20260101-pages-articles-multistream.xml.bz2"
INDEX = "enwiki-20260101-pages-articles-multistream-index.txt.bz2"


def pages(first, last):
    special = {150: article(150, ODD_TITLE), 420: redirect(420, "Back", "Page 3")}
    return [special.get(n) or article(n, f"Page {n}") for n in range(first, last + 1)]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multistream")
    sqlnorm.convert(write_dump(folder / "a.xml", *pages(1, 650)), output=folder / DUMP)
    return folder


@pytest.fixture
def dump(original, tmp_path):
    shutil.copy(original / INDEX, tmp_path)
    return shutil.copy(original / DUMP, tmp_path / DUMP)


def index_lines(folder):
    return bz2.decompress((folder / INDEX).read_bytes()).splitlines(keepends=True)


def damage(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 0xFF
    path.write_bytes(content)


def test_other_streams_are_not_decompressed(dump, tmp_path, monkeypatch):
    monkeypatch.setattr(multistream, "_EXCERPT_BYTES", 5000)
    monkeypatch.setattr(multistream, "_CHUNK_BYTES", 1000)
    damage(dump, int(index_lines(tmp_path)[250].split(b":")[0]) + 200)
    titles = write_list(tmp_path, ODD_TITLE.replace("&lt;", "&amp;lt;"), "Back", "Page 650", "None")
    rows, report = extracted(tmp_path, dump, titles=titles)
    assert titles_of(rows) == ["Page 3", ODD_TITLE, "Page 650"]
    assert (reasons(report), report.notes) == ({"None": "no-page"}, [])
    with pytest.raises(sqlnorm.DumpError, match="damaged"):
        extracted(tmp_path, dump, titles=write_list(tmp_path, "Page 250"))


def test_of_two_forms_the_one_with_an_index_is_read(dump, tmp_path):
    plain = tmp_path / DUMP.replace("-multistream", "")
    shutil.copy(dump, plain)
    damage(plain, int(index_lines(tmp_path)[250].split(b":")[0]) + 200)
    rows, _ = extracted(tmp_path, plain, dump, titles=write_list(tmp_path, "Page 650"))
    assert titles_of(rows) == ["Page 650"]


def shifted(line):
    offset, rest = line.split(b":", 1)
    return b"%d:%b" % (int(offset) + 37, rest)


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: lines[:200],
        lambda lines: lines[300:],
        lambda lines: lines[:200] + lines[300:],
        lambda lines: lines[:249] + lines[250:],
        lambda lines: [shifted(line) for line in lines],
        lambda lines: [line.replace(b"Page 251", b"Page 250") for line in lines],
        lambda lines: [b"<html>"],
        lambda lines: [],
    ],
    ids=["cut", "headless", "stream", "line", "offsets", "title", "garbage", "empty"],
)
def test_an_index_that_does_not_fit_is_not_believed(change, dump, tmp_path):
    (tmp_path / INDEX).write_bytes(bz2.compress(b"".join(change(index_lines(tmp_path)))))
    rows, report = extracted(tmp_path, dump, titles=write_list(tmp_path, "Page 250"))
    assert [(row["title"], row["text"]) for row in rows] == [("Page 250", "About 250.")]
    assert "is not the index of" in report.notes[0]


def test_parts_have_an_index_each(tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    for number, (first, last) in enumerate([(1, 400), (401, 450)], start=1):
        xml = write_dump(tmp_path / "a.xml", *pages(first, last))
        sqlnorm.convert(xml, output=tmp_path / DUMP)
        if number == 1:
            damage(tmp_path / DUMP, int(index_lines(tmp_path)[250].split(b":")[0]) + 200)
        for name, ending in [(DUMP, ".xml"), (INDEX, ".txt")]:
            part = name.replace(ending, f"{number}{ending}-p{first}p{last}")
            (tmp_path / name).rename(folder / part)
    rows, report = extracted(tmp_path, folder, titles=write_list(tmp_path, "Back", "Page 401"))
    assert (titles_of(rows), report.notes) == (["Page 3", "Page 401"], [])


def test_wikimedias_own_index(shared, tmp_path):
    dump = shared / "corpus/xml/enwiktionary-20150224-pages-articles-multistream.xml.bz2"
    rows, report = extracted(tmp_path, dump, titles=write_list(tmp_path, "free", "Free"))
    assert (titles_of(rows), reasons(report), report.notes) == (["free"], {"Free": "no-page"}, [])


def test_other_row_groups_are_not_read(original, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_BYTES", 20_000)
    path = tmp_path / "a.parquet"
    sqlnorm.convert(original / "a.xml", output=path)
    metadata = pq.read_metadata(path)
    text = metadata.row_group(metadata.num_row_groups - 1).column(20)
    assert text.path_in_schema == "revision_text"
    damage(path, text.data_page_offset + 50)
    rows, _ = extracted(tmp_path, path, titles=write_list(tmp_path, "Back"))
    assert titles_of(rows) == ["Page 3"]
    with pytest.raises(sqlnorm.DumpError, match="damaged"):
        extracted(tmp_path, path, titles=write_list(tmp_path, "Page 650"))
