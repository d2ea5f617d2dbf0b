"""A run's XML parts are one source, and a dump that is there in two forms is read once."""

import bz2
import gzip
import json
import os
import threading
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sqlnorm
from tests.sources.test_archives import seven_zip_of, tar_of
from tests.support.notes import notes
from tests.support.running import cli
from tests.support.xml_dumps import document, page, revision

RUN = "testwiki-20260101-pages-articles"
PARTS = {
    f"{RUN}1.xml-p1p9.bz2": [1],
    f"{RUN}2.xml-p10p99.bz2": [10],
    f"{RUN}2.xml-p100p199.bz2": [100],
    f"{RUN}3.xml-p200p299.bz2": [200],
}
FIRST, SECOND, THIRD, LAST = PARTS
ALL = {f"{RUN}-revisions": [1, 10, 100, 200]}


def packed(name, ids, wiki="testwiki"):
    xml = document(*(page(n, f"P{n}", revision(n)) for n in ids), wiki=wiki).encode()
    if name.endswith(".7z"):
        return seven_zip_of({"x": xml})
    return bz2.compress(xml) if ".bz2" in name else xml


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, ids in files.items():
        (folder / name).write_bytes(packed(name, ids))


@pytest.fixture
def convert(tmp_path):
    def run(*sources, **options):
        """The first column of each output by its stem, and the notes."""
        out = tmp_path / "out"
        report = sqlnorm.convert(*sources, output=out, to="parquet", force=True, **options)
        paths = [Path(table.files[0].path) for table in report.tables]
        ids = {path.stem: pq.read_table(path).column(0).to_pylist() for path in paths}
        return ids, "\n".join(note for source in report.sources for note in source.notes)

    return run


def test_parts_are_one_source_however_they_are_named(folder, convert, tmp_path):
    write(folder, PARTS)
    (tmp_path / "run.tar").write_bytes(tar_of({name: packed(name, PARTS[name]) for name in PARTS}))
    assert convert(folder) == (ALL, "")
    assert convert(folder / "*.bz2") == (ALL, "")
    assert convert(*(folder / name for name in reversed(PARTS))) == (ALL, "")
    assert convert(tmp_path / "run.tar") == (ALL, "")


def test_one_part_alone_keeps_its_own_name(folder, convert):
    write(folder, PARTS)
    assert convert(folder / SECOND) == ({f"{RUN}2-p10p99-revisions": [10]}, "")


def test_parts_of_two_wikis_are_refused(folder, convert):
    write(folder, PARTS)
    (folder / LAST).write_bytes(packed(LAST, [200], wiki="otherwiki"))
    with pytest.raises(sqlnorm.DumpError, match="has pages from otherwiki"):
        convert(folder)


def test_a_gap_makes_a_folder_incomplete_but_not_the_parts_that_are_named(folder, convert):
    write(folder, {FIRST: [1], LAST: [200]})
    with pytest.raises(sqlnorm.IncompleteDump, match=r"lacks part 2\..*name the parts"):
        convert(folder)
    for ids, note in (convert(folder, allow_incomplete=True), convert(folder / "*")):
        assert ids == {f"{RUN}-revisions": [1, 200]}
        assert "part 2" in note


@pytest.mark.parametrize(
    ("listing", "text"),
    [
        ("testwiki-20260101-md5sums.txt", "".join(f"{'0' * 32}  {name}\n" for name in PARTS)),
        ("testwiki-20260101-sha1sums.txt", "".join(f"{'0' * 40} *{name}\r\n" for name in PARTS)),
        ("dumpstatus.json", json.dumps({"jobs": {"a": {"files": dict.fromkeys(PARTS, 0)}}})),
        (f"{RUN}.xml.bz2.parts", "\n".join(PARTS)),
    ],
    ids=["md5", "sha1", "status", "fetch"],
)
def test_a_listed_part_that_is_missing(folder, convert, listing, text):
    write(folder, PARTS)
    (folder / listing).write_text(text)
    assert convert(folder) == (ALL, "")
    (folder / THIRD).unlink()
    with pytest.raises(sqlnorm.IncompleteDump, match=f"lacks {THIRD}"):
        convert(folder)


