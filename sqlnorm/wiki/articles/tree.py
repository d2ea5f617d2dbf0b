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

    __slots__ = ("parts",)

    def __init__(self, parts: list[tuple[Any, Tree]]) -> None:
        self.parts = parts

    @property
    def token(self) -> Any:
        """The token that opens it."""
        return self.parts[0][0]

    @property
    def name(self) -> Tree:
        """What follows that token: a template's or a tag's name, a link's target, and so on."""
        return self.parts[0][1]

    def after(self, kind: type) -> Tree | None:
        """What follows its token of this kind, if it has one."""
        return next((tree for token, tree in self.parts if type(token) is kind), None)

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
        elif type(child.token) is tokens.HTMLEntityStart:
            pieces.append(child.entity())
    return "".join(pieces)


def parse(wikitext: str) -> Tree:
    """The tree of some wikitext.

    Apostrophes stay text, since the parser gives up on all around a pair that does not match.
    """
    root: Tree = []
    children = root
    open_nodes: list[tuple[Node, Tree]] = []  # Each with the tree that it is in.
    for token in CTokenizer().tokenize(wikitext, 0, True):
        kind = type(token)
        if kind is tokens.Text:
            children.append(token["text"])
            continue
        if kind in _OPENING:
            node = Node([])
            children.append(node)
            open_nodes.append((node, children))
        children = []
        open_nodes[-1][0].parts.append((token, children))
        if kind in _CLOSING:
            children = open_nodes.pop()[1]
    return root
