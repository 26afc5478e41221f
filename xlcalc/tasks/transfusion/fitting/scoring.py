"""How the hybrid and its rivals did on cases that they were not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.metrics import root_mean_squared_error

from xlcalc.core.cells import Floats
from xlcalc.fitting.folds import Split, tested_rows
from xlcalc.fitting.sections.classification import flag_scores, risk_scores
from xlcalc.stats.discrimination import auroc_with_interval, balanced_threshold, confusion
from xlcalc.stats.intervals import Figure
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.ordering import BY_MODEL
from xlcalc.tasks.transfusion.calculator.orders import NO_SAMPLE
from xlcalc.tasks.transfusion.fitting.cohort import Operations
from xlcalc.tasks.transfusion.fitting.comparing import rivals
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS, OrderModel, Plan, Predictions
from xlcalc.tasks.transfusion.fitting.schedule import Workload, held_out_orders, workload
from xlcalc.tasks.transfusion.fitting.selection import GROUPS, group_of

EVENTS = {"p_any": "any red cells", "p_4plus": f"{LARGE_UNITS} or more units"}
ORDERED_BY = {"personalised": BY_MODEL, "with_safety_rules": "order"}


@dataclass(frozen=True, eq=False)
class OrderTrial:
    """One validation: by folds, or on a later period. Nothing is worked out until it is asked for."""

    plan: Plan
    whole: Operations
    developed: OrderModel
    splits: Sequence[Split]
    features: Sequence[Sequence[str]]  # selected within each split
    for_whole: Predictions

    @cached_property
    def cohort(self) -> Operations:
        """The cases tested."""
        rows = tested_rows(self.splits)
        return self.whole if len(rows) == len(self.whole.data) else self.whole.take(rows)

    def predicted(self, name: str) -> Floats:
        return self.for_whole[name][tested_rows(self.splits)]

    @cached_property
    def events(self) -> dict[str, Floats]:
        """By output, those that are common enough to score."""
        found = {"p_any": self.cohort.data.y > 0, "p_4plus": self.cohort.data.y >= LARGE_UNITS}
        return {name: y.astype(float) for name, y in found.items() if y.sum() >= FEWEST_EVENTS}

    @cached_property
    def methods(self) -> dict[str, dict[str, Floats]]:
        """By output and method, ours first."""
        others, label = rivals(self.whole, self.splits, self.features, self.plan.seed), self.plan.design.label
        outputs = (*self.events, "expected_units")
        return {name: {label: self.predicted(name), **others.get(name, {})} for name in outputs}

    @cached_property
    def risk(self) -> dict[str, dict[str, Figure]]:
        """The model's own discrimination and calibration, by output."""
        patients = self.cohort.data.patients
        return {
            name: risk_scores(y, self.predicted(name), patients, resample=False)
            for name, y in self.events.items()
        }

    @cached_property
    def comparison(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By output and method: the paper's figures."""

        def at_cut_off(y: Floats, p: Floats) -> dict[str, Any]:
            counts = confusion(y, p >= (cut_off := balanced_threshold(y, p)))
            scores = {name: getattr(counts, name) for name in ("sensitivity", "specificity", "f1")}
            return {
                "auroc": auroc_with_interval(y, p, self.cohort.data.patients),
                "cut_off": cut_off,
                **scores,
            }

        return {
            output: {method: at_cut_off(y, p) for method, p in self.methods[output].items()}
            for output, y in self.events.items()
        }

    @cached_property
    def rmse(self) -> dict[str, dict[str, float]]:
        """By method, overall and within each group of the true outcome."""
        units, group = self.cohort.data.y, group_of(self.cohort.data.y)
        rows = {"Overall": group >= 0, **{label: group == place for place, label in enumerate(GROUPS)}}

        def errors(p: Floats, *labels: str) -> dict[str, float]:
            return {n: root_mean_squared_error(units[rows[n]], p[rows[n]]) for n in labels if rows[n].any()}

        found = {method: errors(p, *rows) for method, p in self.methods["expected_units"].items()}
        own = errors(self.predicted("units_below_4"), *GROUPS[:-1])
        return {**found, f"Its regression below {LARGE_UNITS} units": own}

    def screening(self, order: str = BY_MODEL) -> tuple[Figure, Figure]:
        """The share sampled, of all and of the transfused. By default before the safety rules."""
        data = self.cohort.data
        scores = flag_scores(data.y > 0, self.predicted(order) > NO_SAMPLE, data.patients)
        return scores["Flagged"], scores["Sensitivity"]

    @cached_property
    def workloads(self) -> dict[str, Workload]:
        orders = {policy: self.for_whole[order] for policy, order in ORDERED_BY.items()}
        if self.whole.procedures:
            orders["schedule"] = held_out_orders(self.whole, self.developed.calculator, self.splits)
        return {
            name: workload(of[tested_rows(self.splits)], self.cohort.data.y) for name, of in orders.items()
        }

    @property
    def figures(self) -> dict[str, Any]:
        units = self.cohort.data.y
        return {
            "cases": len(units),
            **self.risk,
            "comparison": self.comparison,
            "rmse": self.rmse,
            "mean_units": {"given": units.mean(), "expected": self.predicted("expected_units").mean()},
            **dict(zip(("screened", "sensitivity"), self.screening(), strict=True)),
            "orders": self.workloads,
        }
