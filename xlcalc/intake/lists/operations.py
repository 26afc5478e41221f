"""The cases as the lists need them: each one's patient, start, end and stay."""

import logging
from itertools import takewhile

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.dates import at_time_of_day, parse_dates
from xlcalc.intake.columns.finding import columns_called, listed, option
from xlcalc.intake.columns.values import read_identifiers
from xlcalc.intake.lists.layout import ListColumn, roles_in
from xlcalc.intake.lists.reader import TimedList, read_times
from xlcalc.intake.settings import Settings

STAY_DAYS = 30  # where there is no date of discharge
_A_DAY = pd.Timedelta(days=1)
_EARLIEST_USUAL_START = pd.Timedelta(hours=7)
_STARTS = r"start|begin|incision|knife|schnitt(?! ?naht)|uhrzeit"
_ROLES = {
    "surgery_time": (
        "(time)?(skin)?(incision|knifetoskin)(date)?(time)?|(haut)?schnitt(zeit)?",
        "(surgery|surgical|operation|op|procedure|case)?(start|beginn?)(datetime|time|zeit)?",
        "(time)?(in|into)(theatre|room|or)(time)?",
    ),
    "surgery_end": (
        "(procedure|case)(end|finish)(time)?|(surgery|operation|op)(finish|stop)(time)?|hautnaht",
    ),
}


class CaseIdentities:
    """A number for each case's patient, and the patient that an identifier in a list stands for."""

    def __init__(self, table: pd.DataFrame, settings: Settings) -> None:
        self._table, self._named = table, settings.entries("columns")
        also = roles_in(table.columns)
        found = {
            role: settings.header(table, role) or (None if role in self._named else also.get(role))
            for role in ("patient", "case")
        }
        self.headers = {role: header for role, header in found.items() if header}
        self.patients = np.full(len(table), -1)
        for header in takewhile(lambda _: (self.patients < 0).any(), self.headers.values()):
            numbers = pd.factorize(read_identifiers(table[header]).str.lower())[0]
            self.patients = np.where(
                (self.patients < 0) & (numbers >= 0), numbers + self.patients.max() + 1, self.patients
            )

    def link(self, source: TimedList) -> "PatientLink":
        """By a column that both have, and else by the patient, or the case, of each."""
        shared = [role for role in ("patient", "case") if role in source.roles and role in self.headers]
        role = (
            shared[0]
            if shared
            else "case"
            if source.roles.keys() & {"patient", "case"} == {"case"}
            else "patient"
        )
        header = self.headers.get(role)
        if header and role not in source.named and (same := columns_called(source.headers, header)):
            source.roles[role] = same[0]
        elif source.roles.get(role) in self._table and role not in self._named:
            header = source.roles[role]
        source.require(role)
        if header is None:
            raise XlcalcError(f'{source.name} is by {role}. For the cases, give --column {role}="HEADER".')
        return PatientLink(source, role, read_identifiers(self._table[header]), self.patients)


