"""What a change set says of itself."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import listed, named
from sqlnorm.model.description import Description
from sqlnorm.model.stored import require_known_version
from sqlnorm.model.stored_description import description_from_json, description_to_json

METADATA_KEY = b"sqlnorm.changes"
FORMAT_VERSION = 2  # Version 2 added `is_complete`.
INSERT, UPDATE, DELETE = "insert", "update", "delete"


class NotExact(DumpError):
    """A change set cannot give a MySQL table the values that loading the new dump would."""


@dataclass(frozen=True)
class Header:
    """What a change set says of its table, its sources and its rows."""

    description: Description  # Of the new table.
    source: str
    wiki: str | None = None
    date: str | None = None
    has_old_values: bool = False
    ignored_columns: tuple[str, ...] = ()
    # Where NULL and a zero date both occur, a change from one to the other does not show.
    blurred_columns: tuple[str, ...] = ()
    # Where the old MySQL type cannot hold every new value. The server might round or cut one.
    widened_columns: tuple[str, ...] = ()
    has_blank_enum: bool = False  # Only a lax MySQL server takes one.
    is_complete: bool = True  # False if the new source was cut short.
    # The rest is known when all rows have been compared.
    base: str = ""
    result: str = ""
    rows: int = 0
    inserted: int = 0
    updated: int = 0
    deleted: int = 0

    @property
    def table(self) -> str:
        return self.description.table.name

    @property
    def key(self) -> tuple[str, ...]:
        return self.description.table.key

    @property
    def columns(self) -> list[str]:
        return self.description.table.column_names

    @property
    def removed(self) -> int:
        """The rows that applying deletes: an update is a delete and an insert."""
        return self.updated + self.deleted

    def _unused(self, name: str) -> str:
        return self._unused(f"_{name}") if self.description.table.find(name) else name

    @property
    def op_column(self) -> str:
        return self._unused("op")

    @cached_property
    def old_columns(self) -> dict[str, str]:
        """Each column outside the key, and where its value before the change goes."""
        if not self.has_old_values:
            return {}
        return {name: self._unused(f"old_{name}") for name in self.columns if name not in self.key}

    @cached_property
    def schema(self) -> pa.Schema:
        """Without the old values. A deleted row has only its key."""
        own = [field.with_nullable(field.name not in self.key) for field in self.description.schema]
        return pa.schema([pa.field(self.op_column, pa.string(), nullable=False), *own])

    @property
    def file_schema(self) -> pa.Schema:
        old = [self.schema.field(name).with_name(old) for name, old in self.old_columns.items()]
        return pa.schema([*self.schema, *old])

    def require_applicable(self, name: str) -> None:
        if self.ignored_columns:
            raise DumpError(
                f"{name} ignores {listed(self.ignored_columns)}, so it is a report and cannot be "
                "applied. Make it again without --ignore-columns."
            )

    def require_complete(self, name: str) -> None:
        if not self.is_complete:
            raise IncompleteDump(
                f"{name} leads to an incomplete table: it was made from a dump that was cut short. "
                "Make it from a whole dump, or pass --allow-incomplete to apply it."
            )

    def require_same_types(self, name: str) -> None:
        for column in self.widened_columns:
            raise NotExact(
                f"{name} cannot change a MySQL table: {named(column)} has become "
                f"{self.description.table[column].type}, which its old type cannot hold. "
                "A full load is needed."
            )

    def require_exact(self, name: str) -> None:
        self.require_same_types(name)
        for column in self.blurred_columns:
            raise NotExact(
                f"{name} cannot give MySQL its exact values: in {named(column)}, zero dates became "
                "NULL. Load the new dump, or diff the two dumps into a .mysql.sql script."
            )

    def to_json(self) -> str:
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        description = json.loads(description_to_json(self.description))
        return json.dumps({"format": FORMAT_VERSION, **plain, "description": description})

    @classmethod
    def from_json(cls, text: bytes, name: str) -> "Header":
        try:
            plain = json.loads(text)
            if (version := plain.pop("format")) != 1:
                require_known_version(version, FORMAT_VERSION, name)
            plain["description"] = description_from_json(json.dumps(plain["description"]), name)
            table = plain["description"].table
            for names in ("ignored_columns", "blurred_columns", "widened_columns"):
                plain[names] = tuple(table[name].name for name in plain.get(names, ()))
            header = cls(**plain)
            for field in fields(cls):
                kind: Any = tuple if field.default == () else field.type
                if not isinstance(getattr(header, field.name), kind):
                    raise TypeError(field.name)
            if not (header.key and header.file_schema):
                raise ValueError("no key")
            return header
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DumpError(f"{name} is damaged: its header is wrong ({error!r}).") from None
