"""xlwings as it is on Windows, with only pywin32 faked, so that its converters can be timed on any system."""

import ctypes
import datetime
import importlib
import sys
from contextlib import contextmanager
from unittest import mock


def _pywin32():
    names = (
        "pythoncom pywintypes win32api win32con win32event win32gui win32process win32timezone win32com "
        "win32com.client win32com.server win32com.server.dispatcher win32com.server.policy "
        "win32com.server.util"
    )
    modules = {name: mock.MagicMock(name=name) for name in names.split()}
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, module)
    for name in ("CDispatch", "CoClassBaseClass", "DispatchBaseClass"):
        setattr(modules["win32com.client"], name, type(name, (), {}))
    modules["pythoncom"].__file__ = "pythoncom.dll"
    modules["pywintypes"].TimeType = type("TimeType", (datetime.datetime,), {})
    modules["pywintypes"].com_error = type("com_error", (Exception,), {})
    modules["win32com.server.util"].unwrap = _not_wrapped
    return modules


def _not_wrapped(value):
    raise ValueError("not a wrapped Python object")


@contextmanager
def windows_xlwings():
    """Yields the object that the add-in's VBA calls."""
    import xlwings

    fakes = _pywin32()
    sys.modules.update(fakes)
    with mock.patch.multiple(
        ctypes, oledll=mock.MagicMock(), windll=mock.MagicMock(), PyDLL=mock.MagicMock(), create=True
    ):
        windows, udfs, server = (
            importlib.import_module(f"xlwings.{name}") for name in ("_xlwindows", "udfs", "com_server")
        )
    for name in fakes:
        # Other libraries would take them for the real thing.
        del sys.modules[name]
    if "excel" not in [engine.name for engine in xlwings.engines]:
        xlwings.engines.add(xlwings.Engine(impl=windows.engine))
    xlwings.engines.active = xlwings.engines["excel"]
    with mock.patch.multiple(xlwings, func=udfs.xlfunc, arg=udfs.xlarg, ret=udfs.xlret):
        yield server.XLPython()
