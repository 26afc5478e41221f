import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import xlcalc
from xlcalc.auditing.anonymising import concealed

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
    other = pd.concat([cases[~small], *[cases[small].assign(hb_post_g_l=60)] * 2])
    one, two = (xlcalc.audit(table, anonymise=True, **OPTIONS) for table in (cases, other))
    assert one.flow == two.flow and one.flow.read is None and one.flow.analysed == 307
    assert one.overall == two.overall and one.procedures == two.procedures
    differences = [
        sorted(group.difference.value for group in audit.comparison.loss.groups) for audit in (one, two)
    ]
    assert differences[0] == approx(differences[1])


def test_no_small_count_is_stated_or_left_to_subtraction(cases, tmp_path):
    cases.loc[:2, ["measured_hb_loss_g", "surgery_date"]] = None
    xlcalc.audit(cases, json=tmp_path / "r.json", anonymise=True, **OPTIONS)
    text = (tmp_path / "r.json").read_text()
    found, counts = json.loads(text), re.findall(r'"(?:n|transfused|covered|undated|flagged)": (\d+)', text)
    assert not [count for count in map(int, counts) if 0 < count < 5 or 0 < 307 - count < 5]
    assert 307 - sum(period["n"] or 0 for period in found["trend"]["periods"]) >= 5
    rates = [(group["n"], group["mean"]["value"]) for group in found["comparison"]["transfusion"]["groups"]]
    shown = [round(n * rate) for n, rate in rates if rate is not None]
    assert (
        len(rates) - len(shown) >= 2 and min(shown) >= 5 and found["overall"]["transfused"] - sum(shown) >= 5
    )


def test_procedures_are_coded_when_they_are_the_groups(cases):
    result = xlcalc.audit(cases, by="procedure", anonymise=True)
    assert all(procedure.name.startswith("Group ") for procedure in result.procedures)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=8))
def test_what_is_withheld_cannot_be_had_from_the_totals(parts):
    counts = np.array(parts)
    hidden = np.array(concealed(*counts.T.tolist()))
    assert (counts[~hidden] >= 5).all()
    if hidden.any() and not hidden.all():
        assert hidden.sum() >= 2 and (counts[hidden].sum(axis=0) >= 5).all()
    assert hidden.any() == (counts < 5).any()
