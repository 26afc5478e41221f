"""The few cells in which the user chooses a period, a rate, codes or two groups."""

import numpy as np

from xlcalc.auditing.sheet import sources
from xlcalc.auditing.sheet.ledger import WHOLE, Ledger, Level
from xlcalc.auditing.sheet.operations import RATES
from xlcalc.core.operands import MISSING
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.keys import time_formula
from xlcalc.sheets.sheet import Area, Formula

FROM, TO, RATE, NAMES, FIRST, SECOND = (
    f"chosen_{name}" for name in ("from", "to", "rate", "names", "first_group", "second_group")
)
RATE_LIST = Level("The rates to choose from")
_RATE_LABELS = Step("rate_labels", MISSING, "Rate")
_USUAL_RATE = next(place for place, rate in enumerate(RATES, start=1) if rate.key == "transfused")
_SHOW_NAMES, _SHOW_CODES = "names", "codes"
AS_ISSUED = {
    sources.FIRST_DAY: 0,
    sources.LAST_DAY: 0,
    sources.CHOSEN_RATE: _USUAL_RATE,
    sources.SHOWS_NAMES: 1,
    sources.FIRST_GROUP: 1,
    sources.SECOND_GROUP: 2,
}


def give_choices(ledger: Ledger) -> None:
    ledger.give(_RATE_LABELS, RATE_LIST, None, np.array([rate.label for rate in RATES]))

    def day(cell: str) -> str:
        return f'IFERROR(IF({cell}="",0,INT({time_formula(cell)})),"")'

    def group(cell: str) -> str:
        return f'IFERROR(IF(AND(ISNUMBER({cell}),{cell}>=1,{cell}=INT({cell})),{cell},""),"")'

    formulas = {
        sources.FIRST_DAY: day(FROM),
        sources.LAST_DAY: day(TO),
        sources.CHOSEN_RATE: f'IFERROR(MATCH({RATE},{ledger.column(_RATE_LABELS)},0),"")',
        # Anything else gives codes, so that a slip reveals nobody.
        sources.SHOWS_NAMES: f'IFERROR(IF({NAMES}="{_SHOW_NAMES}",1,0),0)',
        sources.FIRST_GROUP: group(FIRST),
        sources.SECOND_GROUP: group(SECOND),
    }
    for step, formula in formulas.items():
        ledger.give(step, WHOLE, formula, AS_ISSUED[step])


def rate_label() -> Formula:
    return Formula(f'{RATE}&""', RATES[_USUAL_RATE - 1].label)


def write_choice(name: str, cell: Area, ledger: Ledger) -> None:
    value: str | int | None = None
    look: dict[str, object] = {"align": "left"}
    rule: dict[str, object] = {"validate": "list"}
    if name in (FROM, TO):
        look["num_format"] = "d mmm yyyy"
        rule = {
            "validate": "decimal",
            "criteria": ">",
            "value": 1,
            "error_message": "Enter a date, or nothing.",
        }
    elif name == RATE:
        value, rule["source"] = RATES[_USUAL_RATE - 1].label, f"={ledger.column(_RATE_LABELS)}"
    elif name == NAMES:
        value, rule["source"] = _SHOW_NAMES, [_SHOW_NAMES, _SHOW_CODES]
    else:
        value, rule["source"] = 1 + (name == SECOND), list(range(1, sources.NO_ROOM))
    cell.sheet.put(cell.top, cell.left, value, "entry", **look)
    cell.sheet.raw.data_validation(cell.top, cell.left, cell.top, cell.left, rule)
    cell.sheet.book.define(name, str(cell))
