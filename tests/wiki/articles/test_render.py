"""Wikitext as clean text and HTML."""

import random
import re
from html.parser import HTMLParser

import pytest

import sqlnorm
from sqlnorm.model.database import SiteInfo, SiteNamespace
from sqlnorm.wiki.articles.render import HTML_TAGS, ArticleRenderer, Infobox
from sqlnorm.wiki.articles.rules import Rules

SITE = SiteInfo(base="https://en.wiki.example/wiki/Main_Page", language="en")
RULES = Rules()


def render(wikitext, site=SITE, rules=RULES, **options):
    return ArticleRenderer(site, rules, **options).render("This page", wikitext)


@pytest.mark.parametrize(
    ("wikitext", "text"),
    [
        ("* {{see|name=[[Fort]]|lat=1|content=Old.}}\n{{see|Other}}", "- Fort. Old."),
        ("One\nline.\n\nAnother.", "One line.\n\nAnother."),
        ("A<ref name=x/> b,<ref>{{cite|''}}</ref> c.<ref name=y />", "A b, c."),
        ("A ''b {{x}}''. C [[d|''e <ref>f</ref>'']].", "A b. C e."),
        ("Quoi ? Tapez git add . ici !", "Quoi ? Tapez git add . ici !"),
        ("A\n<!-- <ref> -->\nb<!-- c -->d", "A bd"),
        ("A\n{| class=x\n|b\n|}\nc", "A\n\nc"),
        ("A\n{{start table}}\n|-\n! b\n| c\n|}\n! d", "A"),
        ("[[a]]s, [[b|c]], [[:Category:D]] [[Category:E]][[de:F]]", "as, c, Category:D"),
        ("A [[File:x.png|thumb|[[b]]]] c [[image:y.png]]", "A c"),
        ("[https://a.example b] [https://c.example] https://d.example", "b https://d.example"),
        ("== A ==\n=== B ===\n== C ==\nd\n== E ==\n{{reflist}}", "C\n\nd"),
        ("a\n== See also ==\n* [[b]]\n== Notes ==\nc\n* d", "a\n\nNotes\n\nc"),
        ("* a\n*# b\n; c : d", "- a\n  1. b\nc\nd"),
        (
            "# a\n## b\n#* c\n#: d\n# e\n## f\n\n# g",
            "1. a\n  1. b\n  - c\n  d\n2. e\n  1. f\n\n1. g",
        ),
        ("<ol><li>a</li><li>b</li></ol>", "1. a\n2. b"),
        ("''Iliad'''s <nowiki>''[[a]]''</nowiki> &amp;&#39;&#39;", "Iliad's ''[[a]]'' &''"),
        ("List<T> and a <b>b <div>__NOTOC__ __init__", "List<T> and a b __init__"),
        ("10<sup>-3</sup> of <math>a_{1}</math>", "10⁻³ of a_{1}"),
        ("[[10]]<sup>6</sup>, 101<sub>2</sub>, 1<sup>st</sup>", "10⁶, 101₂, 1st"),
        ("10<sup>−3.5</sup>, 2<sup>''n''</sup>", "10^(−3.5), 2^(n)"),
        ("2<sup>n</sup>, e<sup>iπ</sup>, 2<sup>2<sup>k</sup></sup>", "2^(n), e^(iπ), 2^(2^(k))"),
        ("(a+b)<sup>2</sup> km<sup>2</sup> <sup>14</sup>C Na<sup>+</sup>", "(a+b)² km² ¹⁴C Na⁺"),
        ("XX<sup>e</sup> 2<sup>''e''</sup> 1900<sup>[a]</sup>", "XXᵉ 2^(e) 1900[a]"),
        ("2<sup>a</sup>, 1<sup>o</sup>, 1<sup>er</sup>", "2ª, 1º, 1er"),
        ("3<sup>1</sup>⁄<sub>2</sub>", "3¹⁄₂"),
        ("H<sub>2</sub>O, 1<sub>n</sub>, 7<sup>(8–10)</sup>", "H2O, 1_(n), 7^(8–10)"),
        ("{{x}}\n|x| is 3,\n|-3| too.\n! a | b", "|x| is 3, |-3| too. ! a | b"),
        ("{{main|a}}\n|x| is 3 in\n|ψ⟩\n{{x}}", "|x| is 3 in |ψ⟩"),
        ("A\n{{start}}\n|a||b\n\n{{end}}\nB", "A\n\nB"),
        ("A\n{{start}}{{x}}\n! a !! b\n|c|\n{{end}}", "A"),
        ('{{col-begin}}\n|width="50%"|\n* a\n|\n* b\n{{col-end}}', "- a\n\n- b"),
        ("{{start}}\n|-\n| a\n== B ==\nc\n| d\n{{end}}", "B\n\nc"),
        (" |a\n +-b", "|a\n+-b"),
        ("{{start}}\n| a || b\n{{end}}\n== C ==\n|d|", "C\n\n|d|"),
        ('<span style="color:red; display: none">007</span>7 <b title="display:none">a</b>', "7 a"),
        ("a\n:{|\n|b\nc\n|}\n* |x| is 3", "a\n\n- |x| is 3"),
        ("a\n== Weblinks ==\n* b", "a"),
        # Templates with a rule.
        ("1{{frac|1|2}} or 2{{3/4}}", "1 1/2 or 2 3/4"),
        ("{{sqrt|x+1}}, {{radic|2|3}}, {{frac|a+b|-2}}", "√(x+1), ³√2, (a+b)/-2"),
        ("{{chem|SO|4|2-}}, {{chem|H|2|O}}", "SO4²⁻, H2O"),
        ("{{val|3|u=C}}, {{val|1|to|2|s=%}}, {{val|5|+1|-2}}", "3 C, 1 to 2%, 5 +1 −2"),
        ("{{gaps|1|000|e=3|u=m}}, {{circa|1900|1910}}", "1 000×10³ m, c. 1900 – c. 1910"),
        ("{{date|14|juillet|1789}}, {{date|2006-08-04|mdy}}", "14 juillet 1789, 2006-08-04"),
        ("{{as of|2010|since=y}}, {{dob|year=1900|month=1}}", "Since 2010, January 1900"),
        ("{{OldStyleDate|2 Jan|1905|20 Dec|1904}}", "2 Jan 1905 (O.S. 20 Dec 1904)"),
        ("{{nihongo|A||b}} {{nihongo|C}} {{wikt-lang|la|d}}", "A (b) C d"),
        ("{{IPAc-en|a|_|b|,_|c}} {{respell|A|b|_|C}}", "/a b, c/ A-b C"),
        ("{{harvtxt|A|B|C|2000}}", "A, B and C (2000)"),
        ("At {{convert|1300|mi|km|0}}, long.", "At 1300 mi, long."),
        ("{{cvt|6|ft|4|in|m}} or {{convert|1|to|2.5|C|1}}", "6 ft 4 in or 1 to 2.5 °C"),
        ("A ({{IPAc-en|US|ˈ|eɪ}} {{respell|AY|uh}}; {{lang-de|Ä}})", "A (/ˈeɪ/ AY-uh; Ä)"),
        ("{{Nihongo|Tokyo|東京}}, {{lang|fr|[[a|b]]}}", "Tokyo (東京), b"),
        ("{{birth date and age|1809|02|05}}; {{as of|2014|lc=y}}", "5 February 1809; as of 2014"),
        ("{{frac|1|2|3}}, {{frac|4}}, {{val|6.2|0.1|e=18|u=m2}}", "1 2/3, 1/4, 6.2 ± 0.1×10¹⁸ m²"),
        ("{{coord|12|34|N|5|6|W|type:city}}{{coord|1|2|display=title}}", "12°34′N 5°6′W"),
        ("{{formatnum: 3003}} {{Template:Nowrap|a}} {{PAGENAME}}", "3003 a This page"),
        ("a {{quote|b|c}} d", "a\n\nb — c\n\nd"),
        # Templates without one.
        ("A ({{x}}) is", "A is"),
        ("A ({{x}}; {{y}}, born 1900) is", "A (born 1900) is"),
        ("A (Greek: {{x}}; b, ''{{y}}'') is", "A (b) is"),
        ("A, {{x}}, b {{y}}. C ([{{z}}]), d; {{x}}.", "A, b. C, d."),
        ('{{x}}, a f() "{{y}}" .5', "a f() .5"),
        ("In 1900<ref>a</ref>40 died, 1{{x}}2", "In 1900 40 died, 1 2"),
        ("$5 (about ${{formatnum:{{inflation|US|5|1900}}}} today), a", "$5, a"),
        ("* {{x}}.\n* a", "- a"),
    ],
)
def test_text(wikitext, text):
    assert render(wikitext).text == text


