"""How a statement is split into tokens."""

import subprocess
import sys

import pytest

from harness.paths import FIXTURES
from sqlnorm.sources.sql.tokens import StatementError, tokenize


def described(sql, **settings):
    tokens, found = tokenize(sql, **settings), []
    while tokens:
        token = tokens.take()
        found.append(f"{token.kind.name} {token.text}")
    return found


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("1.5e-3 1. 2nd 1e", ["NUMBER 1.5e-3", "NUMBER 1.", "WORD 2nd", "WORD 1e"]),
        ("0x41 X'41' 0xg b'1' 0b2", ["HEX 41", "HEX 41", "WORD 0xg", "BINARY 1", "WORD 0b2"]),
        ("_utf8'a' N'b' é$", ["WORD _utf8", "STRING a", "STRING b", "WORD é$"]),
        (r"'a''\'\n\q\%" + '""\'', ["STRING a''\nq\\%\"\""]),
        (r"`a``b\` 'c'", ["QUOTED_NAME a`b\\", "STRING c"]),
        ("a # b\n/* ' */ -- c\n--1", ["WORD a", "SIGN -", "SIGN -", "NUMBER 1"]),
        ("(a, ')') ')'", ["BRACKETS (", "STRING )"]),
    ],
)
def test_tokens(sql, expected):
    assert described(sql) == expected


def test_the_sql_mode_changes_what_quotes_mean():
    assert described(r"'a\' 'b''c'", escapes=False) == ["STRING a\\", "STRING b'c"]
    assert described(r'"a\n""b"', ansi_quotes=True) == ['QUOTED_NAME a\\n"b']


@pytest.mark.parametrize("sql", ["'a", r"'a\'", "`a``", "/* a", "(a", "a)"])
def test_what_is_opened_must_be_closed(sql):
    with pytest.raises(StatementError):
        tokenize(sql)


def test_converting_to_csv_does_not_wait_for_sqlglot_to_load(tmp_path):
    code = "import sys, sqlnorm; sqlnorm.convert(sys.argv[1], to='csv'); print(*sys.modules)"
    command = [sys.executable, "-c", code, FIXTURES / "examplewiki-20150601-page.sql.gz"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "sqlglot" not in loaded.stdout.split()
