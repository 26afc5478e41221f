"""A made-up flow sheet with an alert that stands and is then cleared, and a plain reading of the rule."""

import datetime

import numpy as np

START = datetime.datetime(2026, 3, 1, 8)


def check(patient, hours, total, systemic, post_filter=0.45):
    time = None if hours is None else START + datetime.timedelta(hours=hours)
    return {
        "patient": patient, "time": time, "total_ca": total, "systemic_ica": systemic,
        "post_filter_ica": post_filter,
    }  # fmt: skip


_FLOW = [
    (check("Bed 4", 0, 2.1, 1.1), "increase"),
    (check("Bed 5", 1, 2.2, 1.1), "increase"),
    (check("Bed 4", 2, None, 1.02), "increase"),
    (check("Bed 4", 4, 2.75, 1.0), "review"),
    (check("Bed 5", 5, None, 1.1), "increase"),
    (check("bed  4", 6, None, 1.05), "review"),
    (check("Bed 4", 8, 2.3, 1.04), "increase"),
    (check("Bed 4", 10, None, 1.03), "increase"),
]
FLOW, ADVICE = map(list, zip(*_FLOW, strict=True))


def columns(checks):
    return {name: [row[name] for row in checks] for name in checks[0]}


def random_checks(seed, count):
    """With ties, rows without a patient or a time, bad cells and swapped samples."""
    random = np.random.default_rng(seed)

    def one_of(*values):
        return values[random.integers(len(values))]

    return [
        check(
            one_of(*"AAaBBC?*", None),
            one_of(None, *range(12)),
            one_of(None, None, None, None, 2.1, 2.1, 3.2, 0.9, 88),
            one_of(None, None, 1.1, 1.1, 1.1, 1.1, 1.1, 1.1, 0.85),
            one_of(0.45, 0.45, 0.45, 0.3, "high"),
        )
        for _ in range(count)
    ]


def stands(own, checks, raises, clears):
    """Could a check of this patient that `raises` have come first, with none that surely `clears` since?"""
    if raises(own) or not own["patient"]:
        return raises(own)
    same = [row for row in checks if (row["patient"] or "").lower() == own["patient"].lower()]
    raised = [row["time"] for row in same if raises(row)]
    cleared = [row["time"] for row in same if clears(row) and row["time"]]
    if not own["time"]:
        return bool(raised) and not clears(own)
    return any(
        time <= own["time"] and not any(time < later <= own["time"] for later in cleared)
        if time
        else not clears(own)
        for time in raised
    )
