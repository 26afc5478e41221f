import os
import sys
import time

import pytest

from xlcalc import XlcalcError
from xlcalc.fitting.workers import run_all


@pytest.fixture(autouse=True)
def two_processors(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def test_jobs_are_shared_and_come_back_in_order(capfd):
    def job(number):
        return lambda: (print("noise") if number % 2 else None, number, os.getpid())[1:]

    numbers, processes = zip(*run_all([job(number) for number in range(5)], ""), strict=True)
    assert numbers == (0, 1, 2, 3, 4)
    assert [process == os.getpid() for process in processes] == [True, False, True, False, True]
    assert capfd.readouterr() == ("", "")


def test_an_error_in_a_helper_reaches_the_user(capfd):
    def refuse():
        raise XlcalcError("Collect more cases.")

    with pytest.raises(XlcalcError, match="Collect more"):
        run_all([lambda: 0, refuse], "")
    assert not capfd.readouterr().err


def test_the_work_is_done_where_no_helper_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    assert run_all([os.getpid] * 3, "") == [os.getpid()] * 3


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

    with pytest.raises(KeyboardInterrupt):
        run_all([interrupt, long_job], "")
    assert not finished.exists()
