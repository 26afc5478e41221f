import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlcalc
from validation import bedside
from xlcalc.core.errors import XlcalcError
from xlcalc.tasks.citrate.example import simulate

START = pd.Timestamp("2026-03-01 08:00")
CODES = {"total_ca": "T", "systemic_ica": "S", "post_filter_ica": "P"}


def chart(*rows):
    """From (patient, minutes, code, value), and perhaps a unit."""
    table = pd.DataFrame(
        [(*row, "mmol/L")[:5] for row in rows], columns=["patient", "time", "code", "value", "unit"]
    )
    return table.assign(time=START + pd.to_timedelta(table["time"], "min"))


def checks(table, **reading):
    codes = {name: code for name, code in CODES.items() if code in set(table["code"])}
    return xlcalc.calc(table, calculator="citrate", lab_codes=codes, **reading)


def ratios(table):
    return checks(table)["calcium_ratio"].dropna().tolist()


@pytest.mark.parametrize(("minutes", "expected"), [(60, [2]), (-60, [2]), (61, []), (-61, [])])
def test_a_total_pairs_within_an_hour(minutes, expected):
    assert ratios(chart(("A", 0, "T", 2.2), ("A", minutes, "S", 1.1))) == expected


def test_of_two_as_near_the_earlier_is_taken_and_never_another_patients():
    table = chart(("A", 0, "T", 2.2), ("A", 10, "S", 1), ("A", -10, "S", 1.1), ("B", 0, "S", 0.8))
    assert ratios(table) == [2]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from("AB"), st.integers(1, 300), st.sampled_from("TSP")),
        max_size=14,
        unique=True,
    )
)
def test_pairing_matches_a_plain_search(events):
    events = [("C", 1, "S"), ("C", 1, "T"), *events]
    rows = [
        (*event, {"T": 2, "S": 1, "P": 0.3}[event[2]] + place / 100) for place, event in enumerate(events)
    ]
    expected = set()
    for patient, time, code, total in rows:
        near = [
            (abs(t - time), t, v) for p, t, c, v in rows if (p, c) == (patient, "S") and abs(t - time) <= 60
        ]
        if code == "T" and near:
            expected.add((total, min(near)[2]))
    found = checks(chart(*rows))
    pairs = found[["total_ca_mmol_l", "systemic_ica_mmol_l"]].dropna()
    assert set(pairs.itertuples(index=False, name=None)) == expected
    assert {value for *_, value in rows} == set(found.filter(like="_mmol_l").stack().dropna())


def test_every_post_filter_value_keeps_the_alert_beside_it():
    found = checks(chart(("A", 0, "T", 2.6), ("A", 5, "S", 1), ("A", 5, "P", 0.45), ("A", 50, "P", 0.55)))
    assert found["citrate_advice"].tolist() == ["review", "review"]


def test_each_row_is_read_in_its_own_unit():
    table = chart(("A", 0, "T", 8, "mg/dL"), ("A", 0, "S", 1), ("B", 0, "T", 2.2), ("B", 0, "S", 4, "mg/dL"))
    assert ratios(table) == pytest.approx([8 * 0.2495, 2.2 / (4 * 0.2495)])


def test_a_unit_is_never_guessed():
    table = chart(("A", 0, "T", 8.8), ("A", 0, "S", 1.1)).drop(columns="unit")
    with pytest.raises(XlcalcError, match="units="):
        checks(table)
    stated = checks(table, units={"total_ca": "mg/dL", "systemic_ica": "mmol/L"})
    assert stated["calcium_ratio"].tolist() == pytest.approx([8.8 * 0.2495 / 1.1])


