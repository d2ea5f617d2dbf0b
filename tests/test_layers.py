"""Imports point one way, and form no cycle."""

import ast
import graphlib

from harness.paths import ROOT

# From the top down. None stands for the modules that are in no package.
LAYERS = [
    "cli",
    "commands",
    "extracting",
    "publishing",
    "querying",
    "databases",
    "changes",
    "wiki",
    "sinks",
    "normalize",
    "schema",
    "sources",
    "mirror",
    "dialects",
    "runtime",
    "model",
    None,
    "native",
]


def imports():
    """Every one, late ones and those for type checking included."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "sqlnorm").rglob("*.py*")
        if path.suffix in (".py", ".pyi")
    }
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("sqlnorm"):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {name if name in paths else node.module for name in names}
    # The package's top level is a table of contents, and loads a command only when it is called.
    del graph["sqlnorm"], graph["sqlnorm.__main__"]
    return {module: used - {"sqlnorm"} for module, used in graph.items()}


def layer_of(module):
    name = module.split(".")[1]
    return LAYERS.index(name if (ROOT / "sqlnorm" / name).is_dir() else None)


def test_no_module_imports_from_a_layer_above():
    upward = [
        (module, name)
        for module, used in imports().items()
        for name in used
        if layer_of(name) < layer_of(module)
    ]
    assert upward == []


def test_there_is_no_cycle():
    graph = imports()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 100
