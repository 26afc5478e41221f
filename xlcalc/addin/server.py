"""Starting Python's COM server through xlwings' DLL, as the add-in's VBA does. On Windows only."""

import ctypes
import sys
from pathlib import Path
from typing import Any

from xlcalc.addin import settings
from xlcalc.core.errors import XlcalcError

assert sys.platform == "win32"

_FROM_COMMAND = 1  # the DLL's other mode reads the command from a file


class _Variant(ctypes.Structure):
    """COM's VARIANT, here holding the server or the text of a failure."""

    _fields_ = (("kind", ctypes.c_uint64), ("pointer", ctypes.c_void_p), ("rest", ctypes.c_void_p))


def start(python: Path, dll_folder: Path) -> Any:
    """The object whose `CallUDF` the VBA calls. Its Python ends when this process does."""
    import pythoncom
    from win32com.client import dynamic

    library = ctypes.WinDLL(str(dll_folder / settings.dll_name(8 * ctypes.sizeof(ctypes.c_void_p))))
    result, command = _Variant(), f'"{python}" {settings.SERVE}'.encode("mbcs")
    if library.XLPyDLLActivateAuto(ctypes.byref(result), command, _FROM_COMMAND):
        raise XlcalcError(ctypes.wstring_at(result.pointer).partition("\n")[0].strip())
    return dynamic.Dispatch(pythoncom.ObjectFromAddress(result.pointer, pythoncom.IID_IDispatch))
