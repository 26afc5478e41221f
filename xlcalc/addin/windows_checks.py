"""The doctor's checks of the installed add-in. On Windows only."""

import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from xlcalc.addin import examples, registry, server, settings, xlam
from xlcalc.addin.functions.declaration import PREFIX
from xlcalc.addin.functions.listing import all_recipes, settings_in_use, wrapped
from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import user_site_path

assert sys.platform == "win32"

_REINSTALL = "Close Excel, then run: xlcalc addin install"
_WITHOUT_MACROS = "Ask your IT service, or use the named LAMBDAs: xlcalc addin lambdas -o functions.xlsx"
_START_SECONDS = 120  # as long as xlwings' DLL waits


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
            "Install xlcalc with uv, or with Python from python.org."
        )
    if not xlam.is_current(path):
        raise XlcalcError(f"{path} is damaged, or was built for another xlcalc or xlwings. {_REINSTALL}")
    return str(path)


def _setting(key: str) -> Path:
    path = Path(registry.setting(key))
    if not path.is_absolute():
        raise XlcalcError(f"The add-in's setting “{key}” is missing, or is not a full path. {_REINSTALL}")
    return path


def _dll() -> str:
    folder = _setting(settings.DLL_FOLDER)
    for name in map(settings.dll_name, (32, 64)):
        if not (folder / name).is_file():
            raise XlcalcError(f"{name} is not in {folder}. {_REINSTALL}")
    return str(folder)


def _python() -> str:
    """Run on its own first, as the DLL does not pass on what Python says when it fails."""
    python = _setting(settings.INTERPRETER)
    command = [
        str(python),
        *settings.PYTHON_OPTIONS,
        "-c",
        f"import xlwings.com_server, {settings.UDF_MODULE}",
    ]
    try:
        trial = subprocess.run(command, capture_output=True, errors="replace", timeout=_START_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise XlcalcError(f"{python} does not start ({error}). {_REINSTALL}") from error
    if trial.returncode:
        reason = trial.stderr.strip().rpartition("\n")[2]
        raise XlcalcError(
            f"{python} cannot load the functions ({reason}). {settings.INSTALL_EXTRA}. {_REINSTALL}"
        )
    if not python.samefile(sys.executable):
        raise XlcalcError(f"Excel starts {python}, but this xlcalc runs on {sys.executable}. {_REINSTALL}")
    return sys.executable


def _call() -> str:
    """Through the DLL and COM, as Excel will. The answer must be this process's, with the site file."""
    python, folder = _setting(settings.INTERPRETER), _setting(settings.DLL_FOLDER)
    recipe, site = next(all_recipes()), settings.checked_site()
    values = examples.arguments(recipe, examples.inputs_of(recipe, recipe.calculator.known_answers[0]), site)
    try:
        started = server.start(python, folder)
        answer = started.CallUDF(settings.UDF_MODULE, PREFIX + recipe.name, values)
        overview = started.CallUDF(settings.UDF_MODULE, f"{PREFIX}HELP", [None])
    except Exception as error:  # pywin32's errors have no narrower base, and it may be what is broken
        raise XlcalcError(
            f"Excel will not reach Python ({error}). {settings.INSTALL_EXTRA}. {_REINSTALL}"
        ) from error
    call = examples.formula(PREFIX + recipe.name, values, ", ")
    if list(answer) != examples.result(recipe.function, values, site)[0]:
        raise XlcalcError(f"{call} gives the wrong answer, {answer}. {_REINSTALL}")
    if list(overview[1]) != wrapped(*settings_in_use(site))[0]:
        raise XlcalcError(f"The functions do not use {user_site_path()}. Do not use them until they do.")
    return f"{call} gives {answer[0]:.1f} through xlwings' DLL, as it should"


def _trust() -> str:
    if blocks := registry.office_blocks():
        raise XlcalcError(f"Office will not load the add-in: {', '.join(blocks)}. {_WITHOUT_MACROS}")
    return "none found that blocks the add-in"


def _defender() -> str:
    """Its rules stop only Office, so the trial call cannot show them."""

    def named(rules: Iterable[str]) -> str:
        return " and ".join(f"“{registry.DEFENDER_RULES[rule]}” ({rule})" for rule in rules)

    if enforced := registry.enforced_defender_rules():
        raise XlcalcError(f"The add-in is stopped by {named(enforced)}. {_WITHOUT_MACROS}")
    return (
        "no blocking rule is visible to this user. If Excel still cannot start Python, "
        f"ask your IT service about {named(registry.DEFENDER_RULES)}"
    )


CHECKS = {
    "Packages": _packages,
    "Add-in": _addin,
    "xlwings DLL": _dll,
    "Python": _python,
    "A trial call": _call,
    "Excel's settings": _trust,
    "Microsoft Defender": _defender,
}
