"""The Windows that `.ci/windows` sets up. These tests change its registry and its user's profile."""

import os
import subprocess
import sys
from pathlib import Path

from tests.addin.com_stand_in import ERRORS, MISSING

THROWAWAY = sys.platform == "win32" and bool(os.environ.get("XLCALC_THROWAWAY_WINDOWS"))
# Before any fixture changes it.
ENVIRONMENT = dict(os.environ)


def xlcalc(*arguments, folder=None):
    """The command that uv installed, in a process of its own."""
    command = [Path.home() / ".local" / "bin" / "xlcalc.exe", *arguments]
    streams = {"input": "", "capture_output": True, "encoding": "utf-8", "errors": "replace"}
    return subprocess.run(command, cwd=folder, env=ENVIRONMENT, timeout=600, **streams)


class ComServer:
    """The server that the installed add-in would start, called with the VARIANTs that VBA would pass."""

    def __init__(self):
        from xlcalc.addin import installing, registry, server, settings

        installing.install()
        chosen = (Path(registry.setting(key)) for key in (settings.INTERPRETER, settings.DLL_FOLDER))
        self.dispatch = server.start(*chosen)

    def CallUDF(self, module, name, arguments):
        return _as_lists(self.dispatch.CallUDF(module, name, list(map(_as_variant, arguments))))


def _as_variant(value):
    """Wrapped, or pywin32 would make one array of all the arguments."""
    import pythoncom
    from win32com.client import VARIANT

    def cells(item):
        if isinstance(item, tuple | list):
            return list(map(cells, item))
        is_error = type(item) is int and item in (MISSING, *ERRORS.values())
        return VARIANT(pythoncom.VT_ERROR, item) if is_error else item

    block = isinstance(value, tuple | list)
    return VARIANT(pythoncom.VT_ARRAY | pythoncom.VT_VARIANT, cells(value)) if block else cells(value)


def _as_lists(value):
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value
