"""Does in LibreOffice what a user does to a sheet. Run by `tests.manipulating`, in a Python with UNO."""

import json
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet import TableFilterField
from com.sun.star.table import TableSortField
from com.sun.star.util import URL


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


class Hands:
    """Each method is one action. Cells are as in "A7:F9", or "7:9" for whole rows, or "C:C" for a column."""

    def __init__(self, book, sheet):
        self.book = book
        self.go_to(sheet)

    def _cells(self, cells):
        first, _, last = cells.partition(":")
        return self.sheet.getCellRangeByName(f"A{first}:AMJ{last}" if first.isdigit() else cells)

    def _field(self, cells, column):
        return (
            self._cells(f"{column}1").RangeAddress.StartColumn - self._cells(cells).RangeAddress.StartColumn
        )

    def go_to(self, sheet):
        self.sheet = self.book.Sheets.getByName(sheet)
        self.sheet.unprotect("")

    def sort(self, cells, column, ascending=True):
        key = TableSortField(Field=self._field(cells, column), IsAscending=ascending)
        fields = uno.Any("[]com.sun.star.table.TableSortField", (key,))
        self._cells(cells).sort(
            properties(SortFields=fields, ContainsHeader=False, BindFormatsToContent=True)
        )

    def press_sort(self, cell):
        """The toolbar's button, with the cursor in one cell: LibreOffice then chooses the range."""
        view = self.book.CurrentController
        view.select(self._cells(cell))
        button = URL(Complete=".uno:SortDescending", Protocol=".uno:", Path="SortDescending")
        view.queryDispatch(button, "", 0).dispatch(button, ())

    def filter(self, cells, column, text):
        """The first row holds the headers."""
        equal = uno.Enum("com.sun.star.sheet.FilterOperator", "EQUAL")
        rule = self._cells(cells).createFilterDescriptor(True)
        rule.ContainsHeader = True
        rule.setFilterFields(
            (TableFilterField(Field=self._field(cells, column), Operator=equal, StringValue=text),)
        )
        self._cells(cells).filter(rule)

    def insert(self, cells, how):
        """`how` is ROWS, COLUMNS or DOWN."""
        self.sheet.insertCells(
            self._cells(cells).RangeAddress, uno.Enum("com.sun.star.sheet.CellInsertMode", how)
        )

    def delete(self, cells, how):
        """`how` is ROWS, COLUMNS or UP."""
        self.sheet.removeRange(
            self._cells(cells).RangeAddress, uno.Enum("com.sun.star.sheet.CellDeleteMode", how)
        )

    def copy(self, cells, to):
        self.sheet.copyRange(self._cells(to).CellAddress, self._cells(cells).RangeAddress)

    def cut(self, cells, to):
        self.sheet.moveRange(self._cells(to).CellAddress, self._cells(cells).RangeAddress)

    def type(self, cell, text):
        self._cells(cell).Formula = str(text)

    def save(self, path):
        self.book.storeToURL(Path(path).as_uri(), properties(FilterName="Calc MS Excel 2007 XML"))


def shown(sheet):
    cursor = sheet.createCursor()
    cursor.gotoStartOfUsedArea(False)
    cursor.gotoEndOfUsedArea(True)
    end = cursor.RangeAddress
    cells = sheet.getCellRangeByPosition(0, 0, end.EndColumn, end.EndRow)
    return [["#error" if cell is None else cell for cell in row] for row in cells.DataArray]


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(600):
        try:
            office = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
            return office.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", office)
        except NoConnectException:
            time.sleep(0.2)
    raise TimeoutError("LibreOffice did not start")


def carry_out(desktop, path, sheet, actions, read):
    book = desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, properties(Hidden=True))
    hands = Hands(book, sheet)
    for action, *arguments in actions:
        getattr(hands, action)(*arguments)
    sheets = {name: shown(book.Sheets.getByName(name)) for name in read}
    book.close(True)
    return sheets


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        pipe = uuid.uuid4().hex
        options = [f"-env:UserInstallation={Path(profile).as_uri()}", f"--accept=pipe,name={pipe};urp;"]
        with subprocess.Popen(["soffice", "--headless", *options], stdout=subprocess.DEVNULL):
            desktop = connect(pipe)
            try:
                json.dump([carry_out(desktop, **job) for job in json.load(sys.stdin)], sys.stdout)
            finally:
                desktop.terminate()
