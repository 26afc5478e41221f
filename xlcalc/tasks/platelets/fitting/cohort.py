"""The paper's cohort. It is known only in hindsight, so it never decides who gets a forecast."""

import numpy as np

from xlcalc.tasks.platelets.calculator.quantities import NORMAL_RANGE
from xlcalc.tasks.platelets.fitting.features import Features
from xlcalc.tasks.platelets.fitting.windows import Windows, stay_on
from xlcalc.tasks.platelets.reader.record import DAY, Events

SHORTEST_STAY = 10


def paper_cohort(
    events: Events, windows: Windows, features: Features, last_day: int
) -> tuple[np.ndarray, dict[str, int]]:
    """Which windows are in it, and how many patients are left after each filter."""
    low, high = NORMAL_RANGE
    lowest = events.counts.groupby("patient")["value"].min()
    stay = stay_on(events, events.counts["patient"], events.counts["time"] // DAY)
    stays = events.stays.join(events.counts["value"].groupby(stay).agg(["size", "min"]))
    not_high = stays["patient"].isin(lowest.index[lowest <= high])
    long = not_high & (np.minimum(stays["last"], last_day) - stays["first"] >= SHORTEST_STAY)
    repeated = long & (stays["size"] > 1)
    kept = repeated & (stays["min"] <= low)
    chosen = kept.to_numpy()[windows.stay] & (features["lowest count"] < low)
    flow = {
        "Patients": len(events.patients),
        "with a platelet count": len(lowest),
        f"not always above {high} × 10^9/L": int((lowest <= high).sum()),
        f"with a stay of {SHORTEST_STAY} days or more": stays["patient"][long].nunique(),
        "with two or more counts in that stay": stays["patient"][repeated].nunique(),
        f"with a count of {low} or less in that stay": stays["patient"][kept].nunique(),
        f"with a window that has a count under {low}": len(np.unique(windows.patient[chosen])),
    }
    return chosen, flow
