"""Where the installed add-in and its settings are, on Windows."""

import os
import sys
from importlib import metadata
from pathlib import Path

from xlcalc.addin.functions.units import site_units
from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError
from xlcalc.core.folders import configuration_folder
from xlcalc.core.site import NO_SITE, Site, load_site, user_site_path

# In the user's registry, where VBA's GetSetting looks. VBA cannot open a file in a profile named Dvořák.
APPLICATION, SECTION = "xlcalc", "Add-in"
KEY = rf"Software\VB and VBA Program Settings\{APPLICATION}\{SECTION}"
INTERPRETER, DLL_FOLDER = "Python", "DLL folder"
UDF_MODULE = "xlcalc.addin.udfs"
# No PYTHON* variable and no current folder on the import path. -I would also drop `pip install --user`.
PYTHON_OPTIONS = ("-E", "-P")
SERVE = f"""{" ".join(PYTHON_OPTIONS)} -c "import xlwings; xlwings.serve('$(CLSID)')" """.strip()
INSTALL_EXTRA = 'In xlcalc\'s folder, run: uv tool install --reinstall ".[excel]" (or pip install ".[excel]")'
OTHER_ROUTES = (
    "The add-in runs only in Excel for Windows. On a Mac or the web, use xlwings Lite "
    "(`xlcalc addin lite -o main.py`), or the named LAMBDAs, which need nothing installed "
    "(`xlcalc addin lambdas -o functions.xlsx`)."
)


def addin_path() -> Path:
    """Excel opens what is in this folder at start-up, and trusts it."""
    return Path(configuration_folder(), "Microsoft", "Excel", "XLSTART", "xlcalc.xlam")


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
    raise XlcalcError(f"xlwings' {dll_name(64)} is missing. {INSTALL_EXTRA}")


def checked_site() -> Site:
    site = load_site(user_site_path()) if user_site_path().exists() else NO_SITE
    for calculator in catalogue.calculators():
        site_units(site.applied_to(calculator), site)
    return site
