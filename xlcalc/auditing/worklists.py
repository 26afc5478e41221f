"""The cases to review, each with its reason. They hold patient data."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.auditing.facts import Facts
from xlcalc.auditing.indicators import inputs
from xlcalc.auditing.indicators.declared import ANAEMIC, STAY_UNITS
from xlcalc.auditing.indicators.indicator import Per
from xlcalc.auditing.measures import BY_KEY, AuditMeasure
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.core.operands import minimum
from xlcalc.core.quantities import HB_PRE
from xlcalc.intake.columns.values import read_labels
from xlcalc.tasks.hb_loss.calculator.case import HB_POST
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE

# A list's name; each entry's operation; which entries belong; their details, the first of which sorts them.
Entries = tuple[str, NDArray[np.intp], NDArray[np.bool_], dict[str, Any]]

# Each list's sheet, and who is on it.
WORKLISTS = {
    "Anaemic and untreated": ("Worklist anaemia", "Anaemic before surgery, and recorded as given no iron."),
    "No tranexamic acid": ("Worklist TXA", "Recorded as given none, the largest loss first."),
    "Transfused above the threshold": ("Worklist threshold", "After surgery, at or above the Hb threshold."),
    "Two units with no check": ("Worklist two units", "Two units or more after surgery, with no Hb between."),
    "Major bleeds": ("Worklist bleeds", "A large Hb balance, a very low Hb after surgery, or any red cells."),
}
_BEFORE, _UNITS = "Hb before surgery, g/L", "Red-cell units"


def worklists(
    operations: AuditedOperations, facts: Facts, measures: Mapping[str, AuditMeasure]
) -> dict[str, pd.DataFrame]:
    """Only those that the data allows. An empty one means that nobody needs review."""
    records = operations.records
    who: dict[str, Any] = {"Place in the file": np.arange(1, len(records) + 1)}
    who |= {
        header: read_labels(records.table[header]).to_numpy()
        for header in filter(None, map(records.role, ("patient", "case")))
    }
    known = (
        ("Day of surgery", operations.dates),
        (operations.by, operations.groups),
        (operations.procedure, operations.procedures),
    )
    people = pd.DataFrame(who | {header: values for header, values in known if values is not None})
    found = {}
    for name, rows, belongs, details in _entries(operations, facts, measures):
        own = belongs & operations.current[rows]
        listed = people.iloc[rows[own]].assign(**{header: values[own] for header, values in details.items()})
        first = next(iter(details))
        found[name] = listed.sort_values(first, ascending=first == _BEFORE, kind="stable", ignore_index=True)
    return found


def _entries(
    operations: AuditedOperations, facts: Facts, measures: Mapping[str, AuditMeasure]
) -> Iterator[Entries]:
    records = operations.records
    rows = np.arange(len(records))
    before, ferritin, units, untreated, txa, bleeding, lowest = facts.values(
        HB_PRE,
        inputs.FERRITIN,
        STAY_UNITS,
        ANAEMIC.equals(1) & inputs.IRON_GIVEN.is_("no"),
        BY_KEY["txa"].count,
        BY_KEY["major_bleeding"].count,
        minimum(HB_POST.or_else(inputs.HB_LOWEST_AFTER), inputs.HB_LOWEST_AFTER.or_else(HB_POST)),
    )
    balance = records.evaluation.values[BALANCE.name]
    loss = {"Hb balance, g": balance, "As blood, mL": (1000 * balance / before).round(-1)}
    if "anaemia" in measures and records.has(inputs.IRON_GIVEN):
        yield "Anaemic and untreated", rows, untreated == 1, {_BEFORE: before, "Ferritin, µg/L": ferritin}
    if "txa" in measures:
        yield "No tranexamic acid", rows, txa == 0, {**loss, _UNITS: units}
    if "single_unit" in measures:
        episodes = facts.rows[Per.EPISODE]
        hb, given, restrictive = facts.values(
            inputs.HB_BEFORE_EPISODE, inputs.EPISODE_UNITS, BY_KEY["restrictive"].count, per=Per.EPISODE
        )
        details = {
            "Hb before transfusion, g/L": hb,
            _UNITS: given,
            "Transfused at": episodes.times.astype("datetime64[s]"),
        }
        yield "Transfused above the threshold", episodes.operations, restrictive == 0, details
        yield "Two units with no check", episodes.operations, given > 1, details
    if "major_bleeding" in measures or np.isfinite(balance).any():
        major = (bleeding == 1) | records.evaluation.raised["major_bleed"]
        yield "Major bleeds", rows, major, {**loss, _UNITS: units, "Lowest Hb after surgery, g/L": lowest}
