import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import xlcalc
from tests.audit.by_hand import by_hand
from tests.audit.test_audit import LITRES, MAN, texts
from xlcalc.auditing.example import hospital
from xlcalc.auditing.period import DateRange
from xlcalc.core.site import parse_site
from xlcalc.stats.proportion import rate_limits

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def counts(part):
    return [part["numerator"], part["denominator"]]


def found_in(table, **options):
    return {key: counts(own) for key, own in xlcalc.audit(pd.DataFrame(table), **options).indicators.items()}


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    folder, lists = tmp_path_factory.mktemp("quarter"), hospital(seed=4)
    result = xlcalc.audit(
        lists.operations,
        folder / "r.xlsx",
        json=folder / "r.json",
        labs=lists.labs,
        transfusions=lists.transfusions,
        by="surgeon",
        adjust="procedure",
        start="2025-07-01",
        end="2025-09-30",
        site=parse_site('name = "Simulated General"\n[audit]\ntarget_single_unit = 90'),
    )
    return result, folder, by_hand(*lists)


def test_every_indicator_against_a_calculation_by_hand(quarter):
    _, folder, rows = quarter
    found = json.loads((folder / "r.json").read_text())["indicators"]
    assert set(found) == set(rows["key"]) and len(found) == 16
    for key, own in rows.groupby("key"):
        now, sums = own["day"] >= "2025-07-01", ["numerator", "denominator"]
        assert counts(found[key]) == own[now][sums].sum().tolist(), key
        assert counts(found[key]["previous"]) == own[~now][sums].sum().tolist(), key
        for part, by in (
            ("groups", own[now].groupby("surgeon")),
            ("run", own.groupby(own["day"].dt.strftime("%Y-%m"))),
        ):
            expected = {name: some[sums].sum().tolist() for name, some in by}
            assert {
                name: counts(one) for name, one in found[key][part].items() if one["denominator"]
            } == expected
    assert "SIM-" not in (folder / "r.json").read_text()


def test_the_first_page_names_the_planted_faults_in_plain_words(quarter):
    result, folder, _ = quarter
    page = texts(openpyxl.load_workbook(folder / "r.xlsx").worksheets[0])
    assert set(re.findall(r"Surgeon (\w) stands out", page)) == set("BDF")
    for fault in (
        "Tranexamic acid given: ",
        "begun under 80 g/L: ",
        "mL of blood",
        "iron-deficiency anaemia (worse)",
    ):
        assert fault in " ".join(page.split())
    assert "Simulated General · 1 July 2025 to 30 September 2025" in page and "target 90%: missed" in page
    assert not re.search(r"\bCI\b|CUSUM|p [=<]|outlier|dispersion|adjusted|funnel", page)
    assert len(result.tables["Headline figures"]) == 8
    with zipfile.ZipFile(folder / "r.xlsx") as package:
        assert package.read("xl/drawings/drawing1.xml").count(b"<c:chart ") == 1


def test_the_worklists_hold_the_cases_behind_the_indicators(quarter):
    result, _, _ = quarter
    lists = result.worklists
    for name, key in (
        ("No tranexamic acid", "txa"),
        ("Transfused above the threshold", "restrictive"),
        ("Two units with no check", "single_unit"),
    ):
        assert (
            len(lists[name])
            == result.indicators[key]["denominator"] - result.indicators[key]["numerator"]
            > 0
        )
    assert lists["Transfused above the threshold"]["Hb before transfusion, g/L"].min() >= 80
    operations = hospital(seed=4).operations.set_index("patient")
    untreated = lists["Anaemic and untreated"]
    assert set(operations.loc[untreated["patient"], "iron_given"]) == {"no"}
    assert untreated["Hb before surgery, g/L"].max() < 130
    assert (lists["Major bleeds"]["Red-cell units"] > 0).sum() == result.indicators["transfused"]["numerator"]


def test_a_hospital_without_faults_has_no_flag():
    operations, labs, transfusions = hospital(1000, 1, surgeons=10, faults=False)
    result = xlcalc.audit(operations, labs=labs, transfusions=transfusions, by="surgeon", adjust="procedure")
    assert {group.flag for one in result.measures for group in one.compared} == {"none"}


