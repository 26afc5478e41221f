"""The Self-check sheet: known answers, worked out by the user's own spreadsheet program."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from xlcalc.core.calculator import Calculator, KnownAnswer
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.formula import number_text
from xlcalc.core.inputs import Input
from xlcalc.core.steps import Output
from xlcalc.sheets.calculator.entry import Entries
from xlcalc.sheets.calculator.results import FAILED_CHECKS
from xlcalc.sheets.calculator.settings import EDITED
from xlcalc.sheets.calculator.stored import Stored
from xlcalc.sheets.calculator.workings import STATUS, Source, Workings
from xlcalc.sheets.sheet import Area, Formula, Sheet
from xlcalc.sheets.styles import GREEN, RED

BROKEN = "Answers differ: do not use this copy."
_LABEL, _EXPECTED, _FOUND, _VERDICT, _INPUT, _ENTRY, _UNIT = 0, 1, 2, 3, 5, 6, 7
_RESULT_HEADERS = ("Result", "Expected", "Found here", "Verdict")
_NO_ENTRY = "$E$1"  # an empty cell


def write_self_check(
    sheet: Sheet,
    workings: Workings,
    first_working_row: int,
    further: Mapping[str, Sequence[tuple[str, float, Formula]]] | None = None,
) -> None:
    """`further` holds other known answers by heading: a label, its value, and the formula to test."""
    calculator = workings.calculator
    origin = (
        "xlcalc's Python code with this hospital's settings"
        if calculator.settings
        else "outside this workbook"
    )
    sheet.set_widths([34, 18, 18, 9, 3, 30, 16, 9])
    sheet.title(
        "Self-check",
        f"Made-up cases, run through the same formulas. The expected answers come from {origin}.",
    )
    row, verdicts = 5, []
    for place, answer in enumerate(calculator.known_answers, start=first_working_row):
        answer = _for_site(answer, calculator) if calculator.settings else answer
        row = _write_headers(sheet, row, answer.label, (*_RESULT_HEADERS, "", "Entry", "Value", "Unit"))
        stored = _write_case(sheet, row + 1, answer, workings, place)
        for at, (name, expected) in enumerate(answer.outputs.items(), start=row + 1):
            verdicts.append(
                _write_verdict(sheet, at, expected, answer.tolerance, *_found(name, workings, place, stored))
            )
        row += max(len(answer.inputs), len(answer.outputs)) + 2
    for heading, answers in (further or {}).items():
        row = _write_headers(sheet, row, heading, _RESULT_HEADERS)
        for at, (label, expected, found) in enumerate(answers, start=row + 1):
            verdicts.append(_write_verdict(sheet, at, expected, 1e-6, label, found, 4))
        row += len(answers) + 2
    edited = "Settings were edited, so some known answers no longer apply."
    write_tally(sheet, sheet.area(5, _VERDICT, row), verdicts, f'IF({EDITED}>0,"{edited}","{BROKEN}")')


def write_tally(sheet: Sheet, cells: Area, verdicts: list[str], if_failed: str) -> None:
    """Above the `cells` that hold the `verdicts`. `if_failed` is a formula for what to say then."""
    failed, passed = verdicts.count("FAIL"), f"All {len(verdicts)} answers match."
    sheet.colour_words(cells, {"pass": GREEN, "FAIL": RED})
    sheet.put(3, _LABEL, "Answers that differ", "cell")
    sheet.put(
        3, _EXPECTED, Formula(f'{len(verdicts)}-COUNTIF({cells},"pass")', failed), "cell", align="center"
    )
    sheet.book.define(FAILED_CHECKS, str(sheet.area(3, _EXPECTED)))
    summary = f'IF({FAILED_CHECKS}=0,"{passed}",{if_failed})'
    sheet.put(2, _LABEL, Formula(summary, BROKEN if failed else passed), bold=True, font_size=14)
    sheet.set_height(2, 26)
    sheet.raw.set_portrait()


def _write_headers(sheet: Sheet, row: int, heading: str, headers: Sequence[str]) -> int:
    row = sheet.heading(row, heading)
    for column, header in enumerate(headers):
        if header:
            sheet.put(row, column, header, "header", align="left" if column in (_LABEL, _INPUT) else "center")
    return row


def _for_site(answer: KnownAnswer, calculator: Calculator) -> KnownAnswer:
    evaluation = evaluate_values(calculator, answer.inputs, steps=set(answer.outputs) - {"status"})
    found = {**evaluation.values, **evaluation.columns()}
    return replace(answer, outputs={name: found[name][0] for name in answer.outputs})


def _write_case(sheet: Sheet, row: int, answer: KnownAnswer, workings: Workings, place: int) -> Stored:
    inputs = {workings.calculator.input(name): value for name, value in answer.inputs.items()}
    cells = {}
    for at, (wanted, value) in enumerate(inputs.items(), start=row):
        sheet.put(at, _INPUT, wanted.label, "cell", shrink=True)
        sheet.put(at, _ENTRY, value, "cell", align="center", shrink=True)
        sheet.put(at, _UNIT, wanted.unit and wanted.unit.symbol, "cell", align="center")
        cells[wanted] = str(sheet.area(at, _ENTRY))

    def entry(wanted: Input) -> str:
        return cells.get(wanted, sheet.prefix + _NO_ENTRY)

    units = {wanted.name: wanted.unit for wanted in workings.calculator.inputs if wanted.unit}
    values = {wanted.name: [value] for wanted, value in inputs.items()}
    stored = Stored(workings.calculator, Entries(values, units), 1)
    workings.write_rows(place, Source([answer.label], str(len(inputs)), entry, converts=False), stored)
    return stored


def _found(name: str, workings: Workings, place: int, stored: Stored) -> tuple[str, Formula, int]:
    """A result's label, its formula, and the decimals worth showing."""
    if name == "status":
        return "Status", Formula(workings.cell(STATUS, place), stored.status[0]), 0
    step = workings.calculator.steps[name]
    decimals = step.decimals + 2 * step.percent if isinstance(step, Output) else 1
    label = f"{step.label}, {step.unit}" if step.unit else step.label
    return label, Formula(workings.shown(step, place), stored.shown(step)[0]), decimals + 1


def _write_verdict(
    sheet: Sheet, row: int, expected: Any, tolerance: float, label: str, found: Formula, decimals: int
) -> str:
    wanted, got = f"B{row + 1}", f"C{row + 1}"
    if isinstance(expected, int | float) and expected == expected:
        test = f"ROUND(ABS({got}-{wanted}),9)<={number_text(tolerance)}"
        same = found.value is not None and round(abs(found.value - expected), 9) <= tolerance
    else:
        expected = expected if isinstance(expected, str) else ""
        test, same = f'{got}&""={wanted}&""', (found.value if found.value is not None else "") == expected
    look = {"align": "center", "num_format": f"0.{'0' * decimals}", "shrink": True}
    verdict = "pass" if same else "FAIL"
    sheet.put(row, _LABEL, label, "cell", shrink=True)
    sheet.put(row, _EXPECTED, expected, "cell", **look)
    sheet.put(row, _FOUND, found, "cell", **look)
    sheet.put(
        row, _VERDICT, Formula(f'IF(IFERROR({test},FALSE),"pass","FAIL")', verdict), "cell", align="center"
    )
    return verdict
