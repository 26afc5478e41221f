"""Which rows of the file are audited, with their groups, dates and case mix, and why the others are not."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing import repeats
from xlcalc.auditing.adjusting import case_mix_terms
from xlcalc.auditing.design import SMALLEST_COUNT, AuditDesign
from xlcalc.auditing.labels import Labels, near_matches, read_names
from xlcalc.auditing.period import DateRange, Days
from xlcalc.auditing.records import AuditRecords
from xlcalc.core.errors import XlcalcError
from xlcalc.core.quantities import AGE, HEIGHT, SEX
from xlcalc.intake.columns.values import read_identifiers
from xlcalc.stats.benchmark import check_group_count
from xlcalc.stats.case_mix import Term

Mask = NDArray[np.bool_]

REPEATED = "A copy of an earlier row"
SAME_DAY = "A further row for the same patient and day"
UNDATED = "No plausible date, so not in the period"
OTHER_DATES = "Outside the period"
SMALL_GROUP = f"In a group of under {SMALLEST_COUNT}"

_STRAY_DAYS = 5 * 365
_PROCEDURE_HEADER = re.compile(
    r"(surgical |planned |main |primary )?(procedure|operation|surgery|eingriff|prozedur|op)"
    r" ?(name|type|code|group|art)?"
)


@dataclass(frozen=True, kw_only=True)
class AuditedOperations:
    """Arrays have one entry for each row of the file."""

    records: AuditRecords
    left_out: Labels  # the reason, or "" for an audited operation
    original: NDArray[np.intp]  # the row that stands for this one
    previous: Mask
    history: Mask  # dated, and no later than the period
    dates: Days | None
    period: DateRange | None
    previous_period: DateRange | None
    by: str | None  # the header
    groups: Labels | None
    merged: Mapping[str, list[str]]  # a group's other spellings
    near_matches: tuple[tuple[str, str], ...]
    small_groups: tuple[str, ...]  # left out of an anonymised report
    procedure: str | None  # the header
    procedures: Labels | None
    adjust: tuple[str, ...]  # the headers
    terms: tuple[Term, ...]  # for the current and the previous operations
    date_problem: str  # why a date column that nobody named was not used

    @property
    def current(self) -> Mask:
        return self.left_out == ""

    def terms_of(self, rows: NDArray[np.intp]) -> list[Term]:
        places = np.cumsum(self.current | self.previous)[rows] - 1
        return [term.among(places) for term in self.terms]


def select(records: AuditRecords, design: AuditDesign) -> AuditedOperations:
    by = records.header(design.by) if design.by else None
    groups, merged = read_names(records.table[by]) if by else (None, {})
    dates, date_problem = _dates(records, design)
    left_out, original = _repeats(records, dates)
    counted = left_out == ""
    period, before = _periods(None if dates is None else dates[counted], design)
    history = previous = np.zeros(len(records), bool)
    if dates is not None and period:
        history = counted & (dates <= period.last)
        previous = counted & before.holds(dates) if before else previous
        if design.start is not None or design.end is not None:
            left_out[counted & ~period.holds(dates)] = OTHER_DATES
            left_out[counted & np.isnat(dates)] = UNDATED
    if not (left_out == "").any():
        raise XlcalcError(f"The file has no operation from {period}. Check --from and --to.")
    small = _leave_out_small(groups, left_out) if design.anonymise else ()
    # With earlier months in the charts, subtraction could give away a few days of the period before.
    history = history & (left_out == "") if design.anonymise else history
    procedure = _procedure_header(records)
    adjust = tuple(dict.fromkeys(map(records.header, design.adjust)))
    return AuditedOperations(
        records=records,
        left_out=left_out,
        original=original,
        previous=previous,
        history=history,
        dates=dates,
        period=period,
        previous_period=before,
        by=by,
        groups=groups,
        merged=merged,
        near_matches=() if groups is None else tuple(near_matches(sorted(set(groups[left_out == ""])))),
        small_groups=small,
        procedure=procedure,
        procedures=read_names(records.table[procedure])[0] if procedure else None,
        adjust=adjust,
        terms=case_mix_terms(records, np.flatnonzero((left_out == "") | previous), adjust, by),
        date_problem=date_problem,
    )


def _repeats(records: AuditRecords, dates: Days | None) -> tuple[Labels, NDArray[np.intp]]:
    table, own = records.table, np.arange(len(records))
    patient, identified = records.role("patient"), np.zeros(len(records), bool)
    for header in filter(None, (patient, records.role("case"))):
        identified |= read_identifiers(table[header]).notna().to_numpy()
    picked = records.cases.joining.columns if records.cases.joining else {}
    original = repeats.originals(table.drop(columns=list(picked)), identified)
    reasons = np.where(original == own, "", REPEATED).astype(object)
    if patient and dates is not None:
        # Two people may share a placeholder for their number.
        original = repeats.same_day(table[patient], dates, *map(records.sound, (SEX, AGE, HEIGHT)))[original]
        reasons[(original != own) & (reasons == "")] = SAME_DAY
    return reasons, original


def _leave_out_small(groups: Labels | None, left_out: Labels) -> tuple[str, ...]:
    """Were such groups in any total, subtraction would give their figures away."""
    small: tuple[str, ...] = ()
    if groups is not None:
        sizes = Counter(groups[left_out == ""])
        check_group_count(len(sizes))
        small = tuple(name for name, n in sizes.items() if n < SMALLEST_COUNT)
        left_out[(left_out == "") & np.array([sizes[name] < SMALLEST_COUNT for name in groups])] = SMALL_GROUP
    if (left_out == "").sum() < SMALLEST_COUNT:
        raise XlcalcError(f"An anonymised report needs a group of at least {SMALLEST_COUNT} cases.")
    return small


def _procedure_header(records: AuditRecords) -> str | None:
    """Only by its name: another column may hold the names of people."""
    for header in records.table.columns:
        if _PROCEDURE_HEADER.fullmatch(re.sub(r"[\W_]+", " ", str(header)).strip().casefold()):
            return header
    return None


def _dates(records: AuditRecords, design: AuditDesign) -> tuple[Days | None, str]:
    needed = bool(design.date) or design.start is not None or design.end is not None
    joining = records.cases.joining
    header = records.header(design.date) if design.date else records.role("surgery_date")
    try:
        if joining and not design.date:
            dates = joining.operations["start"].to_numpy().astype("datetime64[D]")
        elif header:
            dates = records.days(header)
        elif needed:
            raise XlcalcError("--from and --to need the day of surgery. Name its column with --date.")
        else:
            return None, ""
        if np.isnat(dates).all():
            raise XlcalcError(f"The column {header} holds no dates. Give --date the day of surgery.")
    except XlcalcError as error:
        if needed:
            raise
        return None, str(error)
    # One mistyped year, or a placeholder such as 1900-01-01, would flatten the trend.
    days = np.where(np.isnat(dates), np.nan, dates.astype(float))
    early, late = np.nanquantile(days, [0.25, 0.75])
    reach = max(3 * (late - early), _STRAY_DAYS)
    return np.where((days < early - reach) | (days > late + reach), np.datetime64("NaT"), dates), ""


def _periods(dates: Days | None, design: AuditDesign) -> tuple[DateRange | None, DateRange | None]:
    if dates is None:
        return None, None
    first = np.nanmin(dates) if design.start is None else design.start
    last = np.nanmax(dates) if design.end is None else design.end
    if first > last:
        held = DateRange(np.nanmin(dates), np.nanmax(dates))
        raise XlcalcError(f"The period ends before it starts. Check --from and --to: the file covers {held}.")
    period = DateRange(first, last)
    return period, None if design.start is None else period.previous
