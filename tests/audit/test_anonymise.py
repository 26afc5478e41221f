import json
import re
import zipfile
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import xlcalc
from xlcalc.auditing.anonymising.counts import concealed
from xlcalc.auditing.example import hospital
from xlcalc.reports.document import plain
from xlcalc.stats.per_case import PER_CASE

OPTIONS = {"by": "surgeon", "adjust": "procedure", "date": "surgery_date"}


def everything_in(folder):
    with zipfile.ZipFile(folder / "r.xlsx") as package:
        return (
            " ".join(package.read(name).decode() for name in package.namelist())
            + (folder / "r.json").read_text()
        )


@pytest.mark.parametrize("anonymise", [True, False])
def test_nothing_about_a_person_is_in_the_files(cases, tmp_path, anonymise):
    cases = cases.assign(
        record=[f"MRN{n}" for n in range(len(cases))], sex=cases["sex"].mask(cases.index == 3, "Meier")
    )
    cases.loc[7, "procedure"] = "Hemipelvectomy"
    source, site = tmp_path / "St Elsewhere.csv", tmp_path / "site.toml"
    cases.to_csv(source, index=False)
    site.write_text('name = "Sacred Heart"\n[hb-loss]\nunit_hb_g = 55\n')
    xlcalc.audit(
        source, tmp_path / "r.xlsx", json=tmp_path / "r.json", anonymise=anonymise, site=site, **OPTIONS
    )
    content = everything_in(tmp_path)
    secrets = ("Surgeon 1", "Surgeon 6", "MRN", "Meier", "Hemipelvectomy", "Elsewhere", "Sacred Heart")
    assert [secret in content for secret in secrets] == [not anonymise] * len(secrets)
    numbers = {round(float(number), 5) for number in re.findall(r"\d+\.\d+", content)}
    own = xlcalc.calc(source, site=site)[["hb_loss_g", "hb_balance_g", "gross_ml"]].round(5).stack().dropna()
    assert numbers.isdisjoint(own.abs()) == anonymise


def test_the_key_names_the_outlier_and_is_never_overwritten(cases, tmp_path):
    for _ in range(2):
        result = xlcalc.audit(cases, json=tmp_path / "r.json", anonymise=True, **OPTIONS)
    keys = [
        path for path in tmp_path.glob("r-key-*.csv") if path.name[2:] in (tmp_path / "r.json").read_text()
    ]
    assert len(keys) == 1 and len(list(tmp_path.glob("r-key-*.csv"))) == 2
    names = dict(pd.read_csv(keys[0]).to_numpy())
    by_name = {names[group["group"]]: group for group in result.groups}
    assert by_name["Surgeon 1"]["flag"] == "high" and by_name["Surgeon 5"]["n"] == 7
    assert by_name["Surgeon 6"]["n"] is None and by_name["Surgeon 6"]["mean"] is None


def test_a_group_under_five_leaves_no_trace_in_any_figure(cases):
    small = cases["surgeon"] == "Surgeon 6"
    other = pd.concat([cases[~small], *(cases[small].assign(hb_post_g_l=hb) for hb in (60, 61))])
    one, two = (xlcalc.audit(table, anonymise=True, **OPTIONS) for table in (cases, other))
    assert one.flow == two.flow and one.flow.read is None and one.flow.analysed == 307
    assert one.loss.summary.overall == two.loss.summary.overall and one.loss.procedures == two.loss.procedures
    assert one.summaries["anaemia"].overall == two.summaries["anaemia"].overall
    differences = [
        sorted(group.difference.value for group in audit.loss.summary.compared) for audit in (one, two)
    ]
    assert differences[0] == approx(differences[1])


def test_no_small_count_is_stated_or_left_to_subtraction(cases, tmp_path):
    cases.loc[:2, ["measured_hb_loss_g", "surgery_date"]] = None
    xlcalc.audit(cases, json=tmp_path / "r.json", anonymise=True, **OPTIONS)
    text = (tmp_path / "r.json").read_text()
    found, counts = json.loads(text), re.findall(r'"(?:n|transfused|covered|undated|flagged)": (\d+)', text)
    assert not [count for count in map(int, counts) if 0 < count < 5 or 0 < 307 - count < 5]
    assert 307 - sum(period["n"] or 0 for period in found["loss"]["trend"]["periods"]) >= 5
    rates = found["indicators"]["transfused_between_samples"]
    shown = [group["numerator"] for group in rates["groups"].values() if group["numerator"] is not None]
    assert len(rates["groups"]) - len(shown) >= 2 and min(shown) >= 5 and rates["numerator"] - sum(shown) >= 5


