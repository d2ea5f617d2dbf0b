"""A zip, tar or 7z archive is read as the folder that it would unpack to."""

import gzip
import io
import random
import stat
import tarfile
import tempfile
import zipfile
import zlib

import inflate64
import py7zr
import pyarrow as pa
import pytest

import sqlnorm
from sqlnorm.runtime.archives import streams
from tests.support.notes import notes
from tests.support.xml_dumps import document, page, revision


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tar_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def seven_zip_of(files):
    packed = io.BytesIO()
    filters = [{"id": py7zr.FILTER_LZMA2, "preset": 0}]
    with py7zr.SevenZipFile(packed, "w", filters=filters) as archive:
        archive.set_encoded_header_mode(False)
        for name, content in files.items():
            archive.writestr(content, name)
    return packed.getvalue()


PACKERS = {
    "zip": zip_of,
    "tar": tar_of,
    "tar.gz": lambda files: gzip.compress(tar_of(files), 1),
    "7z": seven_zip_of,
}


@pytest.fixture(params=PACKERS)
def archive(request, tmp_path):
    def pack(files):
        path = tmp_path / f"backup.{request.param}"
        path.write_bytes(PACKERS[request.param](files))
        return path

    return pack


def only(*kinds):
    return pytest.mark.parametrize("archive", kinds, indirect=True)


def dump(name, *bodies):
    return notes(*bodies, name=name).encode()


@pytest.fixture
def outputs(tmp_path):
    def convert(*sources, **options):
        """The text of each CSV file that is written, by its stem."""
        folder = tmp_path / "out"
        sqlnorm.convert(*sources, output=folder, to="csv", compress="none", force=True, **options)
        return {path.stem: path.read_text() for path in folder.iterdir()}

    return convert


def test_dumps_in_a_top_folder_among_litter(archive, outputs):
    path = archive(
        {
            "README.md": b"# Backup",
            "db/b.sql.gz": gzip.compress(dump("b", "two")),
            "db/a.sql": dump("a", "one"),
            "db/wiki.xml": document(page(1, "A", revision(5))).encode(),
            "db/.DS_Store": b"\0\0\0\1Bud1",
            "__MACOSX/db/._a.sql": b"\0\5\x16\7",
        }
    )
    written = outputs(path)
    assert written.pop("wiki-revisions").splitlines()[1].startswith("1,5,")
    assert written == {"a": "id,body\n1,one\n", "b": "id,body\n1,two\n"}


def test_a_file_a_folder_or_a_pattern_inside_can_be_named(archive, outputs):
    path = archive(
        {"x/a.sql": dump("a", "1"), "y/b.sql": dump("b", "2"), "y/c.sql": dump("c", "3")}
    )
    with pytest.raises(sqlnorm.DumpError, match="x/, y/: a subfolder is read only if you name it"):
        outputs(path)
    assert set(outputs(path / "y/b.sql")) == {"b"}
    assert set(outputs(path / "y")) == {"b", "c"}
    assert set(outputs(path / "*/*.sql")) == {"a", "b", "c"}
    with pytest.raises(sqlnorm.DumpError, match=r"matches z\.sql\. At its top it has x/, y/\."):
        outputs(path / "z.sql")


@only("zip")
def test_patterns_match_inside_as_they_do_on_a_disk(archive, outputs):
    names = ["a.sql", "x/b.sql", "x/y/c.sql", "x/.hidden/d.sql", "__MACOSX/e.sql"]
    path = archive({name: dump(name[-5], "1") for name in names})
    assert [table.name for table in sqlnorm.check(path / "*/y").tables] == ["c"]
    assert set(outputs(path / "**/*.sql")) == {"a", "b", "c"}


def test_a_schema_file_and_its_data_file(archive, outputs):
    schema, _, data = dump("t", "x").partition(b"; ")
    path = archive({"shop-data.sql": data, "shop-schema.sql": schema + b";"})
    assert outputs(path) == {"shop-t": "id,body\n1,x\n"}


def mydumper_files(table_count, chunk_count, body="x"):
    files = {"metadata": b"Finished dump at: 2026-01-01\n"}
    for table in range(table_count):
        files[f"shop.t{table}-schema.sql"] = b"CREATE TABLE t%d (n int, body longtext);" % table
        for chunk in range(chunk_count):
            insert = f"INSERT INTO t{table} VALUES ({chunk}, '{body}');"
            files[f"shop.t{table}.{chunk:05}.sql"] = insert.encode()
    return dict(random.Random(1).sample(sorted(files.items()), len(files)))


