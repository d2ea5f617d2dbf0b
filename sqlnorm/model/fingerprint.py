"""A short name for a table's content, which is the same in every file format and database."""

import copy
import hashlib
import json

import pyarrow as pa

from sqlnorm.native.digest import sum_of_rows

_VERSION = 1


class Fingerprint:
    """A hash of the columns' names and portable types, and of every row, in any order."""

    def __init__(self, schema: pa.Schema) -> None:
        self._columns = [(field.name, str(field.type)) for field in schema]
        self._sum = 0
        self.rows = 0

    @staticmethod
    def measure(portable: pa.RecordBatch) -> tuple[int, int]:
        """The number of rows in a batch and the sum of their hashes. It runs on any thread."""
        return portable.num_rows, sum_of_rows(portable)

    def add(self, measured: tuple[int, int]) -> None:
        """Add the rows that `measure` has summed up."""
        self.rows += measured[0]
        self._sum += measured[1]

    def __add__(self, other: "Fingerprint") -> "Fingerprint":
        """The fingerprint with the other's rows as well."""
        total = copy.copy(self)
        total.add((other.rows, other._sum))
        return total

    def __sub__(self, other: "Fingerprint") -> "Fingerprint":
        """The fingerprint without the other's rows."""
        rest = copy.copy(self)
        rest.add((-other.rows, -other._sum))
        return rest

    def __str__(self) -> str:
        content = json.dumps([self._columns, self.rows, self._sum]).encode()
        return f"{_VERSION}:{hashlib.sha256(content).hexdigest()[:32]}"
