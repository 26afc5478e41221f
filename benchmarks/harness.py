"""Timing xlcalc and a baseline side by side.

Each `bench_*.py` has a `TITLE`, a `run(folder)` for the jobs that users wait on, and maybe a `more(folder)`.
"""

import ctypes
import gc
import logging
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor

XLCALC = (sys.executable, "-m", "xlcalc")
# Fresh inputs on every run, unless a run is to be repeated.
SEED = int(os.environ.get("XLCALC_BENCH_SEED") or np.random.default_rng().integers(1_000_000))
MOST_MB = 4000
_SHORTEST_TRIAL = 0.05  # seconds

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
    peak_mb: float | None = None  # None where the time is scaled from a smaller job
    added: bool = False  # the memory is what a call added to its process

    def __str__(self):
        seconds = _figure(self.seconds, 3)
        return f"{seconds} | " + ("" if self.peak_mb is None else f"{'+' * self.added}{self.peak_mb:,.0f}")


@dataclass(frozen=True)
class Row:
    job: str
    interface: str  # Python, command, Excel function or workbook
    ours: Timing
    baseline: str
    theirs: Timing
    target: float | None = None  # the least ratio of their time to ours, where the job has one of its own

    @property
    def ratio(self):
        return self.theirs.seconds / self.ours.seconds

    def __str__(self):
        verdict = (
            f"{self.target:.2g}× {'met' if self.ratio >= self.target else 'MISSED'}" if self.target else ""
        )
        return _line(
            self.job, self.interface, self.ours, self.baseline, self.theirs, _times(self.ratio), verdict
        )

    def briefly(self):
        ours, theirs = (_figure(timing.seconds, 2) for timing in (self.ours, self.theirs))
        return _line(self.job, self.interface, ours, self.baseline, theirs, _times(self.ratio))


def _figure(value, digits):
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def _times(ratio):
    return f"{_figure(ratio, 2 if ratio < 10 else 3)}×"


def _line(*cells):
    return f"| {' | '.join(map(str, cells))} |"


BRIEF_HEADER = "| Job | Interface | xlcalc, s | Baseline | s | Ratio |\n" + "| --- " * 6 + "|"
HEADER = "| Job | Interface | xlcalc, s | MB | Baseline | s | MB | Ratio | Target |\n" + "| --- " * 9 + "|"


def script(name):
    """The command for a baseline, which like a user's own script loads nothing of xlcalc."""
    return sys.executable, "-W", "ignore", "-m", f"benchmarks.baselines.{name}"


def within_memory(timing):
    return f"under {MOST_MB // 1000} GB: {'met' if timing.peak_mb < MOST_MB else 'MISSED'}"


def _memory_mb(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def time_call(function, repeats=3):
    """The best of several calls in this process, and the most memory that they added to it (Linux)."""
    gc.collect()
    if "pyarrow" in sys.modules:
        sys.modules["pyarrow"].default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # starts the high-water mark afresh
    before, times = _memory_mb("VmRSS"), []
    while len(times) < repeats or sum(times) < _SHORTEST_TRIAL:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return Timing(min(times), max(0, _memory_mb("VmHWM") - before), added=True)


def time_process(*command, repeats=1):
    """The best of several whole processes, with the peak memory of the largest that it starts (Linux)."""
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


def measure(name, everything):
    """Prints one benchmark's table as it grows, and returns the lines of the jobs that users wait on."""
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    benchmark, lines = import_module(f"benchmarks.bench_{name}"), []
    print(f"\n## {benchmark.TITLE}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for row in benchmark.run(Path(folder)):
            print(row, flush=True)
            lines.append(row.briefly())
    if everything and hasattr(benchmark, "more"):
        with tempfile.TemporaryDirectory() as folder:
            for row in benchmark.more(Path(folder)):
                print(row, flush=True)
    get_reusable_executor().shutdown()  # idle joblib workers would hold this process for five minutes
    return lines
