"""Sharing jobs between the processors."""

import gc
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.progress import showing_progress, track

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_all(
    jobs: Sequence[Callable[[], T]], description: str, most: int | None = None, processes: bool = False
) -> list[T]:
    """Each job's result, `most` at a time, in threads.

    Threads only take turns at Python code. For such jobs ask for `processes`, which take a second to start.
    """
    hands, here = min(len(jobs), cpu_count(), most or len(jobs)), Lock()

    def by_a_free_process(job: Callable[[], T]) -> T:
        # This process has loaded its libraries already, so it works too.
        if not here.acquire(blocking=False):
            return helpers.submit(job).result()
        try:
            return job()
        finally:
            here.release()

    if hands < 2:
        return [job() for job in track(jobs, description)]
    # With one thread each, the results do not depend on who did a job.
    with ExitStack() as running, threadpool_limits(1):
        if processes:
            helpers = ProcessPoolExecutor(hands - 1, initializer=_prepare_helper, env=_ONE_THREAD)
            running.callback(helpers.shutdown, kill_workers=True)
        calls = (delayed(by_a_free_process)(job) if processes else delayed(job)() for job in jobs)
        try:
            results = Parallel(hands, backend="threading", return_as="generator")(calls)
            return list(track(results, description, len(jobs)))
        except BrokenProcessPool as error:
            raise XlcalcError(
                "A part of the fit was ended from outside, perhaps for lack of memory. "
                "Close other programs, or fit one kind of model with --family."
            ) from error


@contextmanager
def working() -> Iterator[None]:
    # Recorded too, since scikit-learn's threads can empty the filters while they run side by side.
    with showing_progress(), warnings.catch_warnings(record=True):
        _ignore_library_warnings()
        yield


def _ignore_library_warnings() -> None:
    """A setting that does not converge loses the comparison; the user can do nothing about it."""
    warnings.filterwarnings("ignore", module="sklearn|statsmodels|xgboost|imblearn")


def _prepare_helper() -> None:
    gc.set_threshold(200_000)  # as for the command: loading libraries leaves no garbage to look for
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which then ends this one
    _ignore_library_warnings()
