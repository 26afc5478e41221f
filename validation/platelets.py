"""`python -m validation.platelets`: the figures in docs/validation.md. It takes about three minutes."""

import logging
import sys

import pandas as pd

import xlcalc
from tests.real_data import DATA
from xlcalc.fitting.procedure import develop
from xlcalc.fitting.tuning import log_loss
from xlcalc.stats.calibration import calibration
from xlcalc.stats.discrimination import aucpr, confusion, threshold_for_f
from xlcalc.tasks.platelets.example import ROWS, simulate
from xlcalc.tasks.platelets.fitting import demand
from xlcalc.tasks.platelets.fitting.conducting import DUMMY, MODEL, RULE, prepare
from xlcalc.tasks.platelets.fitting.recipes import arms
from xlcalc.tasks.platelets.forecast.reasons import risk_of
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events


def real():
    codes = Codes(count_codes=("51265",), transfusion_codes=("225170",))
    summary = read_events(DATA / "mimic-iv-demo/fhir", codes).summary
    print(f"MIMIC-IV demo: {summary}")
    yield summary == "100 patients, 2,820 platelet counts and 53 platelet transfusions in 14 patients"
    units = pd.read_csv(DATA / "stanford-platelets/day3_data.csv")["plt.used"].astype(float)
    days = demand.project(pd.DataFrame({"listed": 0.0, "units": units, "others": units})).dropna()
    yield _covers("Stanford's daily use, with no patient listed", demand.backtest(days))


def _covers(label, tested):
    print(
        f"{label}: the range held on {tested.coverage:.1%} of {tested.days:.0f} days; mean error "
        f"{tested.error:.2f} units, against {tested.same_weekday_error:.2f} for the same-weekday mean"
    )
    return 0.85 <= tested.coverage <= 0.95


def fitted():
    fit = xlcalc.fit("platelets", simulate(ROWS, seed=0), trials=8)
    figures = fit.results.figures
    for population in ("scores", "scores_in_paper_cohort"):
        scores = pd.DataFrame(figures[population]).map(lambda score: score.value).T
        print(f"\n{ROWS} simulated patients, test windows, {population}:\n{scores.round(3).to_string()}")
        yield scores["aucpr"][MODEL] > scores["aucpr"][[DUMMY, RULE]].max()
        yield scores["f2"][MODEL] > scores["f2"].filter(like="Paper").max()
    print(*fit.results.findings, sep="\n")
    yield _covers("At the fit", demand.TotalsTest(**figures["backtest"]))
    for seed in (4, 5, 6):
        later = simulate(ROWS, seed)
        later["time"] += pd.Timedelta(weeks=104)
        forecast = xlcalc.forecast(later, fit.model)
        yield _covers(f"Later year {seed}, new patients", forecast.since_fit)
        sums = demand.three_day_sums(forecast.days.reset_index(), fit.model.number("dispersion"))
        yield _covers("  Its three-day sums", demand.backtest(sums.dropna()))
    new = prepare(read_events(later, Codes()))
    risk = risk_of(fit.model.parts, new.features)
    print(
        f"New patients: mean risk {risk.mean():.1%}, transfused {new.data.y.mean():.1%}, "
        f"calibration slope {calibration(new.data.y, risk).slope:.2f}"
    )


def ablation():
    """What the trend features and the tuned threshold each add, to one XGBoost at fixed settings."""
    training, new = (
        prepare(read_events(simulate(rows, seed), Codes())) for rows, seed in ((ROWS, 0), (5000, 9))
    )
    arm, f2 = arms("xgboost")[0], {}
    for trends in (False, True):
        names = [column.name for column in training.features.columns if trends or column.in_paper]
        developed = develop([arm.family.fixed(arm.first_tries[0])], training.data.only(names), log_loss)
        risk, y = developed.predict(new.data.only(names).x), new.data.y
        f2[trends] = confusion(y, risk >= threshold_for_f(training.data.y, developed.held_out)).f2
        print(
            f"{'With' if trends else 'Without'} trend features: AUCPR {aucpr(y, risk):.3f}, "
            f"F2 {confusion(y, risk >= 0.5).f2:.3f} at 0.5 and {f2[trends]:.3f} at the tuned threshold"
        )
    yield f2[True] > f2[False]


if __name__ == "__main__":
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    studies = {"real": real, "ablation": ablation, "fitted": fitted}
    met = [result for name in sys.argv[1:] or studies for result in studies[name]()]
    print("Every target is met." if all(met) else "A target is MISSED.")
    sys.exit(not all(met))
