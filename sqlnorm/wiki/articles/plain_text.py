"""Turns a draft into plain text, in which superscripts and subscripts keep their meaning."""

import re

from sqlnorm.wiki.articles.draft import ANY_TAG, LINE_BREAK, restore_literals, tag

_TAG = re.compile(ANY_TAG)
_SUPERSCRIPT = re.compile(f"{tag('sup')}((?:(?!{tag('/?sup')}).)*+){tag('/sup')}")
# Other subscripts read well without their tags, as in H2O. That of 101<sub>2</sub> would not.
_SUBSCRIPT_OF_NUMBER = re.compile(
    rf"([\d/⁄](?:{tag('/[abi]')})*+){tag('sub')}((?:(?!{tag('/?sub')}).)*+){tag('/sub')}"
)
_SIGNS_AND_DIGITS = "-−+0123456789"
_RAISED = str.maketrans(_SIGNS_AND_DIGITS, "⁻⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans(_SIGNS_AND_DIGITS, "₋₋₊₀₁₂₃₄₅₆₇₈₉")
# Each of these may be an exponent or an ordinal's ending, and raised it reads as either.
_RAISED_LETTERS = {"a": "ª", "e": "ᵉ", "o": "º"}
# Superscripts that are not exponents, unless they are in italics.
_NOT_AN_EXPONENT = re.compile(
    r"st|nd|rd|th"  # The endings of ordinals and abbreviations: in English,
    r"|(?:e|er|[eè]re|re|[eè]me|nde|de|ste|me|lle|o|a|º|ª)s?|gr"  # in French etc.,
    r"|ος?|ης?|ου|[а-я]+"  # in Greek and in Cyrillic.
    r"|\[.*\]|\W*"  # The mark of a note, or a symbol such as ®.
)


def to_text(draft: str) -> str:
    """A tidied draft without its tags."""
    if draft.isprintable():  # It has no markup at all.
        return draft
    if tag("sub") in draft:
        draft = _SUBSCRIPT_OF_NUMBER.sub(_subscript_as_text, draft)
    count = draft.count(tag("sup"))
    while count:  # Nested ones are replaced from the inside out.
        draft, count = _SUPERSCRIPT.subn(_superscript_as_text, draft)
    return restore_literals(_TAG.sub("", draft.replace(LINE_BREAK, "\n")))


def _superscript_as_text(found: re.Match[str]) -> str:
    """A superscript, as in 10¹⁸, 2^(n) or 1st."""
    script = _TAG.sub("", found[1])
    if not script.strip(_SIGNS_AND_DIGITS):
        return script.translate(_RAISED)
    if tag("i") not in found[1] and _NOT_AN_EXPONENT.fullmatch(script.strip()):
        return _RAISED_LETTERS.get(script, found[1])
    return f"^{_in_parentheses(script)}"


def _subscript_as_text(found: re.Match[str]) -> str:
    """A subscript with the digit or slash before it, as in 101₂, ¹/₂ or 1_(n)."""
    before, script = found[1], _TAG.sub("", found[2])
    if not script.strip(_SIGNS_AND_DIGITS):
        return before + script.translate(_LOWERED)
    return f"{before}_{_in_parentheses(script)}"


def _in_parentheses(script: str) -> str:
    return script if re.fullmatch(r"\([^()]*\)", script) else f"({script})"
