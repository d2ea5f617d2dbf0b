"""What becomes of each tag in wikitext, and of the markup that the parser leaves as text."""

import re

from sqlnorm.wiki.articles.draft import GAP

# Each inline tag, and the tag that it becomes.
INLINE = {
    **dict.fromkeys(["b", "strong"], "b"),
    **dict.fromkeys(["i", "em", "var", "dfn"], "i"),
    **dict.fromkeys(["code", "tt", "kbd", "samp"], "code"),
    **dict.fromkeys(["s", "del", "strike"], "s"),
    **dict.fromkeys(["u", "ins"], "u"),
    **{name: name for name in ("sub", "sup", "q")},
}
# These tags are dropped, and their content is kept.
TRANSPARENT = {
    *("span", "font", "small", "big", "abbr", "cite", "bdi", "bdo", "mark", "time", "data", "wbr"),
    *("ruby", "rb", "rt", "rp", "rtc", "noinclude", "onlyinclude", "section", "translate", "tvar"),
}
LIST_ITEMS = {"li": "*", "dt": ";", "dd": ":"}
HEADINGS = {f"h{level}" for level in range(1, 7)}
BLOCKS = {
    *("p", "div", "center", "blockquote", "poem", "hr", "ul", "ol", "dl"),
    *LIST_ITEMS,
    *HEADINGS,
}
FORMULAS = {"math", "chem", "ce"}  # Their source is kept, since the sentence needs them.
VERBATIM = {"nowiki", "pre", "source", "syntaxhighlight", *FORMULAS}
LEFT_OUT = {
    *("ref", "references", "table", "caption", "tbody", "thead", "tr", "td", "th", "includeonly"),
    *("gallery", "imagemap", "timeline", "score", "graph", "hiero", "mapframe", "maplink"),
    *("templatestyles", "templatedata", "indicator", "inputbox", "categorytree", "languages"),
}

_KNOWN = "|".join([*INLINE, *TRANSPARENT, *BLOCKS, *VERBATIM, *LEFT_OUT, "br"])
# A tag without its partner, or a switch such as __NOTOC__, which a wiki may have translated.
_STRAY_MARKUP = re.compile(rf"(?i:</?(?:{_KNOWN})(?:[\s/][^<>]*)?>)|(__\w+?__)")

# MediaWiki takes comments and references out before it reads anything else, so markup that is
# unbalanced in them has no effect. Doing so too halves the parser's work.
_BEFORE_PARSING = re.compile(
    rf"<(?:(?P<kept>{'|'.join(VERBATIM)})(?:\s[^>]*)?(?<!/)>.*?</(?P=kept)\s*>"
    r"|(?P<reference>ref)(?:\s[^>]*?)?(?:/\s*>|>(?:[^<]*+<)+?/ref\s*>)"
    r"|!--.*?(?:-->|\Z))"
    r"|\n[ \t]*+(?:<!--(?>.*?-->)[ \t]*+)+(?=\n)",
    re.IGNORECASE | re.DOTALL,
)
_INDENT_OF_TABLE = re.compile(r"\n:+[ \t]*(?=\{\|)")  # The parser sees no table after it.


def ready_to_parse(wikitext: str) -> str:
    """Wikitext without comments, references and the indents of tables.

    A line that has only comments goes too.
    """

    def replacement(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        return GAP if found["reference"] else ""

    return _INDENT_OF_TABLE.sub("\n", _BEFORE_PARSING.sub(replacement, wikitext))


def is_plain(text: str) -> bool:
    """Whether a text is certain to have no markup, no gap and no line end."""
    return "<" not in text and "__" not in text and text.isprintable()


def without_stray_markup(text: str) -> str:
    """Plain text without what MediaWiki would not show."""
    if "<" not in text and "__" not in text:
        return text
    return _STRAY_MARKUP.sub(
        lambda found: found[1] if found[1] and not found[1].isupper() else GAP, text
    )
