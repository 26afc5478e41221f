"""From staged facts to checked events. Every row that is left out is counted under one reason."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.units import PER_NL
from xlcalc.intake.columns.dates import offsets_in
from xlcalc.intake.columns.numerals import distinct_cells
from xlcalc.intake.columns.zones import Clock
from xlcalc.intake.fhir.fields import UNKNOWN_END
from xlcalc.intake.lists.bag_columns import unit_is_ml
from xlcalc.intake.lists.reader import for_each_text
from xlcalc.intake.lists.tally import RowTally
from xlcalc.tasks.platelets.calculator.quantities import COUNT_LIMITS, MOST_UNITS
from xlcalc.tasks.platelets.reader import stays
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.record import DAY, Events, in_order
from xlcalc.tasks.platelets.reader.roles import Role, concepts, roles_of
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged

logger = logging.getLogger("xlcalc")

_BATCH_ROWS = 500_000
_LATEST_REPORT = 3 * DAY  # a later stamp is that of an amendment or a data migration
_BAG_WORDS = ("", "1", "tk", "pool", "pools", "dose", "doses", "atd")
# A bare date stands for its noon. The offset is cut off first, as DuckDB's versions differ on it.
_MACROS = """
CREATE MACRO zone_of(text) AS ltrim(text[17:], ':.0123456789');
CREATE MACRO written_minutes(text) AS CASE WHEN text[5] = '-' AND text[:4] BETWEEN '1900' AND '2299' THEN
    floor(epoch(try_cast(text[:16] AS TIMESTAMP)) / 60) + CASE WHEN length(text) = 10 THEN 720 ELSE 0 END
    END;
"""
_WANTED = f"""
SELECT role, patient, fault, coalesce(unit, '') AS unit, value,
    length(time) IN (4, 7) AND try_cast(time[:4] AS INTEGER) > 0 AS partial,
    written_minutes(time) AS time, zone_of(time) AS time_zone,
    written_minutes(until) AS until, zone_of(until) AS until_zone,
    coalesce(until <> '{UNKNOWN_END}', false) AS ends, coalesce(until = '{UNKNOWN_END}', false) AS doubtful
