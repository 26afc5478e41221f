"""From the chosen columns, which may hold anything, to inputs that a model file declares."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Blank, Input
from xlcalc.fitting.export.declaring import declare_inputs
from xlcalc.intake.columns.headers import spelling
from xlcalc.intake.columns.numerals import at_limits
from xlcalc.intake.columns.values import read_entries, read_labels, read_numbers
from xlcalc.intake.options import Reading
from xlcalc.models.validity import NAME_CHARACTERS
from xlcalc.tasks.transfusion.fitting.basis import sole_value
from xlcalc.tasks.transfusion.fitting.screen import Reason, reason_by_values

_CODES = re.compile(r"\b(code|id|cpt|icd|ops|opcs)( \d+)?$")  # digits, but no quantity
_TEXT_AMONG_NUMBERS = 0.2  # as "haemolysed" is


def declare(
    table: pd.DataFrame,
    headers: Sequence[str],
    roles: Mapping[str, Input],
    patients: NDArray[np.intp],
    reading: Reading,
) -> tuple[dict[str, tuple[Input, Floats]], dict[str, Reason]]:
    """Each header's input and values, and why the others have none. `roles` are the known categories."""
    typed = {header: read_labels(table[header]) for header in roles if header in headers}
    left_out = {}
    for header in headers:
        if header not in roles:
            column = _typed(table[header], header, reading)
            if reason := reason_by_values(column):
                left_out[header] = reason
            else:
                typed[header] = column
    # A header may be long or hold line breaks; a role's name comes first, so that no other column takes it.
    titles = {h: roles[h].name if h in roles else _title(h) for h in typed}
    frame = pd.DataFrame(
        {titles[header]: column.array for header, column in typed.items()}, range(len(table))
    )
    declared = declare_inputs(frame, patients)
    by_title = {wanted.label: wanted for wanted in declared.inputs}
    found = {}
    for header, title in titles.items():
        wanted = by_title.pop(title, None)
        if wanted is None or (header not in roles and _constant(declared.values[wanted.name])):
            left_out[header] = Reason.UNINFORMATIVE
            continue
        if (role := roles.get(header)) is not None:
            wanted = replace(role, choices=wanted.choices)
        elif _blank_means_none(wanted, declared.values[wanted.name]):
            wanted = replace(wanted, blank=Blank.NONE_GIVEN)
        found[header] = wanted, declared.values[wanted.name]
    return found, left_out


def _blank_means_none(wanted: Input, values: Floats) -> bool:
    """As in the paper: beside a single mark, or in a category that few patients have, such as a drug."""
    return sole_value(values) is not None or bool(wanted.choices and np.isnan(values).mean() > 0.5)


def _constant(values: Floats) -> bool:
    return bool(np.isnan(values).all() or (values == values[0]).all())


def _title(header: str) -> str:
    return " ".join(header.split())[:NAME_CHARACTERS]


def _typed(column: pd.Series, header: str, reading: Reading) -> pd.Series:
    """Numbers where nearly every cell holds one, and otherwise text."""
    if pd.api.types.is_datetime64_any_dtype(column) or _CODES.search(spelling(header)):
        return read_labels(column)
    numbers = read_numbers(column, **reading)
    if numbers.count() == column.count():
        return numbers
    numbers = read_numbers(at_limits(column), **reading)
    labels = read_entries(column)
    return numbers if numbers.count() >= (1 - _TEXT_AMONG_NUMBERS) * labels.count() else labels
