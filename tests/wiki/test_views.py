"""MediaWiki's views, against the wiki that the fixtures were made from."""

import gzip
import json
import re
import shutil
from collections import Counter

import pytest

import sqlnorm
from fixtures.wiki import NAMESPACES, PAGES
from harness.paths import FIXTURES, ROOT
from tests.support.engines import rows_of
from tests.support.running import write_sql

ERAS = ["20150601", "20261201"]
BY_TITLE = {page.title: page for page in PAGES}
ARTICLES = [
    page for page in PAGES if not page.redirect and page.title.partition(":")[0] not in NAMESPACES
]


def era(date, *tables):
    return [
        path for path in FIXTURES.glob(f"*-{date}-*") if not tables or path.name[21:-7] in tables
    ]


def split(title):
    prefix, _, rest = title.partition(":")
    namespace, title = (NAMESPACES[prefix], rest) if prefix in NAMESPACES else (0, title)
    return namespace, title.replace(" ", "_")


def final(title, seen=()):
    page = BY_TITLE.get(title)
    if page and page.redirect:
        is_dead_end = page.redirect.interwiki or title in seen
        return None if is_dead_end else final(page.redirect.title, (*seen, title))
    return page and page.id


def source(page):
    return (page.id, *split(page.title), int(bool(page.redirect)))


def target(title):
    return (*split(title), BY_TITLE[title].id if title in BY_TITLE else None)


def expected_links():
    for page in PAGES:
        is_local = (
            page.redirect and not page.redirect.interwiki and split(page.redirect.title)[0] >= 0
        )
        for title in page.links + ([page.redirect.title] if is_local else []):
            yield (*source(page), *target(title), final(title))


@pytest.mark.parametrize("date", ERAS)
def test_every_view_in_both_eras(date, asking):
    ask = asking(*era(date))
    assert Counter(ask("SELECT * FROM links")) == Counter(expected_links())
    for view, names, prefix in [
        ("templates", "templates", "Template"),
        ("images", "images", "File"),
    ]:
        titles = [(p, n if ":" in n else f"{prefix}:{n}") for p in PAGES for n in getattr(p, names)]
        expected = [(*source(page), *target(title), final(title)) for page, title in titles]
        assert Counter(ask(f"SELECT * FROM {view}")) == Counter(expected)
    assert Counter(ask("SELECT * FROM categories")) == Counter(
        (
            *source(p),
            *target(f"Category:{name.partition('|')[0]}"),
            {6: "file", 14: "subcat"}.get(split(p.title)[0], "page"),
        )
        for p in PAGES
        for name in p.categories
    )
    redirects = ask("SELECT from_id, final_id, to_interwiki, to_fragment FROM redirects")
    assert Counter(redirects) == Counter(
        (p.id, final(p.title), p.redirect.interwiki or None, p.redirect.fragment or None)
        for p in PAGES
        if p.redirect
    )
    assert ask("SELECT to_title FROM language_links WHERE from_id = 19 AND to_language = 'fr'") == [
        ("Phoque_gris",)
    ]
    assert ask("SELECT from_title, to_title FROM interwiki_links WHERE to_prefix = 'species'") == [
        ("Grey_seal", "Halichoerus_grypus")
    ]
    assert ask("SELECT name FROM namespaces WHERE id = 15") == [("Category_talk",)]
    assert ask("SELECT * FROM wikidata_items WHERE page_id = 1") == [
        ("Q9001", "examplewiki", "Main_Page", 1, 0)
    ]


PAGE = """CREATE TABLE page (page_id int unsigned PRIMARY KEY, page_namespace int NOT NULL,
    page_title varbinary(255) NOT NULL, page_is_redirect tinyint NOT NULL, UNIQUE name_title (page_namespace, page_title));
INSERT INTO page VALUES (1,0,'A',0), (2,0,'B',0), (3,0,'Far',1), (4,0,'No_row',1), (5,0,'Self',1), (6,4,'Über_uns',0);
CREATE TABLE redirect (rd_from int unsigned PRIMARY KEY, rd_namespace int NOT NULL, rd_title varbinary(255) NOT NULL,
    rd_interwiki varbinary(32), rd_fragment varbinary(255));
INSERT INTO redirect VALUES (2,0,'A','',''), (3,0,'A','de',''), (5,0,'Self',NULL,NULL), (99,0,'A','','');
"""
TARGETS = """CREATE TABLE linktarget (lt_id bigint unsigned PRIMARY KEY, lt_namespace int NOT NULL, lt_title varbinary(255) NOT NULL);
INSERT INTO linktarget VALUES (1,0,'A'), (2,0,'B'), (3,0,'Far'), (4,0,'No_row'), (5,0,'Self');
"""
LINKS = "SELECT from_id, from_title, to_title, to_id, final_id FROM links"


