"""Folds text, so that values which a MySQL collation holds equal become the same bytes."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from sqlnorm.model.column_types import ColumnType

_UNICODE = r"(?:utf8(?:mb[34])?|ucs2|utf16(?:le)?|utf32)"
_GENERAL = re.compile(rf"{_UNICODE}_general(?:_nopad)?_ci")
_UCA = re.compile(rf"(?:{_UNICODE}_)?(?:unicode(?:_520)?|0900|uca1400)(?:_nopad)?(?:_ai)?_ci")
_SWEDISH = re.compile(r"latin1_swedish(?:_nopad)?_ci")
# What each letter of latin1_swedish_ci is equal to, beside its other case.
_SWEDISH_LETTERS = {
    "A": "ÀÁÂÃ", "C": "Ç", "D": "Ð", "E": "ÈÉÊË", "I": "ÌÍÎÏ", "N": "Ñ", "O": "ÒÓÔÕ", "U": "ÙÚÛ",
    "Y": "ÜÝ", "[": "Å", "\\": "ÄÆ", "]": "Ö",
}  # fmt: skip
# The letters whose case and accents are handled alike by every server version: Latin, Greek,
# Cyrillic and Armenian, without those that Unicode added or paired later.
_SETTLED = re.compile(
    r"[\0-\u017f\u01a0\u01a1\u01af\u01b0\u01cd-\u01dc\u0200-\u021b\u1e00-\u1e95\u1ea0-\u1ef9"
    r"\u0386-\u03ce\u0400-\u045f\u0490-\u04bf\u0531-\u0586]"
)
# Control characters, combining accents, Hebrew and Arabic vowel marks, and zero-width characters.
_IGNORED_BY_UCA = re.compile(
    r"[\0-\x08\x0e-\x1f\x7f\u0300-\u0333\u05b0-\u05b9\u064b-\u0652\u200b-\u200f\ufeff]"
)
# Other spaces, raised letters and digits, ligatures, and wide forms.
_VARIANT_FORMS = re.compile(r"[\xa0ªº¹²³\u2000-\u200a\u3000\ufb00-\ufb06\uff01-\uff5e]")
_KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30f6]")


def _upper(character: str) -> str:
    upper = character.upper()
    return upper if len(upper) == 1 and _SETTLED.match(character) else character


def _base_letter(character: str) -> str:
    upper = _upper(character)
    if not (upper.isalpha() and _SETTLED.match(upper)) or upper in "ЙЎЇЃЌЍ":
        return upper
    return unicodedata.normalize("NFD", upper)[0]


@cache
def _general(character: str) -> str:
    if character > "\uffff":  # So all emoji are equal.
        return "\ufffd"
    return "S" if character == "ß" else _base_letter(character)


@cache
def _uca_4(character: str) -> str:
    """The Unicode Collation Algorithm as of Unicode 4, in utf8mb4_unicode_ci."""
    if character > "\uffff":  # These are equal to each other, but not to U+FFFD.
        return "\U00010000"
    if _IGNORED_BY_UCA.match(character):
        return ""
    if _VARIANT_FORMS.match(character):
        return unicodedata.normalize("NFKC", character).upper()
    if _KANA.match(character):  # Hiragana equals katakana, voiced or not.
        plain = unicodedata.normalize("NFD", character)[0]
        return chr(ord(plain) + 0x60) if plain < "\u30a0" else plain
    special = {"ß": "SS", "œ": "OE", "Œ": "OE", "\u0131": "\u0131"}
    return special.get(character) or _base_letter(character)


@cache
def _uca(character: str) -> str:
    """Its later versions, which tell emoji apart and take a stroke for an accent."""
    if character > "\uffff":
        return character
    folded = _uca_4(character)
    return {"Ø": "O", "Ł": "L", "Đ": "D", "Ð": "D", "Ħ": "H", "Æ": "AE"}.get(folded, folded)


@cache
def _swedish(character: str) -> str:
    upper = _upper(character) if character < "\xff" else character
    return next((base for base, alike in _SWEDISH_LETTERS.items() if upper in alike), upper)


@cache
def _without_case_or_accents(character: str) -> str:
    decomposed = unicodedata.normalize("NFKD", character.casefold())
    return "".join(part for part in decomposed if not unicodedata.combining(part)).upper()


@dataclass(frozen=True)
class Collation:
    """How a column's text is compared."""

    fold: Callable[[str], str] | None  # Of one character. None where case matters.
    ignores_trailing_spaces: bool
    is_guess: bool = False  # Whether it may fold values that the server tells apart.

    def folded(self, values: pa.Array) -> pa.Array:
        """Strings that are equal where the collation holds these values equal."""
        if fold := self.fold:
            is_unusual = pc.match_substring_regex(values, "[^ -~]")
            unusual = ["".join(map(fold, text)) for text in values.filter(is_unusual).to_pylist()]
            values = pc.replace_with_mask(
                pc.ascii_upper(values), is_unusual, pa.array(unusual, pa.string())
            )
        return pc.ascii_rtrim(values, " ") if self.ignores_trailing_spaces else values


def collation_of(declared: ColumnType, table_charset: str | None, *, may_guess: bool) -> Collation:
    """The collation of a text column.

    A language's own rules are not known here. With `may_guess` they are taken to ignore case and
    all accents, and otherwise to ignore neither.
    """
    charset = declared.charset or table_charset or "utf8mb4"
    if charset == "binary":
        return Collation(None, ignores_trailing_spaces=False)
    default = "swedish_ci" if charset == "latin1" else "general_ci"
    name = declared.collation or f"{charset}_{'bin' if declared.binary_collation else default}"
    pads = "nopad" not in name and "0900" not in name
    if not name.endswith("_ci"):
        return Collation(None, pads)
    if _GENERAL.fullmatch(name):
        return Collation(_general, pads)
    if _UCA.fullmatch(name):
        return Collation(_uca if re.search("520|0900|1400", name) else _uca_4, pads)
    if _SWEDISH.fullmatch(name):
        return Collation(_swedish, pads)
    if may_guess:
        return Collation(_without_case_or_accents, pads, is_guess=True)
    return Collation(None, pads)
