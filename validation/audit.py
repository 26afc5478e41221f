"""How often the audit names a surgeon, rightly and wrongly, and its figures on real and published data.

`python -m validation.audit [AUDITS]` runs 1,000 simulated audits of each kind by default.
"""

import logging
import sys
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

import xlcalc
from tests.real_data import DATA
from validation.audit_cohorts import alike_surgeons, one_outlier, one_transfuses_more
from xlcalc.auditing.example import hospital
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
        cases["rbc_units_stay"] = cases["rbc_units"]
        result = xlcalc.audit(cases, by="surgeon", adjust="procedure", date="surgery_date")
        for group in result.loss.summary.compared:
            counts.update(groups=1, flagged=group.flag != "none", missed=group.difference.excludes_zero)
        for cusum in result.loss.trend.cusums:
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
        first, *rest = xlcalc.audit(
            one_outlier(random, [60] * groups), by="surgeon", outcome="hb_loss_g"
        ).groups
        found += first["flag"] == "high"
        others += any(group["flag"] != "none" for group in rest)
    print(f"One of {groups} groups of 60 is 30 g higher: {audits:,} audits")
    yield check("  it is flagged", found / audits, least=0.9)
    yield check("  any other is flagged", others / audits, most=0.03)


def whole_reports(audits, rows, faults):
    counts = Counter()
    for seed in range(audits):
        cases, labs, units = hospital(rows, seed, surgeons=10, faults=faults)
        result = xlcalc.audit(
            cases, labs=labs, transfusions=units, lists_complete=True, by="surgeon", adjust="procedure"
        )
        flagged = {one.scale.key for one in result.measures for group in one.compared if group.flag != "none"}
        flagged |= {"CUSUM" for cusum in result.loss.trend.cusums if cusum.group and cusum.signal}
        named = {text[8] for text in result.actions[:3] if text.startswith("Surgeon ")}
        counts.update([*flagged, *["any"] * bool(flagged), *["all three"] * (named == set("BDF"))])
    print(f"10 surgeons, {rows:,} operations, {'with' if faults else 'no'} faults: {audits:,} reports")
    if faults:
        yield check("  the first page names all three", counts["all three"] / audits, least=0.8)
    else:
        print(f"  flags by measure: {dict(counts)}")
        yield check("  anyone is flagged on anything", counts["any"] / audits, most=0.05)


def transfusing_more(audits):
    print(f"One of 5 surgeons only transfuses more: {audits:,} audits of each kind")
    for early, dropped in product((0, 0.5, 1), ([], ["rbc_units"])):
        random, flags = np.random.default_rng(2), []
        for _ in range(audits):
            cases = one_transfuses_more(random, [80] * 5, early).drop(columns=[*dropped, "surgery_date"])
            flags.append(
                [g["flag"] != "none" for g in xlcalc.audit(cases, by="surgeon", adjust="procedure").groups]
            )
        own, *rest = np.mean(flags, axis=0)
        known = "the stay's total only" if dropped else "both counts"
        label = f"  {early:.0%} before the sample, {known}: flagged for loss (the rest {np.mean(rest):.2%})"
        yield check(label, own, most=0.01)


def planted_size(audits):
    random = np.random.default_rng(3)
    results = (
        xlcalc.audit(
            alike_surgeons(random, [150] * 5, [40, 0, 0, 0, 0]), by="surgeon", adjust="procedure"
        ).loss
        for _ in range(audits)
    )
    sizes = [[one.compared[0].difference.value for one in (loss.summary, loss.beside)] for loss in results]
    balance, published = np.mean(sizes, axis=0)
    print(f"A planted 40 g: {balance:.1f} g on the Hb balance, {published:.1f} g by the published formula")
    yield check("  share reported", balance / 40, 0.8, 1.2)


def zurich():
    cases = pd.read_csv(DATA / "zurich-postpartum" / "cases.csv")
    result = xlcalc.audit(cases, by="delivery")
    print(f"Zurich: {result.flow.analysed:,} births")
    for row in result.loss.formulas.accuracy:
        error = row.error
        print(
            f"  {row.formula}: bias {error.bias.value:+.1f} g, mean absolute error "
            f"{error.mean_absolute:.1f} g, r {error.correlation.value:.2f}, slope "
            f"{row.residuals.slope.value:+.2f}"
        )
    for row in result.loss.formulas.coverage:
        print(f"  {row.part}: {row.n} cases, {row.share.value:.1%} covered, bias {row.bias:+.1f} g")
    for group in result.groups:
        print(
            "  {group}: {n} cases, mean {mean:.1f} g, difference {difference:+.1f} g, {flag}".format(**group)
        )
    errors = {row.formula: round(row.error.mean_absolute, 1) for row in result.loss.formulas.accuracy}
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
        volumes = {procedure.name: procedure.volumes for procedure in xlcalc.audit(fitted).loss.procedures}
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
    results += [*whole_reports(repeats, 600, False), *whole_reports(repeats // 2, 3000, False)]
    results += [
        *whole_reports(repeats // 10, 1600, True),
        *transfusing_more(repeats // 2),
        *planted_size(repeats // 10),
    ]
    sys.exit(0 if all(results) else "A target was missed.")