def test_a_mydumper_folder_is_named_after_the_archive(archive, outputs):
    rows = "n,body\n0,x\n1,x\n2,x\n"
    assert outputs(archive(mydumper_files(2, 3))) == {"backup-t0": rows, "backup-t1": rows}


@pytest.mark.parametrize("to", ["csv", "parquet", "mysql"])
def test_our_own_parts(archive, tmp_path, to):
    source, bodies = tmp_path / "notes.sql", [f"{n**9:x}" for n in range(3000)]
    source.write_bytes(dump("notes", *bodies))
    sqlnorm.convert(source, output=tmp_path / "own", to=to, part_size="16K")
    files = {path.name: path.read_bytes() for path in (tmp_path / "own").iterdir()}
    assert len(files) > 1
    assert sqlnorm.read(archive(files)).to_arrow()["body"].to_pylist() == bodies
    del files[max(files)]
    with pytest.raises(sqlnorm.IncompleteDump, match="is missing"):
        sqlnorm.read(archive(files))


@only("zip")
def test_a_query_tells_members_apart_and_sees_a_change(archive, tmp_path):
    (tmp_path / "c.sql").write_bytes(dump("c", "3"))
    sqlnorm.convert(tmp_path / "c.sql", output=tmp_path, to="parquet")
    for body in ("old", "new"):
        files = {"a.sql": dump("a", body), "b.sql": dump("b", "2")}
        path = archive(files | {"c.parquet": (tmp_path / "c.parquet").read_bytes()})
        found = sqlnorm.query("SELECT a.body || b.body || c.body AS t FROM a, b, c", path)
        assert pa.table(found).to_pylist() == [{"t": f"{body}23"}]


@only("zip")
def test_loading_skips_what_has_not_changed(archive, tmp_path):
    into = tmp_path / "x.duckdb"
    sqlnorm.load(archive({"a.sql": dump("a", "1")}), into=into)
    report = sqlnorm.load(archive({"a.sql": dump("a", "1"), "b.sql": dump("b", "2")}), into=into)
    assert (report.skipped, [table.name for table in report.tables]) == (["a"], ["b"])


@only("zip")
def test_outputs_are_as_private_as_the_archive(archive, outputs, tmp_path):
    path = archive({"a.sql": dump("a", "1")})
    path.chmod(0o600)
    outputs(path)
    assert stat.S_IMODE((tmp_path / "out/a.csv").stat().st_mode) == 0o600


@only("zip", "tar")
@pytest.mark.parametrize("name", ["../../a.sql", "/x/a.sql", "..\\x\\a.sql", "./a.sql"])
def test_a_name_leads_nowhere_outside(archive, outputs, tmp_path, name):
    path = archive({name: dump("a", "1")})
    assert set(outputs(path)) == {"a"}
    assert set(tmp_path.iterdir()) == {path, tmp_path / "out"}


@only("tar")
def test_two_files_do_not_silently_become_one(archive, outputs):
    with pytest.raises(sqlnorm.DumpError, match="two files that would get one name"):
        outputs(archive({"a.sql": dump("a", "1"), "../a.sql": dump("a", "2")}))


def test_a_nested_archive_is_named(archive, outputs):
    path = archive({"inner.zip": zip_of({"a.sql": dump("a", "1")}), "notes.md": b""})
    with pytest.raises(sqlnorm.DumpError, match=r"inner\.zip: an archive inside an archive"):
        outputs(path)
    with pytest.raises(sqlnorm.DumpError, match="is a zip archive, which cannot be read from"):
        outputs(path / "inner.zip")


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "a.sql").write_bytes(dump("a", "1"))
    (tmp_path / "b.sql").symlink_to(tmp_path / "a.sql")
    with tarfile.open(tmp_path / "x.tar", "w") as archive:
        archive.add(tmp_path / "a.sql", "a.sql")
        archive.add(tmp_path / "b.sql", "b.sql")
    report = sqlnorm.check(tmp_path / "x.tar")
    assert [table.name for table in report.tables] == ["a"]
    assert any(
        "b.sql: a link in an archive is not followed" in note for note in report.sources[0].notes
    )
    with pytest.raises(sqlnorm.DumpError, match="is a link"):
        sqlnorm.check(tmp_path / "x.tar/b.sql")


