"""Walks the tree that mwparserfromhell makes of an article, and writes its draft."""

import html
import re
from collections import Counter
from collections.abc import Callable

from mwparserfromhell.parser import tokens

from sqlnorm.wiki.articles import draft, tags
from sqlnorm.wiki.articles.draft import GAP, LIST_MARK, element
from sqlnorm.wiki.articles.plain_text import to_text
from sqlnorm.wiki.articles.rules import Rules, Treatment, template_key
from sqlnorm.wiki.articles.templates import Arguments, apply_rule
from sqlnorm.wiki.articles.tidying import tidy, with_emphasis
from sqlnorm.wiki.articles.titles import CATEGORY, FILE, TEMPLATE, Title, WikiTitles
from sqlnorm.wiki.articles.tree import Node, Tree, parse, written

# Gives the address that a link to a page gets, or None for no link.
AddressOf = Callable[[Title], str | None]

# An option such as thumb or 200px. Wikis translate them, so any lowercase word counts as one.
_IMAGE_OPTION = re.compile(
    r"\s*(?:[\w ]{1,20}=.*|\d*x?\d+ ?\w{1,4}|upright .*|[^\W\dA-Z]+)?\s*", re.S
)
_HIDDEN = re.compile(r"""\bstyle\s*=\s*["']?[^"'=]*\bdisplay\s*:\s*none""", re.IGNORECASE)


