"""Parsing of mysql:// addresses."""

import pytest

import sqlnorm
from sqlnorm.sources.mysql_server import MysqlAddress


@pytest.mark.parametrize("rest", ["", ":99999/shop", "/shop?unknown=1"])
def test_a_malformed_address_gets_the_whole_usage_text(rest):
    with pytest.raises(sqlnorm.UsageError) as caught:
        MysqlAddress.parse(f"mysql://ann:hunter2@localhost{rest}")
    message = str(caught.value)
    assert "mysql://USER@HOST:PORT/DATABASE" in message
    assert "a colon and the password after the user" in message
    assert "hunter2" not in message


def test_an_address_to_load_into_needs_a_database():
    with pytest.raises(sqlnorm.UsageError, match="names no database"):
        MysqlAddress.parse("mysql://ann@localhost/")
