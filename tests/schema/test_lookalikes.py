"""Tables that are named like MediaWiki's, and wiki tables of a few columns."""

import pytest

import sqlnorm
from harness.paths import FIXTURES
from tests.support import oracle
from tests.support.reading import assert_reads_as_mariadb_does, refusal
from tests.support.running import checked, cli, converted, rows_in, tables_in, write_sql

PAGE = FIXTURES / "examplewiki-20150601-page.sql.gz"
SHOPS = [
    "category (cat_id int NOT NULL, cat_title varchar(14), icon blob)|(2,'Tea',0xFF),(2,'Chai','a')",
    "category (cat_id int unsigned NOT NULL, cat_title varchar(255))|(2,'Tea'),(2,'Chai')",
    "category (cat_id int, cat_title text, cat_pages int, code char(14))|(1,'Tea',2,'4006381333931')",
    "cms_page (page_id int NOT NULL, page_title blob, page_counter int DEFAULT 0)|(2,'b',0),(1,'a',0)",
    "user_groups (id int, ug_user int NOT NULL, ug_group varchar(9) NOT NULL)|(1,2,'a'),(2,2,'a')",
    "user_groups (ug_user int NOT NULL, ug_group int NOT NULL)|(2,2),(2,2)",
    "redirect (rd_from text, rd_namespace text, rd_title blob)|('/a','shop',0xFF)",
    "user (user_id int, user_name varchar(255), user_password blob, user_email text)|(1,'a',0xFF,'b')",
    "text (old_id int, old_text blob)|(1,0xFF)",
    "job (job_id int unsigned, job_title varchar(255), job_params blob)|(1,'Cook',0xFF)",
    "actor (actor_id bigint unsigned, actor_name varchar(255))|(2,'b'),(2,'a')",
    "file (file_id int, file_name varchar(255), file_type int)|(2,'b',1),(2,'a',1)",
    "comment (comment_id int, comment_text text, comment_data blob)|(1,'a',0xFF)",
    "collation (collation_id int NOT NULL, collation_name varchar(20))|(2,'b'),(2,'a')",
]


@pytest.mark.parametrize("shop", SHOPS)
def test_a_shops_table_is_left_as_it_is(shop, mariadb):
    table, rows = shop.split("|")
    name = table.split()[0]
    sql = f"CREATE TABLE {table}; INSERT INTO {name} VALUES {rows};"
    found = assert_reads_as_mariadb_does(mariadb, sql)
    assert found[name].columns == [row[0] for row in mariadb.query(f"SHOW COLUMNS FROM {name}")]
    for source in (sql, converted(sql, "mysql")):
        for options in ({}, {"release": "1.39"}):
            report = checked(source, **options)
            assert (report.reference, report.key) == (None, [])


def test_a_shops_rows_with_no_types_get_no_key(tmp_path):
    rows = [[2, "Tea"], [1, "Jam"], [2, "Chai"]]
    csv = write_sql(tmp_path, "cat_id,cat_title\n2,Tea\n1,Jam\n2,Chai\n", "category.csv")
    assert (rows_in(csv), checked(csv).reference) == (rows, None)
    sql = "INSERT INTO category (cat_id, cat_title) VALUES (2,'Tea'),(1,'Jam'),(2,'Chai');"
    assert rows_in(sql) == rows


@pytest.mark.parametrize(
    "table",
    ["user user_id,user_email", "comment comment_id,comment_text", "actor actor_id,actor_name"],
)
def test_names_alone_do_not_make_a_private_table(table, tmp_path):
    name, columns = table.split()
    csv = write_sql(tmp_path, f"{columns}\n2,b\n-2,a\n", f"{name}.csv")
    assert (rows_in(csv), checked(csv).reference) == ([[2, "b"], [-2, "a"]], None)
    assert "pass --schema" in refusal(f"INSERT INTO {name} ({columns}) VALUES (2,'b');")


