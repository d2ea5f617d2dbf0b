"""Rows that have the same key: the errors about them, and what is kept to compare them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from sqlnorm.errors import DumpError
from sqlnorm.messages import named, printable
from sqlnorm.model.bad_rows import REJECTS_ADVICE
from sqlnorm.native.digest import row_hashes
from sqlnorm.normalize.values import is_mysql_form_name, shown_value

_MOST_COLUMNS_SHOWN = 8
_DIGEST_SUFFIX = "\0digest"  # No real column name holds a NUL.
_ADVICE = {"sort": "To keep both, pass --no-sort."}


def with_digests(rows: pa.RecordBatch, left_out: pa.RecordBatch) -> pa.RecordBatch:
    """The rows, with a digest of each column that --columns leaves out, for comparing repeats.

    Digests do not compress, so they are short. One change in 65,536 is missed, and then either row
    gives the same output.
    """
    for name in left_out.schema.names:
        digests = row_hashes(left_out.select([name])).cast(pa.uint16(), safe=False)
        rows = rows.append_column(name + _DIGEST_SUFFIX, digests)
    return rows


@dataclass(frozen=True)
class RepeatErrors:
    """Makes the errors for two rows of a table that have the same key."""

    source_name: str
    table_name: str
    key: Sequence[str]

    def same_key(self, two_rows: pa.RecordBatch, row_numbers: Sequence[int]) -> DumpError:
        """The error where no key may come twice."""

        def shown_row(row: int) -> str:
            names = [name for name in two_rows.schema.names if not is_mysql_form_name(name)]
            values = [shown_value(two_rows[name][row]) for name in names[:_MOST_COLUMNS_SHOWN]]
            return f"({', '.join(values)})"

        which = f"rows {row_numbers[0]:,} and {row_numbers[1]:,}" if row_numbers else "two rows"
        return DumpError(
            f"{self.source_name}: {which} of {named(self.table_name)} have the same key, "
            f"{self._shown_key(two_rows)}: {shown_row(0)} and {shown_row(1)}. Remove one of them.",
            _ADVICE | REJECTS_ADVICE,
        )

    def different_values(self, row: pa.RecordBatch, differing: Sequence[str]) -> DumpError:
        """The error where a row may come twice, but only unchanged."""
        names = dict.fromkeys(name.removesuffix(_DIGEST_SUFFIX).lstrip("\0") for name in differing)
        return DumpError(
            f"{self.source_name}: two rows of {named(self.table_name)} have the same key, "
            f"{self._shown_key(row)}, but differ in {', '.join(map(named, names))}. "
            "Remove one of them.",
            _ADVICE,
        )

    def _shown_key(self, rows: pa.RecordBatch) -> str:
        """The key of the first row, as a message has it."""
        return ", ".join(f"{printable(name)}={shown_value(rows[name][0])}" for name in self.key)
