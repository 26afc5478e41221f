"""What must be so before anyone is named."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import xlcalc
from validation.audit_cohorts import alike_surgeons, one_transfuses_more
from xlcalc.auditing.labels import near_matches, read_names

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

OPTIONS = {"by": "surgeon", "adjust": "procedure"}


def said(result):
    return " ".join(result.findings)


@pytest.mark.parametrize("order", [lambda table: table, lambda table: table.sort_values("surgery_date")])
def test_a_file_pasted_twice_gives_the_figures_of_one(cases, order):
    once, twice = xlcalc.audit(cases, **OPTIONS), xlcalc.audit(order(pd.concat([cases, cases])), **OPTIONS)
    assert [g["n"] for g in twice.groups] == [g["n"] for g in once.groups]
    assert twice.loss.trend.cusums[0].peak == approx(once.loss.trend.cusums[0].peak)
    assert "repeated: 309 rows" in said(twice) and "repeated" not in said(once)


def test_rows_that_are_alike_by_chance_all_count():
    table = pd.DataFrame({"sex": "F", "hb_pre_g_l": np.random.default_rng(0).integers(100, 150, 300)})
    assert xlcalc.audit(table).flow.operations == 300


def test_a_list_pasted_twice_and_numbered_afresh_is_pointed_out(cases):
    assert "309 rows repeat another" in said(xlcalc.audit(pd.concat([cases, cases]).assign(case=range(618))))


def test_one_patient_twice_on_one_day_counts_once(cases):
    cases = cases.assign(patient=[f"P{n}" for n in range(len(cases))])
    again = cases[:3].assign(procedure="Washout")
    later = cases[3:5].assign(surgery_date=cases["surgery_date"][3:5] + pd.Timedelta(days=1))
    result = xlcalc.audit(pd.concat([cases, again, later]))
    assert result.flow.operations == 311 and "twice on one day: 3 rows" in said(result)
    strangers = xlcalc.audit(cases.assign(patient="0"))
    assert strangers.flow.operations == 309 and "counted as different patients" in said(strangers)


@pytest.mark.parametrize(
    ("spellings", "names"),
    [
        (["Mr Ash", "Mr Ash", "Mr. Ash", "mr  ash", "O'Neil", "O’Neil", "?"], {"Mr Ash", "O'Neil", ""}),
        (["Yes", "Yes", "Y", "No", "No", "n", "0"], {"Yes", "No"}),
        (
            ["A+", "A-", "<65", ">65", "1.1", "11", "Y", "Yes"],
            {"A+", "A-", "<65", ">65", "1.1", "11", "Y", "Yes"},
        ),
    ],
)
def test_spellings_of_one_name(spellings, names):
    assert set(read_names(pd.Series(spellings))[0]) == names


def test_names_that_only_look_alike_are_pointed_out(cases):
    for pair in (("Ash", "Mr Ash"), ("J Smith", "Smith, J"), ("Smith", "Smith J"), ("Thompson", "Thomson")):
        assert near_matches(pair) == [pair]
    assert not near_matches(
        ["Surgeon A", "Surgeon B", "Ward 1", "Ward 12", "Hip", "Hip revision", "Mr", "Dr"]
    )
    names = cases["surgeon"].replace(
        {"Surgeon 1": "Mr Ash", "Surgeon 2": "Ash", "Surgeon 5": "Mr. Ash", "Surgeon 6": None}
    )
    text = said(xlcalc.audit(cases.assign(surgeon=names), **OPTIONS))
    assert "“Mr. Ash” as “Mr Ash”" in text and "“Ash” with “Mr Ash”" in text
    assert "No surgeon is recorded for 2 cases" in text


def test_refusals_in_one_group_neither_flag_it_nor_hide_it():
    cases = alike_surgeons(np.random.default_rng(3), [400, 400, 400, 400, 30])
    fall = (cases["hb_pre_g_l"] - cases["hb_post_g_l"]).groupby(cases["procedure"]).rank(pct=True)
    lost = ((cases["surgeon"] == "Surgeon 1") & (fall > 0.55)) | (cases["surgeon"] == "Surgeon 5")
    assert xlcalc.audit(cases[~lost], **OPTIONS).groups[0]["flag"] == "low"
    result = xlcalc.audit(cases.assign(hb_post_g_l=cases["hb_post_g_l"].mask(lost)), **OPTIONS)
    assert [group["flag"] for group in result.groups] == ["none"] * 5 and result.groups[4]["n"] == 0
    assert "Surgeon 5 (blood loss, 30 of 30 missing or refused)" in said(result)
    assert result.indicators["anaemia"]["denominator"] == len(cases)


@pytest.mark.parametrize("early", [0, 0.5, 1])
@pytest.mark.parametrize("known", [["rbc_units_stay"], ["rbc_units", "rbc_units_stay"]])
def test_a_surgeon_who_only_transfuses_more_is_flagged_for_that_alone(early, known):
    cases = one_transfuses_more(np.random.default_rng(1), [150] * 5, early)
    result = xlcalc.audit(cases.drop(columns=list({"rbc_units"} - set(known))), **OPTIONS)
    assert {group["flag"] for group in result.groups} == {"none"}
    assert not any(cusum.signal for cusum in result.loss.trend.cusums if cusum.group)
    assert result.indicators["transfused"]["groups"]["Surgeon 1"]["flag"] == "high"
    if len(known) == 1:
        own = result.groups[0]
        assert own["mean_all_units"] - own["mean"] == approx(50 * cases["rbc_units_stay"][:150].mean())


def test_a_true_bleeder_is_flagged_from_the_stays_total_too():
    cases = alike_surgeons(np.random.default_rng(2), [150] * 5, [80, 0, 0, 0, 0])
    result = xlcalc.audit(cases.rename(columns={"rbc_units": "rbc_units_stay"}), **OPTIONS)
    assert [group["flag"] for group in result.groups] == ["high", *["none"] * 4]


def test_rates_count_operations_with_no_height_or_hb(cases):
    cases = cases.assign(rbc_units_stay=cases["rbc_units"] + (cases.index < 50))
    cases.loc[:49, ["height_cm", "hb_post_g_l"]] = None
    rate = xlcalc.audit(cases).indicators["transfused"]
    assert (rate["numerator"], rate["denominator"]) == ((cases["rbc_units_stay"] > 0).sum(), 309)


def test_a_planted_difference_is_reported_at_its_size():
    result = xlcalc.audit(alike_surgeons(np.random.default_rng(4), [600] * 4, [40, 0, 0, 0]), **OPTIONS)
    assert result.groups[0]["difference"] == approx(40, rel=0.2)
    assert result.loss.beside.compared[0].difference.value == approx(40 * 0.45, rel=0.2)
    assert all(unit in result.actions[0] for unit in (" mL", " g ", "%")) and "published formula" in said(
        result
    )
