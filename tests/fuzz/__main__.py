import sys
from importlib import import_module
from pathlib import Path

import atheris

target = import_module(
    {"sql": "tests.fuzz.target", "xml": "tests.fuzz.xml_target"}[sys.argv.pop(1)]
)
corpus = Path(sys.argv[1])
for number, seed in enumerate(target.SEEDS):
    (corpus / f"seed-{number}").write_bytes(seed)
atheris.Setup(sys.argv, target.exercise)
atheris.Fuzz()