FROM facts JOIN roles USING (kind, concept) LEFT JOIN subjects USING (subject)
WHERE role > {Role.OUTPATIENT:d}
"""


def collect(scratch: Scratch, staged: Staged, codes: Codes) -> Events:
    tally = staged.tally
    found = concepts(scratch, staged)
    found["role"] = np.array(roles_of(found, codes), np.int8)
    for role, reason in (
        (Role.OTHER_CODE, "a code that is not used"),
        (Role.OUTPATIENT, "an outpatient visit"),
    ):
        tally.left_out[reason] += int(found["rows"][found["role"] == role].sum())
    scratch.database.register("roles", found[["kind", "concept", "role"]])
    scratch.database.register("subjects", staged.subjects)
    parts: dict[str, list[pd.DataFrame]] = {}
    clock = Clock(codes.timezone)
    for batch in _batches(scratch):
        for name, rows in _sorted_out(_timed(batch, clock, tally), codes, tally):
            parts.setdefault(name, []).append(rows)
    _check_zones(clock)
    counts, transfusions, exposures, periods = (_in_order(parts.pop(name)) for name in list(parts))
    counts = tally.without(counts, _same_as_last(counts), "the same count twice")
    _check_count_unit(len(counts), tally.left_out[_IMPOSSIBLE_COUNT])
    return Events(
        patients=staged.patients,
        counts=counts.reset_index(drop=True),
        transfusions=_given_once(transfusions, tally),
        exposures=exposures,
        stays=_stays(periods, counts),
        codes=codes,
        read=tally.read,
        skipped=+tally.left_out,
        simulated=staged.simulated,
    )


def _batches(scratch: Scratch) -> Iterator[pd.DataFrame]:
    """At least one, even if empty."""
    scratch.database.execute(_MACROS)
    reader = scratch.database.sql(_WANTED).to_arrow_reader(_BATCH_ROWS)
    yield reader.schema.empty_table().to_pandas()
    for batch in reader:
        yield batch.to_pandas()


def _timed(rows: pd.DataFrame, clock: Clock, tally: RowTally) -> pd.DataFrame:
    tally.left_out.update(rows["fault"].value_counts().to_dict())
    rows = rows[rows["fault"].isna()]
    rows = tally.without(rows, rows["patient"].isna(), "no patient")
    rows = tally.without(rows, rows["partial"].eq(True), "a date with no day")
    rows = tally.without(rows, rows["time"].isna(), "no readable date")
    time, until = (
        clock.local(rows[name].to_numpy(float), _offsets(rows[f"{name}_zone"])) for name in ("time", "until")
    )
    return rows.assign(patient=rows["patient"].astype(np.int32), time=time.astype(np.int32), until=until)


def _offsets(zones: pd.Series) -> np.ndarray:
    cells, places = distinct_cells(zones)
    return offsets_in("00:00:00" + cells.fillna("").str.lower()).to_numpy(float)[places]


def _check_zones(clock: Clock) -> None:
    """With no time zone, times stand as written, if their offsets allow it."""
    clock.check("the events")
    if clock.ignored == {0}:
        logger.info("The times are in UTC, so days end at midnight UTC, unless you give --timezone.")


def _sorted_out(rows: pd.DataFrame, codes: Codes, tally: RowTally) -> Iterator[tuple[str, pd.DataFrame]]:
    role = rows["role"]
    yield "counts", _counts(rows[role == Role.COUNT], codes, tally)
    yield (
        "transfusions",
        _transfusions(rows[role.isin((Role.TRANSFUSION, Role.TRANSFUSION_PROCEDURE))], tally),
    )
    yield "exposures", rows.loc[role >= 0, ["patient", "time", "role"]].rename(columns={"role": "group"})
    periods = rows[role <= Role.STAY]
    backwards = periods["ends"] & ~(periods["until"] // DAY >= periods["time"] // DAY)
    yield (
        "stays",
        tally.without(periods, backwards, "a stay with no usable end")[
            ["patient", "time", "until", "role", "doubtful"]
        ],
    )


_IMPOSSIBLE_COUNT = "an impossible count"


def _counts(rows: pd.DataFrame, codes: Codes, tally: RowTally) -> pd.DataFrame:
    rows = tally.without(rows, rows["value"].isna(), "a count with no number")
    factors = {}
    for text, number in rows["unit"].value_counts().items():
        if unit := next(filter(None, map(PER_NL.find, (text or codes.count_unit).split("\t"))), None):
            factors[text] = unit.factor_to(PER_NL)
        else:
            tally.left_out[f"a count in the unknown unit {text.split(chr(9))[0][:20]!r}"] += number
    rows = rows[rows["unit"].isin(factors)]
    rows = rows.assign(value=rows["value"] * rows["unit"].map(factors).astype(float))
    rows = tally.without(rows, ~rows["value"].between(*COUNT_LIMITS), _IMPOSSIBLE_COUNT)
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


def _transfusions(rows: pd.DataFrame, tally: RowTally) -> pd.DataFrame:
    """A dose in millilitres, or none, is one unit."""
    in_bags = for_each_text(rows["unit"], _counts_bags, float)
    if len(unknown := rows["unit"][np.isnan(in_bags) & (rows["value"] > 1)]):
        logger.warning("Each dose in the unknown unit “%s” counts as one transfusion.", unknown.iloc[0][:20])
    units = rows["value"].where(in_bags == 1).fillna(1)
    rows = rows.assign(value=units.astype(np.float32))
    rows = tally.without(rows, rows["value"] == 0, "a transfusion of no units")
    rows = tally.without(rows, ~rows["value"].between(0, MOST_UNITS), "an impossible number of units")
    return rows[["patient", "time", "value", "role"]]


def _counts_bags(spellings: str) -> bool | None:
    for text in spellings.lower().split("\t"):
        in_ml = False if (bare := text.strip("{}[]")) in _BAG_WORDS else unit_is_ml(bare)
        if in_ml is not None:
            return not in_ml
    return None


def _given_once(rows: pd.DataFrame, tally: RowTally) -> pd.DataFrame:
    days = in_order(rows["patient"], rows["time"] // DAY)
    administered = (rows["role"] == Role.TRANSFUSION).to_numpy()
    twice = ~administered & np.isin(days, days[administered])
    rows = tally.without(rows, twice, "a transfusion also recorded as an administration")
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
        return stays.from_periods(whole if len(whole) else stays.paired(admissions, discharges), counts)
    logger.info(
        "No hospital stays were found, so a patient counts as in hospital for %d days from each "
        "platelet count.",
        stays.DAYS_AFTER_A_COUNT,
    )
    return stays.from_counts(counts)
