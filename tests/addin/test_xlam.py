import datetime
import subprocess
import sys
from dataclasses import replace
from importlib import metadata

import pytest
from pyopenvba.interpreter._values import VBAErrorValue

from tests.addin.vba_stand_in import Windows, read_modules, start_excel
from xlcalc.addin import macros, names
from xlcalc.addin.functions.declaration import Argument
from xlcalc.addin.offered import addin_functions
from xlcalc.addin.xlam import build_addin

VALUE, NA = VBAErrorValue(2015), VBAErrorValue(2042)
MAN, WOMAN = pytest.approx([134.8, 90.5, 179.0], abs=0.05), pytest.approx([95.5, 43.0, 159.2], abs=0.05)
FUNCTIONS = list(addin_functions())


@pytest.fixture(scope="module")
def addin(tmp_path_factory):
    path = tmp_path_factory.mktemp("addin") / "xlcalc.xlam"
    build_addin(path)
    return path


@pytest.fixture(scope="module")
def sources(addin):
    return read_modules(addin)


@pytest.fixture
def windows(server):
    return Windows(server)


@pytest.fixture
def excel(sources, windows):
    excel = start_excel({name: code for name, code in sources.items() if name != "XlcalcWizard"}, windows)
    rows = [
        ("sex", "height", "weight", "before", "after"),
        ("M", 180, 80, 150, 120),
        (),
        ("F", 165, 65, 135, 105),
        ("F", 165, 65, 13.5, 105),
    ]
    for number, cells in enumerate(rows, start=1):
        for letter, cell in zip("ABCDE", cells, strict=False):
            excel.sheet(1).set_value(f"{letter}{number}", cell)
    return excel


def formula(name, pattern):
    """The function over columns A to E, where # stands for the letter."""
    ranges = (f'Range("{pattern}")'.replace("#", letter) for letter in "ABCDE")
    return f"{name}({', '.join(ranges)})"


def test_another_tool_reads_every_function_back(sources):
    for function in FUNCTIONS:
        assert f"Public Function XC_{function.name}(" in sources["XlcalcFunctions"]
    for bits in (32, 64):
        assert f'Lib "xlwings{bits}-{metadata.version("xlwings")}.dll"' in sources["XlcalcPython"]
    assert "Workbook_Open" in sources["ThisWorkbook"]
    assert max(len(line) for code in sources.values() for line in code.splitlines()) <= 1023
    assert all(code.isascii() for code in sources.values())


def test_static_analysis_passes_and_would_notice_a_fault(addin, sources, tmp_path):
    def analyse(path):
        command = [sys.executable, "-m", "pyvbaanalysis", "--whole-project", "--fail-level", "warning", path]
        return subprocess.run(command, capture_output=True, text=True)

    assert analyse(addin).returncode == 0
    (tmp_path / "Bad.bas").write_text(sources["XlcalcCells"].replace("low = least", "low = lest"))
    assert "lest" in analyse(tmp_path / "Bad.bas").stdout


def test_the_name_lint_passes():
    assert list(names.faults(FUNCTIONS)) == []


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["date"], "VBA keyword"),
        (["hb90"], "reads as a cell"),
        (["xc_hb_loss"], "used twice"),
        (["größe"], "not a valid name"),
        ([f"input_{place}" for place in range(61)], "more than 60"),
    ],
)
def test_a_bad_name_stops_the_build(arguments, fault):
    function = replace(FUNCTIONS[0], arguments=tuple(Argument(name, "Help") for name in arguments))
    with pytest.raises(ValueError, match=fault):
        macros.modules([function])


def test_a_bad_row_is_a_real_error_in_that_row_alone(excel):
    assert excel.evaluate(formula("XC_HB_LOSS", "#2:#5")) == [MAN, [""] * 3, WOMAN, [VALUE] * 3]
    assert excel.evaluate(formula("XC_HB_LOSS", "#5")) == [VALUE] * 3
    assert excel.evaluate(formula("XC_HB_LOSS_VALUE", "#5")) == VALUE
    assert excel.evaluate('XlcalcWithErrors(Array("#N/A", "keep", 0))') == [NA, "keep", 0]


def test_error_and_date_cells_reach_python_as_such(excel):
    excel.sheet(1).set_value("B2", "=1/0")
    excel.sheet(1).set_value(
        "C4", datetime.datetime(1900, 3, 5, tzinfo=datetime.UTC)
    )  # 65 as a serial number
    notes = excel.evaluate(formula("XC_NOTES", "#2:#4"))
    assert "“#DIV/0!” is an error value" in notes[0][0]
    assert "is not a number" in notes[2][0]


def test_whole_columns_end_at_their_last_entry(excel, windows):
    excel.sheet(1).set_value("H900", "a remark far below")
    excel.sheet(1).set_value("E7", 100)
    result = excel.evaluate(formula("XC_HB_LOSS", "#:#"))
    assert [len(argument) for argument in windows.calls[0][:5]] == [7] * 5
    assert result[:2] == [["hb_loss_g", "hb_loss_low_g", "hb_loss_high_g"], MAN]
    assert result[5:] == [[""] * 3, [VALUE] * 3]
    assert len(excel.evaluate(formula("XC_HB_LOSS", "#2:#1048576"))) == 6


def test_ranges_that_would_be_equal_once_cut_are_still_refused(excel, windows):
    call = formula("XC_NOTES", "#:#").replace("E:E", "E2:E6")
    assert "differ in length" in excel.evaluate(call)
    assert excel.evaluate(call.replace("XC_NOTES", "XC_HB_LOSS")) == VALUE
    assert "several pieces" in excel.evaluate(formula("XC_NOTES", "#2,#4"))
    assert windows.calls == []


def test_only_the_users_settings_choose_what_runs(excel, windows, sources):
    excel.evaluate(formula("XC_HB_LOSS", "#2"))
    assert windows.sections == {("xlcalc", "Add-in")}
    assert windows.loaded == [rf"C:\My Python\xlwings64-{metadata.version('xlwings')}.dll"]
    assert windows.started == [
        r'''"C:\My Python\python.exe" -E -P -c "import xlwings; xlwings.serve('$(CLSID)')"'''
    ]
    for word in ("ActiveWorkbook", "CurDir", "Application.Caller", ".Path", "Shell"):
        assert not any(word in code for code in sources.values())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"settings": {}}, "DLL folder is not a full path"),
        ({"settings": {"Python": "python", "DLL folder": r"C:\P"}}, "Python is not a full path"),
        ({"loads": False}, "Cannot load"),
        ({"starts": False}, "Python did not start"),
    ],
)
def test_without_python_cells_are_errors_and_help_says_why(excel, windows, change, message):
    vars(windows).update(change)
    assert excel.evaluate(formula("XC_HB_LOSS", "#2")) == VALUE
    error, text = excel.evaluate("XC_HELP()")
    assert error == VALUE and message in text and "xlcalc addin doctor" in text
    assert len(windows.started) <= 1


def test_the_wizard_gets_every_help_text(sources, windows):
    start_excel({"XlcalcWizard": sources["XlcalcWizard"]}, windows).run("XlcalcDescribeAll")
    assert windows.described == {f"XC_{f.name}": (f.help, [a.help for a in f.arguments]) for f in FUNCTIONS}
