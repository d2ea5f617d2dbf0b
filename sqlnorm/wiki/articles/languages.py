"""Facts about the languages that MediaWiki knows, from data/languages.json."""

import json
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _facts() -> dict[str, Any]:
    facts: dict[str, Any] = json.loads(
        (files(__package__) / "data" / "languages.json").read_bytes()
    )
    return facts


def namespace_names() -> dict[str, dict[str, int]]:
    """By language code: the names of the namespaces that links treat specially.

    A dump lists one name for each namespace, but articles also use older and English ones.
    """
    names: dict[str, dict[str, int]] = _facts()["namespaces"]
    return names


def is_right_to_left(language: str | None) -> bool:
    """Whether a language is written from right to left."""
    return (language or "").lower() in _facts()["right_to_left"]


def three_letter_code(language: str | None) -> str:
    """A language's code in ISO 639-3."""
    code = (language or "").partition("-")[0].lower()
    return code if len(code) == 3 else str(_facts()["three_letter_codes"].get(code, "und"))
