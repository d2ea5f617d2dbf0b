import sys
from pathlib import Path

import atheris

from tests.fuzz.target import SEEDS, exercise

corpus = Path(sys.argv[1])
for number, seed in enumerate(SEEDS):
    (corpus / f"seed-{number}").write_bytes(seed)
atheris.Setup(sys.argv, exercise)
atheris.Fuzz()
