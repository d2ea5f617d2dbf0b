"""Facts about the languages that MediaWiki knows, from data/languages.json.

The namespace names and the directions are facts from the language files of MediaWiki 1.39.
"""

from functools import cache
from importlib.resources import files

import msgspec


class _Facts(msgspec.Struct):
    namespaces: dict[str, dict[str, int]]
    right_to_left: set[str]
    three_letter_codes: dict[str, str]


@cache
def _facts() -> _Facts:
    path = files(__package__) / "data" / "languages.json"
    return msgspec.json.decode(path.read_bytes(), type=_Facts)


def namespace_names() -> dict[str, dict[str, int]]:
    """By language code: the names of the namespaces that links treat specially.

    A dump lists one name for each namespace, but articles also use older and English ones.
    """
    return _facts().namespaces


def is_right_to_left(language: str | None) -> bool:
    """Whether a language is written from right to left."""
    return (language or "").lower() in _facts().right_to_left


def three_letter_code(language: str | None) -> str:
    """A language's code in ISO 639-3."""
    code = (language or "").partition("-")[0].lower()
    return code if len(code) == 3 else _facts().three_letter_codes.get(code, "und")
