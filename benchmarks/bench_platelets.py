"""Platelets: from gzipped NDJSON to windows, a fit, and a forecast. It needs about 1 GB of temporary disk."""

import gzip
import sys

import xlcalc
from benchmarks.baselines import platelet_models
from benchmarks.harness import SEED, XLCALC, Row, Timing, script, time_call, time_process, within_memory
from xlcalc.tasks.platelets import example as platelets

TITLE = "Platelets"
OURS = (sys.executable, "-m", "benchmarks.platelet_jobs")
SAMPLE, PATIENTS, COPIES = 1000, 25_000, 10
PLAIN, BASELINE = script("platelet_models"), "json, pandas and XGBoost"
FIT = f"fit platelets, {SAMPLE:,} patients, one trial a search"


def run(folder):
    sample, model, pickled = folder / "sample", folder / "m.xlmodel", folder / "m.pickle"
    platelets.write(sample, SAMPLE, SEED)
    ours = time_process(*XLCALC, "fit", "platelets", sample, "-o", model, "--trials", 1)
    theirs = time_process(*PLAIN, "fit", sample, pickled)
    yield Row(FIT, "command", ours, f"{BASELINE}, with the paper's recipe too", theirs, 2)
    yield to_workbook(folder, sample, SAMPLE)


def more(folder):
    sample, whole, model, pickled = (folder / name for name in ("sample", "whole", "m.xlmodel", "m.pickle"))
    platelets.write(sample, SAMPLE, SEED)
    fit = (*XLCALC, "fit", "platelets", sample, "-o", model, "--trials", 1)
    theirs = time_process(*PLAIN, "fit", sample, pickled, 2)
    yield Row(FIT, "command", time_process(*fit), f"{BASELINE}, without the paper's recipe", theirs)
    ours, theirs = (
        time_process(*fit, "--report", folder / "fit.xlsx"),
        time_process(*PLAIN, "fit", sample, pickled),
    )
    yield Row(f"{FIT}, with its report", "command", ours, f"{BASELINE}, with no report or intervals", theirs)
    ours = time_call(lambda: xlcalc.forecast(sample, model))
    theirs = time_call(lambda: platelet_models.forecast(sample, pickled))
    yield Row(f"forecast, {SAMPLE:,} patients", "Python", ours, BASELINE, theirs)
    platelets.write(whole, PATIENTS, SEED)
    yield to_workbook(folder, whole, PATIENTS)
    yield from windows(sample, whole)


def to_workbook(folder, source, size):
    ours = time_process(
        *XLCALC, "forecast", source, "--model", folder / "m.xlmodel", "-o", folder / "ours.xlsx"
    )
    theirs = time_process(*PLAIN, "forecast", source, folder / "m.pickle", folder / "theirs.xlsx")
    return Row(f"forecast to a workbook, {size:,} patients", "command", ours, BASELINE, theirs)


def windows(sample, whole):
    plain, job = time_process(*script("platelet_windows"), sample), "FHIR to windows, {:,} patients"
    yield Row(job.format(SAMPLE), "Python", time_process(*OURS, sample, SAMPLE), "json and pandas", plain)
    start = time_process(sys.executable, "-c", "import pandas", repeats=2).seconds
    for patients, target in ((PATIENTS, 10), (COPIES * PATIENTS, None)):
        if patients > PATIENTS:
            copy_patients(whole)
        ours, scaled = (
            time_process(*OURS, whole, patients),
            start + (plain.seconds - start) * patients / SAMPLE,
        )
        baseline = f"the same, scaled from {SAMPLE:,}"
        yield Row(
            f"{job.format(patients)} ({within_memory(ours)})",
            "Python",
            ours,
            baseline,
            Timing(scaled),
            target,
        )


def copy_patients(folder):
    """The same courses under new identifiers cost the reader as much as new ones, and are quicker to make."""
    for path in list(folder.iterdir()):
        content = gzip.decompress(path.read_bytes())
        for copy in range(1, COPIES):
            renamed = content.replace(b"SIM-", b"SI%d-" % copy)
            path.with_name(f"{copy}{path.name}").write_bytes(gzip.compress(renamed, 1))