def small(count):
    return 0 < abs(count) < 5


def counts_in(key, part):
    top, bottom = part["numerator"], part["denominator"]
    if top is None:
        return np.zeros(2)
    assert not small(part["missing"] or 0)
    rates = {"units_per_100": [top / 100, bottom], "crossmatch_ratio": [top, bottom]}
    return np.array(rates.get(key, [top, bottom - top]))


@pytest.mark.parametrize(("rows", "seed"), [(120, 0), (400, 1), (900, 2), (2500, 3)])
def test_the_indicators_give_no_small_count_away(rows, seed, tmp_path):
    operations, labs, transfusions = hospital(rows, seed)
    lists = {"labs": labs, "transfusions": transfusions, "start": "2025-07", "end": "2025-09"}
    result = xlcalc.audit(
        operations, tmp_path / "r.xlsx", by="surgeon", anonymise=True, json=tmp_path / "r.json", **lists
    )
    assert not result.worklists and not re.search("SIM-|Surgeon|Worklist", everything_in(tmp_path))
    found = json.loads((tmp_path / "r.json").read_text())["indicators"]
    for key, whole in found.items():
        for parts in (whole["groups"].values(), whole["run"].values()):
            shown = [counts_in(key, part) for part in parts]
            rest = counts_in(key, whole) - sum(shown)
            assert not any(map(small, np.ravel([*shown, rest, counts_in(key, whole["previous"])])))
    for one, other in (("anaemia", "hb_under_130"), ("transfused", "major_bleeding")):
        for name, part in found[one]["groups"].items():
            pair = part["numerator"], found[other]["groups"][name]["numerator"]
            assert None in pair or not small(pair[0] - pair[1])
    assert found["txa"]["numerator"] > 5


def test_the_two_ways_of_counting_red_cells_do_not_give_their_number_away(cases):
    cases = cases[:300].drop(columns="rbc_units").assign(rbc_units_stay=[0] * 78 + [1] * 2 + [0, 1] * 110)
    result = xlcalc.audit(cases, by="surgeon", anonymise=True)
    units = [group["n"] * (group["mean_all_units"] - group["mean"]) / 50 for group in result.groups]
    assert np.isnan(units).sum() == 2 and np.nanmin(units) > 5


def test_a_trial_withholds_rare_events_and_rare_procedures(cases):
    cases = cases[:170].assign(died=["yes"] * 2 + ["no"] * 160 + ["yes"] * 8)
    cases.loc[7, "procedure"] = "Hemipelvectomy"
    for anonymise in (False, True):
        result = xlcalc.audit(cases, by="surgeon", reference="Surgeon 2", outcome="died", anonymise=anonymise)
        text = json.dumps(result.as_json()) + result._repr_html_()
        assert ["2 of 80" in text, "Hemipelvectomy" in text, "risk ratio 0.28" in text] == [not anonymise] * 3


def test_what_holds_single_cases_cannot_reach_json():
    @dataclass
    class Figures:
        n: int = field(repr=False)
        values: list = field(metadata=PER_CASE)

    assert plain(Figures(2, [91, 92])) == {"n": 2}
    with pytest.raises(TypeError, match="patients"):
        plain({"cases": pd.Series([91, 92])})


def test_procedures_are_coded_when_they_are_the_groups(cases):
    result = xlcalc.audit(cases, by="procedure", anonymise=True)
    assert all(procedure.name.startswith("Group ") for procedure in result.loss.procedures)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=8))
def test_what_is_withheld_cannot_be_had_from_the_totals(parts):
    counts = np.array(parts)
    hidden = np.array(concealed(*counts.T.tolist()))
    assert (counts[~hidden] >= 5).all()
    if hidden.any() and not hidden.all():
        assert hidden.sum() >= 2 and (counts[hidden].sum(axis=0) >= 5).all()
    assert hidden.any() == (counts < 5).any()
