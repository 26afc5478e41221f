"""How often the audit workbook's formulas flag a group, on simulated cohorts.

`python -m validation.audit_workbook [AUDITS]` runs 500 audits of each kind by default.
"""

import sys

import numpy as np

import xlcalc
from validation.audit_cohorts import alike_surgeons
from xlcalc.auditing.sheet import benchmark, operations, sources
from xlcalc.auditing.sheet.self_check import small_ledger
from xlcalc.auditing.sheet.workbook import AUDIT
from xlcalc.sheets.book import Book
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE

DESIGNS = {
    "8 groups of 10 to 150": (10, 12, 15, 20, 30, 45, 80, 150),
    "40 groups of 50": (50,) * 40,
    "4 groups of 400": (400,) * 4,
}
RISKS = {"Arthroscopy": 0.005, "Knee replacement": 0.03, "Hip replacement": 0.06, "Spinal fusion": 0.2}
INPUTS = ("sex", "height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l", "rbc_units")


def flags(random, sizes, extra_g=0.0):
    """Each group's flag for loss and for a rate that depends on the procedure alone."""
    table = alike_surgeons(random, sizes, extra_g)
    events = random.random(len(table)) < table.procedure.map(RISKS).fillna(0.4)
    cases = {
        sources.CASE_TEXT: np.array([""] * len(table), object),
        sources.SURGEON_TEXT: table.surgeon.to_numpy(object),
        sources.PROCEDURE_TEXT: table.procedure.to_numpy(object),
        operations.SEX: np.where(table.sex == "M", 2, 1),
        BALANCE: xlcalc.hb_loss(**table[list(INPUTS)]).hb_balance_g,
        **{rate.count: events for rate in operations.RATES},
    }
    ledger = small_ledger(Book("").sheet("Workings"), AUDIT, cases, max(len(sizes), 5))
    return np.array(
        [ledger.values(measure.flag)[: len(sizes)] for measure in (benchmark.LOSS, benchmark.RATE)]
    )


def main(audits=500):
    random, met = np.random.default_rng(19), True
    for design, sizes in DESIGNS.items():
        found = np.array([flags(random, sizes) for _ in range(audits)]) != 0
        loss, rate = found.mean(axis=(0, 2))
        either = found.any(axis=1).mean()
        print(
            f"No true difference, {design}: loss {loss:.2%}, rate {rate:.2%}, either {either:.2%}", flush=True
        )
        met &= either <= 0.004
    for sizes in ((60,) * 10, (400,) * 4):
        extra = [40] + [0] * (len(sizes) - 1)
        found = np.array([flags(random, sizes, extra)[0] for _ in range(audits // 2)])
        print(
            f"One of {len(sizes)} groups of {sizes[0]} loses 40 g more: flagged in "
            f"{(found[:, 0] > 0).mean():.0%}, the others in {(found[:, 1:] != 0).mean():.2%}"
        )
    return met


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
