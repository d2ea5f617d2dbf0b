from pathlib import Path
from typing import Any

from sqlnorm.errors import DumpError
from sqlnorm.options import Location, Options
from sqlnorm.publishing.audit import Audit, VerifyReport
from sqlnorm.publishing.manifest import MANIFEST
from sqlnorm.publishing.site import manifests_in


def verify(folder: Location, *, deep: bool = False, **options: Any) -> VerifyReport:
    """Check a site, or one of its wikis or runs, against its indexes.

    What is wrong raises nothing: see the report's `problems`.
    """
    root, audit = Path(folder), Audit(deep, Options(**options))
    if (root / MANIFEST).is_file():
        audit.run(root)
        return audit.report
    of_wiki = sorted(root.glob(f"{'[0-9]' * 8}/{MANIFEST}"))
    runs = [path.parent for path in of_wiki or manifests_in(root)]
    is_site = not of_wiki and (bool(runs) or (root / "catalog.jsonld").is_file())
    if not runs and not is_site:
        raise DumpError(f"{root} is no site that sqlnorm published, and no wiki or run of one.")
    for run in runs:
        audit.run(run)
    for wiki in sorted({run.parent for run in runs} | {p.parent for p in root.glob("*/latest")}):
        audit.wiki(wiki)
    if is_site:
        audit.site(root)
    return audit.report
