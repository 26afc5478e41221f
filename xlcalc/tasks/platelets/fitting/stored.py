"""What a platelet model keeps beside its parts: totals and settings, and nothing about any patient."""

from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np

from xlcalc.core.errors import XlcalcError
from xlcalc.models import Model
from xlcalc.tasks.platelets.fitting.demand import Backtest, Usual
from xlcalc.tasks.platelets.reader.codes import Codes

RISK = "p"
_LARGEST = 100_000


@dataclass(frozen=True)
class Stored:
    codes: Codes
    threshold: float
    units_each: float  # on a day with a transfusion
    typical: np.ndarray  # each feature's median, against which reasons are weighed
    usual: Usual
    daily_units: float
    seen_until: float  # the last window's day
    backtest: Backtest | None

    def extras(self) -> dict[str, Any]:
        return {
            "codes": self.codes.as_texts(),
            "threshold": self.threshold,
            "units_each": self.units_each,
            "typical": self.typical.tolist(),
            "others": self.usual.others.tolist(),
            "dispersion": self.usual.dispersion,
            "daily_units": self.daily_units,
            "seen_until": self.seen_until,
            **({"backtest": list(astuple(self.backtest))} if self.backtest else {}),
        }

    @classmethod
    def of(cls, model: Model) -> "Stored":
        if model.task != "platelets" or RISK not in model.heads:
            raise XlcalcError(
                f"This is a {model.task} model. A forecast needs one from: xlcalc fit platelets DATA -o MODEL"
            )
        for key in ("threshold", "units_each", "others", "dispersion", "daily_units"):
            values = model.numbers(key, 7) if key == "others" else model.number(key)
            if not 0 <= np.min(values) <= np.max(values) <= _LARGEST:
                raise XlcalcError(f"The model's {key} is impossible. Fit it again.")
        tested = "backtest" in model.extras
        return cls(
            Codes.from_texts(model.texts("codes")),
            model.number("threshold"),
            model.number("units_each"),
            model.numbers("typical"),
            Usual(model.numbers("others", 7), model.number("dispersion")),
            model.number("daily_units"),
            model.number("seen_until"),
            Backtest(*model.numbers("backtest", len(fields(Backtest))).tolist()) if tested else None,
        )
