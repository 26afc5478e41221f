"""Daily totals and issue logs, as blood banks keep them."""

import datetime

import numpy as np
import pandas as pd
import pytest

from xlcalc import XlcalcError
from xlcalc.tasks.stock.example import simulate
from xlcalc.tasks.stock.reader.history import read_history

DAILY = simulate(120, mean=3)[["date", "used"]]
DAILY.loc[[0, 119], "used"] = 2
USED = DAILY["used"].tolist()
LOG = DAILY.loc[DAILY.index.repeat(DAILY["used"]), ["date"]].reset_index(drop=True)
LOG["Unit number"] = [f"W{number:06}" for number in LOG.index]


def used(source, **reading):
    return read_history(source, reading).days["used"].tolist()


@pytest.mark.parametrize(
    "headers",
    [("date", "units"), ("Datum", "TK Verbrauch"), ("Day", "Platelets issued"), ("Date", "No. of units")],
)
def test_totals_under_usual_headers_in_any_order(tmp_path, headers):
    table = DAILY.sample(frac=1, random_state=0).set_axis(headers, axis="columns")
    table.to_csv(tmp_path / "daily.csv", sep=";", index=False, date_format="%d.%m.%Y")
    assert used(tmp_path / "daily.csv") == USED


def test_totals_in_other_shapes():
    assert used(DAILY.set_index("date")) == USED
    assert used(pd.concat([DAILY, DAILY[-20:]])) == used(pd.concat([DAILY, DAILY])) == USED
    ahead = pd.DataFrame({"date": pd.date_range("2026-12-15", periods=17)})
    assert used(pd.concat([DAILY, ahead])) == USED
    wards = pd.concat([DAILY.assign(ward="ICU"), DAILY.assign(ward="Haematology", used=1)])
    assert used(wards) == [n + 1 for n in USED]
    assert used(pd.concat([DAILY, DAILY]).assign(row=range(240))) == USED
    assert used(DAILY.assign(b=DAILY["used"]), columns={"used": ["used", "b"]}) == [2 * n for n in USED]
    products = pd.concat([DAILY.assign(product="Platelets"), DAILY.assign(product="Red cells", used=40)])
    assert used(products) == USED


def test_a_log_has_zeros_on_quiet_days_but_not_in_an_outage():
    assert 0 in USED and used(LOG) == used(LOG[["date"]]) == used(LOG.assign(qty=1)) == USED
    found = used(LOG[~LOG["date"].between("2026-11-09", "2026-11-14")])
    assert np.isnan(found).sum() >= 6 and np.nansum(found) < sum(USED)
    assert np.isnan(used(DAILY[DAILY["used"] > 0])).sum() == USED.count(0)


def test_a_log_counts_only_platelets_that_were_used():
    others = LOG[::3].assign(**{"Unit number": LOG["Unit number"] + "x"})
    rows = [
        LOG.assign(Kind="Apheresis platelets in plasma", Outcome="issued"),
        LOG.assign(Kind="Apheresis platelets in plasma", Outcome="Transfused"),
        others.assign(Kind="FFP", Outcome="transfused"),
        others.assign(Kind="PLT pool", Outcome="issued"),
        others[:10].assign(Kind="PLT pool", Outcome="expired"),
        others[10:].assign(Kind="PLT pool", Outcome="not transfused"),
    ]
    history = read_history(pd.concat(rows), {})
    assert history.days["used"].tolist() == USED and history.days["wasted"].sum() == 10
    assert f"{len(others)} rows of other products" in " ".join(history.notes)


def test_codes_and_repeated_units_are_asked_about():
    with pytest.raises(XlcalcError, match='--code state="T=used"'):
        used(LOG.assign(Status="T"))
    assert used(LOG.assign(Status="T"), codes={"state": {"T": "used"}}) == USED
    twice = pd.concat([LOG.assign(patient="a"), LOG[-1:].assign(patient="b")])
    with pytest.raises(XlcalcError, match="entered twice"):
        used(twice)
    assert used(twice, columns={"unit_id": "Unit number"}) == USED
    assert used(twice, columns={"unit_id": ""}) == [*USED[:-1], 3]


def changed(row, **cells):
    table = DAILY.astype(object)
    table.loc[row, list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (DAILY[:55], "has 55 days, and an order needs eight weeks"),
        (DAILY.drop(range(90, 98)), "gap of 8 days, from 2026-11-15 to 2026-11-22"),
        (changed(60, date=pd.Timestamp("2062-10-16")), "mistyped date"),
        (changed(60, date="soon"), "no date in 1 row"),
        (changed(60, used="3?"), "“3\\?” on 2026-10-16"),
        (changed(60, used=-1), "no number of units"),
        (changed(60, used=999), "no number of units"),
        (changed(60, date=DAILY["date"][59], used=17), "more than one row"),
        (DAILY.assign(issued=1), "Any of “used”, “issued”"),
        (DAILY.rename(columns={"used": "Zahl"}), "--column used"),
        (DAILY.rename(columns={"date": "when"}), "--column date"),
        (LOG.assign(Zahl=2), "may hold the units used"),
        (LOG.assign(Returned="no"), "units that were not used"),
        (LOG.assign(Status="issued", Note="came back, discarded"), "units that were not used"),
        (pd.concat([DAILY, DAILY[:30]]).set_axis(["date", "Zahl"], axis=1), "may hold the units used"),
        (LOG.assign(amount=25), "too large to count units"),
        (DAILY.assign(Returned=1), "units that came back"),
        (
            pd.concat([LOG[["date"]].assign(status=one) for one in ("issued", "given")]),
            "one row for its issue",
        ),
        (LOG.assign(Product="E3087"), "E3087=platelets"),
        (pd.concat([DAILY.assign(ward="ICU", used=1), DAILY.assign(ward="Total")]), "count twice"),
    ],
)
def test_what_could_mislead_stops_the_run(table, message):
    with pytest.raises(XlcalcError, match=message):
        used(table)


def test_an_order_on_another_day():
    day = datetime.date(2026, 12, 13)
    assert read_history(DAILY, {}, day).days["used"].tolist() == USED[:-1]
    assert read_history(LOG, {}, day.replace(day=15)).days["used"].tolist() == [*USED, 0]
    for table, on in (
        (DAILY, day.replace(day=15)),
        (LOG, day.replace(day=24)),
        (LOG, day.replace(year=1999)),
    ):
        with pytest.raises(XlcalcError, match="not on record"):
            read_history(table, {}, on)


def test_the_history_starts_again_after_a_long_gap():
    history = read_history(DAILY.drop(range(30, 64)), {})
    assert history.days["used"].tolist() == USED[64:] and "gap of 34 days" in " ".join(history.notes)


def test_a_file_without_weekends_gets_no_order(command, tmp_path):
    DAILY[DAILY["date"].dt.day_of_week < 5].to_csv(tmp_path / "daily.csv", index=False)
    done = command("stock", tmp_path / "daily.csv")
    assert done.status == 2 and "with 0 where none was used" in done.err
