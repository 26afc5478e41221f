"""The details of a sheet in ods and in the older xls."""

import io
import logging
import re
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from xlcalc.intake.files import limits
from xlcalc.intake.files.details import Details, says_more

ODS_CONTENT = "content.xml"

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_WORTH_A_LOOK = re.compile(rb'-spanned="|table:formula=|<text:p>(0\d|[\d.,]+(?: |<text:s/>)?[A-Za-z])')


def ods_details(package: zipfile.ZipFile, sheet: str) -> Details:
    content = package.read(ODS_CONTENT)
    details = Details(counts_from_1904=b'date-value="1904-01-01"' in content)
    if not _WORTH_A_LOOK.search(content):
        return details
    name, row = None, 0
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            name, row = element.get(f"{_TABLE}name"), 0
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            rows = range(row, row + _count(element, "rows-repeated"))
            if name == sheet:
                _read_ods_row(element, rows, details)
            row = rows.stop
            element.clear()
    return details


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _read_ods_row(element: ElementTree.Element, rows: range, details: Details) -> None:
    column = 0
    for cell in element:
        columns = range(column, column + _count(cell, "columns-repeated"))
        column = columns.stop
        down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
        if down or across:
            details.merged.append(((rows[0], columns[0]), (rows[0] + down, columns[0] + across)))
        if cell.get(_VALUE_TYPE) == "float":
            # An ods cell stores the text that it shows, from which its format follows.
            shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
            padded = re.fullmatch(r"0\d+", shown)
            number_format = "0" * len(shown) if padded else f'0"{shown.lstrip("0123456789.,- ")}"'
            if says_more(number_format):
                details.formats |= {(row, place): number_format for row in rows for place in columns}
        elif (formula := cell.get(f"{_TABLE}formula")) and not cell.get(_VALUE_TYPE) and not len(cell):
            details.uncalculated[rows[0], columns[0]] = formula.partition("=")[2]


def xls_details(path: Path, sheet: Any) -> Details:
    """`sheet` is calamine's, which knows its merged cells but no formats."""
    import xlrd

    details = Details(merged=sheet.merged_cell_ranges)
    try:
        with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
            details.counts_from_1904 = bool(book.datemode)
            codes = (book.format_map[style.format_key].format_str or "" for style in book.xf_list)
            formats = {number: code for number, code in enumerate(codes) if says_more(code)}
            if formats:
                for row, cells in enumerate(book.sheet_by_name(sheet.name).get_rows()):
                    styles = ((place, cell.xf_index) for place, cell in enumerate(cells))
                    details.formats |= {(row, place): formats[key] for place, key in styles if key in formats}
    except Exception as error:  # xlrd fails in many ways on irregular files that Excel and calamine read
        if "encrypted" in str(error):
            raise limits.protected(path) from error
        logging.getLogger("xlcalc").warning(
            "The cell formats of %s cannot be read. If they show units, save it as xlsx.", path
        )
    return details


def is_encrypted_xls(path: Path) -> bool:
    """Calamine calls some of these no workbook at all."""
    import xlrd

    try:
        xlrd.open_workbook(path, io.StringIO(), on_demand=True).release_resources()
    except Exception as error:
        return "encrypted" in str(error)
    return False
