"""One day's forecast: the patients by risk, the hospital's total, and how such forecasts have fared."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.models import Model
from xlcalc.models.as_calculator import SIMULATED
from xlcalc.reports.document import Section
from xlcalc.reports.views import Viewable
from xlcalc.tasks.platelets.calculator.quantities import DAYS_AHEAD
from xlcalc.tasks.platelets.fitting import demand
from xlcalc.tasks.platelets.fitting.demand import TotalsTest
from xlcalc.tasks.platelets.fitting.features import LAST_COUNT, LONG_AGO, Features, make_features
from xlcalc.tasks.platelets.fitting.stored import PlateletExtras
from xlcalc.tasks.platelets.fitting.windows import Span, Windows, make_windows, span_of, stay_on
from xlcalc.tasks.platelets.forecast.reasons import reasons, risk_of
from xlcalc.tasks.platelets.forecast.report import sections_of
from xlcalc.tasks.platelets.reader.record import DAY, Events, as_dates

_EPOCH = datetime.date(1970, 1, 1)
_RECENT_DAYS = 14
_ENOUGH_COUNTS, _FAR_FEWER = 10, 4
_UNLIKE = 2.5  # times more or fewer units a day than at the fit


@dataclass(frozen=True, repr=False)
class Forecast(Viewable):
    date: datetime.date  # it uses what was known when this day ended
    patients: pd.DataFrame  # the highest risk first
    expected_units: float  # on day 3, in the whole hospital
    low: int  # the 90% range, both ends included
    high: int
    listed_units: float  # of those, for `patients`
    other_units: float  # and for patients not yet admitted, outpatients, and those with no recent count
    same_weekday_units: float  # the plain mean of recent weeks; NaN if the data are too short
    coming: pd.DataFrame  # `expected`, `low` and `high` for days 1, 2 and 3, and then for their sum
    days: pd.DataFrame  # earlier forecasts from the same data, with the units then given
    at_fit: TotalsTest | None
    since_fit: TotalsTest | None
    cautions: tuple[str, ...]
    events: Events
    model: Model

    @property
    def title(self) -> str:
        return f"Platelet forecast for {self.day3}"

    @property
    def simulated(self) -> bool:
        return self.events.simulated or self.model.simulated

    @property
    def findings(self) -> list[str]:
        return [self.summary, self.outlook, *self.cautions]

    @property
    def sections(self) -> list[Section]:
        return sections_of(self)

    @property
    def day3(self) -> datetime.date:
        return self.date + datetime.timedelta(DAYS_AHEAD)

    @property
    def by_date(self) -> dict[datetime.date, float]:
        """The units expected on each of the three days, as far as the data are long enough."""
        days = self.coming["expected"][:DAYS_AHEAD]
        return {self.date + datetime.timedelta(day): units for day, units in enumerate(days, 1) if units >= 0}

    @property
    def outlook(self) -> str:
        days = self.coming.dropna().iterrows()
        return (
            "; ".join(f"{day}: {one.expected:.1f} ({one.low:.0f} to {one.high:.0f})" for day, one in days)
            + "."
        )

    @property
    def summary(self) -> str:
        return (
            f"Expect {self.expected_units:.1f} platelet units on {self.day3:%A} {self.day3} "
            f"(90% range {self.low} to {self.high}): {self.listed_units:.1f} for the "
            f"{len(self.patients):,} listed patients, {self.other_units:.1f} for others."
        )


def make_forecast(events: Events, model: Model, stored: PlateletExtras, on: datetime.date | None) -> Forecast:
    span = span_of(events)
    day = max(span.last_whole, span.first) if on is None else (on - _EPOCH).days
    if not span.first <= day <= span.last:
        raise XlcalcError(
            f"The platelet counts run from {as_dates(span.first)} to {as_dates(span.last)}, so there "
            f"is no forecast on {on}. Give --on a day within them, or export the data again."
        )
    _check_current_stays(events, day)
    first = min(demand.first_day(span, day), day)
    windows = make_windows(events, first, day)
    features = make_features(events, windows)
    if len(stored.typical) != len(features.columns):
        raise XlcalcError("The model's features are not those that this xlcalc makes. Fit it again.")
    risk = risk_of(model.parts, features)
    if not ((risk >= 0) & (risk <= 1)).all():
        raise XlcalcError("The model gives risks that are no probabilities. Fit it again.")
    daily = demand.daily_totals(events, windows, risk * stored.units_each, first, day)
    projected = demand.project(daily, (stored.others, stored.dispersion), stored.seen_until)
    total, days = projected.iloc[-1], demand.tested_days(projected, stored.seen_until)
    today = np.flatnonzero(windows.day == day)
    return Forecast(
        date=as_dates(day).item(),
        patients=_patients(events, windows.take(today), features.take(today), model, stored),
        expected_units=float(total["expected"]),
        low=int(total["low"]),
        high=int(total["high"]),
        listed_units=float(total["listed"]),
        other_units=float(total["others_expected"]),
        same_weekday_units=float(total["same_weekday"]),
        coming=_coming(projected, stored),
        days=days,
        at_fit=stored.backtest,
        since_fit=demand.backtest(days[~days["fitted_on"]]),
        cautions=tuple(_cautions(events, model, stored, span, day, on is None)),
        events=events,
        model=model,
    )


def _coming(projected: pd.DataFrame, stored: PlateletExtras) -> pd.DataFrame:
    rows = projected.index[-1] + np.arange(1 - DAYS_AHEAD, 1)
    total = demand.three_day_sums(projected, stored.dispersion, stored.seen_until).tail(1)
    names = [*(f"{day:%A} {day}" for day in as_dates(rows + DAYS_AHEAD).tolist()), "All three days"]
    return pd.concat([projected.reindex(rows), total])[["expected", "low", "high"]].set_axis(names)


def _check_current_stays(events: Events, day: int) -> None:
    """Some systems export an encounter only after discharge, which would leave today's patients out."""
    days = events.counts["time"].to_numpy() // DAY
    in_a_stay = stay_on(events, events.counts["patient"], days) >= 0
    today, earlier = in_a_stay[days == day], in_a_stay[days < day]
    if min(len(today), len(earlier)) >= _ENOUGH_COUNTS and today.mean() * _FAR_FEWER < earlier.mean():
        raise XlcalcError(
            f"Only {today.sum()} of the {len(today)} counts of {as_dates(day)} fall in a hospital stay, "
            f"against {earlier.mean():.0%} on earlier days. Export the encounters that are still open too."
        )


