"""Timing xlcalc and a baseline side by side. Each `bench_*.py` has `run(folder)`, which yields `Row`s."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

XLCALC = (sys.executable, "-m", "xlcalc")
# Fresh inputs on every run, unless a run is to be repeated.
SEED = int(os.environ.get("XLCALC_BENCH_SEED") or np.random.default_rng().integers(1_000_000))

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float | None = None


@dataclass(frozen=True)
class Row:
    job: str
    interface: str  # Python, command, Excel function or workbook
    ours: Timing
    baseline: str = ""
    theirs: Timing | None = None
    target: float | None = None  # the least ratio of their time to ours

    def __str__(self):
        ratio = self.theirs.seconds / self.ours.seconds if self.theirs else None
        verdict = f"{self.target:.2g}× {'met' if ratio >= self.target else 'MISSED'}" if self.target else ""
        peak = f"{self.ours.peak_mb:.0f}" if self.ours.peak_mb else ""
        theirs = (f"{self.theirs.seconds:.3g}", f"{ratio:.3g}×") if self.theirs else ("", "")
        cells = (self.job, self.interface, f"{self.ours.seconds:.3g}", peak, self.baseline, *theirs, verdict)
        return f"| {' | '.join(cells)} |"


HEADER = (
    "| Job | Interface | xlcalc, s | Peak MB | Baseline | Baseline, s | Ratio | Target |\n"
    + "| --- " * 8
    + "|"
)


def time_call(function, repeats=3):
    """The best of several calls in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return Timing(min(times))


def time_process(*command, repeats=1):
    """The best of several whole processes, with its peak memory (Linux)."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    runs = []
    for _ in range(repeats):
        measured = [sys.executable, "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(measured, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(tuple(map(float, done.stdout.split())))
    seconds, kilobytes = min(runs)
    return Timing(seconds, kilobytes / 1024)


def print_rows(run):
    with tempfile.TemporaryDirectory() as folder:
        for row in run(Path(folder)):
            print(row, flush=True)
