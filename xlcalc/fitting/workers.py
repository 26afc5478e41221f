"""Sharing a few long jobs between processors, in helper processes or in threads.

The helpers are plain subprocesses, not a `multiprocessing` pool: a user's script needs no main guard on
Windows, and Ctrl-C brings no traceback from them. A job whose helper fails is simply done here.
"""

import operator
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits

from xlcalc.fitting.progress import track

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# It reads first, so that this process need not wait for its imports. Stray output must not reach the pipe.
_HELPER = """
import os, sys
jobs, answer = sys.stdin.buffer.read(), os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
import cloudpickle
answer.write(cloudpickle.dumps([job() for job in cloudpickle.loads(jobs)]))
answer.close()
os._exit(0)
"""


def run_all(jobs: Sequence[Callable[[], T]], description: str, shared: bool = True) -> list[T]:
    """Each job's result. The first is always done here. A helper takes a second to start."""
    from joblib import cpu_count

    hands = min(len(jobs), cpu_count()) if shared else 1
    results: dict[int, T] = {}
    # With one thread each, the results do not depend on who did a job.
    with ExitStack() as running, threadpool_limits(1):
        helpers = {hand: _start(jobs[hand::hands], running) for hand in range(1, hands)}
        for place in track(sorted(range(len(jobs)), key=lambda place: place % hands), description):
            if helper := helpers.pop(place, None):
                results.update(zip(range(place, len(jobs), hands), _collect(helper), strict=False))
            if place not in results:
                results[place] = jobs[place]()
    return [results[place] for place in range(len(jobs))]


def in_threads(jobs: Sequence[Callable[[], T]], description: str, most: int | None = None) -> list[T]:
    """Each job's result, `most` at a time. For jobs that spend their time in compiled code."""
    threads = min(len(jobs), os.cpu_count() or 1, most or len(jobs))
    if threads < 2:
        return [job() for job in track(jobs, description)]
    # Unlike an executor's, this pool's threads are not waited for, so Ctrl-C ends the command at once.
    with ThreadPool(threads) as pool:
        return list(track(pool.imap(operator.call, jobs), description, len(jobs)))


def _start(jobs: Sequence[Callable[[], Any]], running: ExitStack) -> subprocess.Popen[bytes] | None:
    """The cases go through a pipe, and so never to disk. The helper ends with `running`."""
    environment = {**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with suppress(OSError):
        helper = running.enter_context(
            subprocess.Popen(
                [sys.executable, "-P", "-c", _HELPER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
        )
        running.callback(helper.kill)
        assert helper.stdin
        with helper.stdin:
            helper.stdin.write(cloudpickle.dumps(jobs))
        return helper
    return None


def _collect(helper: subprocess.Popen[bytes]) -> list[Any]:
    assert helper.stdout
    answer = helper.stdout.read()
    return cloudpickle.loads(answer) if helper.wait() == 0 else []