@pytest.mark.parametrize(
    ("wikitext", "html"),
    [
        ("'''a ''b''' c\nd", "<p><b>a <i>b</i></b><i> c</i> d</p>"),
        ("== a ==\n b\n c", "<h2>a</h2>\n<pre>b\nc</pre>"),
        (
            "* a\n*# b\n* c\n; d : e",
            "<ul><li>a<ol><li>b</li></ol></li><li>c</li></ul><dl><dt>d</dt><dd>e</dd></dl>",
        ),
        ("[[a b#c|d]]s", '<p><a href="https://en.wiki.example/wiki/A_b#c">ds</a></p>'),
        ("[[#a|b]]", '<p><a href="https://en.wiki.example/wiki/This_page#a">b</a></p>'),
        ("<blockquote>a</blockquote>", "<blockquote>\n<p>a</p>\n</blockquote>"),
    ],
)
def test_html(wikitext, html):
    assert render(wikitext).html == html


def test_images_are_links_with_their_captions():
    wikitext = "[[File:a.png|thumb|200px|alt=x|B [[c]]]]\n<gallery>\nd.png|E\n</gallery>"
    article = render(wikitext, images=True)
    assert article.text == "A.png B c\n\nD.png E"
    assert '<figure><a href="https://en.wiki.example/wiki/File:A.png">A.png</a>' in article.html


