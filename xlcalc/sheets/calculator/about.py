"""The About sheet: intended use, equations, limits and version."""

from collections.abc import Iterable

from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Input
from xlcalc.core.steps import Output, Status
from xlcalc.core.version import __version__
from xlcalc.sheets.sheet import Sheet

INTENDED_USE = "For audit, benchmarking, planning and research. This is not a validated medical device."
_TESTED = (
    "No macros, links or add-ins: it needs Excel 2016 or later, or LibreOffice. Its formulas were tested in "
    "LibreOffice and IronCalc, not in Excel itself; the Self-check sheet tests them in your program."
)
_STATUSES = (
    ("ok", "Computed."),
    ("check", "Computed. The notes say why the method may not hold for this patient."),
    ("refused", "No numbers. The notes name the entry and what is wrong with it."),
)


def write_sections(sheet: Sheet, sections: dict[str, Iterable[tuple[str, str]]], row: int = 3) -> None:
    """Headed lists of a label and its text, on a sheet of two columns. Empty ones are left out."""
    for heading, lines in sections.items():
        if lines := [(label, text) for label, text in lines if text]:
            row = sheet.heading(row, heading)
            for label, text in lines:
                sheet.put(row, 0, label, "wrapped", bold=True)
                sheet.put(row, 1, text, "wrapped")
                row += 1
            row += 1


def describe_input(wanted: Input) -> str:
    return (
        f"{wanted.range_text[0].upper()}{wanted.range_text[1:]}; {wanted.blank.value}. {wanted.help}".strip()
    )


def describe_output(output: Output) -> str:
    return " ".join(f"{text.rstrip('.')}." for text in (output.equation, output.source) if text)


def write_about(sheet: Sheet, calculator: Calculator) -> None:
    sheet.set_widths([28, 92])
    sheet.raw.set_portrait()
    sheet.title(
        f"About: {calculator.title}", f"xlcalc {__version__} · {calculator.name} · {calculator.model}"
    )
    this_workbook = [
        ("Purpose", calculator.purpose),
        ("Intended use", INTENDED_USE),
        ("Caution", calculator.caution),
        ("Settings of", calculator.site_name),
        ("Programs", _TESTED),
        ("Editing", "Type in the shaded cells. The others are locked, with no password. "
         "The command “xlcalc verify” lists any formula or coefficient that was altered."),
        *(("Source", source) for source in calculator.sources),
    ]  # fmt: skip
    equations = [(output.label, describe_output(output)) for output in calculator.outputs]
    write_sections(
        sheet,
        {
            "This workbook": this_workbook,
            "The model": calculator.facts.items(),
            "Limits": ((f"{number}", limit) for number, limit in enumerate(calculator.limits, start=1)),
            "Equations": [*equations, ("Symbols", calculator.symbols)],
            "Entries, and the values that are possible": (
                (wanted.label, describe_input(wanted)) for wanted in calculator.inputs
            ),
            "Status": _STATUSES,
            "Notes that a case may get": (
                (check.status.word if check.status is not Status.OK else "for information", check.note)
                for check in calculator.checks
            ),
        },
    )
