"""Checks that two sides' outputs hold the same rows, however each spells them."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv


def _read(path: Path, null: str) -> pa.Table:
    if path.suffix == ".parquet":
        return pq.read_table(path)
    with path.open() as file:
        names = file.buffer.readline().decode().strip().replace('"', "").split(",")
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.binary()),
        null_values=[null],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    return csv.read_csv(path, None, csv.ParseOptions(newlines_in_values=True), converting)


def _comparable(name: str, values: pa.ChunkedArray, is_ours: bool) -> pa.ChunkedArray:
    if pa.types.is_integer(values.type):
        return values.cast(pa.int64())
    if name == "page_random":
        return values.cast(pa.string()).cast(pa.float64())
    if name in ("page_touched", "page_links_updated", "cl_timestamp"):
        return pc.replace_substring_regex(values, r"\D", "")
    if name == "cl_sortkey" and is_ours:
        raw = [bytes.fromhex(value[2:].decode()) for value in values.to_pylist()]
        return pa.chunked_array([raw])
    return values


def require_same_rows(ours: Path, theirs: Path) -> None:
    """Exit unless two files have the same rows in the same order, in the columns of both."""
    mine, other = _read(ours, ""), _read(theirs, r"\N")
    shared = [name for name in mine.column_names if name in other.column_names]
    if len(shared) < 3:
        raise SystemExit(f"{ours} and {theirs} have different columns")
    for name in shared:
        if not _comparable(name, mine[name], True).equals(_comparable(name, other[name], False)):
            raise SystemExit(f"{ours} and {theirs} differ in {name}")
    print(f"  both hold the same {mine.num_rows:,} rows")


def count_lost_lines(ours: Path, theirs: Path) -> None:
    """Print how many of sqlnorm's rows another tool's unsorted CSV of pagelinks lacks."""
    import duckdb

    columns = "pl_from, pl_namespace, pl_title, pl_from_namespace"
    read = "SELECT {} FROM read_csv('{}', all_varchar = true, ignore_errors = true, escape = '\"')"
    lost = duckdb.sql(f"{read.format(columns, ours)} EXCEPT ALL {read.format(columns, theirs)}")
    print(f"  rows that the other side lost or changed: {len(lost):,}")
