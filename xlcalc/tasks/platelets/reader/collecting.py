"""From staged facts to checked events. Every row that is left out is counted under one reason."""

import logging
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.units import PER_NL
from xlcalc.intake.columns.zones import Clock
from xlcalc.tasks.platelets.calculator.quantities import COUNT_LIMITS, MOST_UNITS
from xlcalc.tasks.platelets.reader import stays, times
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.record import DAY, Events, in_order
from xlcalc.tasks.platelets.reader.roles import Role, concepts, roles_of
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged

_BATCH_ROWS = 500_000
_LATEST_REPORT = 3 * DAY  # a later stamp is that of an amendment or a data migration
_UNIT_WORDS = (
    "",
    "u",
    "unit",
    "units",
    "{unit}",
    "bag",
    "bags",
    "{bag}",
    "pack",
    "1",
    "tk",
    "beutel",
    "einheit",
)
_WANTED = f"""
SELECT role, patient, fault, coalesce(unit, '') AS unit, value,
    length(time) IN (4, 7) AND try_cast(time[:4] AS INTEGER) > 0 AS partial,
    written_minutes(time) AS time, offset_minutes(offset_text(time)) AS time_offset,
    written_minutes(until) AS until, offset_minutes(offset_text(until)) AS until_offset,
    until IS NOT NULL AS ends
FROM facts JOIN roles USING (kind, concept) LEFT JOIN subjects USING (subject)
WHERE role > {Role.OUTPATIENT:d}
"""


class _Sieve:
    """Drops rows, and counts them by reason."""

    def __init__(self, skipped: Counter[str]) -> None:
        self.skipped = skipped.copy()

    def without(self, rows: pd.DataFrame, bad: pd.Series | np.ndarray, reason: str) -> pd.DataFrame:
        self.skipped[reason] += int(bad.sum())
        return rows[~bad] if bad.any() else rows


def collect(scratch: Scratch, staged: Staged, codes: Codes) -> Events:
    sieve = _Sieve(staged.skipped)
    found = concepts(scratch, staged)
    found["role"] = np.array(roles_of(found, codes), np.int8)
    for role, reason in (
        (Role.OTHER_CODE, "a code that is not used"),
        (Role.OUTPATIENT, "an outpatient visit"),
    ):
        sieve.skipped[reason] += int(found["rows"][found["role"] == role].sum())
    scratch.database.register("roles", found[["kind", "concept", "role"]])
    scratch.database.register("subjects", staged.subjects)
    parts: dict[str, list[pd.DataFrame]] = {}
    clock = Clock(codes.timezone)
    for batch in _batches(scratch):
        for name, rows in _sorted_out(_timed(batch, clock, sieve), codes, sieve):
            parts.setdefault(name, []).append(rows)
    times.check(clock)
    counts, transfusions, exposures, periods = (_in_order(parts.pop(name)) for name in list(parts))
    counts = sieve.without(counts, _same_as_last(counts), "the same count twice")
    _check_count_unit(len(counts), sieve.skipped[_IMPOSSIBLE_COUNT])
    return Events(
        patients=staged.patients,
        counts=counts.reset_index(drop=True),
        transfusions=_given_once(transfusions, sieve),
        exposures=exposures,
        stays=_stays(periods, counts),
        codes=codes,
        read=staged.read,
        skipped=+sieve.skipped,
        simulated=staged.simulated,
    )


def _batches(scratch: Scratch) -> Iterator[pd.DataFrame]:
    """At least one, even if empty."""
    scratch.database.execute(times.MACROS)
    reader = scratch.database.sql(_WANTED).to_arrow_reader(_BATCH_ROWS)
    yield reader.schema.empty_table().to_pandas()
    for batch in reader:
        yield batch.to_pandas()


def _timed(rows: pd.DataFrame, clock: Clock, sieve: _Sieve) -> pd.DataFrame:
    sieve.skipped.update(rows["fault"].value_counts().to_dict())
    rows = rows[rows["fault"].isna()]
    rows = sieve.without(rows, rows["patient"].isna(), "no patient")
    rows = sieve.without(rows, rows["partial"].eq(True), "a date with no day")
    rows = sieve.without(rows, rows["time"].isna(), "no readable date")
    time, until = (
        clock.local(rows[name].to_numpy(float), rows[f"{name}_offset"].to_numpy(float))
        for name in ("time", "until")
    )
    return rows.assign(patient=rows["patient"].astype(np.int32), time=time.astype(np.int32), until=until)


