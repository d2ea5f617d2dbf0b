"""One script for a whole database, and the foreign keys of scripts."""

import subprocess

import click
import pytest

import sqlnorm
from harness import programs
from sqlnorm.cli.next_steps import next_steps
from sqlnorm.errors import UsageError
from tests.databases.test_foreign_keys import (
    ALL_KEYS,
    ODD_KEYS,
    assert_keys_act,
    is_postgres,
    keys_left_out,
    keys_of,
    run_script,
    server,  # noqa: F401
    shop,
)
from tests.support.running import write_sql


def dialect_of(database):
    return ("postgres", ".pg.sql") if is_postgres(database) else ("mysql", ".mysql.sql")


@pytest.mark.parametrize("compression", ["", ".xz"])
def test_one_script_for_a_database(server, tmp_path, compression):  # noqa: F811
    script = tmp_path / f"all{dialect_of(server)[1]}{compression}"
    report = sqlnorm.convert(shop(tmp_path), output=script)
    (file,) = [file for table in report.tables for file in table.files]
    assert (file.path, file.bytes) == (str(script), script.stat().st_size)
    run_script(server, script)
    assert_keys_act(server)


def test_standard_output_ends_with_the_keys(postgres, tmp_path, capfdbinary):
    sqlnorm.convert(shop(tmp_path, "(1, 1), (2, 9)"), output="-", to="postgres")
    postgres.psql(capfdbinary.readouterr().out)
    assert keys_of(postgres) == ["bought?", "led", "liked"]


def test_a_mysql_script_is_read_back_with_its_keys(postgres, tmp_path):
    sqlnorm.convert(shop(tmp_path), output=tmp_path / "all.mysql.sql.gz")
    sqlnorm.load(tmp_path / "all.mysql.sql.gz", into=postgres.url)
    assert keys_of(postgres) == ALL_KEYS


def test_each_script_runs_alone_and_the_keys_come_last(server, tmp_path):  # noqa: F811
    name, ending = dialect_of(server)
    sqlnorm.convert(shop(tmp_path), output=tmp_path / "out", to=name)
    for stem in ("orders", "Users", "zz_foreign_keys"):
        run_script(server, tmp_path / "out" / f"shop-{stem}{ending}.xz")
    assert_keys_act(server)


def test_a_folder_of_mysql_scripts_is_still_a_source(tmp_path):
    sqlnorm.convert(shop(tmp_path), output=tmp_path / "out", to="mysql")
    report = sqlnorm.check(tmp_path / "out")
    assert sorted(table.name for table in report.tables) == ["Users", "orders"]
    assert "only adds foreign keys" in report.sources[0].notes[0]


@pytest.mark.parametrize("stray", [None, "shop-old.pg.sql.xz"])
def test_the_hint_loads_every_table_and_no_other_file(postgres, tmp_path, stray):
    programs.require("xz")
    report = sqlnorm.convert(shop(tmp_path), output=tmp_path / "my [files]")
    if stray:
        (tmp_path / "my [files]" / stray).write_text("not xz")
    command = click.unstyle(next(next_steps(report.tables))).split(None, 1)[1]
    assert ("*" in command) == (stray is None)
    command = command.replace("psql DB", f"{programs.find('psql')} -X '{postgres.url}'")
    subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, check=True)
    assert_keys_act(postgres)


def test_a_script_names_the_keys_that_it_cannot_have(postgres, tmp_path):
    report = sqlnorm.convert(write_sql(tmp_path, ODD_KEYS), output=tmp_path / "all.pg.sql")
    assert sorted(keys_left_out(report)) == ["not_unique", "other_type"]
    postgres.psql(tmp_path / "all.pg.sql")
    assert [name[:9] for name in keys_of(postgres)] == ["any_case?", "wider", "é" * 9]
    report = sqlnorm.convert(shop(tmp_path), output=tmp_path / "one.pg.sql", table="orders")
    assert keys_left_out(report) == {"bought": "there is no script for `Users`"}


def test_a_script_of_rows_alone_has_parents_first(tmp_path):
    sql = """CREATE TABLE a (n int, FOREIGN KEY (n) REFERENCES b (n));
        CREATE TABLE b (n int PRIMARY KEY);"""
    sqlnorm.convert(write_sql(tmp_path, sql), output=tmp_path / "all.pg.sql", data_only=True)
    script = (tmp_path / "all.pg.sql").read_text()
    assert script.index('COPY "b"') < script.index('COPY "a"')


def test_one_script_cannot_create_a_table_twice(tmp_path):
    with pytest.raises(UsageError, match="two tables are called"):
        sqlnorm.convert(shop(tmp_path), shop(tmp_path, name="b.sql"), output=tmp_path / "a.pg.sql")
    assert not (tmp_path / "a.pg.sql").exists()
