"""`xlcalc.workbook`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from xlcalc.api.choosing import choose_calculator
from xlcalc.core import catalogue
from xlcalc.core.files import PathLike, check_output, writing
from xlcalc.intake.options import Reading
from xlcalc.sheets.calculator.workbook import write_workbook

if TYPE_CHECKING:
    from xlcalc.intake.files.tables import Source


def own_writer(name: str) -> Callable[..., None] | None:
    """For a workbook that is more than a calculator's."""
    if name == "audit":
        from xlcalc.auditing.sheet.workbook import write_workbook as write_audit

        return write_audit
    return catalogue.own(name, "workbook", "write_workbook", None)


def workbook(
    calculator: Any,
    output: PathLike,
    *,
    cases: Source | None = None,
    rows: int | None = None,
    **reading: Unpack[Reading],
) -> Path:
    """Write the standalone workbook of a calculator, given by name, or of a model or its file.

    It holds no patient unless `cases` are given. `rows` is the size of its Cohort sheet.
    """
    # A blank workbook never replaces a filled one.
    with writing("workbook" if cases is None else "workbook --cases"):
        target = check_output(output, calculator, cases, *reading.values(), suffixes=(".xlsx",))
        named = isinstance(calculator, str) and not Path(calculator).suffix
        write = (named and own_writer(calculator)) or partial(_write_calculator, calculator, named)
        write(target, cases=cases, rows=rows, reading=reading)
    return target


def _write_calculator(
    calculator: Any, named: bool, target: Path, *, cases: Source | None, rows: int | None, reading: Reading
) -> None:
    name, model = (calculator, None) if named else (None, calculator)
    chosen = choose_calculator(name, model, reading.get("site"))
    entries = None
    if cases is not None:
        from xlcalc.intake.cases import reader_for
        from xlcalc.intake.files.held_settings import as_held
        from xlcalc.sheets.calculator.filling import entries_of
        from xlcalc.sheets.cautions import with_cautions

        read = reader_for(chosen.name)(cases, chosen.inputs, **reading)
        chosen = as_held(chosen, read.table, chosen=True)
        entries = entries_of(read, chosen, reading)
        chosen = with_cautions(chosen, read)
    write_workbook(chosen, target, entries, rows)
