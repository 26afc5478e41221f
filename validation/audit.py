"""How often the audit names a surgeon, rightly and wrongly, and its figures on real and published data.

`python -m validation.audit [AUDITS]` runs 1,000 simulated audits of each kind by default.
"""

import logging
import sys
from collections import Counter

import numpy as np
import pandas as pd

import xlcalc
from tests.real_data import DATA
from validation.audit_cohorts import alike_surgeons, one_outlier
from xlcalc.auditing.usual_loss import RESULTS, THRESHOLD, VOLUMES
from xlcalc.core.program import compute
from xlcalc.core.quantities import HB_PRE, HEIGHT, SEX, WEIGHT
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR

UNEQUAL = (10, 12, 15, 20, 30, 45, 80, 150)


def check(label, value, least=0.0, most=1.0):
    met = least <= value <= most
    print(f"{label}: {value:.2%}{'' if met else '  MISSED'}", flush=True)
    return met


def no_difference(audits):
    random, counts = np.random.default_rng(1), Counter()
    for _ in range(audits):
        cases = alike_surgeons(random, UNEQUAL)
        result = xlcalc.audit(cases, by="surgeon", adjust="procedure", date="surgery_date")
        for group in result.comparison.loss.groups:
            counts.update(groups=1, flagged=group.flag != "none", missed=group.difference.excludes_zero)
        for cusum in result.trend.cusums:
            kind = "group" if cusum.group else cusum.measure
            counts.update({f"{kind} sums": 1, f"{kind} signals": bool(cusum.signal)})
    print(f"No true difference: {audits:,} audits, {counts['groups']:,} groups")
    yield check("  groups flagged for loss", counts["flagged"] / counts["groups"], most=0.004)
    yield check("  95% intervals that exclude 0", counts["missed"] / counts["groups"], most=0.06)
    for kind, most in (("loss", 0.02), ("transfusion", 0.02), ("group", 0.003)):
        yield check(
            f"  {kind} CUSUMs that signal", counts[f"{kind} signals"] / counts[f"{kind} sums"], most=most
        )


def true_outlier(audits, groups):
    random, found, others = np.random.default_rng(groups), 0, 0
    for _ in range(audits):
        first, *rest = xlcalc.audit(one_outlier(random, [60] * groups), by="surgeon").groups
        found += first["flag"] == "high"
        others += any(group["flag"] != "none" for group in rest)
    print(f"One of {groups} groups of 60 is 30 g higher: {audits:,} audits")
    yield check("  it is flagged", found / audits, least=0.9)
    yield check("  any other is flagged", others / audits, most=0.03)


def zurich():
    cases = pd.read_csv(DATA / "zurich-postpartum" / "cases.csv")
    result = xlcalc.audit(cases, by="delivery")
    print(f"Zurich: {result.flow.analysed:,} births")
    for row in result.formulas.accuracy:
        error = row.error
        print(
            f"  {row.formula}: bias {error.bias.value:+.1f} g, mean absolute error "
            f"{error.mean_absolute:.1f} g, r {error.correlation.value:.2f}, slope "
            f"{row.residuals.slope.value:+.2f}"
        )
    for row in result.formulas.coverage:
        print(f"  {row.part}: {row.n} cases, {row.share.value:.1%} covered, bias {row.bias:+.1f} g")
    for group in result.groups:
        print(
            "  {group}: {n} cases, mean {mean:.1f} g, difference {difference:+.1f} g, {flag}".format(**group)
        )
    errors = {row.formula: round(row.error.mean_absolute, 1) for row in result.formulas.accuracy}
    yield {
        "Hahn-Klimroth": 24.1,
        "Hb balance": 33.1,
        "Gross": 36.9,
        "Meunier": 43.9,
    }.items() <= errors.items()
    planning(cases.assign(procedure=cases["delivery"]))


def planning(cases):
    """Percentiles from the odd rows, tried on the even ones, and the reverse."""
    halves = cases[::2], cases[1::2]
    rows = []
    for fitted, tried in (halves, halves[::-1]):
        volumes = {procedure.name: procedure.volumes for procedure in xlcalc.audit(fitted).procedures}
        known = dict(zip(VOLUMES, np.array([volumes[name] for name in tried["procedure"]]).T, strict=True))
        known |= {wanted: tried[wanted.column].to_numpy(float) for wanted in (HEIGHT, WEIGHT, HB_PRE)}
        known |= {SEX: np.float64(SEX.codes["female"]), THRESHOLD: np.float64(100)}
        expected, _, chance = compute(CALCULATOR, RESULTS, known, len(tried))
        rows.append(pd.DataFrame({"expected": expected, "chance": chance, "hb": tried["hb_post_g_l"]}))
    table = pd.concat(rows)
    error = table["expected"] - table["hb"]
    print(f"  Planning: bias {error.mean():+.1f} g/L, mean absolute error {error.abs().mean():.1f} g/L")
    for band, part in table.groupby(pd.cut(table["chance"], [0, 0.1, 0.25, 0.5, 1])):
        seen = (part["hb"] < 100).mean()
        print(
            f"    chance under 100 g/L in {band}: {len(part)} cases, said {part['chance'].mean():.0%}, seen "
            f"{seen:.0%}"
        )


if __name__ == "__main__":
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    repeats = int(sys.argv[1]) if sys.argv[1:] else 1000
    results = [*zurich(), *no_difference(repeats), *true_outlier(repeats, 4), *true_outlier(repeats, 10)]
    sys.exit(0 if all(results) else "A target was missed.")
