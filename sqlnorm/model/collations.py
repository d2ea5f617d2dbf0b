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
_STABLE_LETTERS = re.compile(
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
_HIRAGANA_TO_KATAKANA = 0x60


def _upper(character: str) -> str:
    """The capital, if every server version pairs the letter with one."""
    upper = character.upper()
    return upper if len(upper) == 1 and _STABLE_LETTERS.match(character) else character


def _base_letter(character: str) -> str:
    """The capital without its accents. Some Cyrillic letters with accents count as their own."""
    upper = _upper(character)
    if not (upper.isalpha() and _STABLE_LETTERS.match(upper)) or upper in "ЙЎЇЃЌЍ":
        return upper
    return unicodedata.normalize("NFD", upper)[0]


@cache
def _general(character: str) -> str:
    """Fold as utf8mb4_general_ci does."""
    if character > "\uffff":  # So all emoji are equal.
        return "\ufffd"
    return "S" if character == "ß" else _base_letter(character)


@cache
def _uca_4(character: str) -> str:
    """Fold by the Unicode Collation Algorithm of Unicode 4, as utf8mb4_unicode_ci does."""
    if character > "\uffff":  # These are equal to each other, but not to U+FFFD.
        return "\U00010000"
    if _IGNORED_BY_UCA.match(character):
        return ""
    if _VARIANT_FORMS.match(character):
        return unicodedata.normalize("NFKC", character).upper()
    if _KANA.match(character):  # Hiragana equals katakana, voiced or not.
        plain = unicodedata.normalize("NFD", character)[0]
        is_hiragana = plain < "\u30a0"
        return chr(ord(plain) + _HIRAGANA_TO_KATAKANA) if is_hiragana else plain
    special = {"ß": "SS", "œ": "OE", "Œ": "OE", "\u0131": "\u0131"}
    return special.get(character) or _base_letter(character)


@cache
def _uca(character: str) -> str:
    """Fold by later versions of it, which tell emoji apart and treat a stroke as an accent."""
    if character > "\uffff":
        return character
    folded = _uca_4(character)
    return {"Ø": "O", "Ł": "L", "Đ": "D", "Ð": "D", "Ħ": "H", "Æ": "AE"}.get(folded, folded)


@cache
def _swedish(character: str) -> str:
    """Fold as latin1_swedish_ci does."""
    upper = _upper(character) if character < "\xff" else character
    return next((base for base, alike in _SWEDISH_LETTERS.items() if upper in alike), upper)


@cache
def _without_case_or_accents(character: str) -> str:
    """Fold as the loosest collation might."""
    decomposed = unicodedata.normalize("NFKD", character.casefold())
    return "".join(part for part in decomposed if not unicodedata.combining(part)).upper()


def _without_case(character: str) -> str:
    """Fold only what every language takes for two cases of one letter."""
    return character if character in "i\u0131\u017fµ" else _upper(character)


def _without_case_of_i_too(character: str) -> str:
    """Fold the case in a language that has no dotless i."""
    return "I" if character == "i" else _without_case(character)


def has_stable_case(character: str) -> bool:
    """Whether every server version gives a letter the other case that Unicode gives it."""
    return bool(_STABLE_LETTERS.match(character))


@dataclass(frozen=True)
class Collation:
    """How a column's text is compared."""

    fold: Callable[[str], str] | None  # Of one character. None where case matters.
    ignores_trailing_spaces: bool
    is_guess: bool = False  # Whether it may fold values that the server tells apart.
    name: str = ""  # Of its way of folding.

    def folded(self, values: pa.Array) -> pa.Array:
        """Strings that are equal where the collation holds these values equal."""
        if fold := self.fold:
            # Printable ASCII needs only its capitals, which is much faster.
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
    name = _collation_name(declared, charset)
    ignores_spaces = "nopad" not in name and "0900" not in name
    if not name.endswith("_ci"):
        return Collation(None, ignores_spaces)
    if _GENERAL.fullmatch(name):
        return Collation(_general, ignores_spaces, name="general_ci")
    if _UCA.fullmatch(name):
        if re.search("520|0900|1400", name):
            return Collation(_uca, ignores_spaces, name="unicode_520_ci")
        return Collation(_uca_4, ignores_spaces, name="unicode_ci")
    if _SWEDISH.fullmatch(name):
        return Collation(_swedish, ignores_spaces, name="swedish_ci")
    if may_guess:
        return Collation(_without_case_or_accents, ignores_spaces, is_guess=True)
    return Collation(None, ignores_spaces)


def case_collation_of(declared: ColumnType, table_charset: str | None) -> Collation | None:
    """For a collation that ignores case and whose other rules are not known here, that one rule."""
    collation = collation_of(declared, table_charset, may_guess=True)
    if not collation.is_guess:
        return None
    if re.search("turkish|_tr_", declared.collation or ""):
        return Collation(_without_case, collation.ignores_trailing_spaces, name="turkish_ci")
    return Collation(_without_case_of_i_too, collation.ignores_trailing_spaces, name="as_ci")


def _collation_name(declared: ColumnType, charset: str) -> str:
    if declared.collation:
        return declared.collation
    if declared.binary_collation:
        return f"{charset}_bin"
    return "latin1_swedish_ci" if charset == "latin1" else f"{charset}_general_ci"
