"""Everything that the add-in needs, checked one by one."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path

from xlcalc.addin import settings, xlam
from xlcalc.addin.functions.units import site_units
from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import load_site, user_site_path

_REINSTALL = "Close Excel, then run: xlcalc addin install"
_START_SECONDS = 120  # as long as xlwings' DLL waits
_TRIAL = f"import xlwings, {settings.UDF_MODULE} as udfs; udfs.XC_HELP()"

# Under Software\[Policies\]Microsoft\Office\16.0, for Office 2016 and later.
_BLOCKS = (
    ("Common", "VBAOff", "VBA is switched off"),
    (r"Excel\Security", "DisableAllAddins", "all add-ins are disabled"),
    (r"Excel\Security", "RequireAddinSig", "add-ins must be signed"),
    (r"Excel\Security\Trusted Locations", "AllLocationsDisabled", "no folder is trusted"),
)


@dataclass(frozen=True)
class Finding:
    subject: str
    text: str  # what was found; for a fault, its remedy too
    ok: bool


def examine() -> Iterator[Finding]:
    """Each check says what it found, or raises what is wrong."""
    checks: dict[str, Callable[[], str]] = {"System": _system}
    if settings.on_windows():
        checks |= {
            "Packages": _packages,
            "Add-in": _addin,
            "xlwings DLL": _dll,
            "Python": _python,
            "Excel's settings": _trust,
        }
    for subject, check in {**checks, "Site file": _site}.items():
        try:
            yield Finding(subject, check(), ok=True)
        except XlcalcError as error:
            yield Finding(subject, str(error), ok=False)


def _system() -> str:
    if not settings.on_windows():
        raise XlcalcError(settings.OTHER_ROUTES)
    return "Windows"


def _packages() -> str:
    try:
        return ", ".join(f"{name} {metadata.version(name)}" for name in ("xlwings", "pywin32", "pyopenvba"))
    except metadata.PackageNotFoundError as error:
        raise XlcalcError(f"{error.name} is not installed. {settings.INSTALL_EXTRA}") from error


def _addin() -> str:
    path = settings.addin_path()
    if not path.is_file():
        raise XlcalcError(f"{path} is missing. {_REINSTALL}")
    if "LocalCache" in path.resolve().parts:
        raise XlcalcError(
            "This Python, from the Microsoft Store, keeps its files where Excel does not look. "
            "Install Python from python.org, and xlcalc with it."
        )
    if not xlam.is_current(path):
        raise XlcalcError(f"{path} is damaged, or was built for another xlcalc or xlwings. {_REINSTALL}")
    return str(path)


def _setting(key: str) -> Path:
    try:
        path = Path(settings.read_settings().get(key, ""))
    except OSError as error:
        raise XlcalcError(
            f"Cannot read {settings.settings_path()}: {error.strerror}. {_REINSTALL}"
        ) from error
    if not path.is_absolute():
        raise XlcalcError(f"In {settings.settings_path()}, {key} is not a full path. {_REINSTALL}")
    return path


def _dll() -> str:
    folder = _setting(settings.DLL_FOLDER)
    for name in map(settings.dll_name, (32, 64)):
        if not (folder / name).is_file():
            raise XlcalcError(f"{name} is not in {folder}. {_REINSTALL}")
    return str(folder)


def _python() -> str:
    """Starts it as Excel will."""
    python = _setting(settings.INTERPRETER)
    command = [str(python), *settings.PYTHON_OPTIONS, "-c", _TRIAL]
    try:
        trial = subprocess.run(command, capture_output=True, errors="replace", timeout=_START_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise XlcalcError(f"{python} does not start ({error}). {_REINSTALL}") from error
    if trial.returncode:
        reason = trial.stderr.strip().rpartition("\n")[2]
        raise XlcalcError(
            f"{python} cannot load the functions ({reason}). {settings.INSTALL_EXTRA}. {_REINSTALL}"
        )
    if python != Path(sys.executable):
        raise XlcalcError(f"Excel starts {python}, but this xlcalc runs on {sys.executable}. {_REINSTALL}")
    return str(python)


def _trust() -> str:
    if blocks := [effect for key, name, effect in _BLOCKS if _is_set(key, name)]:
        raise XlcalcError(
            f"Office will not load the add-in: {', '.join(blocks)}. Ask your IT service, "
            "or use the named LAMBDAs: xlcalc addin lambdas -o functions.xlsx"
        )
    return "none found that blocks the add-in"


def _is_set(key: str, name: str) -> bool:
    registry = import_module("winreg")
    for hive in (registry.HKEY_LOCAL_MACHINE, registry.HKEY_CURRENT_USER):
        for branch in (r"Software\Policies", "Software"):
            try:
                with registry.OpenKey(hive, rf"{branch}\Microsoft\Office\16.0\{key}") as opened:
                    return bool(registry.QueryValueEx(opened, name)[0])
            except OSError:
                continue
    return False


def _site() -> str:
    path = user_site_path()
    if not path.exists():
        return f"none at {path}, so the published constants apply"
    site = load_site(path)
    for calculator in catalogue.calculators():
        site_units(site.applied_to(calculator), site)
    return str(path)
