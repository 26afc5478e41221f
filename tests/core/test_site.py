import contextlib

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlcalc
from tests.workbooks import assert_stored_values
from xlcalc import XlcalcError
from xlcalc.core.catalogue import calculators
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.site import load_site, parse_site
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[hb-loss]\nunit_hb = 55", "no hb-loss setting called 'unit_hb'"),
        ("[hb-loss]\nloss_men_height = 1", "no hb-loss setting"),
        ("[hb-loss]\nsalvaged_hct = 55", "from 0.1 to 0.9"),
        ("[hb-loss]\nunit_hb_g = '=1+1'", "must be a number"),
        ("[hb-loss]\nunit_hb_g = nan", "must be a number"),
        ("[hb-loss]\nunit_hb_g = 5,5", "line 2"),
        ("[hb_loss]\nunit_hb_g = 55", "not a section"),
        ("unit_hb_g = 55", "not a section"),
        ("format = 2", "newer xlcalc"),
        ("a = " + "[" * 5000, "Cannot understand"),
    ],
)
def test_a_wrong_site_file_is_refused(text, message):
    with pytest.raises(XlcalcError, match=message):
        parse_site(text).applied_to(CALCULATOR)


def test_a_file_from_notepad_is_read(tmp_path):
    (tmp_path / "site.toml").write_bytes('\ufeffname = "Zürich"\r\n[hb-loss]\r\nunit_hb_g = 55\r\n'.encode())
    calculator = load_site(tmp_path / "site.toml").applied_to(CALCULATOR)
    assert (calculator.site_name, calculator.settings) == ("Zürich", {"unit_hb_g": 55})


def test_a_sites_text_reaches_the_workbook_as_text(tmp_path):
    name = '="&HYPERLINK(A1)&"'
    site = parse_site(f"name = '{name}'\n[hb-loss]\nunit_hb_g = 55")
    path = xlcalc.workbook("hb-loss", tmp_path / "a.xlsx", rows=1, site=site)
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if "HYPERLINK" in str(cell.value)} == {"s"}
    assert_stored_values("ironcalc", path)


SETTINGS = [
    (calculator, item.name)
    for calculator in calculators()
    for item in (*calculator.constants.values(), *calculator.tables.values())
    if item.site
]
KEYS = st.sampled_from(["from_mmol_l", "to_mmol_l", "step_ml_h", "from_hour", "every_hours", "x"])
VALUES = st.recursive(
    st.floats() | st.integers() | st.booleans() | st.text(max_size=5) | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.sampled_from(SETTINGS), VALUES)
def test_any_setting_is_refused_or_computes(setting, value):
    calculator, name = setting
    try:
        calculator = calculator.with_settings({name: value})
    except XlcalcError as error:
        assert name in str(error)
    else:
        assert evaluate_values(calculator, calculator.known_answers[0].inputs).status[0] != "refused"


@given(st.text("[]=\"'{},.\n abformtcl-shn1", max_size=40))
def test_any_text_is_refused_or_gives_sections(text):
    with contextlib.suppress(XlcalcError):
        assert all(isinstance(section, dict) for section in parse_site(text).sections.values())
