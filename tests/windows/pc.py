"""The Windows that `.ci/windows` sets up. These tests change its registry and its user's profile."""

import os
import subprocess
import sys
from pathlib import Path

from tests.addin.com_stand_in import MISSING

THROWAWAY = sys.platform == "win32" and bool(os.environ.get("XLCALC_THROWAWAY_WINDOWS"))
# Before any fixture changes it, and with the encoding of pipes left to Windows.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}


def xlcalc(*arguments, folder=None):
    """The command that uv installed, in a process of its own."""
    command = [Path.home() / ".local" / "bin" / "xlcalc.exe", *arguments]
    streams = {"input": "", "capture_output": True, "encoding": "utf-8", "errors": "replace"}
    return subprocess.run(command, cwd=folder, env=ENVIRONMENT, timeout=600, **streams)


def files_in(folder):
    """Wine has no alternate data streams, and lists each as a file."""
    return {name for name in os.listdir(folder) if ":" not in name}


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
    """pywin32 can send no error but "left out". The others go as the numbers that they arrive as anyway."""
    import pythoncom
    from win32com.client import VARIANT

    if isinstance(value, tuple | list):
        # Wrapped, or pywin32 would make one array of all the arguments.
        return VARIANT(pythoncom.VT_ARRAY | pythoncom.VT_VARIANT, value)
    return VARIANT(pythoncom.VT_ERROR, value) if value == MISSING else value


def _as_lists(value):
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value
