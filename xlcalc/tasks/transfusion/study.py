"""The study: select features, fit and validate the hybrid, and set it against the other methods."""

import logging
from dataclasses import replace
from functools import partial

from xlcalc.core.errors import unknown_name
from xlcalc.core.site import load_site
from xlcalc.fitting.folds import later_period
from xlcalc.fitting.task import Fit, Request
from xlcalc.intake.columns.finding import listed
from xlcalc.tasks.transfusion import report
from xlcalc.tasks.transfusion.calculator.ordering import SENSITIVITY
from xlcalc.tasks.transfusion.fitting.cohort import (
    ALWAYS_KEPT,
    FEWEST_TRANSFUSED,
    Account,
    Operations,
    read_cohort,
)
from xlcalc.tasks.transfusion.fitting.comparing import compare
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS, Plan, develop, predict_later
from xlcalc.tasks.transfusion.fitting.hybrid import HYBRID, LOGISTIC
from xlcalc.tasks.transfusion.fitting.schedule import held_out_orders
from xlcalc.tasks.transfusion.fitting.scoring import Trial
from xlcalc.tasks.transfusion.fitting.selection import select

OPTIONS = {"outcome", "patient", "features", "family", "date", "sensitivity"}

_DESIGNS = {design.name: design for design in (HYBRID, LOGISTIC)}

_log = logging.getLogger("xlcalc")


def run(request: Request) -> Fit:
    plan = plan_for(request)
    cohort, account = read_cohort(request)
    _log_columns(cohort, account)
    developed = develop(cohort, plan)
    folded = Trial(
        label=plan.design.label,
        cohort=cohort,
        predictions=developed.held_out,
        rivals=compare(cohort, developed.splits, developed.fold_features, plan.seed),
        scheduled=held_out_orders(cohort, developed.calculator, developed.splits),
    )
    results = report.results(account, developed, folded, _later_trial(cohort, plan), plan)
    return Fit(replace(developed.model, **report.provenance(folded)), results)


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


def _log_columns(cohort: Operations, account: Account) -> None:
    for why, headers in account.by_reason.items():
        _log.info("No feature (%s): %s.", why, listed(headers))
    titles = listed((feature.title for feature in cohort.data.features), 50)
    _log.info("Taken as known before surgery: %s.", titles)


def _later_trial(cohort: Operations, plan: Plan) -> Trial | None:
    """None without dates, or with too few transfused in either period."""
    split = later_period(cohort.data)
    if split is None:
        return None
    earlier, later = (cohort.data.y[rows] > 0 for rows in split)
    if (
        min(earlier.sum(), (~earlier).sum()) < FEWEST_TRANSFUSED
        or min(later.sum(), (~later).sum()) < FEWEST_EVENTS
    ):
        return None
    developed, predictions = predict_later(cohort, split, plan)
    return Trial(
        label=plan.design.label,
        cohort=cohort.take(split[1]),
        predictions=predictions,
        rivals=compare(cohort, [split], [list(developed.relevance)], plan.seed),
        scheduled=held_out_orders(cohort, developed.calculator, [split])[split[1]],
    )
