"""From a cohort to a calibrated model, with thresholds chosen on cases that it was not fitted on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit
from threadpoolctl import threadpool_limits

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.core.site import Site
from xlcalc.core.steps import Status
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.data import FEWEST_PATIENTS, Data, Rows
from xlcalc.fitting.export import cohort_range
from xlcalc.fitting.export.privacy import patients_by_code
from xlcalc.fitting.family import Form
from xlcalc.fitting.folds import Split, folds
from xlcalc.fitting.tuning import held_out
from xlcalc.fitting.workers import run_all
from xlcalc.models import Model, Part, Range, coefficient, features_of, formula, ref
from xlcalc.stats.calibration import logit
from xlcalc.stats.discrimination import threshold_for_sensitivity
from xlcalc.tasks.transfusion.calculator import from_model
from xlcalc.tasks.transfusion.calculator.blanks import RISES
from xlcalc.tasks.transfusion.calculator.estimates import HEADS, LARGE_UNITS, RATE_LIMITS_PCT
from xlcalc.tasks.transfusion.calculator.floors import BLEEDS, CASES, MAJOR_LOSS_ML
from xlcalc.tasks.transfusion.calculator.ordering import BY_MODEL, SENSITIVITIES
from xlcalc.tasks.transfusion.calculator.orders import NO_SAMPLE, SCREEN
from xlcalc.tasks.transfusion.calculator.recognising import HEADER
from xlcalc.tasks.transfusion.fitting.cohort import ALWAYS_KEPT, LOSS, Operations
from xlcalc.tasks.transfusion.fitting.hybrid import ANY, LARGE, Design, fit_hybrid
from xlcalc.tasks.transfusion.fitting.rises import rises

FOLDS = 5
FEWEST_EVENTS = 10  # for a stage to be recalibrated, or scored
_CELLS_AT_ONCE = 64_000_000  # in the folds being fitted, which take some 25 bytes a cell
_RANGE_CHECKS = 20  # with one for each of 200 features, every second patient would be flagged

Line = tuple[float, float]  # an intercept and a slope, on the log odds
Predictions = Mapping[str, Floats]  # each output of the calculator; an order is its place in ORDERS


@dataclass(frozen=True)
class Plan:
    design: Design
    choose: Callable[[Data], Mapping[str, float]]  # the features to use, with their relevance
    seed: int
    sensitivity: float
    site: Site


@dataclass(frozen=True, eq=False)
class Developed:
    model: Model
    calculator: Calculator  # with the site's settings
    relevance: Mapping[str, float]
    splits: Sequence[Split]
    fold_features: Sequence[Sequence[str]]
    ruled: NDArray[np.bool_]  # sampled by the order rules, whatever the threshold
    held_out: Predictions  # a fold's model, calibration and threshold all come from the other folds


def develop(cohort: Operations, plan: Plan) -> Developed:
    data = cohort.data
    splits = folds(cohort.by_group, FOLDS, plan.seed)
    trainings = [*(train for train, _ in splits), np.arange(len(data))]
    jobs = [partial(_fit, data, train, plan) for train in trainings]
    at_once = max(1, _CELLS_AT_ONCE // (len(data) * (len(data.features) + 2 * plan.design.waves)))
    # NumPy and SciPy each bring threads of their own, which would fight over the processors.
    with threadpool_limits(1, "blas"):
        fits = run_all(jobs, plan.design.label, at_once)
    relevance, form = fits.pop()
    raw = held_out([fold_form for _, fold_form in fits], data, splits)
    known = known_procedures(cohort, splits)

    lines = _calibration(raw, data.y)
    steps = _steps(raw, lines, known)
    model = _model(cohort, plan, relevance, form, lines, steps["log_odds_any"])
    calculator = plan.site.applied_to(from_model(model))
    # The order rules screen some patients whatever their risk, and the threshold need not catch those again.
    ruled = run(calculator, cohort, {**steps, "threshold": 2})[BY_MODEL] > NO_SAMPLE

    crossed = {name: np.empty(len(data)) for name in (*steps, "threshold")}
    for train, test in splits:
        found = _steps(raw, _calibration(raw[train], data.y[train]), known)
        scores = np.where(ruled, 1, expit(found["log_odds_any"]))
        crossed["threshold"][test] = _threshold(data.y[train], scores[train], plan.sensitivity)
        for name, values in found.items():
            crossed[name][test] = values[test]

    scores = np.where(ruled, 1, expit(steps["log_odds_any"]))
    thresholds = [_threshold(data.y, scores, sensitivity) for sensitivity in SENSITIVITIES]
    model = replace(model, extras={**model.extras, "thresholds": thresholds})
    calculator = plan.site.applied_to(from_model(model))
    chosen = [list(fold_relevance) for fold_relevance, _ in fits]
    return Developed(model, calculator, relevance, splits, chosen, ruled, run(calculator, cohort, crossed))


def predict_later(cohort: Operations, split: Split, plan: Plan) -> tuple[Developed, Predictions]:
    """The whole procedure on the training rows alone, and its results for the test rows."""
    train, test = split
    developed, later = develop(cohort.take(train), plan), cohort.take(test)
    heads = developed.model.predict(later.values)
    known = {name: values[test] for name, values in known_procedures(cohort, [split]).items()}
    return developed, run(developed.calculator, later, {**heads, **known, "sensitivity": plan.sensitivity})


def run(calculator: Calculator, cohort: Operations, steps: Mapping[str, Any]) -> Predictions:
    """The calculator's outputs with given values for some steps, and no recalibration.

    A patient who gets no order is counted as sampled, which is what a blood bank would then do.
    """
    given = {**cohort.values, **cohort.recorded, **steps, "local_shift": 0}
    named: tuple[Any, ...] = (
        *calculator.inputs,
        *calculator.steps.values(),
        calculator.constants["sensitivity"],
    )
    known: dict[Any, Any] = {operand: given[operand.name] for operand in named if operand.name in given}
    roots: dict[str, Operand] = {
        step.name: step for step in (*calculator.outputs, calculator.steps[BY_MODEL])
    }
    roots |= {check.name: check.when for check in calculator.checks}
    found = dict(zip(roots, compute(calculator, list(roots.values()), known, len(cohort.data)), strict=True))
    refused = np.any([found[c.name] for c in calculator.checks if c.status is Status.REFUSED], axis=0)
    return found | {name: np.maximum(found[name], SCREEN * refused) for name in ("order", BY_MODEL)}


def procedure_records(cohort: Operations, rows: Rows) -> dict[str, Floats]:
    """By procedure code, from those cases. A patient counts once towards a procedure's cases."""
    codes, size = cohort.procedure_codes[rows], len(cohort.procedures) + 1
    major = (cohort.data.y >= LARGE_UNITS) | (cohort.recorded[LOSS.name] >= MAJOR_LOSS_ML)
    share = np.bincount(codes, major[rows], size) / np.bincount(codes, minlength=size).clip(1)
    cases = patients_by_code(codes, cohort.data.patients[rows], size)
    known = (cases >= FEWEST_PATIENTS) & (np.arange(size) > 0)
    return {CASES: cases.astype(float), BLEEDS: np.ceil(1e4 * share) / 100, "procedure_known": known * 1.0}