def test_dangling_ids_and_dead_ends_lose_no_row(asking, tmp_path):
    links = """CREATE TABLE pagelinks (pl_from int unsigned, pl_from_namespace int, pl_target_id bigint unsigned,
        PRIMARY KEY (pl_from, pl_target_id));
    INSERT INTO pagelinks VALUES (1,0,2), (1,0,3), (1,0,4), (1,0,5), (1,0,77), (88,0,1);"""
    ask = asking(write_sql(tmp_path, PAGE + TARGETS + links))
    assert Counter(ask(LINKS)) == Counter(
        [
            (1, "A", "B", 2, 2),  # B is no redirect, whatever a stale row of `redirect` says.
            (1, "A", "Far", 3, None),
            (1, "A", "No_row", 4, None),
            (1, "A", "Self", 5, None),
            (1, "A", None, None, None),
            (88, None, "A", 1, 1),
        ]
    )
    assert ask(
        "SELECT from_title, to_id FROM redirects WHERE from_id IN (3, 99) ORDER BY from_id"
    ) == [("Far", None), (None, 1)]


@pytest.mark.parametrize("targets", ["", TARGETS], ids=["alone", "with linktarget"])
def test_in_mid_migration_either_the_title_or_the_id_may_be_missing(targets, asking, tmp_path):
    links = """CREATE TABLE pagelinks (pl_from int unsigned NOT NULL, pl_from_namespace int, pl_namespace int NOT NULL,
        pl_title varbinary(255) NOT NULL, pl_target_id bigint unsigned);
    INSERT INTO pagelinks VALUES (1,0,0,'B',NULL), (2,0,0,'A',1), (6,4,0,'',2);"""
    ask = asking(write_sql(tmp_path, PAGE + targets + links))
    assert ask("SELECT to_id FROM links ORDER BY from_id") == [
        (2,),
        (1,),
        (2 if targets else None,),
    ]


def test_wikidatas_two_tables_join_under_local_namespace_names(asking, tmp_path):
    props = """CREATE TABLE page_props (pp_page int, pp_propname varbinary(60), pp_value blob, PRIMARY KEY (pp_page, pp_propname));
    INSERT INTO page_props VALUES (6,'wikibase_item','Q42'), (6,'other','x'), (1,'wikibase_item','Q1');"""
    items = """CREATE TABLE wb_items_per_site (ips_row_id bigint unsigned PRIMARY KEY, ips_item_id int unsigned,
        ips_site_id varbinary(32), ips_site_page varbinary(310));
    INSERT INTO wb_items_per_site VALUES (1,42,'dewiki','Unser Wiki:Über uns'), (2,42,'enwiki','Project:About us');"""
    names = {"0": {"id": 0, "*": ""}, "4": {"id": 4, "*": "Unser Wiki", "canonical": "Project"}}
    siteinfo = gzip.compress(json.dumps({"query": {"namespaces": names}}).encode())
    write_sql(tmp_path, siteinfo, "dewiki-20260101-siteinfo-namespaces.json.gz")
    ask = asking(
        write_sql(tmp_path, PAGE + props, "dewiki-20260101-some.sql"),
        write_sql(tmp_path, items, "wikidatawiki-20260201-wb_items_per_site.sql"),
    )
    assert ask("SELECT * FROM namespaces ORDER BY id") == [
        (0, "", ""),
        (4, "Unser_Wiki", "Project"),
    ]
    assert ask("SELECT * FROM wikidata_items ORDER BY item, site") == [
        ("Q1", "dewiki", "A", 1, 0),
        ("Q42", "dewiki", "Unser_Wiki:Über_uns", 6, 4),
        ("Q42", "enwiki", "Project:About_us", None, None),
    ]


def renamed(path, folder, old, new):
    return shutil.copy(path, folder / path.name.replace(old, new))


def test_tables_of_different_wikis_are_refused(asking, tmp_path):
    other = renamed(*era(ERAS[0], "page"), tmp_path, "examplewiki", "otherwiki")
    ask = asking(*era(ERAS[0], "pagelinks", "redirect"), other)
    for sql in ("SELECT count(*) FROM links", "SELECT * FROM links WHERE from_id = 1"):
        with pytest.raises(Exception, match=r"different wikis.*page of otherwiki"):
            ask(sql)
    assert ask("SELECT count(*) FROM page") == [(len(PAGES),)]


def test_tables_of_different_dates_are_noted(asking):
    sources = [*era(ERAS[0], "pagelinks", "redirect"), *era(ERAS[1], "page")]
    assert len(asking(*sources)("SELECT * FROM links")) == 69
    if asking.engine == "query":
        (note,) = sqlnorm.query("SELECT count(*) FROM links", *sources).notes
    else:
        note = asking.report.views["links"]
    assert re.search("different dates.*page of 20261201", note)


