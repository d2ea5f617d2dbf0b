"""The collations, character sets and types that only one of MySQL and MariaDB has.

Each has near equivalents on the other server. An equivalent collation never ignores case or accents
where the original does not, but it may still hold other characters equal.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from sqlnorm.messages import named

# In a script, this precedes SQL that only stands in for what the table was declared with.
SUBSTITUTE_MARK = "/* sqlnorm substitute: */"

# MySQL's code for a language, and MariaDB's name for the same rules.
_LANGUAGES = {
    "cs": "czech", "da": "danish", "de_pb": "german2", "eo": "esperanto", "es": "spanish",
    "es_trad": "spanish2", "et": "estonian", "hr": "croatian", "hu": "hungarian",
    "is": "icelandic", "la": "roman", "lt": "lithuanian", "lv": "latvian", "pl": "polish",
    "ro": "romanian", "sk": "slovak", "sl": "slovenian", "sv": "swedish", "tr": "turkish",
    "vi": "vietnamese",
}  # fmt: skip
_CODES = {name: code for code, name in _LANGUAGES.items()}
# These have the rules of another language, and no name of their own in MariaDB.
_ALIKE = {"bs": "hr", "gl": "es", "nb": "da", "nn": "da", "sr_latn": "hr"}
_UCA_900 = re.compile(r"utf8mb4_(?:(?P<code>\w+)_)?0900_(?P<strength>a[is]_c[is])(?:_ks)?")
_UCA_1400 = re.compile(
    r"(?P<charset>[a-z\d]+)_uca1400(?:_(?!nopad)(?P<language>[a-z\d]+))?(?:_nopad)?"
    r"_(?P<strength>a[is]_c[is])"
)
_OF_MYSQL = {
    "utf8mb4_0900_bin": "utf8mb4_nopad_bin",
    "utf8mb3_tolower_ci": "utf8mb3_bin",
    "gb18030_bin": "utf8mb4_bin",
    "gb18030_chinese_ci": "utf8mb4_uca1400_as_ci",
    "gb18030_unicode_520_ci": "utf8mb4_unicode_520_ci",
}
_OF_MARIADB = {
    "utf8mb4_nopad_bin": "utf8mb4_0900_bin",
    "utf8mb4_general1400_as_ci": "utf8mb4_0900_as_ci",
    "utf8mb3_general1400_as_ci": "utf8mb3_bin",
}
# The ends of MariaDB's other names, with MySQL's for the same character set.
_ENDINGS_OF_MARIADB = {
    "_nopad_bin": "_bin",
    "_nopad_ci": "_ci",
    "_croatian_mysql561_ci": "_croatian_ci",
    "_myanmar_ci": "_unicode_520_ci",
    "_thai_520_w2": "_bin",
}
_TYPES_OF_MARIADB = {"uuid": "char(36)", "inet4": "varchar(15)", "inet6": "varchar(45)"}
_VECTOR = re.compile(r"vector(?:\((?P<size>\d+)\))?")
_DEFAULT_VECTOR_SIZE = 2048
_FLOAT_BYTES = 4


class Flavor(Enum):
    """One of the two servers. The value opens a comment that only that server executes."""

    MySQL = "/*!50700"  # MariaDB skips the version numbers from this one on.
    MariaDB = "/*M!"


class Term(Enum):
    """A kind of word in a column's type."""

    TYPE = "type"
    CHARSET = "character set"
    COLLATION = "collation"


@dataclass(frozen=True)
class Equivalents:
    """What can replace a word on the server that lacks it, nearest first."""

    lacking: Flavor
    words: tuple[str, ...]


def equivalents_of(term: Term, word: str) -> Equivalents | None:
    """A word's equivalents, or None if both servers have it or nothing is known of it."""
    if term is Term.COLLATION:
        return _of_collation(word)
    if term is Term.CHARSET:
        return Equivalents(Flavor.MariaDB, ("utf8mb4",)) if word == "gb18030" else None
    if word in _TYPES_OF_MARIADB:
        return Equivalents(Flavor.MySQL, (_TYPES_OF_MARIADB[word],))
    if vector := _VECTOR.fullmatch(word):
        size = int(vector["size"] or _DEFAULT_VECTOR_SIZE) * _FLOAT_BYTES
        return Equivalents(Flavor.MariaDB, (f"varbinary({size})",))
    return None


def _of_collation(name: str) -> Equivalents | None:
    if name in _OF_MYSQL:
        return Equivalents(Flavor.MariaDB, (_OF_MYSQL[name],))
    if name in _OF_MARIADB:
        return Equivalents(Flavor.MySQL, (_OF_MARIADB[name], _before_uca_900(name, "bin")))
    if found := _UCA_900.fullmatch(name):
        language = _LANGUAGES.get(_ALIKE.get(found["code"], found["code"]))
        rules = f"uca1400_{language}" if language else "uca1400"
        nearest = f"utf8mb4_{rules}_nopad_{found['strength']}"
        return Equivalents(Flavor.MariaDB, (nearest, _before_uca_900(name, found["strength"])))
    if found := _UCA_1400.fullmatch(name):
        older = _before_uca_900(name, found["strength"])
        if found["charset"] != "utf8mb4":
            return Equivalents(Flavor.MySQL, (older,))
        strength = found["strength"].replace("ai_cs", "as_cs")
        code = _CODES.get(found["language"])
        rules = f"{code}_0900" if code and strength != "as_ci" else "0900"
        return Equivalents(Flavor.MySQL, (f"utf8mb4_{rules}_{strength}", older))
    for ending, plain in _ENDINGS_OF_MARIADB.items():
        if name.endswith(ending):
            return Equivalents(Flavor.MySQL, (name.removesuffix(ending) + plain,))
    return None


def _before_uca_900(name: str, strength: str) -> str:
    """A collation that old servers have too. Theirs ignore both case and accents, or neither."""
    charset = name.partition("_")[0]
    return f"{charset}_unicode_520_ci" if strength == "ai_ci" else f"{charset}_bin"


class Speller:
    """Spells the words of one table's types. A subclass suits them to the servers that run it."""

    flavors = tuple(Flavor)  # The servers that may run it.

    def __init__(self) -> None:
        self.notes: list[str] = []  # For the summary, on each word that may be replaced.

    def spell(self, term: Term, word: str) -> str:
        """The SQL for a word."""
        return word

    def only(self, flavors: Collection[Flavor], sql: str) -> str:
        """SQL that only some servers are to run. It must not open or close a comment."""
        running = [flavor for flavor in self.flavors if flavor in flavors]
        if len(running) == len(self.flavors):
            return sql
        return f"{running[0].value} {sql} */" if running else ""

    def _note(self, where: str, term: Term, word: str, substitute: str) -> None:
        note = f"{where}, the {term.value} {named(word)} becomes {named(substitute)}"
        if note not in self.notes:
            self.notes.append(note)


class ScriptSpeller(Speller):
    """Spells words for both servers at once, in comments that only one of them executes."""

    def spell(self, term: Term, word: str) -> str:
        if not (equivalents := equivalents_of(term, word)):
            return word
        lacking, substitute = equivalents.lacking, equivalents.words[0]
        having = Flavor.MySQL if lacking is Flavor.MariaDB else Flavor.MariaDB
        where = "in MariaDB before 11.7" if _VECTOR.fullmatch(word) else f"in {lacking.name}"
        self._note(where, term, word, substitute)
        return f"{having.value} {word} */ {SUBSTITUTE_MARK} {lacking.value} {substitute} */"
