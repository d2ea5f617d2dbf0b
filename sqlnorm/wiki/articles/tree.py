"""An article's tree, as mwparserfromhell parses it.

That library gives its tree as a list of tokens, and then builds nodes that can be edited. Building
those takes ten times as long as parsing, so the tokens are only nested here, for reading.
"""

from typing import Any

from mwparserfromhell.parser import CTokenizer, tokens  # type: ignore[attr-defined]

Tree = list["str | Node"]

_OPENING = {
    tokens.TemplateOpen,
    tokens.ArgumentOpen,
    tokens.WikilinkOpen,
    tokens.ExternalLinkOpen,
    tokens.HTMLEntityStart,
    tokens.HeadingStart,
    tokens.CommentStart,
    tokens.TagOpenOpen,
}
_CLOSING = {
    tokens.TemplateClose,
    tokens.ArgumentClose,
    tokens.WikilinkClose,
    tokens.ExternalLinkClose,
    tokens.HTMLEntityEnd,
    tokens.HeadingEnd,
    tokens.CommentEnd,
    tokens.TagCloseSelfclose,
    tokens.TagCloseClose,
}
_IN_ENTITY = {tokens.HTMLEntityStart: "&", tokens.HTMLEntityNumeric: "#", tokens.HTMLEntityEnd: ";"}


class Node:
    """A template, a link, a tag or the like. Each of its tokens comes with what follows it.

    So [[a|b]] is WikilinkOpen with "a", WikilinkSeparator with "b", and WikilinkClose with nothing.
    """

    __slots__ = ("kind", "name", "parts", "token")

    def __init__(self, token: Any) -> None:
        self.token = token  # The one that opens it.
        self.kind = type(token)
        self.name: Tree = []  # What follows that: a template's or a tag's name, a link's target.
        self.parts: list[tuple[Any, Tree]] = [(token, self.name)]

    def after(self, kind: type) -> Tree | None:
        """What follows its token of this kind, if it has one."""
        for token, tree in self.parts:
            if type(token) is kind:
                return tree
        return None

    def arguments(self) -> dict[str, Tree]:
        """A template's arguments. Those without a name get their number."""
        arguments, count = {}, 0
        for (token, tree), (following, value) in zip(self.parts, self.parts[1:], strict=False):
            if type(following) is tokens.TemplateParamEquals:
                arguments[written(tree).strip()] = value
            elif type(token) is tokens.TemplateParamSeparator:
                count += 1
                arguments[str(count)] = tree
        return arguments

    def attributes(self) -> str:
        """A tag's attributes, about as they are written."""
        pieces = []
        for token, tree in self.parts[1:]:
            if type(token) is tokens.TagAttrStart:
                pieces.append(f" {written(tree)}")
            elif type(token) is tokens.TagAttrEquals:
                pieces.append(f"={written(tree)}")
            elif type(token) is tokens.TagAttrQuote:
                pieces.append(token["char"] + written(tree) + token["char"])
        return "".join(pieces)

    def entity(self) -> str:
        """An HTML entity as it is written."""
        return "".join(
            (_IN_ENTITY.get(type(token)) or token["char"]) + written(tree)
            for token, tree in self.parts
        )


def written(tree: Tree | None) -> str:
    """The text and the entities of a tree, as they are written. Other nodes are passed over."""
    pieces = []
    for child in tree or ():
        if isinstance(child, str):
            pieces.append(child)
        elif child.kind is tokens.HTMLEntityStart:
            pieces.append(child.entity())
    return "".join(pieces)


def parse(wikitext: str) -> Tree:
    """The tree of some wikitext.

    Apostrophes stay text, since the parser gives up on all around a pair that does not match.
    """
    root: Tree = []
    children = root
    open_nodes: list[tuple[Node, Tree]] = []  # Each with the tree that it is in.
    text_kind = tokens.Text
    for token in CTokenizer().tokenize(wikitext, 0, True):
        kind = type(token)
        if kind is text_kind:
            children.append(token["text"])
        elif kind in _OPENING:
            node = Node(token)
            children.append(node)
            open_nodes.append((node, children))
            children = node.name
        elif kind in _CLOSING:
            node, children = open_nodes.pop()
            node.parts.append((token, []))
        else:
            children = []
            open_nodes[-1][0].parts.append((token, children))
    return root
