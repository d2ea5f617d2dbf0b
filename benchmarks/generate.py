"""Write a large, invented, repeatable dump in Wikimedia's style.

    python -m benchmarks.generate pagelinks-2024 20_000_000 pagelinks.sql.gz

Keys are unique, and every --order gives the same rows.
"""

import argparse
import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.synthetic.links import counting
from benchmarks.synthetic.literals import joined
from benchmarks.synthetic.noise import Numbers, shuffled
from benchmarks.synthetic.shapes import SHAPES, Pagelinks2024, Shape

ORDERS = ("dump", "random", "key")
# Enough to make Python's share of the work negligible, and few enough to stay in the cache.
BATCH_ROWS = 2**16
# mysqldump ends a statement just short of 1 MiB.
STATEMENT_BYTES = 1_040_000
# What gzip defaults to, and so what Wikimedia uses.
GZIP_LEVEL = 6

HEADER = """\
-- MySQL dump 10.13  Distrib 5.5.43, for debian-linux-gnu (x86_64)
--
-- Host: localhost    Database: benchwiki

/*!40101 SET NAMES utf8 */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET UNIQUE_CHECKS=0 */;

DROP TABLE IF EXISTS `{0.TABLE}`;
CREATE TABLE `{0.TABLE}` ({0.DEFINITION}) ENGINE=InnoDB DEFAULT CHARSET=binary;

/*!40000 ALTER TABLE `{0.TABLE}` DISABLE KEYS */;
"""
TRAILER = """\
/*!40000 ALTER TABLE `{0.TABLE}` ENABLE KEYS */;

-- Dump completed on {0.DATE} 12:00:00
"""


def write_dump(shape: Shape, out: Path, order: str = "dump", *, row_per_line: bool = False) -> None:
    """Write `out`, gzipped. It appears only once it is whole, so it is safe to cache."""
    unfinished = out.with_name(f"{out.name}.tmp")
    try:
        with (
            unfinished.open("wb") as file,
            gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as dump,
        ):
            dump.write(HEADER.format(shape).encode())
            dump.writelines(_inserts(shape, order, row_per_line))
            dump.write(TRAILER.format(shape).encode())
        unfinished.replace(out)
    finally:
        unfinished.unlink(missing_ok=True)


def _row_numbers(shape: Shape, order: str) -> Iterable[Numbers]:
    if order == "key":
        return shape.key_order(BATCH_ROWS)
    batches = counting(shape.rows, BATCH_ROWS)
    if order == "random":
        return (shuffled(numbers, shape.rows, shape.seed) for numbers in batches)
    return batches


def _inserts(shape: Shape, order: str, row_per_line: bool) -> Iterator[bytes]:
    opening = f"INSERT INTO `{shape.TABLE}` VALUES".encode() + (b"\n" if row_per_line else b" ")
    separator = b",\n" if row_per_line else b","
    rows = (
        joined(b"(", joined(*shape.columns(numbers), separator=b","), b")" + separator)
        for numbers in _row_numbers(shape, order)
    )
    for text in _regrouped(rows, STATEMENT_BYTES):
        yield opening + text.removesuffix(separator) + b";\n"


def _regrouped(batches: Iterable[pa.Array], size: int) -> Iterator[bytes]:
    """The text of the rows, in pieces that end with the first row to reach `size` bytes."""
    pending = b""
    for batch in batches:
        _, offset_buffer, text = batch.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32, len(batch) + 1)
        start = 0
        while offsets[-1] >= (wanted := start + size - len(pending)):
            end = int(offsets[offsets.searchsorted(wanted)])
            yield pending + text[start:end].to_pybytes()
            pending, start = b"", end
        pending += text[start : int(offsets[-1])].to_pybytes()
    if pending:
        yield pending


def main() -> None:
    """Write the dump that the command line asks for."""
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.generate",
        description=__doc__,
        epilog="\n".join(f"{name:20}{shape.__doc__}" for name, shape in SHAPES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("shape", choices=SHAPES, metavar="SHAPE", help="one of those listed below")
    parser.add_argument("rows", type=int, metavar="ROWS")
    parser.add_argument("out", type=Path, metavar="OUT", help="the .sql.gz file to write")
    parser.add_argument("--order", choices=ORDERS, default="dump", help="the order of the rows")
    parser.add_argument("--id-offset", type=int, default=0, metavar="N", help="add to target ids")
    parser.add_argument("--titles", type=Path, metavar="FILE", help="real titles, one a line")
    parser.add_argument("--row-per-line", action="store_true", help="as MariaDB 10.11 writes")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    options = parser.parse_args()

    shape = SHAPES[options.shape](options.rows, options.seed, options.titles, options.id_offset)
    if min(options.rows, options.seed, options.id_offset) < 0:
        parser.error("ROWS, --seed and --id-offset cannot be negative")
    if options.id_offset and not isinstance(shape, Pagelinks2024):
        parser.error(f"{options.shape} has no target ids")
    if options.titles and isinstance(shape, Pagelinks2024):
        parser.error(f"{options.shape} has no titles")
    try:
        write_dump(shape, options.out, options.order, row_per_line=options.row_per_line)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
