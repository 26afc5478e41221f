"""The study: select features, fit and validate the hybrid, and set it against the other methods."""

import logging
from dataclasses import replace
from functools import partial

from xlcalc.core.errors import unknown_name
from xlcalc.core.site import load_site
from xlcalc.fitting.folds import Split, later_period
from xlcalc.fitting.study import run_study
from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.typical import typical_patient
from xlcalc.intake.columns.finding import listed
from xlcalc.tasks.transfusion import report
from xlcalc.tasks.transfusion.calculator.ordering import SENSITIVITY
from xlcalc.tasks.transfusion.fitting.cohort import ALWAYS_KEPT, FEWEST_TRANSFUSED, Operations, read_cohort
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS, OrderModel, Plan, develop
from xlcalc.tasks.transfusion.fitting.hybrid import HYBRID, LOGISTIC
from xlcalc.tasks.transfusion.fitting.scoring import OrderTrial
from xlcalc.tasks.transfusion.fitting.selection import select

OPTIONS = {"outcome", "patient", "features", "family", "date", "sensitivity"}

_DESIGNS = {design.name: design for design in (HYBRID, LOGISTIC)}

_log = logging.getLogger("xlcalc")


def run(request: Request) -> Fit:
    plan = plan_for(request)
    cohort, account = read_cohort(request)
    for why, headers in account.by_reason.items():
        _log.info("No feature (%s): %s.", why, listed(headers))
    _log.info("Taken as known before surgery: %s.", listed((w.label for w in cohort.inputs.values()), 50))
    found = develop(cohort, plan)
    trial = OrderTrial(plan, cohort, found, found.splits, found.fold_features, found.held_out)
    entered = {wanted: cohort.values[wanted.name] for wanted in found.model.inputs}
    return Fit(
        replace(found.model, **report.provenance(trial)),
        report.summary(account, trial),
        typical_patient(entered, cohort.data.patients),
        lambda summary: report.completed(summary, account, trial, _later_trial(cohort, plan)),
    )


def plan_for(request: Request) -> Plan:
    family = (request.family or HYBRID.name).strip().lower()
    if family not in _DESIGNS:
        raise unknown_name("transfusion family", request.family, _DESIGNS)
    site = load_site(request.reading.get("site"))
    sensitivity = request.sensitivity
    if sensitivity is None:
        sensitivity = site.section("transfusion").get(SENSITIVITY.name, SENSITIVITY.value)
    choose = partial(select, seed=request.seed, always=ALWAYS_KEPT, keep_all=bool(request.features))
    return Plan(_DESIGNS[family], choose, request.seed, float(SENSITIVITY.checked(sensitivity)), site)


def _later_trial(cohort: Operations, plan: Plan) -> OrderTrial | None:
    def test(found: OrderModel, split: Split) -> OrderTrial:
        return OrderTrial(
            plan, cohort, found, [split], [list(found.relevance)], found.tested_on(cohort, split)
        )

    transfused = replace(cohort.data, y=(cohort.data.y > 0).astype(float), classes=2)
    split = later_period(transfused, fewest=FEWEST_TRANSFUSED, fewest_later=FEWEST_EVENTS)
    return (
        split
        and run_study(
            cohort.data, lambda rows: develop(cohort.take(rows), plan), test, later=split, refit=False
        ).later
    )
