"""An alert, or a low calcium, stays with its patient."""

import numpy as np
import pandas as pd
import pytest

import xlcalc
from tests.citrate.flow import ADVICE, FLOW, check, columns, random_checks, stands
from xlcalc.core.evaluate import evaluate_values
from xlcalc.tasks.citrate.calculator import CALCULATOR


def results(checks):
    return pd.DataFrame(evaluate_values(CALCULATOR, columns(checks)).columns())


def alerts(row):
    return row["total_ca"] == 3.2 and bool(row["systemic_ica"])


def normal(row):
    return row["total_ca"] == 2.1 and bool(row["systemic_ica"])


def low(row):
    return row["systemic_ica"] == 0.85


def risen(row):
    return row["systemic_ica"] == 1.1 and row["total_ca"] != 0.9


def test_no_sequence_of_checks_gives_an_increase_under_an_uncleared_alert():
    held = increased = 0
    for seed in range(150):
        checks = random_checks(seed, 5 + seed % 25)
        found = results(checks)
        for own, row in zip(checks, found.itertuples(), strict=True):
            alert, bolus_due = stands(own, checks, alerts, normal), stands(own, checks, low, risen)
            assert not (row.citrate_advice == "increase" and (alert or bolus_due)), (seed, own)
            if own["patient"] and row.status != "refused":
                assert (row.accumulation_alert == "yes") == alert, (seed, own)
                assert row.next_check_hours <= 1 or not (alert or bolus_due), (seed, own)
            held += alert and not alerts(own)
            increased += row.citrate_advice == "increase" and row.status == "ok" and not normal(own)
        order = np.random.default_rng(seed).permutation(len(checks))
        shuffled = results([checks[place] for place in order])
        pd.testing.assert_frame_equal(shuffled, found.iloc[order].reset_index(drop=True))
    assert held > 100 and increased > 10


@pytest.mark.parametrize(
    ("others", "advice", "status"),
    [
        ([check("A", 0, 2.1, 1.1)], "increase", "ok"),
        ([check("A", 9, 2.1, 1.1), check("B", 0, 2.1, 1.1)], "increase", "check"),
        ([check("A", 0, 2.1, 1.1), check("A", 1, 32, 1.1)], "increase", "check"),
        ([check("A", 0, 2.1, 1.1), check(None, 1, 3.2, 1.1)], "increase", "check"),
        ([check("A", 0, 2.1, 1.1), check("A", 1, 3.2, 1.1, "clotted?")], "review", "check"),
        ([check("A", 0, 3.2, 1.1), check("A", 1, 1.1, 1.1)], "review", "check"),
        ([check("A", 0, 3.2, 1.1), check("A", 0, 2.1, 1.1)], "review", "check"),
    ],
    ids=[
        "cleared",
        "no ratio yet",
        "unreadable",
        "no name",
        "alert refused",
        "typed twice",
        "same time",
    ],
)
def test_an_increase_is_ok_only_after_a_normal_ratio(others, advice, status):
    row = results([check("A", 5, None, 1.1), *others]).iloc[0]
    assert (row.citrate_advice, row.status) == (advice, status)


def test_timed_rows_without_a_patient_share_their_alerts():
    found = results([check(None, 2, None, 1.1), check(None, 1, 3.2, 1.1), check(None, None, None, 1.1)])
    assert list(found.citrate_advice) == ["review", "review", "increase"]
    assert set(found.status) == {"check"}


@pytest.mark.parametrize("step", [1, -1])
def test_calc_carries_the_alert_in_any_order(step, tmp_path):
    names = {name: f"{name}_mmol_l" for name in ("total_ca", "systemic_ica", "post_filter_ica")}
    pd.DataFrame(FLOW[::step]).rename(columns=names).to_csv(tmp_path / "flow.csv", index=False)
    book = xlcalc.workbook("citrate", tmp_path / "flow.xlsx", cases=tmp_path / "flow.csv", rows=9)
    for source in (tmp_path / "flow.csv", book):
        found = xlcalc.calc(source, calculator="citrate")
        assert list(found.citrate_advice) == ADVICE[::step]
        assert list(found.status) == ["check" if word == "review" else "ok" for word in ADVICE[::step]]
