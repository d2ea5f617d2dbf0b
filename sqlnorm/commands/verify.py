"""`sqlnorm.verify`."""

from pathlib import Path

from sqlnorm.commands import command
from sqlnorm.options import Location, Resources, Size
from sqlnorm.progress import Progress
from sqlnorm.publishing.verifier import verify_folder
from sqlnorm.reports import VerifyReport
from sqlnorm.runtime.workspace import Workspace


@command
def verify(
    folder: Location,
    *,
    deep: bool = False,
    memory: Size | None = None,
    temp_dir: Location | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> VerifyReport:
    """Check a published site, or one of its wikis or runs, against its indexes.

    A faulty file raises nothing: see the report's `problems`. With `deep`, the rows are read too.
    """
    with Workspace(Resources(memory, temp_dir, threads), progress) as workspace:
        return verify_folder(Path(folder), deep, workspace)
