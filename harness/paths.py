"""Where test inputs live."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "fixtures"

# Real dumps are kept beside the repository, not in it: they are large and under other licences.
SHARED = ROOT.parent / "shared"


def shared_files(pattern: str) -> list[Path]:
    """The files of SHARED that match a glob. With none, pytest skips the test they parametrize."""
    return sorted(path for path in SHARED.glob(pattern) if path.is_file())


WIKIMEDIA_DUMPS = shared_files("corpus/wikimedia/*.sql.gz")
