from typing import Any

from sqlnorm.options import Location
from sqlnorm.progress import Progress
from sqlnorm.publishing.publisher import Publisher
from sqlnorm.publishing.report import PublishReport
from sqlnorm.publishing.settings import read_settings
from sqlnorm.publishing.site import locked_site


def publish(
    source: Location | None = None,
    *,
    config: Location | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PublishReport:
    """Bring a site up to date. The settings are those of the TOML file, and win over it.

    A job that fails does not stop the others and raises nothing: see the report's `failures`.
    """
    chosen = read_settings(config, settings | {"source": source})
    with locked_site(chosen) as site:
        return Publisher(site, chosen, progress or Progress()).publish()
