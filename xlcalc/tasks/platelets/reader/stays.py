"""Hospital stays, in whole days. A patient is in at the end of a day if first <= day < last."""

import numpy as np
import pandas as pd

from xlcalc.tasks.platelets.reader.record import DAY, STILL_IN, in_order

DAYS_AFTER_A_COUNT = 3
_LONGEST_GAP = 7  # days between counts, in a stay whose end is unknown
_LONGEST_SILENCE = 60  # days with no count, after which an open stay was surely left open by mistake


def from_periods(periods: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """`periods` has patient, time, until, which is NaN while a stay lasts, and perhaps `doubtful`."""
    first, last = periods["time"] // DAY, periods["until"] // DAY
    signs = pd.concat([periods, counts])[["patient", "time"]].groupby("patient")["time"].max()
    forgotten = counts["time"].max() - periods["patient"].map(signs) > _LONGEST_SILENCE * DAY
    unknown = last.isna() & (periods.get("doubtful", False) | forgotten)
    if unknown.any():
        last[unknown] = _end_of_counts(periods[unknown], counts) + DAYS_AFTER_A_COUNT
    return _merged(periods["patient"], first, last.fillna(STILL_IN))


def _end_of_counts(starts: pd.DataFrame, counts: pd.DataFrame) -> pd.Series:
    """The last day of the run of counts, at most a week apart, that follows each start."""
    own = counts[counts["patient"].isin(starts["patient"])]
    days = [in_order(rows["patient"], rows["time"] // DAY) for rows in (starts, own)]
    every = np.unique(np.concatenate(days))
    ends = every[np.append(np.diff(every) > _LONGEST_GAP, True)]
    return starts["time"] // DAY + ends[np.searchsorted(ends, days[0])] - days[0]


def paired(admissions: pd.DataFrame, discharges: pd.DataFrame) -> pd.DataFrame:
    """Each admission, until the patient's next discharge."""
    starts, ends = (
        rows[["patient", "time"]].assign(number=rows.groupby("patient").cumcount()).sort_values("time")
        for rows in (admissions.drop_duplicates(), discharges.drop_duplicates())
    )
    ends["until"] = ends["time"].astype(float)
    at_once, later = (
        pd.merge_asof(starts, ends, on="time", by="patient", direction="forward", allow_exact_matches=exact)
        for exact in (True, False)
    )
    # A discharge at the very time of an admission ends a day case, or else the stay before a transfer.
    return at_once.where(at_once["number_y"] >= at_once["number_x"], later)


def from_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """For a source with no stays. It looks only backwards, so it leaks nothing."""
    days = counts["time"] // DAY
    return _merged(counts["patient"], days, days + DAYS_AFTER_A_COUNT)


def _merged(patient: pd.Series, first: pd.Series, last: pd.Series) -> pd.DataFrame:
    """Transfers, and intensive care within a stay, are encounters of their own."""
    order = np.argsort(in_order(patient, first), kind="stable")
    stays = pd.DataFrame({"patient": patient, "first": first, "last": last}).iloc[order].astype(np.int32)
    reached = np.maximum.accumulate(in_order(stays["patient"], stays["last"]))
    begins = np.ones(len(stays), bool)
    begins[1:] = in_order(stays["patient"], stays["first"])[1:] > reached[:-1]
    merged = stays.groupby(begins.cumsum()).agg({"patient": "first", "first": "first", "last": "max"})
    return merged.reset_index(drop=True)
