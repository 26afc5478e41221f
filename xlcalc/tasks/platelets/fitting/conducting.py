"""From events to a tested model. Nothing is chosen on the test patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlcalc.fitting.data import Data, Feature
from xlcalc.fitting.folds import holdout
from xlcalc.fitting.procedure import Developed, develop
from xlcalc.fitting.progress import track
from xlcalc.fitting.size import require
from xlcalc.fitting.task import Request
from xlcalc.fitting.tuning import log_loss
from xlcalc.stats.discrimination import threshold_for_f, threshold_for_sensitivity
from xlcalc.tasks.platelets.calculator.quantities import DAYS_AHEAD
from xlcalc.tasks.platelets.fitting import demand
from xlcalc.tasks.platelets.fitting.cohort import paper_cohort
from xlcalc.tasks.platelets.fitting.compact import Compact, compact_data, fit_compact
from xlcalc.tasks.platelets.fitting.features import LAST_COUNT, Features, make_features
from xlcalc.tasks.platelets.fitting.recipes import PAPER_THRESHOLD, Arm
from xlcalc.tasks.platelets.fitting.search import Budget, Searched, search
from xlcalc.tasks.platelets.fitting.stored import Stored
from xlcalc.tasks.platelets.fitting.windows import Span, Windows, make_windows, span_of, units_on_day3
from xlcalc.tasks.platelets.reader.record import Events

TEST_SHARE = 0.2
FEWEST_TRANSFUSED = 50  # patients; that leaves ten to test on
FEWEST_DAYS = 28
_FEWEST_FOR_PAPER = 20
MODEL, COMPACT, RULE, DUMMY = "The model", "Compact model", "Last-count rule", "Dummy"


@dataclass(frozen=True)
class Prepared:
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
class Scored:
    """One model on the test windows."""

    risk: np.ndarray
    flagged: np.ndarray


@dataclass(frozen=True)
class Study:
    prepared: Prepared
    test: np.ndarray
    budget: Budget
    searches: list[Searched]
    chosen: Searched
    developed: Developed
    compact: Compact
    compact_threshold: float
    rule_count: float  # the rule flags this count and lower
    scored: dict[str, Scored]
    paper_choice: str | None  # the paper's recipe that cross-validation prefers
    stored: Stored
    tested_days: pd.DataFrame


def prepare(events: Events) -> Prepared:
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
    columns = tuple(Feature(name, required=name not in ("age", "male")) for name in features.names)
    data = Data(features.x, columns, (units > 0).astype(float), windows.patient.astype(np.intp), classes=2)
    return Prepared(events, span, windows, features, units, data, in_paper, flow)


def run_study(prepared: Prepared, arms: list[Arm], request: Request) -> Study:
    seed, budget = request.seed, Budget.of(request.trials, request.time_budget)
    train, test = holdout(prepared.data, TEST_SHARE, seed)
    training, testing = prepared.data.take(train), prepared.data.take(test)
    paper_names = [column.name for column in prepared.features.columns if column.in_paper]
    paper = training.take(prepared.in_paper[train]).only(paper_names)
    if min(len(np.unique(paper.patients[paper.y == level])) for level in (0, 1)) < _FEWEST_FOR_PAPER:
        arms = [arm for arm in arms if not arm.in_paper]
    searches = search(
        {arm: paper if arm.in_paper else training for arm in arms}, budget, seed, request.resume
    )
    best_first = sorted(searches, key=lambda one: -(one.ranked[0].value or 0))
    chosen = next(one for one in best_first if not one.arm.in_paper)
    developed = develop([chosen.arm.family.fixed(chosen.ranked[0].params)], training, log_loss, seed)
    typed = compact_data(prepared.features, prepared.data)
    compact = fit_compact(typed.take(train), seed)

    def threshold(y: np.ndarray, risk: np.ndarray) -> float:
        wanted = request.sensitivity
        return threshold_for_f(y, risk) if wanted is None else threshold_for_sensitivity(y, risk, wanted)

    ranked = {
        MODEL: (developed.predict(testing.x), threshold(training.y, developed.held_out)),
        COMPACT: (compact.form.predict(typed.x[test]), threshold(compact.y, compact.held_out)),
        RULE: (-testing.column(LAST_COUNT), threshold(training.y, -training.column(LAST_COUNT))),
        # As scikit-learn's stratified dummy: it flags at random, as often as windows are transfused.
        DUMMY: (np.random.default_rng(seed).binomial(1, training.y.mean(), len(test)).astype(float), 1),
        **_paper_risks(searches, paper, testing.only(paper_names), seed),
    }
    unseen = np.empty(len(prepared.data))
    unseen[train], unseen[test] = developed.held_out, ranked[MODEL][0]
    stored, tested_days = _totals(prepared, training, train, unseen, ranked[MODEL][1])
    return Study(
        prepared=prepared,
        test=test,
        budget=budget,
        searches=searches,
        chosen=chosen,
        developed=developed,
        compact=compact,
        compact_threshold=ranked[COMPACT][1],
        rule_count=-ranked[RULE][1],
        scored={name: Scored(risk, risk >= cut) for name, (risk, cut) in ranked.items()},
        paper_choice=next(
            (one.arm.label(one.ranked[0].params) for one in best_first if one.arm.in_paper), None
        ),
        stored=stored,
        tested_days=tested_days,
    )


def _paper_risks(
    searches: list[Searched], training: Data, testing: Data, seed: int
) -> dict[str, tuple[np.ndarray, float]]:
    tried = [
        (one.arm, trial.params) for one in searches if one.arm.in_paper for trial in one.best_by_upsampling
    ]
    return {
        arm.label(settings): (arm.family.fit(training, settings, seed).predict(testing.x), PAPER_THRESHOLD)
        for arm, settings in track(sorted(tried, key=lambda one: one[0].label(one[1])), "The paper's recipe")
    }


def _totals(
    prepared: Prepared, training: Data, train: np.ndarray, unseen: np.ndarray, threshold: float
) -> tuple[Stored, pd.DataFrame]:
    """`unseen` is each window's risk from a model that was fitted without its patient."""
    last = prepared.span.last_whole
    units_each = float(prepared.units[train][training.y == 1].mean())
    first = demand.first_day(prepared.span, last)
    daily = demand.daily_totals(prepared.events, prepared.windows, unseen * units_each, first, last)
    tested_days = demand.tested_days(demand.project(daily))
    stored = Stored(
        codes=prepared.events.codes,
        threshold=threshold,
        units_each=units_each,
        typical=pd.DataFrame(training.x, copy=False).median().fillna(0).to_numpy(float),
        usual=demand.usual_of(daily),
        daily_units=float(daily["units"].dropna().tail(7 * demand.WEEKS).mean()),
        seen_until=last - DAYS_AHEAD,
        backtest=demand.backtest(tested_days),
    )
    return stored, tested_days