def test_unreadable_and_contradicting_values_give_no_advice():
    rows = [
        ("A", 0, "S", 1.1),
        ("A", 0, "S", 0.3),
        ("B", 0, "S", "<0.3"),
        ("C", 0, "S", 0.95),
        ("C", 0, "S", 0.95),
    ]
    found = checks(chart(*rows, ("D", 0, "S", "haemolysed")), values={"calcium_product": "gluconate-10"})
    assert found["status"].tolist() == ["refused", "refused", "ok"]
    assert "1.1 and 0.3" in found["notes"][0] and "<0.3" in found["notes"][1]
    assert found["calcium_step_ml_h"].fillna(-9).tolist() == [-9, -9, 0.8]


def test_dates_without_times_cannot_be_paired():
    table = chart(("A", 0, "T", 2.2), ("A", 0, "S", 1.1)).assign(time="2026-03-01")
    with pytest.raises(XlcalcError, match="time of day"):
        checks(table)


def test_a_long_export_gives_what_its_flow_sheet_gives(tmp_path, command):
    sheet = simulate(60, seed=1)
    bedside.long_chart(sheet).to_csv(tmp_path / "long.csv", index=False)
    codes = [word for name in CODES for word in ("--lab-code", f"{name}={bedside.CODES[name]}")]
    done = command(
        "calc", tmp_path / "long.csv", "--calculator", "citrate", *codes, "-o", tmp_path / "out.csv"
    )
    assert (done.status, "60 simulated cases" in done.err) == (0, True)
    long, wide = pd.read_csv(tmp_path / "out.csv"), xlcalc.calc(sheet, calculator="citrate")
    np.testing.assert_allclose(long["calcium_ratio"], sheet["total_ca_mmol_l"] / sheet["systemic_ica_mmol_l"])
    assert long["citrate_advice"].tolist() == wide["citrate_advice"].tolist()


def test_the_real_chart(data):
    found = bedside.real_citrate(data / "mimic-iv-demo")
    assert (found["calcium_ratio"].count(), round(found["calcium_ratio"].median(), 2)) == (84, 1.9)
    assert set(found["accumulation_alert"].dropna()) == {"no"}


def test_an_ionised_calcium_is_not_assumed_to_be_systemic(data):
    with pytest.raises(XlcalcError, match="No test is clearly systemic_ica"):
        xlcalc.calc(data / "mimic-iv-demo" / "crrt_chart_long.csv", calculator="citrate")


SHEET = pd.DataFrame(
    [(0, 2.1, 0.45), (6, 2.8, 0.3), (12, None, 0.45), (30, 2.2, 0.45)],
    columns=["time", "total_ca_mmol_l", "post_filter_ica_mmol_l"],
).assign(time=lambda rows: START + pd.to_timedelta(rows["time"], "h"), systemic_ica_mmol_l=1.0)


@pytest.mark.parametrize("header", ["patient", "Bed no"])
def test_a_flow_sheets_alert_stands_until_a_later_ratio_clears_it(header):
    sheet = pd.concat([SHEET.assign(**{header: "4"}), SHEET[2:3].assign(**{header: "5"})])[::-1]
    advice = xlcalc.calc(sheet, calculator="citrate")["citrate_advice"].tolist()
    assert advice[::-1] == ["increase", "review", "review", "increase", "increase"]


@pytest.mark.parametrize(
    "times", [["2026-03-01"] * 3 + ["2026-03-02"], [f"0{n}/03/2026 08:00" for n in "1245"]]
)
def test_checks_whose_order_is_unknown_keep_the_alert(times):
    found = xlcalc.calc(SHEET.assign(patient="A", time=times), calculator="citrate")
    assert found["citrate_advice"].tolist()[1:3] == ["review", "review"]


def test_a_long_chart_carries_the_alert_and_takes_no_rate_in_another_unit():
    rows = [("A", 0, "T", 2.8), ("A", 0, "S", 1), ("A", 240, "S", 1), ("A", 240, "P", 0.45)]
    found = checks(chart(*rows, ("A", 240, "Citrate rate", 25, "mmol/h")))
    assert found["citrate_advice"].tolist()[-1] == "review" and "citrate_ml_h" not in found