def test_missing_data_is_counted_and_is_never_a_no():
    table = {
        "sex": ["F", "F", "F", "M", None, "M"],
        "pregnant": ["yes", "no", None, None, None, None],
        "hb_pre_g_l": [115, 119, 120, 129, 100, 1290],
        "txa": ["yes", "no", None, "n/a", "Y", "perhaps"],
        "ferritin_ug_l": [10, 29, 5, None, 5, 5],
        "iron_given": ["no", "yes", "no", "no", "no", "no"],
        "rbc_units_stay": [0, None, 2, "n/a", 800, 1],
    }
    found = xlcalc.audit(pd.DataFrame(table)).indicators
    assert {key: [*counts(own), own["missing"]] for key, own in found.items()} == {
        "anaemia": [2, 4, 2],
        "hb_under_130": [5, 5, 1],
        "iron_studies": [1, 2, 2],
        "iron_treated": [1, 1, 3],
        "txa": [2, 3, 3],
        "transfused": [2, 4, 2],
        "units_per_100": [300, 4, 2],
    }


def test_a_blank_salvage_is_none_unless_others_are_typed_as_zero():
    assert found_in({"salvaged_ml": [300, None, None], "txa": "no"})["salvage"] == [1, 3]
    assert found_in({"salvaged_ml": [300, 0, None], "txa": "no"})["salvage"] == [1, 2]


def test_what_cannot_be_computed_is_listed_with_its_column(tmp_path):
    result = xlcalc.audit(
        pd.DataFrame({"sex": "F", "hb_pre_g_l": [110, 130], "rbc_units": [0, 1]}), tmp_path / "r.xlsx"
    )
    assert (
        "hb_post_g_l" in result.not_computed["hb_balance_g"]
        and "rbc_units_stay" in result.not_computed["transfused"]
    )
    assert "Tranexamic acid given needs txa" in texts(
        openpyxl.load_workbook(tmp_path / "r.xlsx")["Indicators"]
    )
    with pytest.raises(xlcalc.XlcalcError, match="any indicator"):
        xlcalc.audit(pd.DataFrame({"ward": ["A", "B"]}))


def test_haematocrits_alone_give_the_loss_but_not_anaemia():
    body = {name: value for name, value in MAN.items() if "hb" not in name}
    result = xlcalc.audit(pd.DataFrame([{**body, "hct_pre_pct": 45, "hct_post_pct": 36}]))
    assert result.loss.summary.overall.figure.value == approx(1000 * LITRES * 0.09 / 2.87)
    assert "anaemia" not in result.indicators and "rests on haematocrits" in " ".join(result.findings)


def ward(hb, units, **options):
    """One operation that ends at hour 2, with (hour, Hb) results and the hours of its units."""
    start = pd.Timestamp("2025-03-03 09:00")

    def at(hours):
        return start + pd.to_timedelta(hours, "h")

    operations = pd.DataFrame({"patient": ["A"], "surgery_start": start, "surgery_end": at(2)})
    hours, values = zip((-20, 120), *hb, (200, 110), strict=True)
    labs = pd.DataFrame(
        {"patient": "A", "time": at(list(hours)), "test": "Hb", "value": values, "unit": "g/L"}
    )
    bags = pd.DataFrame(
        {
            "patient": "A",
            "time": at(units),
            "product": "Red cells",
            "unit_id": [f"B{n}" for n in range(len(units))],
        }
    )
    found = found_in(operations, labs=labs, transfusions=bags, lists_complete=True, **options)
    return [found.get(key) for key in ("single_unit", "restrictive", "rechecked", "overtransfused")]


@pytest.mark.parametrize(
    ("hb", "units", "expected"),
    [
        ([(29, 79), (40, 100)], [30, 32], [[0, 1], [1, 1], [1, 2], [1, 1]]),
        ([(29, 80), (31, 78)], [30, 32], [[2, 2], [1, 2], [1, 2], [0, 1]]),  # an Hb splits the run
        ([(29, 70)], [30, 36], [[2, 2], [2, 2], [0, 2], None]),  # and so do six hours
        ([(30, 70), (49, 105)], [1, 1.5, 30], [[1, 1], [1, 1], [1, 1], None]),  # theatre stays out
        ([(29, 60)], [30, 31, 32, 33, 90], [[1, 1], None, [0, 1], None]),  # and so does a bleed
    ],
)
def test_episodes(hb, units, expected):
    assert ward(hb, units) == expected


