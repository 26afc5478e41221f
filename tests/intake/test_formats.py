"""The same two patients, however their file was saved. Their losses are the worked values."""

import gzip
import shutil
import subprocess
import zipfile

import openpyxl
import pandas as pd
import pytest

import xlcalc
from xlcalc.intake.files import limits
from xlcalc.intake.files.tables import read_table

WORKED = [134.8, 95.5]
HEADER = ["id", "sex", "height_cm", "weight_kg", "hb_pre_g_dl", "hb_post_g_dl"]
ROWS = [["007", "M", 180, 80, 15, 12], ["008", "F", 165, 65, 13.5, 10.5]]
LINES = [",".join(map(str, row)) for row in (HEADER, *ROWS)]
CSV = "\n".join(LINES) + "\n"
GERMAN = "Nr;Geschlecht;Größe [cm];Gewicht;Hb präop (g/dl);Hb postop (g/dl)\n007;männlich;180;80;15,0;12,0\n"
GERMAN += "008;w;165;65;13,5;10,5\n"


@pytest.mark.parametrize(
    "text",
    [
        *(CSV.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CSV.replace("\n", ending) for ending in ("\r\n", "\r", ",\n", "\n\n", "\n,,,,,\n")),
        CSV.rstrip(),
        "sep=;\n" + CSV.replace(",", ";"),
        f"Hip audit, ward 3\nExported:,2024-05-01\n\n{CSV}",
        f"{CSV}Total,,345,145,,\n\nSource: theatre system, May\n* provisional\n",
        f"{CSV}Mittelwert,,172.5,72.5,14.25,11.25\n",
        "\n".join([*LINES[:2], LINES[0], LINES[2]]),
        "\n".join(["id,sex,height,weight,Hb pre,Hb post", ",,cm,kg,g/dL,g/dL", *LINES[1:]]),
        "\n".join(["id,sex,height,weight,Hb,", ",,,,pre,post", *LINES[1:]]),
        "\n".join([",,,,Pre-op,Post-op", "id,sex,height,weight,Hb,Hb", *LINES[1:]]),
    ],
)
def test_layouts_of_text(calc, text_file, text):
    done = calc(text_file(text))
    assert done.losses == WORKED
    assert [row["id"] for row in done.rows] == ["007", "008"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_german_export(calc, text_file, encoding):
    done = calc(text_file(GERMAN, encoding=encoding))
    assert done.losses == WORKED
    assert done.rows[1]["Hb präop (g/dl)"] == "13,5"


def test_another_encoding_is_stated(calc, text_file):
    assert calc(text_file(GERMAN, encoding="mac_roman"), "--encoding", "mac_roman").losses == WORKED


def test_gzip_parquet_and_text_named_xls(calc, tmp_path, text_file):
    (tmp_path / "cases.csv.gz").write_bytes(gzip.compress(CSV.encode()))
    pd.DataFrame(ROWS, columns=HEADER).to_parquet(tmp_path / "cases.parquet")
    for path in (tmp_path / "cases.csv.gz", tmp_path / "cases.parquet", text_file(CSV, "cases.xls")):
        assert calc(path).losses == WORKED


def test_workbook_with_title_totals_notes_and_other_sheets(calc, book):
    rows = [["Hip audit"], [], [None, *HEADER], [None, *ROWS[0]], [], [None, *ROWS[1]]]
    rows += [[None, "Total", None, 345, 145], [], [None, "Checked by the blood bank"]]
    path = book("cases.xlsm", Read_me=[["Column", "Meaning"], ["sex", "M or F"]], Data=rows, Empty=[])
    done = calc(path)
    assert done.losses == WORKED
    assert "“Data”" in done.err and "Total 345 145" in done.err


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_formats_that_libreoffice_saves(calc, book, tmp_path, suffix):
    path = book(Data=[["Title"], HEADER, *ROWS])
    profile = f"-env:UserInstallation={(tmp_path.parent / 'intake-office').as_uri()}"
    saving = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", tmp_path, path]
    subprocess.run(saving, check=True, capture_output=True)
    assert calc(path.with_suffix(f".{suffix}")).losses == WORKED


def test_two_sheets_of_cases_are_not_guessed_between(calc, book):
    path = book(May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    assert '--sheet "May"' in calc(path).err
    assert calc(path, "--sheet", "june").losses == WORKED[1:]
    assert "May, June" in calc(path, "--sheet", "July").err


def test_a_case_with_only_its_name_is_no_note(calc, text_file):
    assert calc(text_file(f"{CSV}009,,,,,\n\nAB-10,,,,,\n")).losses == [*WORKED, None, None]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\nr1,x,y\nr2,1,2\n",
        "id,sex,age,\nA,,,x\nB,M,50,\n",
        "id,phase,note\nA,pre,x\nB,post,y\n",
        "test,result,unit\nHb,haemolysed,g/dL\nHb,132,g/L\n",
        "name,sex,a,b,c,d\nAnn,F,1,2,3,4\nJo van Dam,F,,,,\n",
        "a,b\n1,2\n3,4\n\x1a",
    ],
)
def test_no_case_is_taken_for_a_header_or_a_note(text_file, text):
    assert len(read_table(text_file(text))) == 2