def known_procedures(cohort: Operations, splits: Sequence[Split]) -> dict[str, Floats]:
    """For each test case, what its training cases say of its procedure."""
    found: dict[str, Floats] = defaultdict(lambda: np.full(len(cohort.data), np.nan))
    for train, test in splits:
        for name, values in procedure_records(cohort, train).items():
            found[name][test] = values[cohort.procedure_codes[test]]
    return found


def _fit(data: Data, rows: Rows, plan: Plan) -> tuple[Mapping[str, float], Form]:
    train = data.take(rows)
    relevance = plan.choose(train)
    return relevance, fit_hybrid(train, relevance, plan.design, plan.seed)


def _calibration(raw: Floats, units: Floats) -> tuple[Line, Line]:
    transfused = units > 0
    return _line(raw[:, 0], transfused), _line(raw[transfused, 1], units[transfused] >= LARGE_UNITS)


def _line(log_odds: Floats, event: NDArray[np.bool_]) -> Line:
    if min(event.sum(), len(event) - event.sum()) < FEWEST_EVENTS:
        return 0, 1
    platt = calibrate(expit(log_odds), event.astype(float))
    return float(platt.bias[0]), float(platt.weights[0, 0])


def _steps(raw: Floats, lines: Sequence[Line], known: Predictions) -> dict[str, Floats]:
    calibrated = [
        intercept + slope * column for (intercept, slope), column in zip(lines, raw.T, strict=False)
    ]
    return {**dict(zip(HEADS, [*calibrated, *raw.T[len(lines) :]], strict=True)), **known}


