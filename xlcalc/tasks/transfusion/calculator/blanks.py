"""How much higher a patient's risk could be, were the blank inputs known."""

from collections.abc import Mapping
from functools import reduce
from operator import add

import numpy as np

from xlcalc.core.constants import Table
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Literal, Operand, where
from xlcalc.core.steps import Step
from xlcalc.models import Model
from xlcalc.tasks.transfusion.calculator.inputs import CATEGORIES

RISES = "rises_when_blank"  # in a model's extras: for each input, the most that a value adds to the log odds

_UNKNOWN_RISE = 20  # where an older model file does not say
_TERMS_IN_A_SUM = 20
_HEADER = "Rise in log odds"


def possible_rise(model: Model, asked: Mapping[str, Input], values: Mapping[str, Operand]) -> Step:
    """Of the log odds of any red cells. `asked` and `values` are by the model's own names."""
    count = len(model.inputs)
    rises = model.numbers(RISES, count) if RISES in model.extras else np.full(count, _UNKNOWN_RISE)
    table = Table(
        RISES,
        rises[:, None],
        "The most that a value could add, where it is blank",
        "From the model's coefficients, over the values that its cohort had",
        headers=(_HEADER,),
        row_labels=[asked[declared.name].label for declared in model.inputs],
        locked=True,
    )
    planned = {category.name for category in CATEGORIES}
    terms: list[Operand] = []
    for row, declared in enumerate(model.inputs, start=1):
        if (wanted := asked[declared.name]).blank is Blank.IMPUTE:
            # An approach that is not understood says no more than a blank one.
            known = values[declared.name] > 0 if wanted.name in planned else wanted.given
            terms.append(where(known, 0, table.pick(_HEADER, row)))
        if len(terms) == _TERMS_IN_A_SUM:
            terms = [Step(f"possible_rise_{row}", reduce(add, terms), "Possible rise, subtotal")]
    total = reduce(add, terms) if terms else Literal(0)
    return Step("possible_rise", total, "The most that blank inputs could add to the log odds")