class PatientLink:
    def __init__(self, source: TimedList, role: str, identifiers: pd.Series, patients: np.ndarray) -> None:
        self.source, self.role, self.identifiers = source, role, identifiers.reset_index(drop=True)
        self.patients = np.where(identifiers.notna(), patients, -1)
        self.listed = pd.Series(dtype="str")  # the list's different identifiers, once it has been read

    def owners(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's patient: missing where it names none, and -1 for one who is not among the cases."""
        places, theirs = pd.factorize(
            read_identifiers(rows["identifier"].rename(self.source.roles[self.role]))
        )
        self.listed = pd.Series(theirs)
        own, theirs = _comparable(self.identifiers.dropna(), self.listed)
        patients = pd.Series(self.patients[own.index], own).groupby(level=0).first()
        return pd.Series(np.append(patients.reindex(theirs).fillna(-1), np.nan)[places], rows.index)

    @property
    def comparison(self) -> str:
        return (
            f"The cases have {listed(self.identifiers.dropna().unique()[:3])} under "
            f"“{self.identifiers.name}”; the list "
            f"has {listed(self.listed[:3]) or 'none'} under "
            f"“{self.source.roles[self.role]}”. If those are different "
            f'kinds of number, give --column {self.role}="HEADER" or {self.source.offer(self.role)}.'
        )


def _comparable(own: pd.Series, theirs: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Without the zeros, spaces and capitals that one list may have lost, unless they tell patients apart."""
    bare = [
        side.str.lower().str.replace(r"\.0$|[\s'-]", "", regex=True).str.lstrip("0") for side in (own, theirs)
    ]
    return (bare[0], bare[1]) if bare[0].nunique() == own.nunique() else (own, theirs)


def operations_of(table: pd.DataFrame, settings: Settings, patients: np.ndarray) -> pd.DataFrame:
    """patient, start, end, timed, has_end, stay_start and stay_end, in the order of the cases."""
    table, named = table.reset_index(drop=True), settings.entries("columns")
    also = roles_in(table.columns, _ROLES)
    date, clock, ending, admission, discharge = (
        (None if role in named else also.get(role)) or settings.header(table, role)
        for role in ("surgery_date", "surgery_time", "surgery_end", "admission_date", "discharge_date")
    )
    start = end = pd.Series(pd.NaT, table.index, "datetime64[us]")
    if date:
        clock = None if clock == date else clock
        start = read_times(table[date], table[clock] if clock else None, settings)
        if start.isna().all():
            raise XlcalcError(f'“{date}” holds no dates. Give --column surgery_date="HEADER".')
        if clock and "surgery_time" not in named:
            _refuse_durations(ListColumn(clock, table[clock]), start)
        logging.getLogger("xlcalc").info("Time of surgery: %s.", listed(filter(None, (date, clock, ending))))
    if ending:
        by_clock = at_time_of_day(start.dt.normalize(), table[ending], settings.clock)
        end = parse_dates(table[ending], settings.date_order, settings.clock).fillna(
            start + (by_clock - start) % _A_DAY
        )
    has_end = (end >= start) & (end - start < 2 * _A_DAY)
    first, last = (
        parse_dates(table[header], settings.date_order, settings.clock).dt.normalize()
        if header
        else start.where(start.isna())
        for header in (admission, discharge)
    )
    day = start.dt.normalize()
    operations = pd.DataFrame(
        {
            "patient": patients,
            "start": start,
            "end": end.where(has_end, start),
            "timed": start.notna() & (start != day),
            "has_end": has_end,
            "stay_start": first.where(first <= day, day),
            "stay_end": (last + _A_DAY).where(last >= day, start + STAY_DAYS * _A_DAY),
        }
    )
    return _without_overlap(operations)


def _refuse_durations(column: ListColumn, start: pd.Series) -> None:
    """A header such as "Operation time" may mean when it began, or how long it took."""
    hours = (start - start.dt.normalize())[lambda own: own > pd.Timedelta(0)]
    if not column.says(_STARTS) and not column.is_date and hours.median() < _EARLIEST_USUAL_START:
        raise XlcalcError(
            f"“{column.header}” holds times such as “{column.texts[0]}”, which may "
            "be how long surgery took. Give "
            f"{option('--column', 'surgery_time', column.header)} if they say when it began, "
            f"or {option('--column', 'surgery_time', '')} if no column does."
        )


def _without_overlap(operations: pd.DataFrame) -> pd.DataFrame:
    """The patient's next operation ends a stay, so that no unit counts twice."""
    known = operations[(operations["patient"] >= 0) & operations["start"].notna()]
    each = known.groupby(["patient", "start"]).agg({"stay_start": "min", "stay_end": "max"}).reset_index()
    following = each.groupby("patient")["start"].shift(-1)
    each["stay_end"] = each["stay_end"].mask(following < each["stay_end"], following)
    previous = each.groupby("patient")["stay_end"].shift()
    each["stay_start"] = each["stay_start"].mask(previous > each["stay_start"], previous)
    return operations.drop(columns=["stay_start", "stay_end"]).merge(each, "left", ["patient", "start"])
