"""The installed command, on names that the code page cannot spell."""

import csv
import io

import openpyxl
import pytest

from tests.windows.pc import files_in, xlcalc

CASES = "case;sex;height_cm;weight_kg;hb_pre_g_l;hb_post_g_l\r\nDvořák;M;180;80;150;120\r\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands") / "Příliš žluťoučký 李"
    folder.mkdir()
    (folder / "případy.csv").write_bytes(CASES.encode("utf-8-sig"))
    done = xlcalc("demo", folder / "ukázka")
    assert done.returncode == 0, done.stderr
    return folder


def test_demo_writes_workbooks_that_open(folder):
    books = list((folder / "ukázka").glob("*.xlsx"))
    assert len(books) >= 2 and all(openpyxl.load_workbook(book, read_only=True).sheetnames for book in books)


def test_calc_to_a_pipe(folder):
    done = xlcalc("calc", "případy.csv", folder=folder)
    (case,) = csv.DictReader(
        io.StringIO(done.stdout.lstrip("\ufeff")), delimiter=done.stdout.lstrip("\ufeff")[4]
    )
    assert case["case"] == "Dvořák" and case["hb_loss_g"].replace(",", ".").startswith("134.79")


def test_an_output_that_excel_holds_open_is_kept(folder, held_open):
    output = folder / "výsledky.xlsx"
    assert xlcalc("calc", "případy.csv", "-o", output, folder=folder).returncode == 0
    earlier, files = output.read_bytes(), files_in(folder)
    with held_open(output):
        done = xlcalc("calc", "případy.csv", "-o", output, folder=folder)
    assert done.returncode == 2 and "open in Excel" in done.stderr and "Traceback" not in done.stderr
    assert output.read_bytes() == earlier and files_in(folder) == files
    assert xlcalc("calc", "případy.csv", "-o", output, folder=folder).returncode == 0


def test_a_fit_and_its_model_in_a_function(folder, call):
    model, cases = folder / "náš.xlmodel", folder / "ukázka" / "simulated-cases.csv"
    done = xlcalc("fit", "hb-loss", cases, "-o", model, "--report", folder / "zpráva.xlsx")
    assert done.returncode == 0, done.stderr
    table = (CASES.split()[0].split(";"), ("a", "M", 180.0, 80.0, 150.0, 120.0))
    result = dict(zip(*call("XC_PREDICT", str(model), table), strict=True))
    assert result["hb_loss_low_g"] < 134.8 < result["hb_loss_high_g"]
