"""Building the .xlam, on any system."""

import re
import zipfile
from typing import Any

from xlcalc.addin import macros
from xlcalc.addin.offered import addin_functions
from xlcalc.addin.settings import INSTALL_EXTRA
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output, replacing

_ATTRIBUTES = re.compile(r"^Attribute .*\n", re.MULTILINE)


def build_addin(path: PathLike) -> None:
    """It names the DLL of the installed xlwings, so it serves that version alone."""
    check_output(path, suffixes=(".xlam",))
    sources = macros.modules(list(addin_functions()))
    with replacing(path) as temporary, _excel_file().create_new(temporary) as addin:
        header = "".join(_ATTRIBUTES.findall(addin.get_module("ThisWorkbook")))
        addin.set_module("ThisWorkbook", header + sources.pop("ThisWorkbook"))
        project = addin.vba_project()
        project.delete_module("Module1")
        for name, source in sources.items():
            project.add_module(name, source)
        addin.save()


def is_current(path: PathLike) -> bool:
    """Whether the file holds the VBA that would be built now."""
    from pyopenvba.exceptions import PyOpenVBAError

    try:
        with _excel_file()(path) as addin:
            found = {name: _ATTRIBUTES.sub("", addin.get_module(name)) for name in addin.module_names()}
    except (PyOpenVBAError, zipfile.BadZipFile):
        return False
    return {name: source for name, source in found.items() if source} == macros.modules(
        list(addin_functions())
    )


def _excel_file() -> Any:
    try:
        from pyopenvba import ExcelFile
    except ImportError as error:
        raise XlcalcError(f"The add-in is built with pyOpenVBA. {INSTALL_EXTRA}") from error
    return ExcelFile
