"""Entries typed into a blank audit workbook give, in every cell, what Python works out for them."""

import datetime

import openpyxl
import pytest
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

import xlcalc
from tests.audit_workbook.hospital import hospital
from tests.engines import ENGINES, defined_names, recalculate, resave
from tests.manipulating import CASES, ROWS, assert_own_results, manipulate, manipulations
from xlcalc.auditing.indicators.settings import AuditSettings
from xlcalc.auditing.sheet import choices, sources
from xlcalc.auditing.sheet.operations import RATES
from xlcalc.auditing.sheet.workbook import AUDIT, write_audit
from xlcalc.sheets.calculator.entry import Entries
from xlcalc.sheets.calculator.workings import FIRST_ROW

SETTINGS = AuditSettings({"target_txa": 80, "target_transfused": 30}, ("procedure 1", "Procedure 2"))
PLAIN = {"case": "Case", "surgeon": "Surgeon", "procedure": "Procedure", "surgery_date": "Surgery date"}
SPOILED = [
    ("Surgeon", " surgeon  101. "), ("Surgeon", None), ("Surgeon", "n/a"), ("Surgeon", "Dr Surgeon 102"),
    ("Surgeon", "*?~|="), ("Surgeon", 7), ("Procedure", None), ("Procedure", "Rare"), ("Case", None),
    ("Surgery date", "next week"), ("Surgery date", None), ("height", None), ("hb_pre", 14.2), ("sex", "?"),
    ("rbc_units", "two"), ("rbc_units_stay", "n/a"), ("rbc_units_stay", None), ("txa", "perhaps"),
    ("txa", None), ("ferritin", "<5"), ("salvaged", None), ("hb_post", None), ("rbc_units", None),
]  # fmt: skip


def entries_of(table):
    return {
        PLAIN.get(header) or AUDIT.input(header).name: [None if v != v else v for v in column.tolist()]
        for header, column in table.drop(columns="simulated").items()
    }


def untidy():
    values = entries_of(hospital(90, groups=4, procedures=2))
    for row, (name, cell) in enumerate(SPOILED):
        values[name][row] = cell
    for column in values.values():
        column += [None, column[40], column[8], column[40]]
    values["rbc_units"][50], values["rbc_units_stay"][50] = None, 3
    return values


def entered(header):
    return f"entered_{header.lower().replace(' ', '_')}"


def stripped(row):
    return [cell.strip() if isinstance(cell, str) else cell for cell in row]


def number(cell):
    return float(to_excel(cell)) if isinstance(cell, datetime.datetime) else cell


FROM, TO = datetime.datetime(2026, 2, 1), datetime.datetime(2026, 11, 30)
SCENARIOS = {
    "no cases": (dict, {}),
    "bad cells": (untidy, {}),
    "choices": (untidy, {choices.FROM: FROM, choices.TO: TO, choices.NAMES: "codes", choices.SECOND: 7}),
    "too many names": (lambda: entries_of(hospital(96, groups=43, procedures=60)), {choices.FIRST: 2}),
}


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    write_audit(path := tmp_path_factory.mktemp("audit") / "blank.xlsx", AUDIT, SETTINGS, Entries(), 96)
    return path


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_cell_matches_python(engine, scenario, blank, tmp_path, monkeypatch):
    make, chosen = SCENARIOS[scenario]
    values, names = make(), defined_names(blank)
    changes = {name: number(cell) for name, cell in chosen.items()}
    for header, column in values.items():
        sheet, _, place = names[entered(header)]
        changes |= {(sheet, row, place): number(cell) for row, cell in enumerate(column, FIRST_ROW + 1)}
    steps = {
        choices.FROM: sources.FIRST_DAY, choices.TO: sources.LAST_DAY, choices.NAMES: sources.SHOWS_NAMES,
        choices.FIRST: sources.FIRST_GROUP, choices.SECOND: sources.SECOND_GROUP,
    }  # fmt: skip
    in_python = {steps[name]: 0 if cell == "codes" else number(cell) for name, cell in chosen.items()}
    monkeypatch.setattr(choices, "AS_ISSUED", choices.AS_ISSUED | in_python)
    write_audit(filled := tmp_path / "filled.xlsx", AUDIT, SETTINGS, Entries(values), 96)
    read, compared = recalculate(engine, blank, changes), 0
    formulas = openpyxl.load_workbook(filled, read_only=True)
    stored = openpyxl.load_workbook(filled, read_only=True, data_only=True)
    for sheet in formulas:
        for cells, row in zip(sheet.iter_rows(), stored[sheet.title].values, strict=True):
            for cell, value in zip(cells, map(number, row), strict=True):
                if cell.data_type == "f":
                    compared += 1
                    expected = (
                        pytest.approx(value, rel=1e-9, abs=1e-9) if isinstance(value, float | int) else value
                    )
                    found = number(read(sheet.title, cell.row, cell.column))
                    assert found == expected, f"{sheet.title}!{cell.coordinate} {cell.value}"
    assert compared > 20_000
    assert read("self_checks_failed") == 0


