"""A workbook being written. Every xlsx with formulas or charts is made through `new_book`."""

import datetime
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.worksheet import CellFormulaTuple, Worksheet

from xlcalc.core.files import PathLike, replacing
from xlcalc.core.version import __version__
from xlcalc.sheets import seal
from xlcalc.sheets.limits import ExcelLimitError, check_formula
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import BASE, STYLES

# Fixed, so that the same content gives the same bytes.
_CREATED = datetime.datetime(2027, 1, 1)


class _Worksheet(Worksheet):
    def write_filled_down(self, top: int, column: int, cells: list[tuple[str, Any]], look: Any) -> None:
        """Formulas that differ only in their row, each with its value."""
        bottom = top + len(cells) - 1
        self.write_formula(bottom, column, cells[-1][0], look, cells[-1][1])
        # Most of the time goes on searching each formula for functions to rename. One search settles all.
        unchanged = self.table[bottom][column] == CellFormulaTuple(cells[-1][0], look, cells[-1][1])
        for row, (formula, value) in enumerate(cells[:-1], start=top):
            if unchanged and row > top:
                self.table[row][column] = CellFormulaTuple(formula, look, value)
            else:
                self.write_formula(row, column, formula, look, value)

    def _xml_formula_element(self, formula: str, result: Any, attributes: Any = ()) -> None:
        # XlsxWriter stores "" as no value at all, which a preview may show as 0.
        super()._xml_formula_element(
            formula, result, [*attributes, ("t", "str")] if result == "" else attributes
        )


class Book:
    def __init__(self, workbook: Workbook, title: str, identity: Mapping[str, str] | None) -> None:
        self.raw = workbook
        self.title = title
        self.seal = seal.Seal({**identity, "xlcalc": __version__}) if identity else None
        self.fingerprint = ""  # of the seal, once it is written
        self.reserved: list[Any] = []  # from `bulk.reserve`
        self._formats: dict[tuple[Any, ...], Any] = {}

    def sheet(self, name: str, widths: Sequence[float] = (), *, landscape: bool = True) -> Sheet:
        """A new last sheet that prints one A4 page wide. `widths` are in characters."""
        raw = self.raw.add_worksheet(name, worksheet_class=_Worksheet)
        raw.hide_gridlines(2)
        raw.set_paper(9)
        raw.set_margins(0.5, 0.5, 0.6, 0.7)
        raw.fit_to_pages(1, 0)
        raw.set_footer(
            f"&L&8{self.title[:120].replace('&', '&&')} · xlcalc {__version__}&R&8&A · page &P of &N"
        )
        if landscape:
            raw.set_landscape()
        return Sheet(self, raw, widths)

    def format(self, style: str, **changes: Any) -> Any:
        """One of `STYLES`, with any of XlsxWriter's format properties changed."""
        key = (style, *changes.items())
        if key not in self._formats:
            self._formats[key] = self.raw.add_format(BASE | STYLES[style] | changes)
        return self._formats[key]

    def define(self, name: str, formula: str) -> str:
        check_formula(formula, f"the name {name}")
        if any(name.lower() == defined[0].lower() for defined in self.raw.defined_names):
            raise ExcelLimitError(f"Two cells would be named {name}.")
        self.raw.define_name(name, f"={formula}")
        if self.seal:
            self.seal.names[name] = seal.formula_digest(formula, 0)
        return name

    def _write_seal(self, record: seal.Seal) -> None:
        self.seal = None  # the record cannot describe the sheet that holds it
        self.fingerprint = record.fingerprint
        sheet = self.sheet(seal.SHEET, [110, 2])
        sheet.title(
            "Seal", "Leave this sheet as it is. `xlcalc verify` reads it to tell which cells were altered."
        )
        sheet.put(3, 0, f"Fingerprint {record.fingerprint}")
        for row, piece in enumerate(record.pieces(), start=5):
            sheet.put(
                row,
                0,
                piece,
                "quiet",
                num_format='"Record of the formulas and coefficients";;;"Sealed record"',
            )
        sheet.raw.print_area(0, 0, 3, 1)
        sheet.protect()


@contextmanager
def new_book(path: PathLike, title: str, identity: Mapping[str, str] | None = None) -> Iterator[Book]:
    """Write a workbook whole or not at all. With an `identity` it is sealed for `xlcalc verify`."""
    content = BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with replacing(path) as temporary, warnings.catch_warnings():
        # XlsxWriter only warns when it drops something, as for a prompt over 255 characters.
        warnings.filterwarnings("error", module="xlsxwriter")
        book = Book(Workbook(content, options), title, identity)
        book.raw.set_properties({"title": title[:255], "author": "xlcalc", "created": _CREATED})
        try:
            yield book
            if book.seal:
                book._write_seal(book.seal)
            book.raw.close()
        except UserWarning as warning:
            raise ExcelLimitError(f"The workbook would not work in Excel: {warning}") from warning
        if book.reserved:
            from xlcalc.sheets.bulk import splice

            splice(content, book.reserved, temporary)
        else:
            temporary.write_bytes(content.getbuffer())
