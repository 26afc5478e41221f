"""Putting the add-in in place for the current user, and taking it away."""

import sys
from contextlib import suppress
from pathlib import Path

from xlcalc.addin import settings
from xlcalc.addin.xlam import build_addin
from xlcalc.core.errors import XlcalcError


def install() -> Path:
    """Returns where the add-in is. It will start the Python that runs this."""
    if not settings.on_windows():
        raise XlcalcError(settings.OTHER_ROUTES)
    chosen = {settings.INTERPRETER: sys.executable, settings.DLL_FOLDER: str(settings.dll_folder())}
    settings.check_spelling(chosen)
    target = settings.addin_path()
    target.parent.mkdir(parents=True, exist_ok=True)
    # The add-in goes first: if Excel holds it open, the earlier one keeps the settings that suit it.
    build_addin(target)
    settings.write_settings(chosen)
    return target


def uninstall() -> list[Path]:
    """Returns what was removed. The site file stays."""
    present = [path for path in (settings.addin_path(), settings.settings_path()) if path.exists()]
    for path in present:
        try:
            path.unlink()
        except PermissionError as error:
            raise XlcalcError(f"Cannot remove {path}. Close Excel, and try again.") from error
    with suppress(OSError):
        settings.settings_path().parent.rmdir()
    return present
