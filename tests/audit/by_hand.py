"""Each indicator from its published definition, one patient at a time, with nothing of xlcalc's."""

from collections import defaultdict
from datetime import timedelta

import pandas as pd

HOUR = timedelta(hours=1)


def by_hand(operations, labs, transfusions):
    """A row for each thing counted: its key, surgeon, day of surgery, and what it adds above and below."""
    results, bags, rows = defaultdict(list), defaultdict(list), []
    for row in labs.itertuples():
        results[row.patient, row.test].append((row.time, row.value))
    for row in transfusions.itertuples():
        bags[row.patient].append(row.time)
    for one in operations.itertuples():
        hb, ferritin = sorted(results[one.patient, "Hb"]), results[one.patient, "Ferritin"]
        counted = [
            *_operation(one, hb, ferritin, len(bags[one.patient])),
            *_ward(one, hb, sorted(bags[one.patient])),
        ]
        rows += [(key, one.surgeon, one.surgery_start, *counts) for key, *counts in counted]
    return pd.DataFrame(rows, columns=["key", "surgeon", "day", "numerator", "denominator"]).astype(
        {"numerator": int}
    )


def _operation(one, hb, ferritin, units):
    before = [value for time, value in hb if time < one.surgery_start][-1]
    anaemic = before < (130 if one.sex == "M" else 120)
    yield "anaemia", anaemic, 1
    yield "hb_under_130", before < 130, 1
    if one.emergency == "no":
        yield (
            "screened_in_time",
            any(21 <= (one.surgery_start.date() - t.date()).days <= 90 for t, _ in hb),
            1,
        )
    if anaemic:
        yield "iron_studies", bool(ferritin), 1
    if anaemic and ferritin and ferritin[0][1] < 30:
        yield "iron_treated", one.iron_given == "yes", 1
    if one.txa in ("yes", "no"):
        yield "txa", one.txa == "yes", 1
    yield "salvage", one.salvaged_ml > 0, 1
    yield "transfused", units > 0, 1
    yield "units_per_100", 100 * units, 1
    yield "major_bleeding", units > 0 or any(value < 70 for time, value in hb if time > one.surgery_end), 1
    yield "crossmatch_ratio", one.crossmatched_units, units


def _ward(one, hb, bags):
    def between(start, stop):
        return [value for time, value in hb if start < time <= stop]

    bags, episodes = [time for time in bags if time > one.surgery_end], []
    for time in bags:
        if episodes and time - episodes[-1][-1] < 6 * HOUR and not between(episodes[-1][-1], time):
            episodes[-1].append(time)
        else:
            episodes.append([time])
    for episode in (episode for episode in episodes if len(episode) < 4):
        before, after = (
            between(episode[0] - 24 * HOUR, episode[0]),
            between(episode[-1], episode[-1] + 18 * HOUR),
        )
        yield "single_unit", len(episode) == 1, 1
        yield "hb_before_transfusion", bool(before), 1
        if before:
            yield "restrictive", before[-1] < 80, 1
        if after:
            yield "overtransfused", after[0] >= 100, 1
        for time in episode:
            following = next((later for later in bags if later > time), time + 24 * HOUR)
            yield "rechecked", bool(between(time, following)), 1
