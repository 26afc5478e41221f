"""A workbook being written. Every xlsx with formulas or charts is made through `new_book`."""

import datetime
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from xlcalc.core.files import PathLike, replacing
from xlcalc.core.version import __version__
from xlcalc.sheets import seal
from xlcalc.sheets.library_internals import FillingWorksheet, Package, Spliced
from xlcalc.sheets.limits import ExcelLimitError, check_formula
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import BASE, STYLES

# Fixed, so that the same content gives the same bytes.
_CREATED = datetime.datetime(2027, 1, 1)


class Book:
    def __init__(self, title: str, identity: Mapping[str, str] | None = None) -> None:
        self.raw = Package()
        self.title = title
        self.seal = seal.Seal({**identity, "xlcalc": __version__}) if identity else None
        self.fingerprint = ""  # of the seal, once it is written
        self.reserved: list[Spliced] = []  # from `bulk.reserve`
        self._formats: dict[tuple[Any, ...], Any] = {}

    def sheet(self, name: str, widths: Sequence[float] = (), *, landscape: bool = True) -> Sheet:
        """A new last sheet that prints one A4 page wide. `widths` are in characters."""
        raw = self.raw.add_worksheet(name, worksheet_class=FillingWorksheet)
        raw.hide_gridlines(2)
        raw.set_paper(9)
        raw.set_margins(0.5, 0.5, 0.6, 0.7)
        raw.fit_to_pages(1, 0)
        # Without the space, digits would run on into the font's size.
        # XlsxWriter takes even "&&G" for a picture.
        title = self.title[:70].replace("&", "&&").replace("&G", "&\u200bG").replace("&[", "&\u200b[")
        raw.set_footer(f"&L&8 {title} · xlcalc {__version__}&R&8&A · page &P of &N")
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
        sheet.put(3, 0, f"Fingerprint {self.fingerprint}")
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
    with replacing(path) as temporary, warnings.catch_warnings():
        # XlsxWriter only warns when it drops something, as for a prompt over 255 characters.
        warnings.filterwarnings("error", module="xlsxwriter")
        book = Book(title, identity)
        book.raw.set_properties({"title": title[:255], "author": "xlcalc", "created": _CREATED})
        try:
            yield book
            if book.seal:
                book._write_seal(book.seal)
            book.raw.save(temporary, book.reserved)
        except UserWarning as warning:
            raise ExcelLimitError(f"The workbook would not work in Excel: {warning}") from warning
