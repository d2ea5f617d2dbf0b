"""Groups the lines of a draft into headings, paragraphs and lists, and writes those out."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from sqlnorm.wiki.articles import draft
from sqlnorm.wiki.articles.draft import BLOCK_MARK, GAP, LIST_MARK, element, tag
from sqlnorm.wiki.articles.plain_text import to_text
from sqlnorm.wiki.articles.tidying import tidy, with_emphasis

_HEADING = re.compile(tag(r"h(\d)") + "(.*)" + tag(r"/h\1"))
_LIST_MARKS = re.compile(f"(?:{LIST_MARK}.)+")
_LISTS = {"*": "ul", "#": "ol", ";": "dl", ":": "dl"}
_ITEMS = {"*": "li", "#": "li", ";": "dt", ":": "dd"}
_DEEPEST_LIST = 8
_CONTENT_LEVEL = 7  # Deeper than any heading.
_BEFORE_HEADING = re.compile(f"\n(?={BLOCK_MARK}{tag('h[1-6]')})")
# The parser does not see a table that a template begins or ends. What shows such a table is its
# start, its end, or a line between two rows.
_SIGN_OF_TABLE = re.compile(rf"^[ \t]*(?:\{{\||\|\}}|\|-+(?:[\s{GAP}]|\w+=|$))", re.MULTILINE)
# So does a cell, in an article that has templates.
_CELL = re.compile(
    r"^\|(?![^\s|=][^\n|=⟩]*+[|⟩](?!\|))"  # But not a formula such as |x| or |ψ⟩.
    r"|^!(?:.*!!|[^\n|=]*+=[^\n|]*+\|)",  # Several header cells, or one with attributes.
    re.MULTILINE,
)
_TABLE_ROW = re.compile(r"\s*(?:\{\||\||!.*(?:!!|\|))")
_BLOCKQUOTE_TAGS = (tag("blockquote"), tag("/blockquote"))


class _Kind(Enum):
    BLANK = auto()
    PARAGRAPH = auto()
    PREFORMATTED = auto()
    ITEM = auto()
    HEADING = auto()
    BLOCK = auto()  # One that is whole already, such as a figure.


@dataclass(frozen=True, slots=True)
class _Line:
    kind: _Kind
    content: str = ""
    marks: str = ""  # Of a list item, such as *#.
    level: int = 0  # Of a heading.


_BLANK = _Line(_Kind.BLANK)


@dataclass(frozen=True)
class ArticleBody:
    """A draft's blocks, as HTML that has yet to be sanitized, and as text."""

    html: str
    text: str

    @classmethod
    def of(
        cls, text: str, sections_of_links: Collection[str], *, has_templates: bool
    ) -> "ArticleBody":
        """Group a draft into blocks. Lists under the headings `sections_of_links` are left out."""
        all_lines = _lines(text, has_templates)
        lines = _without_empty_sections(list(_without_link_lists(all_lines, sections_of_links)))
        drafts, texts = [], []
        for kind, group in groupby(lines, key=lambda line: line.kind):
            for block, plain in _blocks(kind, list(group)):
                drafts.append(block)
                texts.append(to_text(plain).strip("\n"))
        return cls(draft.to_html("\n".join(drafts)), "\n\n".join(filter(None, texts)))


def _has_table(section: str, has_templates: bool) -> bool:
    if "|" not in section:
        return False
    return bool(_SIGN_OF_TABLE.search(section) or (has_templates and _CELL.search(section)))


def _without_table_rows(text: str, has_templates: bool) -> Iterator[str]:
    """A draft's lines, with blank ones for rows. In a section without a table, | is prose."""
    for section in _BEFORE_HEADING.split(text):
        lines = section.split("\n")
        if not _has_table(section, has_templates):
            yield from lines
            continue
        is_row = False
        for line in lines:
            is_row = bool(_TABLE_ROW.match(line)) or (is_row and line.startswith("!"))
            yield "" if is_row else line


def _lines(text: str, has_templates: bool) -> Iterator[_Line]:
    for line in _without_table_rows(text, has_templates):
        if not line.strip(f"{GAP} \t"):
            yield _BLANK
        elif line.startswith(BLOCK_MARK):
            yield _block_line(line[1:])
        elif LIST_MARK in line:
            yield from _items(line)
        elif line.startswith(" ") and GAP not in line:
            yield _Line(_Kind.PREFORMATTED, with_emphasis(line[1:]))
        elif content := tidy(line):
            yield _Line(_Kind.PARAGRAPH, content)
        else:
            yield _BLANK


