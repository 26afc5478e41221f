"""The report's sheets: a summary, one for each section, and the numbers behind the charts."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from xlcalc.core.files import PathLike
from xlcalc.fitting.results import Results
from xlcalc.reports.model.plots import ChartData
from xlcalc.reports.model.section import write_section
from xlcalc.sheets.book import Book, new_book
from xlcalc.sheets.sheet import Sheet

Entries: TypeAlias = Sequence[tuple[str | int, str]]

SIMULATED = "SIMULATED DATA: these figures are no evidence about patients."


def write_report(results: Results, path: PathLike, identity: Mapping[str, str] | None = None) -> None:
    """`identity` says which model file the report belongs to."""
    caution = SIMULATED if results.simulated else ""
    title = f"{results.title} (simulated data)" if results.simulated else results.title
    with new_book(path, title) as book:
        _write_summary(book, results, caution, identity or {})
        sheets = [book.sheet(section.name, landscape=False) for section in results.sections]
        chart_data = ChartData(book, caution)
        for sheet, section in zip(sheets, results.sections, strict=True):
            write_section(sheet, section, caution, chart_data)


def _write_summary(book: Book, results: Results, caution: str, identity: Mapping[str, str]) -> None:
    sheet = book.sheet("Summary", [26, 96], landscape=False)
    sheet.title(results.title, "Model report")
    sheet.put(2, 0, caution, "warning", indent=1)
    blocks: dict[str, Entries] = {
        "Findings": list(enumerate(results.findings, start=1)),
        "Rows used and left out": [(count, step) for step, count in results.flow],
        "Data and method": [*results.about.items(), *identity.items()],
        "Limits": list(enumerate(results.limits, start=1)),
        "Sheets": [(section.name, section.subtitle) for section in results.sections],
    }
    row = 3
    for heading, entries in blocks.items():
        if entries:
            row = _write_entries(sheet, sheet.heading(row, heading), entries) + 1


def _write_entries(sheet: Sheet, top: int, entries: Entries) -> int:
    for row, (key, text) in enumerate(entries, start=top):
        look = {} if isinstance(key, str) else {"num_format": "#,##0", "align": "right", "indent": 2}
        sheet.put(row, 0, key, "wrapped", bold=True, **look)
        sheet.put(row, 1, text, "wrapped")
    return top + len(entries)
