"""A process that renders articles. The system ends it if one of them takes too long.

It reads pickles from standard input: first its settings, and then batches. It writes each article's
result to standard output at once, so the parent knows at which article the process ended.
"""

import faulthandler
import gc
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO

from sqlnorm.model.database import SiteInfo
from sqlnorm.wiki.articles.render import ArticleRenderer, RenderedArticle
from sqlnorm.wiki.articles.rules import Rules
from sqlnorm.wiki.articles.titles import Title, as_fragment, as_path

LOCAL_LINK = "./"  # With `local_links`, the address of every link to a page starts with this.

Task = tuple[SiteInfo, str, bytes]  # An article's wiki, title and wikitext.


@dataclass(frozen=True)
class WorkerSettings:
    """How articles are rendered."""

    rules: Rules
    images: bool
    local_links: bool
    seconds: float  # The CPU time that an article may take, plus as much again for each megabyte.


def _local_address(title: Title) -> str:
    return LOCAL_LINK + as_path(title.full_name) + as_fragment(title.section)


def _end_process_after(seconds: float) -> None:
    """Set a time limit, or remove it with 0. No exception could interrupt the C tokenizer."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)  # CPU time, so a busy machine loses nothing.
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    """Render batches until standard input ends."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # If the parent is killed, end in silence.
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    tasks, results = sys.stdin.buffer, sys.stdout.buffer
    settings: WorkerSettings = pickle.load(tasks)
    address_of = _local_address if settings.local_links else None
    gc.set_threshold(100_000)  # A tree has many objects, and no cycles.

    @cache
    def renderer_for(site: SiteInfo) -> ArticleRenderer:
        return ArticleRenderer(site, settings.rules, images=settings.images)

    def send(result: RenderedArticle | str | None) -> None:
        results.write(pickle.dumps(result))
        results.flush()

    send(None)  # It has started.
    for site, title, wikitext in _tasks_in(tasks):
        renderer = renderer_for(site)
        _end_process_after(settings.seconds * (1 + len(wikitext) / 1e6))
        result: RenderedArticle | str
        try:
            result = renderer.render(title, wikitext.decode(errors="replace"), address_of)
        except Exception as error:  # The other articles are still written.
            result = f"rendering it failed with {type(error).__name__}"
        _end_process_after(0)
        send(result)


def _tasks_in(batches: BinaryIO) -> Iterator[Task]:
    with suppress(EOFError, pickle.UnpicklingError):  # The parent is gone.
        while True:
            yield from pickle.load(batches)
