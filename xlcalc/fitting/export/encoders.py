"""Categories. An encoder is asked what it makes of each level, so one translator serves every kind."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.cells import Floats
from xlcalc.core.inputs import spelling_key
from xlcalc.fitting.data import FEWEST_PATIENTS
from xlcalc.fitting.export.privacy import patients_by_code
from xlcalc.fitting.export.translation import Category, Columns, Traced, Translation, Unsupported
from xlcalc.models import Impute
from xlcalc.models.validity import NAME_CHARACTERS

RARE_LEVELS = f"Levels on fewer than {FEWEST_PATIENTS} patients are treated as unseen."
_UNSEEN = -987654321.0
_BLANK_KEY = -999999999.0


def encoder(translation: Translation, step: Any, columns: Columns) -> Columns:
    usual = _encoded(step, 0, step.categories_[0][:1])[0]
    result = [Traced(None, "constant", offset=value) for value in usual]
    for place, column in enumerate(columns):
        _refuse_twins(step, column.label, step.categories_[place])
        category, levels, counts = _category(translation, column, step.categories_[place])
        unseen = _unseen(step, place)
        rows = _encoded(step, place, levels) if levels else np.zeros((0, len(usual)))
        if unseen is None:
            unseen = counts @ rows / counts.sum() if levels else usual
        rows = np.vstack([rows, unseen])
        # An output that this column does not move belongs to another, or to no level that is kept.
        for output in np.flatnonzero(~np.isclose(rows, usual, rtol=1e-12, atol=0).all(axis=0)):
            result[output] = _column(category, column.label, rows[:, output])
    return result


def _refuse_twins(step: Any, label: str, levels: Any) -> None:
    """A model reads text whatever its case and spacing, so it could give such levels only one effect."""
    spellings: dict[str, str] = {}
    for level in (level for level in levels if isinstance(level, str)):
        if (twin := spellings.setdefault(spelling_key(level), level)) != level:
            raise Unsupported(
                step,
                f"in {label} it takes “{twin}” and “{level}” for different levels, but xlcalc reads them as "
                "one. Spell each level one way, and fit the pipeline again",
            )


def _column(category: Category, label: str, by_key: Floats) -> Traced:
    if np.ptp(by_key) == 0:
        return Traced(None, label, offset=by_key[0])
    (marked,) = np.nonzero(by_key[:-1])
    label = f"{label} is {category.labels[marked[0]]}" if len(marked) == 1 else f"{label}, encoded"
    return Traced(category.name, label, category=category, by_key=by_key)


def _category(translation: Translation, column: Traced, known: Any) -> tuple[Category, list[Any], Any]:
    """The levels that enough patients have, with their keys and their numbers of patients."""
    name = translation.named(replace(column, levels=None))
    if column.levels is None:
        level_of = {float(level): level for level in known if not pd.isna(level)}
    else:
        seen = set(known)
        level_of = {float(code): level for code, level in enumerate(column.levels, start=1) if level in seen}
    if blanks := [level for level in known if pd.isna(level)]:
        level_of[_BLANK_KEY], filled = blanks[0], translation.fresh(f"{column.label}, or blank")
        translation.add(Impute([name], [filled], [_BLANK_KEY]))
        name = filled
    keys = np.array(sorted(level_of))
    places = pd.Index(keys.round(9)).get_indexer(translation.matrix([Traced(name, name)])[:, 0].round(9))
    counts = patients_by_code(places, translation.patients, len(keys))
    kept = counts >= translation.fewest_patients
    if not kept.all():
        translation.notes[RARE_LEVELS] = None
    levels = [level_of[key] for key in keys[kept]]
    labels = tuple("blank" if pd.isna(level) else str(level)[:NAME_CHARACTERS] for level in levels)
    return Category(name, keys[kept], labels), levels, counts[kept]


def _unseen(step: Any, place: int) -> Floats | None:
    """What the encoder makes of a new level, if it takes one."""
    if getattr(step, "handle_unknown", "") == "error":
        return None
    is_text = any(isinstance(level, str) for level in step.categories_[place])
    row = _encoded(step, place, [str(_UNSEEN) if is_text else _UNSEEN])[0]
    return row if np.isfinite(row).all() else None


def _encoded(step: Any, place: int, levels: Any) -> Floats:
    """For rows that differ only in one column."""
    names = getattr(step, "feature_names_in_", range(len(step.categories_)))
    rows = pd.DataFrame(
        {
            name: pd.Series(list(levels) if at == place else [known[0]] * len(levels), dtype=_kind(known))
            for at, (name, known) in enumerate(zip(names, step.categories_, strict=True))
        }
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the unseen level, which is the point
        encoded = step.transform(rows)
    return np.asarray(encoded.toarray() if hasattr(encoded, "toarray") else encoded, float)


def _kind(known: Any) -> type:
    return float if known.dtype.kind in "fiub" else object
