"""Run a command on a pseudo-terminal, as a user at a keyboard would."""

import os
import pty
import re
import subprocess
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


def run_on_terminal(
    command: Sequence[str | Path], folder: Path, columns: int, variables: Mapping[str, str]
) -> str:
    """All that a command sends to a terminal of that width. The command must succeed."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
    env |= {"TERM": "xterm", **variables}
    sent = b""
    with subprocess.Popen(
        command, cwd=folder, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        with suppress(OSError):  # How Linux tells that the other end has closed.
            while block := os.read(ours, 1 << 16):
                sent += block
    os.close(ours)
    assert process.returncode == 0, sent
    return sent.decode()


def after_the_bars(sent: str) -> str:
    """The text that stays on the screen once the progress bars are gone, with its colours."""
    return sent.rpartition(SHOW_CURSOR)[2].replace("\r", "")


def without_colours(sent: str) -> str:
    """The text alone."""
    return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", sent)