def test_a_row_of_sums_without_a_label_is_left_out(text_file):
    assert len(read_table(text_file("id,a,b\nx,1,2\ny,3,4\nz,5,6\n,9,12\n"))) == 3
    assert len(read_table(text_file("id,a,b\nx,1,2\ny,3,4\nz,5,6\n,9,11\n"))) == 4


def test_zeros_shown_by_a_number_format_are_kept(calc, book):
    done = calc(book(Data=[HEADER, *([(int(row[0]), "00000"), *row[1:]] for row in ROWS)]))
    assert [row["id"] for row in done.rows] == ["00007", "00008"]


def test_a_formula_never_calculated_is_not_a_blank(calc, tmp_path):
    workbook = openpyxl.Workbook()
    for row in ([*HEADER, "rbc_units"], [*ROWS[0], 0], [*ROWS[1], "=1+1"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "cases.xlsx")
    done = calc(tmp_path / "cases.xlsx")
    assert done.losses == [134.8, None]
    assert "=1+1" in done.rows[1]["notes"]


def test_our_filled_workbook_reads_back(calc, text_file, tmp_path):
    xlcalc.workbook("hb-loss", tmp_path / "book.xlsx", cases=text_file(CSV), rows=5)
    done = calc(tmp_path / "book.xlsx")
    assert done.losses == WORKED
    assert [row["Case"] for row in done.rows] == ["007", "008"]


def test_a_template_takes_its_units_from_the_unit_row(calc, book):
    labels = [
        "Case",
        "Sex",
        "Height",
        "Weight",
        "Hb before surgery",
        "Hb after surgery",
        "Red-cell units given",
    ]
    units = ["Unit", None, "m", "kg", "mmol/L", "mmol/L", "units"]
    done = calc(book(Cases=[["Title"], [], labels, units, ["A", "M", 1.8, 80, 150 / 16.11, 120 / 16.11]]))
    assert done.losses == [134.8]
    assert "no transfusion is assumed" in done.err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b" \n\n", "is empty"),
        ("a.csv", LINES[0].encode(), "no data row"),
        ("a.csv", "\n".join(LINES[1:]).encode(), "no header row"),
        ("a.csv", b"sep=;\n", "no header row"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.csv", CSV.replace("13.5", "13,5").encode(), "Line 3"),
        ("a.csv", CSV.replace(",12\n", ',"12\n').encode(), "Line 2"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-12], "damaged"),
        ("a.xls", b"<html><table></table></html>", "HTML"),
        ("a.xlsx", CSV.encode(), "damaged"),
        ("a.xlsx", b"PK\x03\x04" + bytes(100), "damaged"),
        ("a.parquet", b"PAR1" + bytes(100), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_names_the_cause_and_writes_nothing(calc, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    done = calc(tmp_path / name, "-o", tmp_path / "out.csv")
    assert done.status == 2 and cause in done.err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_password_protected_workbook(calc, book, tmp_path):
    from msoffcrypto.format.ooxml import OOXMLFile

    with book(Data=[HEADER, *ROWS]).open("rb") as plain, (tmp_path / "locked.xlsx").open("wb") as locked:
        OOXMLFile(plain).encrypt("secret", locked)
    assert "password-protected" in calc(tmp_path / "locked.xlsx").err


@pytest.mark.parametrize(("limit", "cause"), [("ROWS", "rows"), ("COLUMNS", "columns"), ("FILE_BYTES", "MB")])
def test_limits(calc, text_file, book, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 1)
    for path in (text_file(CSV), book(Data=[HEADER, *ROWS])):
        assert f" {cause}" in calc(path).err.partition("over the limit")[2]


def test_unpacked_size_is_checked_before_unpacking(calc, book, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    path = book(Data=[HEADER, *ROWS])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/media/image1.png", bytes(2 * limits.MB))
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1,2\n" * limits.MB))
    assert "1 MB unpacked" in calc(path).err
    assert "1 MB unpacked" in calc(tmp_path / "a.gz").err


def test_a_stray_cell_in_the_far_corner(calc, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "sex", "x"
    workbook.save(tmp_path / "cases.xlsx")
    assert "stray cell" in calc(tmp_path / "cases.xlsx").err
