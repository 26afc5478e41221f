"""How the hybrid and its rivals did on cases that they were not fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.sections.classification import risk_scores
from xlcalc.stats.discrimination import auroc, balanced_threshold, confusion
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import root_mean_squared_error, share_with_interval, with_interval
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.ordering import BY_MODEL
from xlcalc.tasks.transfusion.calculator.orders import NO_SAMPLE
from xlcalc.tasks.transfusion.fitting.cohort import Operations
from xlcalc.tasks.transfusion.fitting.comparing import Rivals
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS, Predictions
from xlcalc.tasks.transfusion.fitting.schedule import Workload, workload
from xlcalc.tasks.transfusion.fitting.selection import GROUPS, group_of

EVENTS = {"p_any": "any red cells", "p_4plus": f"{LARGE_UNITS} or more units"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    """One validation: by folds, or on a later period."""

    label: str
    cohort: Operations  # the cases tested
    predictions: Predictions
    rivals: Rivals
    scheduled: Floats  # each case's order by the schedule

    @property
    def units(self) -> Floats:
        return self.cohort.data.y

    @cached_property
    def events(self) -> dict[str, Floats]:
        """By output, those that are common enough to score."""
        found = {"p_any": self.units > 0, "p_4plus": self.units >= LARGE_UNITS}
        return {name: y.astype(float) for name, y in found.items() if y.sum() >= FEWEST_EVENTS}

    def methods(self, output: str) -> dict[str, Floats]:
        return {self.label: self.predictions[output], **getattr(self.rivals, output)}

    @cached_property
    def risk(self) -> dict[str, dict[str, Figure]]:
        """The model's own discrimination and calibration, by output."""
        patients = self.cohort.data.patients
        return {name: risk_scores(y, self.predictions[name], patients) for name, y in self.events.items()}

    @cached_property
    def comparison(self) -> dict[str, dict[str, dict[str, Figure | float]]]:
        """By output and method: the paper's figures."""
        return {
            output: {method: self._at_cut_off(y, p) for method, p in self.methods(output).items()}
            for output, y in self.events.items()
        }

    def _at_cut_off(self, y: Floats, p: Floats) -> dict[str, Figure | float]:
        cut_off = balanced_threshold(y, p)
        counts = confusion(y, p >= cut_off)
        return {
            "auroc": with_interval(auroc, y, p, patients=self.cohort.data.patients),
            "cut_off": cut_off,
            "sensitivity": counts.sensitivity,
            "specificity": counts.specificity,
            "f1": counts.f1,
        }

    @cached_property
    def rmse(self) -> dict[str, dict[str, float]]:
        """By method, overall and within each group of the true outcome."""
        group = group_of(self.units)
        rows = {"Overall": group >= 0, **{label: group == place for place, label in enumerate(GROUPS)}}
        found = {method: self._errors(p, rows) for method, p in self.methods("expected_units").items()}
        below = {label: rows[label] for label in GROUPS[:-1]}
        found[f"Its regression below {LARGE_UNITS} units"] = self._errors(
            self.predictions["units_below_4"], below
        )
        return found

    def _errors(self, predicted: Floats, groups: Mapping[str, Any]) -> dict[str, float]:
        return {
            label: root_mean_squared_error(self.units[rows], predicted[rows])
            for label, rows in groups.items()
            if rows.any()
        }

    @cached_property
    def spread_below_4(self) -> tuple[float, float]:
        """The regression's stated standard deviation and its actual error, both as root mean squares."""
        rows = self.units < LARGE_UNITS
        stated = float(np.sqrt(np.square(self.predictions["units_below_4_sd"][rows]).mean()))
        return stated, root_mean_squared_error(self.units[rows], self.predictions["units_below_4"][rows])

    @cached_property
    def screening(self) -> dict[str, Figure]:
        sampled = self.predictions[BY_MODEL] > NO_SAMPLE
        patients, transfused = self.cohort.data.patients, self.units > 0
        return {
            "sensitivity": share_with_interval(sampled[transfused], patients[transfused]),
            "flagged_share": share_with_interval(sampled, patients),
        }

    @cached_property
    def workloads(self) -> dict[str, Workload]:
        orders = {"personalised": BY_MODEL, "with_safety_rules": "order"}
        found = {policy: workload(self.predictions[name], self.units) for policy, name in orders.items()}
        if self.cohort.procedures:
            found["schedule"] = workload(self.scheduled, self.units)
        return found

    @property
    def figures(self) -> dict[str, Any]:
        return {
            "cases": len(self.units),
            **self.risk,
            "comparison": self.comparison,
            "rmse": self.rmse,
            "mean_units": {"given": self.units.mean(), "expected": self.predictions["expected_units"].mean()},
            "sensitivity": self.screening["sensitivity"],
            "screened": self.screening["flagged_share"],
            "orders": self.workloads,
        }
