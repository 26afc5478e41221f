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


def run(folder):
    sample, whole = folder / "sample", folder / "whole"
    platelets.write(sample, SAMPLE, SEED)
    platelets.write(whole, PATIENTS, SEED)
    yield from fit_and_forecast(folder, sample, whole)
    yield from windows(sample, whole)


def fit_and_forecast(folder, sample, whole):
    model, pickled, report, plain = (
        *(folder / n for n in ("m.xlmodel", "m.pickle", "r.xlsx")),
        script("platelet_models"),
    )
    ours = time_process(*XLCALC, "fit", "platelets", sample, "-o", model, "--trials", 1)
    job, baseline = f"fit platelets, {SAMPLE:,} patients, one trial a search", "json, pandas and XGBoost"
    yield Row(
        job, "command", ours, f"{baseline}, the same searches", time_process(*plain, "fit", sample, pickled)
    )
    ours = time_call(lambda: xlcalc.forecast(sample, model))
    theirs = time_call(lambda: platelet_models.forecast(sample, pickled))
    yield Row(f"forecast, {SAMPLE:,} patients", "Python", ours, baseline, theirs)
    for source, size in ((sample, SAMPLE), (whole, PATIENTS)):
        ours = time_process(*XLCALC, "forecast", source, "--model", model, "-o", report)
        theirs = time_process(*plain, "forecast", source, pickled, report)
        yield Row(f"forecast to a workbook, {size:,} patients", "command", ours, baseline, theirs)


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
