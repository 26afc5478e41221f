"""Platelets at 250,000 patients, under the same memory cap. It needs about 1 GB of temporary disk."""

import gzip

from benchmarks.bench_platelets import OURS, PATIENTS
from benchmarks.harness import SEED, Row, time_process
from benchmarks.platelet_jobs import within_memory
from xlcalc.examples import platelets

COPIES = 10


def run(folder):
    platelets.write(folder, PATIENTS, SEED)
    # The same courses under new identifiers cost the reader as much as new ones, and are quicker to make.
    for path in list(folder.iterdir()):
        content = gzip.decompress(path.read_bytes())
        for copy in range(1, COPIES):
            renamed = content.replace(b"SIM-", b"SI%d-" % copy)
            path.with_name(f"{copy}{path.name}").write_bytes(gzip.compress(renamed, 1))
    timing = time_process(*OURS, folder, COPIES * PATIENTS)
    yield Row(
        f"FHIR to platelet windows, {COPIES * PATIENTS:,} patients ({within_memory(timing)})",
        "Python",
        timing,
    )
