"""Stopping a load at a chosen stage, by way of its progress calls."""

import signal
import subprocess
import sys
from contextlib import contextmanager

from harness.paths import ROOT
from sqlnorm.progress import Progress


class AtStage(Progress):
    """Calls `action` once: in the first stage whose label starts so, as soon as it has advanced,
    or as it begins if it counts no rows or bytes."""

    def __init__(self, start, action):
        self._start, self._action = start, action
        self.labels = []

    def _act(self, label):
        if label.startswith(self._start) and self._action:
            action, self._action = self._action, None
            action()

    @contextmanager
    def stage(self, label, total, unit):
        self.labels.append(label)
        if unit == "steps":
            self._act(label)
        yield lambda amount: self._act(label)


def killed_at(start, command, *arguments, **options):
    """Run a library call in a process of its own, which dies as by kill -9 at that stage."""
    code = (
        "import os, sqlnorm; from tests.support.stages import AtStage\n"
        f"progress = AtStage({start!r}, lambda: os.kill(os.getpid(), 9))\n"
        f"sqlnorm.{command}(*{list(map(str, arguments))!r}, progress=progress, **{options!r})"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL, done.stderr
