"""An example patient who is typical of a cohort, and is none of its patients."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Input
from xlcalc.fitting.export.privacy import enough, patients_by_level

_FEWEST_ALIKE = 20  # patients behind each value
_NUDGES = (0, 1, -1, 2, -2, 0.5, 0.1, 0.01)  # in steps of rounding


def typical_patient(entered: Mapping[Input, Floats], patients: NDArray[np.intp]) -> dict[str, float | str]:
    """By input name: the commonest choices, then the rounded medians of the patients who have them."""
    alike, example = np.ones(len(patients), bool), dict[str, float | str]()
    asked = {
        w: values for w, values in entered.items() if not w.cohort_only and np.isfinite(values).mean() >= 0.5
    }
    # The finest category goes first, so that a procedure comes with its own specialty.
    for wanted in sorted((w for w in asked if w.choices), key=lambda w: -len(w.choices or ())):
        choices = list(wanted.choices or ())
        code = 1 + int(patients_by_level(asked[wanted][alike], patients[alike], len(choices))[1:].argmax())
        if enough(patients[narrowed := alike & (asked[wanted] == code)]):
            example[wanted.name] = choices[code - 1]
            alike = narrowed if enough(patients[narrowed], _FEWEST_ALIKE) else alike
    numbers = {w: v for w, v in asked.items() if not w.choices and enough(patients[alike & np.isfinite(v)])}
    same = np.ones(len(patients), bool)
    by_variety = sorted(numbers, key=lambda wanted: np.unique(numbers[wanted]).size)
    for wanted in by_variety:
        values = numbers[wanted]
        lower, middle, upper = np.nanquantile(values[alike], [0.25, 0.5, 0.75], method="nearest")
        step = 10 ** np.floor(np.log10((upper - lower) / 2)) if upper > lower else 0
        tried = [float(f"{(round(middle / step) + n) * step:.12g}") for n in _NUDGES] if step else [middle]
        # The last and most varied value moves, if it would complete the row of a real patient.
        unlike = (
            value
            for value in tried
            if wanted is not by_variety[-1] or not (same & np.isclose(values, value)).any()
        )
        example[wanted.name] = value = float(next(unlike, tried[0]))
        same &= np.isclose(values, value)
    return example
