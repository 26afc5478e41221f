"""The report's sheets: a summary, one for each section, and the numbers behind the charts."""

from collections.abc import Mapping

from xlcalc.core.files import PathLike
from xlcalc.fitting.results import Results
from xlcalc.reports.layout.page import write_pages
from xlcalc.reports.layout.summary import SIMULATED, Entries, write_summary
from xlcalc.sheets.book import Book, new_book


def write_report(results: Results, path: PathLike, identity: Mapping[str, str] | None = None) -> None:
    """`identity` says which model file the report belongs to."""
    caution = SIMULATED if results.simulated else ""
    title = f"{results.title} (simulated data)" if results.simulated else results.title
    with new_book(path, title) as book:
        _write_summary(book, results, caution, identity or {})
        write_pages(book, results.sections, caution)


def _write_summary(book: Book, results: Results, caution: str, identity: Mapping[str, str]) -> None:
    blocks: dict[str, Entries] = {
        "Findings": list(enumerate(results.findings, start=1)),
        "Rows used and left out": [(count, step) for step, count in results.flow],
        "Data and method": [*results.about.items(), *identity.items()],
        "Limits": list(enumerate(results.limits, start=1)),
        "Sheets": [(section.name, section.subtitle) for section in results.sections],
    }
    write_summary(book.sheet("Summary", landscape=False), results.title, "Model report", caution, blocks)
