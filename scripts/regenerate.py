"""`python -m scripts.regenerate` rewrites workbooks/, the templates' workbooks and docs/reference.md."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scripts.reference import write_reference
from xlcalc.addin.lambdas.workbook import write_functions_workbook
from xlcalc.addin.self_check import write_self_check
from xlcalc.api.workbook import workbook
from xlcalc.core.catalogue import calculators, tasks_with
from xlcalc.core.files import writing
from xlcalc.sheets.calculator.workbook import write_workbook
from xlcalc.sheets.template import write_template

ROOT = Path(__file__).parents[1]

WRITERS: dict[str, Callable[[Path], object]] = {
    **{f"workbooks/{each.name}.xlsx": partial(write_workbook, each) for each in calculators()},
    **{f"templates/{each.name}-cases.xlsx": partial(write_template, each) for each in calculators()},
    **{f"workbooks/{name}.xlsx": partial(workbook, name) for name in ("audit", *tasks_with("workbook"))},
    "workbooks/functions.xlsx": write_functions_workbook,
    "workbooks/addin-self-check.xlsx": write_self_check,
    "docs/reference.md": write_reference,
}


def _pack_tightly(path: Path) -> None:
    """The command compresses for speed, but these files are written once and downloaded often."""
    with zipfile.ZipFile(path) as book:
        parts = [(part, book.read(part)) for part in book.infolist()]
    with zipfile.ZipFile(path, "w") as book:
        for part, content in parts:
            book.writestr(part, content, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    with writing("regenerate", force=True):
        for name, write in WRITERS.items():
            write(ROOT / name)
            if name.endswith(".xlsx"):
                _pack_tightly(ROOT / name)
            print(name)
