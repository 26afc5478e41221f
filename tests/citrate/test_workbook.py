from pathlib import Path

import pandas as pd
import pytest

import xlcalc
from tests.citrate.edges import (
    CALCIUM_STEPS,
    CASES,
    CITRATE_STEPS,
    FAULTY_STEPS,
    PER_CENT_STEPS,
    entries,
    mismatches,
)
from tests.citrate.flow import ADVICE, FLOW, START, columns, random_checks
from tests.engines import ENGINES, defined_names, recalculate
from tests.manipulating import ROWS, manipulate, manipulations
from tests.workbooks import assert_parity, assert_stored_values
from xlcalc.core.cells import day_number
from xlcalc.sheets.calculator.workings import FIRST_ROW
from xlcalc.tasks.citrate.calculator import CALCULATOR

DAY = 46082 + 8 / 24  # START, as a sheet holds it


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    return xlcalc.workbook("citrate", tmp_path_factory.mktemp("citrate") / "book.xlsx", rows=len(CASES))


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
def test_worked_values_and_edges(book, engine):
    read, names = recalculate(engine, book, typed(book, [inputs for inputs, _ in CASES])), defined_names(book)
    for row, (inputs, outputs) in enumerate(CASES):
        assert mismatches(outputs, cohort_row(read, names, row)) == {}, inputs
    assert read("self_checks_failed") == 0


@pytest.mark.parametrize("engine", ENGINES)
def test_alerts_are_carried_as_in_python(engine, tmp_path):
    checks = [
        {**row, "patient": row["patient"] and f"{row['patient']}{seed}", "time": day_number(row["time"])}
        for seed in range(12)
        for row in random_checks(seed, 20)
    ]
    assert_parity(engine, CALCULATOR, columns(checks), tmp_path)


def test_the_alert_stays_when_the_flow_sheet_is_sorted(tmp_path):
    table = pd.DataFrame(FLOW).rename(columns=lambda name: f"{name}_mmol_l" if name.endswith("ca") else name)
    path = xlcalc.workbook("citrate", tmp_path / "flow.xlsx", cases=table, rows=ROWS)
    whole, _ = manipulations(path, "systemic_ica")
    sorts = {name: actions for name, actions in whole.items() if "sort" in name or name == "insert cells"}
    scenarios = {**sorts, "not cleared": [*whole["insert a copied row on top"], ("delete", "14:14", "ROWS")]}
    shown = manipulate(path, scenarios, read=["Cohort", "Trend"])
    for name, sheets in shown.items():
        headers, _, *rows = sheets["Cohort"][FIRST_ROW - 2 :]
        time, advice = map(headers.index, ("time", "Citrate advice"))
        found = [word for _, word in sorted((row[time], row[advice]) for row in rows if row[time])]
        assert found == ADVICE if name in sorts else found[-1] == "review", name
        assert ("ACCUMULATION ALERT" in sheets["Trend"][6][0]) == (name not in sorts), name


def test_a_ward_enters_its_protocol_in_the_sheet(book):
    cases = [{"systemic_ica": 0.95}, {"systemic_ica": 1.305, "post_filter_ica": 0.405, "citrate": 200}]
    changes = typed(book, cases)
    changes |= protocol(book, "calcium_steps", CALCIUM_STEPS) | protocol(book, "citrate_steps", CITRATE_STEPS)
    read, names = recalculate("ironcalc", book, changes), defined_names(book)
    first = {"calcium_step_ml_h": 0.5, "calcium_bolus_ml": 3, "calcium_steps_from": "site protocol"}
    second = {
        "calcium_step_ml_h": -0.25,
        "calcium_bolus_ml": 0,
        "citrate_step_ml_h": 15,
        "citrate_new_ml_h": 215,
    }
    assert mismatches(first, cohort_row(read, names, 0)) == {}
    assert mismatches(second, cohort_row(read, names, 1)) == {}
    assert "this workbook" in read("calcium_steps_source")
    assert target_lines(read) == [1, 1.3, 0.2, 0.4]
    assert target_lines(recalculate("ironcalc", book)) == [1, 1.2, 0.25, 0.35]


def target_lines(read):
    return [
        read("Trend workings", row, 5) for row in range(7, 16) if read("Trend workings", row, 4) == "Target"
    ]


