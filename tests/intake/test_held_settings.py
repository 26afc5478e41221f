import openpyxl
import pandas as pd
import pytest

import xlcalc
from tests.engines import defined_names
from tests.hb_loss.worked import WOMAN
from xlcalc.core.site import parse_site

TRANSFUSED = pd.DataFrame([WOMAN | {"rbc_units": 2}] * 2)
SITE = parse_site("[hb-loss]\nunit_hb_g = 60")


def edit(path, name, *values):
    book, (sheet, row, column) = openpyxl.load_workbook(path), defined_names(path)[name]
    for place, value in enumerate(values):
        book[sheet].cell(row, column + place, value)
    book.save(path)


def test_a_workbooks_own_settings_are_used(tmp_path):
    book = xlcalc.workbook("hb-loss", tmp_path / "a.xlsx", cases=TRANSFUSED, rows=2, site=SITE)
    assert xlcalc.calc(book).hb_loss_g[0] == pytest.approx(95.5 + 120, abs=0.05)
    assert xlcalc.audit(book).findings[0] == xlcalc.audit(TRANSFUSED, site=SITE).findings[0]
    assert xlcalc.audit(book).findings[0] != xlcalc.audit(TRANSFUSED).findings[0]
    edit(book, "loss_women_intercept", 52.212)
    larger = xlcalc.workbook("hb-loss", tmp_path / "b.xlsx", cases=book, rows=3)
    assert xlcalc.calc(larger).hb_loss_g[0] == pytest.approx(105.5 + 120, abs=0.05)
    edit(book, "unit_hb_g", "sixty")
    with pytest.raises(xlcalc.XlcalcError, match="unit_hb_g is 'sixty'"):
        xlcalc.calc(book)


def test_a_site_file_applies_where_the_workbook_is_as_issued(tmp_path):
    book = xlcalc.workbook("hb-loss", tmp_path / "a.xlsx", cases=TRANSFUSED, rows=2)
    assert xlcalc.calc(book, site=SITE).hb_loss_g[0] == pytest.approx(95.5 + 120, abs=0.05)


def test_a_protocol_typed_into_the_workbook_is_used(tmp_path):
    checks = pd.DataFrame({"post_filter_ica_mmol_l": [0.6]})
    book = xlcalc.workbook("citrate", tmp_path / "a.xlsx", cases=checks, rows=1)
    assert xlcalc.calc(book, calculator="citrate").citrate_step_ml_h.isna().all()
    edit(book, "citrate_steps", 0, 3, 7)
    assert list(xlcalc.calc(book, calculator="citrate").citrate_step_ml_h) == [7]


def test_a_fitted_workbook_is_not_silently_scored_with_the_published_formula(tmp_path):
    cohort = xlcalc.example("hb-loss", tmp_path / "cohort.csv", rows=60)
    model = xlcalc.fit("hb-loss", cohort, family="recalibrated").model
    book = xlcalc.workbook(model, tmp_path / "a.xlsx", cases=TRANSFUSED, rows=2)
    for job in (xlcalc.calc, xlcalc.audit):
        with pytest.raises(xlcalc.XlcalcError, match="`model`"):
            job(book)
    assert xlcalc.calc(book, calculator="hb-loss").hb_loss_g[0] == pytest.approx(195.5, abs=0.05)
    assert xlcalc.calc(book, model=model).hb_loss_g[0] == xlcalc.calc(TRANSFUSED, model=model).hb_loss_g[0]