def _sorted_out(rows: pd.DataFrame, codes: Codes, sieve: _Sieve) -> Iterator[tuple[str, pd.DataFrame]]:
    role = rows["role"]
    yield "counts", _counts(rows[role == Role.COUNT], codes, sieve)
    yield (
        "transfusions",
        _transfusions(rows[role.isin((Role.TRANSFUSION, Role.TRANSFUSION_PROCEDURE))], sieve),
    )
    yield "exposures", rows.loc[role >= 0, ["patient", "time", "role"]].rename(columns={"role": "group"})
    periods = rows[role <= Role.STAY]
    backwards = periods["ends"] & ~(periods["until"] // DAY >= periods["time"] // DAY)
    yield (
        "stays",
        sieve.without(periods, backwards, "a stay with no usable end")[["patient", "time", "until", "role"]],
    )


_IMPOSSIBLE_COUNT = "an impossible count"


def _counts(rows: pd.DataFrame, codes: Codes, sieve: _Sieve) -> pd.DataFrame:
    rows = sieve.without(rows, rows["value"].isna(), "a count with no number")
    factors = {}
    for text, number in rows["unit"].value_counts().items():
        if unit := PER_NL.find(text or codes.count_unit):
            factors[text] = unit.factor_to(PER_NL)
        else:
            sieve.skipped[f"a count in the unknown unit {text[:20]!r}"] += number
    rows = rows[rows["unit"].isin(factors)]
    rows = rows.assign(value=rows["value"] * rows["unit"].map(factors).astype(float))
    rows = sieve.without(rows, ~rows["value"].between(*COUNT_LIMITS), _IMPOSSIBLE_COUNT)
    # A sample drawn before midnight and reported after it was not known when that day ended.
    late = (rows["until"] // DAY > rows["time"] // DAY) & (rows["until"] - rows["time"] <= _LATEST_REPORT)
    time = np.where(late, rows["until"], rows["time"]).astype(np.int32)
    return pd.DataFrame({"patient": rows["patient"], "time": time, "value": rows["value"].astype(np.float32)})


def _check_count_unit(usable: int, impossible: int) -> None:
    if impossible > usable:
        raise XlcalcError(
            f"{impossible:,} of {usable + impossible:,} platelet counts are outside {COUNT_LIMITS[0]} to "
            f'{COUNT_LIMITS[1]:,} × 10^9/L. If they are per µL, put count_unit = "/uL" under [platelets] '
            "in the site file."
        )


def _transfusions(rows: pd.DataFrame, sieve: _Sieve) -> pd.DataFrame:
    """A dose in millilitres, or none, is one unit."""
    units = rows["value"].where(rows["unit"].str.lower().isin(_UNIT_WORDS)).fillna(1)
    rows = rows.assign(value=units.astype(np.float32))
    rows = sieve.without(rows, rows["value"] == 0, "a transfusion of no units")
    rows = sieve.without(rows, ~rows["value"].between(0, MOST_UNITS), "an impossible number of units")
    return rows[["patient", "time", "value", "role"]]


def _given_once(rows: pd.DataFrame, sieve: _Sieve) -> pd.DataFrame:
    days = in_order(rows["patient"], rows["time"] // DAY)
    administered = (rows["role"] == Role.TRANSFUSION).to_numpy()
    twice = ~administered & np.isin(days, days[administered])
    rows = sieve.without(rows, twice, "a transfusion also recorded as an administration")
    return rows.drop(columns="role").reset_index(drop=True)


def _in_order(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Ties are broken by the third column, so that the order of reading does not matter."""
    rows = pd.concat(parts, ignore_index=True)
    order = np.lexsort((rows.iloc[:, 2], in_order(rows["patient"], rows["time"])))
    return rows.iloc[order].reset_index(drop=True)


def _same_as_last(rows: pd.DataFrame) -> pd.Series:
    return rows.eq(rows.shift()).all(axis="columns")


def _stays(periods: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    whole, admissions, discharges = (
        periods[periods["role"] == role] for role in (Role.STAY, Role.ADMISSION, Role.DISCHARGE)
    )
    if len(whole) + len(admissions):
        return stays.from_periods(whole if len(whole) else stays.paired(admissions, discharges))
    logging.getLogger("xlcalc").info(
        "No hospital stays were found, so a patient counts as in hospital for %d days from each "
        "platelet count.",
        stays.DAYS_AFTER_A_COUNT,
    )
    return stays.from_counts(counts)