def test_steps_in_per_cent_match_python(tmp_path):
    site = CALCULATOR.with_settings({"calcium_steps": entries(PER_CENT_STEPS)})
    cases = {"systemic_ica": [0.95, 0.95, 1.1, 1.4, 1.4], "calcium_rate": [8, None, 8, 8, 0]}
    assert assert_parity("ironcalc", site, cases, tmp_path).values["calcium_new_ml_h"][0] == 10
    assert_stored_values("ironcalc", tmp_path / "parity.xlsx")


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
        ("G", 7, None, 1.1, 0.45, 30),
        ("G", 5, 3.0, 1.1, 0.45, 28),
        ("H", 5, None, 0.65, 0.45, 28),
        ("I", 5, None, 0.85, 0.45, 28),
    ]
    headers = ["total_ca_mmol_l", "systemic_ica_mmol_l", "post_filter_ica_mmol_l", "hours_on_citrate"]
    table = pd.DataFrame(checks, columns=["patient", "time", *headers])
    table["time"] = START + pd.to_timedelta(table["time"], "h")
    return xlcalc.workbook("citrate", tmp_path_factory.mktemp("flow") / "flow.xlsx", cases=table, rows=13)


@pytest.mark.parametrize(
    ("patient", "due"),
    [
        ("A", pytest.approx(DAY + (9 + 4) / 24, abs=1e-5)),
        ("B", pytest.approx(DAY + 2 / 24, abs=1e-5)),
        ("C", "Now"),
        ("D", pytest.approx(DAY + (2 + 6) / 24, abs=1e-5)),
        ("E", "Not known"),
        ("F", "Not known"),
        ("G", pytest.approx(DAY + (7 + 1) / 24, abs=1e-5)),
        ("?", None),
        ("nobody", None),
    ],
)
def test_when_the_next_check_is_due(flow_sheet, patient, due):
    assert recalculate("ironcalc", flow_sheet, {"trend_patient": patient})("next_check_due") == due


@pytest.mark.parametrize(
    ("patient", "banners"),
    [("A", ["", ""]), ("G", ["ACCUMULATION", ""]), ("H", ["", "CALL"]), ("I", ["", "LOW"]), (None, ["", ""])],
)
def test_the_trend_shows_what_stands_as_a_banner(flow_sheet, patient, banners):
    read = recalculate("ironcalc", flow_sheet, {"trend_patient": patient})
    assert [(read(name) or "").partition(" ")[0] for name in ("trend_alert", "trend_calcium")] == banners


def test_the_trend_lists_one_patients_checks_newest_first(flow_sheet):
    read = recalculate("ironcalc", flow_sheet)
    sheet, top, _ = defined_names(flow_sheet)["trend_checks"]
    assert [read(sheet, top + row, 3) for row in range(4)] == [1.05, 1.1, 1.0, None]


def test_a_new_flow_sheet_verifies(flow_sheet, command):
    assert command("verify", flow_sheet).status == 0


def test_every_formula_stores_its_value(flow_sheet, tmp_path):
    assert_stored_values("ironcalc", flow_sheet)
    assert_stored_values("ironcalc", xlcalc.workbook("citrate", tmp_path / "empty.xlsx", rows=2))


def test_a_flow_sheet_of_the_first_release_verifies_and_reads_back_with_its_protocol():
    """It holds `FLOW`, and was issued with `CALCIUM_STEPS` and `CITRATE_STEPS`."""
    stored = Path(__file__).with_name("stored") / "flow-sheet-1.xlsx"
    assert xlcalc.verify(stored).intact
    found = xlcalc.calc(stored, calculator="citrate")
    assert list(found.citrate_advice) == ADVICE
    assert (found.citrate_step_ml_h[0], found.calcium_steps_from[0]) == (15, "site protocol")


@pytest.mark.parametrize(
    ("entered", "headline"),
    [
        ({"systemic_ica": 0.65, "total_ca": 2.4}, "Call the doctor"),
        ({"systemic_ica": 1.1, "earlier_alert": "yes"}, "Accumulation alert"),
        ({"systemic_ica": 1.1, "post_filter_ica": 0.45}, "Check"),
        ({"systemic_ica": 1.1, "post_filter_ica": 0.45, "earlier_alert": "no"}, "OK"),
    ],
)
def test_the_patient_sheets_headline(book, entered, headline):
    changes, names = {f"patient_{name}": value for name, value in entered.items()}, defined_names(book)
    for sheet, row, column in (names[name] for name in list(changes) if name.endswith("ca")):
        changes[sheet, row, column + 1] = "mmol/L"
    assert recalculate("ironcalc", book, changes)("Patient", 5, 10).startswith(headline)
