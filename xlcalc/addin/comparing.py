"""XC_AGREEMENT and XC_BENCHMARK. SciPy is loaded at their first call."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from xlcalc.addin.functions.cases import is_header
from xlcalc.addin.functions.declaration import NOT_AVAILABLE, Argument, Function, Given, Grid, shortened
from xlcalc.addin.functions.ranges import CaseLines, line_up, single
from xlcalc.core.cells import ERROR_VALUES, Cells, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import YES_NO, Input
from xlcalc.core.site import Site

_NUMBER = Input("number", "Number")
_SWITCH = Input("log", "Log", choices=YES_NO)
_ADJUSTERS = ("adjust_1", "adjust_2", "adjust_3")


def _columns(given: Given, needed: Sequence[str], numeric: Sequence[str]) -> tuple[CaseLines, dict[str, str]]:
    """The ranges without any header row, and what to call each."""
    lines = line_up(given)
    for name in (*needed, *lines.cells):
        if name not in lines.ranges or lines.length == 1:
            raise XlcalcError(f"{name} must be a range with one cell for each case.")
    first = {name: cells[0] for name, cells in lines.cells.items()}
    if all(is_header({_NUMBER: first[name]}) for name in numeric):
        return lines.without_first(), {name: str(header or name) for name, header in first.items()}
    return lines, {name: name for name in first}


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return shortened(value)
    return float(value) if math.isfinite(value) else NOT_AVAILABLE


def _table(rows: Sequence[Sequence[Any]]) -> Grid:
    return [[*map(_cell, row), *[""] * (len(rows[0]) - len(row))] for row in rows]


def _agreement(given: Given, _site: Site) -> Grid:
    from xlcalc.stats.agreement import agreement

    lines, _ = _columns({name: given[name] for name in given if name != "log"}, "ab", "ab")
    a, b = (read_cells(lines.cells[name], _NUMBER) for name in "ab")
    found = agreement(a.values, b.values, log=_is_yes(given, "log"))
    scale = np.exp if found.log else np.array
    figures = [
        ("Ratio, A / B" if found.log else "Bias, A − B", *scale([found.bias, *found.bias_ci])),
        ("Lower limit of agreement", *scale([found.lower, *found.lower_ci])),
        ("Upper limit of agreement", *scale([found.upper, *found.upper_ci])),
        ("SD of the log ratios" if found.log else "SD of the differences", found.sd),
        ("Mean absolute log ratio" if found.log else "Mean absolute difference", found.mean_absolute),
        ("Correlation", *astuple(found.correlation)),
        ("Concordance", *astuple(found.concordance)),
        ("Slope of difference on mean", *astuple(found.trend.slope)),
        ("Pairs", found.n),
        ("Rows left out: one value missing or no number", found.left_out - (a.blank & b.blank).sum()),
    ]
    return _table([("Agreement", "Value", "95% CI, from", "to"), *figures])


def _is_yes(given: Given, name: str) -> bool:
    cells = read_cells(single(given, name), _SWITCH)
    if cells.problems:
        raise XlcalcError(f"{name} must be TRUE or FALSE.")
    return bool(cells.values[0] == _SWITCH.codes["yes"])


def _benchmark(given: Given, _site: Site) -> Grid:
    from xlcalc.stats.benchmark import benchmark
    from xlcalc.stats.case_mix import term

    lines, headers = _columns(given, ("outcome", "groups"), ("outcome",))
    outcome, groups = read_cells(lines.cells["outcome"], _NUMBER), _labels(lines.cells["groups"])
    kept = ~np.isnan(outcome.values)
    terms = []
    for name in filter(lines.cells.__contains__, _ADJUSTERS):
        cells = np.array(lines.cells[name], dtype=object)[kept]
        terms.append(term(headers[name], _labels(cells), _numbers_if_all(read_cells(cells, _NUMBER))))
    values = outcome.values[kept]
    events = set(values.tolist()) == {0, 1}
    header = (
        "Group", "Cases", "Rate" if events else "Mean", "95% CI, from", "to",
        "Adjusted difference" if terms else "Difference from the others", "95% CI, from", "to",
        "Lower 99.8% limit", "Upper 99.8% limit", "Flag", "Note",
    )  # fmt: skip
    rows = [
        (g.group, g.n, *astuple(g.mean), *astuple(g.difference), *g.limits, g.flag, g.note)
        for g in benchmark(values, groups[kept], terms, events=events).groups
    ]
    left_out = int((~kept & ~(outcome.blank & (groups == ""))).sum())
    footer = [(f"Rows left out, with no number as outcome: {left_out:,}",)] if left_out else []
    return _table([header, *rows, *footer])


def _labels(cells: Any) -> Any:
    def label(cell: Any) -> str:
        if cell is None or cell in ERROR_VALUES:
            return ""
        return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())

    # Excel's own grouping ignores case, so "smith" is "Smith".
    spelling: dict[str, str] = {}
    return np.array([spelling.setdefault(text.casefold(), text) for text in map(label, cells)], dtype=object)


def _numbers_if_all(cells: Cells) -> Any:
    return cells.values if all(problem.missing for problem in cells.problems.values()) else None


AGREEMENT = Function(
    name="AGREEMENT",
    help="Bland-Altman agreement between two measurements of the same patients: bias, limits of agreement, "
    "correlation and concordance, with 95% confidence intervals.",
    arguments=(
        Argument("a", "The first measurement, one cell for each patient.", True),
        Argument("b", "The second measurement, in the same unit. Differences are a minus b.", True),
        Argument("log", "TRUE to compare ratios, where differences grow with the size of the measurement."),
    ),
    run=_agreement,
)
BENCHMARK = Function(
    name="BENCHMARK",
    help="Compares groups such as surgeons, flagging those outside 99.8% funnel limits. For blood loss use "
    "XC_HB_BALANCE, with the red cells given between the samples. XC_HB_LOSS halves true differences.",
    arguments=(
        Argument("outcome", "One number for each case. 1 and 0 give a rate, such as of transfusion.", True),
        Argument("groups", "Each case's surgeon, hospital or technique.", True),
        *(Argument(name, "A column to adjust for, such as the procedure or the age.") for name in _ADJUSTERS),
    ),
    run=_benchmark,
)
