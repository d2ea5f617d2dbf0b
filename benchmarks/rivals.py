"""The other sides of the benchmarks, each as a process that imports only what it needs."""

import sys


def clickhouse(dump: str, key: str, out: str) -> None:
    import chdb

    kind = "Parquet" if out.endswith(".parquet") else "CSVWithNames"
    select = f"SELECT * FROM file('{dump}', 'MySQLDump') ORDER BY {key}"
    chdb.query(f"{select} INTO OUTFILE '{out}' FORMAT {kind}")


def mwsql(dump: str, out: str) -> None:
    from mwsql import Dump

    Dump.from_file(dump).to_csv(out)


def inflate(dump: str) -> None:
    from pathlib import Path

    from sqlnorm.runtime.decompression import read_chunks

    for _ in read_chunks(Path(dump)):
        pass


def standard_bzip2(dump: str) -> None:
    import bz2

    with bz2.open(dump) as text:
        while text.read(1 << 20):
            pass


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
