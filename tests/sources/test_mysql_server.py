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
