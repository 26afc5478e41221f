"""Dates and times in the usual spellings."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.numerals import distinct_cells
from xlcalc.intake.columns.zones import Clock

EPOCH = "epoch"  # the key in a table's attrs of its day number 0, where that is not the usual one

_MONTHS = {
    name: month
    for month, names in enumerate(
        (
            "jan jän",
            "feb",
            "mar mär mrz mae",
            "apr",
            "may mai",
            "jun",
            "jul",
            "aug",
            "sep",
            "oct okt",
            "nov",
            "dec dez",
        ),
        start=1,
    )
    for name in names.split()
}
_CLOCK = (
    r"(?P<hour>\d\d?)[:.h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?:z|utc|gmt|uhr|[+-]\d\d:?(?:\d\d)?)?"
)
_ZONE = (
    r"(?:^|[ t:])\d\d?[:.h]\d\d(?::\d\d)?(?:[.,]\d+)? ?(?:[ap]\.?m\.?)?"
    r" ?(?:z|utc|gmt|(?P<sign>[+-])(?P<hour>\d\d):?(?P<minute>\d\d)?)$"
)
_SPAN = r"(?:^| )\d\d?[:.h]\d\d ?-\d\d:?(?:\d\d)?$"  # 08:00-10:30 is no offset
_WEEKDAY = r"(?:(?:mo|di|mi|do|fr|sa|so|tu|we|th|su)[a-z]*\.?,? )?"
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})[a-zä]*\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_UNAMBIGUOUS = (
    r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
    rf"{_DAY}[ /-]?{_MONTH}[ ,/-]*{_YEAR}",
    rf"{_MONTH}[ /-]{_DAY}[ ,/-]+{_YEAR}",
    rf"(?P<y>\d{{4}})[ /-]{_MONTH}[ /-]{_DAY}",
)
_COMPACT = (
    r"^(?P<y>(?:19|2[0-2])\d\d)(?P<m>\d\d)(?P<d>\d\d)"
    r"(?:[t ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?)?$"
)
_THREE_NUMBERS = r"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?(?P<c>\d{4}|\d\d)"
_SERIALS = (10_000, 120_000)  # spreadsheet day numbers, 1927 to 2228
_USUAL_EPOCH = "1899-12-30"
_MONTHS_IN_A_YEAR, _TOO_MANY_FOR_CHANCE = 12, 8
_LAST_SHORT_YEAR = 68
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MINUTE = pd.Timedelta(minutes=1)
_DTYPE = "datetime64[us]"


def as_date(value: Any, place: str, otherwise: str = "") -> datetime.date:
    """The date that an option or a setting gives, at `place`."""
    try:
        day = value if isinstance(value, datetime.date) else datetime.date.fromisoformat(str(value).strip())
        return datetime.date(day.year, day.month, day.day)
    except (ValueError, TypeError):
        raise XlcalcError(
            f"{place} has “{value}”. Give a date as year-month-day, such as 2026-03-31{otherwise}."
        ) from None


def parse_dates(column: pd.Series, order: str | None, clock: Clock) -> pd.Series:
    if column.dtype.kind == "M":
        written = column.dt.tz_localize(None).astype(_DTYPE)
        if column.dt.tz is None:
            return written
        return _on(clock, written, (written - column.dt.tz_convert(None)) / _MINUTE)
    try:
        if isinstance(column.dtype, pd.StringDtype):
            times = pa.array(column).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
            return pd.Series(times, column.index, name=column.name)
    except pa.ArrowInvalid:
        pass  # not every cell is ISO 8601
    cells, places = distinct_cells(column)
    texts = cells.str.lower().str.replace("[ \t\xa0\u202f]+", " ", regex=True).str.strip()
    times = _serials(texts, column.attrs.get(EPOCH, _USUAL_EPOCH)).fillna(_assembled(_parts(texts, _COMPACT)))
    for pattern in _UNAMBIGUOUS:
        times = times.fillna(_assembled(_parts(texts[times.isna()], _whole(pattern))))
    _refuse_half_converted(times.dropna(), texts[times.isna()], str(column.name))
    times = times.fillna(_in_order(texts[times.isna()], str(column.name), order))
    times = _on(clock, times, offsets_in(texts))
    return pd.Series(times.to_numpy(_DTYPE)[places], column.index, name=column.name)


def _refuse_half_converted(converted: pd.Series, texts: pd.Series, name: str) -> None:
    """A spreadsheet set to the other order swaps day and month where it can, and leaves the rest as text."""
    days = converted.dt.normalize().drop_duplicates()
    swappable = days[days.dt.day != days.dt.month]
    if swappable.empty or days.dt.day.max() > _MONTHS_IN_A_YEAR:
        return
    parts = _parts(texts, _whole(_THREE_NUMBERS))
    unconvertible = np.maximum(_numbers(parts["a"]), _numbers(parts["b"])) > _MONTHS_IN_A_YEAR
    if unconvertible.any() and (unconvertible.all() or len(days) >= _TOO_MANY_FOR_CHANCE):
        raise XlcalcError(
            f"“{name}” has dates as text, such as “{texts[unconvertible.idxmax()]}”, beside converted ones "
            f"whose day is never over 12, such as {swappable.iloc[0]:%d %b %Y}. A spreadsheet has probably "
            "swapped day and month in those. Use the original export; or, if they are right, retype the "
            "text as dates."
        )


def offsets_in(texts: pd.Series) -> pd.Series:
    """In minutes, or NaN."""
    zones = _parts(texts[~texts.str.contains(_SPAN)], _ZONE)
    return (_seconds(zones) / np.where(zones["sign"] == "-", -60, 60)).reindex(texts.index)


def _on(clock: Clock, written: pd.Series, offsets: pd.Series) -> pd.Series:
    """A column of midnights holds dates alone, which are in no zone."""
    if (written == written.dt.normalize())[written.notna() & offsets.notna()].all():
        return written
    minutes = ((written - pd.Timestamp(0)) // _MINUTE).to_numpy(float)
    local = clock.local(minutes, offsets.to_numpy(float))
    return (written + pd.to_timedelta(np.nan_to_num(local - minutes), "min")).astype(_DTYPE)


def at_time_of_day(days: pd.Series, column: pd.Series, clock: Clock) -> pd.Series:
    """`column` holds "08:30", "8:30 PM", 0830, a fraction of a day or a full timestamp. Otherwise NaT."""
    cells, places = distinct_cells(column)
    texts = cells.str.lower().str.strip()
    seconds = (pd.to_numeric(texts.where(texts.str.fullmatch(r"0\.[0-9]+"))) * 86_400).round()
    for pattern in (rf"(?:^|[ t]){_CLOCK}$", r"^(?P<hour>\d\d?)(?P<minute>\d\d)$"):
        seconds = seconds.fillna(_seconds(_parts(texts, pattern)))
    written = days + pd.to_timedelta(seconds.to_numpy(float)[places], unit="s")
    return _on(clock, written, offsets_in(texts).take(places).set_axis(days.index))


def _whole(pattern: str) -> str:
    return rf"^{_WEEKDAY}{pattern}(?:(?:,? |[t:]| at | um ){_CLOCK})?$"


def _parts(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """The named groups of the texts that match."""
    found = pc.extract_regex(pa.chunked_array(pa.array(texts, pa.large_string())), pattern)
    parts = pa.Table.from_struct_array(found.combine_chunks()).to_pandas().set_axis(texts.index)
    return parts[found.is_valid().to_numpy()]


def _numbers(texts: pd.Series) -> pd.Series:
    return texts.mask(texts == "", "0").astype("int64[pyarrow]").astype("int64")


def _seconds(parts: pd.DataFrame) -> pd.Series:
    hour, minute = _numbers(parts["hour"]), _numbers(parts["minute"])
    second = _numbers(parts["second"]) if "second" in parts else 0
    if "half" in parts:
        hour = hour.mask(parts["half"] != "", hour % 12 + 12 * parts["half"].str.startswith("p"))
    seconds = hour * 3600 + minute * 60 + second
    return seconds.where((seconds <= 86_400) & (minute < 60))


def _assembled(parts: pd.DataFrame) -> pd.Series:
    if parts.empty:
        return pd.Series(dtype=_DTYPE)
    year = _numbers(parts["y"])
    year = year.mask(year < 100, year + np.where(year > _LAST_SHORT_YEAR, 1900, 2000))
    month = _numbers(parts["m"]) if parts["m"].iloc[0].isdigit() else parts["m"].map(_MONTHS)
    days = pd.to_datetime(
        pd.DataFrame({"year": year, "month": month, "day": _numbers(parts["d"])}), errors="coerce"
    )
    return (days + pd.to_timedelta(_seconds(parts), unit="s")).astype(_DTYPE)


def _serials(texts: pd.Series, epoch: object) -> pd.Series:
    days = pd.to_numeric(texts.where(texts.str.fullmatch(r"[0-9]{5,6}([.,][0-9]+)?")).str.replace(",", "."))
    seconds = (days.where(days.between(*_SERIALS)) * 86_400).round()
    return (pd.Timestamp(epoch) + pd.to_timedelta(seconds, unit="s")).astype(_DTYPE)


def _in_order(texts: pd.Series, name: str, stated: str | None) -> pd.Series:
    """Dates of three numbers, in the stated order or the only one that suits them all."""
    parts = _parts(texts, _whole(_THREE_NUMBERS))
    readings = {
        order: _assembled(parts.rename(columns=dict(zip("abc", order, strict=True))))
        for order in ("dmy", "mdy", "ymd")
        if order != "ymd" or order == stated or ((parts["mark"] == "-") & (parts["c"].str.len() == 2)).all()
    }
    possible = pd.DataFrame(readings).notna()
    fitting = [order for order in readings if (possible[order] == possible.any(axis=1)).all()]
    if stated in fitting or (stated and not fitting):
        return readings[stated]
    if stated or not fitting:
        first = stated or "dmy"
        example = texts[(possible.any(axis=1) & ~possible[first]).idxmax()]
        remedy = (
            "Correct the date order, or that cell." if stated else "Make them alike, or give --date-order."
        )
        others = "" if stated else ", as others there are"
        raise XlcalcError(f"In {name}, “{example}” cannot be {_ORDER_WORDS[first]}{others}. {remedy}")
    # Nobody writes the month first with points.
    if all(readings[order].equals(readings[fitting[0]]) for order in fitting) or (parts["mark"] == ".").all():
        return readings[fitting[0]]
    row = (readings[fitting[0]] != readings[fitting[1]]).where(possible[fitting[0]], False).idxmax()
    offers = " or ".join(f"--date-order {order} ({readings[order][row]:%d %b %Y})" for order in fitting)
    raise XlcalcError(f"In {name}, day and month cannot be told apart, as in “{texts[row]}”. Give {offers}.")