def test_a_view_follows_its_tables_into_a_new_era(asking):
    asking(*era(ERAS[0], "pagelinks", "page", "redirect"))
    ask = asking(*era(ERAS[1], "pagelinks", "page", "redirect"))
    with pytest.raises(Exception, match=r"fetch examplewiki-20261201-linktarget\.sql\.gz"):
        ask("SELECT count(*) FROM links")
    ask = asking(*era(ERAS[1]))
    assert Counter(ask("SELECT * FROM links")) == Counter(expected_links())


def test_a_load_names_the_tables_that_links_still_needs(tmp_path):
    def load(*tables):
        return sqlnorm.load(*era(ERAS[1], *tables), into=tmp_path / "wiki.sqlite")

    assert load("page").views == {"namespaces": ""}
    report = load("pagelinks")
    assert report.views["links"].startswith("the view links needs the tables linktarget, redirect")
    assert "links" not in report.working_views
    assert load("linktarget", "redirect").views["links"] == ""


def test_in_postgres_a_users_views_and_names_are_respected(postgres):
    postgres.query("CREATE TABLE redirects (mine int)")
    report = sqlnorm.load(*era(ERAS[0], "pagelinks", "page", "redirect"), into=postgres.url)
    assert "taken" in report.views["redirects"]
    postgres.query("CREATE VIEW red AS SELECT * FROM links WHERE to_id IS NULL")
    before = postgres.query("SELECT * FROM red ORDER BY 1, 6")
    sqlnorm.load(*era(ERAS[1]), into=postgres.url, replace=True)
    assert postgres.query("SELECT * FROM red ORDER BY 1, 6") == before != []
    assert postgres.query("SELECT mine FROM redirects") == []


def test_real_links_are_the_same_by_title_by_id_and_in_mariadb(shared, mariadb, tmp_path):
    dumps = {
        table: shared / f"corpus/wikimedia/chwiki-20240501-{table}.sql.gz"
        for table in ("page", "redirect", "linktarget", "pagelinks")
    }
    for dump in dumps.values():
        mariadb.restore(dump)
    joined = mariadb.query("""
        WITH RECURSIVE walk(start, id, is_redirect) AS (
            SELECT page_id, page_id, page_is_redirect FROM page
            UNION SELECT start, page_id, page_is_redirect FROM walk
            JOIN redirect ON rd_from = id AND is_redirect AND coalesce(rd_interwiki, '') = ''
            JOIN page ON (page_namespace, page_title) = (rd_namespace, rd_title))
        SELECT pl_from, s.page_namespace, convert(s.page_title USING utf8mb4), s.page_is_redirect,
            pl_namespace, convert(pl_title USING utf8mb4), t.page_id, walk.id
        FROM pagelinks LEFT JOIN page s ON s.page_id = pl_from
        LEFT JOIN page t ON (t.page_namespace, t.page_title) = (pl_namespace, pl_title)
        LEFT JOIN walk ON start = t.page_id AND NOT walk.is_redirect""")
    ids_only = tmp_path / "chwiki-20240501-pagelinks.parquet"
    sqlnorm.convert(
        dumps["pagelinks"], output=ids_only, columns="pl_from,pl_from_namespace,pl_target_id"
    )
    assert len(joined) == 19922
    for links in ([dumps["pagelinks"]], [ids_only, dumps["linktarget"]]):
        answer = sqlnorm.query("FROM links", dumps["page"], dumps["redirect"], *links)
        assert Counter(rows_of(answer)) == Counter(joined)


RECIPES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)


def ranked(counts):
    return sorted(counts.items(), key=lambda item: (-item[1], item[0].encode()))[:20]


@pytest.mark.parametrize("date", ERAS)
def test_the_recipes(date, asking):
    recipes = RECIPES[:5]
    if asking.engine == "sqlite":  # It sorts by bytes anyway.
        recipes = [recipe.replace(' COLLATE "C"', "") for recipe in recipes]
    wanted, linked, members, edges, items = map(asking(*era(date)), recipes)
    titles = {page.id: split(page.title)[1] for page in ARTICLES}
    links = [(page, title) for page in ARTICLES for title in page.links]
    red = Counter(split(t)[1] for _, t in links if t not in BY_TITLE and split(t)[0] == 0)
    pairs = {(page.id, final(title)) for page, title in links if final(title) in titles}
    assert wanted == ranked(red)
    assert linked == ranked(Counter(titles[to] for _, to in pairs))
    assert [page_id for page_id, _ in members] == [2, 3, 5, 8, 9, 10, 12]
    assert edges == sorted(pair for pair in pairs if pair[0] != pair[1])
    assert items == [
        (p.properties["wikibase_item"], titles[p.id])
        for p in ARTICLES
        if "wikibase_item" in p.properties
    ]


