"""The Summary sheet: live counts and distributions of the cohort."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xlcalc.core.formula import quoted
from xlcalc.core.steps import Output, Status
from xlcalc.sheets.calculator.cohort import STATUS, Cohort
from xlcalc.sheets.calculator.results import look_of, write_banner
from xlcalc.sheets.calculator.workings import SHOWN
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.sheets.styles import GREY

_STATISTICS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "Mean": ("AVERAGE({})", np.mean),
    "Lowest": ("MIN({})", np.min),
    "Lower quartile": ("QUARTILE({},1)", lambda values: np.quantile(values, 0.25)),
    "Median": ("MEDIAN({})", np.median),
    "Upper quartile": ("QUARTILE({},3)", lambda values: np.quantile(values, 0.75)),
    "Highest": ("MAX({})", np.max),
}
_MEANINGS = {
    Status.OK: "ok",
    Status.CHECK: "check: computed, but read the notes",
    Status.REFUSED: "refused: no numbers",
}


def write_summary(sheet: Sheet, cohort: Cohort) -> None:
    calculator = cohort.calculator
    sheet.set_widths([46, 10, 13, *[11] * len(_STATISTICS)])
    sheet.title(
        "Summary of the cohort",
        "Follows the Cohort sheet as you type. Refused cases are left out of the results.",
    )
    write_banner(sheet, calculator)
    statuses = {_MEANINGS[status]: status.word for status in Status}
    row = _write_counts(sheet, 3, "Cases", cohort, STATUS, statuses)
    row = _write_shares(sheet, row, cohort)
    row = _write_totals(sheet, row, cohort)
    row = sheet.heading(row + 1, "Results")
    for column, header in enumerate(("", "Cases", "Unit", *_STATISTICS)):
        sheet.put(row, column, header, "header", align="center" if column == 2 else "right")
    for output in calculator.outputs:
        if not output.choices:
            row += 1
            _write_distribution(sheet, row, output, cohort)
    row += 1
    sheet.put(row, 0, calculator.unconfirmed, "quiet", font_size=9)
    for output in calculator.outputs:
        if output.choices:
            row = _write_counts(
                sheet, row + 1, output.label, cohort, output.name, {word: word for word in output.choices}
            )
    sheet.raw.fit_to_pages(1, 1)


def _write_share(sheet: Sheet, row: int, label: str, count: Formula, total: Formula) -> None:
    share = Formula(
        f'IF({total.text}>0,B{row + 1}/{total.text},"")', count.value / total.value if total.value else None
    )
    sheet.put(row, 0, label, "cell", shrink=True)
    sheet.put(row, 1, count, "cell", num_format="#,##0")
    sheet.put(row, 2, share, "cell", num_format="0%", align="center")


def _write_counts(
    sheet: Sheet, row: int, heading: str, cohort: Cohort, name: str, words: dict[str, str]
) -> int:
    row, values = sheet.heading(row, heading), cohort.values[name]
    total = Formula(f"SUM(B{row + 1}:B{row + len(words)})", sum(value is not None for value in values))
    for place, (label, word) in enumerate(words.items(), start=row):
        # COUNTIF would read a word such as "<0.25" as a comparison.
        _write_share(
            sheet,
            place,
            label,
            Formula(f"SUMPRODUCT(--({cohort.results(name)}={quoted(word)}))", values.count(word)),
            total,
        )
    return row + len(words)


def _write_shares(sheet: Sheet, row: int, cohort: Cohort) -> int:
    for step in cohort.calculator.shares:
        values = cohort.stored.shown(step)
        cells, shown = (cohort.workings.cells(item) for item in (step, SHOWN))
        count = Formula(f"SUMPRODUCT(({cells}=1)*{shown})", values.count(1))
        total = Formula(f'SUMPRODUCT(({cells}<>"")*{shown})', len(values) - values.count(None))
        _write_share(sheet, row, step.label, count, total)
        row += 1
    return row


def _write_totals(sheet: Sheet, row: int, cohort: Cohort) -> int:
    row = sheet.heading(row + 1, "Totals") if cohort.calculator.totals else row
    for step in cohort.calculator.totals:
        cells, shown = (cohort.workings.cells(item) for item in (step, SHOWN))
        total = Formula(f"SUMPRODUCT({cells},--{shown})", sum(filter(None, cohort.stored.shown(step))))
        sheet.put(row, 0, step.label, "cell", shrink=True)
        sheet.put(row, 1, total, "cell", num_format="#,##0", bold=True)
        row += 1
    return row


def _write_distribution(sheet: Sheet, row: int, output: Output, cohort: Cohort) -> None:
    values = [value for value in cohort.values[output.name] if value is not None]
    cells, bold = cohort.results(output.name), output in cohort.calculator.headline
    sheet.put(row, 0, output.label, "cell", bold=bold)
    sheet.put(row, 1, Formula(f"COUNT({cells})", len(values)), "cell", num_format="#,##0", bold=bold)
    sheet.put(row, 2, output.unit, "cell", align="center", font_color=GREY)
    for column, (template, compute) in enumerate(_STATISTICS.values(), start=3):
        formula = Formula(
            f'IF($B{row + 1}>0,{template.format(cells)},"")', compute(values) if values else None
        )
        sheet.put(row, column, formula, "cell", bold=bold, **look_of(output))