def test_a_content_export_with_a_page_in_two_files(folder, convert):
    names = [f"testwiki-2026-01-01-{each}.xml.bz2" for each in ("p1p4", "p5r5r5", "p5r6r6", "p6p9")]
    write(folder, dict(zip(names, ([1], [5], [5], [6]), strict=True)))
    (folder / names[2]).write_bytes(document(page(5, "P5", revision(7))).encode())
    (folder / "SHA256SUMS").write_text("".join(f"{'0' * 64}  {name}\n" for name in names))
    assert convert(folder) == ({"testwiki-2026-01-01-revisions": [1, 5, 5, 6]}, "")
    (folder / names[3]).unlink()
    with pytest.raises(sqlnorm.IncompleteDump, match=f"lacks {names[3]}"):
        convert(folder)


@pytest.mark.parametrize(
    ("more", "not_read"),
    [
        ({f"{RUN}.xml.bz2": [1, 10, 100, 200]}, FIRST),
        ({name.replace(".bz2", ".7z"): ids for name, ids in PARTS.items()}, FIRST),
        ({FIRST.removesuffix(".bz2"): [1]}, FIRST),
        ({f"{RUN}1.xml-p1p99.7z": [1, 10]}, "p1p99.7z"),
        ({FIRST.replace("1.xml", "-multistream1.xml"): [1]}, "multistream1"),
    ],
    ids=["joined", "7z", "one decompressed", "cut otherwise", "multistream"],
)
def test_two_forms_are_read_once(folder, convert, more, not_read):
    write(folder, PARTS | more)
    for source in (folder, folder / "*"):
        ids, note = convert(source)
        assert ids == ALL
        assert not_read in note.partition("is the same dump")[0].rpartition(": ")[0]


def test_overlapping_parts_are_refused(folder, convert):
    write(folder, PARTS | {f"{RUN}2.xml-p50p150.bz2": [100]})
    with pytest.raises(sqlnorm.DumpError, match="overlapping ranges"):
        convert(folder)


def test_a_broken_part_is_not_passed_over(folder, convert):
    write(folder, PARTS)
    (folder / LAST).write_bytes(b"")
    with pytest.raises(sqlnorm.DumpError, match=LAST):
        convert(folder)


def test_xml_beside_sql_and_our_own_parquet(folder, convert):
    write(folder, {"wiki.xml": [1], "wiki.xml.7z": [1], "wiki.xml.bak": [2]})
    sqlnorm.convert(folder / "wiki.xml", output=folder, to="parquet")
    (folder / "notes.sql").write_text(notes("a"))
    (folder / f"{RUN}-multistream-index1.txt-p1p9.bz2").write_bytes(bz2.compress(b"6:1:A,B\n"))
    ids, note = convert(folder)
    assert ids == {"notes": [1], "wiki-revisions": [1]}
    assert "wiki-revisions.parquet: " in note
    assert "is the same dump" in note
    assert "wiki.xml.bak: a backup" in note
    assert "index" not in note


def test_standard_input_is_told_by_its_content(tmp_path):
    xml = gzip.compress(packed("x.xml", range(1, 200)))
    assert cli("convert", "-", cwd=tmp_path, stdin=xml).returncode == 0
    assert pq.read_table(tmp_path / "revisions.parquet").num_rows == 199


def test_a_named_pipe_is_told_by_its_content(tmp_path, convert):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    xml = packed("x.xml", range(1, 200))
    threading.Thread(target=pipe.write_bytes, args=[xml], daemon=True).start()
    assert convert(pipe)[0] == {"revisions": list(range(1, 200))}


def test_one_program_may_fill_named_pipes_in_turn(tmp_path):
    pipes = [tmp_path / "first", tmp_path / "second"]

    def fill():
        for pipe in pipes:  # Each gets more than a pipe holds.
            pipe.write_text(f"CREATE TABLE {pipe.name} (id int);{' ' * 3_000_000}")

    for pipe in pipes:
        os.mkfifo(pipe)
    threading.Thread(target=fill, daemon=True).start()
    assert [table.name for table in sqlnorm.check(*pipes).tables] == ["first", "second"]
