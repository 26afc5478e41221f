"""What users stored with a release must open in every later one. Never edit the files in stored/."""

import re
from pathlib import Path

import pandas as pd
import pytest

import xlcalc
from scripts.regenerate import ROOT
from xlcalc.core.catalogue import calculators
from xlcalc.core.site import load_site, parse_site

STORED = Path(__file__).parent / "stored"


def test_site_format_1(tmp_path):
    site = load_site(STORED / "site-format-1.toml")
    assert all(site.applied_to(calculator).settings for calculator in calculators())
    cases = pd.DataFrame({"sex": [1], "height_cm": 180, "weight_kg": 80, "Hb vor OP": 15, "Hb Tag 1": 12})
    cases.to_excel(tmp_path / "cases.xlsx", sheet_name="Cases", index=False)
    assert xlcalc.calc(tmp_path / "cases.xlsx", site=site).hb_loss_g[0] == pytest.approx(134.8, abs=0.05)


def test_a_filled_workbook_with_seal_format_1():
    path = STORED / "workbook-seal-1.xlsx"
    assert xlcalc.verify(path).alterations == []
    assert list(xlcalc.calc(path).hb_loss_g) == pytest.approx([134.8, 195.5], abs=0.05)


def test_the_site_template_changes_nothing_and_shows_the_defaults():
    text = (ROOT / "templates" / "site.toml").read_text(encoding="utf-8")
    assert not any(parse_site(text).sections.values())
    everything = parse_site(re.sub("^# ", "", text, flags=re.MULTILINE))
    for calculator in map(everything.applied_to, calculators()):
        shown = calculator.settings.keys() & calculator.constants.keys() - {"calcium_steps_product"}
        assert shown
        assert all(calculator.settings[name] == calculator.constants[name].value for name in shown)