def with_zip_field(data, offset, value):
    """A zip archive of one file, with a field changed in its header and in its directory."""
    changed = bytearray(data)
    for start in (offset, data.rindex(b"PK\1\2") + offset + 2):
        changed[start : start + len(value)] = value
    return changed


def test_an_encrypted_zip(tmp_path):
    path = tmp_path / "a.zip"
    path.write_bytes(with_zip_field(zip_of({"a.sql": dump("a", "1")}), 6, b"\1"))
    with pytest.raises(sqlnorm.DumpError, match="is encrypted"):
        sqlnorm.check(path)


def test_the_last_volume_of_a_split_zip(tmp_path):
    data = zip_of({"a.sql": dump("a", "1")})[40:].replace(b"PK\5\6\0", b"PK\5\6\1")
    (tmp_path / "a.zip").write_bytes(data)
    with pytest.raises(sqlnorm.DumpError, match="one volume of a zip archive"):
        sqlnorm.check(tmp_path / "a.zip")


def test_the_deflate64_of_windows_explorer(tmp_path, outputs):
    sql, deflater = dump("a", "1"), inflate64.Deflater()
    data = zip_of({"a.sql": deflater.deflate(sql) + deflater.flush()}, zipfile.ZIP_STORED)
    for offset, value in {8: 9, 14: zlib.crc32(sql), 22: len(sql)}.items():
        data = with_zip_field(data, offset, value.to_bytes(2 if offset == 8 else 4, "little"))
    (tmp_path / "a.zip").write_bytes(data)
    assert outputs(tmp_path / "a.zip") == {"a": "id,body\n1,1\n"}


def test_a_cut_archive_is_refused(archive):
    path = archive({"a.sql": dump("a", "1"), "b.sql": dump("b", "2")})
    whole = path.read_bytes()
    end = 2048 + 511 if path.suffix == ".tar" else len(whole)  # The rest of a tar is padding.
    for size in {*range(8, end, 23), *range(512, end, 512), end - 1}:
        path.write_bytes(whole[:size])
        with pytest.raises(sqlnorm.DumpError):
            sqlnorm.check(path)


def test_damage_is_noticed(tmp_path):
    files = {"a.sql": dump("a", "one"), "b.sql": dump("b", "two")}
    for data in (
        zip_of(files, zipfile.ZIP_STORED).replace(b"two", b"too"),
        gzip.compress(tar_of(files), 0).replace(b"two", b"too"),
        tar_of(files).replace(b"b.sql", b"c.sql"),
    ):
        (tmp_path / "backup").write_bytes(data)
        with pytest.raises(sqlnorm.DumpError, match="is damaged"):
            sqlnorm.check(tmp_path / "backup")


@pytest.fixture
def passes(monkeypatch):
    """The decoders that get started, and whether a temporary copy is made."""
    events = []
    start, temporary = streams.Decoder.__init__, tempfile.SpooledTemporaryFile

    def started(*arguments):
        events.append("pass")
        start(*arguments)

    def copied(*arguments, **options):
        events.append("copy")
        return temporary(*arguments, **options)

    monkeypatch.setattr(streams.Decoder, "__init__", started)
    monkeypatch.setattr(tempfile, "SpooledTemporaryFile", copied)
    return events


LONG = "x" * 200_000


@only("tar.gz", "7z")
@pytest.mark.parametrize("kind", ["dumps", "mydumper"])
def test_a_solid_archive_is_read_in_its_own_order(archive, passes, kind):
    if kind == "mydumper":
        files = mydumper_files(60, 1, LONG)
    else:
        sql = "CREATE TABLE t{0} (body longtext); INSERT INTO t{0} VALUES ('{1}');"
        numbers = random.Random(1).sample(range(60), 60)
        files = {f"t{n}.sql": sql.format(n, LONG).encode() for n in numbers}
    assert [table.rows for table in sqlnorm.check(archive(files)).tables] == [1] * 60
    assert "copy" not in passes
    assert len(passes) <= 6


@only("tar.gz", "7z")
def test_files_that_are_needed_out_of_order_take_few_passes(archive, passes):
    rows = sqlnorm.read(archive(mydumper_files(1, 60, LONG))).to_arrow()
    assert rows["n"].to_pylist() == list(range(60))
    assert set(rows["body"].to_pylist()) == {LONG}
    assert passes.count("copy") == 1
    assert len(passes) < 20
