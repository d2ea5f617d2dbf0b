"""The small hard cases that may sit beside the repository, each with its exact result or error."""

import json
import re

import pytest

import sqlnorm
from harness.paths import SHARED, shared_files
from tests.support import oracle
from tests.support.running import cli

EXPECTED = {}
for listing in shared_files("cases/expected.json"):
    EXPECTED |= json.loads(listing.read_text())


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "tables" in case])
def test_rows(name, tmp_path, postgres):
    formats = ["parquet", "postgres"]
    report = sqlnorm.convert(SHARED / "cases" / name, output=tmp_path, to=formats, compress="none")
    expected = EXPECTED[name]["tables"]
    assert {table.name for table in report.tables} == set(expected)
    for table in report.tables:
        wanted = expected[table.name]
        parquet, script = (tmp_path / file.path for file in table.files)
        postgres.psql(script)
        assert table.key == wanted["key"]
        assert oracle.parquet_rows(parquet) == (wanted["columns"], wanted["rows"])
        assert oracle.postgres_rows(postgres, table.name) == (wanted["columns"], wanted["rows"])


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error" in case])
def test_errors(name, tmp_path):
    done = cli("convert", SHARED / "cases" / name, cwd=tmp_path)
    assert done.returncode == 1
    assert re.search(EXPECTED[name]["error"], done.stderr.replace(name, ""), re.IGNORECASE)
    assert list(tmp_path.iterdir()) == []
