"""What a platelet model keeps beside its parts: totals and settings, and nothing about any patient."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xlcalc.core.errors import XlcalcError
from xlcalc.models import Model
from xlcalc.tasks.platelets.fitting.demand import TotalsTest
from xlcalc.tasks.platelets.reader.codes import Codes

RISK = "p"
_AMOUNTS = ("threshold", "units_each", "dispersion", "daily_units")
_LARGEST = 100_000


@dataclass(frozen=True)
class PlateletExtras:
    codes: Codes
    threshold: float
    units_each: float  # on a day with a transfusion
    typical: np.ndarray  # each feature's median, against which reasons are weighed
    others: np.ndarray  # see `demand.usual_of`, also for the dispersion
    dispersion: float
    daily_units: float
    seen_until: float  # the last window's day
    backtest: TotalsTest | None

    def extras(self) -> dict[str, Any]:
        known = {**vars(self), "codes": self.codes.as_texts()}
        return {name: np.asarray(value).tolist() for name, value in known.items() if value is not None}

    @classmethod
    def of(cls, model: Model) -> "PlateletExtras":
        if model.task != "platelets" or RISK not in model.heads:
            raise XlcalcError(
                f"This is a {model.task} model. A forecast needs one from: xlcalc fit platelets DATA -o MODEL"
            )
        amounts: dict[str, Any] = {key: model.number(key) for key in _AMOUNTS}
        amounts["others"] = model.numbers("others", 7)
        for key, values in amounts.items():
            if not 0 <= np.min(values) <= np.max(values) <= _LARGEST:
                raise XlcalcError(f"The model's {key} is impossible. Fit it again.")
        scores = model.numbers("backtest", len(TotalsTest._fields)) if "backtest" in model.extras else ()
        return cls(
            Codes.from_texts(model.texts("codes")),
            typical=model.numbers("typical"),
            seen_until=model.number("seen_until"),
            backtest=TotalsTest(*scores) if len(scores) else None,
            **amounts,
        )
