"""Made-up evenings with answers from outside this code, worked out by the user's own program."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from xlcalc.core.constants import Constant
from xlcalc.core.formula import number_text
from xlcalc.core.operands import Operand
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.self_check import BROKEN, write_tally
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.tasks.stock.policy import POLICY, rules
from xlcalc.tasks.stock.policy.days import CLOSED, HOLIDAY, USED
from xlcalc.tasks.stock.policy.forecast import COMING, NEXT_DISPERSION, OWN
from xlcalc.tasks.stock.policy.ordering import CHOSEN, EXPIRING, HELD_WASTED, ORDER
from xlcalc.tasks.stock.sheet.entries import serial
from xlcalc.tasks.stock.sheet.workings import SINGLE, CaseColumn, DailySheet
from xlcalc.tasks.stock.supply import Supply
from xlcalc.tasks.stock.today import Evening

_DATES = pd.date_range(end="2026-01-08", periods=84)  # to a Thursday
_EVENING = Evening(Supply(POLICY), pd.Series(_DATES.day_of_week < 5, _DATES) * 4.0 + 6)


@dataclass(frozen=True)
class KnownEvening:
    label: str
    answers: Mapping[Step, tuple[str, float, float]]  # each with its label and its tolerance
    fixed: Mapping[Operand, float] = field(default_factory=dict)


def _every_day(mean: float, variance: float) -> dict[Operand, float]:
    return {step: value for day in COMING for step, value in ((day.use.mean, mean), (day.variance, variance))}


CASES = (
    KnownEvening(
        "Twelve weeks of 10 units on weekdays and 6 at weekends, up to a Thursday",
        {
            COMING[0].use.mean: ("Forecast for Friday", 10, 0.3),
            COMING[1].use.mean: ("Forecast for Saturday", 6, 0.3),
            COMING[6].total.mean: ("Forecast for the week", 62, 0.5),
        },
    ),
    KnownEvening(
        "Poisson use of 100 a day, one usable day, and a shortage as bad as 9 wasted: its 90th centile",
        {
            ORDER: ("Units to order", 113, 0),
            CHOSEN.chance_short: ("Chance of running short", 0.0905, 0.001),
            CHOSEN.wasted: ("Expected waste", 13.5, 0.1),
        },
        {
            **_every_day(100, 100),
            NEXT_DISPERSION: 1,
            rules.LEAD_DAYS: 1,
            rules.SHELF_DAYS: 1,
            rules.SHORTAGE_COST: 9,
        },
    ),
    KnownEvening(
        "Exactly 10 a day; 15 units expire tomorrow and 4 later; 2 days to delivery; a minimum stock of 2.5",
        {ORDER: ("Units to order: 10 − 4 + 2.5, rounded up", 9, 0), HELD_WASTED: ("Waste: 15 − 10", 5, 0.01)},
        {**_every_day(10, 0), EXPIRING[0]: 15, EXPIRING[2]: 4, rules.LEAD_DAYS: 2, rules.MINIMUM_STOCK: 2.5},
    ),
)


def write_self_check(sheet: Sheet, order_workings: Sheet, daily_workings: Sheet, first_column: int) -> None:
    sheet.set_widths([52, 14, 14, 14, 10])
    sheet.title("Self-check", "Made-up cases, run through the same formulas with settings of their own.")
    row, verdicts = 5, []
    for place, known in enumerate(CASES):
        case = _write_case(known, order_workings, daily_workings, first_column, place)
        row = sheet.heading(row, known.label)
        for column, header in enumerate(("Result", "Expected", "Within", "Found here", "Verdict")):
            sheet.put(row, column, header, "header", align="right" if column else "left")
        for step, (label, expected, tolerance) in known.answers.items():
            row, found = row + 1, case.daily.value(step)
            verdicts.append("pass" if abs(found - expected) <= tolerance else "FAIL")
            test = f'IF(IFERROR(ABS(D{row + 1}-B{row + 1})<=C{row + 1},FALSE),"pass","FAIL")'
            cells = (
                expected,
                tolerance,
                Formula(case.cell(step), found),
                Formula(test, verdicts[-1]),
            )
            sheet.put(row, 0, label, "cell")
            for column, content in enumerate(cells, start=1):
                sheet.put(row, column, content, "cell", align="right", num_format="0.000")
        row += 2
    write_tally(sheet, sheet.area(5, 4, row), verdicts, f'"{BROKEN}"')


def _write_case(
    known: KnownEvening, order_workings: Sheet, daily_workings: Sheet, column: int, place: int
) -> CaseColumn:
    given: dict[Operand, Any] = _EVENING.given(len(_DATES)) | dict(known.fixed)
    daily = DailySheet(daily_workings, POLICY, given, serial(_EVENING.today))
    if place == 0:  # all share one history
        daily.write(
            str(serial(_EVENING.today)),
            lambda date: {"rows": "1", USED: f"IF(WEEKDAY({date},2)<6,10,6)", HOLIDAY: "0", CLOSED: "0"},
            lambda constant: number_text(constant.number(constant.value)),
        )
    numbers: dict[Operand, float] = {
        one: daily.value(one)
        for one in SINGLE
        if isinstance(one, Constant) or (one in given and one not in OWN)
    }
    case = CaseColumn(order_workings, column + place, daily)
    case.write(f"Self-check {place + 1}", numbers.get)
    return case
