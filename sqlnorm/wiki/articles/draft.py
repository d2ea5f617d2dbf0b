"""The draft, which is an article's intermediate form between its parse tree and its HTML.

A draft is one string, with a line for each line of the wikitext. Its markup is spelled in control
characters, which an article cannot contain. So nothing in it needs escaping until the end, and
regular expressions are enough to tidy it.
"""

import html
import re

GAP = "\x01"  # Something was left out here.
_LESS, _GREATER = "\x02", "\x03"  # Around a tag.
_APOSTROPHE = "\x04"  # An apostrophe that is not part of '' or '''.
_LINE_END = "\x05"  # A line break that does not end the draft's line.
LIST_MARK = "\x06"  # Before each of the *, #, ; and : that begin a list item.
BLOCK_MARK = "\x07"  # Begins a line that is a block of its own, such as a heading.

CONTROL_CHARACTERS = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff]")
ANY_TAG = f"{_LESS}[^{_GREATER}]*{_GREATER}"
_MARKS = re.compile(f"{LIST_MARK}.|[{BLOCK_MARK}\n]")


def tag(inside: str) -> str:
    """A tag, from what stands between its angle brackets."""
    return f"{_LESS}{inside}{_GREATER}"


def element(name: str, content: str) -> str:
    """Content between the two tags of an element."""
    return f"{tag(name)}{content}{tag('/' + name)}"


def link(address: str | None, label: str) -> str:
    """A link, or without an address, its label."""
    if address is None:
        return label
    safe = address.replace('"', "%22").replace("'", "%27")
    return f'{_LESS}a href="{safe}"{_GREATER}{label}{LINK_END}'


def literal(text: str) -> str:
    """Text in which apostrophes and line ends have no meaning."""
    return text.replace("'", _APOSTROPHE).replace("\n", _LINE_END)


def block(content: str) -> str:
    """A block that takes a line of its own."""
    return f"\n{BLOCK_MARK}{without_blocks(content)}\n"


def without_blocks(content: str) -> str:
    """Content for a place that holds only words, such as a caption."""
    return content if content.isprintable() else _MARKS.sub(" ", content)


def quotation(content: str) -> str:
    """Content as a block quotation."""
    return block(tag("blockquote")) + content.strip(" ") + block(tag("/blockquote"))


LINE_BREAK = tag("br")
LINK_END = tag("/a")
NOTHING = tag("wbr")  # Content that shows nothing. The sanitizer removes it.


def restore_literals(draft: str) -> str:
    """Undo `literal`."""
    return draft.replace(_APOSTROPHE, "'").replace(_LINE_END, "\n")


def to_html(draft: str) -> str:
    """A tidied draft as HTML, which has yet to be sanitized."""
    escaped = html.escape(draft, quote=False)
    return restore_literals(escaped.replace(_LESS, "<").replace(_GREATER, ">"))