class DraftWriter:
    """Writes one article's draft, and collects its infoboxes and its templates without a rule."""

    def __init__(
        self, title: str, titles: WikiTitles, rules: Rules, address_of: AddressOf, *, images: bool
    ) -> None:
        self.infoboxes: list[tuple[str, dict[str, str]]] = []  # Their fields are drafts.
        self.without_rule: Counter[str] = Counter()
        self._title, self._titles, self._rules = title, titles, rules
        self._address_of = address_of
        self._keeps_images = images
        self._writers: dict[type, Callable[[Node], str]] = {
            tokens.HTMLEntityStart: lambda node: _unescaped(node.entity()),
            tokens.CommentStart: lambda node: "",
            tokens.ArgumentOpen: self._argument,
            tokens.HeadingStart: self._heading,
            tokens.WikilinkOpen: self._wikilink,
            tokens.ExternalLinkOpen: self._external_link,
            tokens.TemplateOpen: self._template,
            tokens.TagOpenOpen: self._tag,
        }

    def draft_of(self, tree: Tree | None) -> str:
        """The draft of a tree, or of a part of one."""
        pieces = [""]
        for child in tree or ():
            if isinstance(child, str):
                pieces.append(tags.without_stray_markup(child))
                continue
            piece = self._writers[child.kind](child)
            joins_digits = piece[:1].isdecimal() and pieces[-1][-1:].isdecimal()
            if joins_digits and child.kind is tokens.TemplateOpen:  # 1{{frac|1|2}} is not 11/2.
                pieces.append(" ")
            pieces.append(piece)
        return "".join(pieces)

    def _words_of(self, tree: Tree) -> str:
        if len(tree) == 1 and isinstance(text := tree[0], str) and tags.is_plain(text):
            return text.strip()
        return draft.without_blocks(to_text(self.draft_of(tree))).replace(GAP, "").strip()

    def _argument(self, node: Node) -> str:
        return self.draft_of(node.after(tokens.ArgumentSeparator)) or GAP

    def _heading(self, node: Node) -> str:
        return draft.block(element(f"h{node.token['level']}", self.draft_of(node.name)))

    def _wikilink(self, node: Node) -> str:
        target, label_tree = self._words_of(node.name), node.after(tokens.WikilinkSeparator)
        title = self._titles.parse(target)
        if ":" in target and not target.startswith(":"):
            if title.namespace == FILE:
                return self._image(title, label_tree) if self._keeps_images else GAP
            if title.namespace == CATEGORY or self._titles.is_in_other_language(target):
                return GAP
        if label_tree:
            label = with_emphasis(draft.without_blocks(self.draft_of(label_tree)))
        else:
            label = draft.literal(target.removeprefix(":"))
        if not title.name:  # It leads to a section of this page.
            title = self._titles.parse(self._title)._replace(section=title.section)
        return draft.link(self._address_of(title), label or GAP)

    def _image(self, title: Title, options: Tree | None) -> str:
        link = draft.link(self._titles.address_of(title), draft.literal(title.name))
        pieces = self.draft_of(options).replace("\n", " ").split("|")
        captions = [piece for piece in pieces if not _IMAGE_OPTION.fullmatch(piece)]
        caption = tidy(draft.without_blocks(captions[-1])) if captions else ""
        if not caption:
            return link
        return draft.block(element("figure", f"{link} {element('figcaption', caption)}"))

    def _external_link(self, node: Node) -> str:
        address = self._words_of(node.name)
        if not node.token["brackets"]:
            return draft.link(address, draft.literal(address))
        label = self.draft_of(node.after(tokens.ExternalLinkSeparator)).strip()
        if address.startswith("//"):
            address = f"https:{address}"
        # Without a label it is shown as a number, and serves as a reference.
        return draft.link(address, with_emphasis(label)) if label else GAP

    def _template(self, node: Node) -> str:
        name, given = written(node.name).strip(), node.arguments()
        if ":" in name:
            title = self._titles.parse(name)
            if title.namespace == TEMPLATE:
                name = title.name
            else:  # A function, as in formatnum:1000.
                name = name.partition(":")[0] + ":"
                start, *rest = node.name
                given["0"] = [written([start]).partition(":")[2], *rest]
        key = template_key(name)
        rule = self._rules.rule_for(key)
        if rule is None:
            self.without_rule[key[:100]] += 1
        elif rule is Treatment.INFOBOX:
            fields: dict[str, str] = {}
            self.infoboxes.append((" ".join(name.split()), fields))  # Before any within it.
            fields |= {field: self.draft_of(value).strip() for field, value in given.items()}
        elif rule is not Treatment.DROP:
            arguments = Arguments({"PAGENAME": [self._title], **given}, self.draft_of)
            return apply_rule(rule, arguments, self._rules)
        return GAP

    def _tag(self, node: Node) -> str:
        if (mark := node.token.get("wiki_markup")) in ("*", "#", ";", ":"):
            return f"{LIST_MARK}{mark}"
        name, inside = written(node.name).lower(), node.after(tokens.TagCloseOpen)
        if name == "gallery" and self._keeps_images:
            return self._gallery(written(inside))
        if name in tags.LEFT_OUT or _HIDDEN.search(node.attributes()):
            return GAP
        if name in tags.VERBATIM:
            return _verbatim(name, written(inside), is_inline="inline" in node.attributes())
        if name == "br":
            return draft.LINE_BREAK
        content = self.draft_of(inside)
        if name in tags.INLINE:
            return element(tags.INLINE[name], content)
        if name in tags.TRANSPARENT:
            return content
        if name in tags.BLOCKS:
            return _block(name, content)
        # MediaWiki shows a tag that it does not know, such as the <T> of List<T>.
        opening = draft.literal(f"<{written(node.name)}{node.attributes()}")
        if inside is None:
            return opening + (">" if node.parts[-1][0].get("implicit") else " />")
        return f"{opening}>{content}</{written(node.name)}>"

    def _gallery(self, lines: str) -> str:
        figures = []
        for line in filter(str.strip, lines.split("\n")):
            name, _, options = line.partition("|")
            title = self._titles.parse(name)
            if title.namespace != FILE:
                title = self._titles.parse(f"File:{name}")
            figures.append(self._image(title, parse(options)))
        return "\n\n".join(["", *figures, ""])


def _unescaped(text: str) -> str:
    return draft.literal(draft.CONTROL_CHARACTERS.sub("", html.unescape(text)))


def _verbatim(name: str, text: str, *, is_inline: bool) -> str:
    if name == "nowiki":
        return _unescaped(text.replace("\n", " ")) or draft.NOTHING
    if name in tags.FORMULAS or is_inline:
        return element("code", draft.literal(" ".join(text.split())))
    text = text.strip("\n")
    if name == "pre":
        return draft.block(element("pre", _unescaped(re.sub("</?nowiki>", "", text))))
    return draft.block(element("pre", draft.literal(text)))


def _block(name: str, content: str) -> str:
    if name in tags.LIST_ITEMS:
        return f"\n{LIST_MARK}{tags.LIST_ITEMS[name]}{content.strip()}"
    if name in tags.HEADINGS:
        return draft.block(element(name, content))
    if name == "poem":
        content = content.strip().replace("\n", draft.LINE_BREAK)
    if name in ("ul", "ol", "dl"):
        content = re.sub(r"\s*\n(?=" + LIST_MARK + ")", "\n", content)
    if name == "ol":
        content = content.replace(f"\n{LIST_MARK}*", f"\n{LIST_MARK}#")
    if name == "blockquote":
        return draft.quotation(content)
    return f"\n\n{content.strip(' ')}\n\n"
