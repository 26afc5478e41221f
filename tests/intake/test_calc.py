import csv
import datetime
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import xlcalc
from xlcalc.sheets import csv_output
from xlcalc.sheets.tables import write_table

CASES = """id,sex,height_cm,weight_kg,hb_pre_g_l,hb_post_g_l,rbc_units,status,hb_loss_g,remark,change
007,M,180,80.0,150,120,-,done,1,=cmd,-1.5
1e5,F,165,65,135,105,2,done,2,+1,2
12345678901234567890,F,165,65,14.2,105,,open,3,@x,-3
x,F,165,,135,105,,open,4,Müller,4
"""


def test_rows_and_columns_are_kept_and_results_appended(calc, text_file):
    done = calc(text_file(CASES))
    assert done.status == 0 and done.losses == [134.8, 195.5, None, None]
    assert [row["status"] for row in done.rows] == ["ok", "check", "refused", "refused"]
    names = list(done.rows[0])
    assert names[6:12] == [
        "rbc_units",
        "status_input",
        "hb_loss_g_input",
        "remark",
        "change",
        "blood_volume_ml",
    ]
    assert names[-2:] == ["status", "notes"]
    assert [row["id"] for row in done.rows] == ["007", "1e5", "12345678901234567890", "x"]
    assert done.rows[0]["weight_kg"] == "80.0"
    assert float(done.rows[0]["hb_loss_g"]) == pytest.approx(
        61.767 + (0.165 * 1.8**3 + 1.472) * 30, abs=1e-12
    )
    assert "1 ok, 1 check, 2 refused" in done.err and "1: weight_kg is blank" in done.err


def test_csv_guards_text_and_keeps_accents(calc, text_file, tmp_path):
    done = calc(text_file(CASES), "-o", tmp_path / "out.csv")
    assert done.out == "" and "apostrophe, so that no spreadsheet runs them: 4" in done.err
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["remark"] for row in rows] == ["'=cmd", "'+1", "'@x", "Müller"]
    assert [row["change"] for row in rows] == ["-1.5", "2", "-3", "4"]


def test_xlsx_has_text_as_text_and_numbers_as_numbers(calc, text_file, tmp_path):
    calc(text_file(CASES), "-o", tmp_path / "out.xlsx")
    columns = {
        cells[0].value: cells[1:] for cells in openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    }
    assert [(cell.value, cell.data_type) for cell in columns["remark"][:3]] == [
        ("=cmd", "s"),
        ("+1", "s"),
        ("@x", "s"),
    ]
    assert [cell.value for cell in columns["id"]] == ["007", "1e5", "12345678901234567890", "x"]
    assert [cell.value for cell in columns["change"]] == [-1.5, 2, -3, 4]
    assert [cell.value for cell in columns["rbc_units"]] == ["-", 2, None, None]
    assert columns["hb_loss_g"][0].value == pytest.approx(134.7954)
    assert columns["hb_loss_g"][0].number_format == "#,##0"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_output_can_be_read_again(calc, text_file, tmp_path, name):
    calc(text_file(CASES), "-o", tmp_path / name)
    again = calc(tmp_path / name)
    assert again.losses == [134.8, 195.5, None, None] and again.rows[0]["status_input"] == "done"


def test_csv_follows_the_regional_settings_of_windows(calc, text_file, tmp_path):
    registry = mock.MagicMock(QueryValueEx=lambda _, name: ({"sList": ";", "sDecimal": ","}[name], 1))
    with (
        mock.patch.dict(sys.modules, winreg=registry),
        mock.patch.object(csv_output, "sys", SimpleNamespace(platform="win32")),
    ):
        calc(text_file(CASES), "-o", tmp_path / "out.csv")
    row = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines(), delimiter=";"))
    assert (row["id"], row["change"], row["hb_loss_g"][:6]) == ("007", "-1,5", "134,79")
    assert calc(tmp_path / "out.csv").losses == [134.8, 195.5, None, None]


def test_output_is_never_an_input(calc, text_file):
    cases, labs = text_file(CASES), text_file("a,b\n1,2\n", "labs.csv")
    for done in (calc(cases, "-o", cases), calc(cases, "--labs", labs, "-o", labs)):
        assert done.status == 2 and "also an input" in done.err
    assert cases.read_text("utf-8") == CASES


def test_a_dataframe_keeps_its_index_and_is_left_alone():
    cases = pd.DataFrame(
        {"Sex": "M", "height_m": 1.8, "weight": 80, "hb_pre": 150, "hb_post": [120, 150]}, ["a", "a"]
    )
    before = cases.copy()
    results = xlcalc.calc(cases)
    assert results["hb_loss_g"].round(1).tolist() == [134.8, 61.8] and list(results.index) == ["a", "a"]
    assert cases.equals(before) and not cases.attrs


def test_simulated_data_is_called_so(calc, command, tmp_path):
    command("example", "hb-loss", "-o", tmp_path / "cases.xlsx", "--rows", 20)
    assert "20 simulated cases" in calc(tmp_path / "cases.xlsx").err


_CELLS = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufffe\uffff"), min_size=1),
    st.sampled_from(["_x0041_", "_x005F_x0041_", " a ", "<r>&amp;</r>", "a\r\nb", None, True]),
    st.floats(allow_nan=False, allow_infinity=False),
    st.dates(datetime.date(1950, 1, 1), datetime.date(2200, 1, 1)),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(_CELLS, min_size=1, max_size=12))
def test_any_cell_survives_xlsx(tmp_path, cells):
    write_table(
        pd.DataFrame({"n": range(len(cells)), "cell": pd.Series(cells, dtype=object)}), tmp_path / "a.xlsx"
    )
    with CalamineWorkbook.from_path(tmp_path / "a.xlsx") as workbook:
        rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python(empty_as_none=True)
    assert [row[1] for row in rows[1:]] == cells


def test_a_table_written_in_several_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("xlcalc.sheets.bulk._CELLS_AT_ONCE", 1)
    monkeypatch.setattr("xlcalc.sheets.csv_output._CELLS_AT_ONCE", 1)
    frame = pd.DataFrame({"n": np.arange(2500) / 7, "text": [f"row {n}" for n in range(2500)]})
    write_table(frame, tmp_path / "a.xlsx")
    write_table(frame, tmp_path / "a.csv")
    assert pd.read_excel(tmp_path / "a.xlsx").equals(frame)
    assert pd.read_csv(tmp_path / "a.csv", dtype=str).astype({"n": float}).equals(frame)


def test_real_patients(data):
    births = xlcalc.calc(data / "zurich-postpartum" / "cases.csv")
    measured = births["measured_loss_ml"] * births["hb_pre_g_l"] / 1000
    assert len(births) == 1301
    assert (births["hb_loss_g"] - measured).abs().mean(skipna=False) == pytest.approx(24.1, abs=0.05)
    assert xlcalc.calc(data / "mimic-iv-demo" / "cardiac_cases.csv")["hb_loss_g"].notna().sum() == 18
