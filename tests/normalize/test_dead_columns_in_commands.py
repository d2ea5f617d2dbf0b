"""Commands that plan from a peek go by what the rows show of a dead column."""

import pytest

import sqlnorm
from tests.normalize.test_dead_columns import stats
from tests.support import oracle
from tests.support.running import tables_in, write_sql
from tests.support.sites import published, put_dumps

NAME = "xxwiki-20150601-site_stats"


@pytest.mark.parametrize("views", [0, 31])
def test_diff(views, tmp_path):
    dump = write_sql(tmp_path, stats(views), f"{NAME}.sql")
    sqlnorm.convert(dump, output=tmp_path, to="parquet")
    sqlnorm.diff(tmp_path / f"{NAME}.parquet", dump)


def test_load_into_a_table_that_lacks_it(tmp_path, postgres):
    unused, used = (write_sql(tmp_path, stats(views), f"{views}.sql") for views in (0, 31))
    sqlnorm.load(unused, into=postgres.url, where="false")
    with pytest.raises(sqlnorm.DatabaseError, match="no column `ss_total_views`"):
        sqlnorm.load(used, into=postgres.url, data_only=True)
    sqlnorm.load(unused, into=postgres.url, data_only=True)
    assert oracle.postgres_rows(postgres, "site_stats") == tables_in(unused)["site_stats"]


@pytest.mark.parametrize("views", [0, 31])
def test_publish_with_drop_columns(views, tmp_path):
    dumps = put_dumps(tmp_path / "in", "xxwiki", "20150601", {"site_stats": stats(views).encode()})
    published(dumps, tmp_path / "site", drop_columns="site_stats.ss_users")
    (path,) = (tmp_path / "site/xxwiki/20150601").glob("*.parquet")
    columns = tables_in(stats(views))["site_stats"].columns
    assert oracle.parquet_rows(path).columns == [name for name in columns if name != "ss_users"]
