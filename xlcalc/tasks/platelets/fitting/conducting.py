"""From events to a tested model. Nothing is chosen on the test patients."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from xlcalc.fitting.data import Data, Feature, Rows
from xlcalc.fitting.family import Form
from xlcalc.fitting.folds import Split, holdout, later_period
from xlcalc.fitting.procedure import Developed, develop
from xlcalc.fitting.size import require
from xlcalc.fitting.study import run_study
from xlcalc.fitting.task import Request
from xlcalc.fitting.tuning import log_loss
from xlcalc.fitting.workers import run_all
from xlcalc.stats.discrimination import threshold_for_f, threshold_for_sensitivity
from xlcalc.tasks.platelets.calculator.quantities import DAYS_AHEAD
from xlcalc.tasks.platelets.fitting import demand
from xlcalc.tasks.platelets.fitting.cohort import paper_cohort
from xlcalc.tasks.platelets.fitting.compact import compact_data, fit_compact
from xlcalc.tasks.platelets.fitting.features import LAST_COUNT, Features, make_features
from xlcalc.tasks.platelets.fitting.recipes import PAPER_THRESHOLD, Arm, arms
from xlcalc.tasks.platelets.fitting.scoring import Scored, plain_scores
from xlcalc.tasks.platelets.fitting.search import Budget, Search, search
from xlcalc.tasks.platelets.fitting.stored import PlateletExtras
from xlcalc.tasks.platelets.fitting.windows import Span, Windows, make_windows, span_of, units_on_day3
from xlcalc.tasks.platelets.reader.record import Events, as_dates

TEST_SHARE = 0.2
FEWEST_TRANSFUSED = 50  # patients; that leaves ten to test on
FEWEST_DAYS = 28
_FEWEST_FOR_PAPER = 20
MODEL, COMPACT, RULE, DUMMY = "The model", "Compact model", "Last-count rule", "Dummy"
_LABELS = {"male": "Male", "age": "Age", LAST_COUNT: "Last count"}


@dataclass(frozen=True)
class PastWindows:
    """Every window whose day 3 is over."""

    events: Events
    span: Span
    windows: Windows
    features: Features
    units: np.ndarray
    data: Data
    in_paper: np.ndarray
    flow: dict[str, int]


@dataclass(frozen=True)
class Trained:
    """All that is chosen on the training patients."""

    searches: list[Search]  # the best first
    developed: Developed
    compact: Form
    thresholds: dict[str, float]  # by model; the rule's is minus the highest count that it flags


@dataclass(frozen=True)
class PlateletStudy:
    prepared: PastWindows
    request: Request
    split: Split
    tested: Data
    trained: Trained
    scored: Scored
    stored: PlateletExtras
    tested_days: pd.DataFrame

    def score(self, model: str, name: str) -> float:
        return plain_scores(self.tested.y, *self.scored[model])[name]


def prepare(events: Events) -> PastWindows:
    remedy = f"The data hold {events.summary}. Export a longer period, or check the codes with --list-codes."
    require(events.transfusions["patient"].nunique(), FEWEST_TRANSFUSED, "transfused patients", remedy)
    span = span_of(events)
    require(span.last_whole - span.first + 1, FEWEST_DAYS, "days of data", remedy)
    windows = make_windows(events, span.first, span.last_whole - DAYS_AHEAD)
    units = units_on_day3(events, windows)
    for rows, what in ((units > 0, "transfused"), (units == 0, "not transfused")):
        what = f"patients {what} three days after a night in hospital with a recent count"
        require(len(np.unique(windows.patient[rows])), FEWEST_TRANSFUSED, what, remedy)
    features = make_features(events, windows)
    in_paper, flow = paper_cohort(events, windows, features, span.last)
    columns = tuple(
        Feature(name, _LABELS.get(name, ""), required=name not in ("age", "male")) for name in features.names
    )
    data = Data(
        features.x,
        columns,
        (units > 0).astype(float),
        windows.patient.astype(np.intp),
        classes=2,
        dates=as_dates(windows.day),
    )
    return PastWindows(events, span, windows, features, units, data, in_paper, flow)


def _searches(searched: list[Arm], data: Data, request: Request) -> list[Search]:
    budget = Budget.of(request.trials, request.time_budget)
    searches = search(dict.fromkeys(searched, data), budget, request.seed, request.resume)
    return sorted(searches, key=lambda one: -(one.ranked[0].value or 0))


def _threshold(request: Request, y: np.ndarray, risk: np.ndarray) -> float:
    wanted = request.sensitivity
    return threshold_for_f(y, risk) if wanted is None else threshold_for_sensitivity(y, risk, wanted)


def conduct(prepared: PastWindows, searched: list[Arm], request: Request) -> PlateletStudy:
    data, seed, threshold = prepared.data, request.seed, partial(_threshold, request)
    typed, split = compact_data(prepared.features, data), holdout(data, TEST_SHARE, seed)

    def train(rows: Rows) -> Trained:
        training = data.take(rows)
        searches = _searches(searched, training, request)
        developed = searches[0].developed(training)
        compact, *out_of_fold = fit_compact(typed.take(rows), seed)
        thresholds = {
            MODEL: threshold(training.y, developed.held_out),
            COMPACT: threshold(*out_of_fold),
            RULE: threshold(training.y, -training.column(LAST_COUNT)),
        }
        return Trained(searches, developed, compact, thresholds)

    def test(trained: Trained, split: Split) -> Scored:
        risks = {
            MODEL: trained.developed.predict(data.x[split[1]]),
            COMPACT: trained.compact.predict(typed.x[split[1]]),
            RULE: -data.column(LAST_COUNT)[split[1]],
            # As scikit-learn's stratified dummy: it flags at random, as often as windows are transfused.
            DUMMY: np.random.default_rng(seed).binomial(1, data.y[split[0]].mean(), len(split[1])) * 1.0,
        }
        return {name: (risk, risk >= trained.thresholds.get(name, 1)) for name, risk in risks.items()}

    study = run_study(data, train, test, [split], refit=False)
    trained, scored = study.developed, study.tests[0]
    unseen = np.empty(len(data))  # each window's risk, from a model that was fitted without its patient
    unseen[split[0]], unseen[split[1]] = trained.developed.held_out, scored[MODEL][0]
    totals = _totals(prepared, split[0], unseen, trained.thresholds[MODEL])
    return PlateletStudy(prepared, request, split, data.take(split[1]), trained, scored, *totals)


def on_later_period(study: PlateletStudy) -> tuple[Scored, Data] | None:
    """The model at its chosen settings, fitted on the earlier patients alone, beside the rule."""
    data, seed, chosen = study.prepared.data, study.request.seed, study.trained.developed
    later = later_period(data, fewest=FEWEST_TRANSFUSED, fewest_later=int(FEWEST_TRANSFUSED * TEST_SHARE))

    def train(rows: Rows) -> Developed:
        return develop([chosen.family.fixed(chosen.settings)], data.take(rows), log_loss, seed)

    def test(developed: Developed, split: Split) -> tuple[Scored, Data]:
        earlier, tested = map(data.take, split)
        risks = {
            MODEL: (developed.predict(tested.x), developed.held_out),
            RULE: (-tested.column(LAST_COUNT), -earlier.column(LAST_COUNT)),
        }
        cut = partial(_threshold, study.request, earlier.y)
        return {name: (risk, risk >= cut(before)) for name, (risk, before) in risks.items()}, tested

    return run_study(data, train, test, later=later, refit=False).later if later else None


def paper_recipe(study: PlateletStudy) -> tuple[list[Search], Scored]:
    """Its searches, the best first, and the best trial of each kind of upsampling on the test patients."""
    prepared, request, (train, test) = study.prepared, study.request, study.split
    data = prepared.data.only(column.name for column in prepared.features.columns if column.in_paper)
    training = data.take(train[prepared.in_paper[train]])
    if min(training.patients_by_class) < _FEWEST_FOR_PAPER:
        return [], {}
    searches = _searches(arms(request.family, in_paper=True), training, request)
    fits = {
        one.arm.label(trial.params): partial(one.arm.family.fit, training, trial.params, request.seed)
        for one in searches
        for trial in one.best_by_upsampling
    }
    fitted = dict(zip(fits, run_all(list(fits.values()), "The paper's recipe"), strict=True))
    risks = {name: fitted[name].predict(data.x[test]) for name in sorted(fits)}
    return searches, {name: (risk, risk >= PAPER_THRESHOLD) for name, risk in risks.items()}


def _totals(
    prepared: PastWindows, train: Rows, unseen: np.ndarray, threshold: float
) -> tuple[PlateletExtras, pd.DataFrame]:
    last, units = prepared.span.last_whole, prepared.units[train]
    units_each, first = float(units[units > 0].mean()), demand.first_day(prepared.span, last)
    daily = demand.daily_totals(prepared.events, prepared.windows, unseen * units_each, first, last)
    tested_days, (others, dispersion) = demand.tested_days(demand.project(daily)), demand.usual_of(daily)
    stored = PlateletExtras(
        codes=prepared.events.codes,
        threshold=threshold,
        units_each=units_each,
        typical=pd.DataFrame(prepared.data.x[train], copy=False).median().fillna(0).to_numpy(float),
        others=others,
        dispersion=dispersion,
        daily_units=float(daily["units"].dropna().tail(7 * demand.WEEKS).mean()),
        seen_until=last - DAYS_AHEAD,
        backtest=demand.backtest(tested_days),
    )
    return stored, tested_days
