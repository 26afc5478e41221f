"""What the lists supply, before the cases have been read."""

from collections.abc import Sequence

import pandas as pd

from xlcalc.core.inputs import Input
from xlcalc.intake.lists.joining import Joining
from xlcalc.intake.options import Reading

__all__ = ["Joining", "supplied_by_lists"]


def supplied_by_lists(inputs: Sequence[Input], reading: Reading) -> set[str]:
    supplies = Joining(pd.DataFrame(), inputs, {**reading, "columns": {}}).supplies
    return supplies | ({"rbc_units_stay"} if reading.get("transfusions") is not None else set())
