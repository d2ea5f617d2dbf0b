"""The namespaces that every wiki has, under their English names."""

from sqlnorm.model.database import Namespace

_SUBJECTS = {
    2: "User",
    4: "Project",
    6: "File",
    8: "MediaWiki",
    10: "Template",
    12: "Help",
    14: "Category",
}


def _canonical_namespaces() -> tuple[Namespace, ...]:
    names = {-2: "Media", -1: "Special", 0: "", 1: "Talk"}
    for number, name in _SUBJECTS.items():
        names[number] = name
        names[number + 1] = f"{name}_talk"
    return tuple(Namespace(number, name, name) for number, name in names.items())


CANONICAL = _canonical_namespaces()