def test_a_sites_thresholds_and_procedures():
    assert ward([(29, 79)], [30], site=parse_site("[audit]\nrestrictive_g_l = 70"))[1] == [0, 1]
    site = parse_site('[audit]\ntxa_procedures = ["hip"]\nanaemia_women_g_l = 130')
    table = {
        "procedure": ["Hip", "Hip", "Eye"],
        "txa": ["yes", "no", "no"],
        "sex": "F",
        "hb_pre_g_l": [125, 131, 132],
    }
    assert [found_in(table, site=site)[key] for key in ("txa", "anaemia")] == [[1, 2], [1, 3]]
    for line, message in (("target_txa = 0.9", "per cent"), ("target_tax = 90", "no audit setting")):
        with pytest.raises(xlcalc.XlcalcError, match=message):
            found_in(table, site=parse_site(f"[audit]\n{line}"))


@pytest.mark.parametrize(
    ("period", "before"),
    [
        (("2025-04-01", "2025-06-30"), "1 January 2025 to 31 March 2025"),
        (("2025-04-10", "2025-04-19"), "31 March 2025 to 9 April 2025"),
    ],
)
def test_the_previous_period(period, before):
    assert str(DateRange(*map(np.datetime64, period)).previous) == before


def test_the_interval_of_a_rate_allows_for_units_that_come_together():
    random = np.random.default_rng(0)
    units = (random.random((2000, 150)) < 0.08) * random.geometric(0.4, (2000, 150))
    low, high = rate_limits(units.sum(axis=1), (units**2).sum(axis=1), 150)
    assert 0.92 < np.mean((low < 0.2) & (high > 0.2)) < 0.98


def test_vitaldb_has_no_later_hb_and_only_theatres_units(data, tmp_path):
    path = data / "vitaldb" / "clinical_data.csv"
    result = xlcalc.audit(path, tmp_path / "r.xlsx", by="department", columns={"rbc_units": "intraop_rbc"})
    table = pd.read_csv(path)
    hb = table["preop_hb"].where(table["preop_hb"].between(3, 25))
    assert counts(result.indicators["anaemia"]) == [
        (hb < np.where(table["sex"] == "M", 13, 12)).sum(),
        hb.count(),
    ]
    given = table["intraop_rbc"][table["intraop_rbc"] <= 100]
    assert counts(result.indicators["transfused_between_samples"]) == [(given > 0).sum(), len(given)]
    assert "transfused" not in result.indicators and result.loss is None
    assert "only those given in theatre" in texts(openpyxl.load_workbook(tmp_path / "r.xlsx")["Summary"])


def test_a_filled_audit_workbook_reads_with_its_own_settings(tmp_path):
    cases = hospital(80).operations.assign(
        hb_pre_g_l=np.arange(100, 180), hb_post_g_l=95, rbc_units=0, rbc_units_stay=[0, 2] * 40
    )
    site = parse_site("[audit]\nanaemia_men_g_l = 140\ntarget_txa = 85\n[hb-loss]\nsalvaged_hct = 0.7")
    book = xlcalc.workbook("audit", tmp_path / "audit.xlsx", cases=cases, rows=90, site=site)
    direct, read_back = xlcalc.audit(cases, by="surgeon", site=site), xlcalc.audit(book, by="surgeon")
    assert read_back.indicators == direct.indicators != xlcalc.audit(cases, by="surgeon").indicators
    assert read_back.indicators["txa"]["target"] == 0.85
    assert [group["mean"] for group in read_back.groups] == approx([group["mean"] for group in direct.groups])


def test_the_mimic_demos_lists(data, tmp_path):
    folder = data / "mimic-iv-demo"
    lists = {"labs": folder / "labevents.csv.gz", "transfusions": folder / "inputevents.csv.gz"}
    result = xlcalc.audit(
        folder / "cardiac_cases.csv", tmp_path / "r.xlsx", lab_codes={"hb": 51222, "rbc": 225168}, **lists
    )
    cases, given = pd.read_csv(folder / "cardiac_cases.csv"), pd.read_csv(lists["transfusions"])
    given = given[given["itemid"] == 225168].merge(cases, left_on="subject_id", right_on="patient")
    days = (pd.to_datetime(given["starttime"]) - pd.to_datetime(given["surgery_date"])).dt.days
    assert counts(result.indicators["transfused"]) == [given["case"][days.between(0, 30)].nunique(), 18]
    assert set(result.not_computed) == {"iron_studies", "iron_treated", "txa", "crossmatch_ratio"}
