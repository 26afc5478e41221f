"""From a cohort to a calibrated model, with thresholds chosen on cases that it was not fitted on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.program import compute
from xlcalc.core.site import Site
from xlcalc.core.steps import Status
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.data import FEWEST_PATIENTS, Data, Rows
from xlcalc.fitting.export.privacy import cohort_range, patients_by_code
from xlcalc.fitting.family import Form
from xlcalc.fitting.folds import Split, folds
from xlcalc.fitting.study import run_study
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
RECORDS = (CASES, BLEEDS, "procedure_known")  # the steps that say what is known of a procedure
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
class OrderModel:
    model: Model
    calculator: Calculator  # with the site's settings; `run` must be given its threshold
    threshold: float
    relevance: Mapping[str, float]
    splits: Sequence[Split]
    fold_features: Sequence[Sequence[str]]
    held_out: Predictions  # a fold's model, calibration and threshold all come from the other folds

    def tested_on(self, cohort: Operations, split: Split) -> Predictions:
        """For a model of the split's training cases."""
        steps = {**self.model.predict(cohort.values), **_known_procedures(cohort, [split])}
        return run(self.calculator, cohort, {**steps, "threshold": self.threshold})


def develop(cohort: Operations, plan: Plan) -> OrderModel:
    data, splits = cohort.data, folds(cohort.by_group, FOLDS, plan.seed)

    def fit(rows: Rows) -> tuple[Mapping[str, float], Form]:
        relevance = plan.choose(train := data.take(rows))
        return relevance, fit_hybrid(train.only(relevance), relevance, plan.design, plan.seed)

    at_once = max(1, _CELLS_AT_ONCE // (len(data) * (len(data.features) + 2 * plan.design.waves)))
    study = run_study(data, fit, lambda fitted, _: fitted, splits, most=at_once)
    raw = np.empty((len(data), len(HEADS)))
    for (relevance, form), (_, test) in zip(study.tests, splits, strict=True):
        raw[test] = form.predict(data.take(test).only(relevance).x)
    lines = _calibration(raw, data.y)
    heads, known = _calibrated(raw, lines), _known_procedures(cohort, splits)
    model = _model(cohort, plan, *study.developed, lines, heads[:, 0])
    calculator = plan.site.applied_to(from_model(model))
    # The model's own rules screen some patients whatever their risk, and the threshold need not catch those.
    ruled = run(calculator, cohort, {**dict(zip(HEADS, heads.T, strict=True)), **known, "threshold": 2})

    def threshold(heads: Floats, rows: Rows, sensitivity: float = plan.sensitivity) -> float:
        scores = np.where(ruled[BY_MODEL] > NO_SAMPLE, 1, expit(heads[:, 0]))
        return _threshold(data.y[rows], scores[rows], sensitivity)

    crossed, cuts = np.empty_like(raw), np.empty(len(data))
    for train, test in splits:
        by_others = _calibrated(raw, _calibration(raw[train], data.y[train]))
        crossed[test], cuts[test] = by_others[test], threshold(by_others, train)
    everyone = np.arange(len(data))
    thresholds = [threshold(heads, everyone, sensitivity) for sensitivity in SENSITIVITIES]
    return OrderModel(
        replace(model, extras={**model.extras, "thresholds": thresholds}),
        calculator,
        threshold(heads, everyone),
        study.developed[0],
        splits,
        [list(relevance) for relevance, _ in study.tests],
        run(calculator, cohort, {**dict(zip(HEADS, crossed.T, strict=True)), **known, "threshold": cuts}),
    )


def run(calculator: Calculator, cohort: Operations, steps: Mapping[str, Any]) -> Predictions:
    """The outputs and checks with given values for some steps, and no recalibration. The steps come back too.

    A patient who gets no order is counted as sampled, which is what a blood bank would then do.
    """
    given = {**cohort.values, **cohort.recorded, **steps, "local_shift": 0}
    named: list[Any] = [*calculator.inputs, *calculator.steps.values()]
    known = {operand: given[operand.name] for operand in named if operand.name in given}
    roots: dict[str, Any] = {step.name: step for step in (*calculator.outputs, calculator.steps[BY_MODEL])}
    roots |= {check.name: check.when for check in calculator.checks}
    found = dict(zip(roots, compute(calculator, list(roots.values()), known, len(cohort.data)), strict=True))
    refused = np.any([found[c.name] for c in calculator.checks if c.status is Status.REFUSED], axis=0)
    return {**steps, **found, **{n: np.maximum(found[n], SCREEN * refused) for n in ("order", BY_MODEL)}}


def _procedure_records(cohort: Operations, rows: Rows) -> dict[str, Floats]:
    """By procedure code, from those cases. A patient counts once towards a procedure's cases."""
    codes, size = cohort.procedure_codes[rows], len(cohort.procedures) + 1
    major = (cohort.data.y >= LARGE_UNITS) | (cohort.recorded[LOSS.name] >= MAJOR_LOSS_ML)
    share = np.bincount(codes, major[rows], size) / np.bincount(codes, minlength=size).clip(1)
    cases = patients_by_code(codes, cohort.data.patients[rows], size)
    known = (cases >= FEWEST_PATIENTS) & (np.arange(size) > 0)
    return dict(zip(RECORDS, np.array([cases, np.ceil(1e4 * share) / 100, known], float), strict=True))


def _known_procedures(cohort: Operations, splits: Sequence[Split]) -> dict[str, Floats]:
    """For each test case, what its training cases say of its procedure."""
    found: dict[str, Floats] = defaultdict(lambda: np.full(len(cohort.data), np.nan))
    for train, test in splits:
        for name, values in _procedure_records(cohort, train).items():
            found[name][test] = values[cohort.procedure_codes[test]]
    return found


def _calibration(raw: Floats, units: Floats) -> tuple[Line, Line]:
    transfused = units > 0
    return _line(raw[:, 0], transfused), _line(raw[transfused, 1], units[transfused] >= LARGE_UNITS)


def _line(log_odds: Floats, event: NDArray[np.bool_]) -> Line:
    if min(event.sum(), len(event) - event.sum()) < FEWEST_EVENTS:
        return 0, 1
    platt = calibrate(expit(log_odds), event.astype(float))
    return float(platt.bias[0]), float(platt.weights[0, 0])


def _calibrated(raw: Floats, lines: Sequence[Line]) -> Floats:
    intercepts, slopes = np.transpose(lines)
    return np.column_stack([intercepts + slopes * raw[:, : len(lines)], raw[:, len(lines) :]])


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
    records = _procedure_records(cohort, np.arange(len(cohort.data)))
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
