"""Writes a template's text by its rule."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from sqlnorm.wiki.articles import draft
from sqlnorm.wiki.articles.draft import GAP, LIST_MARK, element, tag
from sqlnorm.wiki.articles.plain_text import to_text
from sqlnorm.wiki.articles.rules import Rule, Rules
from sqlnorm.wiki.articles.tree import Tree

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_TAG_IN_RULE = re.compile(r"<(/?(?:b|i|sub|sup|code|s|u|br))>")
_NUMBER = re.compile(r"[-−+]?[\d.,]*\d(?:[\d.,/+]|[eE]-?\d)*")
_OPERATOR = re.compile(r".[-−+±×·*/]")  # One at the start is a sign.
_CHARGE = re.compile(r"\d*[-−+]")
_HEMISPHERES = ("N", "S", "E", "W")


class Arguments:
    """A template's arguments as drafts. Each is walked only if the rule uses it, and only once."""

    def __init__(self, given: Mapping[str, Tree], walk: Callable[[Tree], str]) -> None:
        self._given: dict[str, Tree | str] = dict(given)
        self._walk = walk

    def __getitem__(self, name: str) -> str:
        """The argument, or '' if it is missing or has nothing but gaps."""
        value = self._given.get(name, "")
        if not isinstance(value, str):
            value = self._given[name] = self._walk(value)
        return value.strip() if value.strip(f"{GAP} \t\n") else ""

    def numbered(self) -> list[str]:
        """Those that have a number and not a name, in order, without the empty ones."""
        names = sorted(filter(str.isdecimal, self._given), key=lambda name: (len(name), name))
        return [value for name in names if (value := self[name])]


def apply_rule(rule: Rule, arguments: Arguments, rules: Rules) -> str:
    """The draft that a template becomes."""

    def value_of(placeholder: str) -> str:
        if placeholder.endswith("?"):  # It only asks whether the argument is given.
            return draft.NOTHING if arguments[placeholder[:-1]] else ""
        if placeholder.startswith("(") and placeholder.endswith(")"):
            return _as_operand(value_of(placeholder[1:-1]))
        if placeholder != "*":
            return next(filter(None, (arguments[name] for name in placeholder.split("|"))), "")
        if rule.function:
            return _FUNCTIONS[rule.function](arguments, rules)
        if rule.block == "list":
            return "".join(f"\n{LIST_MARK}*{item}" for item in arguments.numbered())
        return _joined(rule, arguments)

    text = GAP
    for pattern in [rule.text] if isinstance(rule.text, str) else rule.text:
        pieces = list(_pieces(pattern))
        values = [value_of(placeholder) for placeholder in pieces[1::2]]
        pieces[1::2] = [value or GAP for value in values]
        text = "".join(pieces) if pattern and (any(values) or not values) else GAP
        if all(values):
            break
    if rule.block is None or text == GAP:
        return text
    return draft.quotation(text) if rule.block == "quote" else f"\n\n{text}\n\n"


def _as_operand(value: str) -> str:
    """A value that is part of a formula. Without parentheses, √(x+1) would read as √x+1."""
    return f"({value})" if _OPERATOR.search(to_text(value)) else value


def _joined(rule: Rule, arguments: Arguments) -> str:
    words: list[list[str]] = [[]]
    for argument in arguments.numbered():
        if rule.space and argument.endswith(rule.space):
            words[-1].append(argument.removesuffix(rule.space))
            words.append([])
        elif argument not in rule.skip:
            words[-1].append(argument)
    return " ".join(rule.join.join(filter(None, word)) for word in words)


@cache
def _pieces(pattern: str) -> tuple[str, ...]:
    """A rule's text, with its placeholders at the odd places."""
    with_tags = _TAG_IN_RULE.sub(lambda found: tag(found[1]), draft.literal(pattern))
    return tuple(_PLACEHOLDER.split(with_tags))


def _convert(arguments: Arguments, rules: Rules) -> str:
    """A measure as the article gives it, such as 6 ft 4 in or 10 to 20 km. It is not converted."""
    words = arguments.numbered()
    text = ""
    while words and _NUMBER.fullmatch(words[0]):
        number, following, words = words[0], words[1:2], words[2:]
        text += number
        if following and following[0] in rules.ranges:
            text += rules.ranges[following[0]]
        elif following:
            text += f" {rules.units.get(following[0], following[0])} "
            if len(words) < 2 or _NUMBER.fullmatch(words[1]):  # A number now is a precision.
                break
    return text.strip() or " ".join(words[:2])


def _date(arguments: Arguments, rules: Rules) -> str:
    """A date from its year, month and day, of which the last ones may be missing."""
    year, month = arguments["1"] or arguments["year"], arguments["2"] or arguments["month"]
    day = (arguments["3"] or arguments["day"]).lstrip("0")
    months = {str(number): name for number, name in enumerate(rules.months, start=1)}
    return " ".join(filter(None, [day, months.get(month.lstrip("0"), month), year]))


def _coordinates(arguments: Arguments, rules: Rules) -> str:
    if arguments["display"] in ("title", "t"):  # Then they are not part of the sentence.
        return ""
    words = [
        word for word in arguments.numbered() if word in _HEMISPHERES or _NUMBER.fullmatch(word)
    ]
    if not any(word in _HEMISPHERES for word in words):
        return ", ".join(words[:2])
    pieces: list[str] = []
    numbers: Sequence[str] = []
    for word in words:
        if word in _HEMISPHERES:
            pieces.append("".join(map(str.__add__, numbers, "°′″")) + word)
            numbers = []
        else:
            numbers = [*numbers, word]
    return " ".join(pieces)


def _value(arguments: Arguments, rules: Rules) -> str:
    """A number or a range, with its uncertainty, its power of ten and its unit."""
    text, second = arguments["1"], arguments["2"]
    if second in rules.ranges:
        text = "".join(rules.ranges.get(word, word) for word in arguments.numbered())
    elif arguments["3"]:  # The uncertainty differs upwards and downwards.
        text += f" +{second.lstrip('+')} −{arguments['3'].lstrip('-−')}"
    elif second:
        text += second if second.startswith("(") else f" ± {second}"
    if exponent := arguments["e"]:
        text += ("×10" if text else "10") + element("sup", exponent)

    def symbol(unit: str) -> str:
        # Here C is the coulomb and F the farad, while in a measure they are temperatures.
        return unit if len(unit) == 1 else rules.units.get(unit, unit)

    if unit := arguments["u"] or arguments["ul"]:
        text += f" {symbol(unit)}"
    if divisor := arguments["up"] or arguments["upl"]:
        text += f"/{symbol(divisor)}"
    return arguments["p"] + text + arguments["s"]


def _chemical(arguments: Arguments, rules: Rules) -> str:
    """A chemical formula, whose counts are subscripts and whose charges are superscripts."""
    pieces = []
    for word in arguments.numbered():
        if word.isdecimal():
            pieces.append(element("sub", word))
        elif _CHARGE.fullmatch(word):
            pieces.append(element("sup", word))
        else:
            pieces.append(word)
    return "".join(pieces)


_FUNCTIONS = {
    "convert": _convert,
    "date": _date,
    "coordinates": _coordinates,
    "value": _value,
    "chemical": _chemical,
}
