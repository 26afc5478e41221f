"""One file to paste into xlwings Lite. That cannot import our package, so the file carries its source."""

import base64
import io
import pprint
import textwrap
import zipfile
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable

from xlcalc.addin.functions.declaration import PREFIX, Function
from xlcalc.addin.functions.listing import functions
from xlcalc.addin.functions.units import site_units
from xlcalc.core import catalogue
from xlcalc.core.files import PathLike, check_output, replacing
from xlcalc.core.site import NO_SITE, Site
from xlcalc.core.version import __version__

TOO_OLD = "In xlwings Lite, xlcalc needs Excel 365 or 2024. Here, use its add-in or a standalone workbook."
_BUNDLED = (
    "__init__.py",
    "addin/__init__.py",
    "addin/functions",
    "core",
    "models",
    "tasks/__init__.py",
    "tasks/registry.py",
)

_OPENING = '''\
# The Excel functions of xlcalc {version}, for xlwings Lite.
# Paste all of this over main.py, and add the line "numpy" to requirements.txt.
# Then type =XC_HELP() in a cell. To change anything, write the file again with `xlcalc addin lite`.

import base64
import io
import sys
import tempfile
import zipfile

import numpy  # named here so that a missing requirement shows at once
from xlwings import arg, func, ret
from xlwings.conversion import Converter

# The site's settings.
SITE_NAME = {site_name!r}
SITE = {sections}

# xlcalc's own source files, zipped.
SOURCE = """
{source}
"""

_folder = tempfile.mkdtemp()
zipfile.ZipFile(io.BytesIO(base64.b64decode(SOURCE))).extractall(_folder)
sys.path.insert(0, _folder)
# Lite runs this file again after each edit, in the same Python.
for _name in [name for name in sys.modules if name.partition(".")[0] == "xlcalc"]:
    del sys.modules[_name]

from xlcalc.addin.functions.listing import functions as _functions
from xlcalc.core.site import Site as _Site

_FUNCTIONS = {{function.name: function for function in _functions(zeros_in_doubt=True)}}
_SITE = _Site(SITE, SITE_NAME, "the settings in main.py")


class _OnlyWithRealErrors(Converter):
    """Before runtime 1.4 a refused case would be a text, which SUM and AVERAGE skip. So give no numbers."""

    @classmethod
    def write_value(cls, value, options):
        return value if float(options["runtime"]) >= 1.4 else [[{too_old!r}]]


def _call(name, *grids):
    return _FUNCTIONS[name].call(grids, lambda: _SITE)
'''


def write_lite_file(path: PathLike, site: Site | None = None) -> None:
    check_output(path, suffixes=(".py", ".txt"))
    site = site or NO_SITE
    opening = _OPENING.format(
        version=__version__,
        too_old=TOO_OLD,
        site_name=site.name,
        sections=pprint.pformat(_settings(site), width=100),
        source="\n".join(textwrap.wrap(base64.b64encode(_zipped()).decode(), 120)),
    )
    with replacing(path) as temporary:
        # ASCII survives any editor and clipboard. Whatever else there is stands inside a string.
        text = "\n\n".join([opening, *map(_definition, functions())])
        temporary.write_bytes(text.encode("ascii", "backslashreplace"))


def _settings(site: Site) -> dict[str, dict[str, object]]:
    """Only what the functions use, since the file travels inside workbooks."""
    sections: dict[str, dict[str, object]] = {"units": {}}
    for calculator in map(site.applied_to, catalogue.calculators()):
        sections[calculator.name] = dict(site.section(calculator.name))
        sections["units"] |= {
            wanted.name: unit.symbol for wanted, unit in site_units(calculator, site).items()
        }
    return {name: section for name, section in sections.items() if section}


def _definition(function: Function) -> str:
    names = [argument.name for argument in function.arguments]
    declared = [name if place < function.leading else f"{name}=None" for place, name in enumerate(names)]
    lines = [
        "@func",
        "@ret(_OnlyWithRealErrors)",
        *(f"@arg({a.name!r}, ndim=2, err_to_str=True, doc={a.help!r})" for a in function.arguments),
        f"def {PREFIX}{function.name}({', '.join(declared)}):",
        f"    {function.help!r}",
        f"    return _call({function.name!r}, {', '.join(names)})",
    ]
    return "\n".join(lines) + "\n"


def _zipped() -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for part in (*_BUNDLED, *_task_parts()):
            for name, file in _files(f"xlcalc/{part}", resources.files("xlcalc").joinpath(part)):
                archive.writestr(zipfile.ZipInfo(name), file.read_bytes(), zipfile.ZIP_DEFLATED, 9)
    return content.getvalue()


def _task_parts() -> Iterator[str]:
    """Every task's package, as the catalogue looks into each, but only the calculators in them."""
    for name, package in catalogue.tasks().items():
        folder = package.partition(".")[2].replace(".", "/")
        yield f"{folder}/__init__.py"
        if name in catalogue.tasks_with("calculator"):
            as_file = f"{folder}/calculator.py"
            yield as_file if resources.files("xlcalc").joinpath(as_file).is_file() else f"{folder}/calculator"


def _files(name: str, item: Traversable) -> Iterator[tuple[str, Traversable]]:
    if item.is_file():
        yield name, item
    elif item.name != "__pycache__":
        for child in sorted(item.iterdir(), key=lambda child: child.name):
            yield from _files(f"{name}/{child.name}", child)
