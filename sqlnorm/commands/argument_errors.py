"""Explains a public function's failure by the arguments that do not match its signature."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

# Keywords that an option's name suggests, and the keyword that `publish` or `fetch` has instead.
_RENAMED = {
    "to": "formats",
    "format": "formats",
    "list": "list_only",
    "table": "tables",
}
_TYPE_NAMES = {
    str: "a string",
    int: "an integer",
    float: "a number",
    PathLike: "a path",
    Sequence: "a list of strings",
    NoneType: "None",
}


def argument_problems(
    signature: inspect.Signature, arguments: Sequence[object], keywords: Mapping[str, object]
) -> Iterator[str]:
    """A sentence for each argument that has a likely wrong name, or the wrong type."""
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError:
        yield from _renamed_keywords(signature, keywords)
        return
    for name, value in bound.arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind is not parameter.VAR_POSITIONAL:
            yield from _wrong_type(f"`{name}`", value, parameter.annotation)
            continue
        for item in value:
            if isinstance(item, list | tuple):
                yield f"each of `{name}` must be an argument of its own. Put * before the list."
            else:
                yield from _wrong_type(f"each of `{name}`", item, parameter.annotation)


def _renamed_keywords(signature: inspect.Signature, keywords: Iterable[str]) -> Iterator[str]:
    for keyword in keywords:
        if keyword in signature.parameters or keyword not in _RENAMED:
            continue
        parameter = signature.parameters.get(_RENAMED[keyword])
        if parameter and parameter.kind is parameter.KEYWORD_ONLY:
            yield f"there is no keyword `{keyword}`. Use `{parameter.name}`."


def _wrong_type(subject: str, value: object, annotation: Any) -> Iterator[str]:
    allowed = _classes_in(annotation)
    if bool in allowed:  # Any value is true or false.
        return
    if not any(_is_instance(value, expected) for expected in allowed):
        names = [_TYPE_NAMES.get(expected, f"a {expected.__name__}") for expected in allowed]
        yield f"{subject} must be {' or '.join(names)}, not {type(value).__name__}."


def _classes_in(annotation: Any) -> list[type]:
    """The classes that an annotation allows.

    >>> _classes_in(list[str] | None)
    [<class 'list'>, <class 'NoneType'>]
    """
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return [each for member in get_args(annotation) for each in _classes_in(member)]
    if origin is Literal:
        return [str]
    return [origin or annotation]


def _is_instance(value: object, expected: type) -> bool:
    if expected is Sequence:
        return isinstance(value, Iterable) and all(isinstance(item, str) for item in value)
    if expected is float:
        return isinstance(value, int | float)
    return isinstance(value, expected)
