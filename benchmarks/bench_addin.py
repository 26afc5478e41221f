"""The Python side of the Excel functions, through xlwings' CallUDF. COM and Excel are not timed."""

import os
import subprocess
import sys

import numpy as np

from benchmarks.harness import SEED, XLCALC, Row, Timing, time_call, time_process
from tests.addin.com_stand_in import column, windows_xlwings
from xlcalc.addin.settings import UDF_MODULE
from xlcalc.examples.hb_loss import simulate

BASELINE = "benchmarks.baselines.per_cell_udf"
IMPORT_BUDGET = Timing(0.05)
_FIRST_CALL = f"""
import time, numpy
from tests.addin.com_stand_in import windows_xlwings
with windows_xlwings() as server:
    start = time.perf_counter()
    assert server.CallUDF("{UDF_MODULE}", "XC_HB_LOSS_VALUE", ("M", 180.0, 80.0, 150.0, 120.0)) > 0
    print(time.perf_counter() - start)
"""


def run(folder):
    with windows_xlwings() as server:
        for rows, target in ((1, None), (10_000, 20), (100_000, None)):
            yield _against_filling_down(server, rows, target)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    runs = [subprocess.check_output([sys.executable, "-c", _FIRST_CALL], env=environment) for _ in range(5)]
    first = Timing(min(map(float, runs)))
    yield Row(
        "Import and first call, after xlwings and NumPy", "Excel function", first, "Budget", IMPORT_BUDGET, 1
    )
    yield Row("addin build", "command", time_process(*XLCALC, "addin", "build", "-o", folder / "a.xlam"))


def _against_filling_down(server, rows, target):
    table = simulate(rows, SEED)
    numbers = table[["height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l"]].astype(float)
    lines = [table["sex"].tolist(), *(numbers[name].tolist() for name in numbers)]
    ranges, cases = [column(*line) for line in lines], list(zip(*lines, strict=True))

    def ours():
        return server.CallUDF(UDF_MODULE, "XC_HB_LOSS", ranges)

    def theirs():
        return [server.CallUDF(BASELINE, "HB_LOSS", case) for case in cases]

    np.testing.assert_allclose(np.ravel(ours())[0], server.CallUDF(BASELINE, "HB_LOSS", cases[0])[0])
    repeats = 1 if rows > 10_000 else 3
    job = f"XC_HB_LOSS, {rows:,} row{'s' * (rows > 1)}"
    return Row(
        job,
        "Excel function",
        time_call(ours, 5),
        "A plain UDF filled down",
        time_call(theirs, repeats),
        target,
    )
