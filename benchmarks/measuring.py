"""Times whole processes, each side in turn, and prints what it found."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.paths import ROOT

Command = Sequence[str | Path]


def sqlnorm(*arguments: str | Path) -> Command:
    """The command that runs the installed sqlnorm."""
    return [Path(sys.executable).with_name("sqlnorm"), *arguments]


def rival(*arguments: str | Path) -> Command:
    """The command that runs a function of rivals.py, whose name is the first argument."""
    return [sys.executable, ROOT / "benchmarks" / "rivals.py", *arguments]


@dataclass
class Side:
    """One contender: commands that run one after another, and are timed together."""

    name: str
    commands: Sequence[Command]
    output: Path | None = None  # Removed before each run.
    before: Callable[[], object] = lambda: None  # Not timed.
    times: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    @property
    def seconds(self) -> float:
        """The median time of the runs."""
        return statistics.median(self.times)

    @property
    def size(self) -> int:
        """The size of the output, in bytes."""
        return self.output.stat().st_size if self.output else 0

    def run(self) -> None:
        """Run the commands once, and record their time and peak memory."""
        if self.output:
            self.output.unlink(missing_ok=True)
        self.before()
        os.sync()  # Or this side would pay for writing back the other's output.
        start = time.perf_counter()
        for command in self.commands:
            self.peak_bytes = max(self.peak_bytes, _peak_bytes(command))
        self.times.append(time.perf_counter() - start)


def _peak_bytes(command: Command) -> int:
    # A child's peak starts at its parent's size, so a small process stands between.
    code = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    launcher = [sys.executable, "-IS", "-c", code, *command]
    peak = int(subprocess.run(launcher, check=True, stdout=subprocess.PIPE).stdout)
    return peak if sys.platform == "darwin" else peak * 1024


class Bench:
    """One run of the benchmarks: its folder, its results, and the count of missed targets."""

    def __init__(self, folder: Path, runs: int) -> None:
        self.folder, self.runs = folder, runs
        self.races: dict[str, Sequence[Side]] = {}
        self.missed = 0

    def race(self, title: str, *sides: Side, most_runs: int = 99) -> None:
        """Run the sides in turn, several times, and print their times."""
        print(f"\n{title}", flush=True)
        for _ in range(min(self.runs, most_runs)):
            for side in sides:
                side.run()
        for side in sides:
            spread = f"({min(side.times):.2f} to {max(side.times):.2f})"
            size = f"{side.size / 1e6:8.2f} MB out" if side.output else ""
            peak = f"{side.peak_bytes / 1e6:6.0f} MB peak"
            print(f"  {side.name:30} {side.seconds:7.2f} s {spread:19} {peak} {size}", flush=True)
        self.races[title] = sides

    def at_most(self, what: str, value: float, target: float) -> None:
        """Print whether a value is within an upper target."""
        self._verdict(what, value, f"at most {target}", value <= target)

    def at_least(self, what: str, value: float, target: float) -> None:
        """Print whether a value reaches a lower target."""
        self._verdict(what, value, f"at least {target}", value >= target)

    def _verdict(self, what: str, value: float, target: str, is_met: bool) -> None:
        if not is_met:
            self.missed += 1
        print(f"  {what}: {value:.3f} ({target}: {'met' if is_met else 'MISSED'})", flush=True)
