"""What our MySQL scripts record about themselves."""

import shutil

import pytest

import sqlnorm
from tests.sources.own.test_parquet_files import in_parts
from tests.support.notes import bodies, notes
from tests.support.running import converted, rows_in, write_sql


def test_a_script_of_an_incomplete_dump_stays_incomplete(tmp_path, mariadb):
    script = converted(notes("a", "b")[:-4], "mysql", allow_incomplete=True)
    assert b"Dump completed" not in script
    with pytest.raises(sqlnorm.IncompleteDump, match="cut short"):
        sqlnorm.check(write_sql(tmp_path, script))
    assert converted(script, "mysql", allow_incomplete=True) == script
    mariadb.restore(script)
    assert bodies(mariadb) == ["a"]


@pytest.mark.parametrize("place", range(3))
def test_parts_of_two_conversions_are_refused(place, tmp_path):
    ours = in_parts(tmp_path / "a", "abc", "mysql")
    theirs = in_parts(tmp_path / "b", "xyz", "mysql")
    assert len(rows_in(ours[0])) == 3
    shutil.copy(theirs[place], ours[place])
    for use in (sqlnorm.check, lambda path: sqlnorm.query("FROM notes", path)):
        with pytest.raises(sqlnorm.DumpError, match="not parts of the same conversion"):
            use(ours[0])
