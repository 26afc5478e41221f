"""The audit workbook's About sheet."""

from dataclasses import replace

from xlcalc.auditing.indicators.settings import AuditSettings
from xlcalc.auditing.sheet.benchmark import FEWEST_GROUPS, MOST_MORE_MISSING
from xlcalc.auditing.sheet.months import MOST_MONTHS
from xlcalc.auditing.sheet.operations import SHOWN
from xlcalc.core.calculator import Bars, Calculator
from xlcalc.sheets.calculator.about import write_about
from xlcalc.sheets.sheet import Sheet
from xlcalc.stats.benchmark import FEWEST_CASES
from xlcalc.stats.funnel import GROUPS_TO_WIDEN

_METHODS = {
    "Hb lost": "Groups are compared on the Hb balance, with red cells given between the samples added, "
    "because the published formula halves true differences. Beside it, that formula is applied to the fall "
    "in Hb that would have occurred without transfusion.",
    "Expected": "Each operation is expected to give the mean of all operations with the same procedure and "
    "sex. That is simpler than the regression of “xlcalc audit”: it allows for nothing else, and it "
    "includes the group's own cases. So a large group's difference reads too small, and a group that alone "
    "does a procedure always looks as expected there.",
    "Flags": "A group is flagged if it is outside the 99.8% limits both around the expected value and "
    "around the middle group. The limits follow the spread and skew of its own procedures, and are never "
    f"narrower than those drawn. From {GROUPS_TO_WIDEN} groups on, they widen if most groups differ by more "
    f"than chance. Nobody is flagged with under {FEWEST_CASES} results, among fewer than {FEWEST_GROUPS} "
    f"groups, or with over {100 * MOST_MORE_MISSING:.0f} percentage points more results missing than "
    "overall. The sheet therefore flags less readily than “xlcalc audit”.",
    "Intervals": "Shares have Wilson's interval, and their difference Newcombe's. A difference of means "
    "has Welch's.",
    "Repeats": "A row is left out if an earlier one has the same case name, date, surgeon, procedure, sex, "
    "height, weight, Hb values and red-cell units. With no case name, the date, height, weight and Hb values "
    "must all be there.",
    "Months": f"The charts show the latest {MOST_MONTHS} months that have results, with no allowance for "
    "case mix.",
    "Codes": "Groups are numbered as they first appear, so sorting the cases renumbers them. The Cases "
    "sheet and the workings still hold the names: show or print the other sheets, and do not pass the file "
    "on.",
}


def write_audit_about(sheet: Sheet, calculator: Calculator, audit: AuditSettings) -> None:
    indicators = {
        one.label: f"{_sentence(audit.worded(one.numerator))} Out of {audit.worded(one.denominator)}. "
        f"{one.source}."
        for one in SHOWN
    }
    site = {
        "Procedures for tranexamic acid": ", ".join(audit.txa_procedures),
        "Thresholds": "Those above are as issued. The Settings sheet has the ones in force, and your "
        "targets.",
    }
    formulas = calculator.chart.outputs if isinstance(calculator.chart, Bars) else ()
    outputs = tuple(dict.fromkeys((*calculator.outputs, *formulas)))
    write_about(sheet, replace(calculator, facts={**_METHODS, **indicators, **site}, outputs=outputs))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
