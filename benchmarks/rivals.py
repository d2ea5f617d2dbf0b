"""The other sides of the benchmarks, each as a process that imports only what it needs."""

import sys


def clickhouse(dump: str, key: str, out: str) -> None:
    """Convert a dump to sorted CSV or Parquet with ClickHouse."""
    import chdb

    kind = "Parquet" if out.endswith(".parquet") else "CSVWithNames"
    select = f"SELECT * FROM file('{dump}', 'MySQLDump') ORDER BY {key}"
    chdb.query(f"{select} INTO OUTFILE '{out}' FORMAT {kind}")


def mwsql(dump: str, out: str) -> None:
    """Convert a dump to unsorted CSV with mwsql."""
    from mwsql import Dump

    Dump.from_file(dump).to_csv(out)


def mwsql_sqlite(dump: str, out: str, sql_before: str, sql_after: str = "") -> None:
    """One `executemany` in one transaction. Rows that mwsql cuts in the wrong place are skipped."""
    import sqlite3

    from mwsql import Dump

    table, connection = Dump.from_file(dump), sqlite3.connect(out)
    names = table.col_names
    marks = ", ".join("?" for _ in names)
    connection.executescript(sql_before)
    connection.executemany(
        f"INSERT OR IGNORE INTO {table.name} ({', '.join(names)}) VALUES ({marks})",
        (row for row in table.rows() if len(row) == len(names)),
    )
    connection.commit()
    connection.executescript(sql_after)
    connection.close()


def mwxml(dump: str) -> None:
    """Iterate over the revisions of an XML dump with mwxml."""
    import bz2
    import gzip

    from mwxml import Dump

    with (bz2 if dump.endswith(".bz2") else gzip).open(dump) as xml:
        for page in Dump.from_file(xml):
            for _ in page:
                pass


def lxml_script(dump: str, out: str) -> None:
    """What a careful user would write: the fastest decompressors, and only some of the columns."""
    import indexed_bzip2
    import pyarrow as pa
    import pyarrow.parquet as pq
    from isal import igzip
    from lxml import etree

    names = ["page_id", "page_full_title", "revision_id", "user_text", "revision_text"]
    types = [pa.int64(), pa.string(), pa.int64(), pa.string(), pa.string()]
    schema, rows, size = pa.schema(zip(names, types, strict=True)), [], 0
    xml = indexed_bzip2.open(dump, parallelization=0) if dump.endswith(".bz2") else igzip.open(dump)
    # A dictionary would find that the benchmark's texts repeat, which those of a real dump do not.
    with xml, pq.ParquetWriter(out, schema, compression="zstd", use_dictionary=False) as writer:
        for _, page in etree.iterparse(xml, tag="{*}page", huge_tree=True):
            head = int(page.findtext("{*}id")), page.findtext("{*}title")
            for revision in page.iterfind("{*}revision"):
                user = revision.find("{*}contributor")[0].text
                text = revision.find("{*}text").text
                rows.append((*head, int(revision.findtext("{*}id")), user, text))
                size += 200 + len(text or "")
            page.clear()
            if size > 32 << 20:
                writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
                rows, size = [], 0
        if rows:
            writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))


def inflate(dump: str) -> None:
    """Only decompress a dump, which no converter can avoid."""
    from pathlib import Path

    from sqlnorm.runtime.decompression import read_chunks

    for _ in read_chunks(Path(dump)):
        pass


def standard_bzip2(dump: str) -> None:
    """Only decompress a dump, with Python's bz2."""
    import bz2

    with bz2.open(dump) as text:
        while text.read(1 << 20):
            pass


def _stripped(page: tuple[str, str]) -> str:
    import json

    import mwparserfromhell

    title, wikitext = page
    return json.dumps({"title": title, "text": mwparserfromhell.parse(wikitext).strip_code()})


def strip_code(dump: str, out: str, processes: str) -> None:
    """mwparserfromhell's own clean text, on all cores."""
    import bz2
    from multiprocessing import Pool
    from pathlib import Path

    import mwxml

    with bz2.open(dump) as xml, Path(out).open("w") as rows, Pool(int(processes)) as pool:
        pages = ((page.title, next(iter(page)).text) for page in mwxml.Dump.from_file(xml))
        for row in pool.imap(_stripped, pages, chunksize=4):
            print(row, file=rows)


def our_xz(source: str, out: str, threads: str, level: str = "") -> None:
    """sqlnorm's compressor alone, on a file that is ready."""
    from pathlib import Path

    from sqlnorm.formats import XZ
    from sqlnorm.runtime.compression import Compressor
    from sqlnorm.runtime.workers import Workers

    with Path(source).open("rb") as plain, Path(out).open("wb") as packed:
        compressor = Compressor(packed, XZ, int(level) if level else None, Workers(int(threads)))
        while block := plain.read(1 << 20):
            compressor.write(block)
        compressor.finish()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
