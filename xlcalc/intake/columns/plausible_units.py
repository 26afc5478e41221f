"""The units that a column's values could be in."""

import numpy as np

from xlcalc.core import units
from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Input
from xlcalc.core.screening import limits_of
from xlcalc.core.units import Unit

# What patients' values look like in each unit. Hb in mmol/L ends at 193 g/L.
_USUAL = {
    units.G_L: (25, 250),
    units.G_DL: (2.5, 25),
    units.HB_MMOL_L: (1.5, 12),
    units.CM: (91, 250),
    units.METRE: (0.4, 2.5),
    units.INCH: (47, 90),
    units.ML: (10, 50_000),
    units.LITRE: (0.01, 9.99),
    units.PERCENT: (9, 75),
    units.FRACTION: (0.09, 0.75),
    units.PER_NL: (1, 2_500),
    units.PER_UL: (2_500, 2_500_000),
    units.ALBUMIN_G_L: (8, 70),
    units.ALBUMIN_G_DL: (0.8, 7),
}
_HEAVY_MEDIAN_KG = 110  # above it, a cohort is bariatric or weighed in pounds
_NEARLY_AS_MANY = 0.7


def plausible_units(wanted: Input, values: Floats, *, imperial: bool = False) -> list[Unit]:
    """Those that suit nearly as many values as the best one does. `imperial`: heights are in inches."""
    own = wanted.unit
    assert own is not None
    values = values[np.isfinite(values) & (values != 0)]
    if not len(values):
        return [own]
    if wanted.unit_must_be_stated:
        return list(own.convertible)
    if own.family == units.KG.family:
        return list(own.convertible) if imperial or np.median(values) > _HEAVY_MEDIAN_KG else [units.KG]
    if own not in _USUAL or (own.family == units.PERCENT.family and not wanted.name.startswith("hct")):
        return [own]
    counts = {unit: _inside(values, *_USUAL[unit]) for unit in own.convertible}
    best = max(counts.values())
    fitting = [unit for unit, count in counts.items() if count and count >= _NEARLY_AS_MANY * best]
    if units.LITRE in fitting:
        # Hundreds cannot be litres, while small numbers alone may as well be bags or bottles.
        return [units.ML] if units.ML in fitting else list(own.convertible)
    return fitting or [own]


def share_possible(wanted: Input, values: Floats, unit: Unit) -> float:
    """Of the values given, were they in `unit`."""
    assert wanted.unit is not None
    values = values[np.isfinite(values)]
    return (
        _inside(values * unit.factor_to(wanted.unit), *limits_of(wanted)) / len(values) if len(values) else 1
    )


def _inside(values: Floats, low: float, high: float) -> int:
    return int(((values >= low) & (values <= high)).sum())
