"""Only what is known before surgery may be a feature."""

import numpy as np
import pandas as pd
import pytest

from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.task import Request
from xlcalc.tasks.transfusion.example import simulate
from xlcalc.tasks.transfusion.fitting.cohort import read_cohort
from xlcalc.tasks.transfusion.fitting.screen import reason_by_name

LEFT_OUT = """MRN, PatientID, Patient name, caseid, Fallnummer, DOB, Unnamed: 0, Surgeon, intraop_ffp,
    IntraOpFluids, Post-op Hb, hb_post_g_l, POD1 Hb, hb_pre_post_difference, EBL (mL), blood_loss_ml, Cell
    saver, CPB time, opend, opdur, Duration of surgery, icu_days, LOS, Discharge destination, 30-day
    mortality, transfused, FFP units, Cormack grade, dltubesize, aline1, Central line, Units crossmatched,
    p_4plus, p_any, order, hb_24h, hb_day1, days_in_hospital, surgery_hours, OR_time, plasma_ml,
    platelets_given"""
KEPT = """Thyroid disease, opioid use, opname, Procedure name, preop_hb, Previous transfusion, Planned
    duration, Prothrombin time, Weight loss, RBC count, End stage renal disease, dx, position, ane_type,
    ASA, Gender, INR, Baseline creatinine, Liver disease, Postmenopausal, Peripheral vascular disease,
    Procedure ID, pack_years, Age (years), Heart dis, Plasma sodium, Ejection fraction, Redo"""


def names(listed):
    return [" ".join(name.split()) for name in listed.split(",")]


@pytest.fixture(scope="module")
def table():
    return simulate(1500, 2)


def read(table, **options):
    return read_cohort(Request(source=table, **options))


def test_headers():
    assert [header for header in names(LEFT_OUT) if not reason_by_name(header)] == []
    assert [header for header in names(KEPT) if reason_by_name(header)] == []


def test_vitaldb_gives_only_what_is_known_before(data):
    cohort, account = read(data / "vitaldb" / "clinical_data.csv", outcome="intraop_rbc", patient="subjectid")
    headers = pd.read_csv(data / "vitaldb" / "clinical_data.csv", nrows=0).columns.tolist()
    assert [h for h in headers if h not in account.left_out] == headers[
        headers.index("age") : headers.index("preop_ph")
    ]
    assert (
        account.by_reason["blank in most cases"]
        == headers[headers.index("preop_ph") : headers.index("cormack")]
    )
    units = cohort.data.y
    assert (len(units), (units > 0).sum(), (units >= 4).sum()) == (4750, 264, 97)
    assert sum("800" in why for _, why in account.refused) == 1


def test_identifiers_and_dates_are_known_by_their_cells(table):
    rows = np.arange(len(table))
    extra = {
        "a": 1000 + 7 * rows,
        "b": [f"K{row}" for row in rows],
        "c": "01.02.2026",
        "d": table["surgery_date"],
    }
    cohort, account = read(table.assign(**extra))
    assert set(extra) <= set(account.left_out)
    assert set(extra).isdisjoint(cohort.inputs)


@pytest.mark.parametrize(
    "leak",
    [
        lambda units: 280 * units + np.random.default_rng(0).normal(0, 60, len(units)),
        lambda units: np.where(units > 0, "b", "a"),
        lambda units: np.where(units > 0, np.random.default_rng(0).normal(size=len(units)), np.nan),
        lambda units: np.where(units > 0, np.nan, np.random.default_rng(0).normal(size=len(units))),
        lambda units: (units >= 4).astype(int),
        lambda units: np.where(units > 0, np.random.default_rng(0).choice(["A", "B"], len(units)), None),
    ],
)
def test_a_leak_under_an_innocent_name_stops_the_fit(table, leak):
    with pytest.raises(XlcalcError, match=r"marker.* gives the outcome away"):
        read(table.assign(marker=leak(table["rbc_units"].to_numpy())))


def test_named_features_must_be_known_before_too(table):
    assert list(read(table, features=("procedure", "hb_pre_g_l"))[0].inputs) == ["procedure", "hb_pre"]
    with pytest.raises(XlcalcError, match="theatre_loss_ml cannot be a feature"):
        read(table, features=("procedure", "theatre_loss_ml"))


def test_impossible_and_missing_outcomes_are_refused_by_row(table):
    units = table["rbc_units"].astype(object)
    units[[3, 4, 5, 6]] = [800, -1, "lots", None]
    cohort, account = read(table.assign(rbc_units=units))
    assert [row for row, _ in account.refused] == [4, 5, 6, 7]
    assert len(cohort.data) == len(table) - 4


def test_blanks_are_none_where_the_column_never_says_zero(table):
    cohort, account = read(table.assign(rbc_units=table["rbc_units"].replace(0, np.nan)))
    assert cohort.data.y.tolist() == table["rbc_units"].tolist()
    assert "blanks count as no red cells" in account.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(rbc_units=280 * table["rbc_units"]), "not millilitres"),
        (lambda table: table.assign(rbc_units=table["rbc_units"].clip(upper=1)), "yes or no"),
        (lambda table: table.drop(columns="rbc_units"), "--outcome"),
        (lambda table: table[:200], "transfused patients, and at least 50"),
        (lambda table: table[["case", "rbc_units"]].assign(site=1), "No column is left"),
    ],
)
def test_unusable_tables(table, change, message):
    with pytest.raises(XlcalcError, match=message):
        read(change(table))


def test_a_count_beyond_the_analysers_range_is_its_limit(table):
    counts = table["platelets_per_nl"].astype("string").mask(table.index < 30, "<5")
    cohort, _ = read(table.assign(platelets_per_nl=counts))
    assert (cohort.values["platelets"][:30] == 5).all()


def test_features_follow_the_stated_decimal_mark(table):
    cohort, _ = read(table.assign(inr=["1,125", "1,250", "2,375"] * 500), reading={"decimal": "comma"})
    assert set(cohort.values["inr"]) == {1.125, 1.25, 2.375}
