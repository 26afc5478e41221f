"""Platelets: from gzipped NDJSON to windows, a fit, and a forecast."""

import sys

import xlcalc
from benchmarks.harness import SEED, XLCALC, Row, Timing, time_call, time_process
from benchmarks.platelet_jobs import within_memory
from xlcalc.examples import platelets

OURS = (sys.executable, "-m", "benchmarks.platelet_jobs")
PLAIN = (sys.executable, "-m", "benchmarks.baselines.platelet_windows")
SAMPLE, PATIENTS = 1000, 25_000


def run(folder):
    sample, whole, model = folder / "sample", folder / "whole", folder / "m.xlmodel"
    platelets.write(sample, SAMPLE, SEED)
    platelets.write(whole, PATIENTS, SEED)
    plain = time_process(*PLAIN, sample)
    job = "FHIR to platelet windows, {:,} patients"
    yield Row(job.format(SAMPLE), "Python", time_process(*OURS, sample, SAMPLE), "json and pandas", plain)

    start = time_process(sys.executable, "-c", "import pandas", repeats=2).seconds
    scaled = Timing(start + (plain.seconds - start) * PATIENTS / SAMPLE)
    ours = time_process(*OURS, whole, PATIENTS)
    baseline = f"json and pandas, scaled from {SAMPLE:,} patients"
    yield Row(f"{job.format(PATIENTS)} ({within_memory(ours)})", "Python", ours, baseline, scaled, 10)

    fitting = time_process(*XLCALC, "fit", "platelets", sample, "-o", model, "--trials", 1)
    yield Row(f"Fit platelets, {SAMPLE:,} patients, one trial a search", "command", fitting)
    yield Row(
        f"Platelet forecast, {SAMPLE:,} patients", "Python", time_call(lambda: xlcalc.forecast(sample, model))
    )
    for source, size in ((sample, SAMPLE), (whole, PATIENTS)):
        timing = time_process(*XLCALC, "forecast", source, "--model", model, "-o", folder / "forecast.xlsx")
        yield Row(f"Platelet forecast workbook, {size:,} patients", "command", timing)