def _patients(
    events: Events, windows: Windows, features: Features, model: Model, stored: PlateletExtras
) -> pd.DataFrame:
    risk = risk_of(model.parts, features)
    who = events.patients.iloc[windows.patient]
    days_old = features["slots since the last count"].astype(int) // 2
    table = {
        "patient": who["id"].to_numpy(),
        "date": as_dates(windows.day).astype(object),
        "p_transfusion_day3": risk,
        "flag": np.where(risk >= stored.threshold, "flagged", "not flagged"),
        "expected_units": risk * stored.units_each,
        "last_count_per_nl": features[LAST_COUNT].astype(float).round(3),
        "last_count_date": as_dates(windows.day - days_old).astype(object),
        "units_last_7_days": features["units in the week"].astype(float),
        "why": reasons(model.parts, features, stored.typical, risk),
        **({"record_number": who["record_number"].to_numpy()} if who["record_number"].ne("").any() else {}),
        **({"simulated": "yes"} if events.simulated or model.simulated else {}),
    }
    return pd.DataFrame(table).iloc[np.argsort(-risk, kind="stable")].reset_index(drop=True)


def _cautions(
    events: Events, model: Model, stored: PlateletExtras, span: Span, day: int, by_default: bool
) -> list[str]:
    cautions = [SIMULATED] if model.simulated else ["The events are SIMULATED."] if events.simulated else []
    partway = f"The data stop partway through {as_dates(span.last)}"
    if day > span.last_whole:
        cautions.append(f"{partway}, so the rest of that day is missing.")
    elif by_default and day < span.last:
        cautions.append(f"{partway}, so this forecast is made from the day before.")
    if day <= stored.seen_until:
        cautions.append("The model may have been fitted on this day, so it can look better here than it is.")
    if (history := day - span.first + 1) < LONG_AGO:
        cautions.append(f"The data hold {history} day(s), but the model looks back {LONG_AGO}. Export more.")
    recent, given = min(history, _RECENT_DAYS), events.transfusions
    units = given["value"][(day - given["time"] // DAY).between(0, recent - 1)].sum() / recent
    if not 1 / _UNLIKE <= (units + 0.2) / (stored.daily_units + 0.2) <= _UNLIKE:
        cautions.append(
            f"These data show {units:.1f} units a day, against {stored.daily_units:.1f} when the "
            "model was fitted. Check that they cover the whole hospital, with the same codes."
        )
    return cautions
