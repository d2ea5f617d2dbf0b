"""Reading and writing the JSON that sqlnorm stores in files and databases.

Each version of a stored format has a schema: a `msgspec.Struct` that never changes once it is
released, and so is apart from the classes that the program works with. Fields that a schema does
not know are ignored.
"""

import json
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from sqlnorm.errors import DumpError

Schema = TypeVar("Schema")


def to_json(stored: msgspec.Struct) -> str:
    """The JSON text, with the fields in the order of the schema."""
    return json.dumps(msgspec.to_builtins(stored))


def from_json(text: str | bytes, schemas: Mapping[int, type[Schema]], name: str) -> Schema:
    """Parse an object by the schema of the version in its `format` field.

    `name` says what holds it, for errors.
    """
    try:
        fields = json.loads(text)
        version = msgspec.convert(fields, _Versioned).format
        require_known_version(version, max(schemas), name)
        return msgspec.convert(fields, schemas[version])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise DumpError(f"{name} is damaged: its metadata is not valid ({error}).") from None


def require_known_version(found: int, newest: int, name: str) -> None:
    """Raise DumpError unless a version is one from 1 to the newest that this release knows."""
    if found > newest:
        raise DumpError(f"{name} is in format {found}, from a newer sqlnorm. Upgrade sqlnorm.")
    if found < 1:
        raise DumpError(f"{name} is damaged: there is no format {found}.")


class _Versioned(msgspec.Struct):
    format: int
