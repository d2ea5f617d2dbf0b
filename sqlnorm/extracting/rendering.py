"""Renders articles in several processes, and keeps their order."""

import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress

from sqlnorm.errors import SqlnormError
from sqlnorm.extracting import worker
from sqlnorm.extracting.output import Article
from sqlnorm.runtime.workers import Workers
from sqlnorm.wiki.articles.render import RenderedArticle

SECONDS_PER_ARTICLE = 5.0  # Wikipedia's longest take under one.
_BATCH_BYTES = 256 << 10  # About a twentieth of a second's work.
_BATCH_ARTICLES = 500

Result = RenderedArticle | str  # A string says why the article could not be rendered.


class _WorkerProcess:
    """A worker process, which is started when a batch needs it.

    `multiprocessing` would import the user's script again, and so need a guard in it.
    """

    def __init__(self, settings: worker.WorkerSettings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def render(self, tasks: Sequence[worker.Task]) -> list[Result]:
        results: list[Result] = []
        while len(results) < len(tasks) and not self._is_closed:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(pickle.dumps(tasks[len(results) :]))
                process.stdin.flush()
                while len(results) < len(tasks):
                    results.append(pickle.load(process.stdout))
            except (EOFError, pickle.UnpicklingError, BrokenPipeError):
                results.append(_reason_for(process.wait()))
                self._stop()
        return results

    def _start(self) -> "subprocess.Popen[bytes]":
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {worker.__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # A script may add to it.
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(self._settings))
            process.stdin.flush()
            pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError, BrokenPipeError):
            raise SqlnormError(f"cannot start {sys.executable} to render articles.") from None
        return process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError), process:  # This closes its pipes, and waits for it.
                pass

    def close(self) -> None:
        self._is_closed = True
        self._stop()


def _reason_for(status: int) -> str:
    if sys.platform == "win32" or status == -signal.SIGPROF:
        return "its wikitext takes too long to parse"
    return f"the process that rendered it died (status {status})"


def render_all(
    articles: Iterable[Article], settings: worker.WorkerSettings, workers: Workers
) -> Generator[tuple[Article, Result], None, None]:
    """Each article with its rendering. There is a process for each of the workers' threads."""
    processes = [_WorkerProcess(settings) for _ in range(workers.threads)]
    idle: queue.LifoQueue[_WorkerProcess] = queue.LifoQueue()
    for process in processes:
        idle.put(process)

    def render(batch: list[Article]) -> Iterator[tuple[Article, Result]]:
        tasks = [(each.wiki.site, each.page.title, each.page.text or b"") for each in batch]
        process = idle.get()
        try:
            return zip(batch, process.render(tasks), strict=True)
        finally:
            idle.put(process)

    try:
        for results in workers.map(render, _batches(articles)):
            yield from results
    finally:
        for process in processes:
            process.close()


def _batches(articles: Iterable[Article]) -> Iterator[list[Article]]:
    batch: list[Article] = []
    size = 0
    for article in articles:
        batch.append(article)
        size += len(article.page.text or b"")
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_ARTICLES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
