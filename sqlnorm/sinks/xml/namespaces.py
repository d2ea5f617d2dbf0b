"""Finds a wiki's namespace names in its titles, for tables that have lost their siteinfo."""

from collections.abc import Iterable
from functools import partial

import pyarrow.compute as pc

from sqlnorm.model.database import SiteNamespace
from sqlnorm.normalize.table import NormalizedTable, TableBatch


def namespaces_in_titles(tables: Iterable[NormalizedTable]) -> tuple[SiteNamespace, ...]:
    """The namespaces that the pages and log items of these tables are in."""
    names = {0: ""}
    for table in tables:
        for prefix in ("page", "log"):
            columns = [f"{prefix}_{name}" for name in ("namespace", "title", "full_title")]
            if all(map(table.definition.find, columns)):
                for found in table.map(partial(_names_in, columns)):
                    names = found | names
    return tuple(SiteNamespace(number, name, None) for number, name in sorted(names.items()))


def _names_in(columns: list[str], batch: TableBatch) -> dict[int, str]:
    rows = batch.portable.select(columns).rename_columns(["number", "title", "full_title"])
    has_prefix = pc.greater(pc.binary_length(rows["full_title"]), pc.binary_length(rows["title"]))
    rows = rows.filter(has_prefix)
    numbers = rows["number"].drop_null().unique()
    examples = rows["full_title"].take(pc.index_in(numbers, rows["number"]))
    return {
        number: example.partition(":")[0]
        for number, example in zip(numbers.to_pylist(), examples.to_pylist(), strict=True)
    }
