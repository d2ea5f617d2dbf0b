"""Judges any program's clean text by its wikitext. It shares no code with the renderer."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator

_COUNTED = (
    "articles",
    "with markup",
    "with emptied brackets",
    "paragraphs",
    "paragraphs lost",
    "numbers",
    "numbers kept",
)
_PAIRS = [("{{", "}}"), ("[[", "]]"), ("{|", "|}")]
_MARKUP = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|''|</?(?:ref|div|span|br|table)\b|^==|thumb\||-\{|__[A-Z]+__"
    r"|^Category:|[\0-\x08]",
    re.MULTILINE,
)
_VERBATIM = re.compile(r"<(nowiki|pre|source|syntaxhighlight|math|chem)\b.*?</\1>", re.DOTALL)
_EMPTIED = re.compile(r"[(（][\s,;:，；]*[)）]|[(（]\s*[,;，；]|[,;]\s*\)|(?<!\\), ?,")
_HIDDEN = re.compile(r"<!--.*?-->|<ref[^>]*/>|<(ref|gallery|table|includeonly)\b.*?</\1>", re.S)
_INNERMOST = re.compile(r"\{\{(?:(?!\{\{).)*?\}\}|\{\|(?:(?!\{\|).)*?\|\}", re.DOTALL)
_LINK = re.compile(r"\[\[(?:[^\[\]|:]*\|)?([^\[\]|:]*)\]\]")
_PLAIN_PARAGRAPH = re.compile(r"\w[^\[\]{}<>\0\n]{60,}")
# Those of {{rp}} and {{r}} are the pages of a reference.
_NUMBER_IN_TEMPLATE = re.compile(r"(\w+) \{\{(?!rp?\|)[^{}|]+\|(\d[\d.,]*)[|}]", re.IGNORECASE)


def has_markup(wikitext: str, text: str) -> bool:
    """Whether markup is left, beyond what MediaWiki shows too: code, and unmatched brackets."""
    shown = Counter(_MARKUP.findall("\n".join(each[0] for each in _VERBATIM.finditer(wikitext))))
    for opening, closing in _PAIRS:
        surplus = wikitext.count(opening) - wikitext.count(closing)
        shown[opening if surplus > 0 else closing] += abs(surplus)
    return bool(Counter(_MARKUP.findall(text)) - shown)


def has_emptied_brackets(wikitext: str, text: str) -> bool:
    """Whether there are empty brackets or stray commas that the author did not write."""
    written = _EMPTIED.findall(re.sub("</?su[bp]>|<!--.*?-->", "", wikitext))
    return bool(Counter(_EMPTIED.findall(text)) - Counter(written))


def plain_paragraphs(wikitext: str) -> Iterator[str]:
    """The paragraphs that have no markup but links and emphasis, as a reader sees them."""
    rest, count = _HIDDEN.sub("\0", _VERBATIM.sub("\0", wikitext)), 1
    while count:
        rest, count = _INNERMOST.subn("\0", rest)
    for block in re.split(r"\n\n+|\n?^=.*=$\n?", rest, flags=re.MULTILINE):
        paragraph = re.sub(r"'''?", "", _LINK.sub(r"\1", block))
        if _PLAIN_PARAGRAPH.fullmatch(paragraph):
            yield html.unescape(paragraph)


def _letters(text: str) -> str:
    """Only these are compared, since a program may mark italics with quotes."""
    return re.sub(r"\W", "", text)


def tally(articles: Iterable[tuple[str, str]]) -> Counter[str]:
    """The counts for some pairs of wikitext and clean text."""
    counts = Counter(dict.fromkeys(_COUNTED, 0))
    for wikitext, text in articles:
        counts["articles"] += 1
        if has_markup(wikitext, text):
            counts["with markup"] += 1
        if has_emptied_brackets(wikitext, text):
            counts["with emptied brackets"] += 1
        letters = _letters(text)
        for paragraph in plain_paragraphs(wikitext):
            counts["paragraphs"] += 1
            if _letters(paragraph) not in letters:
                counts["paragraphs lost"] += 1
        for line in re.findall(r"(?m)^[\w'].*", _HIDDEN.sub("", wikitext)):
            for word, number in _NUMBER_IN_TEMPLATE.findall(line):
                counts["numbers"] += 1
                if re.search(f"{word} .{{0,25}}{re.escape(number)}", text):
                    counts["numbers kept"] += 1
    return counts
