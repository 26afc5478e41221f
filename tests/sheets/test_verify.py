import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

import xlcalc
from tests.engines import defined_names, resave

# The first release shared formulas, as Excel does when it saves.
SHARING = Path(__file__).parents[1] / "citrate" / "stored" / "flow-sheet-1.xlsx"


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    return xlcalc.workbook("hb-loss", tmp_path_factory.mktemp("issued") / "book.xlsx", rows=5)


def edited(path, folder, edit):
    book, names = openpyxl.load_workbook(path), defined_names(path)
    edit(book, lambda name, down=0: book[names[name][0]].cell(names[name][1] + down, names[name][2]))
    book.save(folder / "edited.xlsx")
    return folder / "edited.xlsx"


def type_patients(book, cell):
    cell("patient_height").value = 171
    cell("entered_weight", 7).value = "=60+5"
    cell("patient_hb_pre").offset(0, 1).value = "g/dL"


def alter(book, cell):
    type_patients(book, cell)
    cell("loss_men_height").value = 0.166
    cell("cohort_hb_loss_g", 2).value = 99
    cell("cohort_gross_ml", 3).value = cell("cohort_ward_ml").value


def test_typed_patients_are_no_alteration(command, issued, tmp_path):
    done = command("verify", edited(issued, tmp_path, type_patients))
    assert done.status == 0
    assert "calculator: hb-loss" in done.out
    assert f"xlcalc: {xlcalc.__version__}" in done.out


@pytest.mark.parametrize("through_libreoffice", [False, True])
def test_exactly_the_altered_cells_are_named(command, issued, tmp_path, through_libreoffice):
    path = edited(issued, tmp_path, alter)
    done = command("verify", resave(path, tmp_path / "out") if through_libreoffice else path)
    assert done.status == 1
    assert "in 3 place(s)" in done.out
    assert "(loss_men_height): 0.165 became 0.166" in done.out
    assert "Cohort!C9: its formula became 99" in done.out


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda book, _: setattr(book.defined_names["z_90"], "value", "Settings!$B$7"), "Name z_90"),
        (lambda book, _: book.remove(book["Lists"]), "Sheet Lists"),
        (lambda book, _: setattr(book.calculation, "calcMode", "manual"), "manual"),
        (lambda _, cell: setattr(cell("weight_factors", 1), "value", 0.5), "became 0.5"),
    ],
)
def test_changes_outside_formula_cells_are_found(issued, tmp_path, edit, said):
    (alteration,) = xlcalc.verify(edited(issued, tmp_path, edit)).alterations
    assert said in str(alteration)


def test_a_file_that_cannot_be_verified_is_not_called_intact(command, issued, tmp_path):
    (tmp_path / "cut.xlsx").write_bytes(issued.read_bytes()[:5000])
    unsealed = edited(issued, tmp_path, lambda book, _: book.remove(book["Seal"]))
    for path, cause in ((tmp_path / "cut.xlsx", "damaged"), (unsealed, "no usable Seal sheet")):
        done = command("verify", path)
        assert (done.status, done.out) == (2, "")
        assert cause in done.err


def rewritten(path, folder, sheet, old, new):
    """With one piece of a sheet's XML replaced, so that its shared formulas stay shared."""
    part = f"xl/worksheets/sheet{openpyxl.load_workbook(path).sheetnames.index(sheet) + 1}.xml"
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(folder / "xml.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name).decode()
            if name == part:
                content, count = re.subn(old, new, content, count=1)
                assert count
            target.writestr(name, content)
    return folder / "xml.xlsx"


@pytest.mark.parametrize(
    ("old", "new", "altered"),
    [
        (r"(<f t=\"shared\"[^>]*>[^<]*)alert_ratio", r"\g<1>23", 8),  # the first cell's text serves all eight
        (r'<f t="shared" si="3"/>', '<f t="shared" si="2"/>', 1),  # the formula of the column before
        (r'<f t="shared" si="3"/>', "", 1),
        (r'<f t="shared" si="3"/>', '<f t="shared" si="999"/>', 1),
        (r'<c r="[A-Z]+9"( s="\d+" t="str"><f t="shared" si="3"/>)', r"<c\1", 0),  # places are optional
    ],
)
def test_changes_to_shared_formulas_are_found(tmp_path, old, new, altered):
    assert (
        len(xlcalc.verify(rewritten(SHARING, tmp_path, "Cohort workings", old, new)).alterations) == altered
    )


def test_libreoffice_reads_each_formula_as_it_was_meant(issued, tmp_path):
    assert xlcalc.verify(resave(issued, tmp_path)).intact
