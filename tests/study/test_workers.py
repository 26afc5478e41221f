import os
import threading
import time
from functools import partial

import pytest

from xlcalc import XlcalcError
from xlcalc.fitting.workers import run_all


@pytest.fixture(autouse=True)
def two_processors(monkeypatch):
    monkeypatch.setattr("xlcalc.fitting.workers.cpu_count", lambda: 2)


def elsewhere(job):
    """Two jobs at once, of which the helper process gets `job`."""
    here = os.getpid()
    return [lambda: time.sleep(0.3) if os.getpid() == here else job()] * 2


@pytest.mark.parametrize("processes", [False, True])
def test_jobs_are_shared_and_come_back_in_order(capfd, processes):
    def job(number):
        time.sleep(0.1)
        return number, (os.getpid(), threading.get_ident())

    jobs = [partial(job, number) for number in range(5)]
    numbers, hands = zip(*run_all(jobs, "", processes=processes), strict=True)
    assert numbers == (0, 1, 2, 3, 4) and len(set(hands)) >= 2
    assert len({process for process, _ in hands}) == 1 + processes
    assert capfd.readouterr() == ("", "")


def test_an_error_in_a_helper_reaches_the_user(capfd):
    def refuse():
        raise XlcalcError("Collect more cases.")

    with pytest.raises(XlcalcError, match="Collect more"):
        run_all(elsewhere(refuse), "", processes=True)
    assert not capfd.readouterr().err


def test_a_helper_that_dies_is_reported():
    with pytest.raises(XlcalcError, match="lack of memory"):
        run_all(elsewhere(lambda: os._exit(1)), "", processes=True)


def test_an_interruption_ends_a_busy_helper(tmp_path):
    started, finished = tmp_path / "started", tmp_path / "finished"

    def long_job():
        started.touch()
        time.sleep(60)
        finished.touch()

    def interrupt():
        for _ in range(3000):
            if started.exists():
                raise KeyboardInterrupt
            time.sleep(0.01)

    here = os.getpid()
    with pytest.raises(KeyboardInterrupt):
        run_all([lambda: interrupt() if os.getpid() == here else long_job()] * 2, "", processes=True)
    assert not finished.exists()
