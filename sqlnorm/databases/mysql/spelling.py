"""Asks a server which collations, character sets and types it has."""

import pymysql

from sqlnorm.databases.mysql.connection import MysqlSession
from sqlnorm.dialects.mysql_equivalents import Flavor, Speller, Term, equivalents_of

_COLUMN_WITH = {
    Term.TYPE: "{}",
    Term.CHARSET: "char CHARACTER SET {}",
    Term.COLLATION: "char COLLATE {}",
}
# A syntax error, and an unknown character set, collation or type.
_UNKNOWN_WORD = (1064, 1115, 1273, 4161)


class ServerSpeller(Speller):
    """Replaces each word that a server lacks with the nearest one that it has."""

    def __init__(self, session: MysqlSession, flavor: Flavor) -> None:
        super().__init__()
        self.flavors = (flavor,)
        self._session = session

    def spell(self, term: Term, word: str) -> str:
        equivalents = equivalents_of(term, word)
        if not equivalents or self._server_has(term, word):
            return word
        for substitute in equivalents.words:
            if self._server_has(term, substitute):
                self._note("on this server", term, word, substitute)
                return substitute
        return word  # The server's own error will name it.

    def _server_has(self, term: Term, word: str) -> bool:
        # No catalog lists the types. PREPARE parses a statement without running it.
        statement = f"CREATE TABLE sqlnorm_probe (c {_COLUMN_WITH[term].format(word)})"
        try:
            self._session.execute("PREPARE sqlnorm_probe FROM %s", [statement])
        except pymysql.Error as error:
            if error.args[0] not in _UNKNOWN_WORD:
                raise
            return False
        return True