def test_the_recipes_for_maintenance(asking):
    double, broken, orphans = map(asking(*era(ERAS[1])), RECIPES[5:8])
    targets = {p.title: p.redirect.title for p in PAGES if p.redirect}
    local = {p.title: targets[p.title] for p in PAGES if p.redirect and not p.redirect.interwiki}
    assert double
    assert double == [
        (*split(title), split(to)[1], split(targets[to])[1])
        for title, to in local.items()
        if to in targets
    ]
    assert broken
    assert broken == [
        (*split(title), *split(to))
        for title, to in local.items()
        if to not in BY_TITLE and split(to)[0] >= 0
    ]
    linked = {to for _, to in article_edges()}
    assert orphans
    assert orphans == [(p.id, split(p.title)[1]) for p in ARTICLES if p.id not in linked]


def article_edges():
    ids = {page.id for page in ARTICLES}
    pairs = {(page.id, final(title)) for page in ARTICLES for title in page.links}
    return [(start, end) for start, end in pairs if end in ids and start != end]


def test_the_pagerank_recipe():
    edges, ids = article_edges(), [page.id for page in ARTICLES]
    ranks = dict.fromkeys(ids, 1 / len(ids))
    for _ in range(20):
        earlier, ranks = ranks, dict.fromkeys(ids, 0.15 / len(ids))
        for start in ids:
            ends = [end for each, end in edges if each == start] or ids
            for end in ends:
                ranks[end] += 0.85 * earlier[start] / len(ends)
    expected = {split(page.title)[1]: ranks[page.id] for page in ARTICLES}
    found = dict(rows_of(sqlnorm.query(RECIPES[8], *era(ERAS[1]))))
    assert list(found.values()) == pytest.approx(sorted(ranks.values(), reverse=True)[:20])
    assert found == pytest.approx({title: expected[title] for title in found})


URLS = {
    "https://www.example.org/a.b?c=d:e@f#g": ("https://org.example.www.", "/a.b?c=d:e@f#g"),
    "http://a.b.a.bücher.example:8080/": ("http://example.bücher.a.b.a.:8080", "/"),
    "ftp://localhost/x": ("ftp://localhost.", "/x"),
    "http://192.0.2.1:81/": ("http://V4.192.0.2.1.:81", "/"),
    "http://[2001:DB8:0:0:0:0:0:1]/": ("http://V6.2001.DB8.0.0.0.0.0.1.", "/"),
    "mailto:ann.lee@mail.example.org?subject=x": ("mailto:org.example.mail.@ann.lee", "?subject=x"),
    "mailto:ann": ("mailto:@ann", ""),
    "news:comp.lang.misc": ("news:misc.lang.comp.", None),
    "urn:isbn:0451450523": ("urn:.", "isbn:0451450523"),
    "file:///etc/motd": ("file://.", "/etc/motd"),
}


def test_external_links_have_whole_urls_in_every_era(asking, tmp_path):
    whole = "el_to blob NOT NULL, el_index blob NOT NULL"
    pieces = "el_to_domain_index varbinary(255) NOT NULL, el_to_path blob"
    eras = {
        whole: [(url, "") for url in URLS],
        pieces: list(URLS.values()),
        f"{whole}, el_index_60 varbinary(60) NOT NULL, {pieces}": [
            (url, "", "", "", None) if number % 2 else ("", "", "", *URLS[url])
            for number, url in enumerate(URLS)
        ],
    }
    for number, (columns, rows) in enumerate(eras.items()):
        values = ",".join(str((n, 2, *row)) for n, row in enumerate(rows, 1))
        links = f"""CREATE TABLE externallinks (el_id int unsigned PRIMARY KEY,
            el_from int unsigned NOT NULL, {columns});
        INSERT INTO externallinks VALUES {values.replace("None", "NULL")};"""
        ask = asking(write_sql(tmp_path, PAGE + links, f"era{number}.sql"))
        assert sorted(ask("SELECT * FROM external_links")) == [
            (2, 0, "B", 0, url) for url in sorted(URLS)
        ]


def test_the_wikidata_recipe_resolves_redirects(tmp_path):
    props = """CREATE TABLE page_props (pp_page int, pp_propname varbinary(60), pp_value blob);
    INSERT INTO page_props VALUES (42,'wikibase_item','Q7'), (45,'wikibase_item','Q8');"""
    answer = sqlnorm.query(
        RECIPES[4], *era(ERAS[1], "page", "redirect"), write_sql(tmp_path, props)
    )
    assert rows_of(answer) == [("Q7", "Lighthouse")]
