import datetime

import pandas as pd
import pytest

import xlcalc
from tests.bedside.edges import CALCIUM_STEPS, CASES, CITRATE_STEPS, FAULTY_STEPS, mismatches
from tests.engines import ENGINES, defined_names, recalculate
from tests.workbooks import assert_stored_values
from xlcalc.sheets.calculator.workings import FIRST_ROW

START = datetime.datetime(2026, 3, 1, 8)
DAY = 46082 + 8 / 24  # the same, as a sheet holds it


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bedside")
    return {name: xlcalc.workbook(name, folder / f"{name}.xlsx", rows=len(CASES[name])) for name in CASES}


def typed(path, cases):
    """The changes that enter these inputs in the Cohort sheet, with calcium in mmol/L."""
    names, changes = defined_names(path), {}
    for row, inputs in enumerate(cases, start=FIRST_ROW + 1):
        for name, value in inputs.items():
            sheet, _, column = names[f"entered_{name}"]
            changes[sheet, row, column] = value
            if name.endswith("ca"):
                changes[sheet, FIRST_ROW, column] = "mmol/L"
    return changes


def protocol(path, name, rows):
    sheet, top, left = defined_names(path)[name]
    return {(sheet, top + r, left + c): value for r, row in enumerate(rows) for c, value in enumerate(row)}


def cohort_row(read, names, row):
    def found(name):
        sheet, top, column = names[f"cohort_{name}"]
        return read(sheet, top + row, column)

    return found


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", CASES)
def test_worked_values_and_edges(books, engine, name):
    read = recalculate(engine, books[name], typed(books[name], [inputs for inputs, _ in CASES[name]]))
    names = defined_names(books[name])
    for row, (inputs, outputs) in enumerate(CASES[name]):
        assert mismatches(outputs, cohort_row(read, names, row)) == {}, inputs
    assert read("self_checks_failed") == 0


def test_a_ward_enters_its_protocol_in_the_sheet(books):
    path = books["citrate"]
    changes = typed(path, [{"systemic_ica": 0.95, "post_filter_ica": 0.405}, {"systemic_ica": 1.305}])
    changes |= protocol(path, "calcium_steps", CALCIUM_STEPS) | protocol(path, "citrate_steps", CITRATE_STEPS)
    read, names = recalculate("ironcalc", path, changes), defined_names(path)
    first = {"calcium_step_ml_h": 0.5, "calcium_bolus_ml": 3, "citrate_step_ml_h": 15}
    second = {"calcium_step_ml_h": -0.25, "calcium_bolus_ml": 0, "calcium_steps_from": "site protocol"}
    assert mismatches(first, cohort_row(read, names, 0)) == {}
    assert mismatches(second, cohort_row(read, names, 1)) == {}
    assert "this workbook" in read("calcium_steps_source")


SHEET_FAULTS = [
    *FAULTY_STEPS.items(),
    ("no empty row above", [[0, 0.99, 1], [], [1, 3, 0]]),
    ("a number for", [[0, 0.99, "up"], [1, 3, 0]]),
    ("a number for", [[0, 3, 0, "ten"]]),
]


@pytest.mark.parametrize(("words", "rows"), SHEET_FAULTS)
def test_a_faulty_protocol_in_the_sheet_gives_no_dose(flow_sheet, words, rows):
    read = recalculate("ironcalc", flow_sheet, protocol(flow_sheet, "calcium_steps", rows))
    assert words in read("calcium_steps_fault")
    assert (read("cohort_status"), read("cohort_calcium_step_ml_h")) == ("refused", None)


@pytest.fixture(scope="module")
def flow_sheet(tmp_path_factory):
    checks = [
        ("A", 4, 2.2, 1.1, None, None),
        ("B", 0, 2.2, 1.1, 0.3, None),
        ("a", 9, None, 1.05, 0.31, None),
        ("A", 0, 2.3, 1.0, 0.4, None),
        ("C", 1, None, 0.3, 1.1, None),
        ("D", 2, None, 1.1, None, 30),
        ("E", None, None, 1.1, None, None),
        ("F", 3, 9.0, 1.1, None, None),
    ]
    headers = ["total_ca_mmol_l", "systemic_ica_mmol_l", "post_filter_ica_mmol_l", "hours_on_citrate"]
    table = pd.DataFrame(checks, columns=["patient", "time", *headers])
    table["time"] = START + pd.to_timedelta(table["time"], "h")
    return xlcalc.workbook("citrate", tmp_path_factory.mktemp("flow") / "flow.xlsx", cases=table, rows=9)


@pytest.mark.parametrize(
    ("patient", "due"),
    [
        ("A", pytest.approx(DAY + (9 + 4) / 24, abs=1e-5)),
        ("B", pytest.approx(DAY + 2 / 24, abs=1e-5)),
        ("C", "Now"),
        ("D", pytest.approx(DAY + (2 + 6) / 24, abs=1e-5)),
        ("E", "Not known"),
        ("F", "Not known"),
        ("nobody", None),
    ],
)
def test_when_the_next_check_is_due(flow_sheet, patient, due):
    assert recalculate("ironcalc", flow_sheet, {"trend_patient": patient})("next_check_due") == due


def test_the_trend_lists_one_patients_checks_newest_first(flow_sheet):
    read = recalculate("ironcalc", flow_sheet)
    sheet, top, _ = defined_names(flow_sheet)["trend_checks"]
    assert [read(sheet, top + row, 3) for row in range(4)] == [1.05, 1.1, 1.0, None]


def test_a_new_flow_sheet_verifies(flow_sheet, command):
    assert command("verify", flow_sheet).status == 0


def test_every_formula_stores_its_value(flow_sheet, tmp_path):
    assert_stored_values("ironcalc", flow_sheet)
    assert_stored_values("ironcalc", xlcalc.workbook("citrate", tmp_path / "empty.xlsx", rows=2))
