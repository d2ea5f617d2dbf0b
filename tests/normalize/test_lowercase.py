"""--lowercase, which renames tables after every other option has done its work."""

from dataclasses import replace

import pyarrow.parquet as pq
import pytest

import sqlnorm
from sqlnorm.dialects.postgres_words import needs_quotes
from sqlnorm.normalize.planner import Planner
from sqlnorm.normalize.survey import survey
from sqlnorm.options import Shape
from sqlnorm.progress import Progress
from sqlnorm.sources.locations import find_sources

CLUB = r"""
CREATE TABLE Teams (TeamId int PRIMARY KEY, `Order` int, `Home Town` text);
CREATE TABLE Users (
  UserId int AUTO_INCREMENT PRIMARY KEY, Email varchar(40), Active tinyint(1), Raw varbinary(9),
  Joined date NOT NULL, TeamId int, Age int CHECK (AGE > 0), Months int AS (Age * 12) STORED,
  UNIQUE KEY ByEmail (Email), KEY ByMonths (Months), FULLTEXT KEY Words (Email),
  CONSTRAINT InTeam FOREIGN KEY (TeamId) REFERENCES Teams (TeamId),
  CONSTRAINT NotOld CHECK (Age < 200)
);
INSERT INTO Teams VALUES (1, 2, 'Ely');
INSERT INTO Users (UserId, Email, Active, Raw, Joined, TeamId, Age) VALUES
  (7, 'Ann@x', 1, x'41ff', '0000-00-00', 1, 30), (3, 'Bo@x', 0, 'b', '2020-01-02', 1, 9);
"""


@pytest.fixture
def club(tmp_path):
    path = tmp_path / "club.sql"
    path.write_text(CLUB)
    return path


def test_the_definition_is_that_of_a_dump_in_lower_case(club, tmp_path):
    def described(path, shape):
        planner = Planner(shape=shape)
        tables = survey(
            find_sources([path], planner.references.define, None, Progress())[0], planner
        ).tables
        return [repr(replace(each.description, reference=None)) for each in tables]

    lower = tmp_path / "lower.sql"
    lower.write_text(CLUB.lower())
    renamed = described(club, Shape(text=("Users.Raw",), booleans=True, lowercase=True))
    for expression in ("AGE > 0", "Age * 12", "Age < 200"):  # These ignore a column's case.
        renamed = [each.replace(expression, expression.lower()) for each in renamed]
    assert renamed == described(lower, Shape(text=("raw",), booleans=True))


def test_other_options_take_the_sources_spelling(club, tmp_path):
    report = sqlnorm.convert(
        club,
        output=tmp_path / "out",
        to=["parquet", "mysql"],
        compress="none",
        lowercase=True,
        booleans=True,
        table="Users",
        columns="UserId,Users.Active,Raw,Joined",
        text="Users.Raw",
        where="Age > 10",
    )
    (users,) = report.tables
    assert (users.name, users.key) == ("users", ["userid"])
    assert "`joined`: 1 zero or empty date became NULL" in users.notes
    (row,) = pq.read_table(tmp_path / "out/club-users.parquet").to_pylist()
    assert sqlnorm.original_bytes(row.pop("raw")) == b"A\xff"
    assert row == {"userid": 7, "active": True, "joined": None}
    assert b"'0000-00-00'" in (tmp_path / users.files[1].path).read_bytes()


def test_postgres_needs_no_quotes_but_for_the_names_in_the_summary(club, postgres):
    teams, _ = sqlnorm.load(club, into=postgres.url, lowercase=True).tables
    assert "in Postgres, `order`, `home town` must still be written in double quotes" in teams.notes
    query = "SELECT UserId, Email FROM Users JOIN Teams USING (TeamId) ORDER BY 1"
    assert postgres.query(query) == [(3, "Bo@x"), (7, "Ann@x")]
    names = "SELECT relname FROM pg_class UNION SELECT conname FROM pg_constraint"
    assert all(name == name.lower() for (name,) in postgres.query(names))
    for word, category in postgres.query("SELECT word, catcode::text FROM pg_get_keywords()"):
        assert needs_quotes(word) == (category in "RT") or word == "system_user"


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE Ab (n int); CREATE TABLE AB (n int);",
        "CREATE TABLE t (n int, CONSTRAINT Ab CHECK (n > 0), CONSTRAINT AB CHECK (n < 9));",
    ],
)
def test_names_that_would_become_equal_are_refused(sql, tmp_path):
    (tmp_path / "x.sql").write_text(sql)
    with pytest.raises(sqlnorm.UsageError, match="`Ab` and `AB`"):
        sqlnorm.load(tmp_path / "x.sql", into=tmp_path / "x.duckdb", lowercase=True)
    assert not (tmp_path / "x.duckdb").exists()


def test_changes_apply_to_a_table_in_lower_case(club, tmp_path):
    new, changes, into = (tmp_path / name for name in ("new.sql", "c.parquet", "x.duckdb"))
    new.write_text(CLUB.replace("Ely", "Rye"))
    chosen = {"table": "Teams", "lowercase": True}
    sqlnorm.diff(club, new, output=changes, key="Teams.TeamId", **chosen)
    sqlnorm.load(club, into=into, **chosen)
    assert sqlnorm.apply(changes, into=into).applied[0].updated == 1
    sqlnorm.apply(changes, onto=club, output=tmp_path / "t.csv", **chosen)
    assert (tmp_path / "t.csv").read_text() == "teamid,order,home town\n1,2,Rye\n"