def test_another_rate_and_a_wrong_period(blank, tmp_path):
    table = hospital(60, groups=3)
    book = xlcalc.workbook("audit", tmp_path / "audit.xlsx", cases=table, rows=60)
    sheet, row, column = defined_names(book)["compared_rate"]
    read = recalculate("ironcalc", book, {choices.RATE: next(r.label for r in RATES if r.key == "txa")})
    assert read(sheet, row, column + 2) == pytest.approx((table.txa[::3] == "yes").mean())
    for wrong in ({choices.FROM: "January"}, {choices.FROM: 46300, choices.TO: 46200}):
        read = recalculate("ironcalc", book, wrong)
        assert read("Dashboard", 4, 1).startswith("NO RESULTS")
        assert read("mean_hb_loss_g") is None
    read = recalculate("ironcalc", book, {"anaemia_men_g_l": "high"})
    assert read("Dashboard", 3, 1).startswith("No results")
    assert read("indicator_anaemia") == 0


def test_the_self_check_notices_a_wrong_formula(blank):
    sheet = openpyxl.load_workbook(blank, read_only=True)["Self-check workings"]
    header = next(c for row in sheet.iter_rows() for c in row if c.value == "Hb balance: expected")
    assert recalculate("ironcalc", blank, {(sheet.title, header.row + 4, header.column): 1})(
        "self_checks_failed"
    )


def test_rearranged_rows_keep_their_results_and_the_audit_its_figures(tmp_path):
    book = xlcalc.workbook("audit", tmp_path / "audit.xlsx", cases=hospital(CASES, groups=2), rows=ROWS)
    assert_own_results(book, "weight", sheet="Cases")
    whole, _ = manipulations(book, "weight")
    same_cases = {
        name: whole[name] for name in ("sort whole rows", "sort the entries", "cut and insert a row")
    }
    shown = manipulate(book, {"untouched": [], **same_cases}, "Cases", ["Rates"])
    groups = {name: {row[1]: row[2:] for row in sheets["Rates"][5:7]} for name, sheets in shown.items()}
    assert set(groups["untouched"]) == {"Surgeon 101", "Surgeon 102"}
    assert all(rates == groups["untouched"] for rates in groups.values())


def test_a_copy_saved_by_libreoffice_verifies_and_reads_back(tmp_path):
    table = hospital(60, groups=3)
    saved = resave(
        xlcalc.workbook("audit", tmp_path / "audit.xlsx", cases=table, rows=70), tmp_path / "saved"
    )
    assert xlcalc.verify(saved).alterations == []
    direct, read_back = (xlcalc.audit(source, by="surgeon").groups for source in (table, saved))
    assert [group["n"] for group in read_back] == [20, 20, 20]
    assert [group["mean"] for group in read_back] == pytest.approx([group["mean"] for group in direct])


def test_entries_typed_into_a_long_sheet_reach_every_table_at_once(tmp_path):
    """With no forced recalculation, which would hide a cell that LibreOffice leaves stale."""
    table, sheets = hospital(36, groups=3), ["Dashboard", "Groups", "Rates", "Compare", "Checks"]
    write_audit(blank := tmp_path / "blank.xlsx", AUDIT, SETTINGS, Entries(), 700)
    write_audit(filled := tmp_path / "filled.xlsx", AUDIT, SETTINGS, Entries(entries_of(table)), 36)
    names = defined_names(blank)
    typing = [
        ("type", f"{get_column_letter(names[entered(header)][2])}{row}", number(cell))
        for header, column in entries_of(table).items()
        for row, cell in zip(range(7, 700, 19), column, strict=False)
        if cell is not None
    ]
    typed, stored = (
        manipulate(book, {"": actions}, "Cases", sheets)[""]
        for book, actions in ((blank, typing), (filled, []))
    )
    assert "Surgeon 103" in [row[1] for row in typed["Groups"]]
    for sheet in sheets:
        for found, expected in zip(typed[sheet], stored[sheet], strict=True):
            assert stripped(found) == pytest.approx(stripped(expected))
