"""Where the installed add-in and its settings are, on Windows."""

import csv
import locale
import os
import sys
from importlib import metadata
from pathlib import Path, PureWindowsPath

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import replacing

FILE = PureWindowsPath(".xlcalc", "xlcalc.conf")  # in the user's profile
INTERPRETER, DLL_FOLDER = "INTERPRETER_WIN", "DLL FOLDER"
UDF_MODULE = "xlcalc.addin.udfs"
# No PYTHON* variable and no current folder on the import path. -I would also drop `pip install --user`.
PYTHON_OPTIONS = ("-E", "-P")
INSTALL_EXTRA = 'In xlcalc\'s folder, run: pip install ".[excel]"'
OTHER_ROUTES = (
    "The add-in runs only in Excel for Windows. On a Mac or the web, use xlwings Lite "
    "(`xlcalc addin lite -o main.py`), or the named LAMBDAs, which need nothing installed "
    "(`xlcalc addin lambdas -o functions.xlsx`)."
)


def on_windows() -> bool:
    return sys.platform == "win32"


def settings_path() -> Path:
    return Path(os.environ.get("USERPROFILE") or Path.home(), *FILE.parts)


def addin_path() -> Path:
    """Excel opens what is in this folder at start-up, and trusts it."""
    roaming = os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming"
    return Path(roaming, "Microsoft", "Excel", "XLSTART", "xlcalc.xlam")


def xlwings_distribution() -> metadata.Distribution:
    try:
        return metadata.distribution("xlwings")
    except metadata.PackageNotFoundError as error:
        raise XlcalcError(f"The add-in needs xlwings. {INSTALL_EXTRA}") from error


def dll_name(bits: int) -> str:
    return f"xlwings{bits}-{xlwings_distribution().version}.dll"


def dll_folder() -> Path:
    """Wherever the installer put it: beside Python, at the top of an environment, or in the user's base."""
    recorded = (Path(file.locate()) for file in xlwings_distribution().files or ())
    for path in (*recorded, Path(sys.prefix, dll_name(64))):
        if path.name == dll_name(64) and path.is_file():
            return Path(os.path.abspath(path.parent))
    raise XlcalcError(f"xlwings' {dll_name(64)} is missing. Run: pip install --force-reinstall xlwings")


def read_settings() -> dict[str, str]:
    with settings_path().open(encoding="locale", errors="replace", newline="") as file:
        return {row[0]: row[1] for row in csv.reader(file) if len(row) == 2}


def check_spelling(settings: dict[str, str]) -> None:
    """VBA reads the settings, and xlwings' DLL starts Python, in the system's code page."""
    for path in settings.values():
        try:
            path.encode(locale.getencoding())
        except UnicodeEncodeError as error:
            raise XlcalcError(
                f"Excel cannot use {path}, as this computer's code page lacks one of its letters. "
                "Install Python and xlcalc in a folder with a plain name."
            ) from error


def write_settings(settings: dict[str, str]) -> None:
    settings_path().parent.mkdir(parents=True, exist_ok=True)
    with replacing(settings_path()) as path, path.open("w", encoding="locale", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(settings.items())
