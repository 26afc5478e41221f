"""Putting the add-in in place for the current user, and taking it away."""

import locale
import sys
from pathlib import Path

from xlcalc.addin import settings
from xlcalc.addin.xlam import build_addin
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import writing


def install() -> Path:
    """Returns where the add-in is. It will start the Python that runs this."""
    if sys.platform != "win32":
        raise XlcalcError(settings.OTHER_ROUTES)
    from xlcalc.addin import registry

    folder = settings.dll_folder()
    chosen = {settings.INTERPRETER: _spelt(sys.executable), settings.DLL_FOLDER: _spelt(str(folder))}
    target = settings.addin_path()
    target.parent.mkdir(parents=True, exist_ok=True)
    # The add-in goes first: if Excel holds it open, the earlier one keeps the settings that suit it.
    with writing("addin", force=True):
        build_addin(target)
    registry.save_settings(chosen)
    return target


def _spelt(path: str) -> str:
    """VBA and xlwings' DLL pass paths in the system's code page. A short name avoids the letters it lacks."""
    import win32api

    short = path if path.isascii() else win32api.GetShortPathName(path)
    try:
        short.encode(locale.getencoding())
    except UnicodeEncodeError as error:
        raise XlcalcError(
            f"Excel cannot use {path}, as this computer's code page lacks one of its letters. Install xlcalc "
            "in a folder with a plain name: with uv, set UV_TOOL_DIR to that folder first."
        ) from error
    return short


def uninstall() -> bool:
    """Returns whether it was installed. The site file stays."""
    if sys.platform != "win32":
        return False
    from xlcalc.addin import registry

    path = settings.addin_path()
    present = path.exists()
    try:
        path.unlink(missing_ok=True)
    except PermissionError as error:
        raise XlcalcError(f"Cannot remove {path}. Close Excel, and try again.") from error
    registry.remove_settings()
    return present
