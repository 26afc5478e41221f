"""What `xlcalc.audit` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import pandas as pd

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.report.contents import sections
from xlcalc.auditing.report.front import TITLE
from xlcalc.auditing.summaries import Summary, Tally
from xlcalc.auditing.text.actions import actions
from xlcalc.auditing.text.findings import findings
from xlcalc.auditing.text.methods import methods
from xlcalc.core.calculator import Calculator
from xlcalc.core.plurals import counted
from xlcalc.reports.document import Section, plain
from xlcalc.reports.views import Viewable


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditResult(Viewable, Audit):
    calculator: Calculator
    find_worklists: Callable[[], dict[str, pd.DataFrame]] = field(default=dict)

    @property
    def title(self) -> str:
        return f"{TITLE}: {counted(self.flow.operations, 'operation')}"

    @cached_property
    def findings(self) -> tuple[str, ...]:
        return findings(self)

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """What needs action, the most pressing first."""
        return tuple(action.text for action in actions(self))

    @cached_property
    def methods(self) -> str:
        return methods(self, self.calculator)

    @cached_property
    def sections(self) -> list[Section]:
        return sections(self, self.calculator)

    @cached_property
    def worklists(self) -> dict[str, pd.DataFrame]:
        """The cases to review, by reason. An anonymised audit has none."""
        return self.find_worklists()

    @property
    def groups(self) -> list[dict[str, Any]]:
        """A flat row for each group, ready for a DataFrame. `flag` is for the first outcome, at 99.8%."""
        main = next((one for one in self.measures if one.scale.key == self.main), None)
        empty = {"n": None, "mean": None, "median": None, "difference": None, "flag": "none"}
        if main is None:
            names = next((one.groups for one in self.measures), {})
            rows = [{"group": name, **empty, "n": 0, "note": "No case has a blood loss."} for name in names]
        else:
            rows = [_group_row(main, place) for place in range(len(main.compared))]
        return rows + [
            {"group": name, **empty, "note": "Under 5 cases: withheld."} for name in self.too_small
        ]

    @property
    def indicators(self) -> dict[str, dict[str, Any]]:
        """By key, those that could be computed. The numerator over the denominator is the value."""
        return {key: _indicator(summary, self.target(summary)) for key, summary in self.summaries.items()}

    def as_json(self) -> dict[str, Any]:
        """Only `Audit`'s own fields and what is made of them, never the worklists."""
        figures = {part.name: getattr(self, part.name) for part in fields(Audit) if part.name != "summaries"}
        words = {"actions": self.actions, "findings": self.findings, "methods": self.methods}
        return plain({"groups": self.groups, "indicators": self.indicators, **words, **figures})


def _group_row(main: Summary, place: int) -> dict[str, Any]:
    group = main.compared[place]
    tally, times = main.groups[group.group], 100 if main.scale.kind == "per 100" else 1
    row = {
        "group": group.group,
        "n": None if tally.denominator is None else group.n,
        "mean": tally.figure.value,
        "median": group.median.value,
        "difference": times * group.difference.value,
        "flag": group.flag,
        "note": group.note,
    }
    if main.all_units:
        upper = main.all_units.compared[place]
        row |= {"mean_all_units": upper.mean.value, "difference_all_units": upper.difference.value}
    return row


def _indicator(summary: Summary, target: float | None) -> dict[str, Any]:
    def counts(tally: Tally) -> dict[str, Any]:
        times = 100 if summary.scale.kind == "per 100" else 1
        numerator = None if tally.numerator is None else times * tally.numerator
        return {
            "numerator": numerator,
            "denominator": tally.denominator,
            "missing": tally.missing,
            **plain(tally.figure),
        }

    return {
        "label": summary.scale.label,
        **counts(summary.overall),
        "target": target,
        "previous": summary.previous and counts(summary.previous),
        "course": summary.course,
        "groups": {
            group.group: {**counts(summary.groups[group.group]), "flag": group.flag, "note": group.note}
            for group in summary.compared
        },
        "run": {point.label: counts(point.tally) for point in summary.run},
    }
