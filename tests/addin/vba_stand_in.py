"""The built add-in's VBA, run by pyOpenVBA's interpreter against the `server` fixture.

The interpreter has no DLL calls and no registry, so those few statements become calls to `Windows`.
"""

import re
import warnings

from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.interpreter._objects import VBAObject, method
from pyopenvba.interpreter._values import EMPTY, MISSING, VBAArray, VBAErrorValue

from tests.addin import com_stand_in

_REPLACED = {
    r"^\s*Private Declare .*$": "",
    r"LoadLibraryA\(": "Outside.Load(",
    r"XLPyDLLActivateAuto\(": "Activated(",
    r"GetSetting\(": "Outside.Setting(",
    r"Application\.MacroOptions": "Outside.MacroOptions",
}
_GLUE = """
Public Outside As Object
Public Sub Connect(given): Set Outside = given: End Sub
Public Function Activated(ByRef result, commandLine, mode) As Long
    If Outside.Start(commandLine) Then
        Set result = Outside
    Else
        result = "Could not create Python process."
        Activated = 1
    End If
End Function
"""


def read_modules(path):
    """By oletools, which shares no code with the library that wrote them."""
    with warnings.catch_warnings(action="ignore"):  # it uses pyparsing's old names
        from oletools.olevba import VBA_Parser

    parser = VBA_Parser(str(path))
    sources = {name.rpartition(".")[0]: code for _, _, name, code in parser.extract_macros()}
    parser.close()
    return sources


class Windows(VBAObject):
    def __init__(self, server):
        self.server = server
        self.settings = {"Python": r"C:\My Python\python.exe", "DLL folder": r"C:\My Python"}
        self.loads = self.starts = True
        self.sections, self.loaded, self.started, self.calls, self.described = set(), [], [], [], {}

    @method
    def Setting(self, application, section, key):
        self.sections.add((application, section))
        return self.settings.get(key, "")

    @method
    def Load(self, path):
        self.loaded.append(path)
        return float(self.loads)

    @method
    def Start(self, command):
        self.started.append(command)
        return self.starts

    @method
    def MacroOptions(self, Macro, Description, Category, ArgumentDescriptions):
        self.described[Macro.partition("!")[2]] = (Description, list(ArgumentDescriptions.elements()))

    @method
    def CallUDF(self, module, name, arguments):
        self.calls.append(_to_python(arguments))
        return _to_vba(self.server.CallUDF(module, name, self.calls[-1]))


def _to_python(value):
    """As pywin32 converts a VARIANT."""
    if isinstance(value, VBAArray):
        if value.dimensions == 1:
            return tuple(map(_to_python, value.elements()))
        rows, columns = (range(low, high + 1) for low, high in value.bounds)
        return tuple(tuple(_to_python(value.get([row, column])) for column in columns) for row in rows)
    if isinstance(value, VBAErrorValue):
        return com_stand_in.ERRORS["#NULL!"] - 2000 + value.number
    return com_stand_in.MISSING if value is MISSING else None if value is EMPTY else value


def _to_vba(value):
    if not isinstance(value, list):
        return value
    if not isinstance(value[0], list):
        return VBAArray([(0, len(value) - 1)], items=value)
    by_column = [cell for column in zip(*value, strict=True) for cell in column]
    return VBAArray([(0, len(value) - 1), (0, len(value[0]) - 1)], items=by_column)


def start_excel(sources, windows):
    excel = ExcelApplication()
    excel.add_workbook()
    for name, source in sources.items():
        if name.startswith("Xlcalc"):
            for pattern, replacement in _REPLACED.items():
                source = re.sub(pattern, replacement, source.replace("\r", ""), flags=re.MULTILINE)
            excel.add_module(source, name=name)
    excel.add_module(_GLUE, name="Glue")
    excel.run("Connect", windows)
    return excel