def _threshold(units: Floats, scores: Floats, sensitivity: float) -> float:
    """0, which screens everyone, where too few were transfused to promise that sensitivity."""
    if round((np.count_nonzero(units) + 1) * (1 - sensitivity), 9) < 1:
        return 0.0
    # Rounded down, so that it is no patient's own figure and loses no sensitivity.
    return float(np.floor(threshold_for_sensitivity(units > 0, scores, sensitivity) * 1e4) / 1e4)


def _model(
    cohort: Operations,
    plan: Plan,
    relevance: Mapping[str, float],
    form: Form,
    lines: Sequence[Line],
    log_odds: Floats,
) -> Model:
    """Without its thresholds, which need its order rules."""
    parts = [*form.parts, *map(_calibrating_part, HEADS, (ANY, LARGE), lines)]
    used = {*features_of(parts), *ALWAYS_KEPT}
    inputs = [wanted for wanted in cohort.inputs.values() if wanted.name in used]
    records = procedure_records(cohort, np.arange(len(cohort.data)))
    rise = rises(form.parts, plan.design.fullest, cohort.data)
    lowest, highest = logit(np.array(RATE_LIMITS_PCT) / 100)
    rates = expit(np.linspace(lowest, highest, 46))
    shifts = [brentq(lambda s, r=rate: expit(log_odds + s).mean() - r, -60, 60) for rate in rates]
    return Model(
        task="transfusion",
        family=plan.design.label,
        parts=parts,
        heads=tuple(HEADS),
        inputs=inputs,
        ranges=_ranges(cohort, [name for name in relevance if name in used]),
        simulated=cohort.simulated,
        extras={
            "sensitivity": plan.sensitivity,
            "thresholds": np.zeros(len(SENSITIVITIES)),
            "rate_pct": round(float(np.clip(100 * (cohort.data.y > 0).mean(), *RATE_LIMITS_PCT)), 2),
            "rates_pct": (100 * rates).round(4),
            "rate_shifts": np.round(shifts, 4),
            "caution": "",
            RISES: [np.ceil(1e3 * lines[0][1] * rise[wanted.name]) / 1e3 for wanted in inputs],
            **{name: records[name][1:] for name in (CASES, BLEEDS) if cohort.procedures},
            **{HEADER.format(name): header for name, header in cohort.headers.items() if name in used},
        },
    )


def _calibrating_part(head: str, raw: str, line: Line) -> Part:
    intercept = coefficient(f"{raw}: calibration intercept", line[0])
    return formula(head, intercept + coefficient(f"{raw}: calibration slope", line[1]) * ref(raw))


def _ranges(cohort: Operations, names: Sequence[str]) -> list[Range]:
    numbers = [wanted for name in names if not (wanted := cohort.inputs[name]).choices][:_RANGE_CHECKS]
    data = cohort.data
    found = (
        cohort_range(w.name, data.column(w.name), data.patients, w.label, w.unit.symbol if w.unit else "")
        for w in numbers
    )
    return [span for span in found if span]
