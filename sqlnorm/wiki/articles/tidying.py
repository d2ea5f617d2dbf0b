"""Tidies one line of a draft: its emphasis, and the punctuation around what was left out."""

import re

from sqlnorm.wiki.articles.draft import ANY_TAG, GAP, LINE_BREAK, LINK_END, literal, tag

_APOSTROPHES = re.compile(r"('{2,})")
_ITALIC, _BOLD, _BOTH = 2, 3, 5  # In apostrophes.

_OPENING, _CLOSING = "(（[“«„「", ")）]”»」"
_SEPARATORS = ",;:，；：、"
_SENTENCE_ENDS = ".!?。"
_SPACES = " \t\xa0"
_SENTENCE_END = re.compile(f"(?:{tag('/[a-z]+')})*+[{_SENTENCE_ENDS}]")
_EMPTY_ELEMENT = re.compile(
    tag(r"(\w+)[^\x03]*") + f"([{_SPACES}]*{GAP}[{_SPACES}{GAP}]*)" + tag(r"/\1")
)
_AROUND_GAP = re.compile(
    f"(?<![{_SPACES}{_SEPARATORS}])[{_SPACES}{_SEPARATORS}]*+{GAP}[{_SPACES}{_SEPARATORS}{GAP}]*"
)
# Most gaps are references after a word or a sentence. This finds them far faster than the above.
_HARMLESS_GAP = re.compile(rf"{GAP}(?<=[\w.]{GAP}){GAP}*+(?= [\w\x02]|$)")
_WORD_OUTSIDE_TAGS = re.compile(rf"(?:{ANY_TAG}|\W)*+\w")
_EMPTY_BRACKETS = re.compile(f'[{re.escape(_OPENING)}]{GAP}[{re.escape(_CLOSING)}]|"{GAP}"(?!\\w)')
# As in "(Greek: ; born in 1900)".
_LABEL_OF_GAP = re.compile(
    f"(?<=[(（;])(?:{ANY_TAG}|[^()（）;,:\x02{GAP}]){{1,40}}[:：] ?{GAP}+ ?(?=[;,)）])"
)
# As in "(about $ today)", whose sum a template would have worked out.
_REMARK_WITHOUT_SUM = re.compile(rf"\([^()\d\x02]{{0,60}}[$£€¥]{GAP}[^()\x02]{{0,60}}\)")
_GAP_IN_DIGITS = re.compile(rf"{GAP}(?<=\d{GAP}){GAP}*+(?=\d)")
_MANY_SPACES = re.compile(r"[ \t]{2,}|\t")
_LINK_TRAIL = re.compile(LINK_END + "([a-zß-öø-ÿα-ωа-џ]+)")


def tidy(line: str) -> str:
    """A line with its emphasis as tags, and without gaps. It is empty if no word is left."""
    line = _LINK_TRAIL.sub(lambda found: found[1] + LINK_END, with_emphasis(line))
    if GAP in line:
        line = _close_gaps(line)
    if "  " in line or "\t" in line:
        line = _MANY_SPACES.sub(" ", line)
    return line.strip().removeprefix(LINE_BREAK).removesuffix(LINE_BREAK).strip()


def with_emphasis(line: str) -> str:
    """Turn a line's '' and ''' into tags. As in MediaWiki, the line's end closes them."""
    if "''" not in line:
        return line
    pieces = _APOSTROPHES.split(line)
    texts, marks = pieces[::2], [len(run) for run in pieces[1::2]]
    for place, size in enumerate(marks):
        if size not in (_ITALIC, _BOLD, _BOTH):
            marks[place] = _BOLD if size < _BOTH else _BOTH
            texts[place] += literal("'") * (size - marks[place])
    _find_apostrophe(texts, marks)

    open_tags: list[str] = []
    result = [texts[0]]
    for size, text in zip(marks, texts[1:], strict=True):
        toggled = {_ITALIC: "i", _BOLD: "b", _BOTH: "bi"}[size]
        wanted = [name for name in open_tags if name not in toggled]
        wanted += [name for name in toggled if name not in open_tags]
        result += [_switch_tags(open_tags, wanted), text]
        open_tags = wanted
    return "".join([*result, _switch_tags(open_tags, [])])


def _find_apostrophe(texts: list[str], marks: list[int]) -> None:
    """If italics and bold are both left open, a ''' is an apostrophe and '', as in ''Iliad'''s."""
    bold = [place for place, size in enumerate(marks) if size == _BOLD]
    both = marks.count(_BOTH)
    if not bold or (marks.count(_ITALIC) + both) % 2 == 0 or (len(bold) + both) % 2 == 0:
        return

    def unlikeliness(place: int) -> int:
        before = texts[place]
        if before.endswith(" "):
            return 2
        return 0 if before[-2:-1] == " " else 1  # MediaWiki prefers a word of one letter.

    place = min(bold, key=unlikeliness)
    texts[place] += literal("'")
    marks[place] = _ITALIC


def _switch_tags(open_tags: list[str], wanted: list[str]) -> str:
    kept = 0
    while kept < min(len(open_tags), len(wanted)) and open_tags[kept] == wanted[kept]:
        kept += 1
    closing = [tag(f"/{name}") for name in reversed(open_tags[kept:])]
    return "".join([*closing, *map(tag, wanted[kept:])])


def _close_gaps(line: str) -> str:
    line = _HARMLESS_GAP.sub("", line)
    if GAP in line:
        line = _REMARK_WITHOUT_SUM.sub(GAP, _GAP_IN_DIGITS.sub(" ", line))
    while GAP in line:
        line, elements = _EMPTY_ELEMENT.subn(r"\2", line)
        line = _AROUND_GAP.sub(_without_stray_punctuation, _LABEL_OF_GAP.sub(GAP, line))
        line, brackets = _EMPTY_BRACKETS.subn(GAP, line)
        if not (elements or brackets):
            break
    line = line.replace(GAP, "").lstrip(_SPACES + _SEPARATORS + "。")
    if line.startswith(". "):
        line = line[2:]
    return line if _WORD_OUTSIDE_TAGS.match(line) else ""


def _ends_sentence(line: str, place: int) -> bool:
    """Whether a sentence ends at this place, or right after the elements that close there."""
    found = _SENTENCE_END.match(line, place)
    return found is not None and not line[found.end() : found.end() + 1].isalnum()


def _without_stray_punctuation(found: re.Match[str]) -> str:
    """What remains of the spaces and separators around a gap: at most one of each."""
    run, line = found[0], found.string
    before = line[found.start() - 1 : found.start()]
    after = line[found.end() : found.end() + 1]
    separators = [character for character in run if character in _SEPARATORS]
    if not after:  # A colon there leads to the next line.
        return ":" + GAP if separators == [":"] else GAP
    ends_sentence = _ends_sentence(line, found.end())
    if not before or before in _OPENING or after in _CLOSING or ends_sentence:
        return GAP
    has_space = any(character in _SPACES for character in run)
    # Of two separators the stronger stays, as a semicolon does after a comma.
    separator = max(separators, key=lambda each: each in ";；", default="")
    return separator + GAP + (" " if has_space else "")
