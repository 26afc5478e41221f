"""A workbook that tries each function in the user's own Excel."""

from collections.abc import Iterable

from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.addin import trials
from xlcalc.addin.functions.declaration import PREFIX, REFUSED
from xlcalc.addin.functions.listing import settings_in_use
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.formula import number_text
from xlcalc.core.site import NO_SITE, Site
from xlcalc.core.version import __version__
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import INTENDED_USE, write_sections
from xlcalc.sheets.sheet import Area, Formula, Sheet
from xlcalc.sheets.styles import GREEN, RED

# Stored in place of each result: a preview must not show a pass that this computer did not earn.
NOT_RUN = "not run"

_TITLE = "Self-check of the xlcalc functions"
_HEADERS = ("Function", "Case", "Expected", "Found here", "Verdict", "Expected value from")
_EXPECTED, _FOUND, _VERDICT = 2, 3, 4
_VALUE_ERROR_TYPE = 3
_REMEDIES = {
    "Run them again": "Press Ctrl+Alt+F9. The first call starts Python, which takes some seconds.",
    "#NAME? on the Checks sheet": "Excel has not loaded the functions. Run “xlcalc addin doctor”. "
    f"If they work in a new workbook, press Ctrl+H on that sheet and replace {PREFIX} with {PREFIX}.",
    "#VALUE! everywhere": f"Python did not start, or the site file has a fault. ={PREFIX}HELP() says which.",
    "Other numbers": "Your site file may set constants that this copy does not expect. For a copy that does, "
    "run “xlcalc addin self-check -o check.xlsx”. If that fails too, do not use the functions.",
    "In xlwings Lite": "Paste your main.py into this workbook first. Only “The calculators” can pass.",
}


def write_self_check(path: PathLike, site: Site | None = None) -> None:
    check_output(path, suffixes=(".xlsx",))
    site = site or NO_SITE
    with new_book(path, _TITLE) as book:
        summary = book.sheet("Result", [28, 84], landscape=False)
        sheet = book.sheet("Checks", [25, 66, 30, 30, 10, 20])
        cases = book.sheet("Cases", [14] * 5, landscape=False)
        trials.write_cases(cases)
        sheet.title(
            "Checks", "Made-up cases, each with the answer expected and the one that this Excel gives."
        )
        everywhere = [*trials.range_trials(cases), *trials.calculator_trials(site)]
        addin_only = _write_trials(sheet, 3, "In the add-in only", trials.addin_trials(cases))
        common = _write_trials(sheet, addin_only.bottom + 2, "In the add-in and in xlwings Lite", everywhere)
        _write_summary(summary, common, addin_only, site)


def _write_trials(sheet: Sheet, row: int, heading: str, listed: Iterable[trials.SelfCheck]) -> Area:
    """Returns where the verdicts are."""
    top = sheet.heading(row, heading)
    for column, header in enumerate(_HEADERS):
        sheet.put(top, column, header, "header")
    for row, trial in enumerate(listed, start=top + 1):
        verdict = Formula(f'IF(IFERROR({_test(trial, row)},FALSE),"pass","FAIL")', NOT_RUN)
        found = Formula(trial.formula, NOT_RUN)
        cells = (PREFIX + trial.function, trial.case, trial.expected, found, verdict, trial.origin)
        for column, cell in enumerate(cells):
            sheet.put(row, column, cell, "cell", align="left", shrink=True)
    verdicts = sheet.area(top + 1, _VERDICT, row)
    sheet.colour_words(verdicts, {"pass": GREEN, "FAIL": RED})
    return verdicts


def _test(trial: trials.SelfCheck, row: int) -> str:
    expected, found = (xl_rowcol_to_cell(row, column) for column in (_EXPECTED, _FOUND))
    if trial.expected == REFUSED:
        return f"ERROR.TYPE({found})={_VALUE_ERROR_TYPE}"
    if isinstance(trial.expected, str):
        return f'AND(ISTEXT({found}),{found}={expected}&"")'
    return f"AND(ISNUMBER({found}),ROUND(ABS({found}-{expected}),9)<={number_text(trial.tolerance)})"


def _write_summary(sheet: Sheet, common: Area, addin_only: Area, site: Site) -> None:
    sheet.title(_TITLE, f"xlcalc {__version__} · for the add-in and for xlwings Lite")
    lines = (("The calculators", common), ("What only the add-in has", addin_only))
    for row, (label, verdicts) in enumerate(lines, start=3):
        total, passed = verdicts.bottom - verdicts.top + 1, f'COUNTIF({verdicts},"pass")'
        failed = f'"FAIL: "&({total}-{passed})&" of {total} checks."'
        text = f'IF({passed}={total},"All {total} checks pass.",{failed})'
        sheet.put(row, 0, label, "panel", bold=True)
        sheet.put(
            row, 1, Formula(text, "Not run yet: choose Enable Editing."), "panel", bold=True, font_size=14
        )
        sheet.set_height(row, 30)
    sheet.colour_words(sheet.area(3, 1, 4), {"All": GREEN, "FAIL": RED})
    about = [settings_in_use(site), ("Intended use", INTENDED_USE)]
    write_sections(sheet, {"If checks fail": _REMEDIES.items(), "About": about}, 6)
