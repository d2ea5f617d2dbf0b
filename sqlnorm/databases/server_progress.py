"""A progress bar for one long statement, fed by asking the server on a second connection."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlnorm.progress import Progress

_STEPS = 1000
_INTERVAL_SECONDS = 0.5


@contextmanager
def polled_progress(
    progress: Progress, label: str, share_done: Callable[[], float]
) -> Iterator[None]:
    """Show a stage whose progress is polled from `share_done`, which goes from 0 to 1."""
    finished = threading.Event()
    with progress.stage(label, _STEPS, "steps") as advance:

        def watch() -> None:
            shown = 0
            # The server may refuse a second connection. That costs the bar and nothing else.
            with suppress(Exception):
                while not finished.wait(_INTERVAL_SECONDS):
                    steps = max(shown, int(share_done() * _STEPS))
                    advance(steps - shown)
                    shown = steps

        if progress.is_shown:
            threading.Thread(target=watch, name="sqlnorm-watcher", daemon=True).start()
        try:
            yield
        finally:
            finished.set()