def test_a_private_table_of_a_wiki_in_latin1_is_recognized():
    sql = """CREATE TABLE mw_text (old_id int(8) unsigned PRIMARY KEY, old_text mediumblob,
        old_flags tinyblob) CHARSET=latin1; INSERT INTO mw_text VALUES (1,'a','utf-8');"""
    assert rows_in(sql) == [[1, "a", "utf-8"]]


def test_only_the_references_times_are_times():
    sql = """CREATE TABLE flaggedpages (fp_page_id int unsigned PRIMARY KEY, fp_reviewed bool,
        fp_pending_since binary(14), fp_stable int unsigned, fp_quality bool, isbn varchar(14));
        INSERT INTO flaggedpages VALUES (1,0,'20200102030405',1,1,'20200102030405');"""
    assert rows_in(sql) == [[1, 0, "2020-01-02T03:04:05Z", 1, 1, "20200102030405"]]


def test_an_old_wikis_table_of_two_columns_is_recognized():
    sql = "CREATE TABLE mw_imagelinks (il_from int unsigned NOT NULL, il_to varchar(255) NOT NULL);"
    assert checked(sql).key == ["il_from", "il_to"]


@pytest.mark.parametrize("columns", ["page_title,page_id", "page_id,page_touched", "page_title"])
@pytest.mark.parametrize(
    "options", [{"to": "csv"}, {"to": "mysql"}, {"to": "mysql", "data_only": True}]
)
def test_a_few_chosen_columns_are_read_again_exactly(columns, options, tmp_path):
    report = sqlnorm.convert(PAGE, output=tmp_path, columns=columns, **options)
    again = sqlnorm.read(report.tables[0].files[0].path).to_arrow()
    expected = sqlnorm.read(PAGE, columns=columns).to_arrow()
    assert (again.schema.names, again.schema.types) == (
        expected.schema.names,
        expected.schema.types,
    )
    assert again.to_pylist() == expected.to_pylist()


def test_no_reference_leaves_a_wikis_table_as_it_is(mariadb, tmp_path):
    mariadb.restore(PAGE)
    names = [row[0] for row in mariadb.query("SHOW COLUMNS FROM page")]
    columns, rows = tables_in(PAGE, reference=False)["page"]
    assert (columns, rows) == (names, oracle.portable_rows(mariadb, "page"))
    done = cli("convert", PAGE, "--no-reference", "--to", "csv", "--compress", "none", "-o", "-")
    assert done.stdout.decode().startswith(",".join(names) + "\n")
    assert "pass --schema" in refusal(converted(PAGE, "mysql", data_only=True), reference=False)
    counts = "SELECT count(*) AS n FROM (DESCRIBE page) WHERE column_name = 'page_lang'"
    for reference, count in ((True, 1), (False, 0)):  # Each has a cached copy of its own.
        assert list(sqlnorm.query(counts, PAGE, reference=reference).to_pandas()["n"]) == [count]


@pytest.mark.parametrize("other", [{"release": "1.39"}, {"schema": PAGE}])
def test_no_reference_conflicts_with_choosing_one(other):
    with pytest.raises(sqlnorm.UsageError, match="--no-reference"):
        sqlnorm.check(PAGE, reference=False, **other)


@pytest.mark.parametrize(
    "table",
    [
        "product_image (img_size int, img_metadata mediumblob) CHARSET=utf8mb4",
        "category (cat_id int, cat_title varchar(255)) COLLATE=utf8mb4_bin",
        "cms_page (page_id int, page_title varchar(255), page_counter int) COLLATE=utf8mb4_bin",
    ],
)
def test_bytes_alone_do_not_make_a_table_a_wikis(table):
    assert checked(f"CREATE TABLE {table};").reference is None


def test_a_small_binary_table_may_have_a_local_column():
    sql = """CREATE TABLE user_groups (ug_user int NOT NULL, ug_group varbinary(255) NOT NULL,
        ug_note int) CHARSET=binary; INSERT INTO user_groups VALUES (1,'b',2);"""
    (row,) = rows_in(sql)
    assert (row[1], row[-1]) == ("b", 2)