def test_infoboxes_and_templates_without_a_rule():
    article = render(
        "{{Infobox person|name=[[a]]<ref>b</ref>|empty=|job={{hlist|c|d}}|x={{Odd_one}}}}"
        "{{odd one}}{{#if:a|b}}{{cn}}Text"
    )
    assert article.text == "Text"
    assert article.infoboxes == [Infobox("Infobox person", {"name": "a", "job": "c, d"})]
    assert article.templates_without_rule == {"odd one": 2, "#if:": 1}


def test_a_wikis_own_names():
    names = (SiteNamespace(6, "Datei", None), SiteNamespace(14, "Kategorie", None))
    german = SiteInfo(language="de", namespaces=names)
    assert render("a[[Datei:b]][[Bild:c]][[kategorie:d]][[File:e]]", german).text == "a"
    chinese = SiteInfo(language="zh")
    assert render("-{H|a}--{zh-hans:甲;zh-hant:乙}--{丙}-（{{x}}）", chinese).text == "甲丙"


def test_a_users_rules_extend_the_english(tmp_path):
    path = tmp_path / "de.toml"
    path.write_text('dropped = ["lang"]\n[templates]\n"enS|frS" = "<i>{1}</i>"')
    wikitext = "{{frS|a}} {{lang|en|b}} {{nowrap|c}}"
    assert render(wikitext, rules=Rules([path])).html == "<p><i>a</i> c</p>"
    path.write_text("template = 1")
    with pytest.raises(sqlnorm.UsageError, match=r"de\.toml has a mistake: .*`template`"):
        Rules([path])


class _Page(HTMLParser):
    """The tags, attributes and words of some HTML."""

    _BLOCKS = (
        "p",
        "li",
        "dt",
        "dd",
        "br",
        "pre",
        "div",
        "blockquote",
        "h2",
        "h3",
        "ul",
        "ol",
        "dl",
    )

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self.handle_endtag(tag)

    def handle_endtag(self, tag):
        self.text += " " if tag in self._BLOCKS else ""

    def handle_data(self, data):
        self.text += data


_HOSTILE = [
    *["<script>", "</script>", "<img src=x onerror=a>", "<a href='javascript:a'>", "<b onclick=a>"],
    *["[javascript:a b]", '[https://a" onclick="a b]', "[[javascript:a|b]]", '[[a"b]]', "[//a b]"],
    *["\x02script\x03", "&#2;script&#3;", "&lt;script&gt;", "[tel:1 a]", "<!--", "-->", "<nowiki>"],
    *[
        "{{nowrap|",
        "{{x|",
        "}}",
        "[[",
        "]]",
        "|",
        "''",
        "'''",
        "\n",
        "\n*",
        "\n;",
        ":",
        "\n==",
        "==",
    ],
    *["<pre>", "</pre>", "<li>", "</li>", "<div>", "</div>", "[[File:a|", "(", ")", "a", " "],
]


def test_no_wikitext_gives_a_script():
    chance = random.Random(1)
    for _ in range(600):
        wikitext = "".join(chance.choices(_HOSTILE, k=14))
        article = render(wikitext, images=True)
        page = _Page(article.html)
        assert page.tags <= HTML_TAGS, wikitext
        for name, value in page.attributes:
            assert name == "href" and value.startswith("https://"), wikitext
        assert not re.search(r"[\0-\x08]", article.text + article.html), wikitext


_INLINE = [
    *[
        "word",
        "Two words,",
        "é字",
        "''it''",
        "'''bold'''",
        "'''''both'''''",
        "l'''a''",
        "''''four'''",
    ],
    *[
        "[[a b]]",
        "[[a|b ''c'']]s",
        "[[:Category:A]]",
        "[https://a.example b c]",
        "https://a.example",
    ],
    *["&amp;", "&eacute;&#65;", "a<b", "<T>", "<nowiki>[[''a]]</nowiki>", "<!-- c -->", "a<br>b"],
    *["<span id=a>s</span>", "x<sub>a</sub>", "<code>c</code>", "(in brackets)", "[[Category:B]]"],
]
_STARTS = ["", "", "", "\n", "* ", "** ", "# ", ": ", " ", "|", "! "]


def test_without_templates_the_words_are_those_of_mediawiki(mediawiki):
    chance = random.Random(2)
    lines = ["__NOTOC__ __NOEDITSECTION__"]
    for number in range(400):
        if number % 20 == 0:
            lines.append(f"== Heading ''{number}'' ==")
        lines.append(chance.choice(_STARTS) + " ".join(["w", *chance.choices(_INLINE, k=4), "w"]))
    wikitext = "\n".join(lines)
    expected = _Page(mediawiki.run("parse.php", stdin=wikitext.encode()).decode()).text.split()
    article = render(wikitext)
    assert _Page(article.html).text.split() == expected
    assert re.sub(r"(?m)^ *(?:-|\d+\.) ", "", article.text).split() == expected
