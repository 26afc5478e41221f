"""The columns that groups are adjusted for, as the terms of a regression."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.indicators.inputs import HB_DISCHARGE, STAY
from xlcalc.auditing.labels import Labels, read_names
from xlcalc.auditing.records import AuditRecords
from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.core.quantities import RBC_UNITS, RBC_UNITS_STAY, SEX
from xlcalc.intake.columns.values import read_numbers
from xlcalc.stats.case_mix import Term, categories, curve, term
from xlcalc.tasks.hb_loss.calculator import case

_RESULTS_OF_SURGERY = (
    case.HB_POST, case.HCT_POST, RBC_UNITS, RBC_UNITS_STAY, case.DONOR_RED_CELLS, case.SALVAGED,
    case.VISIBLE_LOSS, case.DRAIN, case.MEASURED_LOSS, case.MEASURED_HB_LOSS, HB_DISCHARGE, STAY,
)  # fmt: skip


def choice_labels(records: AuditRecords, wanted: Input) -> Labels:
    return np.array(["", *(wanted.choices or ())], object)[np.nan_to_num(records.sound(wanted)).astype(int)]


def column_values(records: AuditRecords, header: str) -> tuple[Labels, Floats | None]:
    """A column as names and, if it holds amounts, as numbers."""
    wanted = records.input_in(header)
    if wanted is not None and wanted.choices and not wanted.accepts_other:
        return choice_labels(records, wanted), None
    labels, _ = read_names(records.table[header])
    if wanted is not None:
        return labels, None if wanted.choices else records.sound(wanted)
    numbers = read_numbers(records.table[header], **records.reading).to_numpy()
    # A stray word among amounts is a missing value.
    return labels, numbers if np.isfinite(numbers).sum() > 0.9 * (labels != "").sum() else None


def case_mix_terms(
    records: AuditRecords, rows: NDArray[np.intp], headers: Sequence[str], by: str | None
) -> tuple[Term, ...]:
    """Sex is always among them: the same bleed takes more Hb from men, and more women are anaemic."""
    terms = []
    for header in headers:
        wanted = records.input_in(header)
        if header == by:
            raise XlcalcError(f"{header} cannot be both --by and --adjust. Leave it out of --adjust.")
        if wanted in _RESULTS_OF_SURGERY:
            raise XlcalcError(
                f"{header} is a result of the operation, so adjusting for it would hide real differences. "
                "Adjust only for what was known beforehand."
            )
        labels, numbers = column_values(records, header)
        if wanted is not None and numbers is not None:
            terms.append(curve(header, numbers[rows]))
        elif wanted is not SEX:
            terms.append(term(header, labels[rows], None if numbers is None else numbers[rows]))
    sexes = choice_labels(records, SEX)[rows]
    if records.input_in(by or "\0") is not SEX and len(set(sexes) - {""}) > 1:
        terms.append(categories("sex", sexes))
    return tuple(terms)