def _block_line(line: str) -> _Line:
    if heading := _HEADING.fullmatch(line):
        content = tidy(heading[2])
        return _Line(_Kind.HEADING, content, level=int(heading[1])) if content else _BLANK
    return _Line(_Kind.BLOCK, line)


def _items(line: str) -> Iterator[_Line]:
    """A line's list item. It has two if it is "; term : definition"."""
    before, *contents = _LIST_MARKS.split(line)
    if content := tidy(before):
        yield _Line(_Kind.PARAGRAPH, content)
    marks = ""
    for written, content in zip(_LIST_MARKS.findall(line), contents, strict=True):
        marks = (marks[:-1] + written.replace(LIST_MARK, ""))[-_DEEPEST_LIST:]
        if not content.lstrip().startswith("{|") and (content := tidy(content)):
            yield _Line(_Kind.ITEM, content, marks)


def _without_link_lists(lines: Iterator[_Line], headings: Collection[str]) -> Iterator[_Line]:
    level = 0  # Of the section of links that the line is in.
    for line in lines:
        if line.kind is _Kind.HEADING and (not level or line.level <= level):
            level = line.level if to_text(line.content).casefold() in headings else 0
        if not (level and line.kind is _Kind.ITEM):
            yield line


def _without_empty_sections(lines: list[_Line]) -> list[_Line]:
    kept = []
    level_after = 0  # That of the next heading, or _CONTENT_LEVEL if content comes first.
    for line in reversed(lines):
        if line.kind is _Kind.HEADING:
            if level_after <= line.level:
                continue
            level_after = line.level
        elif line.kind is not _Kind.BLANK and line.content not in _BLOCKQUOTE_TAGS:
            level_after = _CONTENT_LEVEL
        kept.append(line)
    return kept[::-1]


def _blocks(kind: _Kind, lines: list[_Line]) -> Iterator[tuple[str, str]]:
    """The blocks that some lines of one kind make, each as a draft for HTML and one for text."""
    contents = [line.content for line in lines]
    if kind is _Kind.PARAGRAPH:
        yield element("p", " ".join(contents)), " ".join(contents)
    elif kind is _Kind.PREFORMATTED:
        yield element("pre", "\n".join(contents)), "\n".join(contents)
    elif kind is _Kind.ITEM:
        yield _nested_lists(lines), "\n".join(_items_as_text(lines))
    elif kind is _Kind.HEADING:
        yield from ((element(f"h{line.level}", line.content), line.content) for line in lines)
    elif kind is _Kind.BLOCK:
        yield from zip(contents, contents, strict=True)


def _items_as_text(items: Sequence[_Line]) -> Iterator[str]:
    """A line for each item, with the number that a browser would give it in the HTML."""
    open_marks = ""
    numbers: list[int] = []  # Of the current item in each open list.
    for item in items:
        shared = _count_shared_lists(open_marks, item.marks)
        numbers = numbers[:shared] + [1] * (len(item.marks) - shared)
        if shared == len(item.marks):
            numbers[-1] += 1
        open_marks = item.marks
        bullet = {"*": "- ", "#": f"{numbers[-1]}. "}.get(item.marks[-1], "")
        yield "  " * (len(item.marks) - 1) + bullet + item.content


def _nested_lists(items: Sequence[_Line]) -> str:
    pieces = []
    open_marks = ""
    for item in [*items, _Line(_Kind.ITEM)]:  # The last one closes all lists.
        marks = item.marks
        shared = _count_shared_lists(open_marks, marks)
        for mark in reversed(open_marks[shared:]):
            pieces.append(tag(f"/{_ITEMS[mark]}") + tag(f"/{_LISTS[mark]}"))
        if marks and shared == len(marks):
            pieces.append(tag(f"/{_ITEMS[open_marks[shared - 1]]}") + tag(_ITEMS[marks[-1]]))
            open_marks = open_marks[: shared - 1] + marks[-1]
        else:
            pieces += [tag(_LISTS[mark]) + tag(_ITEMS[mark]) for mark in marks[shared:]]
            open_marks = open_marks[:shared] + marks[shared:]
        pieces.append(item.content)
    return "".join(pieces)


def _count_shared_lists(marks: str, other_marks: str) -> int:
    count = 0
    for mark, other in zip(marks, other_marks, strict=False):
        if _LISTS[mark] != _LISTS[other]:
            break
        count += 1
    return count
