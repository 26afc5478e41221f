"""The main job from Python, and the command's start-up."""

import sys

import numpy as np

import xlcalc
from benchmarks.harness import SEED, XLCALC, Row, Timing, script, time_call, time_process
from xlcalc.core.plurals import counted
from xlcalc.sheets.tables import write_table
from xlcalc.tasks.hb_loss.example import simulate

TITLE = "Hb loss from Python, and starting up"


def bare_numpy(sex, height_cm, weight, before, after):
    """The same 13 outputs, with no check of any value."""
    male, cube, fall = sex == "M", (height_cm / 100) ** 3, before - after
    volume = 1000 * np.where(
        male, 0.3669 * cube + 0.03219 * weight + 0.6041, 0.3561 * cube + 0.03308 * weight + 0.1833
    )
    raw = np.where(
        male,
        61.767 + (0.165 * cube + 0.015 * weight + 0.272) * fall,
        42.212 + (0.160 * cube + 0.015 * weight + 0.083) * fall,
    )
    loss, half = np.maximum(raw, 0), 1.6449 * 26.9
    hct_before, hct_after = 0.00287 * before, 0.00287 * after
    red_cells, hct_mean = volume * (hct_before - hct_after), (hct_before + hct_after) / 2
    own, balance = volume * before / 1000, volume * fall / 1000
    excess, major = np.maximum(0, balance - 0.2 * own), balance > np.minimum(233, own / 4)
    low = np.maximum(raw - half - 0.7 * excess, np.minimum(raw - half, 0.4 * raw))
    low = np.where(fall < 5, 0, np.maximum(np.where(major, np.minimum(low, balance), low), 0))
    high = raw + half + 1.65 * excess
    high = np.clip(np.where(major, np.maximum(high, balance), high), 0, own)
    return (
        volume, loss, low, high,
        1000 * loss / before, 2.87 * loss, loss / 50, balance, volume * fall / after, red_cells,
        red_cells / hct_mean, red_cells * (3 - hct_mean), volume * np.log(hct_before / hct_after),
    )  # fmt: skip


def python_rows(*sizes):
    for rows, kind, target in sizes:
        cohort = simulate(rows, SEED)
        numbers = ("height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l")
        inputs = (cohort.sex.to_numpy().astype(kind), *(cohort[name].to_numpy(float) for name in numbers))
        result = xlcalc.hb_loss(*inputs)
        computed = result.status != "refused"
        for ours, theirs in zip(result.values(), bare_numpy(*inputs), strict=False):
            np.testing.assert_allclose(ours[computed], theirs[computed], atol=1e-9)
        yield Row(
            f"hb_loss, {counted(rows, 'row')}, sex as {'text' if kind == 'U1' else 'objects'}",
            "Python",
            time_call(lambda inputs=inputs: xlcalc.hb_loss(*inputs), 5),
            "NumPy",
            time_call(lambda inputs=inputs: bare_numpy(*inputs), 5),
            target,
        )


def more(folder):
    numpy = time_process(sys.executable, "-c", "import numpy", repeats=7)
    yield Row("--help", "command", time_process(*XLCALC, "--help", repeats=7), "import numpy", numpy, 1 / 2.5)
    yield from python_rows((1, "U1", None), (1000, "U1", None), (1_000_000, object, 1 / 3))


def run(folder):
    yield from python_rows((1_000_000, "U1", 1 / 3))
    ours, cases = time_process(*XLCALC, "demo", folder, repeats=2), folder / "simulated-cases.csv"
    steps = [
        time_process(*script("calc_with_pandas"), cases, folder / "results.csv"),
        time_process(*script("plain_workbook"), "write", "hb-loss", cases, folder / "plain.xlsx"),
    ]
    write_table(simulate(seed=SEED).assign(rbc_units=0), folder / "cases.xlsx")
    steps.append(time_process(*script("audit_with_pandas"), folder / "cases.xlsx", folder / "audit.xlsx"))
    theirs = Timing(sum(step.seconds for step in steps), max(step.peak_mb for step in steps))
    yield Row("demo", "command", ours, "the plain calc, workbook and audit", theirs)
